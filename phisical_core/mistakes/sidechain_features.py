"""What the side-chain network is shown. Nothing here changes with a rigid motion, or with equivalent atoms' names."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS, periods_of
from ..structure import Conformation
from .environment import Environment, environment_of, nearby_first
from .rotamer_cells import CHI_COUNT, cell_of
from .sidechain_frames import ATOM_NAMES, CENTRE, DEPTH, PROBES, directions, local_atoms

# The side-chain atoms whose own surroundings are looked at: those beyond CB, and six at most.
WATCHED = 6
ROLES = ("CG", "OG", "SG", "CD", "OD", "ND", "SD", "CE", "OE", "NE", "CZ", "NZ", "NH", "OH", "CH")
_UNWATCHED = {"TYR": ("CZ",), "TRP": ("CD2", "CE2", "CH2")}
BACKBONE_FEATURES, SHAPE_FEATURES, BOND_FEATURES = 24, 49, 8
_BLOCK = 256  # rows at a time, so that memory does not grow with the structure
_LONGEST = 12.0  # Å from CA: an atom that lies further has been torn off


def _watched() -> tuple[NDArray, NDArray]:
    slots, roles = np.zeros((2, len(AMINO_ACIDS), WATCHED), np.intp)
    for kind, names in enumerate(ATOM_NAMES):
        watched = [name for name in names[5:] if name not in _UNWATCHED.get(AMINO_ACIDS[kind], ())]
        slots[kind, : len(watched)] = [names.index(name) for name in watched]
        roles[kind, : len(watched)] = [ROLES.index(name[:2]) for name in watched]
    return slots, roles


_SLOT, ROLE = _watched()  # by kind; slot 0 stands for none
_WATCHED_DEPTH = np.take_along_axis(DEPTH, _SLOT, axis=1).astype(np.int8)
_TURN_PER_DEGREE = np.array([2 * np.pi / np.array([*periods_of(name), *[360] * 4][3:7]) for name in AMINO_ACIDS], "f4")


class Features(NamedTuple):
    """Arrays run over side chains."""

    kind: NDArray
    cell: NDArray  # the one that it is built in
    shells: NDArray  # (n, probes + WATCHED, COUNTS): the environment of the probes, then of its own atoms
    depth: NDArray  # (n, WATCHED) of those atoms, 0 where absent
    backbone: NDArray  # (n, BACKBONE_FEATURES): its own torsions and its two neighbours'
    shape: NDArray  # (n, SHAPE_FEATURES): its chi, and the space that it fills
    bonds: NDArray  # (n, BOND_FEATURES): bond angles and the place of CB, which a wrong fit strains


def can_be_judged(conformation: Conformation, rows: NDArray) -> NDArray:
    """Which of these rows have N, CA, C and a whole χ1 and χ2. An inverted centre is a mistake of another kind."""
    torsions = conformation.torsions
    count, (chi1, chi2) = CHI_COUNT[torsions.kind[rows]], np.isfinite(torsions.scored[3:5, rows])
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
    order = placed[nearby_first(centres[placed], conformation.topology.contact_group[rows[placed]])]
    for block in np.array_split(order, -(-len(order) // _BLOCK)):
        yield block, _features(conformation, environment, rows[block], atoms[block], centres[block], axes[block])


def _features(
    conformation: Conformation, environment: Environment, rows: NDArray, atoms: NDArray, centres: NDArray, axes: NDArray
) -> Features:
    kind, chi = conformation.topology.kind[rows].astype(np.intp), conformation.torsions.scored[3:7, rows].T
    own = atoms[np.arange(len(rows))[:, None], _SLOT[kind]]
    depth = _WATCHED_DEPTH[kind] * (np.einsum("nak,nak->na", own, own) < _LONGEST**2)
    own[depth == 0] = 0
    places = np.concatenate([np.broadcast_to(PROBES, (len(rows), *PROBES.shape)), own], axis=1)
    shells = environment.shells(rows, centres, (places - CENTRE) @ axes)
    backbone, shape = _backbone(conformation, rows), _shape(chi * _TURN_PER_DEGREE[kind], own, depth)
    return Features(kind, cell_of(kind, chi), shells, depth, backbone, shape, _bonds(atoms, own, depth))


def _backbone(conformation: Conformation, rows: NDArray) -> NDArray:
    topology = conformation.topology
    three = np.stack([rows, topology.previous[rows], topology.following[rows]])
    mirrored = np.where(three >= 0, topology.hand[rows].astype(np.float32), np.float32("nan"))
    own, before, after = np.radians(conformation.torsions.measured[:3, three] * mirrored).transpose(1, 0, 2)
    return _on_circle(np.vstack([own, 2 * own[1:], 3 * own[1:], before[1:], after]).T)


def _shape(turns: NDArray, own: NDArray, depth: NDArray) -> NDArray:
    first, second = turns[:, :1], turns[:, 1:2]
    angles = _on_circle(np.hstack([turns, 2 * turns, 3 * turns, first + second, first - second]))
    present = (depth > 0).astype(np.float32)
    # exp(-d²/2) between each atom and each probe, as a product of the three terms of d².
    nearness = np.exp(own.reshape(-1, 3) @ PROBES[1:].T - (PROBES[1:] ** 2).sum(axis=1) / 2)
    fading = present * np.exp(np.einsum("nak,nak->na", own, own) / -2)
    filled = np.einsum("na,nap->np", fading, nearness.reshape(*depth.shape, -1))
    middle, end = _mean(own, depth > 0), _mean(own, depth == depth.max(axis=1, keepdims=True))
    return np.hstack([angles, filled, (middle - CENTRE) / np.float32(1.5), (end - CENTRE) / 2])


def _bonds(atoms: NDArray, own: NDArray, depth: NDArray) -> NDArray:
    """Cosines of N-CA-C, N-CA-CB, C-CA-CB, CA-CB-γ and CB-γ-δ, averaged over the branches; and CB's coordinates."""
    nitrogen, carbon, beta = (directions(atoms[:, slot]) for slot in (0, 2, 4))
    gammas = _mean(directions(own - atoms[:, 4, None]), depth == 2)
    deltas = _mean(directions(own - atoms[:, 5, None]), depth == 3)
    firsts = np.stack([nitrogen, nitrogen, carbon, -beta, directions(atoms[:, 4] - atoms[:, 5])])
    cosines = np.einsum("ank,ank->na", firsts, np.stack([carbon, beta, beta, gammas, deltas]))
    return np.hstack([cosines, atoms[:, 4]])


def _mean(points: NDArray, chosen: NDArray) -> NDArray:
    weights = chosen.astype(np.float32)
    return (weights[:, None] @ points)[:, 0] / np.maximum(weights @ np.ones((WATCHED, 1), np.float32), 1)


def _on_circle(radians: NDArray) -> NDArray:
    """Cosines and sines, both 0 for an unknown angle."""
    values = np.hstack([np.cos(radians), np.sin(radians)])
    values[np.isnan(values)] = 0
    return values
