"""A residue in its own frame, and the *probes*: the places in that frame where its side chain could have atoms."""

import numpy as np
from numpy.typing import NDArray

from ...chemistry import AMINO_ACIDS, heavy_atoms_of
from ...geometry import unit
from ...mistakes import cross
from ...structure import Conformation, remoteness

ATOM_NAMES = tuple(heavy_atoms_of(name) for name in AMINO_ACIDS)
# How many bonds each of a restype's 14 heavy atoms is from the backbone: CB 1, CG 2, ... and -1 where it has none.
DEPTH = np.array([[*remoteness(names)] + [-1] * (14 - len(names)) for names in ATOM_NAMES])
_ONES = np.ones(3, np.float32)


def squared_lengths(vectors: NDArray) -> NDArray:
    """Along the last axis, of three. BLAS sums so short an axis several times faster than NumPy does."""
    return (np.square(vectors).reshape(-1, 3) @ _ONES).reshape(vectors.shape[:-1])


def local_atoms(conformation: Conformation, rows: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The heavy atoms (n, 14, 3) of some rows in their own frames, NaN where absent; the origins; and the axes.

    A point of the structure is `origin + local @ axes`. The frame of a D-amino acid is mirrored, so it looks like L.
    """
    topology = conformation.topology
    heavy = topology.heavy[rows]
    atoms = conformation.xyz.take(heavy, axis=0)
    absent = heavy < 0
    if not np.abs(atoms).max(initial=0) < 1e6:
        absent |= ~(np.abs(atoms) < 1e6).all(axis=2)
    atoms[absent] = np.nan
    origin = atoms[:, 1].copy()
    atoms -= origin[:, None]
    axes = _axes(*unit(atoms[:, :3:2]).transpose(1, 0, 2))
    axes[:, 2] *= topology.chirality[rows, None]
    return atoms @ axes.transpose(0, 2, 1), origin, axes


def _axes(nitrogen: NDArray, carbon: NDArray) -> NDArray:
    """From the directions of N and C from CA. CB plays no part: a side chain built backwards drags it along."""
    axes = np.empty((len(nitrogen), 3, 3), np.float32)
    axes[:, 0], axes[:, 1] = x, y = unit(np.array([-nitrogen - carbon, nitrogen - carbon]))
    axes[:, 2] = cross(x.T, y.T).T
    return axes


def _next_atoms(a: NDArray, b: NDArray, c: NDArray, angle: float, torsions: tuple[float, ...]) -> NDArray:
    """Where a carbon bonded to `c` lies, given the angle b-c-it, for each torsion a-b-c-it. Both are in degrees."""
    along = unit(c - b)
    normal = unit(cross(b - a, along))
    bend, turn = np.radians(angle), np.radians(torsions)[:, None]
    across = np.cos(turn) * cross(normal, along) + np.sin(turn) * normal
    return c + 1.525 * (np.sin(bend) * across - np.cos(bend) * along)


def _probes() -> NDArray:
    nitrogen, alpha, carbon = np.array([[-0.827, 1.203, 0], [0, 0, 0], [-0.861, -1.253, 0]])
    (beta,), wells = _next_atoms(carbon, nitrogen, alpha, 110.5, (-122.5,)), (62, 180, -63)
    gammas = _next_atoms(nitrogen, alpha, beta, 113, wells)
    deltas = [_next_atoms(alpha, beta, gamma, 113, wells) for gamma in gammas]
    ring_ends = gammas + 2.8 * unit(gammas - beta)
    return np.vstack([beta, gammas, *deltas, ring_ends]).astype(np.float32)


PROBES = _probes()
GAMMAS, DELTAS, RING_ENDS = slice(1, 4), slice(4, 13), slice(13, 16)
CENTRE = PROBES[0] + unit(PROBES[0])  # 1 Å beyond CB: about the middle of the probes
