"""The text report: a summary, the worst problems, a block for a paper. Our own words are ASCII, for any console."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from ..result import FullResult, figures
from ..verdicts import shown_bits
from ..wording import (
    NOT_MOLPROBITY,
    bit_range,
    cautions,
    counted,
    coverage,
    geometry_counts,
    judged_by,
    many_structures,
    mistake_counts,
    odds,
    printable,
    verdict,
)
from .problems import listed_rows, problems_table, remarks
from .tables import MOST_SUMMARIES, models_table, paper_table, parts_table, shares_table, structures_table, text_table

WORST = 20
_FIRST_MISTAKES = 3
_MOST_MODELS = 50  # that get a line each

_OVERVIEW = ("residues", "mistakes", "outlier", "outlier_percent", "favored_percent", "backbone_z", "sidechain_z")


def report_text(result: FullResult, worst: int = WORST, summary: dict[str, Any] | None = None) -> str:
    """`summary` is the result's, if it is at hand."""
    summary = summary or result.summary()
    lines = [f"{printable(result.source)}: {coverage(summary)}"]
    if not summary["scored"]:
        return "\n".join([*lines, *map(printable, cautions(summary))]) + "\n"
    lines += [mistake_counts(summary), geometry_counts(summary), *map(printable, cautions(summary))]
    lines += [f"Verdict: {judged_by(summary)}", "", *text_table(shares_table(summary), "<>>>")]
    lines += ["", *text_table(parts_table(summary), "<>>>>>")]
    if 1 < len(summary["models"]) <= _MOST_MODELS:
        lines += ["", *text_table(models_table(summary), ">" * 7)]
    if worst and len(rows := listed_rows(result)):
        table, alignment = problems_table(result, rows[:worst])
        lines += ["", _heading(len(table) - 1, len(rows), len(summary["models"]))]
        lines += text_table([tuple(map(printable, line)) for line in table], alignment)
        for row in rows[:worst][result.named[rows[:worst]]].tolist():
            if more := _closer_look(result, row):
                lines += ["", printable(f"{result.label(row)}: {result.mistake_sentences([row])[0]}."), *more]
    return "\n".join([*lines, "", "For a paper:", *text_table(paper_table(summary), "<<"), NOT_MOLPROBITY]) + "\n"


def _heading(shown: int, total: int, models: int) -> str:
    if models == 1:
        return f"Worst {shown} of {counted(total, 'problem')}, named mistakes first:"
    return f"Worst {shown} of {counted(total, 'residue')}, by the share of the {models:,} models that have a problem:"


def brief(result: FullResult) -> str:
    """The summary in a few lines, with the likeliest mistakes."""
    summary = result.summary()
    basis = f", by query {summary['query']}" if summary["query"] else ""
    lines = [f"{printable(result.source)}: {coverage(summary)}{basis}"]
    if summary["scored"]:
        rows = result.worklist[result.named[result.worklist]][:_FIRST_MISTAKES]
        named = zip(map(result.label_with_copies, rows), result.mistake_sentences(rows), strict=True)
        lines += [f"  {mistake_counts(summary)}", *(printable(f"    {label}: {text}") for label, text in named)]
        parts = (f"{count} {name} ({share}, expect {usual})" for name, count, share, usual in shares_table(summary)[1:])
        lines.append("  " + ", ".join(parts))
    lines += [f"  {printable(line)}" for line in cautions(summary, most=2)]
    return "\n".join(lines)


def briefs(results: Sequence[FullResult]) -> list[str]:
    """One for each structure; or for many, one table."""
    if len(results) <= MOST_SUMMARIES:
        return [brief(result) for result in results]
    lines = text_table([tuple(map(printable, line)) for line in structures_table(results)], "<>>>>>><")
    return ["\n".join([many_structures(len(results), results[0].criteria.query), *lines])]


def describe(result: FullResult, row: int, more: str = "") -> str:
    """One residue: its verdict, why, and `more`. A list of repairs that has been worked out has the last word."""
    record = result.answered(row)
    line = f"{result.source} {result.label(row)}: {verdict(record['category'], record['borderline'])}"
    if record["check"] and not result.criteria.checks[record["check"]].graded:
        line += f", by {record['check']}"
    elif record["bits"] is not None:
        spread = bit_range(record["bits_low"], record["bits_high"])
        line += f", {shown_bits(record['bits'])} bits ({spread}; {odds(record['bits'])}) by {record['check']}"
    if record["reviewed"]:
        line += ", reviewed" + f" ({record['comment']})" * bool(record["comment"])
    (why,) = remarks(result, np.array([row]), [record])
    return "\n".join([printable(f"{line}. {why}".strip()) + more, *_closer_look(result, row)])


def _closer_look(result: FullResult, row: int) -> list[str]:
    """Indented lines on a mistake that has to be rebuilt."""
    return [f"  {printable(line)}" for line in (*result.comparison(row), result.second_opinion(row)) if line]


def overview_cells(summary: dict[str, Any]) -> tuple[str, ...]:
    """The main columns of `--format summary`."""
    flat = figures(summary)
    values = (flat[name] for name in _OVERVIEW)
    return tuple(
        "-" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value) for value in values
    )


def with_overview(reports: Iterable[tuple[str, tuple[str, ...], str]], sources: Iterable[str]) -> Iterator[str]:
    """Many structures: a line for each, which `sort` can sort, and then their reports, which wait on disk.

    `reports` gives each one's source, cells and text.
    """
    width = max(len(printable(source)) for source in ("source", *sources))

    def line(source: str, cells: Iterable[str]) -> str:
        padded = (cell.rjust(len(name)) for cell, name in zip(cells, _OVERVIEW, strict=True))
        return "  ".join([printable(source).ljust(width), *padded]) + "\n"

    yield line("source", _OVERVIEW)
    with TemporaryFile("w+", encoding="utf-8") as waiting:
        for source, cells, report in reports:
            waiting.write("\n" + report)
            yield line(source, cells)
        waiting.seek(0)
        yield from iter(partial(waiting.read, 1 << 16), "")
