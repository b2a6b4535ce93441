"""Editing the lines of a PDB file in their columns, whatever their encoding, indentation and line ends."""

import re
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..reading import Lines
from .changes import Reference

_LINE = re.compile("([ \t\xa0\ufeff]*)([^\r\n]*)(.*)", re.DOTALL)


class PdbText:
    """Indices are those of the file as it was read, whatever is dropped or inserted."""

    def __init__(self, data: bytes, lines: Lines) -> None:
        self._lines, self._original = lines, data.splitlines(keepends=True)
        self._now = self._original.copy()
        self._inserted: dict[int, list[str]] = defaultdict(list)

    def find(self, *records: str) -> list[int]:
        """The lines that begin with one of these, but for those that have been dropped."""
        return [index for index in self._starting(*records) if self._now[index]]

    def first(self, *records: str) -> int:
        return int(self._lines.begin_with(*records).argmax())

    def dropped(self, record: str) -> int:
        return sum(not self._now[index] for index in self._starting(record))

    def _starting(self, *records: str) -> list[int]:
        # HET is not HETATM, but LINK is Refmac's LINKR too.
        return np.flatnonzero(self._lines.begin_with(*records, whole_word=len(records[0]) < 4)).tolist()

    def serials(self, indices: NDArray) -> list[str]:
        columns = np.ascontiguousarray(self._lines.columns(indices, shift=6, width=5).T)
        return [each.strip() for each in columns.astype(np.uint32).view("U5").ravel().tolist()]

    def original(self, index: int) -> str:
        return _parts(self._original[index])[1]

    def last_atom(self, start: int, end: int) -> str | None:
        """The last atom line that there now is from one index up to another."""
        for index in range(end - 1, start - 1, -1):
            if inserted := self._inserted.get(index):
                return inserted[-1]
            if self._now[index] and self._lines.is_atom[index]:
                return self[index]
        return None

    def __getitem__(self, index: int) -> str:
        return _parts(self._now[index])[1]

    def __setitem__(self, index: int, line: str) -> None:
        indent, _, end = _parts(self._original[index])
        self._now[index] = f"{indent}{line}{end}".encode("utf-8", "surrogateescape")

    def drop(self, index: int) -> None:
        self._now[index] = b""

    def insert(self, after: int, line: str) -> None:
        """After a line, and after those that have been put there already. -1 stands for the start."""
        self._inserted[int(after)].append(line)

    def joined(self) -> bytes:
        pieces = [*self._now, b""]
        end = _parts(self._original[0])[2] or "\n"
        for after, lines in self._inserted.items():
            if pieces[after][-1:] not in b"\r\n":
                pieces[after] += end.encode()
            pieces[after] += "".join(line + end for line in lines).encode()
        return pieces.pop() + b"".join(pieces)


def _parts(line: bytes) -> tuple[str, ...]:
    """A line's indentation, its content and its end."""
    return _LINE.match(line.decode("utf-8", "surrogateescape")).groups()  # type: ignore[union-attr]


def put(line: str, start: int, text: str) -> str:
    """The line with `text` from a column on, counted from 0. It grows by no more blanks than it must."""
    edited = line.ljust(start)[:start] + text + line[start + len(text) :]
    return edited if len(edited) == len(line) else edited.rstrip().ljust(len(line))


def fitted(text: str, width: int, what: str) -> str:
    if len(text) > width:
        raise PhisicalError(f"a PDB file has no room for the {what} {text.strip()!r}: save the model as mmCIF")
    return text


def hybrid_36(number: int, width: int) -> str:
    """In decimal as long as that fits; A000 follows 9999."""
    if number < 10**width:
        return fitted(f"{number:{width}}", width, "number")
    return fitted(np.base_repr(number - 10**width + 10 * 36 ** (width - 1), 36), width, "number")


def residue_columns(residue: Reference, gap: int = 0) -> str:
    """Name, chain, number and insertion code, as in an atom's line. Some records have a `gap` before the number."""
    name = fitted(residue.residue, 4, "residue name").rjust(3)
    chain = fitted(residue.chain, 5 - len(name), "chain name").rjust(5 - len(name))
    return f"{name}{chain}{' ' * gap}{hybrid_36(residue.number, 4)}{residue.icode:1}"
