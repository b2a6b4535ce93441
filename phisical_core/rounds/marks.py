"""Marks, which say "looked at, and real", as plain data and as a file."""

import json
import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..chemistry import TERMS
from ..errors import PhisicalError
from ..files import PathLike, unpacking, writing_text
from ..structure import Label, ResidueKey

FORMAT = "phisical-marks"
VERSION = 1


class Seen(NamedTuple):
    """A conformer, as it was when it was marked."""

    residue: str
    angles: tuple[float | None, ...]  # degrees as they are scored, by `TERMS`
    inverted: bool


class Mark(NamedTuple):
    key: ResidueKey  # in the model that the marks were last written for
    comment: str
    seen: tuple[Seen, ...]
    place: int  # in the pieces of its group, counted through from 0

    def __str__(self) -> str:
        return str(Label(1, *self.key, "", self.seen[0].residue))


class Piece(NamedTuple):
    """An unbroken run of residues, with enough of its CAs to tell it from its copies."""

    chain: str
    first: int  # the number of its first residue
    sequence: str
    ca: tuple[tuple[int, float, float, float], ...]  # a position in the sequence, then x, y and z in Å


class Group(NamedTuple):
    """The marks of one structure, and what it takes to find them in its next round."""

    marks: tuple[Mark, ...]
    pieces: tuple[Piece, ...]


@dataclass(frozen=True)
class Marks:
    """Residues that were looked at and found real. `Result.mark` adds to them, and `a | b` joins two sets."""

    groups: tuple[Group, ...] = ()

    def __iter__(self) -> Iterator[Mark]:
        return (mark for group in self.groups for mark in group.marks)

    def __len__(self) -> int:
        return sum(len(group.marks) for group in self.groups)

    def __or__(self, other: "Marks") -> "Marks":
        return Marks(tuple(dict.fromkeys(self.groups + other.groups)))

    def __repr__(self) -> str:
        return f"<Marks: {', '.join(map(str, self)) or 'none'}>"

    def to_text(self) -> str:
        """JSON, with one mark to a line."""
        groups = (
            f' {{"marks": {_lines(map(_mark_content, group.marks))},\n'
            f'  "pieces": {_lines(piece._asdict() for piece in group.pieces)}}}'
            for group in self.groups
        )
        return f'{{"format": "{FORMAT}", "version": {VERSION}, "structures": [\n' + ",\n".join(groups) + "\n]}\n"

    @classmethod
    def from_text(cls, text: str | bytes, source: str = "marks") -> "Marks":
        """The reverse of `to_text`. `source` names the text in the `PhisicalError` that a bad one raises."""
        try:
            content = json.loads(text)
            if not isinstance(content, dict) or content.get("format") != FORMAT:
                raise PhisicalError(f"{source}: not a file of PhiSiCal's marks")
            if content["version"] > VERSION:
                raise PhisicalError(f"{source}: marks format {content['version']} is newer than this PhiSiCal reads")
            return cls(tuple(group for group in map(_read_group, content["structures"]) if group.marks))
        except PhisicalError:
            raise
        except KeyError as error:
            raise PhisicalError(f"{source}: damaged marks: an entry has no {error}") from None
        except (AttributeError, OverflowError, RecursionError, TypeError, ValueError) as error:
            raise PhisicalError(f"{source}: damaged, or not a file of PhiSiCal's marks: {error}") from None

    @classmethod
    def load(cls, path: PathLike) -> "Marks":
        try:
            with unpacking(os.path.expanduser(path)) as file:
                return cls.from_text(file.read(), os.fspath(path))
        except (EOFError, OSError) as error:
            raise PhisicalError(f"{path}: cannot read the marks: {getattr(error, 'strerror', 0) or error}") from None

    def save(self, path: PathLike) -> None:
        with writing_text(path) as file:
            file.write(self.to_text())


def to_marks(marks: Marks | PathLike | None) -> Marks:
    """Marks as they are, or from a file."""
    if isinstance(marks, str | os.PathLike):
        return Marks.load(marks)
    if not isinstance(marks, Marks | None):
        raise PhisicalError(f"marks must be a path or Marks, not {type(marks).__name__}")
    return marks or Marks()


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
    return {**key, "comment": mark.comment, "seen": seen, "place": mark.place}


def _read_group(content: dict) -> Group:
    pieces = tuple(map(_read_piece, content["pieces"]))
    marks = tuple(map(_read_mark, content["marks"]))
    places = sum(len(piece.sequence) for piece in pieces)
    if not all(mark.seen and 0 <= mark.place < places for mark in marks):
        raise ValueError("a mark has no angles, or a place outside the pieces")
    return Group(marks, pieces)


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
    return Mark(ResidueKey(segment, chain, int(content["number"]), icode), comment, seen, int(content["place"]))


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
