"""One round of Next and Previous through the stops: their order, the place in it, and the count."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..result import FullResult
from ..structure import ResidueKey
from .filters import ALONG_CHAIN, RowFilter
from .tracking import Tracked

# Bits by which a score may differ and be the same: superposing a structure rounds its coordinates anew.
_SAME_WITHIN = 0.02


class Stop(NamedTuple):
    """A conformer to visit, by what outlasts its row."""

    tracked: Tracked
    key: ResidueKey
    altloc: str


class Tour:
    """A stop that was visited keeps its rank and its number, even once it is mended or marked.

    The others follow the table, but for this: each repair shifts every chance a little, and none may slip past unseen.
    """

    def __init__(self, structures: list[Tracked], row_filter: RowFilter) -> None:
        self._structures, self.filter = structures, row_filter
        self.here: Stop | None = None
        self._rows: dict[Stop, int] = {}  # the stops that are left
        self._ranks: dict[Stop, tuple] = {}
        self._visited: set[Stop] = set()
        self._results: dict[Tracked, FullResult] = {}
        self.update(structures)

    @property
    def left(self) -> int:
        """How many stops there are now."""
        return len(self._rows)

    def holds_for(self, structures: list[Tracked], row_filter: RowFilter, live: bool) -> bool:
        """Whether this is still the same list. In another, the stops before the place have not been seen."""
        return row_filter == self.filter and all(
            tracked in self._results and _same_model(self._results[tracked], tracked.result, live)
            for tracked in structures
        )

    def update(self, structures: list[Tracked]) -> None:
        """Find the stops as they are now, in these of its structures."""
        self._rows, self._shown = {}, structures
        for tracked in structures:
            self._results[tracked] = tracked.result
            self._rows |= self._ranked(tracked, tracked.without_repeats(self.filter.rows(tracked)))

    def beyond(self, forward: bool) -> tuple[Tracked, int] | None:
        """The stop after the place, or before it; None at the end. With no place yet, the first or the last.

        The way back takes in those that were mended or marked on the way here, so that a slip can be put right.
        """
        rank, here = self._ranks.__getitem__, self.here
        stops = self._rows.keys() | (self._visited if here and not forward else ())
        ahead = (each for each in stops if not here or (each != here and (rank(each) > rank(here)) == forward))
        for stop in sorted(ahead, key=rank, reverse=not forward):
            if stop in self._rows:
                return stop.tracked, self._rows[stop]
            if stop.tracked in self._shown:
                key = stop.key
                with suppress(PhisicalError):  # it has been deleted
                    return stop.tracked, stop.tracked.result.find(
                        key.chain, key.number, key.icode, stop.altloc, key.segment
                    )
        return None

    def visit(self, tracked: Tracked, row: int) -> None:
        """Any row may be the place, and stepping goes on from where it would be listed."""
        (self.here,) = self._ranked(tracked, np.array([row]))
        if self.here in self._rows:
            self._visited.add(self.here)

    def count(self, tracked: Tracked, row: int) -> str:
        """Such as "12 of 40", or nothing for a row that is no stop."""
        label, counted = tracked.result.label(row), self._rows.keys() | self._visited
        if (stop := Stop(tracked, label.key, label.altloc)) not in counted:
            return ""
        return f"{sum(self._ranks[each] <= self._ranks[stop] for each in counted):,} of {len(counted):,}"

    def _ranked(self, tracked: Tracked, rows: NDArray) -> dict[Stop, int]:
        stops = [Stop(tracked, label.key, label.altloc) for label in tracked.result.labels(rows)]
        index = self._structures.index(tracked)
        whole_structures = index * (self.filter.order == ALONG_CHAIN)
        place = self._ranks[self.here] if self.here else ()
        for stop, rank, row in zip(stops, self.filter.ranks(tracked, rows).T.tolist(), rows.tolist(), strict=True):
            if stop not in self._visited:
                now = (whole_structures, *rank, index, row)
                slipped = now < place < self._ranks.get(stop, ())
                self._ranks[stop] = (*place, *now) if slipped else now
        return dict(zip(stops, rows.tolist(), strict=True))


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
