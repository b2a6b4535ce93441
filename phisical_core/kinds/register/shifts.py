"""Which shift of the sequence suits each place: a hidden Markov model along the line of places.

Its states are "in register", each shift, and "fits nothing", which explains a stretch that is merely odd.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .trace import BLOCK, LONGEST_SHIFT

SHIFTS = np.array([shift for shift in range(-LONGEST_SHIFT, LONGEST_SHIFT + 1) if shift])
SHORTEST_STRETCH = 3  # residues
_PEPTIDES = 5  # around an end, whose chances are averaged
_LEAST_WRONG, _TYPICALLY_WRONG = 0.001, 0.005  # the second is the share of wrong peptides at 2.4 to 4.5 Å


class Settings(NamedTuple):
    """The few numbers that are fitted to real stretches. Logarithms are natural. A fit starts from the defaults."""

    offered: float = 0.8  # the power of the network's odds for the residue that a shift would bring
    built: float = 0.6  # and for the one that is there, to which refinement has bent the place
    length: float = -0.1  # the log-weight of each residue in a stretch
    end: float = -4.5  # that of a stretch's end inside a chain, where the peptides are typical of a poor map
    peptides: float = 0.5  # the power of their chance of being wrong: a chain loses count where it is badly built
    end_at_break: float = -1.0  # the log-weight of an end at a break or terminus
    falloff: float = 1.5  # a shift of k has a weight of |k| to minus this power
    nothing: float = 0.0  # the log-weight of "fits nothing", against all shifts together


def offers(suits: NDArray, built: NDArray, sequence: NDArray, places: NDArray) -> NDArray:
    """Shape (n, shifts + 1): how well each shift's residue suits each of these places, and last an unknown one.

    `suits` is (n, 21): the log-odds of each amino acid there, and last 0. `built` has their restypes, and `sequence`
    those of the whole line. NaN is for a shift that brings the amino acid which is there already.
    """
    brought = sequence.take(places[:, None] + np.append(SHIFTS, 0), mode="clip") % suits.shape[1]
    brought[:, -1] = suits.shape[1] - 1
    offered = suits.take(np.arange(0, suits.size, suits.shape[1])[:, None] + brought)
    offered[brought == built[:, None]] = np.nan
    return offered


def end_weights(filled: NDArray, wrong: NDArray, settings: Settings) -> NDArray:
    """The weight of a stretch's end at the bond before each place, given the chance that each peptide is `wrong`."""
    nearby = np.convolve(wrong, np.full(_PEPTIDES, 1 / _PEPTIDES), "same") + _LEAST_WRONG
    inside = np.exp(settings.end) * (nearby / _TYPICALLY_WRONG) ** settings.peptides
    return np.where(filled & np.append(False, filled[:-1]), inside, np.exp(settings.end_at_break))


def shift_chances(offered: NDArray, built: NDArray, filled: NDArray, ends: NDArray, settings: Settings) -> NDArray:
    """Shape (places, shifts): the chance of each shift, from the `offers` and the log-odds of what is `built`.

    Each block of places is solved with a block on either side, all of them and both directions at once: one pass along
    a whole chain would take ten times as long. So the first block and the last are margins, and have no answer.
    """
    prior = np.abs(SHIFTS) ** -float(settings.falloff)
    prior = np.append(prior / prior.sum(), np.exp(settings.nothing))
    level = np.where(filled, np.exp(settings.length - settings.built * built), 0).astype(float)
    odds = np.exp(settings.offered * offered) * level[:, None]
    odds[np.isnan(odds)] = 1  # or a repeat that suits its places, as collagen's does, would speak for its own shift

    # Each inner block after the one before it; and backwards, after the one beyond it. Shape (steps, 2 * blocks).
    onward = np.arange(2 * BLOCK)[:, None] + np.arange(0, len(odds) - 2 * BLOCK, BLOCK)
    backward = len(odds) - 1 - onward
    steps = odds.take(np.hstack([onward, backward]), axis=0)
    weights = ends.take(np.hstack([onward, backward + 1]), mode="clip")[..., None]
    # Each state's weight is kept as a multiple of that of "in register", so nothing overflows.
    arriving, state, column = np.empty_like(steps), np.zeros(steps.shape[1:]), prior[:, None]
    for step, weight, arrived in zip(steps, weights, arriving, strict=True):
        state /= 1 + weight * state.dot(column)
        np.multiply(np.add(state, weight, out=arrived), step, out=state)
    before, after = arriving[BLOCK:].swapaxes(0, 1).reshape(2, -1, len(prior))
    odds[BLOCK:-BLOCK] *= before * after[::-1] * prior
    odds[:BLOCK] = odds[-BLOCK:] = 0
    return odds[:, :-1] / (1 + odds @ np.ones_like(column))


def sustained(chance: NDArray) -> NDArray:
    """For each place, the highest chance that holds over three in a row, which is the `SHORTEST_STRETCH`."""
    held = np.zeros(len(chance) + 2)
    held[2:-2] = np.minimum(np.minimum(chance[:-2], chance[1:-1]), chance[2:])
    return np.maximum(np.maximum(held[:-2], held[1:-1]), held[2:])
