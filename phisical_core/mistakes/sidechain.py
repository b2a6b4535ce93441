"""The chance that each side chain is built wrongly.

The network gives odds for each on its own. A small second one corrects them for strained bond angles, which only real
mistakes can teach. The rate of mistakes that the rest of the same model shows then scales them.
"""

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS
from ..structure import Conformation, close_pairs
from .environment import REACH, in_box
from .network import forward, sigmoid, softmax
from .part import Part
from .rotamer_cells import CELLS, CHI_COUNT
from .sidechain_bonds import is_held, may_be_linked
from .sidechain_features import Features, can_be_judged, features_of
from .sidechain_frames import CENTRE, local_atoms
from .sidechain_network import cell_scores
from .store import Weights

VERSION = 1
# The columns of the findings: the network's own log-odds of a mistake; the corrected ones; and, if it is a mistake,
# the probability that the truth is in each cell.
RAW, CORRECTED, TRUE_CELL = 0, 1, slice(2, 2 + CELLS)

# A model's rate is shrunk towards the usual one, as if so many more side chains had been seen at that.
_USUAL_RATE, _PRIOR_SIDE_CHAINS = 0.1, 10.0
_HELD = -3.0  # the log-odds, at most, of one that a metal or a covalent bond holds in place
# Atoms beyond the environment's reach still place its hydrogens, or bind the tip of a long side chain. In Å.
_DISTURBED_WITHIN = REACH + 2.5
_GROUPS = np.array(
    [
        [name in ("ILE", "THR", "VAL"), name == "LEU", name == "SER", CHI_COUNT[kind] > 2]
        for kind, name in enumerate(AMINO_ACIDS)
    ],
    np.float32,
)


def log_odds_of_mistake(truth: NDArray) -> NDArray:
    """From the network's log-probabilities of the truth, (n, 1 + CELLS)."""
    return np.logaddexp.reduce(truth[:, 1:], axis=1) - truth[:, 0]


def evidence(features: Features, fit: NDArray, raw: NDArray, bond_means: NDArray, bond_spreads: NDArray) -> NDArray:
    """What the correction is given, shape (n, columns). The bonds' means are by kind."""
    surprise = np.sqrt(1e-3 - fit[np.arange(len(fit)), features.cell])
    freedom = -(np.exp(fit) * fit).sum(axis=1)  # the entropy of the cells: high for an exposed side chain
    strain = ((features.bonds - bond_means[features.kind]) / bond_spreads).clip(-4, 4)
    return np.column_stack([raw.clip(-8, 8) / 2, surprise, 2 * freedom, strain, _GROUPS[features.kind]])


def log_rate(raw: NDArray, model: NDArray) -> NDArray:
    """For each side chain, how common mistakes seem among the others of its model: the log of a ratio to the usual."""
    judged = np.isfinite(raw)
    chance = np.where(judged, sigmoid(raw), 0)
    wrong = np.bincount(model, chance)[model] - chance + _USUAL_RATE * _PRIOR_SIDE_CHAINS
    others = np.bincount(model, judged)[model] - judged + _PRIOR_SIDE_CHAINS
    return np.log(wrong / others / _USUAL_RATE).astype(np.float32)


def examine(conformation: Conformation, weights: Weights, rows: NDArray) -> NDArray:
    findings = np.full((len(rows), 2 + CELLS), np.nan, np.float32)
    judged, close = np.flatnonzero(can_be_judged(conformation, rows)), np.zeros(len(rows), bool)
    for block, features in features_of(conformation, rows[judged]):
        fit, truth = cell_scores(weights.networks, features)
        raw = log_odds_of_mistake(truth)
        table = evidence(features, fit, raw, weights.arrays["bond_means"], weights.arrays["bond_spreads"])
        corrected = raw + forward(weights.networks["correction"], table)[:, 0]
        findings[judged[block]] = np.column_stack([raw, corrected, softmax(truth[:, 1:])])
        close[judged[block]] = may_be_linked(features)
    doubtful = np.flatnonzero(findings[:, CORRECTED] > _HELD)
    held = doubtful[is_held(conformation, rows[doubtful], close[doubtful])]
    findings[held, RAW] = findings[held, CORRECTED] = _HELD
    return findings


def disturbed(conformation: Conformation, earlier_xyz: NDArray, moved: NDArray) -> NDArray:
    heavy = conformation.topology.heavy
    shifted = np.zeros(len(earlier_xyz) + 1, bool)  # the last stands for a missing atom
    moved = moved[conformation.topology.element[moved] > 1]
    shifted[moved] = True
    stale = np.zeros(len(heavy), bool)
    stale[np.flatnonzero(shifted.take(heavy)) // heavy.shape[1]] = True
    places = np.vstack([xyz[moved] for xyz in (earlier_xyz, conformation.xyz)])
    if len(places := places[np.isfinite(places).all(axis=1)]):
        alphas = conformation.xyz.take(heavy[:, 1], axis=0)
        near = np.flatnonzero(in_box(alphas, places, _DISTURBED_WITHIN + np.linalg.norm(CENTRE)))
        _, origin, axes = local_atoms(conformation, near)
        stale[near[close_pairs(origin + CENTRE @ axes, places, _DISTURBED_WITHIN)[0]]] = True
    return np.flatnonzero(stale)


def weigh(conformation: Conformation, weights: Weights, findings: NDArray) -> NDArray:
    rate = log_rate(findings[:, RAW], conformation.topology.model)
    return sigmoid(findings[:, CORRECTED] + forward(weights.networks["prior"], rate[:, None])[:, 0])


SIDE_CHAIN = Part("sidechain", VERSION, examine, disturbed, weigh)
