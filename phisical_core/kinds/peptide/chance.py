"""The chance that the peptide before each residue is flipped, or has cis and trans exchanged.

A small network screens every peptide. Two larger ones look at the doubtful: one predicts the C=O's direction and
isomer without seeing them, the other knows how a chain gives way to a peptide that was built the wrong way round.
Two logistic regressions turn what they say into odds, and the rate of mistakes in each chain scales those.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...chemistry import RESTYPES
from ...mistakes import (
    BEFORE,
    OWN,
    Backbone,
    Weights,
    backbone_of,
    connectivity_of,
    forward,
    log_rate,
    remembered,
    sigmoid,
    softmax,
)
from ...structure import Conformation, Topology, are_linked, close_pairs, is_metal, rows_facing
from .features import BIN_ANGLES, BINS, Windows, angle_in, features, windows_of
from .surroundings import PEPTIDE_REACH, POLAR, POLAR_REACH, surroundings

NAME, VERSION = "peptide", 2
# The columns of the findings: log-odds at the labelled structures' rate of mistakes; the signs for the prior.
FLIP, ISOMER, SIGNS = 0, 1, slice(2, 4)
CIS_UNDER, _FLAT_FROM = 90.0, 165.0  # degrees of omega, either way

_UNHEARD_OF = -12.0  # the log-odds of a mistake that nothing speaks for
_FOREIGN_DISCOUNT = 4.0  # off the log-odds, where the chemistry is none that the networks have seen
_BLOCK = 1024  # rows at a time, to stay in the cache
_HELD_BY_METAL = -5.0  # the most log-odds for a C=O that binds one: it points where no network would expect


class Evidence(NamedTuple):
    """What the two regressions are given, each (n, columns)."""

    flip: NDArray
    isomer: NDArray


def screen(backbone: Backbone, weights: Weights, rows: NDArray) -> NDArray:
    """A quick score of each row's peptide: the higher, the likelier a flip."""
    scores = np.empty(len(rows), np.float32)
    for start in range(0, len(rows), _BLOCK):
        table, _ = features(windows_of(backbone, rows[start : start + _BLOCK]), as_built=True)
        scores[start : start + _BLOCK] = forward(weights.networks["screen"], table)[:, 0]
    return scores


def predict(windows: Windows, weights: Weights) -> tuple[NDArray, NDArray, NDArray]:
    """Probabilities (n, 2, BINS) of trans and cis at each angle; the present angles in radians; and their frames."""
    table, frame = features(windows, as_built=False)
    joint = softmax(forward(weights.networks["direction"], table)).reshape(-1, 2, BINS)
    # Two CAs alone favour no direction.
    alone = np.isnan(windows.alpha[0, [BEFORE - 1, OWN + 1]]).all(axis=0)
    joint[alone] = joint[alone].mean(axis=2, keepdims=True)
    return joint + np.float32(1e-9), angle_in(frame, windows.carbonyl), frame


def evidence(conformation: Conformation, windows: Windows, weights: Weights, rows: NDArray) -> Evidence:
    omega, phi, _ = conformation.torsions.measured[:3, rows]
    _, _, psi = conformation.torsions.measured[:3, conformation.topology.previous[rows]]
    cis = np.abs(omega) < CIS_UNDER
    joint, present, _ = predict(windows, weights)
    each = np.arange(len(rows))
    same, other = joint[each, cis.astype(int)], joint[each, 1 - cis]
    agreement = np.cos(BIN_ANGLES - present[:, None])
    built = softmax(forward(weights.networks["as_built"], features(windows, as_built=True)[0]))
    here = np.log((same * softmax(25 * agreement)).sum(axis=1) / same.sum(axis=1))
    turned = _log_odds_of_turn(same, agreement)
    glycine, proline = windows.restype[[BEFORE, OWN]] == RESTYPES["GLY"], windows.restype[OWN] == RESTYPES["PRO"]
    angles = np.radians(np.where(np.isnan([phi, psi]), 0, [phi, psi])) * windows.chirality
    flip = [turned, _log_odds_of_turn(built, np.cos(BIN_ANGLES)), here, *glycine, proline, cis]
    flip += [*np.sin(angles), *np.cos(angles)]
    twist = np.abs(np.sin(np.radians(omega)))
    exchanged = np.log(other.sum(axis=1) / same.sum(axis=1))
    isomer = [exchanged, here.clip(min=-10), cis & ~proline, cis & proline, proline, twist, twist * cis]
    return Evidence(*(np.array(columns, np.float32).T for columns in (flip, isomer)))


def can_be_judged(conformation: Conformation, backbone: Backbone, rows: NDArray) -> NDArray:
    """Which of these rows follow a whole peptide between two known amino acids."""
    known = (backbone.restype[rows] >= 0) & (backbone.restype[backbone.previous[rows]] >= 0)
    return known & np.isfinite(conformation.torsions.measured[0, rows] + backbone.carbonyl[0, rows])


def may_be_isomer(conformation: Conformation, rows: NDArray) -> NDArray:
    """The peptides that are looked at closely whatever the screen says: before proline, cis, or not flat."""
    omega = conformation.torsions.measured[0, rows]
    return (conformation.topology.restype[rows] == RESTYPES["PRO"]) | (np.abs(omega) < _FLAT_FROM)


def examine(conformation: Conformation, weights: Weights, rows: NDArray) -> NDArray:
    findings = np.full((len(rows), SIGNS.stop), np.nan, np.float32)
    judged = np.flatnonzero(can_be_judged(conformation, backbone_of(conformation), rows))
    findings[judged] = np.hstack(log_odds_and_signs(conformation, weights, rows[judged]))
    return findings


def log_odds_and_signs(conformation: Conformation, weights: Weights, rows: NDArray) -> tuple[NDArray, NDArray]:
    """For rows that `can_be_judged`: those of a flip and of an isomer, and the signs of how the chain was built.

    In a poor model the screen is less sure even of the right peptides. Bond angles and ω were tried, and add nothing.
    """
    backbone = backbone_of(conformation)
    scores, foreign = screen(backbone, weights, rows), _is_foreign(conformation.topology).take(rows)
    found = np.column_stack([forward(weights.networks["screened"], scores[:, None]), np.full(len(rows), _UNHEARD_OF)])
    # The closer look takes over gradually, so that a chance never jumps as atoms move.
    share = np.maximum((scores - weights.arrays["threshold"]).clip(0, 1), may_be_isomer(conformation, rows))
    if len(doubtful := share.nonzero()[0]):
        rows = rows[doubtful]
        windows = windows_of(backbone, rows, surroundings(conformation, backbone, rows))
        told = evidence(conformation, windows, weights, rows)
        closer = np.hstack([forward(weights.networks[name], table) for name, table in told._asdict().items()])
        closer[_isomer_is_unknown(conformation.topology).take(rows), ISOMER] = _UNHEARD_OF
        held = np.flatnonzero(closer.max(axis=1) > _HELD_BY_METAL)
        before, oxygen = backbone.previous[rows[held]], slice(3, 4)
        held = held[are_linked(conformation.topology, conformation.xyz, before, oxygen)]
        closer[held] = closer[held].clip(max=_HELD_BY_METAL)
        found[doubtful] += share[doubtful, None] * (closer - found[doubtful])
    found -= _FOREIGN_DISCOUNT * foreign[:, None]
    return found, np.column_stack([scores.clip(-8, -4), sigmoid(either(found)).clip(max=0.03)])


def disturbed(conformation: Conformation, earlier_xyz: NDArray, moved: NDArray) -> NDArray:
    topology, xyz, now = conformation.topology, conformation.xyz, backbone_of(conformation)
    row, slot = topology.places_in_heavy(moved)
    changed, in_backbone = np.zeros((2, len(topology) + 1), bool)
    changed[row], in_backbone[row[slot < 4]] = True, True
    stale = changed[:-1] | changed.take(topology.previous)
    polar = topology.heavy[row, slot][POLAR[topology.restype[row], slot]]
    metals = moved[is_metal(topology.element[moved])]
    stale |= np.append(rows_facing(topology, xyz, earlier_xyz, metals), False).take(topology.previous)
    seen = np.concatenate([polar, metals])
    places, reach = [xyz[seen], earlier_xyz[seen]], POLAR_REACH
    if in_backbone.any():
        stale |= in_backbone.take(now.window[:, :-1]).any(axis=0)
        peptides, reach = (in_backbone | in_backbone.take(now.previous)).nonzero()[0], PEPTIDE_REACH
        ends = topology.heavy[[topology.previous[peptides], peptides], 1]
        places += [each[ends].sum(axis=0) / 2 for each in (xyz, earlier_xyz)]
    if in_backbone.any() or len(seen):
        stale[close_pairs(np.concatenate(places), now.middles.T[:-1], reach + 0.01)[1]] = True
    return stale.nonzero()[0]


def weigh(conformation: Conformation, weights: Weights, findings: NDArray) -> NDArray:
    log_odds = either(findings) + log_rate(weights, findings[:, SIGNS], conformation.topology.molecule)
    return sigmoid(forward(weights.networks["calibration"], log_odds[:, None])[:, 0]).astype(np.float32)


def either(findings: NDArray) -> NDArray:
    """The log-odds of a flip or an isomer."""
    return np.log(np.exp(findings[:, FLIP].clip(-50, 50)) + np.exp(findings[:, ISOMER].clip(-50, 50)))


def _log_odds_of_turn(probabilities: NDArray, agreement: NDArray) -> NDArray:
    """That the C=O belongs over 90 degrees from where it is, against within 45. Bins on the edges count in part."""
    far, near = (0.5 - 4 * agreement).clip(0, 1), (0.5 + 5 * (agreement - 0.707)).clip(0, 1)
    return np.log(((probabilities * far).sum(axis=1) + 1e-12) / ((probabilities * near).sum(axis=1) + 1e-12))


@remembered
def _is_foreign(topology: Topology) -> NDArray:
    """By row: whether the three residues on either side hold both chiralities, or one that is unknown."""
    chain = connectivity_of(topology)
    window = chain.window[BEFORE - 2 : OWN + 3, :-1]
    chiralities, unknown = (
        chain.chirality.astype(np.int8).take(window),
        np.append(topology.restype < 0, False).take(window),
    )
    return (chiralities.min(axis=0) * chiralities.max(axis=0) < 0) | unknown.any(axis=0)


@remembered
def _isomer_is_unknown(topology: Topology) -> NDArray:
    """By row, whether cis is commoner than in proteins: in small rings, between L and D, on a modified N."""
    chain = connectivity_of(topology)
    window = chain.window[:, :-1]
    whole = np.array([template.identity.side_chain for template in topology.sites.templates])
    modified = ~whole[topology.template_index] & (topology.restype != RESTYPES["PRO"])
    in_ring = (window[0] >= 0) & (window[1:] == window[0]).any(axis=0)
    return modified | in_ring | (chain.chirality[window[BEFORE]] * chain.chirality[:-1] < 0)
