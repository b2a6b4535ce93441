"""Expectation-maximisation, of a whole mixture or of a few components while the others stand still."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..mixtures import Kernel, mixture_densities, split_features
from .message import MessageLength, m_step, message_length
from .mixture import Mixture, Observations, join

# A component with fewer members than this has no parameters worth stating.
MIN_MEMBERSHIP = 3.0
_MAX_STRIDE = 8.0


class Fit(NamedTuple):
    """A mixture, with the outcome of an E-step."""

    mixture: Mixture
    statistics: NDArray  # (components, features): the features summed under the responsibilities
    message_length: MessageLength

    @property
    def memberships(self) -> NDArray:
        """The sum of each component's responsibilities, shape (components,)."""
        return split_features(self.statistics).membership


class Patch(NamedTuple):
    """Some components, the rows that concern them, and the density of all other components at those rows."""

    mixture: Mixture
    observations: Observations
    others: NDArray  # (rows,), relative to the uniform density


def e_step(kernel: Kernel, observations: Observations, others: NDArray | None = None) -> tuple[NDArray, float]:
    """Equation 7. `others` (rows,) is the density of any components that are not in `kernel`.

    Returns each component's sum of features under its responsibilities, shape (components, features), and the
    log-likelihood in nats, relative to the uniform density.
    """
    statistics = np.zeros(kernel.coefficients.shape)
    density = np.empty(len(observations), np.float32)
    for rows, responsibilities, total in mixture_densities(kernel, observations.features.T):
        density[rows] = total if others is None else total + others[rows]
        responsibilities *= observations.counts[rows] / density[rows]
        statistics += responsibilities @ observations.features[rows]
    return statistics, observations.log_likelihood(density)


def evaluate(mixture: Mixture, observations: Observations) -> Fit:
    """One E-step of a whole mixture, and the message length that follows from it."""
    statistics, log_likelihood = e_step(mixture.kernel, observations)
    return Fit(mixture, statistics, message_length(mixture, observations, log_likelihood))


def run_em(mixture: Mixture, observations: Observations, iterations: int, tolerance: float = 0.05) -> Fit:
    """EM from `mixture`, for at most `iterations` steps, until one saves under `tolerance` nats.

    The result's message is never longer than the start's, and components under `MIN_MEMBERSHIP` are dropped.
    Overlapping components make EM creep, so the stride grows for as long as it shortens the message.
    """
    fit, stride = evaluate(mixture, observations), 1.0
    previous = fit.statistics  # those that the present mixture was estimated from
    for _ in range(iterations):
        alive = fit.memberships >= min(MIN_MEMBERSHIP, fit.memberships.max())
        statistics = fit.statistics[alive]
        if stride > 1:
            statistics = _extrapolate(previous[alive], statistics, stride)
        trial = evaluate(m_step(statistics, observations.periods).with_total_weight(1), observations)
        saved = fit.message_length.total - trial.message_length.total
        if saved > 0:
            fit, previous = trial, statistics
        if saved < tolerance and stride == 1:
            break
        stride = min(1.5 * stride, _MAX_STRIDE) if saved >= tolerance else 1.0
    return fit


def _extrapolate(before: NDArray, after: NDArray, stride: float) -> NDArray:
    """Go `stride` times as far, but for the components whose statistics no observations could then have."""
    beyond = before + stride * (after - before)
    possible = (_slack(beyond) >= _slack(after) / 2 - 1e-3).all(axis=1, keepdims=True)
    return np.where(possible, beyond, after)


def _slack(statistics: NDArray) -> NDArray:
    """What is never negative in real statistics: the counts, and by how much a vector sum falls short of its count."""
    sums = split_features(statistics)
    return np.column_stack([sums.membership, sums.prepro, sums.known - np.hypot(sums.cosines, sums.sines)])


def run_local_em(patches: Sequence[Patch], iterations: int) -> list[tuple[Mixture, float]]:
    """EM within each patch, which keeps its total weight. Returns its components and the log-likelihood of its rows.

    The patches share their M-steps, whose cost is in the number of NumPy calls.
    """
    sizes = [len(patch.mixture) for patch in patches]
    spans = [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
    owner = np.arange(len(patches)).repeat(sizes)
    mixture = join(patch.mixture for patch in patches)
    budgets = np.bincount(owner, mixture.weights)
    for remaining in range(iterations, -1, -1):
        steps = [
            e_step(mixture.kernel.take(span), patch.observations, patch.others)
            for span, patch in zip(spans, patches, strict=True)
        ]
        if remaining:
            mixture = m_step(np.concatenate([statistics for statistics, _ in steps]), patches[0].observations.periods)
            mixture.weights[:] *= (budgets / np.bincount(owner, mixture.weights))[owner]
    return [(mixture.take(span), log_likelihood) for span, (_, log_likelihood) in zip(spans, steps, strict=True)]
