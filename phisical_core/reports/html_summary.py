"""The words and figures of the HTML report: each structure's summary, and how to read the page."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kinds import KINDS
from ..result import FullResult
from ..verdicts import CHECKS, FAVORED_FROM, OUTLIER_BELOW
from ..wording import (
    NOT_MOLPROBITY,
    cautions,
    counted,
    coverage,
    geometry_counts,
    percent,
    share_of_frames,
    with_symbols,
    z_score,
)
from .page import card, table, text
from .tables import models_table, paper_table, parts_table

_OUTLIER, _FAVORED = (f"{bits:g}".replace("-", "−") for bits in (OUTLIER_BELOW, FAVORED_FROM))
_LENGTH = re.compile(r"(?<=\.\d\d) A(?=;|$)")  # as the ASCII wording has it
_MOST_LISTED = 5
_Z_TITLES = {"backbone": "backbone", "sidechain": "side-chain"}
_TERMS = {
    "mistake": f"A {' or '.join(kind.noun for kind in KINDS)} that is likelier than not to be built wrongly. "
    "Its chance weighs the alternatives in their surroundings, and never alters the bits.",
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
    "fit": "With a map: the density at the atoms, from 0 (as in empty space) to 1 (as on the main chain nearby).",
    "reviewed": "Marked as looked at, and real. It keeps its verdict, and goes after the other problems.",
}
_COLORED = ("mistake", "outlier", "allowed", "favored", "borderline")

INTRODUCTION = (
    "<p class=quiet>Which residues look built wrongly, and how likely each one’s torsion angles are. "
    "<a href=#glossary>What the words mean</a></p>\n"
    "<noscript><p class=failure>The table of residues and the dots in the plots need JavaScript.</p></noscript>\n"
)
GLOSSARY = "<aside id=glossary><h3>What the words mean</h3><dl>{}</dl></aside>\n".format(
    "".join(
        f'<dt class="{f"dot {term}" * (term in _COLORED)}">{term}</dt><dd>{text(meaning)}</dd>'
        for term, meaning in _TERMS.items()
    )
)


def summary_html(result: FullResult, summary: dict[str, Any], place: NDArray) -> str:
    """`place` is each row's place in the table's data."""
    parts = [f"<p>{text(coverage(summary))}. {text(_basis(summary))}</p>"]
    if summary["scored"]:
        parts.append(f"<div class=cards>{''.join(_cards(summary))}</div>")
        parts.append(f"<div class=findings>{_mistakes(result, place)}{_parts(summary)}</div>")
    parts += [f"<p class=caution>{text(_LENGTH.sub(' Å', line))}</p>" for line in cautions(summary)]
    if len(summary["models"]) > 1:
        rows = models_table(summary)
        parts.append(f"<details><summary>By model</summary>{table(rows, '>' * len(rows[0]))}</details>")
    if summary["scored"]:
        parts.append(_for_a_paper(summary))
    return "\n".join(parts)


def contents_entry(summary: dict[str, Any]) -> dict[str, str]:
    """A structure's cells in the table of contents, by heading."""
    return {
        "residues": f"{summary['residues']:,}",
        "named mistakes": f"{summary['mistakes']:,}" if summary["scored"] else "-",
        **{name: percent(summary["percent"][name]) for name in ("outlier", "favored")},
        **{f"{title} Z": _z(summary, part) for part, title in _Z_TITLES.items()},
    }


def _basis(summary: dict[str, Any]) -> str:
    query = summary["query"]
    judged = f"by the query {with_symbols(query)} alone" if query else "by its least likely part"
    return f"Each is judged {judged}, with a step of {summary['step']:g}°." * bool(summary["scored"])


def _cards(summary: dict[str, Any]) -> Iterator[str]:
    named, expected = summary["mistakes"], summary["expected_mistakes"]
    likely = f"{expected:,.{int(expected < 10)}f} likely in all"
    yield card("mistake" * bool(named), f"{named:,}", f"named mistake{'s' * (named != 1)}", likely)
    for name, share in summary["percent"].items():
        count = counted(summary[name], name) if name == "outlier" else f"{summary[name]:,} {name}"
        yield card(name, percent(share), count, f"{percent(summary['expected_percent'][name])} if sound")


def _mistakes(result: FullResult, place: NDArray) -> str:
    """The likeliest few that have not been reviewed, each residue once, as links to their rows."""
    rows, shares = result.worklist[result.named[result.worklist]], result.shares
    if shares:
        rows = rows[np.sort(np.unique(shares.residue[rows], return_index=True)[1])]
        rows = rows[np.argsort(-shares.named[rows], kind="stable")]
    items = [
        f"<li><button class=plain data-row={place[row]}>{text(result.label(row))}</button> "
        + text(
            with_symbols(sentence) + (f", in {share_of_frames(shares.named[row])} of the models." if shares else ".")
        )
        + _closer_look(result, row)
        for row, sentence in zip(rows, result.mistake_sentences(rows[:_MOST_LISTED]), strict=False)
    ]
    items += ["<li class=quiet>The table goes on with the others."] * (len(rows) > _MOST_LISTED)
    return f'<ul class="named mistake">{"".join(items)}</ul>' * bool(items)


def _closer_look(result: FullResult, row: int) -> str:
    lines = "\n".join(map(text, result.comparison(row)))
    return f"<pre class=comparison>{lines}</pre>" * bool(lines) + text(result.second_opinion(row))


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
