"""What is in PyMOL, asked once for each batch.

Any call that takes a selection goes through every atom of every object. So after the first few objects, we ask about
all of them at once, and split the answer.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from pymol import cmd

from .reading import Reading, read_atoms

FEW = 4  # objects. With 200, asking about each would make `phisical_color` twice as slow, and Next five times


class Census:
    def __init__(self) -> None:
        self.dragging = False  # for a frame of a drag, after which all is looked at properly
        self._asked: Counter[tuple] = Counter()
        self._readings: dict[tuple[str, int], Reading] = {}
        self._coordinates: dict[int, dict[str, NDArray]] = {}
        self._selected: dict[str, dict[str, list[int]]] = {}

    @cached_property
    def molecules(self) -> set[str]:
        return {name for name in cmd.get_names("objects") if cmd.get_type(name) == "object:molecule"}

    @cached_property
    def shown(self) -> set[str]:
        """The molecules that are enabled, and in no disabled group."""
        names, enabled = tuple(cmd.get_names("objects")), set(cmd.get_names("objects", enabled_only=1))
        groups = [name for name in names if name not in enabled and cmd.get_type(name) == "object:group"]
        if not _passive:
            _members.cache_clear()
        return (self.molecules & enabled) - _members(names, tuple((each, str(cmd.get_extent(each))) for each in groups))

    def selected(self, selection: str) -> dict[str, list[int]]:
        if selection not in self._selected:
            self._selected[selection] = indices_by_object(selection)
        return self._selected[selection]

    def reading(self, name: str, state: int) -> Reading:
        """State 0 is all of them."""
        if (name, state) not in self._readings:
            states = [state] if state else range(1, cmd.count_states(f"%{name}") + 1)
            found = read_atoms(None if state and self._is_many("atoms", state) else name, states)
            self._readings |= {(each, state): reading for each, reading in found.items()}
        return self._readings.get((name, state)) or Reading.empty()

    def coordinates(self, name: str, state: int) -> NDArray | None:
        """In PyMOL's order of atoms, after the object matrix."""
        if state not in self._coordinates and self._is_many("coordinates", state):
            names = cmd.get_object_list("all") or []
            sets = (cmd.get_coordset(each, state, copy=0) for each in names)
            ends = np.cumsum([0 if each is None else len(each) for each in sets])
            xyz = cmd.get_coords("all", state)
            self._coordinates[state] = {} if xyz is None else dict(zip(names, np.split(xyz, ends[:-1]), strict=True))
        if state in self._coordinates:
            return self._coordinates[state].get(name)
        return cmd.get_coords(f"%{name}", state)

    def _is_many(self, *question: object) -> bool:
        self._asked[question] += 1
        return self._asked[question] > FEW


_current = Census()
_passive = False


@contextmanager
def passively() -> Iterator[None]:
    """A look that a repaint has prompted, and that must not prompt another."""
    global _passive
    _passive = True
    try:
        yield
    finally:
        _passive = False


@lru_cache(maxsize=1)
def _members(names: tuple[str, ...], groups: tuple[tuple[str, str], ...]) -> set[str]:
    """Asking makes PyMOL repaint, so a passive look asks only when the objects or the groups' extents have changed."""
    return {member for group, _ in groups for member in cmd.get_object_list(f"%{group}") or ()}


def now() -> Census:
    return _current


def retake() -> None:
    """Forget the answers, since something may have changed."""
    global _current
    _current = Census()


def covering(names: Collection[str]) -> str:
    """A selection that is quick to evaluate, and has these objects in it. It may have others too."""
    return f"({' or '.join(f'%{name}' for name in names)})" if len(names) <= FEW else "all"


def indices_by_object(selection: str) -> dict[str, list[int]]:
    found = defaultdict(list)
    for name, index in cmd.index(selection):
        found[name].append(index)
    return dict(found)
