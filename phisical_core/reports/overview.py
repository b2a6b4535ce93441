"""Many structures in text: first a line for each, which `sort` can sort, and then their reports."""

from collections.abc import Iterable, Iterator
from functools import partial
from tempfile import TemporaryFile
from typing import Any

from ..result import figures
from ..wording import printable

_COLUMNS = ("residues", "mistakes", "outlier", "outlier_percent", "favored_percent", "backbone_z", "sidechain_z")


def overview_cells(summary: dict[str, Any]) -> tuple[str, ...]:
    """The main columns of `--format summary`."""
    flat = figures(summary)
    values = (flat[name] for name in _COLUMNS)
    return tuple(
        "-" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value) for value in values
    )


def with_overview(reports: Iterable[tuple[str, tuple[str, ...], str]], sources: Iterable[str]) -> Iterator[str]:
    """The text, bit by bit, from each structure's source, cells and report. The reports wait on disk, not in memory."""
    width = max(len(printable(source)) for source in ("source", *sources))

    def line(source: str, cells: Iterable[str]) -> str:
        padded = (cell.rjust(len(name)) for cell, name in zip(cells, _COLUMNS, strict=True))
        return "  ".join([printable(source).ljust(width), *padded]) + "\n"

    yield line("source", _COLUMNS)
    with TemporaryFile("w+", encoding="utf-8") as waiting:
        for source, cells, report in reports:
            waiting.write("\n" + report)
            yield line(source, cells)
        waiting.seek(0)
        yield from iter(partial(waiting.read, 1 << 16), "")
