"""A PyMOL object, as the core's `Molecule`."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from pymol import cmd

from phisical_core.errors import PhisicalError
from phisical_core.structure import Atoms
from phisical_core.viewer import SELECTIONS, Change, Focus, Label, Markup, Shapes

from . import census, closeup, colors, labels, markers, memory, selections
from .batches import batch, editing
from .reading import Reading, drawing_matrix, object_matrix, read_frames
from .watching import QUICK_TO_READ, Watch, shown_state

SHOWN = -1
ALL_STATES = 0


class PymolMolecule:
    def __init__(self, name: str, state: int = SHOWN) -> None:
        self.name, self._pinned = name, state != SHOWN
        self.state = state if self._pinned else shown_state(name)
        if self._pinned and not 0 <= state <= cmd.count_states(f"%{name}"):
            raise PhisicalError(f"{name} has no state {state}")
        self._watch: Watch | None = None
        self._same_atoms, self._labels_as_of = False, Watch.relabellings
        self._later_reading: Reading | None = None  # of the same atoms, as of `_labels_as_of`

    @property
    def key(self) -> str:
        return self.name

    @property
    def ensemble(self) -> str:
        return self.name

    @property
    def title(self) -> str:
        return f"{self.name} state {self.state}" if self.state and cmd.count_states(f"%{self.name}") > 1 else self.name

    @property
    @batch()
    def shown(self) -> bool:
        return self.name in census.now().shown or closeup.has_hidden(self.name)

    @cached_property
    @batch()
    def _reading(self) -> Reading:
        return census.now().reading(self.name, self.state)

    @property
    def atoms(self) -> Atoms:
        return self._reading.atoms

    @batch()
    def selected(self, selection: str) -> NDArray | None:
        if selection in ("all", self.name):
            return None
        mask = np.isin(self._reading.pymol_index, census.now().selected(f"({selection})").get(self.name, []))
        return None if mask.all() else mask

    def hold(self) -> None:
        self.watch = self._watch = Watch(self.name, self.state, self._reading)

    def release(self) -> None:
        memory.notes().pop(self.watch.sentinel, None)
        self.watch.end()

    def changes(self) -> Change:
        change = self.watch.changes()
        self.name, self.state = self.watch.name, self.watch.state
        self._same_atoms = change in (Change.NONE, Change.MOVED)
        self._pinned &= not self.watch.state_was_switched
        return change

    @batch()
    def has_moved(self) -> bool:
        return self.watch.has_moved()

    def coordinates(self) -> NDArray:
        return self.watch.xyz

    def again(self) -> "PymolMolecule":
        pinned = self._pinned and self.state <= cmd.count_states(f"%{self.name}")
        new = PymolMolecule(self.name, self.state if pinned else SHOWN)
        if self._same_atoms and len(self.atoms) > QUICK_TO_READ:
            if self._labels_as_of == new._labels_as_of:
                new._reading = (self._later_reading or self._reading).carried_to(self.name, self.state)
            else:
                self._later_reading, self._labels_as_of = new._reading, new._labels_as_of
        return new

    def frames(self) -> Iterator[NDArray]:
        return read_frames(self.name, self._reading)

    def in_state(self, state: int) -> "PymolMolecule":
        return PymolMolecule(self.name, state)

    def remember(self, note: str | None) -> None:
        memory.remember(self.name, self._watch, note)

    @batch()
    def recall(self) -> str | None:
        return memory.recall(self.name)

    def paint(self, markup: Markup, previous: Markup | None) -> None:
        places = markup.repainted(previous)
        if len(atoms := markup.atoms[places]):
            colors.paint(self.name, self._reading.pymol_index[atoms], markup.shades[places])
        if previous is None:
            colors.uncover(self.name)

    def annotate(self, markup: Markup, previous: Markup | None) -> None:
        for name, members in markup.reselected(previous).items():
            selections.offer(_role(name), self.name, self._reading.pymol_index[members].tolist())
        markers.show(self.watch, markers.MARKERS, markup.markers)

    def erase(self) -> None:
        self.unfocus()
        markers.remove(self.name)
        if self.name in census.now().molecules:
            colors.restore(self.name)
            for name in SELECTIONS:
                selections.offer(_role(name), self.name, [])

    def from_scene(self) -> NDArray:
        return np.eye(4)  # the atoms are read where they are seen

    def from_file(self) -> NDArray:
        return object_matrix(self.name, self.state)

    @batch()
    def focus(self, focus: Focus, view: bool, note: str) -> None:
        index = self._reading.pymol_index
        closeup.show(self.name, index[focus.atoms], index[focus.neighbours], index[focus.hidden], note)
        if self.name not in census.now().shown:
            cmd.enable(self.name, parents=1)
            census.retake()
        if view:
            closeup.look_at(focus, self.coordinates()[focus.atoms])
        closeup.make_room(np.vstack([self.coordinates()[focus.atoms], focus.partners]))

    def unfocus(self) -> None:
        closeup.give_back(self.name)

    @batch()
    def hide(self) -> None:
        cmd.disable(self.name)
        census.retake()

    @batch()
    def seen(self, atoms: NDArray) -> NDArray:
        """Once atoms have come or gone, their indices no longer say which is which."""
        found, index, xyz = closeup.on_show(self.state), self._reading.pymol_index, np.full((len(atoms), 3), np.nan)
        if not (found and (name := self.watch.holder())) or not (self._pinned or shown_state(name) == self.state):
            return xyz
        if found.keys() <= set(index[atoms].tolist()):
            xyz[:] = [found.get(each) or (np.nan,) * 3 for each in index[atoms].tolist()]
        matrix = drawing_matrix(name, self.state)
        return xyz @ matrix[:3, :3].T + matrix[:3, 3]

    def draw_close_up(self, shapes: Shapes, texts: Sequence[Label]) -> None:
        """Under a new name, it waits for the next refresh."""
        if self.watch.holder() == self.name:
            markers.show(self.watch, markers.CLOSE_UP, shapes)
            labels.show(self.name, self.state, closeup.SURROUNDINGS, texts)

    @batch()
    def move(self, atoms: NDArray, xyz: NDArray) -> None:
        with self._selecting(atoms) as selection, editing():
            cmd.load_coords(self._in_pymols_order(atoms, xyz).tolist(), selection, self.state)

    @batch()
    def stored(self, atoms: NDArray) -> NDArray:
        found: dict[int, tuple] = {}
        with self._selecting(atoms) as selection:
            cmd.iterate_state(self.state, selection, "found[index] = x, y, z", space={"found": found})
        return np.array([found[index] for index in self._reading.pymol_index[atoms].tolist()])

    @batch()
    def store(self, atoms: NDArray, xyz: NDArray) -> None:
        places = dict(zip(self._reading.pymol_index[atoms].tolist(), xyz.tolist(), strict=True))
        with self._selecting(atoms) as selection, editing():
            cmd.alter_state(self.state, selection, "x, y, z = places[index]", space={"places": places})

    def _selecting(self, atoms: NDArray) -> AbstractContextManager[str]:
        return selections.by_index(self.name, self._reading.pymol_index[atoms])

    def _in_pymols_order(self, atoms: NDArray, values: NDArray) -> NDArray:
        return values[np.argsort(self._reading.pymol_index[atoms])]


def _role(selection: str) -> str:
    return selection.removeprefix("phisical_")
