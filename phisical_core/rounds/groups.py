"""The little of an outline that marks keep with them."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from ..geometry import distances
from ..structure import Conformation
from .marks import Group, Mark, Piece
from .outline import Outline, Places, outline_of

_CAS_KEPT = 10  # of each piece
_OTHER_PIECES_KEPT = 8  # the nearest, which tell the marked ones from their copies


def make_group(found: dict[int, Mark], places: Places, conformation: Conformation) -> Group:
    outline, marked = outline_of(conformation, places), np.array(sorted(found))
    starts, ends = outline.bounds[:-1], outline.bounds[1:]
    own = np.searchsorted(starts, marked, side="right") - 1
    middles = outline.ca[(starts + ends) // 2]
    remoteness = np.nan_to_num(distances(middles[:, None], outline.ca[marked]), nan=np.inf).min(axis=1)
    remoteness[own] = -1
    kept = np.sort(np.argsort(remoteness, kind="stable")[: len(set(own.tolist())) + _OTHER_PIECES_KEPT])
    pieces = tuple(_piece(outline, starts[each], ends[each], marked[own == each].tolist()) for each in kept)
    lengths = (ends - starts)[kept]
    renumbered = marked - starts[own] + (lengths.cumsum() - lengths)[np.searchsorted(kept, own)]
    keys = conformation.topology.keys(places.first_row[marked])
    each = zip(marked.tolist(), keys, renumbered.tolist(), strict=True)
    return Group(tuple(found[old]._replace(key=key, place=new) for old, key, new in each), pieces)


def _piece(outline: Outline, start: int, end: int, marked: Iterable[int]) -> Piece:
    kept = sorted({*np.linspace(start, end - 1, _CAS_KEPT).astype(int).tolist(), *marked})
    ca = tuple(
        (place - int(start), round(x, 2), round(y, 2), round(z, 2))
        for place, (x, y, z) in zip(kept, outline.ca[kept].tolist(), strict=True)
        if np.isfinite(x)
    )
    return Piece(str(outline.chain[start]), int(outline.number[start]), outline.sequence[start:end], ca)


def kept_outline(pieces: tuple[Piece, ...]) -> Outline:
    lengths = [len(piece.sequence) for piece in pieces]
    bounds = np.cumsum([0, *lengths])
    ca, number = np.full((bounds[-1], 3), np.nan), np.empty(bounds[-1], int)
    for piece, (start, end) in zip(pieces, pairwise(bounds.tolist()), strict=True):
        number[start:end] = piece.first + np.arange(end - start)
        for position, *xyz in piece.ca:
            ca[start + position] = xyz
    chain = np.repeat([piece.chain for piece in pieces], lengths)
    return Outline("".join(piece.sequence for piece in pieces), chain, number, ca, bounds)
