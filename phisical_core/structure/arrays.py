"""Grouping and looking up whole columns at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# Names are eight bytes wide so that they compare and sort as integers.
NAME = "S8"


def run_starts(*columns: NDArray) -> NDArray:
    """True at the first row, and at each row that differs from the one before in any of these (n,) columns."""
    starts = np.zeros(len(columns[0]), bool)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def row_keys(*columns: NDArray) -> NDArray:
    """One integer for each row of these (n,) integer columns. The keys compare and sort as the rows do."""
    keys, span = np.zeros(len(columns[0]), np.int64), 1
    for column in columns if len(keys) else ():
        lowest, values = int(column.min()), int(column.max()) - int(column.min()) + 1
        if span * values >= 2**63:
            keys, span = np.unique(keys, return_inverse=True)[1], len(keys)
        keys, span = keys * values + (column.astype(np.int64) - lowest), span * values
    return keys


def number_by_appearance(keys: NDArray) -> tuple[NDArray, NDArray]:
    """Where each distinct key first appears, in that order; and each key's place in that list."""
    if (keys[1:] > keys[:-1]).all():  # as in most files, which spares a sort
        return np.arange(len(keys)), np.arange(len(keys))
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return first[order], np.argsort(order)[inverse]


def number_runs(*columns: NDArray) -> NDArray:
    """A number for each distinct row, by appearance. For columns of any type whose rows come in long runs."""
    starts = run_starts(*columns)
    numbers: dict[tuple, int] = {}
    rows = zip(*(column[starts].tolist() for column in columns), strict=True)
    return np.array([numbers.setdefault(row, len(numbers)) for row in rows], np.int64)[starts.cumsum() - 1]


def code_points(text: NDArray) -> NDArray:
    """The first character of each string as an integer; 0 for an empty one."""
    return np.ascontiguousarray(text, "U1").view(np.uint32)


def find_names(listed: Sequence[str], names: NDArray) -> NDArray:
    """The place of each name (an array of `NAME`) in a list; the list's length for one that is not in it."""
    known, wanted = np.array(listed, NAME).view(np.uint64), names.view(np.uint64)
    order = np.argsort(known)
    places = order.take(np.searchsorted(known[order], wanted), mode="clip")
    return np.where(known[places] == wanted, places, len(known))
