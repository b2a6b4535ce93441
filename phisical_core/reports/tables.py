"""A summary's tables, and any table as text or HTML."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..result import FullResult
from ..verdicts import CATEGORIES
from ..wording import percent, versions, z_score

MOST_SUMMARIES = 10  # after colouring more structures than this, a log gets `structures_table` in their place
_CHECK_TITLES = {"backbone": "backbone", "sidechain": "side chains"}
_BEST_FIRST = ("favored", "allowed", "outlier")


def shares_table(summary: dict[str, Any]) -> list[tuple[str, ...]]:
    """A heading, then each category's count and share beside the share expected of sound structures."""
    expected = summary["expected_percent"]
    rows = [
        (name, f"{summary[name]:,}", percent(share), percent(expected[name]))
        for name, share in summary["percent"].items()
    ]
    return [("", "residues", "share", "expected if sound"), *rows]


def parts_table(summary: dict[str, Any]) -> list[tuple[str, ...]]:
    """A heading, then the shares and the whole-model score of the backbone and of the side chains."""
    rows = (
        (
            title,
            f"{summary[part]['scored']:,}",
            *map(percent, summary[part]["percent"].values()),
            z_score(summary, part),
        )
        for part, title in _CHECK_TITLES.items()
    )
    return [("", "scored", *summary["backbone"]["percent"], "Z (0 +/- 1 if sound)"), *rows]


def paper_table(summary: dict[str, Any]) -> list[tuple[str, str]]:
    """What a paper's Table 1 needs, under the program's name. Reviewed residues count like any other."""
    shares = {f"Query {summary['query']}" if summary["query"] else "All checks": summary["percent"]}
    shares |= {
        title.capitalize(): summary[part]["percent"] for part, title in _CHECK_TITLES.items() if summary[part]["scored"]
    }
    models = len(summary["models"])
    scored = f"{summary['scored']:,}" + f" in {models:,} models" * (models > 1)
    rows = [("Conformation by PhiSiCal", versions(summary)), ("Residues scored", scored)]
    for title, each in shares.items():
        rows.append((f"{title}: favored / allowed / outliers (%)", " / ".join(f"{each[n]:.2f}" for n in _BEST_FIRST)))
    return [
        *rows,
        ("Backbone Z-score", z_score(summary, "backbone")),
        ("Side-chain Z-score", z_score(summary, "sidechain")),
        ("Cis peptides: before Pro / other", f"{summary['cis_proline']:,} / {summary['cis_other']:,}"),
        ("Twisted peptides", f"{summary['twisted']:,}"),
        ("Chain breaks", f"{summary['chain_breaks']:,}"),
        ("Inverted chiral centres", f"{summary['inverted']:,}"),
    ]


def models_table(summary: dict[str, Any]) -> list[tuple[str, ...]]:
    """A heading, then the counts of each model of an ensemble."""
    columns = ("model", "scored", "unscored", *summary["percent"])
    return [columns, *(tuple(str(each[name]) for name in columns) for each in summary["models"])]


def structures_table(results: Sequence[FullResult]) -> list[tuple[str, ...]]:
    """A heading, then each structure's counts of residues, and last its most urgent one. It needs no summary."""
    table: list[tuple[str, ...]] = [("structure", "residues", "named mistakes", *CATEGORIES, "worst")]
    for result in results:
        named = len(np.unique(result.layout.residues(result.mistakes)))
        categories = np.bincount(result.category[result.residue_rows], minlength=len(CATEGORIES)).tolist()
        counts = (f"{count:,}" for count in (len(result.residue_rows), named, *categories))
        table.append((result.source, *counts, "".join(map(str, result.labels(result.worklist[:1])))))
    return table


def html_table(rows: Sequence[Sequence[str]], numeric: bool = True) -> str:
    """The first row is the heading. Cells are HTML."""
    lines = (
        "".join(
            f"<{tag} align={'right' if numeric and index else 'left'}>{cell}</{tag}>" for index, cell in enumerate(row)
        )
        for tag, row in zip(["th", *["td"] * len(rows)], rows, strict=False)
    )
    return f"<table cellpadding=3>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def text_table(rows: Sequence[Sequence[str]], alignment: str) -> list[str]:
    """The lines, with "<" or ">" in `alignment` for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    layout = "".join(f"  {{:{side}{width}}}" for side, width in zip(alignment, widths, strict=True))
    return [layout.format(*row).rstrip() for row in rows]
