"""Give a spoilt structure the good geometry that refinement gives a real one, however wrong it is.

Without this, a simulated mistake is told by its clashes and by its twisted peptides, which a real one hardly has. The
minimiser of the repairs is for a few residues: this one is cruder, and takes a whole chain in the same time.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize

from ....refinement import contact_distances
from ....structure import HYDROGEN, Conformation, close_pairs

_BOND_UNDER, _FAR_CONTACT = 1.9, 4.2  # Å
# Standard deviations in Å: of distances across one, two and three bonds, and of atoms from their peptide's plane.
_ACROSS, _PLANE = np.array([0.035, 0.04, 0.12]), 0.035
_WIDER = 0.15  # Å: refinement programs repel from further than a repair does
_STEPS = 30


def regularised(
    sound: Conformation, ideal: NDArray, target: NDArray, rebuilt: NDArray, tether: float, softness: float
) -> NDArray:
    """Coordinates near `target` with the bonds and angles of `ideal`, flat peptides and no clashes.

    All are (atoms, 3). `tether` and `softness` are the standard deviations in Å of an atom from its target and of an
    overlap. A pair that is close in the `sound` structure may stay so, unless one of them is `rebuilt`.
    """
    topology, count = sound.topology, len(target)
    atoms = np.flatnonzero((topology.element > HYDROGEN) & ~topology.is_water & np.isfinite(target + ideal).all(axis=1))
    first, second = _pairs(sound.xyz, atoms, _BOND_UNDER)
    step = sparse.csr_array((np.ones(2 * len(first), bool), (np.r_[first, second], np.r_[second, first])), (count,) * 2)
    step += sparse.eye_array(count, dtype=bool)
    within_two = step @ step
    # 3 for a bond, 2 for an angle and 1 for a torsion.
    nearness = sparse.triu(sum(each.astype(np.int8) for each in (step, within_two, within_two @ step)), 1).tocoo()
    held = _differences(nearness.row, nearness.col, count)

    first, second = _pairs(target, atoms, _FAR_CONTACT)
    free = ~np.isin(first * count + second, nearness.row.astype(np.int64) * count + nearness.col)
    first, second = first[free], second[free]
    repelled, least = _differences(first, second, count), contact_distances(*topology.element[[first, second]])
    least += _WIDER
    least = np.where(rebuilt[first] | rebuilt[second], least, np.fmin(least, _lengths(repelled @ sound.xyz)))

    pairs, restrained = sparse.vstack([held, repelled], "csr"), held.shape[0]
    wanted = np.r_[_lengths(held @ ideal), least]
    weight = np.r_[_ACROSS[3 - nearness.data], np.full(len(least), softness)] ** -2.0
    bends, back = _bends(sound), pairs.T.tocsr()
    flat, target = bends @ np.nan_to_num(sound.xyz), np.nan_to_num(target).astype(float)

    def energy(flattened: NDArray) -> tuple[float, NDArray]:
        xyz = flattened.reshape(-1, 3)
        offsets, bent, away = pairs @ xyz, (bends @ xyz - flat) / _PLANE, (xyz - target) / tether
        lengths = _lengths(offsets)
        errors = lengths - wanted
        errors[restrained:] = errors[restrained:].clip(max=0)
        gradient = back @ (offsets * (weight * errors / lengths)[:, None]) + bends.T @ bent / _PLANE + away / tether
        return (weight @ errors**2 + (bent**2).sum() + (away**2).sum()) / 2, gradient.ravel()

    found = minimize(energy, target.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": _STEPS, "maxcor": 4})
    xyz = ideal.copy()
    xyz[atoms] = found.x.reshape(-1, 3)[atoms]
    return xyz


def _pairs(xyz: NDArray, atoms: NDArray, cutoff: float) -> tuple[NDArray, NDArray]:
    first, second, _ = close_pairs(xyz[atoms], xyz[atoms], cutoff)
    return atoms[first[first < second]], atoms[second[first < second]]


def _differences(first: NDArray, second: NDArray, count: int) -> sparse.csr_array:
    """The matrix that takes coordinates to the vectors between these pairs."""
    return _combinations(np.column_stack([first, second]), np.tile([1.0, -1.0], (len(first), 1)), count)


def _bends(sound: Conformation) -> sparse.csr_array:
    """Two combinations of each peptide's five atoms that are 0 while it keeps its shape, wherever it lies."""
    topology = sound.topology
    rows = np.flatnonzero(topology.previous >= 0)
    atoms = np.hstack([topology.heavy[topology.previous[rows], 1:4], topology.heavy[rows, :2]])
    atoms = atoms[(atoms >= 0).all(axis=1) & np.isfinite(sound.xyz[atoms]).all(axis=(1, 2))]
    points = sound.xyz[atoms] - sound.xyz[atoms].mean(axis=1, keepdims=True)
    factors = np.linalg.svd(np.concatenate([points, np.ones((len(atoms), 5, 1))], axis=2))[0][..., 3:]
    return _combinations(atoms.repeat(2, axis=0), factors.transpose(0, 2, 1).reshape(-1, 5), len(sound.xyz))


def _combinations(atoms: NDArray, factors: NDArray, count: int) -> sparse.csr_array:
    starts = np.arange(len(atoms) + 1) * atoms.shape[1]
    return sparse.csr_array((factors.ravel(), atoms.ravel(), starts), (len(atoms), count))


def _lengths(vectors: NDArray) -> NDArray:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + 1e-12)
