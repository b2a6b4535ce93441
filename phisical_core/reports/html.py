"""The HTML report: one page that needs nothing else."""

import io
import json
from html import escape
from pathlib import Path
from typing import Any

from .. import __version__
from ..palette import CATEGORY_COLORS
from ..plots.field import BOUNDARIES, LEVELS, Field
from ..plots.overview import overview_figure
from ..plots.svg import data_uri, field_svg
from ..plots.views import explaining_views
from ..repair import CAUTION
from ..result import Result
from ..verdicts import OUTLIER, shown_bits
from ..wording import NOT_MOLPROBITY, bit_range, cautions, coverage, judged_by, remark, verdict, with_symbols
from .tables import html_table, models_table, shares_table

# Beyond this many outliers, a plot has only the outlier and favored lines: the rest would take tens of megabytes.
FULLY_CONTOURED = 200

_HERE = Path(__file__).parent


def page() -> tuple[str, str, str]:
    """What goes before, between and after the sections."""
    style, script = ((_HERE / name).read_text("utf-8") for name in ("report.css", "report.js"))
    colors = "".join(f".{name}{{--color:{color}}}" for name, color in CATEGORY_COLORS.items())
    opening = (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">\n'
        f"<title>PhiSiCal report</title><style>{style}{colors}</style>\n<h1>PhiSiCal report</h1>\n"
        "<p>Bits are log<sub>2</sub> of how much likelier a conformation is than angles picked at random. "
        f"Below −4 a residue is an outlier, and from 0 it is favored. {CAUTION.split('.')[0]}.</p>\n"
    )
    return opening, "\n", f"<footer>PhiSiCal {__version__}</footer><script>{script}</script></html>\n"


def section(result: Result) -> str:
    summary = result.summary()
    parts = [f"<section><h2>{escape(result.source)}</h2><p>{escape(coverage(summary))}.</p>"]
    parts += [f"<p>{escape(line)}.</p>" for line in cautions(summary)]
    if summary["scored"]:
        png = io.BytesIO()
        overview_figure(result).savefig(png, format="png", dpi=130)
        parts += [_shares(summary), f'<img alt="The φ/ψ plot, and bits along the sequence" src="{data_uri(png)}">']
    frames: dict[str, str] = {}
    rows = result.worst_first(result.rows)
    ensemble = len(summary["models"]) > 1
    table = [
        [row, record["category"], _plots(result, row, rank, frames), *_cells(str(result.label(row)), record, ensemble)]
        for rank, (row, record) in enumerate(zip(rows.tolist(), result.records(rows), strict=True))
    ]
    # The page builds its table from this, a screenful at a time, which keeps a ribosome usable.
    data = json.dumps({"frames": frames, "rows": table}, ensure_ascii=False, separators=(",", ":"))
    data = data.replace("<", "\\u003c")
    return "\n".join([*parts, f'<script type="application/json">{data}</script></section>'])


def _shares(summary: dict[str, Any]) -> str:
    tables = html_table(shares_table(summary))
    if len(summary["models"]) > 1:
        tables += f"<details><summary>By model</summary>{html_table(models_table(summary))}</details>"
    return f"{tables}<p>Verdict: {escape(with_symbols(judged_by(summary)))}. {escape(NOT_MOLPROBITY)}</p>"


def _plots(result: Result, row: int, rank: int, frames: dict[str, str]) -> list[tuple[str, str, str]]:
    """One for each check that makes the row an outlier."""
    if result.category[row] != OUTLIER:
        return []
    levels = LEVELS if rank < FULLY_CONTOURED else BOUNDARIES
    return [field_svg(Field(result, row, view), frames, levels) for view in explaining_views(result, row)]


def _cells(label: str, record: dict[str, Any], ensemble: bool) -> list:
    """Under the columns that report.js names."""
    return [
        label + f" model {record['model']}" * ensemble,
        None if record["bits"] is None else float(shown_bits(record["bits"])),
        "" if record["bits"] is None else bit_range(record["bits_low"], record["bits_high"]),
        verdict(record["category"], record["borderline"]),
        record["check"],
        record["rotamer"],
        with_symbols(remark(record)),
    ]
