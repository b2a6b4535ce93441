"""From round to round: a comparison as text, JSON, CSV and HTML, and the list of a structure's marks."""

import json
from collections.abc import Iterator
from typing import Any

from ..errors import PhisicalError
from ..files import PathLike, writing_text
from ..result import COMPARISON_FIELDS, FIGURES, REMOVED, Comparison, FullResult
from ..structure import Label
from ..verdicts import shown_bits
from ..wording import counted, listing, printable, remark, with_symbols
from .formats import csv_rows, csv_text, format_of, valid_text
from .tables import text_table
from .text import WORST

COMPARISON_FORMATS = ("text", "json", "csv", "html")
_TITLES = {
    "new": "New problems",
    "remains": "Problems that remain",
    "fixed": "Fixed",
    "removed": "Gone with their atoms, and so not counted as fixed",
}
_HEADING = ("residue", "before", "after", "problem")
_TERMS = {
    "problem": "A residue that is an outlier, or has a named mistake. It counts once, even if it is both.",
    "fixed": "A problem in the earlier model, and none in the later.",
    "new": "A problem in the later model, and none in the earlier.",
    "remains": "A problem in both, though perhaps not the same one.",
    "gone": "A problem whose atoms were deleted. That mends nothing.",
    "matched": "Found in both models, by sequence and geometry, whatever their chain names and numbers.",
    "lapsed": "A residue was marked, as real or to fix later, but has changed since, so it needs another look.",
    "expected mistakes": "The sum of all residues’ chances of a mistake, named or not.",
}
_SHARED_TERMS = ("mistake", "bits", "outlier", "allowed", "favored", "Z")
_COLORS = {"fixed": "favored", "new": "outlier", "remains": "allowed"}


def marks_table(result: FullResult) -> list[tuple[str, ...]]:
    """Each mark of this protein: its residue as this model names it, whether it holds, and its comment."""
    review = result.review
    lines: dict[str, tuple[str, ...]] = {}
    # In an ensemble, a mark that holds in any model is listed once, as holding.
    for row in sorted(review.marks, key=lambda row: (row in review.lapsed, row)):
        state = f"lapsed: {review.lapsed[row]}" if row in review.lapsed else "holds"
        state += " (fix later)" * review.marks[row].later
        name = str(result.label(row))
        lines.setdefault(name, (name, state, review.marks[row].comment))
    lost = dict.fromkeys((str(mark), "not in this model", mark.comment) for mark in review.lost)
    return [tuple(map(printable, line)) for line in (*lines.values(), *lost)]


def marks_text(result: FullResult) -> str:
    table, foreign = marks_table(result), len(result.review.foreign)
    lines = text_table([("residue", "mark", "comment"), *table], "<<<") if table else []
    return "\n".join([*lines, *[f"{counted(foreign, 'mark')} of other proteins"] * bool(foreign)]) or "no marks"


def render_comparison(comparison: Comparison, form: str, worst: int | None = None) -> str:
    """The whole report, in one of `COMPARISON_FORMATS`. `worst` limits each list of the text."""
    if form == "text":
        return comparison_text(comparison, worst)
    if form == "html":
        return _html(comparison)
    if form == "csv":
        return csv_text([COMPARISON_FIELDS]) + csv_rows(comparison.records(_TITLES))
    summary = comparison.summary()
    summary |= {side: valid_text(summary[side]) for side in ("before", "after")}
    return (
        json.dumps({"summary": summary, "residues": comparison.records(), "removed": comparison.records([REMOVED])})
        + "\n"
    )


def save_comparison(comparison: Comparison, path: PathLike) -> None:
    """Save in the format that the file's name implies."""
    if (form := format_of(path)) not in COMPARISON_FORMATS:
        raise PhisicalError(f"cannot tell the format of {path}: end its name in .txt, .json, .csv or .html")
    report = render_comparison(comparison, str(form))
    with writing_text(path) as file:
        file.write(report)


def comparison_text(comparison: Comparison, worst: int | None = WORST) -> str:
    summary = comparison.summary()
    lines = [printable(f"{summary['before']} -> {summary['after']}: {outcome(summary)}")]
    lines += [progress(summary), *map(printable, matching(summary, 8)), "", *text_table(changes_table(summary), "<>>>")]
    lines += ["", *text_table(figures_table(summary), "<>>>")]
    for _, title, cells in comparison_lists(comparison, summary, worst):
        lines += ["", f"{title}:", *text_table([_HEADING, *cells], "<<<<")]
    return "\n".join(lines) + "\n"


def comparison_lists(
    comparison: Comparison, summary: dict[str, Any], worst: int | None
) -> Iterator[tuple[str, str, list[tuple[str, ...]]]]:
    """Each change that any residue has, its title, and for the worst: the residue, before, after and the problem."""
    for change, title in _TITLES.items():
        if records := comparison.records([change], worst):
            count = f"{len(records):,} of " * (len(records) < summary[change]) + f"{summary[change]:,}"
            yield change, f"{title} ({count})", [tuple(map(printable, _cells(record))) for record in records]


def outcome(summary: dict[str, Any]) -> str:
    removed = f", {summary['removed']:,} removed" * bool(summary["removed"])
    return f"{summary['fixed']:,} fixed, {summary['new']:,} new, {summary['remains']:,} remaining{removed}"


def progress(summary: dict[str, Any]) -> str:
    """Whether the model got better, in a sentence. Problems that went with their atoms count for neither side."""
    if not summary["matched"]:
        return "The two models have no residue in common"
    before, after = (summary["remains"] + summary[change] for change in ("fixed", "new"))
    if before == after:
        return f"No better and no worse: {counted(after, 'residue')} with a problem, before and after"
    word, moved = ("Better", "fell") if after < before else ("Worse", "rose")
    return f"{word}: the residues with a problem {moved} from {before:,} to {after:,}"


def matching(summary: dict[str, Any], most: int | None = None) -> list[str]:
    """How many residues were matched, and which were not."""
    lines = [
        f"{counted(summary['matched'], 'residue')} matched" + ": are these the same protein?" * (not summary["matched"])
    ]
    for side, names in summary["unmatched"].items():
        if names:
            lines.append(f"{counted(len(names), 'residue')} only in {summary[side]}: {listing(names, most)}")
    return lines


def changes_table(summary: dict[str, Any]) -> list[tuple[str, ...]]:
    restypes = {"named mistakes": summary["mistakes"], "outliers": summary["outliers"], "either": summary}
    rows = ((name, *(f"{counts[change]:,}" for change in _COLORS)) for name, counts in restypes.items())
    return [("residues", "fixed", "new", "remain"), *rows]


def figures_table(summary: dict[str, Any]) -> list[tuple[str, ...]]:
    def shown(value: float | None, sign: str = "") -> str:
        return (
            "-" if value is None else format(value, f"{sign * bool(value)},{'d' if isinstance(value, int) else '.2f'}")
        )

    rows = (
        (FIGURES[name], shown(each["before"]), shown(each["after"]), shown(each["change"], "+"))
        for name, each in summary["figures"].items()
    )
    return [("", "before", "after", "change"), *rows]


def _cells(record: dict[str, Any], on_page: bool = False) -> tuple[str, ...]:
    """Under `_HEADING`. On a page, our own words get their symbols."""
    now, then = (Label(*(record[prefix + name] for name in Label._fields)) for prefix in ("", "before_"))
    name = f"{now} (was {then})" if then.number is not None and then.key != now.key else str(now)
    why = record["why"]
    if record["change"] not in ("new", "remains"):
        past = record["before_mistake"] or f"an outlier by the {record['before_check']} check"
        why = f"{'No longer a problem' if record['change'] == 'fixed' else 'Gone'}. Was: {past}."
    why = remark({"why": why, "note": record["note"]})
    comment = f": {record['comment']}" * bool(record["comment"])
    state = "reviewed" if record["reviewed"] else "to fix later" if record["later"] else "its comment" * bool(comment)
    mark = f" ({state}{comment})" * bool(state)
    return (
        name,
        _state(record, "before_", " bits" * on_page),
        _state(record, "", " bits" * on_page),
        (with_symbols(why) if on_page else why) + mark,
    )


def _state(record: dict[str, Any], prefix: str, unit: str) -> str:
    bits = record[f"{prefix}bits"]
    verdict = record[f"{prefix}category"] + ("" if bits is None else f" {shown_bits(bits)}{unit}")
    return ", ".join(filter(None, (record[f"{prefix}mistake"], verdict))) or "-"


def _html(comparison: Comparison) -> str:
    from . import page
    from .html_summary import TERMS

    summary = comparison.summary()
    cards = (
        page.card(
            color,
            f"{summary[change]:,}",
            "remain" if change == "remains" else change,
            f"{summary['mistakes'][change]:,} as a named mistake, {summary['outliers'][change]:,} as an outlier",
        )
        for change, color in _COLORS.items()
    )
    parts = [
        page.opening(f"{summary['before']} → {summary['after']}", ["comparison.css"]),
        f"<p class=progress>{page.text(progress(summary))}.</p>",
        "<p>A problem is a residue with very unlikely angles (an <i>outlier</i>), or one that is probably built "
        "wrongly (a <i>named mistake</i>), or both. More bits are better. "
        "<a href=#glossary>What the words mean</a></p>",
        f"<div class=cards>{''.join(cards)}</div>",
    ]
    parts += [f"<p>{page.text(line)}</p>" for line in matching(summary, 200)]
    for change, title in _TITLES.items():
        if records := comparison.records([change]):
            table = page.table([_HEADING, *(_cells(record, on_page=True) for record in records)], "<<<<")
            parts.append(f"<h3>{title} ({len(records):,})</h3><div class=changes>{table}</div>")
    parts += ["<h3>The whole model</h3>", page.table(figures_table(summary), "<>>>")]
    parts.append(page.glossary(_TERMS | {term: TERMS[term] for term in _SHARED_TERMS}))
    return "\n".join([*parts, page.closing()])
