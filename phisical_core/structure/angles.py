"""Topology and coordinates to torsion angles."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..chemistry import NO_KIND
from ..mixtures.model import wrap
from .conformers import COINCIDENT_UNDER
from .templates import TORSION_STARTS, WALK
from .topology import Topology

# No bond in an amino acid is this long (C to Se is 1.97 Å), and atoms two bonds apart are further.
BOND_UNDER = 2.2  # Å
# Three atoms in a line define no plane: the square of the cross product of their bonds, in Å⁴.
_COLLINEAR_UNDER = 1e-3

# The steps of a walk that are bonds between the residue's own atoms.
_OWN_BONDS = np.array([2, 3, *range(6, 13), WALK - 2])
_BLOCK = 2048  # rows at a time, to stay in the cache


class Torsions(NamedTuple):
    """Angles in degrees, shape (terms, rows), NaN where they cannot be measured; and what was found on the way."""

    measured: NDArray  # by the atoms' names
    scored: NDArray  # with the twin atom chosen by geometry, and D-amino acids mirrored
    kind: NDArray  # the topology's, but NO_KIND where `broken`
    broken: NDArray  # a bond of the residue is torn, has no length or is not a number
    swapped: NDArray  # its methyls are named against the convention


def dihedrals(points: NDArray, starts: NDArray) -> tuple[NDArray, NDArray]:
    """The torsions that begin at `starts` along walks of shape (3, steps, n), and whether each step could be a bond.

    A torsion is NaN unless its three steps are bonds and define two planes.
    """
    with np.errstate(invalid="ignore", over="ignore"):
        x, y, z = bonds = points[:, 1:] - points[:, :-1]
        squares = x * x + y * y + z * z
        bonded = (squares < BOND_UNDER**2) & (squares > COINCIDENT_UNDER**2)
        normals = np.empty_like(bonds[:, 1:])
        for normal, a, b in zip(normals, (y, z, x), (z, x, y), strict=True):
            np.subtract(a[:-1] * b[1:], b[:-1] * a[1:], out=normal)
        planes = bonded[:-1] & bonded[1:] & (_dot(normals, normals) > _COLLINEAR_UNDER)
        cosine = _dot(normals[:, :-1], normals[:, 1:])[starts]
        sine = (_dot(bonds[:, :-2], normals[:, 1:]) * np.sqrt(squares[1:-1]))[starts]
    angles = np.full_like(sine, np.nan)
    np.arctan2(sine, cosine, out=angles, where=planes[starts] & planes[starts + 1])
    return angles * np.float32(180 / np.pi), bonded


def measure(topology: Topology, xyz: NDArray, rows: NDArray | slice = slice(None)) -> Torsions:
    """The torsions of some rows, from coordinates of shape (atoms, 3)."""
    walk = topology.walk[:, rows]
    angles = np.empty((len(TORSION_STARTS), walk.shape[1]), np.float32)
    broken = np.empty(walk.shape[1], bool)
    for start in range(0, walk.shape[1], _BLOCK):
        block = slice(start, start + _BLOCK)
        present = walk[:, block] >= 0
        points = xyz.take(walk[:, block], axis=0).transpose(2, 0, 1).astype(np.float32, order="C")
        points[0] = np.where(present, points[0], np.float32("nan"))
        angles[:, block], bonded = dihedrals(points, TORSION_STARTS)
        broken[block] = (present[:-1] & present[1:] & ~bonded)[_OWN_BONDS].any(axis=0)

    scored = angles * topology.hand[rows]
    twins = np.flatnonzero(topology.last_chi[rows] >= 0)
    term, methyls = topology.last_chi[rows][twins], topology.methyls[rows][twins]
    named, twin = scored[term, twins], scored[-1, twins]
    # By convention the second methyl lies 120° on from the first. Of equivalent atoms, the one nearer 0° counts.
    use_twin = np.where(methyls, wrap(twin - named) < 0, (np.abs(twin) < np.abs(named)) | np.isnan(named))
    scored[term, twins] = np.where(use_twin, twin, named)
    swapped = np.zeros(len(broken), bool)
    swapped[twins] = use_twin & methyls
    return Torsions(angles[:-1], scored[:-1], np.where(broken, NO_KIND, topology.kind[rows]), broken, swapped)


def _dot(first: NDArray, second: NDArray) -> NDArray:
    return np.einsum("ksn,ksn->sn", first, second)
