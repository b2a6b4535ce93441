"""The chance that each side chain is built wrongly.

The network gives odds for each on its own. A small second one corrects them for strained bond angles, which only real
mistakes can teach. The rate of mistakes that the rest of the same chain points to then scales them.
"""

import numpy as np
from numpy.typing import NDArray

from ...chemistry import AMINO_ACIDS
from ...mistakes import Weights, backbone_of, chain_means, forward, log_rate, sigmoid, softmax
from ...structure import HYDROGEN, Conformation, are_linked, close_pairs, maybe_near, rows_facing
from .cells import CELLS, CHI_COUNT
from .environment import REACH
from .features import BOND_FEATURES, COSINE_OF_3_CHI1, SINE_OF_OMEGA, Features, can_be_judged, features_of
from .frames import CENTRE, local_atoms, squared_lengths
from .network import cell_scores

NAME, VERSION = "sidechain", 2
# The columns of the findings: the network's own log-odds of a mistake; the corrected ones; if it is a mistake, the
# probability that the truth is in each cell; and its `signs`.
RAW, CORRECTED, TRUE_CELL, SIGNS = 0, 1, slice(2, 2 + CELLS), slice(2 + CELLS, 12 + CELLS + BOND_FEATURES)

USUAL_RATE = 0.1  # of wrong side chains, in the labelled structures
# Mean strains of a chain, in standard deviations. One sound chain in 50 passes the first, and none the second.
_LOOSE_FROM, _DISTORTED_FROM = 1.0, 1.2
_HELD = -3.0  # the log-odds, at most, of one that a metal or a covalent bond holds in place
# Atoms beyond the environment's reach still place its hydrogens, or bind the tip of a long side chain. In Å.
_TO_AMIDE_H, _BEYOND_TIP, _CA_TO_CENTRE = 2.7, 5.0, 2.6
_DISTURBED_WITHIN = REACH + _TO_AMIDE_H
_GROUPS = np.array(
    [
        [name in ("ILE", "THR", "VAL"), name == "LEU", name == "SER", CHI_COUNT[restype] > 2]
        for restype, name in enumerate(AMINO_ACIDS)
    ],
    np.float32,
)


def log_odds_of_mistake(truth: NDArray) -> NDArray:
    """From the network's log-probabilities of the truth, (n, 1 + CELLS)."""
    highest = truth[:, 1:].max(axis=1)
    return np.log(np.exp(truth[:, 1:] - highest[:, None]).sum(axis=1)) + highest - truth[:, 0]


def evidence(features: Features, fit: NDArray, raw: NDArray, bond_means: NDArray, bond_spreads: NDArray) -> NDArray:
    """What the correction is given, shape (n, columns). The bonds' means are by residue type."""
    surprise = np.sqrt(1e-3 - fit[np.arange(len(fit)), features.cell])
    freedom = -(np.exp(fit) * fit).sum(axis=1)  # the entropy of the cells: high for an exposed side chain
    strain = ((features.bonds - bond_means[features.restype]) / bond_spreads).clip(-4, 4)
    return np.column_stack([raw.clip(-8, 8) / 2, surprise, 2 * freedom, strain, _GROUPS[features.restype]])


def signs(features: Features, table: NDArray) -> NDArray:
    """What tells how the chain was built, from the `evidence`. Each is bounded, so that no one row says much.

    In a poor model even the right side chains fit less well than their burial would allow. Restraints narrow the
    spread of the bond angles, of ω and of χ1.
    """
    raw, freedom, strain = 2 * table[:, 0], table[:, 2], table[:, 3 : 3 + BOND_FEATURES].clip(-2, 2)
    twist = np.minimum(np.abs(features.backbone[:, SINE_OF_OMEGA]), 0.2)
    doubt, off_well = (raw.clip(-7, -3), sigmoid(raw).clip(max=0.3)), features.shape[:, COSINE_OF_3_CHI1]
    return np.column_stack([*doubt, freedom, twist, off_well, strain[:, :5], np.abs(strain)])


def examine(conformation: Conformation, weights: Weights, rows: NDArray) -> NDArray:
    findings = np.full((len(rows), SIGNS.stop), np.nan, np.float32)
    judged = np.flatnonzero(can_be_judged(conformation, rows))
    for block, features in features_of(conformation, rows[judged]):
        fit, truth = cell_scores(weights.networks, features)
        raw = log_odds_of_mistake(truth)
        table = evidence(features, fit, raw, weights.arrays["bond_means"], weights.arrays["bond_spreads"])
        corrected = raw + forward(weights.networks["correction"], table)[:, 0]
        findings[judged[block]] = np.column_stack([raw, corrected, softmax(truth[:, 1:]), signs(features, table)])
    doubtful = np.flatnonzero(findings[:, CORRECTED] > _HELD)
    held = doubtful[is_held(conformation, rows[doubtful])]
    findings[held, RAW] = findings[held, CORRECTED] = _HELD
    return findings


def is_held(conformation: Conformation, rows: NDArray) -> NDArray:
    """Which of these side chains bind a metal or have a covalent link. To the network, that can look like a clash."""
    return are_linked(conformation.topology, conformation.xyz, rows, slice(5, None))


def disturbed(conformation: Conformation, earlier_xyz: NDArray, moved: NDArray) -> NDArray:
    topology, xyz = conformation.topology, conformation.xyz
    stale = np.zeros(len(topology), bool)
    if not len(moved := moved[topology.element[moved] > HYDROGEN]):
        return stale.nonzero()[0]
    row, slot = topology.places_in_heavy(moved)
    if (slot < 3).any():  # N, CA and C make the torsions that a row sees of its neighbours
        stale[row[slot < 3]] = True
        stale = topology.within_reach(stale, 2)
    stale[row] = True
    stale |= rows_facing(topology, xyz, earlier_xyz, moved)
    margin = np.zeros(len(moved), np.float32)
    margin[moved.searchsorted(topology.heavy[row, slot][slot < 3])] = _TO_AMIDE_H
    places, margin = np.concatenate([earlier_xyz[moved], xyz[moved]]), np.concatenate([margin, margin])

    near = maybe_near(places, backbone_of(conformation).atoms[1, :, :-1].T, _DISTURBED_WITHIN + _CA_TO_CENTRE)
    near = near[can_be_judged(conformation, near)]
    atoms, origin, axes = local_atoms(conformation, near)
    index, place, apart = close_pairs(origin + CENTRE @ axes, places, _DISTURBED_WITHIN)
    tip = np.sqrt(np.fmax.reduce(squared_lengths(atoms[:, 5:] - CENTRE), axis=1))
    seen = apart < np.fmax(REACH + margin[place], tip[index] + _BEYOND_TIP) + 0.01
    stale[near[index[seen]]] = True
    return stale.nonzero()[0]


def weigh(conformation: Conformation, weights: Weights, findings: NDArray) -> NDArray:
    """Bond angles vary freely at high resolution. Where they vary even more, as in a simulation, they tell nothing."""
    chain, strain = conformation.topology.molecule, findings[:, -BOND_FEATURES:].mean(axis=1, keepdims=True)
    excess = chain_means(strain - _LOOSE_FROM, chain)[chain, 0]
    telling = (1 - excess / (_DISTORTED_FROM - _LOOSE_FROM)).clip(0, 1)
    return sigmoid(findings[:, CORRECTED] + telling * log_rate(weights, findings[:, SIGNS], chain))
