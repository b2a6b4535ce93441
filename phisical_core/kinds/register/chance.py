"""The chance that each residue's place belongs to another of its chain, a few further on or back.

The network says which amino acids suit each place, and a hidden Markov model where a shifted sequence suits better.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ...chemistry import AMINO_ACIDS
from ...mistakes import Weights, sigmoid, softmax
from ...structure import CA, Conformation, Topology, close_pairs
from ..peptide.chance import FLIP, ISOMER
from .network import HIDDEN_WITHIN, REACH, features, grid_around, nearest, scores
from .shifts import SHIFTS, Settings, end_weights, offers, shift_chances, sustained
from .trace import BLOCK, WINDOW, Line, line_of, trace_of

NAME, VERSION = "register", 1
TYPES = len(AMINO_ACIDS)  # the columns of the findings: each one's log-odds at the row's place, against anywhere
# So much of each prediction is that of any place, since a residue may be there for a reason that is not seen.
_UNEXPLAINED = 0.1
_AT_ONCE = 128  # places, to stay in the cache


class Evidence(NamedTuple):
    """Arrays run over the places."""

    suits: NDArray  # (places, 21): the findings, or 0; and last 0, for an unknown amino acid
    wrong: NDArray  # the chance that the peptide before it is, whatever the rest of the model is like


class Threading(NamedTuple):
    """The likeliest other register of each place, and what that was worked out from."""

    chance: NDArray  # of any shift
    shift: NDArray
    table: NDArray
    weights: Weights


_latest: WeakKeyDictionary[Topology, Threading] = WeakKeyDictionary()


def examine(conformation: Conformation, weights: Weights, rows: NDArray) -> NDArray:
    line, trace = line_of(conformation.topology), trace_of(conformation)
    findings, places = np.full((len(rows), TYPES), np.nan, np.float32), line.place[rows]
    judged = np.flatnonzero(line.judged[places] & np.isfinite(trace.frame[0, 0, places]))
    grid = grid_around(trace, line.group, places[judged])
    for start in range(0, len(judged), _AT_ONCE):
        chosen = judged[start : start + _AT_ONCE]
        tables = features(trace, places[chosen], *nearest(trace, grid, line.group, places[chosen]))
        odds = softmax(scores(weights.networks, *tables)) / weights.arrays["background"]
        findings[chosen] = np.log(_UNEXPLAINED + (1 - _UNEXPLAINED) * odds)
    return findings


def disturbed(conformation: Conformation, earlier_xyz: NDArray, moved: NDArray) -> NDArray:
    topology = conformation.topology
    line, trace = line_of(topology), trace_of(conformation)
    row, slot = topology.places_in_heavy(moved)
    traced, branched = np.zeros((2, len(line.row)), bool)
    traced[line.place[row[topology.heavy[row, slot] == topology.slots[row, CA]]]] = True
    branched[line.place[row[slot >= 4]]] = True
    traced[0] = branched[0] = False  # the place of the rows that have none
    stale, sites = np.zeros(len(traced), bool), trace.sites().T
    if traced.any():
        stale |= _widened(traced, WINDOW)
        turned = np.flatnonzero(_widened(traced, 1) & (line.alpha >= 0))
        alphas = np.concatenate([xyz[line.alpha[turned]] for xyz in (conformation.xyz, earlier_xyz)])
        stale[close_pairs(alphas, sites, REACH + 0.01)[1]] = True
    if len(changed := np.flatnonzero(branched)):
        which, seeing, _ = close_pairs(trace.alpha.T[changed], sites, REACH + 0.01)
        stale[seeing[np.abs(changed[which] - seeing) > HIDDEN_WITHIN]] = True
    return np.flatnonzero(stale[line.place])


def weigh(conformation: Conformation, weights: Weights, findings: NDArray) -> NDArray:
    line = line_of(conformation.topology)
    # The last residue of a run has no frame, but goes with its stretch.
    seen = _widened(np.append(np.isfinite(findings[:, 0]), False)[line.row], 1) & line.judged
    chance = sustained(threading_of(conformation.topology, weights, findings).chance * seen)
    return np.where(seen, chance, np.nan)[line.place]


def threading_of(topology: Topology, weights: Weights, findings: NDArray) -> Threading:
    """`findings` are followed by the peptides'. Only the blocks that differ from the last time are worked out."""
    line, settings = line_of(topology), settings_of(weights)
    earlier, blocks = _latest.get(topology), len(line.row) // BLOCK
    if earlier and earlier.weights is weights:
        changed = np.zeros(blocks, bool)
        differs = np.flatnonzero(findings.view(np.uint32) != earlier.table.view(np.uint32))
        if not len(differs):
            return earlier
        around = line.place[differs // findings.shape[1], None] + [-WINDOW, WINDOW]  # an end sees a few peptides
        changed[around.clip(0) // BLOCK] = True
        chance, shift = earlier.chance.copy(), earlier.shift.copy()
    else:
        changed, chance, shift = np.ones(blocks, bool), np.zeros(len(line.row)), np.zeros(len(line.row), np.int8)
    places = np.flatnonzero(_widened(changed, 2).repeat(BLOCK))
    if line.judged[places].any():
        (suits, wrong), filled = evidence_of(line, findings, places), line.row >= 0
        built, ends = suits[np.arange(len(places)), line.restype[places]], end_weights(filled, wrong, settings)
        offered = offers(suits, line.restype[places], line.restype, places)
        chances = shift_chances(offered, built, filled[places], ends[places], settings)
        solved = _widened(changed, 1)[places // BLOCK]
        places, chances = places[solved], chances[solved]
        chance[places], shift[places] = chances.sum(axis=1), SHIFTS[chances.argmax(axis=1)]
    _latest[topology] = threading = Threading(chance, shift, findings, weights)
    return threading


def evidence_of(line: Line, findings: NDArray, places: NDArray) -> Evidence:
    """What suits some places, and the peptides of all. `findings` are followed by the peptides'."""
    suits, rows = np.zeros((len(places), TYPES + 1), np.float32), line.row[places]
    own = findings[rows, :TYPES]
    suits[:, :TYPES] = np.where((rows >= 0)[:, None] & np.isfinite(own), own, 0)
    wrong = np.fmax(sigmoid(findings[:, [TYPES + FLIP, TYPES + ISOMER]]), 0).sum(axis=1)
    return Evidence(suits, np.append(wrong, 0)[line.row])


def settings_of(weights: Weights) -> Settings:
    return Settings(*weights.arrays["settings"].tolist())


def _widened(mask: NDArray, steps: int) -> NDArray:
    wider = mask.copy()
    for step in range(1, steps + 1):
        wider[step:] |= mask[:-step]
        wider[:-step] |= mask[step:]
    return wider
