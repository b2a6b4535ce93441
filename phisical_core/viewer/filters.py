"""Which rows the table lists, and so which ones stepping visits."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..result import FullResult
from ..structure import run_starts
from ..verdicts import CATEGORIES, OUTLIER
from .tracking import Tracked

EVERY_RESIDUE = "all residues"
PROBLEMS = "problems"
NEW_PROBLEMS = "new problems"
CHANGES = "changes"
REVIEWED = "reviewed"


def _where(mask: Callable[[FullResult], NDArray]) -> Callable[[Tracked], NDArray]:
    return lambda tracked: tracked.result.rows[mask(tracked.result)[tracked.result.rows]]


def _in_category(name: str) -> Callable[[Tracked], NDArray]:
    return _where(lambda result: result.category == CATEGORIES.index(name))


def _problems(tracked: Tracked) -> NDArray:
    result = tracked.result
    if tracked.shares is None:
        return result.problem_rows
    return result.residue_rows[((tracked.shares > 0) & ~result.unconfident)[result.residue_rows]]


def _new_problems(tracked: Tracked) -> NDArray:
    result, new = tracked.result, tracked.new_problems or ()
    rows = np.union1d(result.problem_rows, result.problems[result.category[result.problems] == OUTLIER])
    return rows[np.array([key in new for key in result.keys(rows)], bool) & ~result.unconfident[rows]]


def _changes(tracked: Tracked) -> NDArray:
    result = tracked.result
    return result.rows[np.array([key in tracked.mended for key in result.keys(result.rows)], bool)]


# Each gives the reported rows that pass it. The table offers them in this order.
FILTERS: dict[str, Callable[[Tracked], NDArray]] = {
    EVERY_RESIDUE: lambda tracked: tracked.result.rows,
    PROBLEMS: _problems,
    "mistakes": lambda tracked: tracked.result.mistakes,
    NEW_PROBLEMS: _new_problems,
    CHANGES: _changes,
    "not favored": lambda tracked: tracked.result.problems,
    **{name: _in_category(name) for name in CATEGORIES},
    "borderline": _where(lambda result: result.borderline > 0),
    REVIEWED: _where(lambda result: result.reviewed),
    "unconfident": _where(lambda result: result.unconfident),
    "no density": _where(lambda result: result.lacks_density),
}


@dataclass(frozen=True)
class RowFilter:
    name: str = EVERY_RESIDUE  # in `FILTERS`
    chain: str | None = None  # as `chain_names` gives it; None is every chain
    b_factor: tuple[float, float] = (-math.inf, math.inf)  # the least and the most, or those of pLDDT
    skips_reviewed: bool = False
    stepping: bool = False

    def __str__(self) -> str:
        least, most = self.b_factor
        limits = f", B or pLDDT from {least:g}" * math.isfinite(least) + f", B or pLDDT to {most:g}" * math.isfinite(
            most
        )
        return self.name + f" in {self.chain}" * bool(self.chain) + limits

    def rows(self, tracked: Tracked) -> NDArray:
        """The reported rows that pass, in the order of the file."""
        result, rows = tracked.result, np.sort(FILTERS[self.name](tracked))
        if self.skips_reviewed:
            rows = rows[~result.reviewed[rows]]
        if np.isfinite(self.b_factor).any():
            rows = rows[result.b_factor_within(*self.b_factor)[rows]]
        rows = rows if self.chain is None else rows[chain_names(result, rows) == self.chain]
        return result.one_copy_each(rows) if self.joins_copies(tracked) else rows

    def joins_copies(self, tracked: Tracked) -> bool:
        """Whether one row stands for all that are built alike. Over many frames, they are not."""
        return (self.stepping or self.name in (PROBLEMS, "mistakes")) and tracked.shares is None

    def for_stepping(self) -> "RowFilter":
        """Where every residue is listed, stepping still visits only the problems; and reviewed ones only if asked."""
        name = PROBLEMS if self.name == EVERY_RESIDUE else self.name
        return replace(self, name=name, skips_reviewed=name != REVIEWED, stepping=True)


def chain_names(result: FullResult, rows: NDArray) -> NDArray:
    """Each row's chain as a user picks it, such as "chain A"; or its segment, where it has no chain."""
    first = run_starts(result.layout.molecules(rows))
    names = [f"chain {key.chain}" if key.chain else f"segment {key.segment or '-'}" for key in result.keys(rows[first])]
    return np.array(names, str)[first.cumsum() - 1]
