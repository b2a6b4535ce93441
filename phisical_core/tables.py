"""Reading a table with named columns, also after a spreadsheet has saved it."""

import csv
import gzip
import math
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from .errors import PhisicalError

_SEPARATORS = ",;\t|"
_ABSENT = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}
_NAMES_IN_A_HEADER = 3  # a line with fewer of the required names is a title


@contextmanager
def open_table(
    path: Path, required: Sequence[str], optional: Sequence[str], otherwise: str = ""
) -> Iterator[Iterator[tuple[int, list[str]]]]:
    """Yield each row's line number and its cells, in the order of `required` and `optional`.

    The table is gzipped if its name ends in .gz. A `PhisicalError` from the block gets the file's name. `otherwise` is
    what the user could give in place of a table.
    """
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace", newline="") as text:
            yield _records(text, required, optional, otherwise)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise PhisicalError(f"{path}: the gzip data is truncated or damaged") from None
    except OSError as error:
        raise PhisicalError(f"{path}: cannot read the table: {error.strerror or error}") from None
    except PhisicalError as error:
        raise PhisicalError(f"{path}: {error}") from None


def is_absent(cell: str) -> bool:
    return cell.lower() in _ABSENT


def read_number(cell: str) -> float:
    """NaN if absent, infinite if unreadable. For values under 1,000, in which a comma can only be a decimal one."""
    if is_absent(cell):
        return math.nan
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.inf


def read_angle(cell: str, term: str, line: int) -> float:
    """In degrees, or NaN if absent. `term` and `line` name the cell in an error."""
    if abs(degrees := read_number(cell)) > 360:
        raise PhisicalError(f"line {line}: {term} must be empty or from -360 to 360 degrees, not {cell!r}")
    return degrees


def _records(
    text: TextIO, required: Sequence[str], optional: Sequence[str], otherwise: str
) -> Iterator[tuple[int, list[str]]]:
    start, separator, header = _find_header(text, required, optional, otherwise)
    # An absent optional column reads the empty cell that is appended to each row.
    columns = [header.index(name) if name in header else -1 for name in (*required, *optional)]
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
            if record[0].lower() != required[0]:  # tables joined end to end repeat their header
                yield line, record
    except csv.Error as error:
        raise PhisicalError(f"line {start + reader.line_num}: {error}") from None


def _find_header(
    text: TextIO, required: Sequence[str], optional: Sequence[str], otherwise: str
) -> tuple[int, str, list[str]]:
    """The first line that names the columns, below any titles: its number, its separator and its names."""
    least = min(_NAMES_IN_A_HEADER, len(required) - 1)  # so that one missing column is named
    for number, line in enumerate(text, 1):
        if len(set(re.findall(r"\w+", line.lower())).intersection(required)) < least:
            continue
        try:
            separator = csv.Sniffer().sniff(line, _SEPARATORS).delimiter
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            continue
        names = [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]
        if len(set(names).intersection(required)) < least:  # a title that mentions them
            continue
        if missing := [name for name in required if name not in names]:
            raise PhisicalError(f"line {number}: the header has no column {', '.join(missing)}")
        if twice := [name for name in (*required, *optional) if names.count(name) > 1]:
            raise PhisicalError(f"line {number}: the header has two columns named {twice[0]}")
        return number, separator, names
    raise PhisicalError(
        f"no line names the columns {', '.join(required)}: give a CSV table in UTF-8 "
        f"(named *.gz if gzipped){otherwise and f' or {otherwise}'}"
    )
