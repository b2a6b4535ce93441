"""Which rows the table lists, and so which ones stepping visits."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..result import Result
from ..verdicts import CATEGORIES

EVERY_RESIDUE = "all residues"
PROBLEMS = "not favored"


def _in_category(name: str) -> Callable[[Result], NDArray]:
    return lambda result: result.rows[result.verdicts.category[result.rows] == CATEGORIES.index(name)]


# Each gives the reported rows that pass it. The table offers them in this order.
FILTERS: dict[str, Callable[[Result], NDArray]] = {
    EVERY_RESIDUE: lambda result: result.rows,
    PROBLEMS: lambda result: np.sort(result.problems),
    **{name: _in_category(name) for name in CATEGORIES},
    "borderline": lambda result: result.rows[result.verdicts.borderline[result.rows] > 0],
}


@dataclass(frozen=True)
class RowFilter:
    name: str = EVERY_RESIDUE  # in `FILTERS`
    chain: str | None = None  # as `chain_names` gives it; None is every chain

    def __str__(self) -> str:
        return f"{self.name} in {self.chain}" if self.chain else self.name

    def rows(self, result: Result) -> NDArray:
        """The reported rows that pass, in the order of the file."""
        rows = FILTERS[self.name](result)
        return rows if self.chain is None else rows[chain_names(result, rows) == self.chain]

    def for_stepping(self) -> "RowFilter":
        """Where every residue is listed, stepping still visits only the problems."""
        return RowFilter(PROBLEMS, self.chain) if self.name == EVERY_RESIDUE else self


def chain_names(result: Result, rows: NDArray) -> NDArray:
    """Each row's chain as a user picks it, such as "chain A"; or its segment, where it has no chain."""
    segments, chains = result.topology.label_columns(rows)[1:3]
    pairs = zip(segments, chains, strict=True)
    return np.array([f"chain {chain}" if chain else f"segment {segment or '-'}" for segment, chain in pairs], str)
