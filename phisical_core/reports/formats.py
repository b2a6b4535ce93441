"""The report formats. Each structure is rendered on its own, so that a batch can stream them."""

import csv
import io
import json
import re
from collections.abc import Iterable
from typing import Any, TextIO

from ..errors import PhisicalError
from ..files import PathLike, suffix_of, writing_text
from ..result import FIELDS, FIGURES, LATER_FIGURES, FullResult, figures
from .problems import COOT_OPENING, coot_list, copy_records
from .text import WORST, report_text

FORMATS = ("text", "json", "csv", "html", "summary", "coot")
_SUFFIXES = {".txt": "text", ".json": "json", ".csv": "csv", ".html": "html", ".htm": "html", ".py": "coot"}
# What a spreadsheet would run as a formula. A lone sign, such as a chain named "-", is harmless.
_FORMULA = re.compile(r"[=+\-@\t\r].", re.DOTALL)
_YES_OR_NO = [name for name, field in FIELDS.items() if field.type is bool]
_USERS_FIELDS = [
    f"{prefix}{name}"
    for prefix in ("", "before_")
    for name in ("segment", "chain", "residue", "note", "comment", "copies")
]
_SUMMARY_COLUMNS = (*(name for name in FIGURES if name not in LATER_FIGURES), "program", "models", *LATER_FIGURES)


def format_of(path: PathLike) -> str | None:
    """The format that a file name implies."""
    return _SUFFIXES.get(suffix_of(path))


def render(result: FullResult, form: str, worst: int = WORST) -> str:
    """One structure's part of a report."""
    if form == "text":
        return report_text(result, worst)
    if form == "coot":
        return coot_list(result)
    source = valid_text(result.source)
    if form == "json":
        content = {"source": source, "summary": result.summary(), "residues": result.records()}
        content |= {"copies": copies} if (copies := copy_records(result)) else {}
        return json.dumps(content | ({"ensemble": result.share_records(result.shares)} if result.shares else {}))
    if form == "csv":
        return csv_rows(result.records(), _inert(source))
    if form == "summary":
        summary = result.summary()
        return csv_text([(_inert(source), *map((summary["version"] | figures(summary)).get, _SUMMARY_COLUMNS))])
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
        "csv": (csv_text([("source", *FIELDS)]), "", ""),
        "summary": (csv_text([("source", *_SUMMARY_COLUMNS)]), "", ""),
        "coot": (COOT_OPENING, "", ""),
    }[form]
    stream.write(opening)
    for index, part in enumerate(parts):
        stream.write(between * bool(index) + part)
        stream.flush()
    stream.write(closing)


def save_report(parts: Iterable[str], form: str, path: PathLike) -> None:
    with writing_text(path) as file:
        write_report(parts, form, file)


def save_results(results: Iterable[FullResult], path: PathLike) -> None:
    """Save in the format that the file's name implies."""
    if not (form := format_of(path)):
        raise PhisicalError(
            f"cannot tell the format of {path}: end its name in .txt, .json, .csv, .html, or .py for Coot"
        )
    save_report((render(result, form, len(result)) for result in results), form, path)


def valid_text(name: str) -> str:
    """A file name that is not UTF-8 has lone surrogates, which strict readers of JSON refuse."""
    return name.encode(errors="backslashreplace").decode()


def csv_rows(records: list[dict[str, Any]], *first: str) -> str:
    """A line for each record, after the `first` cells. The records are changed to what the cells hold."""
    if not records:
        return ""
    texts, flags = ([name for name in names if name in records[0]] for names in (_USERS_FIELDS, _YES_OR_NO))
    for record in records:
        for name in texts:
            record[name] = _inert(record[name])
        for name in flags:
            record[name] = None if record[name] is None else int(record[name])
    return csv_text([*first, *record.values()] for record in records)


def _inert(text: str) -> str:
    return "'" + text if text and _FORMULA.match(text) else text


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
