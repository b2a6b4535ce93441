"""How common a kind of mistake is in each chain: the prior of its chances.

Counting the suspects would not do. Torsion restraints hide them, and mending some would clear the others. Instead,
each row that looks right gives *signs* of how its chain was built, such as how freely its bond angles vary. A mended
row joins those with signs much like theirs, so their mean hardly changes.
"""

import numpy as np
from numpy.typing import NDArray

from ..structure import run_starts
from .weights import Weights, forward, sigmoid

# A chain is shrunk towards the usual labelled one, as if it had so many more rows of that. With fewer, the copies of a
# short chain get unlike priors. With more, short sound chains have more residues named.
_USUAL_ROWS = 30


def trust_in(log_odds: NDArray) -> NDArray:
    """How far each row counts as right, from 0 to 1: a half where it is as likely to be wrong."""
    return sigmoid(-2 * log_odds)


def testimony(weights: Weights, signs: NDArray, log_odds: NDArray) -> NDArray:
    """What n rows say of their chains, for their findings: shape (n, 2), a weighted score and its weight."""
    trust = trust_in(log_odds)
    return np.column_stack([trust * forward(weights.networks["prior"], signs)[:, 0], trust])


def log_rate(weights: Weights, testimonies: NDArray, chain: NDArray) -> NDArray:
    """For each row, the log of its chain's odds of a mistake over the usual. Rows that are not judged have NaN."""
    return saturating(mean_of_others(testimonies[:, 0], testimonies[:, 1], chain), weights.arrays["saturation"])


def mean_of_others(weighted: NDArray, weight: NDArray, chain: NDArray) -> NDArray:
    """For each row, the weighted mean of the other rows of its chain, shrunk towards 0."""
    return _sum_of_others(weighted, chain) / (_sum_of_others(weight, chain) + _USUAL_ROWS)


def saturating(score: NDArray, saturation: NDArray) -> NDArray:
    """A logistic rate, as the log of its ratio to that at a score of 0: there is a limit to how poor a chain can be."""
    return np.log((1 + np.exp(-saturation)) / (1 + np.exp(-saturation - score.clip(-20, 20))))


def _sum_of_others(values: NDArray, chain: NDArray) -> NDArray:
    known = np.where(values == values, values, np.float32(0))
    if not len(chain):
        return known
    # Chains come in long runs, which are summed several times faster than single rows are.
    starts = np.flatnonzero(run_starts(chain))
    sums = np.bincount(chain[starts], np.add.reduceat(known, starts)).astype(np.float32)
    return sums.take(chain) - known
