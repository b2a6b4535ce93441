"""Which stretches of two outlines have the same sequence.

Two unbroken pieces of one protein align without gaps, so an alignment is a shift. An insertion makes two of them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .outline import UNKNOWN, Outline

_WORD = 4  # letters that must agree for a shift to be tried
_WORDS_NEEDED = 4  # of a shift, unless a piece is too short to have as many
_COMMON_FROM = 50  # a word that occurs this often, as in poly-Ala, says nothing
_WHOLE_FROM = 0.8  # the share of equal letters from which the whole overlap counts, point mutations and all


class Stretch(NamedTuple):
    """Any of its copies in one outline may be any of those in the other."""

    before: NDArray  # the first place of each copy
    after: NDArray
    length: int
    identity: float  # equal letters, as a share of the shorter piece


def common_stretches(before: Outline, after: Outline) -> list[Stretch]:
    """An outline may be aligned with itself, to find the copies within it."""
    mine, theirs = _copies(before), _copies(after)
    stretches = []
    for first, second, shift in _shifts(list(mine), list(theirs), before is after):
        start, end = max(0, -shift), min(len(first), len(second) - shift)
        equal = _codes(first[start:end]) == _codes(second[start + shift : end + shift])
        low, high = (0, len(equal)) if equal.mean() >= _WHOLE_FROM else _best_run(equal)
        identity = equal[low:high].sum() / min(len(first), len(second))
        stretches.append(Stretch(mine[first] + start + low, theirs[second] + start + low + shift, high - low, identity))
    return stretches


def _copies(outline: Outline) -> dict[str, NDArray]:
    """Where the pieces of each sequence start."""
    starts = defaultdict(list)
    for start, end in pairwise(outline.bounds.tolist()):
        starts[outline.sequence[start:end]].append(start)
    return {sequence: np.array(each) for sequence, each in starts.items() if len(sequence) >= _WORD}


def _shifts(mine: list[str], theirs: list[str], itself: bool) -> Iterator[tuple[str, str, int]]:
    """Pairs of sequences, and how much further on in the second the first one's letters come."""
    shared = set(mine) & set(theirs)
    yield from ((sequence, sequence, 0) for sequence in mine if sequence in shared)
    if len(shared) < 2 if itself else shared.issuperset(mine) and shared.issuperset(theirs):
        return
    found = defaultdict(list)
    for second in theirs:
        for position, word in _words(second):
            found[word].append((second, position))
    for first in mine:
        votes = Counter(
            (second, there - here)
            for here, word in _words(first)
            if len(found[word]) < _COMMON_FROM
            for second, there in found[word]
        )
        for (second, shift), count in votes.items():
            enough = count >= min(_WORDS_NEEDED, min(len(first), len(second)) - _WORD + 1)
            if enough and (first, shift) != (second, 0):
                yield first, second, shift


def _words(sequence: str) -> Iterator[tuple[int, str]]:
    words = (sequence[start : start + _WORD] for start in range(len(sequence) - _WORD + 1))
    return ((start, word) for start, word in enumerate(words) if UNKNOWN not in word)


def _codes(sequence: str) -> NDArray:
    return np.frombuffer(sequence.encode(), np.uint8)


def _best_run(equal: NDArray) -> tuple[int, int]:
    """The bounds of the run in which equal letters most outnumber the others."""
    total = np.concatenate([[0], np.where(equal, 1, -1).cumsum()])
    end = int((total - np.minimum.accumulate(total)).argmax())
    return end - int(total[end::-1].argmin()), end
