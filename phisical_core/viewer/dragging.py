"""Going to the residue that the user is moving."""

import numpy as np
from numpy.typing import NDArray

from ..chemistry import TERMS
from ..geometry import wrap
from ..kinds import kind_named
from ..result import FullResult
from ..structure import moved_atoms
from .inspector import Inspector
from .tracking import Tracked

_MOST_ROWS = 8  # if more change at once, it is a simulation or a refinement
_LEAST_TURN = 0.1  # degrees: the rounding of a rigid move stays below it


class DragFollower:
    """While scoring is live, sends the inspector to a residue that is edited by hand. The view stays where it is."""

    def __init__(self, inspector: Inspector) -> None:
        self._inspector = inspector
        self._remember()
        inspector.workspace.listeners.append(self._follow)

    def stop(self) -> None:
        self._inspector.workspace.listeners.remove(self._follow)

    def _remember(self) -> None:
        workspace = self._inspector.workspace
        self._results = {tracked: tracked.result for tracked in workspace.tracked if workspace.live}
        self._repairs = len(self._inspector.history.repairs)

    def _follow(self) -> None:
        results, repairs = self._results, self._repairs
        self._remember()
        if repairs != self._repairs:
            return  # one of ours has been applied or undone
        changed = [each for each, now in self._results.items() if results.get(each, now) is not now]
        if len(changed) == 1:
            self._go(changed[0], results[changed[0]])

    def _go(self, tracked: Tracked, earlier: FullResult) -> None:
        rows, current = edited_rows(earlier, tracked.result), self._inspector.current
        if len(rows) and not (
            current and current.tracked is tracked and _is_about(current.row, rows, earlier, tracked.result)
        ):
            self._inspector.go(tracked, rows[0])


def edited_rows(earlier: FullResult, now: FullResult) -> NDArray:
    """The few rows that an edit has changed, the most changed first. Empty if none or many have, as in a new frame."""
    if not now.has_rows_of(earlier) or now.source != earlier.source:
        return np.empty(0, int)
    amounts = _shifts(earlier, now)
    if np.count_nonzero(amounts) > 1:
        # Turning a main-chain bond swings all that lies on one side of it, but changes one angle.
        turns = _turns(earlier, now)
        amounts = turns if np.count_nonzero(turns) < np.count_nonzero(amounts) else amounts
    rows = np.flatnonzero(amounts)
    few = len(rows) <= min(_MOST_ROWS, max(len(now.bits) // 2, 1))
    return rows[np.argsort(-amounts[rows], kind="stable")] if few else rows[:0]


def _shifts(earlier: FullResult, now: FullResult) -> NDArray:
    """How far the atoms of each row have moved in all."""
    before, after = earlier.layout.xyz, now.layout.xyz
    atoms, owners = now.layout.members(now.bits)
    moved = np.flatnonzero(moved_atoms(before, after)[atoms])
    return np.bincount(owners[moved], np.abs(after[atoms[moved]] - before[atoms[moved]]).sum(axis=1))


def _turns(earlier: FullResult, now: FullResult) -> NDArray:
    """The degrees by which each row's most changed angle has."""
    before, after = earlier.angles(slice(None)), now.angles(slice(None))
    turns = np.fmax.reduce([np.abs(wrap(after[term] - before[term])) for term in TERMS])
    return np.where(turns > _LEAST_TURN, turns, 0)


def _is_about(row: int, edited: NDArray, earlier: FullResult, now: FullResult) -> bool:
    """Whether the edit is of this row; or of its faulty peptide, whose C=O belongs to the row before."""
    before = np.array(now.layout.bonded_rows(row)[:1])
    if row in edited or before[0] not in edited:
        return row in edited
    same_side_chain = np.array_equal(earlier.layout.side_chain_centres(before), now.layout.side_chain_centres(before))
    return same_side_chain and kind_named(earlier.part_at_fault(row)).main_chain
