"""A mixture while it is being fitted, and the observations that it is fitted to. Angles are turns, in radians."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..mixtures.vonmises import Kernel, features, make_kernel

# Components × rows at a time, so that a block stays in the processor's cache.
_BLOCK = 65_536
# Exponents are clipped, because denormal numbers are many times slower than others.
_FLOOR = np.float32(-50)


@dataclass(frozen=True, eq=False)
class Mixture:
    """Components over the leading terms of `TERMS`. The weights of a part of a mixture sum to less than 1."""

    weights: NDArray  # (components,)
    prepro: NDArray  # (components,)
    means: NDArray  # (components, terms)
    kappas: NDArray  # (components, terms)

    def __len__(self) -> int:
        return len(self.weights)

    def __iter__(self) -> Iterator[NDArray]:
        return iter((self.weights, self.prepro, self.means, self.kappas))

    def take(self, components: Any) -> "Mixture":
        return Mixture(*(column[components] for column in self))

    def weighing(self, total: float) -> "Mixture":
        """The same components, with weights that sum to `total`."""
        return replace(self, weights=self.weights * (total / self.weights.sum()))

    @cached_property
    def kernel(self) -> Kernel:
        return make_kernel(self.weights, self.prepro, np.arange(self.means.shape[1]), self.means, self.kappas)


def join(parts: Iterable[Mixture]) -> Mixture:
    return Mixture(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Observations:
    """Rows of angles as the features of `vonmises`, so that an unknown angle is marginalised out."""

    features: NDArray  # (rows, 3 + 3·terms) float32
    counts: NDArray  # (rows,) float32: how many observations each row stands for
    periods: NDArray  # (terms,) in degrees

    def __len__(self) -> int:
        return len(self.counts)

    def take(self, rows: NDArray) -> "Observations":
        return Observations(self.features.take(rows, axis=0), self.counts[rows], self.periods)

    @cached_property
    def totals(self) -> NDArray:
        """The sum of each feature over the observations."""
        return np.einsum("n,nf->f", self.counts, self.features, dtype=float)


def observe(angles: NDArray, prepro: NDArray, periods: Iterable[float], counts: NDArray | float = 1) -> Observations:
    """`angles` are (terms, rows) in degrees and `prepro` is (rows,); both are NaN where unknown."""
    period = np.array(periods, float)
    known = np.isfinite(angles)
    turns = np.where(known, angles * (2 * np.pi / period[:, None]), 0).astype(np.float32)
    table = np.ascontiguousarray(features(turns, known[None], prepro)[0].T)
    return Observations(table, np.full(len(table), counts, np.float32), period)


def component_densities(coefficients: NDArray, points: NDArray) -> NDArray:
    """Weight · density / uniform density of every component at rows of features, shape (components, rows)."""
    exponents = coefficients @ points[:, : coefficients.shape[1]].T
    return np.exp(np.maximum(exponents, _FLOOR, out=exponents), out=exponents)


def in_blocks(coefficients: NDArray, points: NDArray) -> Iterator[tuple[slice, NDArray]]:
    """`component_densities` for one block of rows after another."""
    width = _BLOCK // len(coefficients) + 1
    for start in range(0, len(points), width):
        rows = slice(start, start + width)
        yield rows, component_densities(coefficients, points[rows])


def density(mixture: Mixture, points: NDArray) -> NDArray:
    """Density / uniform density at rows of features."""
    return np.concatenate([parts.sum(axis=0) for _, parts in in_blocks(mixture.kernel.coefficients, points)])
