"""The words and figures of the HTML report: each structure's summary, and how to read the page."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kinds import KINDS
from ..result import CONFIDENT_FROM, FullResult
from ..verdicts import CHECKS, FAVORED_FROM, OUTLIER_BELOW
from ..wording import (
    NOT_MOLPROBITY,
    cautions,
    counted,
    coverage,
    geometry_counts,
    percent,
    with_symbols,
    z_score,
)
from .html_residues import MOST_CURES
from .page import card, glossary, table, text
from .problems import listed_rows
from .tables import models_table, paper_table, parts_table

_OUTLIER, _FAVORED = (f"{bits:g}".replace("-", "−") for bits in (OUTLIER_BELOW, FAVORED_FROM))
_LENGTH = re.compile(r"(?<=\.\d\d) A(?=;|$)")  # as the ASCII wording has it
_MOST_LISTED = 5
_Z_TITLES = {"backbone": "backbone", "sidechain": "side-chain"}
TERMS = {
    "mistake": f"A {' or '.join(kind.noun for kind in KINDS)} that is likelier than not to be built wrongly. "
    "Its chance weighs the alternatives in their surroundings, and never alters the bits.",
    "cure": "What a closer look finds likelier than what is built, once each alternative is refined. Where there is "
    "one, the chance is that look’s. It may also clear a residue that was named.",
    "bits": "log₂ of how much likelier a conformation is than angles picked at random. Each bit is a factor of two.",
    "outlier": f"Below {_OUTLIER} bits: rare, which is not always wrong. Look at the map.",
    "allowed": f"From {_OUTLIER} bits to below {_FAVORED}.",
    "favored": f"From {_FAVORED} bits.",
    "range": "The lowest and highest bits when the angles are nudged, by the step that the summary gives.",
    "borderline": "The range spans two categories, so a small change of the model would change the verdict.",
    "check": "A residue takes the bits of its least likely part. The parts are "
    + "; ".join(f"{check.name} ({with_symbols(check.judges)})" for check in CHECKS)
    + ".",
    "conformers": "Each alternate conformer has a row. Counts take a residue once, by its worst conformer.",
    "D-residues": "They are scored and drawn as their mirror images. Their rows give the angles as measured.",
    "if sound": "The share expected of a sound structure of the same amino acids.",
    "Z": "How far the mean bits lie from those of sound structures, in standard deviations. Lower is worse.",
    "fit": "With a map: the density at the atoms, from 0 (as in empty space) to 1 (as on the main chain nearby). "
    "A good fit does not clear a named mistake, which refinement has pulled into the density.",
    "unconfident": f"In a predicted model, under pLDDT {CONFIDENT_FROM}. It keeps its verdict, but is not named as a "
    "mistake, and comes last.",
    "reviewed": "Marked as looked at, and real. It keeps its verdict, and goes after the other problems.",
    "later": "Marked as wrong, to be fixed later. It counts like any other problem.",
}

INTRODUCTION = (
    "<p class=quiet>Which residues look built wrongly, and how likely each one’s torsion angles are. "
    "<a href=#glossary>What the words mean</a></p>\n"
    "<noscript><p class=failure>The table of residues and the dots in the plots need JavaScript.</p></noscript>\n"
)
GLOSSARY = glossary(TERMS)


def summary_html(
    result: FullResult, summary: dict[str, Any], place: NDArray, leading: NDArray, answered: dict[int, dict[str, Any]]
) -> str:
    """`place` is each row's place in the table's data; the rest is from `leading_mistakes` and `look_closer`."""
    parts = [f"<p>{text(coverage(summary))}. {text(_basis(summary))}</p>"]
    if summary["scored"]:
        parts.append(f"<div class=cards>{''.join(_cards(result, summary))}</div>")
        parts.append(f"<div class=findings>{_mistakes(result, place, leading, answered)}{_parts(summary)}</div>")
    parts += [f"<p class=caution>{text(_LENGTH.sub(' Å', line))}</p>" for line in cautions(summary)]
    if len(summary["models"]) > 1:
        rows = models_table(summary)
        parts.append(f"<details><summary>By model</summary>{table(rows, '>' * len(rows[0]))}</details>")
    if summary["scored"]:
        parts.append(_for_a_paper(summary))
    return "\n".join(parts)


def contents_entry(result: FullResult, summary: dict[str, Any]) -> dict[str, str]:
    """A structure's cells in the table of contents, by heading."""
    return {
        "residues": f"{summary['residues']:,}",
        "with a named mistake": f"{_named_residues(result, summary):,}" if summary["scored"] else "-",
        **{name: percent(summary["percent"][name]) for name in ("outlier", "favored")},
        **{f"{title} Z": _z(summary, part) for part, title in _Z_TITLES.items()},
    }


def _basis(summary: dict[str, Any]) -> str:
    query = summary["query"]
    judged = f"by the query {with_symbols(query)} alone" if query else "by its least likely part"
    return f"Each is judged {judged}, with a step of {summary['step']:g}°." * bool(summary["scored"])


def leading_mistakes(result: FullResult) -> NDArray:
    """The rows that the summary lists. Of an ensemble, each residue once, in a model that has its commonest mistake."""
    if not (shares := result.shares):
        return result.worklist[result.named[result.worklist]][:_MOST_LISTED]
    rows = result.mistakes[~result.reviewed[result.mistakes]]
    residues = shares.residue[rows[np.argsort(-shares.named[rows], kind="stable")]]
    leading, worst = [], listed_rows(result)
    for residue in islice(dict.fromkeys(residues.tolist()), _MOST_LISTED):
        own = rows[shares.residue[rows] == residue]
        own = own[np.argsort(~np.isin(own, worst), kind="stable")]  # the table's model, if that will do
        names = result.chances.names(own)
        leading.append(own[names.index(Counter(names).most_common(1)[0][0])])
    return np.array(leading, np.intp)


def _named_residues(result: FullResult, summary: dict[str, Any]) -> int:
    """A residue of an ensemble counts once."""
    if not result.shares:
        return summary["mistakes"]
    return len(np.unique(result.shares.residue[result.rows[result.named[result.rows]]]))


def _cards(result: FullResult, summary: dict[str, Any]) -> Iterator[str]:
    named, models = _named_residues(result, summary), len(summary["models"])
    expected = summary["expected_mistakes"] / models
    likely = f"{expected:,.{int(expected < 10)}f} mistakes likely in {'a model' if models > 1 else 'all'}"
    title = f"residue{'s' * (named != 1)} with a named mistake" + " in some model" * (models > 1)
    yield card("mistake" * bool(named), f"{named:,}", title, likely)
    for name, share in summary["percent"].items():
        count = counted(summary[name], name) if name == "outlier" else f"{summary[name]:,} {name}"
        count += " over all models" * (models > 1)
        yield card(name, percent(share), count, f"{percent(summary['expected_percent'][name])} if sound")


def _mistakes(result: FullResult, place: NDArray, leading: NDArray, answered: dict[int, dict[str, Any]]) -> str:
    """The most urgent few, as links to their rows, and how to get the cures of the others."""
    if not len(leading):
        return ""
    items = [
        f"<li><button class=plain data-row={place[row]}>{text(result.label(row))}</button> "
        + text(_typeset(with_symbols(_finding(result, row, answered.get(row)))))
        + text(f" {copies}".rstrip())
        for row, copies in zip(leading.tolist(), result.copy_sentences(leading), strict=True)
    ]
    items.append(
        f"<li class=quiet>The table has them all, and a closer look for the cure of the {MOST_CURES} most urgent. For "
        "any other, run <code>phisical suggest MODEL CHAIN:NUMBER</code>. To make every clear repair, run "
        "<code>phisical mend MODEL -o mended.pdb</code>, with <code>--map</code> if you have one. PyMOL has "
        "<code>phisical_suggest</code> and <code>phisical_mend</code>; ChimeraX has <code>phisical suggest</code> and "
        "<code>phisical mend</code>."
    )
    return f'<ul class="named mistake">{"".join(items)}</ul>'


def _finding(result: FullResult, row: int, record: dict[str, Any] | None) -> str:
    """Of an ensemble it says which model the sentence is of, and how many have that very mistake."""
    sentence = record["sentence"] if record else result.mistake_sentences([row])[0]
    if not (shares := result.shares):
        return f"{sentence}."
    rows = np.flatnonzero((shares.residue == shares.residue[row]) & result.named)
    name, found = result.chances.names(np.array([row]))[0], result.columns(["model", "mistake"], rows)
    alike = {model for model, each in zip(*found.values(), strict=True) if name in each}
    others = len(set(found["model"]) - alike)
    return (
        f"{name[0].upper()}{name[1:]} in {len(alike):,} of {shares.frames:,} models"
        + f", and another mistake in {others:,}" * bool(others)
        + f". Model {result.label(row).model}: {sentence}."
    )


def _parts(summary: dict[str, Any]) -> str:
    rows = [tuple(map(_typeset, row)) for row in parts_table(summary)]
    if not any(summary[part]["scored"] for part in _Z_TITLES):  # under a query, they have only their Z
        rows = [(row[0], row[-1]) for row in rows]
    shares = table(rows, "<".ljust(len(rows[0]), ">"))
    return f"<div class=parts>{shares}<p class=quiet>{text(geometry_counts(summary))}.</p></div>"


def _for_a_paper(summary: dict[str, Any]) -> str:
    rows = [tuple(map(_typeset, row)) for row in paper_table(summary)]
    return (
        f"<details class=paper><summary>For a paper</summary>{table(rows, '<<')}"
        f"<p><button>Copy</button> <small>{text(NOT_MOLPROBITY)}</small></p></details>"
    )


def _z(summary: dict[str, Any], part: str) -> str:
    return _typeset(z_score(summary, part))


def _typeset(words: str) -> str:
    return re.sub(r"(?<!\w)-(?=\d)", "−", words.replace("+/-", "±"))
