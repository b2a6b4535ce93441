"""What the side-chain network is shown. Nothing here changes with a rigid motion, or with equivalent atoms' names."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...chemistry import AMINO_ACIDS, periods_of
from ...mistakes import dot, unit
from ...structure import Conformation
from .cells import CHI_COUNT, cell_of
from .environment import Environment, environment_of
from .frames import ATOM_NAMES, CENTRE, DEPTH, PROBES, local_atoms, squared_lengths

# The side-chain atoms whose own surroundings are looked at: those beyond CB, and six at most.
WATCHED = 6
ROLES = ("CG", "OG", "SG", "CD", "OD", "ND", "SD", "CE", "OE", "NE", "CZ", "NZ", "NH", "OH", "CH")
_UNWATCHED = {"TYR": ("CZ",), "TRP": ("CD2", "CE2", "CH2")}
BACKBONE_FEATURES, SHAPE_FEATURES, BOND_FEATURES = 24, 49, 8
SINE_OF_OMEGA, COSINE_OF_3_CHI1 = BACKBONE_FEATURES // 2, 8  # their places among those of the backbone and the shape
_BLOCK = 256  # rows at a time, to stay in the cache
_LONGEST = 12.0  # Å from CA: an atom that lies further has been torn off


def _watched() -> tuple[NDArray, NDArray]:
    slots, roles = np.zeros((2, len(AMINO_ACIDS), WATCHED), np.intp)
    for restype, names in enumerate(ATOM_NAMES):
        watched = [name for name in names[5:] if name not in _UNWATCHED.get(AMINO_ACIDS[restype], ())]
        slots[restype, : len(watched)] = [names.index(name) for name in watched]
        roles[restype, : len(watched)] = [ROLES.index(name[:2]) for name in watched]
    return slots, roles


_SLOT, ROLE = _watched()  # by residue type; slot 0 stands for none
_WATCHED_DEPTH = np.take_along_axis(DEPTH, _SLOT, axis=1).astype(np.int8)
_TURN_PER_DEGREE = np.array([2 * np.pi / np.array([*periods_of(name), *[360] * 4][3:7]) for name in AMINO_ACIDS], "f4")
# Takes an atom's coordinates, their square and 1 to -d²/2 from each probe but CB's.
_NEARNESS = np.column_stack([2 * PROBES, np.full(len(PROBES), -1, np.float32), -squared_lengths(PROBES)])[1:] / 2


class Features(NamedTuple):
    """Arrays run over side chains."""

    restype: NDArray
    cell: NDArray  # the one that it is built in
    shells: NDArray  # (n, probes + WATCHED, COUNTS): the environment of the probes, then of its own atoms
    depth: NDArray  # (n, WATCHED) of those atoms, 0 where absent
    backbone: NDArray  # (n, BACKBONE_FEATURES): its own torsions and its two neighbours'
    shape: NDArray  # (n, SHAPE_FEATURES): its chi, and the space that it fills
    bonds: NDArray  # (n, BOND_FEATURES): bond angles and the place of CB, which a wrong fit strains


def can_be_judged(conformation: Conformation, rows: NDArray) -> NDArray:
    """Which of these rows have N, CA, C and a whole χ1 and χ2. An inverted centre is a mistake of another kind."""
    torsions = conformation.torsions
    count, (chi1, chi2) = CHI_COUNT[torsions.restype[rows]], np.isfinite(torsions.scored[3:5, rows])
    whole = (count > 0) & chi1 & (chi2 | (count < 2)) & (conformation.topology.heavy[rows, 2] >= 0)
    return whole & ~torsions.inverted_ca[rows] & ~torsions.inverted_cb[rows]


def features_of(conformation: Conformation, rows: NDArray) -> Iterator[tuple[NDArray, Features]]:
    """For rows that `can_be_judged`, block by block: places in `rows`, and the features of those."""
    atoms, origin, axes = local_atoms(conformation, rows)
    centres = origin + CENTRE @ axes
    placed = np.flatnonzero(np.isfinite(centres[:, 0] + atoms[:, 5, 0]))
    if not len(placed):
        return
    environment = environment_of(conformation, centres[placed])
    for at in np.array_split(placed, -(-len(placed) // _BLOCK)):
        yield at, _features(conformation, environment, rows[at], atoms.take(at, axis=0), centres[at], axes[at])


def _features(
    conformation: Conformation, environment: Environment, rows: NDArray, atoms: NDArray, centres: NDArray, axes: NDArray
) -> Features:
    count, restype = len(rows), conformation.topology.restype[rows].astype(np.intp)
    chi = conformation.torsions.scored[3:7].take(rows, axis=1)
    own = atoms.reshape(-1, 3).take(_SLOT.take(restype, axis=0) + atoms.shape[1] * np.arange(count)[:, None], axis=0)
    depth = _WATCHED_DEPTH.take(restype, axis=0) * (squared_lengths(own) < _LONGEST**2)
    own[depth == 0] = 0

    places = np.empty((count, len(PROBES) + WATCHED, 3), np.float32)
    places[:, : len(PROBES)], places[:, len(PROBES) :] = PROBES - CENTRE, own - CENTRE
    shells = environment.shells(rows, centres, places @ axes)

    # From here on the rows come last, so that all arithmetic runs along them.
    points, depths = own.transpose(2, 1, 0).copy(), depth.T.copy()
    shape = _shape(chi * _TURN_PER_DEGREE.take(restype, axis=0).T, points, depths)
    bonds = _bonds(atoms[:, :6].transpose(2, 1, 0).copy(), points, depths)
    return Features(restype, cell_of(restype, chi.T), shells, depth, _backbone(conformation, rows).T, shape.T, bonds.T)


def _backbone(conformation: Conformation, rows: NDArray) -> NDArray:
    topology = conformation.topology
    three = np.array([rows, topology.previous[rows], topology.following[rows]])
    mirrored = np.where(three >= 0, topology.chirality[rows] * np.float32(np.pi / 180), np.float32("nan"))
    own, before, after = (conformation.torsions.measured[:3].take(three, axis=1) * mirrored).transpose(1, 0, 2)
    return _on_circle(np.concatenate([own, 2 * own[1:], 3 * own[1:], before[1:], after]))


def _shape(turns: NDArray, own: NDArray, depth: NDArray) -> NDArray:
    """For chi (4, n) in radians of their periods, and the watched atoms (3, WATCHED, n) with their depths."""
    first, second = turns[:1], turns[1:2]
    angles = _on_circle(np.concatenate([turns, 2 * turns, 3 * turns, first + second, first - second]))
    present, deepest = depth > 0, depth == depth.max(axis=0)
    terms = np.concatenate([own, dot(own, own)[None], np.ones_like(own[:1])]).reshape(5, -1)
    nearness = np.exp((_NEARNESS @ terms).clip(min=-30))  # denormal numbers are slow
    filled = (nearness.reshape(-1, *depth.shape) * present.astype(np.float32)).sum(axis=1)
    middle, end = _mean(own, present) - CENTRE[:, None], _mean(own, deepest) - CENTRE[:, None]
    return np.concatenate([angles, filled, middle / np.float32(1.5), end / 2])


def _bonds(atoms: NDArray, own: NDArray, depth: NDArray) -> NDArray:
    """Cosines of N-CA-C, N-CA-CB, C-CA-CB, CA-CB-γ and CB-γ-δ, averaged over the branches; and CB's coordinates."""
    beta, gamma = atoms[:, 4:5], atoms[:, 5:6]
    bonds = unit(np.concatenate([atoms[:, :5:2], beta - gamma, own - np.where(depth == 2, beta, gamma)], axis=1))
    gammas, deltas = (_mean(bonds[:, 4:], depth == each)[:, None] for each in (2, 3))
    seconds = np.concatenate([bonds.take((1, 2, 2), axis=1), -gammas, deltas], axis=1)
    return np.concatenate([dot(bonds.take((0, 0, 1, 2, 3), axis=1), seconds), beta[:, 0]])


def _mean(points: NDArray, chosen: NDArray) -> NDArray:
    weights = chosen.astype(np.float32)
    return (points * weights).sum(axis=1) / np.maximum(weights.sum(axis=0), 1)


def _on_circle(radians: NDArray) -> NDArray:
    """Cosines and sines, both 0 for an unknown angle."""
    known = radians == radians
    radians = np.where(known, radians, 0)
    return np.concatenate([np.cos(radians) * known, np.sin(radians)])
