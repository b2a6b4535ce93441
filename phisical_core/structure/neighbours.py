"""Which points lie close together, in time proportional to their number; and which molecules can touch at all."""

from functools import cache
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import run_starts

# A cell's key is linear in its place. Keys of distant cells may coincide, which only adds candidates.
_STRIDES = np.array([1 << 28, 1 << 14, 1], np.int64)
_GROUP_STRIDE = 1 << 42
_SLICES = 16  # of a grid's cube, along z
_FEW_PAIRS = 6000  # to try them all is quicker than to sort the points into cells
_MOST_IN_BOX = 200  # points; the box around more holds most of a structure
_FEW_CENTRES = 50  # to sort them does not repay its cost
FARTHEST = 1e9  # Å: a point beyond counts as not finite
# The CA atoms of two real molecules hardly ever share a cube of this edge, in Å. Where two folds run through each other
# at random, 6% do; so a molecule lies on others if this share of its own does, and at least this many.
_CUBE = 2.0
_LEAST_SHARE, _LEAST_COUNT = 0.03, 3


class CellList(NamedTuple):
    """Points sorted into square columns, and along z in each, so that those near a centre lie in a few short runs."""

    width: float  # of a column. Nine serve a reach up to this, 25 one up to twice this, and so on.
    given: NDArray  # the index that each point had; any that are not finite are left out
    points: NDArray  # (3, points)
    keys: NDArray  # rising

    def near(self, centres: NDArray, reach: float, group: NDArray | int) -> tuple[NDArray, ...]:
        """The points within `reach` of each centre (n, 3), centre by centre.

        Returns how many each centre has; and their places in the grid, offsets (3, pairs) and squared distances.
        """
        starts, lengths = self._runs(centres, reach, group)
        columns, starts, lengths = starts.shape[1], starts.ravel(), lengths.ravel()
        ends = lengths.cumsum()
        places = (starts - ends + lengths).repeat(lengths)
        places += np.arange(len(places))
        ends = np.append(0, ends[columns - 1 :: columns])
        tried = ends[1:] - ends[:-1]
        offsets = self.points.take(places, axis=1) - centres.T.repeat(tried, axis=1)
        squares = np.einsum("kn,kn->n", offsets, offsets)
        kept = (squares < reach * reach).nonzero()[0]
        ends = kept.searchsorted(ends)
        return ends[1:] - ends[:-1], places.take(kept), offsets.take(kept, axis=1), squares.take(kept)

    def _runs(self, centres: NDArray, reach: float, group: NDArray | int) -> tuple[NDArray, NDArray]:
        """The start and length of the stretch of each column that a centre's sphere may cut, both (n, columns)."""
        place, keys, finite = _cells(centres, self.width, group, _SLICES)
        if len(keys) > _FEW_CENTRES:  # searches in rising order are twice as fast
            order = keys.argsort()
            place, keys, finite = place.take(order, axis=1), keys.take(order), finite.take(order)
        inside = place - np.floor(place)
        steps, strides = _columns(ceil(reach / self.width))
        gaps = np.maximum(np.abs(inside[:2] - 0.5 - steps) - 0.5, 0) ** 2  # to each line of columns, along x and y
        left = (reach * (1.001 / self.width)) ** 2 - (gaps[:, None, 0] + gaps[:, 1]).reshape(len(strides), -1)
        height, columns = _SLICES * np.sqrt(np.maximum(left, 0)), keys + strides
        first = self.keys.searchsorted(columns + np.floor(inside[2] - height).astype(np.int64))
        last = self.keys.searchsorted(columns + (inside[2] + height).astype(np.int64), side="right")
        starts, lengths = np.zeros((2, len(centres), len(strides)), np.intp)
        starts[finite], lengths[finite] = first.T, (last - first).T
        return starts, lengths


@cache
def _columns(rings: int) -> tuple[NDArray, NDArray]:
    """The steps along x or y to the columns about a centre's own, (n, 1, 1); and those in their keys, (n², 1)."""
    steps = np.arange(-rings, rings + 1)
    return steps[:, None, None], (steps[:, None] * _STRIDES[0] + steps * _STRIDES[1]).reshape(-1, 1)


def grid_of(xyz: NDArray, width: float, group: NDArray | int = 0) -> CellList:
    """For points (n, 3). Only those of a centre's own group, such as a model number, are near it."""
    _, keys, finite = _cells(xyz, width, group, _SLICES)
    order = keys.argsort()
    index = finite.take(order)
    return CellList(width, index, np.ascontiguousarray(xyz.take(index, axis=0).T), keys.take(order))


def close_pairs(
    first: NDArray, second: NDArray, cutoff: float, first_group: NDArray | int = 0, second_group: NDArray | int = 0
) -> tuple[NDArray, NDArray, NDArray]:
    """Indices into `first` and `second`, both (n, 3), of the pairs nearer than `cutoff`, and their distances.

    Only points of the same group (such as a model number) pair up. Points that are not finite pair with nothing.
    The indices into `first` rise.
    """
    kept = maybe_near(first, second, cutoff)
    points = second.take(kept, axis=0)
    groups = second_group.take(kept) if isinstance(second_group, np.ndarray) else second_group
    if len(first) * len(points) > _FEW_PAIRS:
        grid = grid_of(points, cutoff, groups)
        counts, places, _, squares = grid.near(first, cutoff, first_group)
        return np.arange(len(first)).repeat(counts), kept.take(grid.given.take(places)), np.sqrt(squares)
    with np.errstate(invalid="ignore", over="ignore"):
        offsets = np.subtract(first.T[:, :, None], points.T[:, None], order="C")
        squares = np.einsum("kij,kij->ij", offsets, offsets)
    i, j = ((squares < cutoff * cutoff) & (np.reshape(first_group, (-1, 1)) == groups)).nonzero()
    return i, kept.take(j), np.sqrt(squares[i, j])


def maybe_near(few: NDArray, many: NDArray, margin: float) -> NDArray:
    """The indices of those of `many` in the box around `few`; or of all, if cutting it out would not repay its cost."""
    if not len(few):
        return np.arange(0)
    if len(few) > _MOST_IN_BOX or len(few) > len(many):
        return np.arange(len(many))
    low, high = np.fmin.reduce(few) - margin, np.fmax.reduce(few) + margin
    x = np.ascontiguousarray(many[:, 0])
    slab = ((x >= low[0]) & (x <= high[0])).nonzero()[0]
    _, y, z = many.take(slab, axis=0).T.copy() if many.flags.c_contiguous else many.T.take(slab, axis=1)
    return slab[(y >= low[1]) & (y <= high[1]) & (z >= low[2]) & (z <= high[2])]


def find_contact_groups(alphas: NDArray, molecule: NDArray, model: NDArray) -> NDArray:
    """The contact group of each of n residues, from its CA (n, 3) in Å, its molecule and its model.

    A *contact group* is a set of molecules that can all be there at once: a whole model, unless some lie on top of each
    other, as aligned copies and docked poses do. A model's first group has the model's number. Molecules join a group
    in the file's order, until one overlaps it.
    """
    _, cubes, placed = _cells(alphas, _CUBE, model, 1)
    in_order = np.sort(cubes)
    if np.count_nonzero(in_order[1:] == in_order[:-1]) < _LEAST_COUNT:
        return model

    group_of = np.zeros(molecule.max() + 1, model.dtype)
    group_of[molecule] = model
    placed, cubes = (column[np.argsort(molecule[placed], kind="stable")] for column in (placed, cubes))
    starts = np.flatnonzero(run_starts(molecule[placed]))
    unused = int(model.max()) + 1
    latest: dict[int, tuple[int, set[int]]] = {}  # by model: its last group, and the cubes which that fills
    for first, own in zip(placed[starts].tolist(), np.split(cubes, starts[1:]), strict=True):
        group, filled = latest.get(model[first], (model[first], set()))
        if len(filled.intersection(own.tolist())) >= max(_LEAST_COUNT, _LEAST_SHARE * len(own)):
            group, filled, unused = unused, set(), unused + 1
        filled.update(own.tolist())
        latest[model[first]], group_of[molecule[first]] = (group, filled), group
    return group_of[molecule]


def _cells(xyz: NDArray, size: float, group: NDArray | int, slices: int) -> tuple[NDArray, NDArray, NDArray]:
    """For cubes `size` Å wide, cut into slices along z: the finite points of (n, 3) in units of a cell, as (3, finite);
    the key of each one's cell; and their indices.
    """
    place, finite = np.ascontiguousarray(xyz.T), np.arange(len(xyz))
    if not np.abs(place).max(initial=0) < FARTHEST:
        finite = (np.abs(place) < FARTHEST).all(axis=0).nonzero()[0]
        place, group = place[:, finite], np.broadcast_to(group, len(xyz))[finite]
    place = place * (np.array([[1], [1], [slices]]) / size)
    x, y, keys = np.floor(place).astype(np.int64)
    return place, keys + x * _STRIDES[0] + y * _STRIDES[1] + np.asarray(group, np.int64) * _GROUP_STRIDE, finite
