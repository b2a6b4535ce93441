"""Topology and coordinates to torsion angles, and to the chirality of each chiral centre."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..chemistry import NO_RESTYPE, TERMS
from ..geometry import angle_between_planes, cross, dot, wrap
from .conformers import COINCIDENT_UNDER
from .templates import BACKBONE, BRANCH, PATH_LENGTH, SIDE_CHAIN, TORSION_STARTS, Branch
from .topology import Topology

# No bond in an amino acid is this long (C to Se is 1.97 Å), and atoms two bonds apart are further.
BOND_UNDER = 2.2  # Å
# Three atoms in a line define no plane: the square of the cross product of their bonds, in Å⁴.
_COLLINEAR_UNDER = 1e-3

# Bond n of a torsion path joins steps n and n + 1, and plane n holds bonds n and n + 1.
_N_CA, _CA_C, _CA_CB = BACKBONE + 2, BACKBONE + 3, SIDE_CHAIN + 1
_BACKBONE_BONDS = [_N_CA, _CA_C]
_SIDE_CHAIN_BONDS = [*range(_CA_CB, BRANCH - 1), PATH_LENGTH - 2]
_CHI = slice(TERMS.index("chi1"), None)
_BLOCK = 2048  # rows at a time, to stay in the cache


class Torsions(NamedTuple):
    """Angles in degrees, shape (terms, rows), NaN where they cannot be measured; and, by row, what else was found."""

    measured: NDArray  # by the atoms' names
    scored: NDArray  # through the twin atom where `uses_twin`, with D-amino acids mirrored and torn side chains NaN
    restype: NDArray  # the topology's, but NO_RESTYPE where `broken`
    broken: NDArray  # a bond of the backbone is torn, has no length or is not a number
    torn_side_chain: NDArray  # the same of the side chain
    uses_twin: NDArray  # the last chi is scored through the second of two equivalent atoms or methyls
    swapped: NDArray  # its methyls are named against the convention
    inverted_ca: NDArray  # CA has the other chirality than the residue's name says
    inverted_cb: NDArray  # so has CB, of Thr or Ile


def measure(topology: Topology, xyz: NDArray, rows: NDArray | slice = slice(None)) -> Torsions:
    """The torsions of some rows, from coordinates of shape (atoms, 3)."""
    path, chirality = topology.torsion_path[:, rows], topology.chirality[rows]
    angles = np.empty((len(TORSION_STARTS), len(chirality)), np.float32)
    torn, volume = np.empty((PATH_LENGTH - 1, len(chirality)), bool), np.empty(len(chirality), np.float32)
    for start in range(0, len(chirality), _BLOCK):
        block = slice(start, start + _BLOCK)
        angles[:, block], torn[:, block], volume[block] = _along_paths(xyz, path[:, block])
    broken, torn_side_chain = (np.logical_or.reduce(torn[bonds]) for bonds in (_BACKBONE_BONDS, _SIDE_CHAIN_BONDS))

    scored = angles * chirality
    scored[_CHI, torn_side_chain] = np.nan
    branch, term, column = topology.branch[rows], topology.branch_term[rows], np.arange(len(chirality))
    named, twin = scored[term, column], scored[-1]
    # In an L residue the second methyl lies 120° on from the first, and CG2 of Thr and Ile 120° back.
    twin_behind, twin_ahead = wrap(twin - named) < 0, wrap(twin - named) > 0
    methyls = (branch == Branch.METHYLS) & (twin_behind | twin_ahead)
    twin_nearer_zero = (np.abs(twin) < np.abs(named)) | np.isnan(named)
    uses_twin = (methyls & twin_behind) | ((branch == Branch.EQUIVALENT) & twin_nearer_zero)
    scored[term, column] = np.where(uses_twin, twin, named)
    return Torsions(
        measured=angles[:-1],
        scored=scored[:-1],
        restype=np.where(broken, NO_RESTYPE, topology.restype[rows]),
        broken=broken,
        torn_side_chain=torn_side_chain,
        uses_twin=uses_twin,
        # The convention does not mirror: a D residue that follows it is scored through its second methyl.
        swapped=methyls & (twin_behind == (chirality > 0)),
        inverted_ca=volume * chirality > 0,
        inverted_cb=(branch == Branch.CHIRAL) & twin_ahead,
    )


def _along_paths(xyz: NDArray, path: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """For paths of shape (PATH_LENGTH, n): the torsions, the steps that cannot be bonds, and the chiral volume at CA.

    A torsion is NaN unless its three steps are bonds and define two planes. The volume is negative for an L centre.
    """
    present = path >= 0
    points = xyz.take(path, axis=0).transpose(2, 0, 1).astype(np.float32, order="C")
    points[0] = np.where(present, points[0], np.float32("nan"))
    with np.errstate(invalid="ignore", over="ignore"):
        bonds = points[:, 1:] - points[:, :-1]
        squares = dot(bonds, bonds, axis=0)
        bonded = (squares < BOND_UNDER**2) & (squares > COINCIDENT_UNDER**2)
        normals = cross(bonds[:, :-1], bonds[:, 1:], axis=0)
        planes = bonded[:-1] & bonded[1:] & (dot(normals, normals, axis=0) > _COLLINEAR_UNDER)
        first, second = TORSION_STARTS, TORSION_STARTS + 1
        angles = angle_between_planes(bonds[:, first], normals[:, first], normals[:, second], squares[second], axis=0)
        volume = np.where(planes[_N_CA] & bonded[_CA_CB], dot(normals[:, _N_CA], bonds[:, _CA_CB], axis=0), 0)
    angles[~(planes[first] & planes[second])] = np.nan
    return angles * np.float32(180 / np.pi), present[:-1] & present[1:] & ~bonded, volume
