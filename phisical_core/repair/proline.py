"""Proline's ring, which torsions alone cannot change: CG is swung about the line from CB to CD, like a flap."""

import numpy as np
from numpy.typing import NDArray

from .sidechain import SideChain, torsion

_CB_CG, _CG_CD = 1.50, 1.51  # Å
# Degrees out of the plane of the other four atoms. Sound rings lie near 35, to either side.
FLAPS = np.arange(15.0, 56.0, 2.5)


def can_close(chain: SideChain) -> bool:
    """Whether CB and CD are at a distance that gives CG a sound angle, of about 95 to 115 degrees."""
    beta, delta = chain.xyz[[chain.names.index("CB"), chain.names.index("CD")]]
    return bool(2.2 < np.linalg.norm(delta - beta) < 2.55)


def moved_by_pucker(chain: SideChain) -> NDArray:
    """CG, and the hydrogens of the ring's three methylenes."""
    return (chain.depth > 0) & (~chain.heavy | (np.array(chain.names) == "CG"))


def pucker(chain: SideChain, flaps: NDArray) -> tuple[NDArray, NDArray]:
    """The coordinates (n, atoms, 3) and the three chi (n, 3) for each flap angle, in degrees."""
    n, alpha, beta, gamma, delta = ring = [chain.names.index(name) for name in ("N", "CA", "CB", "CG", "CD")]
    old = chain.xyz.astype(float)
    span = np.linalg.norm(old[delta] - old[beta])
    outward, along, normal = _frame(old[beta], (old[n] + old[alpha]) / 2, old[delta])
    foot = (span**2 + _CB_CG**2 - _CG_CD**2) / (2 * span)
    angle = np.radians(flaps)[:, None]
    xyz = np.tile(old, (len(flaps), 1, 1))
    swing = np.sin(angle) * normal - np.cos(angle) * outward
    xyz[:, gamma] = old[beta] + foot * along + np.sqrt(_CB_CG**2 - foot**2) * swing
    # A hydrogen keeps its place relative to its carbon's two ring bonds.
    for corner in (ring[1:4], ring[2:5], [gamma, delta, n]):
        hydrogens = (chain.parent == corner[1]) & ~chain.heavy
        local = (old[hydrogens] - old[corner[1]]) @ _frame(*old[corner]).T
        xyz[:, hydrogens] = xyz[:, corner[1], None] + local @ _frame(*xyz[:, corner].swapaxes(0, 1))
    path = [*ring, n]
    return xyz, chain.hand * torsion(xyz[:, [path[start : start + 4] for start in range(3)]])


def _frame(first: NDArray, apex: NDArray, last: NDArray) -> NDArray:
    """Unit vectors as rows (..., 3, 3): towards the apex, from `first` to `last`, and normal to the three points."""
    along = _unit(last - first)
    normal = _unit(np.cross(apex - first, along))
    return np.stack([np.cross(along, normal), along, normal], axis=-2)


def _unit(vectors: NDArray) -> NDArray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
