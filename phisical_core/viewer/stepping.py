"""The order in which Next and Previous visit residues, and keeping the place in it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..result import FullResult
from ..structure import ResidueKey
from .filters import RowFilter
from .tracking import Tracked

# Bits by which a score may differ and be the same: superposing a structure rounds its coordinates anew.
_SAME_WITHIN = 0.02


class Stop(NamedTuple):
    """A row to visit. Stops sort with the named mistakes first, and then worst first."""

    urgency: float
    structure: int  # its place among those stepped through
    row: int


def stops_in(structures: list[Tracked], row_filter: RowFilter) -> list[Stop]:
    stops: list[Stop] = []
    for index, tracked in enumerate(structures):
        rows = tracked.without_repeats(row_filter.rows(tracked))
        stops += map(Stop, tracked.urgency[rows].tolist(), [index] * len(rows), rows.tolist())
    return sorted(stops)


@dataclass(frozen=True)
class Cursor:
    """Where stepping stands, with the scores of that time: mending a residue does not lose the place."""

    tracked: Tracked
    row: int
    urgency: float
    row_filter: RowFilter
    results: dict[Tracked, FullResult]  # of all the structures that were being stepped through, `tracked` among them

    def holds_for(self, structures: list[Tracked], row_filter: RowFilter, live: bool) -> bool:
        """Whether this is still the same list. In another, the stops before the place have not been seen."""
        return row_filter == self.row_filter and all(
            tracked in self.results and _same_model(self.results[tracked], tracked.result, live)
            for tracked in structures
        )

    def beyond(self, structures: list[Tracked], stops: list[Stop], forward: bool) -> list[int]:
        """The indices of the stops after the place, or before it."""
        result = self.results[self.tracked]
        index = structures.index(self.tracked) if self.tracked in structures else -1
        row = self.tracked.row_of(result, self.row)
        here = Stop(self.urgency, index, -1 if row is None else row)
        return [place for place, stop in enumerate(stops) if stop[1:] != here[1:] and (stop > here) == forward]


def _same_model(earlier: FullResult, now: FullResult, live: bool) -> bool:
    """Whether `now` is the same model after some mending, and not another state, query or round of refinement."""
    if earlier is now:
        return True
    if live and earlier.has_rows_of(now) and earlier.source == now.source:
        return True  # a running simulation changes every score
    before, after = map(_scores, (earlier, now))
    then = [before.get(key, np.nan) for key in after]
    return 2 * np.isclose(list(after.values()), then, rtol=0, atol=_SAME_WITHIN).sum() >= len(after)


def _scores(result: FullResult) -> dict[ResidueKey, float]:
    return dict(zip(result.keys(result.problems), result.bits[result.problems].tolist(), strict=True))
