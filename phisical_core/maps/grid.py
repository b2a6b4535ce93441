"""A grid of density, looked up by index. The array is never copied, whatever its size, type and strides."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The statistics of a grid come from at most this many of its nodes along each axis.
_SAMPLED = 48
# A mask's value has at least this share of the nodes, and this many times those of the next commonest value.
_LEAST_MASKED, _MASK_OVER_NEXT = 0.01, 3
# The step across a cell's face, over that between two layers: about 1 in a crystal, and 2 or more in a cut-out box.
_SEAM_UP_TO = 1.4
_LEAST_FACE_SIGMAS = 0.5  # molecules cross the faces of a cell. Those of a masked box join, but are nearly flat.
_WHOLE_CELL = 0.95  # of its nodes: a file may lack the last layer of its asymmetric unit
_CORNERS = np.array([[0], [1]])


class Borrowed:
    """An array in memory that its owner may free. It is asked for anew at each look-up, and is all NaN once gone."""

    def __init__(self, fetch: Callable[[], NDArray | None]) -> None:
        array = np.asarray(fetch())
        self._fetch, self.shape, self.ndim, self.dtype = fetch, array.shape, array.ndim, array.dtype

    def __getitem__(self, index: Any) -> NDArray:
        """It may be a view, to be used at once."""
        array = self._fetch()
        if array is None or array.shape != self.shape:
            array = np.broadcast_to(np.float32("nan"), self.shape)
        return array[index]


@dataclass(frozen=True, eq=False)
class DensityGrid:
    """Values at the nodes, and the crystal symmetry that extends them beyond the array."""

    values: NDArray | Borrowed  # three axes
    periods: NDArray | None = None  # (3,): the nodes in one unit cell along each axis, if it is a crystal's
    operators: NDArray | None = None  # (n, 3, 4) integers: each takes a node to an equivalent one

    @cached_property
    def sample(self) -> NDArray:
        """An even spread of the finite values, sorted."""
        values = self.values if self.periods is None else self.values[tuple(map(slice, self.periods))]
        values = values[tuple(slice(None, None, -(-size // _SAMPLED)) for size in values.shape)].astype(np.float32)
        finite = values[np.isfinite(values)]
        return np.sort(finite) if len(finite) else np.zeros(1, np.float32)

    @cached_property
    def mask(self) -> float:
        """The one value that a mask has put in the place of the density, or NaN if there is none."""
        levels, counts = np.unique(self.sample, return_counts=True)
        common = counts.argmax()
        # In a map of few levels, such as bytes, each level near the solvent's is common.
        rivals = np.delete(counts, common).max(initial=0)
        stands_out = counts[common] > max(_LEAST_MASKED * len(self.sample), _MASK_OVER_NEXT * rivals)
        return float(levels[common]) if stands_out else np.nan

    @cached_property
    def cell_statistics(self) -> tuple[float, float] | None:
        """The mean and σ of a crystal's whole cell. None for a box or a masked map, whose σ goes by its padding."""
        if self.periods is None or self.operators is None or not np.isnan(self.mask):
            return None
        if len(self.operators) == 1 and not self.runs_on():
            return None
        values = self.at_nodes(*np.ix_(*(np.arange(0, size, -(-size // _SAMPLED)) for size in self.periods)))
        values, count = values[np.isfinite(values)], values.size
        return (float(values.mean()), float(values.std())) if len(values) >= _WHOLE_CELL * count else None

    def runs_on(self) -> bool:
        """Whether the array holds a whole cell, and its faces join as smoothly as do the layers next to them."""
        if self.periods is None or (self.periods > self.values.shape).any():
            return False
        spreads = []
        for axis, period in enumerate(self.periods):
            before, last, first, after = (
                self.values[(slice(None),) * axis + (layer % period,)].astype(np.float32) for layer in (-2, -1, 0, 1)
            )
            within = max(np.abs(last - before).mean(), np.abs(after - first).mean())
            if not np.abs(first - last).mean() <= _SEAM_UP_TO * within:
                return False
            spreads.append(first.std())
        return bool(max(spreads) > _LEAST_FACE_SIGMAS * self.sample.std())

    def at_nodes(self, i: NDArray, j: NDArray, k: NDArray) -> NDArray:
        """The values at integer indices, which broadcast. NaN where neither the array nor its symmetry has one."""
        if self.periods is not None:
            i, j, k = (index % period for index, period in zip((i, j, k), self.periods, strict=True))
        inside = [(index >= 0) & (index < size) for index, size in zip((i, j, k), self.values.shape, strict=True)]
        found = self.values[i * inside[0], j * inside[1], k * inside[2]].astype(np.float32, copy=False)
        if not all(each.all() for each in inside):
            outside = ~(inside[0] & inside[1] & inside[2])
            found[outside] = self._by_symmetry(np.array([index[outside] for index in np.broadcast_arrays(i, j, k)]))
        return found

    def interpolate(self, indices: NDArray) -> NDArray:
        """Trilinear interpolation at fractional indices of shape (3, n). NaN outside the grid."""
        usable = (np.abs(indices) < 1e9).all(axis=0)
        indices = indices if usable.all() else np.where(usable, indices, 0)
        below = np.floor(indices)
        u, v, w = (indices - below).astype(np.float32)
        i, j, k = below.astype(np.intp)[:, None] + _CORNERS
        values = self.at_nodes(i[:, None, None], j[:, None], k)
        for share in (u, v, w):
            values = values[0] + share * (values[1] - values[0])
        return np.where(usable, values, np.float32("nan"))

    def block(self, first: NDArray, last: NDArray, refinement: int) -> NDArray:
        """The values from node `first` to node `last`, with `refinement` steps for each of the grid's.

        Cubic interpolation is done one axis at a time, as three small matrix products.
        """
        values = self.at_nodes(*np.ix_(*map(np.arange, first - 1, last + 2)))
        missing = ~np.isfinite(values)
        values[missing] = 0
        for size in values.shape:
            weights = _cubic_weights(size, refinement)
            values = np.tensordot(values, weights, (0, 1))
            missing = np.tensordot(missing, np.abs(weights), (0, 1)) > 0 if missing.any() else np.array(False)
        return np.where(missing, np.float32("nan"), values)

    def _by_symmetry(self, nodes: NDArray) -> NDArray:
        found, left = np.full(nodes.shape[1], np.nan, np.float32), np.arange(nodes.shape[1])
        if self.operators is None or self.periods is None:
            return found
        for operator in self.operators:
            images = (operator[:, :3] @ nodes[:, left] + operator[:, 3:]) % self.periods[:, None]
            inside = (self.values.shape > images.T).all(axis=1)
            found[left[inside]] = self.values[tuple(images[:, inside])]
            if not len(left := left[~inside]):
                break
        return found


def _cubic_weights(size: int, refinement: int) -> NDArray:
    """Catmull-Rom weights of `size` nodes, for finer steps from the second node to the last but one."""
    apart = np.abs(1 + np.arange((size - 3) * refinement + 1)[:, None] / refinement - np.arange(size))
    near, far = (1.5 * apart - 2.5) * apart**2 + 1, ((2.5 - 0.5 * apart) * apart - 4) * apart + 2
    return np.where(apart < 1, near, np.where(apart < 2, far, 0)).astype(np.float32)
