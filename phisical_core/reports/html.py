"""The HTML report: one page, with a section for each structure.

Sections are rendered apart, as lines of text, and `write_page` joins them as they come. Their summaries are plain HTML.
The scripts in assets/ add the contents, the overview plots' dots and the table of residues.
"""

import json
import re
from collections.abc import Iterable, Iterator
from html import unescape
from itertools import chain, islice
from pathlib import PurePath
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from ..plots import MOST_RINGS, Chart, Gallery, backbone_chart, chart_frame, chart_points, sequence_chart
from ..result import FullResult
from .html_residues import look_closer, residue_data, table_rows
from .html_summary import GLOSSARY, INTRODUCTION, contents_entry, leading_mistakes, summary_html
from .page import closing, data_script, opening, text

_SCRIPTS = ("dom.js", "search.js", "filters.js", "details.js", "residues.js", "charts.js", "visits.js", "report.js")
_NAME = re.compile(r'<section data-name="([^"]*)"')
_TEMPLATE = re.compile(r'<template id="([^"]*)">.*\n')


def section(result: FullResult) -> str:
    """One structure's part of the page."""
    summary, rows, gallery = result.summary(), table_rows(result), Gallery(result)
    charts = [backbone_chart(result), sequence_chart(result)] if summary["scored"] else []
    place = np.zeros(len(result.bits), int)
    place[rows] = np.arange(len(rows))
    leading = leading_mistakes(result)
    answered = look_closer(result, leading)
    data = {
        "charts": [_dots(chart, place) for chart in charts],
        **residue_data(result, rows, gallery, answered),
    }
    figures = "".join(
        f"<figure><figcaption>{text(chart.title)}</figcaption>{chart_frame(chart)}<small>{text(chart.key)}</small></figure>"
        for chart in charts
    )
    words = summary_html(result, summary, place, leading, answered)
    body = f"{words}\n<div class=charts>{figures}</div>\n{data_script(data)}"
    templates = "".join(f'<template id="{name}">{markup}</template>\n' for name, markup in gallery.shared.items())
    contents = text(json.dumps(contents_entry(result, summary)))
    return _section(result.source, f'class=structure data-contents="{contents}"', body) + templates


def failure(source: str, message: str) -> str:
    """The part of a file that could not be checked."""
    reason = text(message.removeprefix(f"{source}: "))
    return _section(source, "class=failed", f"<p class=failure><b>Not checked:</b> {reason}</p>")


def write_page(parts: Iterable[str], stream: TextIO) -> None:
    """The page is named after its first structure."""
    parts = iter(parts)
    first = list(islice(parts, 2))
    names = [unescape(match[1]) for part in first if (match := _NAME.match(part))] or ["No structures"]
    stream.write(opening(names[0] + " and other files" * (len(names) > 1), ["report.css", "plots.css"]) + INTRODUCTION)
    for part in _without_repeated_templates(chain(first, parts)):
        stream.write(part)
        stream.flush()
    stream.write(GLOSSARY + closing(_SCRIPTS))


def _section(source: str, attributes: str, body: str) -> str:
    name = text(PurePath(source).name or source)
    bare = " class=bare" * (name == text(source))  # then it adds nothing to the heading of a page of one structure
    return f'<section data-name="{name}" {attributes}><h2{bare}>{text(source)}</h2>\n{body}</section>\n'


def _dots(chart: Chart, place: NDArray) -> dict[str, Any]:
    """`place` is each row's place in the table's data."""
    x, y = chart_points(chart).T.tolist()
    dots = {"rows": place[chart.rows], "category": chart.category, "shape": chart.shape}
    dots["ringed"] = chart.ringed
    return {"x": x, "y": y, "mostRings": MOST_RINGS, **{name: values.tolist() for name, values in dots.items()}}


def _without_repeated_templates(parts: Iterable[str]) -> Iterator[str]:
    """Each section brings the plots of its amino acids. The page needs them once."""
    seen: set[str] = set()

    def once(template: re.Match) -> str:
        new = template[1] not in seen
        seen.add(template[1])
        return template[0] * new

    return (_TEMPLATE.sub(once, part) for part in parts)
