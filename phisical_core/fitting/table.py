"""Reading a table of torsion angles, also after a spreadsheet has saved it."""

import csv
import gzip
import hashlib
import math
import re
import zlib
from array import array
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import TextIO

import numpy as np

from ..chemistry import RESTYPES, TERMS, terms_of
from ..errors import PhisicalError
from ..mixtures import PREPRO
from .training_set import TrainingSet

_REQUIRED = ("residue", PREPRO, *TERMS)
_OPTIONAL = ("source", "entry", "chain", "altloc", "category", "check", "swapped_methyls", "note")
_SEPARATORS = ",;\t|"
_ABSENT = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}
_YES_OR_NO = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_TERM_COUNTS = {name: len(terms_of(name)) for name in RESTYPES}


def read_table(path: Path) -> TrainingSet:
    """The usable rows of a table with the columns of `phisical check --format csv`, gzipped if its name ends in .gz."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace", newline="") as text:
            return _collect(path, _records(text))
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise PhisicalError(f"{path}: the gzip data is truncated or damaged") from None
    except OSError as error:
        raise PhisicalError(f"{path}: cannot read the table: {error.strerror or error}") from None
    except PhisicalError as error:
        raise PhisicalError(f"{path}: {error}") from None


def file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()


def _records(text: TextIO) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and its cells in the order of `_REQUIRED` and `_OPTIONAL`."""
    start, separator, header = _find_header(text)
    # An absent optional column reads the empty cell that is appended to each row.
    columns = [header.index(name) if name in header else -1 for name in _REQUIRED + _OPTIONAL]
    width = max(index for index, name in enumerate(header, 1) if name)
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            line = start + reader.line_num
            if not "".join(cells).strip():
                continue
            if not width <= len(cells) <= len(header) or "".join(cells[width:]).strip():
                raise PhisicalError(f"line {line} has {len(cells)} cells, but the header on line {start} has {width}")
            cells.append("")
            record = [cells[column].strip() for column in columns]
            if record[0].lower() != "residue":  # tables joined end to end repeat their header
                yield line, record
    except csv.Error as error:
        raise PhisicalError(f"line {start + reader.line_num}: {error}") from None


def _find_header(text: TextIO) -> tuple[int, str, list[str]]:
    """The first line that names the columns, below any titles: its number, its separator and its names."""
    for number, line in enumerate(text, 1):
        if len(set(re.findall(r"\w+", line.lower())).intersection(_REQUIRED)) < 3:
            continue
        try:
            separator = csv.Sniffer().sniff(line, _SEPARATORS).delimiter
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            continue
        names = [cell.strip().lower() for cell in cells]
        if len(set(names).intersection(_REQUIRED)) < 3:  # a title that mentions them
            continue
        if missing := [name for name in _REQUIRED if name not in names]:
            raise PhisicalError(f"line {number}: the header has no column {', '.join(missing)}")
        if twice := [name for name in _REQUIRED + _OPTIONAL if names.count(name) > 1]:
            raise PhisicalError(f"line {number}: the header has two columns named {twice[0]}")
        return number, separator, names
    raise PhisicalError(
        f"no line names the columns {', '.join(_REQUIRED)}: give a CSV table in UTF-8 "
        "(named *.gz if gzipped) or a folder of structures"
    )


def _collect(path: Path, records: Iterator[tuple[int, list[str]]]) -> TrainingSet:
    restypes, values = array("b"), array("f")
    chains: set[tuple[str, str]] = set()
    counts: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for line, (name, prepro, *cells, source, entry, chain, altloc, category, check, swapped, note) in records:
        residue = name.upper()
        reason = _reason_to_leave_out(residue, altloc, category, check)
        if not (reason := reason or _methyls(residue, category, swapped, note, line)):
            angles = [_angle(cell, term, line) for cell, term in zip(cells, TERMS, strict=True)]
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
    if altloc.lower() not in _ABSENT:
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


def _number(cell: str) -> float:
    """NaN if absent, infinite if unreadable. No value reaches 1,000, so a comma can only be a decimal one."""
    if cell.lower() in _ABSENT:
        return math.nan
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.inf


def _angle(cell: str, term: str, line: int) -> float:
    if abs(degrees := _number(cell)) > 360:
        raise PhisicalError(f"line {line}: {term} must be empty or from -360 to 360 degrees, not {cell!r}")
    return degrees


def _yes_or_no(cell: str, column: str, line: int) -> float:
    value = _YES_OR_NO[cell.lower()] if cell.lower() in _YES_OR_NO else _number(cell)
    if value not in (0, 1) and not math.isnan(value):
        raise PhisicalError(f"line {line}: {column} must be 1, 0, true, false or empty, not {cell!r}")
    return value
