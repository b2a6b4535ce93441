"""The words and figures of the HTML report: each structure's summary, and how to read the page."""

from typing import Any

from ..verdicts import CHECKS, FAVORED_FROM, OUTLIER_BELOW
from ..wording import NOT_MOLPROBITY, cautions, coverage, percent, with_symbols
from .page import card, table, text
from .tables import models_table

_OUTLIER, _FAVORED = (f"{bits:g}".replace("-", "−") for bits in (OUTLIER_BELOW, FAVORED_FROM))
_TERMS = {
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
    "expected": "The share in sound structures of the same amino acids.",
}
_COLORED = ("outlier", "allowed", "favored", "borderline")

INTRODUCTION = (
    "<p class=quiet>How likely each residue’s torsion angles are. <a href=#glossary>What the words mean</a></p>\n"
    "<noscript><p class=failure>The table of residues and the dots in the plots need JavaScript.</p></noscript>\n"
)
GLOSSARY = "<aside id=glossary><h3>What the words mean</h3><dl>{}</dl></aside>\n".format(
    "".join(
        f'<dt class="{f"dot {term}" * (term in _COLORED)}">{term}</dt><dd>{text(meaning)}</dd>'
        for term, meaning in _TERMS.items()
    )
)


def summary_html(summary: dict[str, Any]) -> str:
    parts = [f"<p>{text(coverage(summary))}. {text(_basis(summary))}</p>"]
    if summary["scored"]:
        parts.append(f"<div class=cards>{''.join(_cards(summary))}</div>")
    parts += [f"<p class=caution>{text(line)}</p>" for line in cautions(summary)]
    if len(summary["models"]) > 1:
        rows = models_table(summary)
        parts.append(f"<details><summary>By model</summary>{table(rows, '>' * len(rows[0]))}</details>")
    if summary["scored"]:
        parts.append(f"<p class=quiet>{text(NOT_MOLPROBITY)}</p>")
    return "\n".join(parts)


def contents_entry(summary: dict[str, Any]) -> dict[str, str]:
    """A structure's cells in the table of contents, by heading."""
    return {
        "residues": f"{summary['residues']:,}",
        **{name: percent(summary["percent"][name]) for name in ("outlier", "allowed", "favored")},
    }


def _basis(summary: dict[str, Any]) -> str:
    query = summary["query"]
    judged = f"by the query {with_symbols(query)} alone" if query else "by its least likely part"
    return f"Each is judged {judged}, with a step of {summary['step']:g}°." * bool(summary["scored"])


def _cards(summary: dict[str, Any]) -> list[str]:
    return [
        card(
            name, percent(share), f"{summary[name]:,} {name}", f"{percent(summary['expected_percent'][name])} expected"
        )
        for name, share in summary["percent"].items()
    ]
