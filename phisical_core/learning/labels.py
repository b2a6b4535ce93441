"""The label table: what is known to be right or wrong in each residue of the labelled structures."""

import csv
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..mistakes import Kind
from ..structure import Topology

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
    grouped = defaultdict(list)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.DictReader(file, restval="")
            if missing := [name for name in _REQUIRED if name not in (reader.fieldnames or ())]:
                raise ValueError(f"it has no column {', '.join(missing)}")
            for line in reader:
                grouped[line["structure"]].append(line)
        return {name: _structure(name, lines, kinds) for name, lines in grouped.items()}
    except OSError as error:
        raise PhisicalError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, csv.Error) as error:
        raise PhisicalError(f"{path}: not a label table: {error}") from None


def _structure(name: str, lines: list[dict[str, str]], kinds: Sequence[Kind]) -> LabelledStructure:
    labels = {}
    for column, words in (each for kind in kinds for each in kind.labels.items()):
        cells = [*(line.get(column, "") for line in lines), ""]
        if words and (unknown := set(cells) - {"", *words}):
            raise ValueError(f"{column} is {min(unknown)!r} in {name}, not one of {', '.join(words)}")
        labels[column] = np.array(cells) if words else np.array([float(cell or "nan") for cell in cells], np.float32)
    keys = {(line["chain"], int(line["number"]), line.get("icode", "")): index for index, line in enumerate(lines)}
    return LabelledStructure(lines[0].get("family") or name, keys, labels)
