"""Proline's ring, which torsions alone cannot change: CG is swung about the line from CB to CD, like a flap."""

import numpy as np
from numpy.typing import NDArray

from ....geometry import dihedral, unit
from ....structure import SideChain

_CB_CG, _CG_CD, _N_CD = 1.50, 1.51, 1.47  # Å
_METHYLENE = np.array([np.cos(np.radians(54.5)), 0, np.sin(np.radians(54.5))])  # a C-H bond, in `_frame`
_CA_N_CD = np.radians(112)
# Degrees out of the plane of the other four atoms. Sound rings lie near 35, to either side.
FLAPS = np.arange(15.0, 56.0, 2.5)


def can_close(chain: SideChain) -> bool:
    """Whether N, CA and CB, which stay, leave room for a sound ring."""
    return _is_sound(chain, _sound_delta(chain))


def moved_by_pucker(chain: SideChain) -> NDArray:
    """CG, the hydrogens of the ring's three methylenes, and CD if it is out of place."""
    carbons = ("CG",) if _is_sound(chain, *_positions(chain, "CD")) else ("CG", "CD")
    return (chain.depth > 0) & (~chain.heavy | np.isin(chain.names, carbons))


def pucker(chain: SideChain, flaps: NDArray) -> tuple[NDArray, NDArray]:
    """The coordinates (n, atoms, 3) and the three chi (n, 3) for each flap angle, in degrees."""
    n, alpha, beta, gamma, delta = ring = [chain.names.index(name) for name in ("N", "CA", "CB", "CG", "CD")]
    old, end = chain.xyz.astype(float), _sound_delta(chain)
    span = np.linalg.norm(end - old[beta])
    inward, along, normal = _frame(old[beta], (old[n] + old[alpha]) / 2, end)
    foot = (span**2 + _CB_CG**2 - _CG_CD**2) / (2 * span)
    angle = np.radians(flaps)[:, None]
    xyz = np.tile(old, (len(flaps), 1, 1))
    swing = np.sin(angle) * normal - np.cos(angle) * inward
    xyz[:, gamma] = old[beta] + foot * along + np.sqrt(_CB_CG**2 - foot**2) * swing
    xyz[:, delta] = end
    # A hydrogen keeps its bond's length and its side of the ring.
    for corner in (ring[1:4], ring[2:5], [gamma, delta, n]):
        hydrogens = (chain.parent == corner[1]) & ~chain.heavy
        local = (old[hydrogens] - old[corner[1]]) @ _frame(*old[corner]).T
        local = np.linalg.norm(local, axis=1, keepdims=True) * _METHYLENE * np.where(local * [0, 0, 1] < 0, -1, 1)
        xyz[:, hydrogens] = xyz[:, corner[1], None] + local @ _frame(*xyz[:, corner].swapaxes(0, 1))
    path = [*ring, n]
    return xyz, chain.chirality * dihedral(xyz[:, [path[start : start + 4] for start in range(3)]])


def _positions(chain: SideChain, *names: str) -> NDArray:
    return chain.xyz[[chain.names.index(name) for name in names]].astype(float)


def _is_sound(chain: SideChain, delta: NDArray) -> bool:
    """Whether a CD there is bonded to N, and leaves CG an angle of about 95 to 115 degrees."""
    to_n, to_beta = np.linalg.norm(_positions(chain, "N", "CB") - delta, axis=1)
    return bool(abs(to_n - _N_CD) < 0.12 and 2.2 < to_beta < 2.55)


def _sound_delta(chain: SideChain) -> NDArray:
    """CD where it is, or failing that in the plane of the other three atoms."""
    n, alpha, beta, delta = _positions(chain, "N", "CA", "CB", "CD")
    if _is_sound(chain, delta):
        return delta
    across, along, _ = _frame(n, beta, alpha)
    return n + _N_CD * (np.cos(_CA_N_CD) * along + np.sin(_CA_N_CD) * across)


def _frame(first: NDArray, apex: NDArray, last: NDArray) -> NDArray:
    """Unit vectors as rows (..., 3, 3): towards the apex, from `first` to `last`, and normal to the three points."""
    along = unit(last - first)
    normal = unit(np.cross(apex - first, along))
    return np.stack([np.cross(along, normal), along, normal], axis=-2)
