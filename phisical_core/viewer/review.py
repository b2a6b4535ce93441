"""The list that a mend leaves to review: its changes in the order in which they were made, and what it declined."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..geometry import superpose
from ..palette import FORMER_COLOR
from ..reports import gains, why_not
from ..result import Change, FullResult
from .history import Repair
from .scene import Ghost
from .tracking import Tracked


class Entry(NamedTuple):
    tracked: Tracked
    result: FullResult  # from before the mend: the change's row and coordinates are of this one
    change: Change
    repair: Repair | None  # None if it was declined
    number: int  # from 1, among those that were made, or else among those declined
    among: int  # how many those are
    copies: tuple[Repair, ...] = ()  # the same repair in the other copies

    def evidence(self, stands: bool) -> str:
        """In ASCII. It has no chance in it: the list of repairs gives that, for the model as it is now."""
        change, place = self.change, f"{self.number:,} of {self.among:,}"
        if not (change.made and change.before and change.after):
            return f"Declined {place}: {why_not(change.before, change.after, 'was') if change.before else change.why}"
        if not stands:
            return f"Change {place} has been taken back"
        return f"Change {place}: {change.before.name} -> {gains(change.before, change.after, past=True)}"

    def former(self) -> Ghost | None:
        """The conformation from before the change, where the structure is now.

        An end group that was flipped has none: it would cover the atoms exactly, and show N for O.
        """
        before, after, now = self.change.before, self.change.after, self.tracked.result
        if not (before and after) or self.change.old_xyz is None or self.change.kind.flat_group:
            return None
        sticks, xyz = before.sticks, self.change.old_xyz
        if len(now.bits) == len(self.result.bits):
            rows = np.arange(len(now.bits))
            first, second = (each.layout.xyz[each.layout.anchors(rows)] for each in (self.result, now))
            known = np.isfinite(first + second).all(axis=1)
            motion = superpose(first[known].astype(float), second[known].astype(float))
            sticks, xyz = motion.apply(sticks), motion.apply(xyz)
        kept = slice(None if now.has_rows_of(self.result) else 0)  # else the atoms may have other indices
        old = replace(before, sticks=sticks, atoms=after.atoms[kept], xyz=xyz[kept])
        return Ghost(old, FORMER_COLOR)


@dataclass
class Review:
    entries: list[Entry] = field(default_factory=list)
    place: int = -1  # of the entry that was gone to last

    def step(self, forward: bool, among: list[Tracked]) -> tuple[Entry, int] | None:
        """The next entry whose residue is still there, and its present row. None after the last: it starts again."""
        count = len(self.entries)
        backwards = ((max(self.place, 0) - back) % count for back in range(1, count + 1))
        for place in range(self.place + 1, count) if forward else backwards:
            entry = self.entries[place]
            if entry.tracked in among and (row := entry.tracked.row_of(entry.result, entry.change.row)) is not None:
                self.place = place
                return entry, row
        self.place = -1
        return None

    def go_to(self, tracked: Tracked, row: int) -> Entry | None:
        """Make a row's entry the place: the present one, if that is the row's, or else its first."""
        for place in [self.place] * (self.place >= 0) + list(range(len(self.entries))):
            entry = self.entries[place]
            if entry.tracked is tracked and tracked.row_of(entry.result, entry.change.row) == row:
                self.place = place
                return entry
        return None

    def made(self, number: int) -> Entry | None:
        return next((entry for entry in self.entries if entry.repair and entry.number == number), None)
