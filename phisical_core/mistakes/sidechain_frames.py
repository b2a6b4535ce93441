"""A residue in its own frame, and the *probes*: the places in that frame where its side chain could have atoms."""

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS, heavy_atoms_of
from ..structure import Conformation
from .backbone import cross

ATOM_NAMES = tuple(heavy_atoms_of(name) for name in AMINO_ACIDS)
# How many bonds each of a kind's 14 heavy atoms is from the backbone: CB 1, CG 2, ... and -1 where it has none.
DEPTH = np.array(
    [[1 + "BGDEZH".find(name[1:2] or "A") for name in names] + [-1] * (14 - len(names)) for names in ATOM_NAMES]
)


def directions(vectors: NDArray) -> NDArray:
    """Unit vectors along the last axis."""
    return vectors / np.sqrt(np.einsum("...k,...k->...", vectors, vectors) + np.float32(1e-12))[..., None]


def local_atoms(conformation: Conformation, rows: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The heavy atoms (n, 14, 3) of some rows in their own frames, NaN where absent; the origins; and the axes.

    A point of the structure is `origin + local @ axes`. The frame of a D-amino acid is mirrored, so it looks like L.
    """
    topology = conformation.topology
    heavy = topology.heavy[rows]
    atoms = conformation.xyz.take(heavy, axis=0)
    x, y, z = np.abs(atoms.T) < 1e6
    atoms[(heavy < 0) | ~(x & y & z).T] = np.nan
    origin = atoms[:, 1].copy()
    atoms -= origin[:, None]
    axes = _axes(atoms[:, 0], atoms[:, 2])
    axes[:, 2] *= topology.hand[rows, None]
    return atoms @ axes.transpose(0, 2, 1), origin, axes


def _axes(nitrogen: NDArray, carbon: NDArray) -> NDArray:
    """From N and C relative to CA. CB plays no part: a side chain that is built backwards drags it along."""
    nitrogen, carbon = directions(nitrogen), directions(carbon)
    x, y = directions(-nitrogen - carbon), directions(nitrogen - carbon)
    return np.stack([x, y, cross(x.T, y.T).T], axis=-2)


def _next_atom(a: NDArray, b: NDArray, c: NDArray, angle: float, torsion: float) -> NDArray:
    """Where a carbon bonded to `c` lies, given the angle b-c-it and the torsion a-b-c-it in degrees."""
    along = directions(c - b)
    normal = directions(np.cross(b - a, along))
    bend, turn = np.radians([angle, torsion])
    across = np.cos(turn) * np.cross(normal, along) + np.sin(turn) * normal
    return c + 1.525 * (np.sin(bend) * across - np.cos(bend) * along)


def _probes() -> NDArray:
    nitrogen, alpha, carbon = np.array([[-0.827, 1.203, 0], [0, 0, 0], [-0.861, -1.253, 0]])
    beta, wells = _next_atom(carbon, nitrogen, alpha, 110.5, -122.5), (62, 180, -63)
    gammas = [_next_atom(nitrogen, alpha, beta, 113, chi1) for chi1 in wells]
    deltas = [_next_atom(alpha, beta, gamma, 113, chi2) for gamma in gammas for chi2 in wells]
    ring_ends = [gamma + 2.8 * directions(gamma - beta) for gamma in gammas]
    return np.array([beta, *gammas, *deltas, *ring_ends], np.float32)


PROBES = _probes()
GAMMAS, DELTAS, RING_ENDS = slice(1, 4), slice(4, 13), slice(13, 16)
CENTRE = PROBES[0] + directions(PROBES[0])  # 1 Å beyond CB: about the middle of the probes
