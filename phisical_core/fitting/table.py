"""The residues that models are fitted to, and reading them from a table of torsion angles."""

import hashlib
import math
from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np
from numpy.typing import NDArray

from ..chemistry import RESTYPES, TERMS, terms_of
from ..errors import PhisicalError
from ..mixtures import PREPRO
from ..tables import is_absent, open_table, read_angle, read_number

_REQUIRED = ("residue", PREPRO, *TERMS)
_OPTIONAL = ("source", "entry", "chain", "altloc", "category", "check", "swapped_methyls", "note")
_YES_OR_NO = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_TERM_COUNTS = {name: len(terms_of(name)) for name in RESTYPES}


@dataclass(frozen=True, eq=False)
class TrainingSet:
    source: str  # a file's or folder's own name, without its path
    sha256: str  # of the file, or of the list of the folder's files' digests
    restypes: NDArray  # (rows,)
    angles: NDArray  # (terms, rows) in degrees, NaN where unknown
    prepro: NDArray  # (rows,) 1, 0 or NaN
    chains: tuple[str, ...]  # each as its entry and its name
    left_out: Counter[str]  # the number of rows, by reason

    def digest(self) -> str:
        """Equal for equal values, however the file spelled them."""
        digest = hashlib.sha256()
        for column in (self.restypes, self.angles, self.prepro):
            digest.update(np.nan_to_num(column, nan=999).astype("<f4").tobytes())
        return digest.hexdigest()


def read_table(path: Path) -> TrainingSet:
    """The usable rows of a table with the columns of `phisical check --format csv`, gzipped if its name ends in .gz."""
    with open_table(path, _REQUIRED, _OPTIONAL, "a folder of structures") as records:
        return _collect(path, records)


def file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()


def _collect(path: Path, records: Iterator[tuple[int, list[str]]]) -> TrainingSet:
    restypes, values = array("b"), array("f")
    chains: set[tuple[str, str]] = set()
    counts: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for line, (name, prepro, *cells, source, entry, chain, altloc, category, check, swapped, note) in records:
        residue = name.upper()
        reason = _reason_to_leave_out(residue, altloc, category, check)
        if not (reason := reason or _methyls(residue, category, swapped, note, line)):
            angles = [read_angle(cell, term, line) for cell, term in zip(cells, TERMS, strict=True)]
            if not all(map(math.isnan, angles[: _TERM_COUNTS[residue]])):
                restypes.append(RESTYPES[residue])
                values.extend([*angles, _yes_or_no(prepro, PREPRO, line)])
                chains.add((entry or source, chain))
                continue
            reason = "no angles"
        counts[reason] += 1
        examples.setdefault(reason, f"first on line {line}: {name!r}")
    table = np.array(values, np.float32).reshape(-1, len(TERMS) + 1).T
    if len(restypes) > 100 and np.nanmax(np.abs(table[:-1])) < 2 * np.pi + 0.01:
        raise PhisicalError("no angle is beyond 2 pi: give them in degrees, not radians")
    # A source is a path on the machine that made the table, with either kind of slash.
    names = {f"{PureWindowsPath(entry).name} {chain}".strip() for entry, chain in chains} - {""}
    left_out = Counter({f"{reason} ({examples[reason]})": count for reason, count in counts.items()})
    return TrainingSet(
        path.name, file_digest(path), np.array(restypes), table[:-1], table[-1], tuple(sorted(names)), left_out
    )


def _reason_to_leave_out(residue: str, altloc: str, category: str, check: str) -> str:
    if residue not in RESTYPES:
        return "not one of the 20 amino acids"
    if category.lower() == "unscored":
        return "unscored"
    if not is_absent(altloc):
        return "alternate location"
    return "inverted chirality" if check.lower() == "chirality" else ""


def _methyls(residue: str, category: str, swapped: str, note: str, line: int) -> str:
    """Why a Val or Leu must be left out, if so: with its methyls' names swapped, its last χ is 120° off."""
    if residue not in ("VAL", "LEU"):
        return ""
    if swapped:
        return "swapped methyls" if _yes_or_no(swapped, "swapped_methyls", line) == 1 else ""
    # The reports of PhiSiCal 1.0.0 lack that column, and say it in the note.
    return "Val or Leu with a note and no swapped_methyls" if category and note else ""


def _yes_or_no(cell: str, column: str, line: int) -> float:
    value = _YES_OR_NO[cell.lower()] if cell.lower() in _YES_OR_NO else read_number(cell)
    if value not in (0, 1) and not math.isnan(value):
        raise PhisicalError(f"line {line}: {column} must be 1, 0, true, false or empty, not {cell!r}")
    return value
