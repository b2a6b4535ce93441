"""The label table: what is known to be right or wrong in each residue of the labelled structures."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..mistakes import Kind
from ..structure import Topology
from ..tables import is_absent, open_table, read_angle

_REQUIRED = ("structure", "chain", "number")
# By column, over the lines of one structure or, after `of_rows`, over its rows. No label is "" or NaN.
Labels = Mapping[str, NDArray]


class LabelledStructure(NamedTuple):
    """The lines of the table that speak of one file."""

    family: str
    lines: dict[tuple[str, int, str], int]  # by chain, number and insertion code
    labels: Labels  # ends with a blank line

    def of_rows(self, topology: Topology) -> Labels:
        """The labels of each row. They go to the first conformer of a residue, in the first model."""
        rows = topology.first_rows[topology.model[topology.first_rows] == topology.model.min()]
        _, _, chains, numbers, icodes, *_ = topology.label_columns(rows)
        line = np.full(len(topology), -1)
        line[rows] = [self.lines.get(key, -1) for key in zip(chains, numbers, icodes, strict=True)]
        return {name: column[line] for name, column in self.labels.items()}


def read_labels(path: Path, kinds: Sequence[Kind]) -> dict[str, LabelledStructure]:
    """The table by structure, which is a file's name up to its first dot. With no family, a structure is its own."""
    columns = {column: words for kind in kinds for column, words in kind.labels.items()}
    grouped, families = defaultdict(list), dict[str, str]()
    with open_table(path, _REQUIRED, ("icode", "family", *columns)) as records:
        for line, (name, chain, number, icode, family, *cells) in records:
            key = chain, _residue_number(number, line), "" if is_absent(icode) else icode
            grouped[name].append((key, [_label(*each, line) for each in zip(cells, columns.items(), strict=True)]))
            families.setdefault(name, name if is_absent(family) else family)
    return {name: _structure(families[name], lines, columns) for name, lines in grouped.items()}


def _residue_number(cell: str, line: int) -> int:
    if not (whole := re.fullmatch(r"([-+]?\d+)([.,]0{1,2})?", cell.replace("−", "-"))):
        raise PhisicalError(f"line {line}: number must be a whole number, with no separator of thousands, not {cell!r}")
    return int(whole[1])


def _label(cell: str, column: tuple[str, Sequence[str]], line: int) -> str | float:
    """One of the column's words; or, if it has none, an angle."""
    name, words = column
    if not words:
        return read_angle(cell, name, line)
    if cell.lower() in words:
        return cell.lower()
    if is_absent(cell):
        return ""
    raise PhisicalError(f"line {line}: {name} must be {', '.join(words)} or empty, not {cell!r}")


def _structure(family: str, lines: list[tuple], columns: Mapping[str, Sequence[str]]) -> LabelledStructure:
    keys, rows = zip(*lines, strict=True)
    labels = {
        name: np.array([*cells, ""]) if words else np.array([*cells, np.nan], np.float32)
        for (name, words), cells in zip(columns.items(), zip(*rows, strict=True), strict=True)
    }
    return LabelledStructure(family, {key: index for index, key in enumerate(keys)}, labels)
