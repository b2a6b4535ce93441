"""Marks on a structure: where they lie, whether they still hold, and adding and removing them.

Coordinates cannot tell a model's next round from a relative, such as its apo form. So a mark stays with the model that
it was made on, a residue can have one from each, and it shows that of the model most like its own.
"""

import secrets
from collections import defaultdict
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..aliases import identify
from ..chemistry import AMINO_ACIDS, NO_RESTYPE, RESTYPES, TERMS, periods_of
from ..geometry import distances, superpose, wrap
from ..structure import Conformation, Topology
from .groups import kept_outline, make_group
from .marks import ID_BYTES, Mark, Marks, Seen
from .matching import match_residues
from .outline import Outline, Places, outline_of, places_of

# Degrees. Refinement seldom turns a torsion this far, and rebuilding seldom turns it less.
LAPSES_BEYOND = 15.0
# Å between CAs. Less is the rounding of coordinates, or the effect of a few repairs on a superposition.
_SAME_MODEL = 0.03
# (residue types, terms), with a last row for `NO_RESTYPE`.
_PERIODS = np.array([(*periods_of(name), *[360.0] * len(TERMS))[: len(TERMS)] for name in (*AMINO_ACIDS, "GLY")])


class _Placement(NamedTuple):
    """Where marks lie in a topology. It lasts while atoms move."""

    topology: Topology
    marks: Marks
    places: Places
    place: NDArray  # (marks,), -1 for one that is not in the structure
    deviation: NDArray  # (marks,) Å from the model that it was made on; infinite if that is another protein
    is_whole: NDArray  # (marks,) whether all that it keeps of that model was found
    # One entry for each marked row and each conformer that its mark has seen:
    mark: NDArray
    row: NDArray
    angles: NDArray  # (entries, terms)
    inverted: NDArray
    same_type: NDArray


class Review(NamedTuple):
    """What marks say of one conformation."""

    reviewed: NDArray  # (rows,) a mark holds that says it is real
    lapsed: dict[int, str]  # by row: what has changed since it was marked
    marks: dict[int, Mark]  # by row, whether it holds or has lapsed
    lost: list[Mark]  # those of this protein whose residue is not in the structure
    foreign: list[Mark]  # those of other proteins
    later: NDArray  # (rows,) a mark holds that says it is wrong, and is to be fixed elsewhere

    @property
    def marked(self) -> NDArray:
        """(rows,) a mark of either sort holds."""
        return self.reviewed | self.later


class Marking:
    """Marks, with where they were last found. A live edit then only has to see whether they still hold."""

    def __init__(self, marks: Marks | None = None) -> None:
        self.marks = Marks() if marks is None else marks
        self._last: _Placement | None = None

    def review(self, conformation: Conformation) -> Review:
        if not self.marks:
            none = np.zeros(len(conformation.topology), bool)
            return Review(none, {}, {}, [], [], none)
        return _review(self._placement(conformation), conformation)

    def added(self, conformation: Conformation, rows: NDArray, comment: str | None, later: bool) -> Marks:
        """With a mark on the residue of each of these rows, as it is now. Without a comment, an earlier one stays."""
        placement, shown = self._placement(conformation), self.review(conformation).marks
        places, marks = placement.places, list(self.marks)
        chosen = np.unique(places.of_row[rows])
        is_own = placement.deviation < _SAME_MODEL
        renewed = is_own & _holding(placement, conformation) & np.isin(placement.place, chosen)
        # All marks of one model share one outline, unless that would forget a part which has since been deleted.
        kept = np.flatnonzero(is_own & placement.is_whole & ~renewed).tolist()
        own = [marks[index]._replace(place=int(placement.place[index])) for index in kept]
        keys = conformation.topology.keys(places.first_row[[mark.place for mark in own] + chosen.tolist()])
        own = [mark._replace(key=key) for mark, key in zip(own, keys, strict=False)]
        for place, key in zip(chosen.tolist(), keys[len(own) :], strict=True):
            conformers = np.flatnonzero(places.of_row == place)
            earlier = next((shown[row].comment for row in conformers.tolist() if row in shown), "")
            text, ids = earlier if comment is None else str(comment), frozenset([secrets.token_hex(ID_BYTES)])
            own.append(Mark(key, text, _seen(conformation, conformers), place, ids, later))
        groups = (make_group(own, outline_of(conformation, places)),) if own else ()
        return Marks(groups) | self._without(renewed)

    def removed(self, conformation: Conformation, rows: NDArray) -> Marks:
        """Without the marks that hold on these rows' residues; or where none does, without those that have lapsed."""
        placement = self._placement(conformation)
        chosen = np.isin(placement.place, placement.places.of_row[rows])
        holding = _holding(placement, conformation)
        return self._without(chosen & (holding | ~np.isin(placement.place, placement.place[holding])))

    def pruned(self, conformation: Conformation) -> Marks:
        """Without those that a review lists as lapsed or lost."""
        placement = self._placement(conformation)
        reviewed = placement.place[_holding(placement, conformation)]
        return self._without(np.isfinite(placement.deviation) & ~np.isin(placement.place, reviewed))

    def _without(self, mask: NDArray) -> Marks:
        return self.marks.without(compress(self.marks, mask))

    def _placement(self, conformation: Conformation) -> _Placement:
        if self._last is None or self._last.topology is not conformation.topology:
            self._last = _place(self.marks, conformation)
        return self._last


def _place(marks: Marks, conformation: Conformation) -> _Placement:
    topology = conformation.topology
    places = places_of(topology)
    found: list[int] = []
    deviations: list[float] = []
    is_whole: list[bool] = []
    outline = outline_of(conformation, places)
    for group in marks.groups:
        kept = kept_outline(group)
        partner = match_residues(kept, outline, cautious=True)
        deviation = _deviation(kept, outline, partner)
        found += partner[[mark.place for mark in group.marks]].tolist()
        deviations += [deviation] * len(group.marks)
        is_whole += [partner.min() >= 0] * len(group.marks)
    order = np.argsort(places.of_row, kind="stable")
    bounds = np.searchsorted(places.of_row[order], np.add.outer(found, [0, 1])).tolist()
    entries = [
        (index, row, seen)
        for index, (mark, (start, end)) in enumerate(zip(marks, bounds, strict=True))
        for row in order[start:end].tolist()
        for seen in mark.seen
    ]
    index, rows = (np.array([entry[column] for entry in entries], np.intp) for column in (0, 1))
    all_seen = [entry[2] for entry in entries]
    restypes = np.array([RESTYPES.get(identify(seen.residue).parent, NO_RESTYPE) for seen in all_seen], int)
    names = np.array([seen.residue.encode(errors="replace") for seen in all_seen], bytes)
    same_name = names == topology.given.residues.name[topology.entry[rows]]
    angles = np.array([seen.angles for seen in all_seen], float).reshape(-1, len(TERMS))
    inverted = np.array([seen.inverted for seen in all_seen], bool)
    same_type = same_name | (restypes == topology.restype[rows])
    by_mark = np.array(found, np.intp), np.array(deviations), np.array(is_whole, bool)
    return _Placement(topology, marks, places, *by_mark, index, rows, angles, inverted, same_type)


def _deviation(kept: Outline, outline: Outline, partner: NDArray) -> float:
    """The median distance of matched CAs, once superposed."""
    if partner.max() < 0:
        return np.inf
    both = np.array([kept.ca, outline.ca[partner]])
    moving, fixed = both[:, (partner >= 0) & np.isfinite(both).all(axis=(0, 2))]
    if not len(moving):  # the same protein, but nothing to measure by
        return float(np.finfo(float).max)
    return float(np.median(distances(superpose(moving, fixed).apply(moving), fixed)))


def _changes(placement: _Placement, conformation: Conformation) -> tuple[NDArray, NDArray, NDArray]:
    """For each entry: the largest turn, infinite for a new type or chirality; each term's; and if chirality is kept."""
    rows = placement.row
    turned = _turned(placement.angles, conformation.torsions.scored[:, rows].T, conformation.topology.restype[rows])
    same_chirality = placement.inverted == _inverted(conformation, rows)
    return np.where(placement.same_type & same_chirality, turned.max(axis=1), np.inf), turned, same_chirality


def _holding(placement: _Placement, conformation: Conformation) -> NDArray:
    """For each mark, whether it holds for any row."""
    holds = _changes(placement, conformation)[0] <= LAPSES_BEYOND
    return np.bincount(placement.mark[holds], minlength=len(placement.place)) > 0


def _review(placement: _Placement, conformation: Conformation) -> Review:
    """A mark holds for a row that is still like one of the conformers that it has seen."""
    marks, (change, turned, same_chirality) = list(placement.marks), _changes(placement, conformation)
    holds, deviation = change <= LAPSES_BEYOND, placement.deviation[placement.mark]
    marked, later = np.zeros((2, len(conformation.topology)), bool)
    marked[placement.row[holds]] = True
    order = np.lexsort((change, deviation))
    by_row = defaultdict(list)
    for entry in order[(holds == marked[placement.row])[order]].tolist():
        by_row[int(placement.row[entry])].append(entry)
    shown, lapsed = {}, {}
    for row, entries in by_row.items():
        best = entries[0]
        # Two people's marks on one model read as one, and it is real only if both say so.
        alike = sorted(placement.mark[each] for each in entries if deviation[each] <= deviation[best] + _SAME_MODEL)
        comments = dict.fromkeys(marks[index].comment for index in alike)
        is_wrong = any(marks[index].later for index in alike)
        shown[row] = marks[placement.mark[best]]._replace(comment="; ".join(filter(None, comments)), later=is_wrong)
        later[row] = is_wrong and marked[row]
        if not marked[row]:
            lapsed[row] = _what_changed(turned[best], placement.same_type[best], same_chirality[best])
    foreign = np.isinf(placement.deviation)
    lost = list(compress(marks, (placement.place < 0) & ~foreign))
    return Review(marked & ~later, lapsed, shown, lost, list(compress(marks, foreign)), later)


def _turned(then: NDArray, now: NDArray, restypes: NDArray) -> NDArray:
    """Degrees between angles of shape (n, terms). Infinite for one that has come or gone."""
    turned = np.nan_to_num(np.abs(wrap(now - then, _PERIODS[restypes])))
    return np.where(np.isnan(then) == np.isnan(now), turned, np.inf)


def _inverted(conformation: Conformation, rows: NDArray) -> NDArray:
    return conformation.torsions.inverted_ca[rows] | conformation.torsions.inverted_cb[rows]


def _what_changed(turned: NDArray, same_type: bool, same_chirality: bool) -> str:
    if not (same_type and same_chirality):
        return f"its {'chirality' if same_type else 'type'} has changed"
    term, degrees = TERMS[turned.argmax()], turned.max()
    return f"{term} has turned by {np.ceil(degrees):.0f} deg" if np.isfinite(degrees) else f"{term} has come or gone"


def _seen(conformation: Conformation, rows: NDArray) -> tuple[Seen, ...]:
    """The distinct conformers among these rows: an ensemble repeats most."""
    topology, seen = conformation.topology, []
    while len(rows):
        angles, inverted = conformation.torsions.scored[:, rows].T.astype(float), _inverted(conformation, rows)
        restypes = topology.restype[rows]
        rounded = tuple(None if np.isnan(angle) else round(angle, 1) for angle in angles[0].tolist())
        seen.append(Seen(topology.label(rows[0]).residue, rounded, bool(inverted[0])))
        near = _turned(angles[:1], angles, restypes).max(axis=1) <= LAPSES_BEYOND / 2
        rows = rows[~(near & (restypes == restypes[0]) & (inverted == inverted[0]))]
    return tuple(seen)
