"""The little of an outline that marks keep with them."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..geometry import distances
from .alignment import common_stretches
from .marks import Group, Mark, Piece
from .outline import Outline

_CAS_KEPT = 10  # of each piece
_OTHER_PIECES_KEPT = 8  # the nearest, which place the marked ones


def make_group(marks: list[Mark], outline: Outline) -> Group:
    """For marks whose places are those of `outline`. All copies of their pieces are kept, so none is taken for them."""
    marks = sorted(marks, key=lambda mark: mark.place)
    marked = np.array([mark.place for mark in marks])
    starts, ends = outline.bounds[:-1], outline.bounds[1:]
    own = _piece_of(outline, marked)

    def pieces(which: NDArray) -> tuple[Piece, ...]:
        return tuple(_piece(outline, starts[each], ends[each], marked[own == each].tolist()) for each in which)

    middles = outline.ca[(starts + ends) // 2]
    remoteness = np.nan_to_num(distances(middles[:, None], outline.ca[marked]), nan=np.inf).min(axis=1)
    remoteness[own] = -1
    nearest = np.argsort(remoteness, kind="stable")[: len(np.unique(own)) + _OTHER_PIECES_KEPT]
    stretches = common_stretches(kept_outline(Group((), pieces(np.unique(own)))), outline)
    kept = np.unique(np.concatenate([nearest, *(_piece_of(outline, each.after) for each in stretches)]))
    lengths = (ends - starts)[kept]
    places = marked - starts[own] + (lengths.cumsum() - lengths)[np.searchsorted(kept, own)]
    renumbered = (mark._replace(place=place) for mark, place in zip(marks, places.tolist(), strict=True))
    return Group(tuple(renumbered), pieces(kept))


def _piece_of(outline: Outline, places: NDArray) -> NDArray:
    return np.searchsorted(outline.bounds, places, side="right") - 1


def _piece(outline: Outline, start: int, end: int, marked: Iterable[int]) -> Piece:
    kept = sorted({*np.linspace(start, end - 1, _CAS_KEPT).astype(int).tolist(), *marked})
    ca = tuple(
        (place - int(start), round(x, 2), round(y, 2), round(z, 2))
        for place, (x, y, z) in zip(kept, outline.ca[kept].tolist(), strict=True)
        if np.isfinite(x)
    )
    return Piece(str(outline.chain[start]), int(outline.number[start]), outline.sequence[start:end], ca)


def kept_outline(group: Group) -> Outline:
    pieces = group.pieces
    lengths = [len(piece.sequence) for piece in pieces]
    bounds = np.cumsum([0, *lengths])
    ca, number = np.full((bounds[-1], 3), np.nan), np.empty(bounds[-1], int)
    for piece, (start, end) in zip(pieces, pairwise(bounds.tolist()), strict=True):
        number[start:end] = piece.first + np.arange(end - start)
        for position, *xyz in piece.ca:
            ca[start + position] = xyz
    chain = np.repeat([piece.chain for piece in pieces], lengths)
    return Outline("".join(piece.sequence for piece in pieces), chain, number, ca, bounds, group.all_copies)
