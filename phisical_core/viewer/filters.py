"""Which rows the table lists and in what order, and so how stepping goes."""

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
SERIOUS = "mistakes and outliers"
PROBLEMS = "problems"
NEW_PROBLEMS = "new problems"
CHANGES = "changes"
REVIEWED = "reviewed"
LATER = "later"
WORST_FIRST, ALONG_CHAIN = "worst", "residue"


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
    SERIOUS: lambda tracked: tracked.result.serious_rows if tracked.shares is None else _problems(tracked),
    PROBLEMS: _problems,
    "mistakes": lambda tracked: tracked.result.mistakes,
    NEW_PROBLEMS: _new_problems,
    CHANGES: _changes,
    "not favored": lambda tracked: tracked.result.problems,
    **{name: _in_category(name) for name in CATEGORIES},
    "borderline": _where(lambda result: result.borderline > 0),
    REVIEWED: _where(lambda result: result.reviewed),
    LATER: _where(lambda result: result.review.later),
    "unconfident": _where(lambda result: result.unconfident),
    "no density": _where(lambda result: result.lacks_density),
}
# Each gives what some rows are sorted by, rising from the worst.
ORDERS: dict[str, Callable[[Tracked, NDArray], NDArray]] = {
    WORST_FIRST: lambda tracked, rows: tracked.urgency[rows],
    ALONG_CHAIN: lambda tracked, rows: rows,
    "verdict": lambda tracked, rows: tracked.result.urgency[rows],
    "chance": lambda tracked, rows: -tracked.result.chances.highest[rows],
    "bits": lambda tracked, rows: tracked.result.bits[rows],
    "fit": lambda tracked, rows: lowest_fit(tracked.result, rows),
    "b": lambda tracked, rows: tracked.result.b_factor[rows],
    "check": lambda tracked, rows: tracked.result.deciding[rows],
}


@dataclass(frozen=True)
class RowFilter:
    name: str = EVERY_RESIDUE  # in `FILTERS`
    chain: str | None = None  # as `chain_names` gives it; None is every chain
    b_factor: tuple[float, float] = (-math.inf, math.inf)  # the least and the most, or those of pLDDT
    order: str = WORST_FIRST  # in `ORDERS`
    descending: bool = False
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
        if self.stepping and self.name not in (REVIEWED, LATER):
            rows = rows[~result.review.marked[rows]]
        if np.isfinite(self.b_factor).any():
            rows = rows[result.b_factor_within(*self.b_factor)[rows]]
        rows = rows if self.chain is None else rows[chain_names(result, rows) == self.chain]
        return result.one_copy_each(rows) if self.joins_copies(tracked) else rows

    def ranks(self, tracked: Tracked, rows: NDArray) -> NDArray:
        """What these rows are sorted by, shape (2, rows): the value for the order, unknown ones last; then urgency."""
        values = ORDERS[self.order](tracked, rows) * (-1.0 if self.descending else 1.0)
        return np.array([np.where(np.isnan(values), np.inf, values), tracked.result.urgency[rows]])

    def joins_copies(self, tracked: Tracked) -> bool:
        """Whether one row stands for all that are built alike. Over many frames, they are not."""
        return (self.stepping or self.name in (SERIOUS, PROBLEMS, "mistakes")) and tracked.shares is None

    def for_stepping(self) -> "RowFilter":
        """Where every residue is listed, stepping visits only the serious problems; and marked ones only if asked."""
        return replace(self, name=SERIOUS if self.name == EVERY_RESIDUE else self.name, stepping=True)


def lowest_fit(result: FullResult, rows: NDArray) -> NDArray:
    """The lower of the main chain's and the side chain's. NaN without a map."""
    return np.fmin.reduce(np.array([*result.columns(["backbone_fit", "sidechain_fit"], rows).values()], float))


def chain_names(result: FullResult, rows: NDArray) -> NDArray:
    """Each row's chain as a user picks it, such as "chain A"; or its segment, where it has no chain."""
    first = run_starts(result.layout.molecules(rows))
    names = [f"chain {key.chain}" if key.chain else f"segment {key.segment or '-'}" for key in result.keys(rows[first])]
    return np.array(names, str)[first.cumsum() - 1]
