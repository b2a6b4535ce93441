"""Which points lie close together, in time proportional to their number."""

import numpy as np
from numpy.typing import NDArray

# A cell's key is linear in its place. Keys of distant cells may coincide, which only adds candidates.
_STRIDES = np.array([1 << 28, 1 << 14, 1], np.int64)
_GROUP_STRIDE = 1 << 42
_COLUMNS = np.array([(x, y, 0) for x in (-1, 0, 1) for y in (-1, 0, 1)]) @ _STRIDES
_FEW_PAIRS = 3000  # to try them all is quicker than to sort the points into cells


def close_pairs(
    first: NDArray, second: NDArray, cutoff: float, first_group: NDArray | int = 0, second_group: NDArray | int = 0
) -> tuple[NDArray, NDArray, NDArray]:
    """Indices into `first` and `second`, both (n, 3), of the pairs nearer than `cutoff`, and their distances.

    Only points of the same group (such as a model number) pair up. Points that are not finite pair with nothing.
    """
    kept = np.arange(len(second))[_in_box(first, second, cutoff)]
    points, groups = second.take(kept, axis=0), np.broadcast_to(second_group, len(second))[kept]
    if len(first) * len(points) <= _FEW_PAIRS:
        i, j = np.nonzero(np.broadcast_to(np.reshape(first_group, (-1, 1)) == groups, (len(first), len(points))))
    else:
        i, j = _in_touching_cells(first, points, cutoff, first_group, groups)
    apart = distances(first.take(i, axis=0), points.take(j, axis=0))
    near = np.flatnonzero(apart < cutoff)
    return i[near], kept[j[near]], apart[near]


def _in_touching_cells(
    first: NDArray, second: NDArray, cutoff: float, first_group: NDArray | int, second_group: NDArray | int
) -> tuple[NDArray, NDArray]:
    keys, finite = cell_keys(second, cutoff, second_group)
    order = np.argsort(keys)
    keys, finite = keys[order], finite[order]
    centres, asking = cell_keys(first, cutoff, first_group)
    # The three cells along z have consecutive keys, so nine ranges cover the 27 cells around a point.
    columns = (centres[:, None] + _COLUMNS).ravel()
    starts = keys.searchsorted(columns - 1)
    counts = keys.searchsorted(columns + 2) - starts
    i = asking.repeat(len(_COLUMNS)).repeat(counts)
    j = finite[np.arange(len(i)) + (starts - counts.cumsum() + counts).repeat(counts)]
    return i, j


def within(xyz: NDArray, centre: NDArray, radius: float) -> NDArray:
    """The indices of the points (n, 3) nearer than `radius` to one centre. A slab in x is cut first, for speed."""
    slab = np.flatnonzero(np.abs(xyz[:, 0] - np.float32(centre[0])) < radius)
    return slab[distances(xyz[slab], centre) < radius]


def distances(first: NDArray, second: NDArray) -> NDArray:
    """Between corresponding points, along the last axis."""
    with np.errstate(invalid="ignore", over="ignore"):
        offset = first - second
        return np.sqrt(np.einsum("...k,...k->...", offset, offset))


def unit_vectors(vectors: NDArray) -> NDArray:
    """Along the last axis. One of no length stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def squared_distances(points: NDArray, others: NDArray) -> NDArray:
    """Between each of `points` (..., 3) and each of `others` (m, 3), all in one neighbourhood: shape (..., m).

    |p - q|² = |p|² - 2p·q + |q|² makes it one matrix product. About a nearby origin, single precision is enough.
    """
    origin = others[0] if len(others) else 0
    p, q = (points.reshape(-1, 3) - origin).astype(np.float32), (others - origin).astype(np.float32)
    left = np.column_stack([p, (p * p).sum(axis=1), np.ones(len(p), np.float32)])
    right = np.column_stack([-2 * q, np.ones(len(q), np.float32), (q * q).sum(axis=1)])
    return np.abs(left @ right.T).reshape(*points.shape[:-1], len(others))


def _in_box(few: NDArray, many: NDArray, margin: float) -> NDArray | slice:
    """Those of `many` in the box around `few`, or all of them if cutting it out would not repay its cost."""
    if not 0 < 20 * len(few) < len(many):
        return slice(None)
    low, high = np.fmin.reduce(few) - margin, np.fmax.reduce(few) + margin
    slab = np.flatnonzero((many[:, 0] >= low[0]) & (many[:, 0] <= high[0]))
    _, y, z = many[slab].T
    return slab[(y >= low[1]) & (y <= high[1]) & (z >= low[2]) & (z <= high[2])]


def cell_keys(xyz: NDArray, size: float, group: NDArray | int) -> tuple[NDArray, NDArray]:
    """The key of the cubic cell, `size` Å wide, of each finite point of (n, 3); and the indices of those points."""
    x, y, z = np.abs(xyz.T) < 1e9
    finite = np.flatnonzero(x & y & z)
    keys = np.floor(xyz.take(finite, axis=0) / size).astype(np.int64) @ _STRIDES
    return keys + np.broadcast_to(group, len(xyz))[finite].astype(np.int64) * _GROUP_STRIDE, finite
