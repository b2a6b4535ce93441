"""The lines of a PDB file: which hold atoms, which part models and chains, and which hide an atom."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .columns import BLANK, POINT, WIDTH, as_columns, is_digit
from .faults import CUT, LineError

_XYZ = r"(?:[ \t]*-?\d+\.\d+){3}"
_INNER_ATOM = re.compile(rf".(?:ATOM|HETATM)[\s\d].{{8,40}}?{_XYZ}")
_Z_OCCUPANCY_B = r"\.\d{3}  [01]\.\d\d[ \d]{3}\.\d\d(?!\d)"
_LABELS_XYZ = r"\d +\S+ +[A-Z]{2,4} [ \w][ \d-]{3}\d[ A-Z] {3}(?:[ \d-]{4}\.\d{3}){3}"
_SECOND_ATOM = re.compile(rf".{{64,}}{_Z_OCCUPANCY_B}")
_MISNAMED_ATOM = re.compile(f"{_LABELS_XYZ}|{_Z_OCCUPANCY_B}")
# Records that may quote an atom, or look like one.
_QUOTING = ("REMARK", "USER", "SIGATM", "#", "!")


@dataclass(frozen=True, eq=False)
class Lines:
    """A text and where each of its lines is, without their indentation."""

    data: NDArray  # bytes, with blanks after the last line
    starts: NDArray
    ends: NDArray

    @classmethod
    def of(cls, text: str) -> "Lines":
        encoded = text.encode("ascii", "replace")  # columns are counted in letters
        data = np.frombuffer(encoded + b"\n" + b" " * 2 * WIDTH, np.uint8)
        ends = np.flatnonzero(data == ord("\n"))
        starts = np.append(0, ends[:-1] + 1)
        indented = np.arange(len(starts))
        for _ in range(WIDTH):
            first = data[starts[indented]]
            indented = indented[(first == BLANK) | (first == ord("\t"))]
            starts[indented] += 1
        return cls(data, starts, ends)

    def __getitem__(self, index: int) -> str:
        return self.data[self.starts[index] : self.ends[index]].tobytes().decode()

    def columns(self, indices: NDArray, shift: NDArray | int = 0, width: int = WIDTH) -> NDArray:
        """Those lines as a field, each from its column `shift` on."""
        return as_columns(self.data, self.starts[indices] + shift, self.ends[indices], width)

    def begin_with(self, *records: str, whole_word: bool = False) -> NDArray:
        """Which lines begin with one of these, in either case."""
        found = np.zeros(len(self.starts), bool)
        for record in records:
            matching = (self._heads[: len(record)] == np.frombuffer(record.encode(), np.uint8)[:, None]).all(0)
            after = self._heads[len(record)]
            found |= matching & ((after < ord("A")) | (not whole_word))
        return found

    @cached_property
    def is_atom(self) -> NDArray:
        # Rosetta's atom_pair_constraint is not one.
        return self.begin_with("ATOM", whole_word=True) | self.begin_with("HETATM")

    @cached_property
    def _heads(self) -> NDArray:
        heads = as_columns(self.data, self.starts, self.ends, 7)
        return heads - ((heads >= ord("a")) & (heads <= ord("z"))) * np.uint8(ord("a") - ord("A"))


def atom_columns(lines: Lines, indices: NDArray) -> NDArray:
    """The atom lines as a field, with those moved back that a long serial number has pushed to the right."""
    field = lines.columns(indices)
    pushed = np.flatnonzero(is_digit(field[11]) & (field[34] != POINT))
    shift = is_digit(field[11:20, pushed]).argmin(0)
    moved = lines.columns(indices[pushed], shift)
    fits = (moved[11] == BLANK) & (moved[[34, 42, 50]] == POINT).all(0)
    field[:, pushed[fits]] = moved[:, fits]
    return field


def lost_atoms(lines: Lines) -> Iterator[LineError]:
    """Signs of atoms outside the atom lines: a file cut short, lines run together, or a damaged record name."""
    last = len(lines.starts) - 1
    if _is_cut(lines, last):
        yield LineError(last, CUT)
    quoting = lines.begin_with(*_QUOTING)
    others = np.flatnonzero(~(lines.is_atom | quoting | lines.begin_with("ANISOU", "CONECT")))
    long = np.flatnonzero((lines.ends - lines.starts > WIDTH) & ~quoting)
    # Only lines with three decimal points where no coordinates belong are looked at one by one.
    suspect = np.zeros(len(quoting), bool)
    suspect[others] = (lines.columns(others) == POINT).sum(0) >= 3
    suspect[long] |= (lines.columns(long, shift=64) == POINT).sum(0) >= 3
    for index in np.flatnonzero(suspect).tolist():
        if inner := _INNER_ATOM.search(line := lines[index]):
            before = line[: inner.start() + 1][-20:]
            yield LineError(index, f"an atom starts after {before!r}: that is stray text, or a line break is missing")
            return
        if _SECOND_ATOM.match(line):
            yield LineError(index, "damaged: it runs on into the coordinates of another atom")
            return
        if not lines.is_atom[index] and _MISNAMED_ATOM.search(line):
            yield LineError(index, f"it holds an atom, but starts with {line[:6].strip()!r} and not ATOM or HETATM")
            return


def _is_cut(lines: Lines, last: int) -> bool:
    """Whether the last line lacks its line end, and is shorter than the others of its kind."""
    line = lines[last]
    if line and any(record.startswith(line) for record in ("ATOM", "HETATM", "ANISOU")):
        return True
    alike = lines.begin_with("ANISOU") if line.startswith("ANISOU") else lines.is_atom
    if not alike[last]:
        return False
    return len(line) < min((len(lines[index].rstrip()) for index in np.flatnonzero(alike)[-200:-1]), default=0)
