"""Marks on a structure: where they lie, whether they still hold, and adding and removing them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..aliases import identify
from ..chemistry import AMINO_ACIDS, NO_RESTYPE, RESTYPES, TERMS, periods_of
from ..geometry import wrap
from ..structure import Conformation, Topology
from .groups import kept_outline, make_group
from .marks import Mark, Marks, Seen
from .matching import match_residues
from .outline import Places, outline_of, places_of

# Degrees. Refinement seldom turns a torsion this far, and rebuilding seldom turns it less.
LAPSES_BEYOND = 15.0
# (kinds, terms), with a last row for `NO_RESTYPE`.
_PERIODS = np.array([(*periods_of(name), *[360.0] * len(TERMS))[: len(TERMS)] for name in (*AMINO_ACIDS, "GLY")])


class _Placement(NamedTuple):
    """Where marks lie in a topology. It lasts while atoms move."""

    topology: Topology
    marks: Marks
    places: Places
    place: NDArray  # (marks,), -1 for one that is not in the structure
    # One entry for each marked row and each conformer that its mark has seen:
    mark: NDArray
    row: NDArray
    angles: NDArray  # (entries, terms)
    inverted: NDArray
    same_type: NDArray


class Review(NamedTuple):
    """What marks say of one conformation."""

    reviewed: NDArray  # (rows,) a mark holds
    lapsed: dict[int, str]  # by row: what has changed since it was marked
    marks: dict[int, Mark]  # by row, whether it holds or has lapsed
    lost: list[Mark]  # those that are not in the structure


class Marking:
    """Marks, with where they were last found. A live edit then only has to see whether they still hold."""

    def __init__(self, marks: Marks | None = None) -> None:
        self.marks = marks or Marks()
        self._last: _Placement | None = None

    def review(self, conformation: Conformation) -> Review:
        if not self.marks:
            return Review(np.zeros(len(conformation.topology), bool), {}, {}, [])
        return _review(self._placement(conformation), conformation)

    def added(self, conformation: Conformation, rows: NDArray, comment: str | None) -> Marks:
        """With a mark on the residue of each of these rows, as it is now. Without a comment, an earlier one stays."""
        placement = self._placement(conformation)
        found, of_row = _by_place(placement), placement.places.of_row
        for place in set(of_row[rows].tolist()):
            earlier, own = found[place].comment if place in found else "", np.flatnonzero(of_row == place)
            key = conformation.topology.keys(own[:1])[0]
            found[place] = Mark(key, earlier if comment is None else str(comment), _seen(conformation, own), place)
        return _written_for(conformation, placement.places, found) | _not_found(placement)

    def removed(self, conformation: Conformation, rows: NDArray) -> Marks:
        placement = self._placement(conformation)
        gone = set(placement.places.of_row[rows].tolist())
        kept = {place: mark for place, mark in _by_place(placement).items() if place not in gone}
        return _written_for(conformation, placement.places, kept) | _not_found(placement)

    def pruned(self, conformation: Conformation) -> Marks:
        """Only those that hold."""
        placement = self._placement(conformation)
        holding = set(placement.places.of_row[self.review(conformation).reviewed].tolist())
        kept = {place: mark for place, mark in _by_place(placement).items() if place in holding}
        return _written_for(conformation, placement.places, kept)

    def _placement(self, conformation: Conformation) -> _Placement:
        if self._last is None or self._last.topology is not conformation.topology:
            self._last = _place(self.marks, conformation)
        return self._last


def _place(marks: Marks, conformation: Conformation) -> _Placement:
    topology = conformation.topology
    places = places_of(topology)
    found: list[int] = []
    if marks:
        outline = outline_of(conformation, places)
        for group in marks.groups:
            found += match_residues(kept_outline(group.pieces), outline)[[mark.place for mark in group.marks]].tolist()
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
    return _Placement(topology, marks, places, np.array(found, np.intp), index, rows, angles, inverted, same_type)


def _review(placement: _Placement, conformation: Conformation) -> Review:
    """A mark holds for a row that is still like one of the conformers that it has seen."""
    rows, marks = placement.row, list(placement.marks)
    turned = _turned(placement.angles, conformation.torsions.scored[:, rows].T, conformation.topology.restype[rows])
    same_hand = placement.inverted == _inverted(conformation, rows)
    change = np.where(placement.same_type & same_hand, turned.max(axis=1), np.inf)
    order = np.argsort(-change, kind="stable")  # so that a row's least change comes last, and stays
    nearest = dict(zip(rows[order].tolist(), order.tolist(), strict=True))
    reviewed = np.zeros(len(conformation.topology), bool)
    reviewed[rows[change <= LAPSES_BEYOND]] = True
    lapsed = {
        row: _what_changed(turned[entry], placement.same_type[entry], same_hand[entry])
        for row, entry in nearest.items()
        if not reviewed[row]
    }
    lost = [mark for mark, place in zip(marks, placement.place.tolist(), strict=True) if place < 0]
    return Review(reviewed, lapsed, {row: marks[placement.mark[entry]] for row, entry in nearest.items()}, lost)


def _turned(then: NDArray, now: NDArray, restypes: NDArray) -> NDArray:
    """Degrees between angles of shape (n, terms). Infinite for one that has come or gone."""
    turned = np.nan_to_num(np.abs(wrap(now - then, _PERIODS[restypes])))
    return np.where(np.isnan(then) == np.isnan(now), turned, np.inf)


def _inverted(conformation: Conformation, rows: NDArray) -> NDArray:
    return conformation.torsions.inverted_ca[rows] | conformation.torsions.inverted_cb[rows]


def _what_changed(turned: NDArray, same_type: bool, same_hand: bool) -> str:
    if not (same_type and same_hand):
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


def _by_place(placement: _Placement) -> dict[int, Mark]:
    """Two people's marks on one residue become one."""
    found: dict[int, Mark] = {}
    for place, mark in zip(placement.place.tolist(), placement.marks, strict=True):
        if other := found.get(place):
            comments = dict.fromkeys(filter(None, (other.comment, mark.comment)))
            mark = mark._replace(comment="; ".join(comments), seen=tuple(dict.fromkeys(other.seen + mark.seen)))
        if place >= 0:
            found[place] = mark
    return found


def _written_for(conformation: Conformation, places: Places, found: dict[int, Mark]) -> Marks:
    """Marks by place, with this structure's labels and outline, so that they never fall many rounds behind."""
    return Marks((make_group(found, places, conformation),) if found else ())


def _not_found(placement: _Placement) -> Marks:
    """These stay as they are: they may be another structure's."""
    where = iter(placement.place.tolist())
    groups = [each._replace(marks=tuple(m for m in each.marks if next(where) < 0)) for each in placement.marks.groups]
    return Marks(tuple(group for group in groups if group.marks))
