"""Compression, its gradient and its sensitivity, for a batch of points that may each ask a different query."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .vonmises import Groups, features, log_density, log_density_and_slope

BITS_PER_NAT = 1 / math.log(2)
_ZERO, _NAN = np.float32(0), np.array([np.nan])


class Points(NamedTuple):
    """n points, grouped by mixture. Arrays run over the leading terms of `TERMS`, then over the points."""

    groups: Groups
    turns: NDArray  # (terms, n) float32, finite
    scales: NDArray  # (terms, n) float32: turn per degree; NaN where the mixture lacks the term
    roles: NDArray  # (2, terms, n): `present`, then `given`; the numerator's terms and the denominator's
    prepro: NDArray | float  # (n,): NaN unless it is known and given

    @property
    def present(self) -> NDArray:
        """The terms that are known, and scored or given."""
        return self.roles[0]

    @property
    def given(self) -> NDArray:
        return self.roles[1]


def make_points(groups: Groups, angles: NDArray, scales: NDArray, roles: NDArray, prepro: NDArray | float) -> Points:
    """`angles` are (terms, n) degrees, NaN where unknown. `roles` is `Points.roles` before those are left out."""
    turns = np.multiply(angles, scales, dtype=np.float32)
    known = np.isfinite(turns)
    return Points(groups, np.where(known, turns, _ZERO), scales, roles & known, prepro)


def compression(points: Points, conditional: bool = True) -> NDArray:
    """log2(density / uniform density) at each point; NaN where no term is left to score.

    `conditional=False` saves the denominator where it is known that nothing is given.
    """
    present = points.roles if conditional else points.present[None]
    logs = log_density(points.groups, features(points.turns, present, points.prepro))
    return _bits(points, logs[0] - logs[1] if conditional else logs[0])


def gradient(points: Points) -> NDArray:
    """The slope of compression along each scored term, in bits per degree, shape (terms, n); zero for the others."""
    return _numerator(points)[1] * BITS_PER_NAT


def sensitivity(points: Points, step: float) -> NDArray:
    """Compression, and its extremes `step` degrees either way along the gradient: shape (3, n) as bits, low, high."""
    centre, slope = _numerator(points)
    length = np.sqrt(np.einsum("tn,tn->n", slope, slope))
    move = slope * (step / np.maximum(length, np.float32(1e-20))) * np.fmax(points.scales, _ZERO)
    turns = np.stack([points.turns + move, points.turns - move, points.turns])
    present = np.stack([points.present, points.present, points.given])
    up, down, given = log_density(points.groups, features(turns, present, points.prepro))
    low, high = np.minimum(np.minimum(up, down), centre), np.maximum(np.maximum(up, down), centre)
    return _bits(points, np.stack([centre, low, high]) - given)


def _numerator(points: Points) -> tuple[NDArray, NDArray]:
    """The log-density of all present terms, and its slope per degree. The denominator does not move with them."""
    logs, slope, _ = log_density_and_slope(points.groups, features(points.turns, points.present[None], points.prepro))
    return logs[0], slope[0] * np.fmax(points.scales, _ZERO) * ~points.given


def _bits(points: Points, nats: NDArray) -> NDArray:
    anything_scored = np.logical_or.reduce(points.present != points.given)
    return np.where(anything_scored, nats * BITS_PER_NAT, _NAN)
