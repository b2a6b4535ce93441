"""The report formats. Each structure is rendered on its own, so that a batch can stream them."""

import csv
import io
import json
import re
from collections.abc import Iterable
from typing import Any, TextIO

from ..errors import PhisicalError
from ..files import PathLike, suffix_of, writing_text
from ..result import FIELDS, Result
from .text import WORST, report_text

FORMATS = ("text", "json", "csv", "html")
_SUFFIXES = {".txt": "text", ".json": "json", ".csv": "csv", ".html": "html", ".htm": "html"}
# What a spreadsheet would run as a formula. A lone sign, such as a chain named "-", is harmless.
_FORMULA = re.compile(r"[=+\-@\t\r].", re.DOTALL)
_YES_OR_NO = [name for name, field in FIELDS.items() if field.type is bool]
_USERS_FIELDS = ("segment", "chain", "residue", "note", "comment")


def format_of(path: PathLike) -> str | None:
    """The format that a file name implies."""
    return _SUFFIXES.get(suffix_of(path))


def render(result: Result, form: str, worst: int = WORST) -> str:
    """One structure's part of a report."""
    if form == "text":
        return report_text(result, worst)
    # A name that is not UTF-8 has lone surrogates, which strict readers of JSON refuse.
    source = result.source.encode(errors="backslashreplace").decode()
    if form == "json":
        return json.dumps({"source": source, "summary": result.summary(), "residues": result.records()})
    if form == "csv":
        source = _inert(source)
        return _csv([source, *_cells(record)] for record in result.records())
    from .html import section

    return section(result)


def render_failure(source: str, message: str, form: str) -> list[str]:
    """The parts of a report for a file that could not be checked. Only a page has one: it is read far from stderr."""
    if form != "html":
        return []
    from .html import failure

    return [failure(source, message)]


def write_report(parts: Iterable[str], form: str, stream: TextIO) -> None:
    """Join rendered parts into a whole report, as they come."""
    if form == "html":
        from .html import write_page

        write_page(parts, stream)
        return
    opening, between, closing = {
        "text": ("", "\n", ""),
        "json": ('{"structures": [\n', ",\n", "\n]}\n"),
        "csv": (_csv([("source", *FIELDS)]), "", ""),
    }[form]
    stream.write(opening)
    for index, part in enumerate(parts):
        stream.write(between * bool(index) + part)
        stream.flush()
    stream.write(closing)


def save_report(parts: Iterable[str], form: str, path: PathLike) -> None:
    with writing_text(path) as file:
        write_report(parts, form, file)


def save_results(results: Iterable[Result], path: PathLike) -> None:
    """Save in the format that the file's name implies."""
    if not (form := format_of(path)):
        raise PhisicalError(f"cannot tell the format of {path}: end its name in .txt, .json, .csv or .html")
    save_report((render(result, form, len(result)) for result in results), form, path)


def _cells(record: dict[str, Any]) -> Iterable[Any]:
    for name in _USERS_FIELDS:
        record[name] = _inert(record[name])
    for name in _YES_OR_NO:
        record[name] = None if record[name] is None else int(record[name])
    return record.values()


def _inert(text: str) -> str:
    return "'" + text if text and _FORMULA.match(text) else text


def _csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
