"""A summary's tables, and any table as text or HTML."""

from collections.abc import Sequence
from typing import Any

from ..wording import percent


def shares_table(summary: dict[str, Any]) -> list[tuple[str, ...]]:
    """A heading, then each category's count and share beside the share expected of sound structures."""
    expected = summary["expected_percent"]
    rows = [
        (name, f"{summary[name]:,}", percent(share), percent(expected[name]))
        for name, share in summary["percent"].items()
    ]
    return [("", "residues", "share", "expected if sound"), *rows]


def models_table(summary: dict[str, Any]) -> list[tuple[str, ...]]:
    """A heading, then the counts of each model of an ensemble."""
    columns = ("model", "scored", "unscored", *summary["percent"])
    return [columns, *(tuple(str(each[name]) for name in columns) for each in summary["models"])]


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
