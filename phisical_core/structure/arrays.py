"""Grouping and looking up whole columns at once. These are the speed tricks that resolving a topology rests on."""

from collections.abc import Sequence
from itertools import count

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


def distinct(values: NDArray) -> NDArray:
    """`np.unique` of (n,) integers. That one imports `numpy.ma`, which takes longer than scoring a small protein."""
    values = np.sort(values)
    return values[run_starts(values)]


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


class NameIndex:
    """Finds names in a fixed list, several times faster than a binary search does.

    Read as an integer and multiplied by a large odd number, a name's top bits make a hash. Multipliers are tried until
    no two of the listed names share a hash, so a look-up is one product and one comparison.
    """

    _HASH_BITS = 12
    _GOLDEN_RATIO = 0x9E3779B97F4A7C15  # as a fraction of 2⁶⁴, which spreads similar names best

    def __init__(self, names: Sequence[str]) -> None:
        listed = np.array(names, NAME).view(np.uint64)
        for multiplier in count(self._GOLDEN_RATIO, 1 << 40):
            self._multiplier = np.uint64(multiplier)
            if len(set(self._hash(listed).tolist())) == len(listed):
                break
        self._absent = np.int16(len(listed))
        self._names = np.zeros(1 << self._HASH_BITS, np.uint64)
        self._places = np.full(1 << self._HASH_BITS, self._absent)
        self._names[self._hash(listed)], self._places[self._hash(listed)] = listed, np.arange(len(listed))

    def find(self, names: NDArray) -> NDArray:
        """The place of each name (an array of `NAME`) in the list; the list's length for one that is not in it."""
        integers = names.view(np.uint64)
        hashes = self._hash(integers)
        return np.where(self._names.take(hashes) == integers, self._places.take(hashes), self._absent)

    def _hash(self, integers: NDArray) -> NDArray:
        return (integers * self._multiplier >> np.uint64(64 - self._HASH_BITS)).view(np.int64)
