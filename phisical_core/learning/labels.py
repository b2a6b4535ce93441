"""The label table: what is known to be right or wrong in each residue of the labelled structures."""

import csv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..structure import Topology

_REQUIRED = ("structure", "chain", "number")
_WORDS = {"peptide": ("", "right", "flipped", "isomer"), "sidechain": ("", "right", "wrong")}
_NUMBERS = ("true_co_x", "true_co_y", "true_co_z", "true_chi1", "true_chi2")


class Labels(NamedTuple):
    """Columns over the lines of one structure or, after `of_rows`, over its rows. No label is "" or NaN."""

    peptide: NDArray  # "right", "flipped" or "isomer"
    sidechain: NDArray  # "right" or "wrong"
    true_co: NDArray  # (n, 3) the direction of the C=O before the residue
    true_chi: NDArray  # (n, 2) degrees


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
        return Labels(*(column[line] for column in self.labels))


def read_labels(path: Path) -> dict[str, LabelledStructure]:
    """The table by structure, which is a file's name up to its first dot. With no family, a structure is its own."""
    grouped = defaultdict(list)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.DictReader(file, restval="")
            if missing := [name for name in _REQUIRED if name not in (reader.fieldnames or ())]:
                raise ValueError(f"it has no column {', '.join(missing)}")
            for line in reader:
                grouped[line["structure"]].append(line)
        return {name: _structure(name, lines) for name, lines in grouped.items()}
    except OSError as error:
        raise PhisicalError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, csv.Error) as error:
        raise PhisicalError(f"{path}: not a label table: {error}") from None


def _structure(name: str, lines: list[dict[str, str]]) -> LabelledStructure:
    padded = [*lines, {}]
    words = {column: np.array([line.get(column, "") for line in padded]) for column in _WORDS}
    for column, allowed in _WORDS.items():
        if unknown := set(words[column].tolist()) - set(allowed):
            raise ValueError(f"{column} is {min(unknown)!r} in {name}, not one of {', '.join(allowed[1:])}")
    numbers = np.array([[float(line.get(column) or "nan") for column in _NUMBERS] for line in padded], np.float32)
    keys = {(line["chain"], int(line["number"]), line.get("icode", "")): index for index, line in enumerate(lines)}
    labels = Labels(words["peptide"], words["sidechain"], numbers[:, :3], numbers[:, 3:])
    return LabelledStructure(lines[0].get("family") or name, keys, labels)
