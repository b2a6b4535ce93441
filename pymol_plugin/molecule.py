"""A PyMOL object, as the core's `Molecule`."""

from contextlib import AbstractContextManager
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from pymol import cmd

from phisical_core.errors import PhisicalError
from phisical_core.structure import Atoms
from phisical_core.viewer.markup import SELECTIONS, Markup
from phisical_core.viewer.protocol import Change

from . import colors, drawing, memory, selections
from .reading import Reading, read_atoms
from .watching import Watch, shown_state

SHOWN = -1
ALL_STATES = 0
_STICKS = selections.HIDDEN + "sticks"
_CONTEXT = 4.0  # Å shown around a residue in focus


class PymolMolecule:
    def __init__(self, name: str, state: int = SHOWN) -> None:
        self.name, self._pinned = name, state != SHOWN
        self.state = state if self._pinned else shown_state(name)
        if self._pinned and not 0 <= state <= cmd.count_states(f"%{name}"):
            raise PhisicalError(f"{name} has no state {state}")
        self._marked_state = 0

    @property
    def key(self) -> str:
        return self.name

    @property
    def title(self) -> str:
        return f"{self.name} state {self.state}" if self.state and cmd.count_states(f"%{self.name}") > 1 else self.name

    @property
    def shown(self) -> bool:
        return {self.name, *drawing.groups_around(self.name)} <= set(cmd.get_names("objects", enabled_only=1))

    @cached_property
    def _reading(self) -> Reading:
        return read_atoms(self.name, [self.state] if self.state else range(1, cmd.count_states(f"%{self.name}") + 1))

    @property
    def atoms(self) -> Atoms:
        return self._reading.atoms

    def selected(self, selection: str) -> NDArray | None:
        inside = f"%{self.name} and ({selection})"
        if cmd.count_atoms(inside) == cmd.count_atoms(f"%{self.name}"):
            return None
        return np.isin(self._reading.pymol_index, [index for _, index in cmd.index(inside)])

    def hold(self) -> None:
        self.watch = Watch(self.name, self.state, self._reading)

    def release(self) -> None:
        self.watch.end()

    def changes(self) -> Change:
        change = self.watch.changes()
        self.name, self.state = self.watch.name, self.watch.state
        self._pinned &= not self.watch.state_was_switched
        return change

    def coordinates(self) -> NDArray:
        return self.watch.xyz

    def again(self) -> "PymolMolecule":
        pinned = self._pinned and self.state <= cmd.count_states(f"%{self.name}")
        return PymolMolecule(self.name, self.state if pinned else SHOWN)

    def in_state(self, state: int) -> "PymolMolecule":
        return PymolMolecule(self.name, state)

    def remember(self, note: str | None) -> None:
        memory.remember(self.name, note)

    def recall(self) -> str | None:
        return memory.recall(self.name)

    def draw(self, markup: Markup, previous: Markup | None) -> None:
        places = markup.repainted(previous)
        if len(atoms := markup.atoms[places]):
            with self._selecting(atoms) as selection:
                colors.paint(self.name, selection, self._in_pymols_order(atoms, markup.shades[places]))
                if previous is None:
                    colors.let_through(self.name, selection)
        for name, members in markup.selections.items():
            if previous is None or not np.array_equal(members, previous.selections[name]):
                with self._selecting(members) as selection:
                    selections.select(name, f"(?{name} and not %{self.name}) or {selection}")
        if previous is None or self._marked_state != self.state or not np.array_equal(markup.markers, previous.markers):
            drawing.show_markers(self.name, markup.markers, self.state)
            self._marked_state = self.state

    def erase(self) -> None:
        _hide_sticks()
        drawing.remove(drawing.MARKERS + self.name)
        if self.name in cmd.get_names_of_type("object:molecule"):
            colors.restore(self.name)
            for name in filter(selections.exists, SELECTIONS):
                selections.select(name, f"{name} and not %{self.name}")

    def focus(self, atoms: NDArray) -> None:
        _hide_sticks()
        with self._selecting(atoms) as selection:
            selections.select(_STICKS, f"{selection} and not rep sticks")
            cmd.show("sticks", selection)
            if not self.shown:
                cmd.enable(self.name, parents=1)
            cmd.zoom(selection, _CONTEXT, self.state, animate=0)

    def move(self, atoms: NDArray, xyz: NDArray) -> None:
        with self._selecting(atoms) as selection:
            cmd.load_coords(self._in_pymols_order(atoms, xyz).tolist(), selection, self.state)

    def stored(self, atoms: NDArray) -> NDArray:
        found: dict[int, tuple] = {}
        with self._selecting(atoms) as selection:
            cmd.iterate_state(self.state, selection, "found[index] = x, y, z", space={"found": found})
        return np.array([found[index] for index in self._reading.pymol_index[atoms].tolist()])

    def store(self, atoms: NDArray, xyz: NDArray) -> None:
        places = dict(zip(self._reading.pymol_index[atoms].tolist(), xyz.tolist(), strict=True))
        with self._selecting(atoms) as selection:
            cmd.alter_state(self.state, selection, "x, y, z = places[index]", space={"places": places})

    def _selecting(self, atoms: NDArray) -> AbstractContextManager[str]:
        return selections.by_index(self.name, self._reading.pymol_index[atoms])

    def _in_pymols_order(self, atoms: NDArray, values: NDArray) -> NDArray:
        return values[np.argsort(self._reading.pymol_index[atoms])]


def _hide_sticks() -> None:
    """Those that `focus` showed."""
    if selections.exists(_STICKS):
        cmd.hide("sticks", _STICKS)
        cmd.delete(_STICKS)
