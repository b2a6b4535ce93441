"""How common a kind of mistake is in each chain: the prior of its chances.

Counting the suspects would not do. Torsion restraints hide them, and mending some would clear the others. Instead,
each row gives bounded *signs* of how its chain was built, such as how freely its bond angles vary, and a small network
reads their means. It has learnt to give a partly mended chain the rate that it had.
"""

import numpy as np
from numpy.typing import NDArray

from ..structure import run_starts
from .weights import Weights, forward

# A chain is shrunk towards the usual labelled one, as if it had so many more rows of that. With fewer, the copies of a
# short chain get unlike priors. With more, short sound chains have more residues named.
_USUAL_ROWS = 30
# The sound chains that teach the prior are taken to have no mistakes, so it would fall without end, and then miss even
# a side chain that is turned into its neighbours. Labelled chains that look as sound do have mistakes.
_LEAST_LOG_RATE = -2.0


def log_rate(weights: Weights, signs: NDArray, chain: NDArray) -> NDArray:
    """For each row, the log of its chain's odds of a mistake over the usual. A row that is not judged has NaN signs."""
    means = chain_means(signs - weights.arrays["usual_signs"], chain).clip(*weights.arrays["sign_limits"])
    return forward(weights.networks["prior"], means)[:, 0].clip(min=_LEAST_LOG_RATE).take(chain)


def chain_means(values: NDArray, chain: NDArray) -> NDArray:
    """The means (chains, columns) of values (rows, columns), shrunk towards 0. Rows of NaN are left out."""
    known, sums = values[:, :1] == values[:, :1], np.zeros((chain.max(initial=0) + 1, values.shape[1] + 1), np.float32)
    if len(chain):
        # Chains come in long runs, which are summed several times faster than single rows are.
        starts = np.flatnonzero(run_starts(chain))
        np.add.at(sums, chain[starts], np.add.reduceat(np.hstack([np.where(known, values, 0), known]), starts))
    return sums[:, :-1] / (sums[:, -1:] + _USUAL_ROWS)
