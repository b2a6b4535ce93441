"""The length of the two-part message that states a mixture and then the observations, and the MML estimates.

Equation numbers are those of Amarasinghe et al. (2023). Lengths are in nats.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln, i0e, i1e, xlogy

from ..mixtures import split_features
from .mixture import Mixture, Observations

EPSILON = 5.0  # the precision of an angle, in degrees
# The κ of a factor whose standard deviation is ε/√12. Anything narrower describes restraints, not proteins.
MAX_KAPPA = 12 / math.radians(EPSILON) ** 2
# Beta prior of a component's `prepro`. It makes the estimate start from proline's abundance, 1 in 20, not from 1 in 2.
PREPRO_PRIOR = (0.55, 1.45)

# Conway and Sloane's constants of the best known quantising lattices, from one dimension on.
_LATTICE = (1 / 12, 5 / (36 * math.sqrt(3)), 0.078543, 0.076603, 0.075625, 0.074244, 0.073116, 0.071682)


class MessageLength(NamedTuple):
    first: float  # states the mixture
    second: float  # states the observations, given the mixture

    @property
    def total(self) -> float:
        return self.first + self.second


def wallace_tree_code(number: int) -> float:
    """The length of a positive integer's code: each full binary tree with k forks is a word of 2k + 1 bits."""
    forks, words = 0, 1
    while words < number:
        forks += 1
        words += math.comb(2 * forks, forks) // (forks + 1)
    return (2 * forks + 1) * math.log(2)


def lattice_term(dimensions: int) -> float:
    """(d/2)·log q_d, by Wallace's approximation where the lattice constant is not tabulated."""
    if dimensions <= len(_LATTICE):
        return dimensions / 2 * math.log(_LATTICE[dimensions - 1])
    return (math.log(dimensions * math.pi) - dimensions * math.log(2 * math.pi * math.e)) / 2 - np.euler_gamma


def mean_resultant_length(kappa: NDArray) -> NDArray:
    """A(κ) = I1(κ)/I0(κ), the mean of cos(x − μ)."""
    return i1e(kappa) / i0e(kappa)


def _kappa_cost(kappa: NDArray) -> NDArray:
    """Equation 6 for one observation. The Fisher determinant is N²·κ·A·A′, so N observations add log N."""
    a = mean_resultant_length(kappa)
    prior = kappa / (1 + kappa**2) ** 1.5 / (2 * np.pi)
    return lattice_term(2) - np.log(prior) + np.log(kappa * a * (1 - a / kappa - a * a)) / 2


# κ is chosen among these, which are 0.3% apart: far finer than any sample determines it.
_KAPPAS = np.geomspace(0.01, MAX_KAPPA * 0.9999, 4096)
_RESULTANTS = mean_resultant_length(_KAPPAS)
_COST_SLOPES = np.gradient(_kappa_cost(_KAPPAS), _KAPPAS)


def estimate_kappas(lengths: NDArray, memberships: NDArray) -> NDArray:
    """The κ that minimises N·log I0(κ) − κ·R plus its own cost, by bisection in `_KAPPAS`.

    `lengths` are those of vector sums, R, and `memberships` their numbers of observations, N. The shapes are the same.
    """
    index = np.zeros(lengths.shape, np.intp)
    step = len(_KAPPAS)
    while step := step // 2:
        trial = index + step
        index = np.where(memberships * _RESULTANTS[trial] + _COST_SLOPES[trial] < lengths, trial, index)
    return _KAPPAS[index]


def m_step(statistics: NDArray, periods: NDArray) -> Mixture:
    """Equations 8 and 9, from `statistics` (components, features) and `periods` (terms,) in degrees.

    The weights are not yet normalised.
    """
    sums = split_features(statistics)
    yes, no = sums.prepro.T + np.array(PREPRO_PRIOR)[:, None] - 0.5
    # A 180° term's turn is twice its angle, so the same width in degrees is a quarter of the κ.
    highest = _KAPPAS[-1] * (periods / 360) ** 2
    kappas = np.minimum(estimate_kappas(np.hypot(sums.cosines, sums.sines), sums.known), highest)
    return Mixture(sums.membership + 0.5, yes / (yes + no), np.arctan2(sums.sines, sums.cosines), kappas)


def count_parameters(components: int, terms: int) -> int:
    """A weight, `prepro`, and each term's mean and κ for every component; the last weight follows from the rest."""
    return components * (2 * terms + 2) - 1


def component_costs(mixture: Mixture, size: float) -> NDArray:
    """What each component adds to the first part, for its factors and its weight's precision, shape (components,).

    `size` is the number of observations.
    """
    memberships = mixture.weights * size
    p, (a, b) = mixture.prepro, PREPRO_PRIOR
    prior = xlogy(a - 1, p) + xlogy(b - 1, 1 - p) - betaln(a, b)
    prepro = lattice_term(1) - prior + np.log(memberships / (p * (1 - p))) / 2
    von_mises = _kappa_cost(mixture.kappas) + np.log(memberships)[:, None]
    # The Wallace-Freeman approximation turns negative for a handful of observations, and no code is that short.
    return np.maximum(von_mises, 0).sum(axis=1) + np.maximum(prepro, 0) - np.log(mixture.weights) / 2


def size_cost(components: int, size: float) -> float:
    """The rest of the first part (equation 5): the number of components, and the simplex of their weights."""
    free = components - 1
    log_prior = math.lgamma(components) - math.log(components) / 2
    return wallace_tree_code(components) + lattice_term(free) - log_prior + free / 2 * math.log(size)


def null_length(observations: Observations) -> float:
    """Stating every known angle to within ε under the uniform distribution, and `prepro` in one bit."""
    prepro_known = split_features(observations.totals).prepro.sum()
    return _uniform_angles_length(observations) + float(prepro_known) * math.log(2)


def _uniform_angles_length(observations: Observations) -> float:
    return float(split_features(observations.totals).known @ np.log(observations.periods / EPSILON))


def message_length(mixture: Mixture, observations: Observations, log_likelihood: float) -> MessageLength:
    """Equation 4. `log_likelihood` is that of the observations, with densities relative to the uniform one."""
    first = size_cost(len(mixture), observations.size) + component_costs(mixture, observations.size).sum()
    # d/2 is the cost of rounding d parameters (equation 3), which the paper's section 2.3.2 leaves out.
    second = _uniform_angles_length(observations) - log_likelihood + count_parameters(*mixture.means.shape) / 2
    return MessageLength(float(first), second)
