"""A mixture while it is being fitted, and the observations that it is fitted to. Angles are turns, in radians."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..mixtures import FeatureParts, Kernel, features, make_kernel, split_features


@dataclass(frozen=True, eq=False)
class Mixture:
    """Components over the leading terms of `TERMS`. The weights of a part of a mixture sum to less than 1."""

    weights: NDArray  # (components,)
    prepro: NDArray  # (components,): the probability that a proline follows
    means: NDArray  # (components, terms), as turns
    kappas: NDArray  # (components, terms)

    def __len__(self) -> int:
        return len(self.weights)

    def __iter__(self) -> Iterator[NDArray]:
        return iter((self.weights, self.prepro, self.means, self.kappas))

    def take(self, components: NDArray | list[int] | slice) -> "Mixture":
        return Mixture(*(column[components] for column in self))

    def with_total_weight(self, total: float) -> "Mixture":
        """With its weights scaled to sum to `total`."""
        return replace(self, weights=self.weights * (total / self.weights.sum()))

    @cached_property
    def kernel(self) -> Kernel:
        return make_kernel(self.weights, self.prepro, np.arange(self.means.shape[1]), self.means, self.kappas)


def join(parts: Iterable[Mixture]) -> Mixture:
    """The components of all the parts, with the weights that they have there."""
    return Mixture(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Observations:
    """Rows of angles as the features of `vonmises`, so that an unknown angle is marginalised out."""

    features: NDArray  # (rows, features) float32
    counts: NDArray  # (rows,) float32: how many observations each row stands for
    periods: NDArray  # (terms,) in degrees

    def __len__(self) -> int:
        return len(self.counts)

    def take(self, rows: NDArray) -> "Observations":
        return Observations(self.features.take(rows, axis=0), self.counts[rows], self.periods)

    def log_likelihood(self, density: NDArray) -> float:
        """In nats, from the density at each row, shape (rows,)."""
        return float((np.log(density) * self.counts).sum(dtype=float))

    @cached_property
    def totals(self) -> NDArray:
        """The sum of each feature over the observations, shape (features,)."""
        return np.einsum("n,nf->f", self.counts, self.features, dtype=float)

    @cached_property
    def parts(self) -> FeatureParts:
        """The features of each row, by name."""
        return split_features(self.features)

    @property
    def size(self) -> float:
        """The number of observations, N."""
        return float(split_features(self.totals).membership)


def observe(angles: NDArray, prepro: NDArray, periods: Iterable[float]) -> Observations:
    """`angles` (terms, rows) and `periods` (terms,) are in degrees, and `prepro` is (rows,). NaN is unknown."""
    period = np.array(periods, float)
    known = np.isfinite(angles)
    turns = np.where(known, angles * (2 * np.pi / period[:, None]), 0).astype(np.float32)
    table = np.ascontiguousarray(features(turns, known[None], prepro)[0].T)
    return Observations(table, np.ones(len(table), np.float32), period)
