"""The arithmetic of mixtures of von Mises products.

κ·cos(x − μ) is linear in cos x and sin x, so the log-density of every component at every point is one matrix
product, `coefficients @ features`. A term whose features are zero drops out of it: it is marginalised.

Features are float32, one column per point. The rows come in threes: (1, before a proline, not before one), then
(cos t, sin t, 1) for each term in the order of `TERMS`. The *turn* t is the angle in radians of its own period.
Only this file knows that order: `features` writes it, and `split_features` names its parts.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Exponents are clipped, because denormal numbers are many times slower than others.
_FLOOR, _CEILING = np.float32(-60), np.float32(80)
# Responsibilities are densities divided by sums as large as 1e12, so their floor must be higher.
_RESPONSIBILITY_FLOOR = np.float32(-50)
# Below this density the clipping would show.
_FAINT = 1e-20
# Multiplications in one matrix product. A block this small stays in the processor's cache, and OpenBLAS runs it on
# one thread: on a busy machine, waiting for its other threads can take a hundred times as long as the work.
_BLOCK = 262_144
# Components × points at a time in fitting, which holds BLAS to one thread and so needs only to stay in the cache.
_FITTING_BLOCK = 65_536
# Three factors this small still multiply to a normal float64.
_GRID_FLOOR = -230.0
_YES_AND_NO = np.array([[1], [0]], np.float32)


@dataclass(frozen=True)
class Kernel:
    """One mixture, as the two matrices that evaluate it."""

    coefficients: NDArray  # (components, features): to log(weight · density / uniform density)
    moments: NDArray  # (1 + 2·terms, components): ones, then κ·cos μ and κ·sin μ for each term

    def take(self, components: slice | list[int]) -> "Kernel":
        """Some of the components, with the weights that they have in the whole."""
        return Kernel(self.coefficients[components], self.moments[:, components])


class FeatureParts(NamedTuple):
    """The features of points by name, or their weighted sums, which are a mixture's sufficient statistics."""

    membership: NDArray  # (...): 1 for a point; for a sum, the number of points in it
    prepro: NDArray  # (..., 2): before a proline, and not before one; both 0 if unknown
    cosines: NDArray  # (..., terms)
    sines: NDArray  # (..., terms)
    known: NDArray  # (..., terms): 1 where the term is present


# Each kernel with the first point that it serves, and the one after its last.
Groups = Sequence[tuple[Kernel, int, int]]


def log_bessel(kappa: NDArray) -> NDArray:
    """log I0(κ), without overflow."""
    large = np.maximum(kappa, 50.0)
    series = large - 0.5 * np.log(2 * np.pi * large) + np.log1p((1 + (9 + 75 / 8 / large) / 16 / large) / 8 / large)
    return np.where(kappa > 50.0, series, np.log(np.i0(np.minimum(kappa, 50.0))))


def make_kernel(weights: NDArray, prepro: NDArray, columns: NDArray, means: NDArray, kappas: NDArray) -> Kernel:
    """`means` (as turns) and `kappas` are (components, terms); `columns` places those terms in `TERMS`."""
    table = np.zeros((len(weights), 2 + columns.max(), 3), np.float32)
    table[:, 0] = np.log(np.stack([weights, prepro, 1 - prepro], axis=1))
    table[:, 1 + columns] = np.stack([kappas * np.cos(means), kappas * np.sin(means), -log_bessel(kappas)], axis=2)
    moments = np.ones((2 * table.shape[1] - 1, len(weights)), np.float32)
    moments[1:] = table[:, 1:, :2].reshape(len(weights), -1).T
    return Kernel(table.reshape(len(weights), -1), moments)


def features(turns: NDArray, present: NDArray, prepro: NDArray | float) -> NDArray:
    """The features of n points, shape (m, 3 + 3·terms, n), in m variants.

    `turns` (finite, float32) is (terms, n) or (m, terms, n). `present` is (m, terms, n), false to marginalise.
    `prepro` is (n,): 1, 0, or NaN to marginalise.
    """
    variants, terms, count = present.shape
    table = np.empty((variants, 1 + terms, 3, count), np.float32)
    table[:, 0, 0] = 1
    table[:, 0, 1:] = prepro == _YES_AND_NO
    np.multiply(np.cos(turns), present, out=table[:, 1:, 0])
    np.multiply(np.sin(turns), present, out=table[:, 1:, 1])
    table[:, 1:, 2] = present
    return table.reshape(variants, 3 + 3 * terms, count)


def split_features(table: NDArray) -> FeatureParts:
    """Views of a table with the features along its last axis, shape (..., 3 + 3·terms)."""
    return FeatureParts(table[..., 0], table[..., 1:3], table[..., 3::3], table[..., 4::3], table[..., 5::3])


def product(left: NDArray, right: NDArray) -> NDArray:
    """`left @ right`, a block of columns at a time."""
    width = max(_BLOCK // left.size, 1)
    if right.shape[-1] <= width:
        return left @ right
    return np.concatenate([left @ right[..., at : at + width] for at in range(0, right.shape[-1], width)], axis=-1)


def log_components(kernel: Kernel, points: NDArray) -> NDArray:
    """log(weight · density / uniform density) of each component at each point, shape (m, components, n)."""
    shared = min(kernel.coefficients.shape[1], points.shape[1])
    return product(kernel.coefficients[:, :shared], points[:, :shared])


def component_densities(kernel: Kernel, points: NDArray, floor: np.float32 = _RESPONSIBILITY_FLOOR) -> NDArray:
    """Weight · density / uniform density of each component, at least exp(`floor`), at one block of points.

    `points` is (..., features, n), and the result is (..., components, n).
    """
    shared = min(kernel.coefficients.shape[1], points.shape[-2])
    return _exp(kernel.coefficients[:, :shared] @ points[..., :shared, :], floor)


def mixture_densities(kernel: Kernel, points: NDArray) -> Iterator[tuple[slice, NDArray, NDArray]]:
    """The numerators and denominators of the responsibilities, for one block of `points` (features, n) after another.

    Yields the block, its `component_densities` (components, block), and their sum (block,).
    """
    ones = np.ones(len(kernel.coefficients), np.float32)
    width = _FITTING_BLOCK // len(ones) + 1
    for start in range(0, points.shape[1], width):
        block = slice(start, start + width)
        densities = component_densities(kernel, points[:, block])
        yield block, densities, ones @ densities


def log_density(groups: Groups, points: NDArray) -> NDArray:
    """log(density / uniform density) at each point, shape (m, n)."""
    return _log_sums(groups, points, 1)[:, 0]


def log_density_and_slope(groups: Groups, points: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """`log_density`; its derivative by each term's turn, shape (m, terms, n); and the mean κ·cos μ and κ·sin μ."""
    sums = _log_sums(groups, points, points.shape[1] // 3 * 2 - 1)
    return sums[:, 0], sums[:, 2::2] * points[:, 3::3] - sums[:, 1::2] * points[:, 4::3], sums[:, 1:]


def log_density_on_grid(tables: Sequence[NDArray]) -> NDArray:
    """The log-density at every combination of the columns of two or three tables, with an axis for each table.

    A table is (components, values), and holds the logs of some of each component's factors. A component is their
    product, so the whole grid is one matrix product.
    """
    peaks = [table.max(axis=0) for table in tables]
    first, *middle, last = (np.exp(np.maximum(t - peak, _GRID_FLOOR)) for t, peak in zip(tables, peaks, strict=True))
    for table in middle:
        first = (first[:, :, None] * table[:, None, :]).reshape(len(table), -1)
    return np.log(product(last.T, first).T).reshape([len(peak) for peak in peaks]) + sum(np.ix_(*peaks))


def _log_sums(groups: Groups, points: NDArray, rows: int) -> NDArray:
    """Row 0: the log of the sum over components. Further rows: the mean of a moment under the responsibilities."""
    sums = np.zeros((len(points), rows, points.shape[2]), np.float32)
    for kernel, block in _blocks(groups, points):
        moments, densities = kernel.moments[:rows], component_densities(kernel, points[:, :, block], _FLOOR)
        np.matmul(moments, densities, out=sums[:, : len(moments), block])
    total = sums[:, :1]
    shift = _rescale_faint(groups, points, sums) if np.count_nonzero(total < _FAINT) else None
    if rows > 1:
        sums[:, 1:] /= total
    np.log(total, out=total)
    if shift is not None:
        total += shift
    return sums


def _rescale_faint(groups: Groups, points: NDArray, sums: NDArray) -> NDArray:
    """Sum again, relative to the largest component, where a point is far from all. Returns the logs of the scales."""
    shift = np.zeros_like(sums[:, :1])
    for kernel, block in _blocks(groups, points):
        faint = block.start + np.flatnonzero((sums[:, 0, block] < _FAINT).any(axis=0))
        if len(faint):
            moments = kernel.moments[: sums.shape[1]]
            exponents = log_components(kernel, points[:, :, faint])
            shift[:, :, faint] = largest = exponents.max(axis=1, keepdims=True)
            sums[:, : len(moments), faint] = moments @ _exp(exponents - largest)
    return shift


def _blocks(groups: Groups, points: NDArray) -> Iterator[tuple[Kernel, slice]]:
    for kernel, start, stop in groups:
        components, features = kernel.coefficients.shape
        width = max(_BLOCK // (components * min(features, points.shape[1])), 1)
        for first in range(start, stop, width):
            yield kernel, slice(first, min(first + width, stop))


def _exp(exponents: NDArray, floor: np.float32 = _FLOOR) -> NDArray:
    return np.exp(exponents.clip(floor, _CEILING, out=exponents), out=exponents)
