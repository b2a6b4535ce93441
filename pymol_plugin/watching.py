"""Noticing what has happened to an object, which PyMOL does not report."""

from functools import cache, lru_cache
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pymol import cmd

from phisical_core.viewer import Change

from . import census, objects, selections, wrappers
from .reading import Reading

_MOST_DRAGGED = 300  # atoms
# Up to so many atoms are simply read again to look for new labels, which takes 3 µs each.
QUICK_TO_READ = 25_000


class Pose(NamedTuple):
    """Where an object's atoms are. It takes no selection, so it costs the same however many objects there are."""

    stored: NDArray | None  # in an order of PyMOL's own, which sorting does not change
    matrix: Any  # row by row: all that has been done to the object as a whole
    applied: Any  # the part of that which is already in `stored`, as after `align`; or None

    @classmethod
    def of(cls, name: str, state: int, copy: bool = True) -> "Pose":
        applied = (
            cmd.get_object_matrix(name, state, incl_ttt=0) if cmd.get_setting_int("matrix_mode", name) <= 0 else None
        )
        return cls(cmd.get_coordset(name, state, copy=int(copy)), cmd.get_object_matrix(name, state), applied)

    def placed(self) -> NDArray:
        """The coordinates after the matrix, shape (atoms, 3)."""
        total, applied = (np.reshape(each or np.eye(4), (4, 4)) for each in (self.matrix, self.applied))
        matrix = total @ np.linalg.inv(applied)
        return np.empty((0, 3)) if self.stored is None else self.stored @ matrix[:3, :3].T + matrix[:3, 3]

    def holds(self, name: str, state: int) -> bool:
        return all(map(_same, self, Pose.of(name, state, copy=False)))


class Watch:
    """One reading of one state of an object.

    Its sentinel, a hidden selection of the atoms, follows a renaming, shrinks when atoms are deleted or replaced, and
    empties when the object is reloaded.
    """

    sentinels: ClassVar[dict[str, "Watch"]] = {}
    relabellings = 0  # rises whenever the atoms of a large object may have been given new labels in place

    def __init__(self, name: str, state: int, reading: Reading) -> None:
        self.name, self.state, self.xyz = name, state, reading.atoms.xyz
        self.state_was_switched = False
        self._order, self._shown = reading.order, shown_state(name)
        self.sentinel = objects.unique_name()
        self.sentinels[self.sentinel] = self
        cmd.select_list(self.sentinel, name, reading.pymol_index.tolist(), mode="index")
        self._pose, self._scene = Pose.of(name, state), _scene_sentinel(census.now())
        if len(self.xyz) > QUICK_TO_READ:
            _count_alterations()

    def end(self) -> None:
        self.sentinels.pop(self.sentinel, None)
        selections.remove(self.sentinel)

    def has_moved(self) -> bool:
        """A cheap look, for polling. It misses what moves no atom, such as a reload of the same file."""
        if self.name not in census.now().molecules:
            return True
        return shown_state(self.name) != self._shown or not self._pose.holds(self.name, self.state)

    def holder(self) -> str | None:
        """The present name of the object that was read, if any of its atoms are left."""
        if self._scene_holds():
            return self.name
        holders = selections.exists(self.sentinel) and cmd.get_object_list(self.sentinel)
        return holders[0] if holders else None

    def changes(self) -> Change:
        if census.now().dragging and self._follow_drag():
            return Change.MOVED
        if not self._has_no_new_atoms():
            holder = self.holder()
            # An object of the same name takes its place, unless that is one that we know under another name.
            if holder is None and any(other.holder() == self.name for other in self.sentinels.values()):
                self.name = ""
            self.name = holder or self.name
            return Change.REBUILT if self.name in census.now().molecules else Change.GONE
        self._scene = _scene_sentinel(census.now())

        switched = shown_state(self.name) != self._shown
        if switched:
            self.state = self._shown = shown_state(self.name)
            self.state_was_switched = True
        xyz = census.now().coordinates(self.name, self.state)
        if xyz is None or len(xyz) != len(self.xyz) or (switched and len(xyz) != cmd.count_atoms(f"%{self.name}")):
            return Change.REBUILT
        moved, earlier = switched or not self._pose.holds(self.name, self.state), self.xyz
        self._pose, self.xyz = Pose.of(self.name, self.state), xyz[self._order]
        if _same(self.xyz, earlier) and not switched:
            return Change.NONE
        if np.count_nonzero(self.xyz != earlier) > 3 * _MOST_DRAGGED:  # as when a file is loaded over the object
            Watch.relabellings += 1
        # If nothing moved and yet the coordinates differ, the atoms have been sorted into another order.
        return Change.MOVED if moved else Change.REBUILT

    def _follow_drag(self) -> bool:
        """Take in a move of a few atoms, without the selections that go through all atoms; or say that it is none."""
        if self.name not in census.now().molecules or shown_state(self.name) != self._shown:
            return False
        before, now = self._pose, Pose.of(self.name, self.state)
        # As loaded, the stored coordinates are in the order of the file.
        if now.stored is None or not _same(before.stored, self.xyz) or before[1:] != now[1:]:
            return False
        if now.stored.shape != self.xyz.shape or not 0 < np.count_nonzero(now.stored != self.xyz) <= 3 * _MOST_DRAGGED:
            return False
        self._pose, self.xyz = now, now.stored
        return True

    def _has_no_new_atoms(self) -> bool:
        if self._scene_holds():
            return True
        return self.name in census.now().molecules and _covers(self.sentinel, f"%{self.name}", [self.name], self.state)

    def _scene_holds(self) -> bool:
        return self._scene is not None and self._scene is _scene_sentinel(census.now())


class SceneSentinel:
    """One sentinel for all atoms. While it holds, no object has a new atom or a new name, and none need be asked."""

    latest: ClassVar["SceneSentinel | None"] = None
    _NAME = objects.hidden_name("roll")

    def __init__(self) -> None:
        selections.select(self._NAME, "all")
        self._names = cmd.get_object_list("all")

    def holds(self) -> bool:
        states = {watch.state for watch in Watch.sentinels.values()}
        return cmd.get_object_list("all") == self._names and _covers(self._NAME, "all", self._names, *states)


@lru_cache(maxsize=1)
def _scene_sentinel(now: census.Census) -> SceneSentinel | None:
    """The one that holds; None where there are too few objects to need one."""
    if len(now.molecules) <= census.FEW:
        SceneSentinel.latest = None
    elif not (SceneSentinel.latest and SceneSentinel.latest.holds()):
        SceneSentinel.latest = SceneSentinel()
    return SceneSentinel.latest


def _covers(sentinel: str, whole: str, names: list[str], *states: int) -> bool:
    """Whether a sentinel has all the atoms of the named objects, which `whole` selects, in these states.

    `count_atoms`, or any selection but a bare name, would make PyMOL repaint, and a repaint makes us look again.
    """
    if not selections.exists(sentinel) or cmd.get_object_list(sentinel) != names:
        return False
    return all(np.shape(cmd.get_coords(sentinel, each)) == np.shape(cmd.get_coords(whole, each)) for each in states)


@cache
def _count_alterations() -> None:
    def count() -> None:
        Watch.relabellings += 1

    wrappers.precede("alter", count)


def shown_state(name: str) -> int:
    """A state beyond the object's last counts as its last."""
    return max(min(cmd.get_setting_int("state", name), cmd.count_states(f"%{name}")), 1)


def _same(first: Any, second: Any) -> bool:
    """Arrays are compared bit for bit, so that NaN equals itself."""
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return np.array_equal(first.view(np.int32), second.view(np.int32))
    return type(first) is type(second) and first == second
