"""Marks, which say "looked at, and real" or "wrong, fix it later", as plain data and as a file.

Each act of marking has an id, and taking a mark off records that id. So any two sets can be joined, in any order,
and neither a mark nor a removal is lost.
"""

import hashlib
import json
import math
import os
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

from ..chemistry import TERMS
from ..errors import PhisicalError
from ..files import MARKS_FORMAT, PathLike, has_content, locking, unpacking, writing
from ..structure import Label, ResidueKey

VERSION = 2
ID_BYTES = 6


class Seen(NamedTuple):
    """A conformer, as it was when it was marked."""

    residue: str
    angles: tuple[float | None, ...]  # degrees as they are scored, by `TERMS`
    inverted: bool


class Mark(NamedTuple):
    key: ResidueKey  # in the model that it was made on
    comment: str
    seen: tuple[Seen, ...]
    place: int  # in the pieces of its group, counted through from 0
    ids: frozenset[str]  # several, if the very same mark was made more than once
    later: bool = False  # it is wrong, and is to be fixed elsewhere; otherwise it is real

    def __str__(self) -> str:
        return str(Label(1, *self.key, "", self.seen[0].residue))


class Piece(NamedTuple):
    """An unbroken run of residues, with enough of its CAs to tell it from its copies."""

    chain: str
    first: int  # the number of its first residue
    sequence: str
    ca: tuple[tuple[int, float, float, float], ...]  # a position in the sequence, then x, y and z in Å


class Group(NamedTuple):
    """The marks that were made on one model, and what it takes to find them in its next round."""

    marks: tuple[Mark, ...]
    pieces: tuple[Piece, ...]
    all_copies: bool = True  # of the marked pieces are among them


@dataclass(frozen=True)
class Marks:
    """Residues that were found real, or are to be fixed later. `Result.mark` adds to them, and `a | b` joins two sets.

    Example:
        >>> result = pc.check("model.pdb", marks=pc.Marks.load("mine.json") | pc.Marks.load("theirs.json"))
        >>> result.mark(result.find("A", 11), "clear density").marks.save("mine.json")
    """

    groups: tuple[Group, ...] = ()
    removed: frozenset[str] = frozenset()  # the ids of marks that were taken off

    def __iter__(self) -> Iterator[Mark]:
        return (mark for group in self.groups for mark in group.marks)

    def __len__(self) -> int:
        return sum(len(group.marks) for group in self.groups)

    def __or__(self, other: "Marks") -> "Marks":
        """The marks of both, but for those that either has taken off. Of a mark in both, `other` has the comment."""
        removed = self.removed | other.removed
        comments = {each: mark.comment for mark in other for each in mark.ids}
        joined: dict[Group, dict[Mark, frozenset[str]]] = {}
        met = set(removed)
        for group in self.groups + other.groups:
            own = joined.setdefault(group._replace(marks=()), {})
            for mark in group.marks:
                if ids := mark.ids - met:
                    met |= ids
                    content = mark._replace(comment=comments.get(min(ids), mark.comment), ids=frozenset())
                    own[content] = ids.union(own.get(content, ()))
        groups = (
            group._replace(marks=tuple(mark._replace(ids=ids) for mark, ids in own.items()))
            for group, own in joined.items()
            if own
        )
        return Marks(tuple(groups), removed)

    def without(self, marks: Iterable[Mark]) -> "Marks":
        """With these taken off, so that they stay off when it is joined with a set that still has them."""
        return self | Marks(removed=frozenset(each for mark in marks for each in mark.ids))

    def __repr__(self) -> str:
        return f"<Marks: {', '.join(map(str, self)) or 'none'}>"

    def to_text(self) -> str:
        """JSON, with one mark to a line."""
        groups = (
            f' {{"marks": {_lines(map(_mark_content, group.marks))},\n'
            f'  "all_copies": {json.dumps(group.all_copies)},\n'
            f'  "pieces": {_lines(piece._asdict() for piece in group.pieces)}}}'
            for group in self.groups
        )
        head = f'"format": "{MARKS_FORMAT}", "version": {VERSION}'
        structures = ",\n".join(groups)
        return f'{{{head}, "structures": [\n{structures}\n], "removed": {json.dumps(sorted(self.removed))}}}\n'

    @classmethod
    def from_text(cls, text: str | bytes, source: str = "marks") -> "Marks":
        """The reverse of `to_text`. `source` names the text in the `PhisicalError` that a bad one raises."""
        try:
            content = json.loads(text)
            if not isinstance(content, dict) or content.get("format") != MARKS_FORMAT:
                raise PhisicalError(f"{source}: not a file of PhiSiCal's marks")
            if content["version"] > VERSION:
                raise PhisicalError(f"{source}: marks format {content['version']} is newer than this PhiSiCal reads")
            return cls(tuple(map(_read_group, content["structures"]))) | cls(removed=_ids(content.get("removed", [])))
        except PhisicalError:
            raise
        except KeyError as error:
            raise PhisicalError(f"{source}: damaged marks: an entry has no {error}") from None
        except (AttributeError, OverflowError, RecursionError, TypeError, ValueError) as error:
            raise PhisicalError(f"{source}: damaged, or not a file of PhiSiCal's marks: {error}") from None

    @classmethod
    def load(cls, path: PathLike) -> "Marks":
        """The marks in the file `path`, which may be gzipped.

        >>> result = result.with_marks(Marks.load("marks.json"))
        """
        try:
            with unpacking(os.path.expanduser(path)) as file:
                return cls.from_text(file.read(), os.fspath(path))
        except (EOFError, OSError) as error:
            raise PhisicalError(f"{path}: cannot read the marks: {getattr(error, 'strerror', 0) or error}") from None

    def save(self, path: PathLike) -> "Marks":
        """Add these to the marks in the file `path`, which is made if need be, and return all that it then has.

        Those that were taken off here go from the file too. Any number of programs may save to one file at once.

        >>> result.marks.save("marks.json")
        """
        with locking(path):
            both = self | stored_marks(path)
            with writing(path, is_marks=True) as file:
                file.write(both.to_text().encode(errors="backslashreplace"))
        return both


def stored_marks(path: PathLike) -> Marks:
    """Those of a file that need not exist yet."""
    return Marks.load(path) if has_content(path) else Marks()


def joined_texts(own: str | None, brought: str | None, say: Callable[[str], None]) -> str | None:
    """A viewer's marks, with those of a session that it has just opened. Ours stay even if those cannot be read."""
    if not (own and brought):
        return own or brought
    try:
        return (Marks.from_text(own) | Marks.from_text(brought, "the opened session")).to_text()
    except PhisicalError as error:
        say(str(error))
        return own


def to_marks(marks: Marks | PathLike | None) -> Marks:
    """Marks as they are, or from a file."""
    if isinstance(marks, str | os.PathLike):
        return Marks.load(marks)
    if not isinstance(marks, Marks | None):
        raise PhisicalError(f"marks must be a path or Marks, not {type(marks).__name__}")
    return Marks() if marks is None else marks


def _lines(entries: Iterable[dict]) -> str:
    return "[\n" + ",\n".join(f"   {json.dumps(entry, ensure_ascii=False)}" for entry in entries) + "\n  ]"


def _mark_content(mark: Mark) -> dict[str, Any]:
    seen = [
        {"residue": each.residue}
        | {term: angle for term, angle in zip(TERMS, each.angles, strict=True) if angle is not None}
        | ({"inverted": True} if each.inverted else {})
        for each in mark.seen
    ]
    key = {name: value for name, value in mark.key._asdict().items() if value != "" or name == "chain"}
    says = {"later": True} if mark.later else {}
    return {**key, **says, "comment": mark.comment, "seen": seen, "place": mark.place, "ids": sorted(mark.ids)}


def _read_group(content: dict) -> Group:
    pieces = tuple(map(_read_piece, content["pieces"]))
    marks = tuple(map(_read_mark, content["marks"]))
    ends = [0, *accumulate(len(piece.sequence) for piece in pieces)]
    if not all(mark.seen and 0 <= mark.place < ends[-1] for mark in marks):
        raise ValueError("a mark has no angles, or a place outside the pieces")
    # Format 1 kept the marked pieces and the eight nearest, so only with fewer is it sure to have kept them all.
    marked = {bisect_right(ends, mark.place) for mark in marks}
    return Group(marks, pieces, bool(content.get("all_copies", len(pieces) < len(marked) + 8)))


def _read_mark(content: dict) -> Mark:
    segment, chain, icode, comment = (str(content.get(name, "")) for name in ("segment", "chain", "icode", "comment"))
    seen = tuple(
        Seen(
            str(each["residue"]),
            tuple(_finite(each[term]) if term in each else None for term in TERMS),
            bool(each.get("inverted")),
        )
        for each in content["seen"]
    )
    key = ResidueKey(segment, chain, int(content["number"]), icode)
    # Format 1 has no ids. Its marks get theirs from what they say, so that each has one id in a file and in a session.
    ids = content.get("ids") or [hashlib.shake_128(json.dumps([key, comment, seen]).encode()).hexdigest(ID_BYTES)]
    if not isinstance(later := content.get("later", False), bool):
        raise ValueError(f"later must be true or false, not {later!r}")
    return Mark(key, comment, seen, int(content["place"]), _ids(ids), later)


def _ids(content: Any) -> frozenset[str]:
    if not isinstance(content, list):
        raise ValueError("ids must be a list")
    return frozenset(map(str, content))


def _read_piece(content: dict) -> Piece:
    sequence = content["sequence"]
    ca = tuple((int(position), _finite(x), _finite(y), _finite(z)) for position, x, y, z in content["ca"])
    if not (sequence.isascii() and sequence.isalpha() and all(0 <= each[0] < len(sequence) for each in ca)):
        raise ValueError("a piece needs a sequence of letters, and its CAs within that")
    return Piece(str(content["chain"]), int(_finite(content["first"])), sequence, ca)


def _finite(value: Any) -> float:
    if not (math.isfinite(value) and abs(value) < 1e12):
        raise ValueError(f"{value} is out of range")
    return float(value)
