"""A ChimeraX structure, as the core's `Molecule`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from chimerax.atomic import Atom
from chimerax.core.objects import Objects
from chimerax.std_commands.view import view
from numpy.typing import NDArray

from phisical_core.errors import PhisicalError
from phisical_core.structure import Atoms
from phisical_core.viewer import Change, Focus, Markup

from . import altlocs, attributes, colors, drawing
from .reading import Reading, read_atoms

if TYPE_CHECKING:
    from .viewer import ChimeraxViewer


class ChimeraxMolecule:
    def __init__(self, structure: Any, viewer: "ChimeraxViewer", frame: int | None = None) -> None:
        self._frame = frame  # None is whichever is shown
        self.structure, self._viewer = structure, viewer
        self._name = f"{structure.name} #{structure.id_string}"

    @property
    def title(self) -> str:
        frames = not self.structure.deleted and self.structure.num_coordsets > 1
        return f"{self._name} frame {self.structure.active_coordset_id}" if frames else self._name

    @property
    def state(self) -> int:
        return self.structure.active_coordset_id if self._frame is None else self._frame

    @property
    def is_open(self) -> bool:
        return not self.structure.deleted and self.structure.id is not None

    @property
    def shown(self) -> bool:
        return self.structure.visible

    @property
    def key(self) -> Any:
        return self.structure

    @cached_property
    def _reading(self) -> Reading:
        self._atoms, self._residues = self.structure.atoms, self.structure.residues
        with self._in_own_frame():
            return read_atoms(self.structure)

    @property
    def atoms(self) -> Atoms:
        return self._reading.atoms

    def atom(self, index: int) -> Any:
        """ChimeraX's own atom."""
        return self._atoms[int(self._reading.source[index])]

    def selected(self, selection: Any) -> NDArray | None:
        """Only the alternate locations that are shown count as selected."""
        if len(selection) == self.structure.num_atoms:
            return None
        mask = np.zeros(len(self.atoms), bool)
        mask[self._atoms.indices(selection)] = True
        return mask

    def hold(self) -> None:
        self._xyz = self.atoms.xyz
        self._alternates = self._atoms[np.unique(self._reading.source[len(self._atoms) :])]
        self._identity = self._identify()

    def release(self) -> None:
        """Nothing was put in place."""

    def changes(self) -> Change:
        if not self.is_open:
            return Change.GONE
        if not all(map(np.array_equal, self._identify(), self._identity)):
            return Change.REBUILT
        xyz, count = self._xyz.copy(), len(self._atoms)
        xyz[:count] = self._atoms.coords
        for index, altloc in enumerate(self.atoms.altloc[count:].tolist(), count):
            xyz[index] = self.atom(index).get_alt_loc_coord(altloc or " ")
        if np.array_equal(xyz.view(np.int32), self._xyz.view(np.int32)):
            return Change.NONE
        self._xyz = xyz
        return Change.MOVED

    def coordinates(self) -> NDArray:
        return self._xyz

    def again(self) -> "ChimeraxMolecule":
        return ChimeraxMolecule(self.structure, self._viewer)

    def in_state(self, state: int) -> "ChimeraxMolecule":
        if state not in self.structure.coordset_ids:
            raise PhisicalError(f"{self._name} has no frame {state}")
        return ChimeraxMolecule(self.structure, self._viewer, state)

    def remember(self, note: str | None) -> None:
        if self.is_open:  # one that is only removed keeps its note, and carries on if it is added again
            attributes.set_note(self.structure, note)

    def recall(self) -> str | None:
        return attributes.get_note(self.structure)

    def draw(self, markup: Markup, previous: Markup | None) -> None:
        result = markup.result
        rows = markup.rescored(previous)
        residues = self._residues[result.layout.entries(rows)]
        attributes.set_attributes(self.structure.session, residues, result, rows)
        places = markup.repainted(previous)
        atoms, shades = markup.atoms[places], markup.shades[places]
        shown = atoms < len(self._atoms)
        atoms, shades = atoms[shown], shades[shown]
        colors.paint(
            self.structure.session,
            self._atoms[atoms],
            self.atoms.name[atoms],
            shades,
            residues,
            markup.row_shades[rows],
        )
        if previous is None or not markup.markers.equals(previous.markers):
            drawing.show_markers(self.structure, markup.markers.balls)

    def erase(self) -> None:
        if self.is_open:
            self._viewer.put_back_display()
            colors.restore(self.structure)
            attributes.remove_attributes(self.structure)
            drawing.remove(self.structure, drawing.MARKERS)

    def from_scene(self) -> NDArray:
        raise NotImplementedError

    def from_file(self) -> NDArray:
        raise NotImplementedError

    def focus(self, focus: Focus) -> None:
        atoms = focus.atoms
        chosen = self._atoms[np.unique(self._reading.source[atoms])]
        self._viewer.put_back_display()
        self._viewer.displayed = [(atom, atom.display, atom.draw_mode) for atom in chosen]
        chosen.displays, chosen.draw_modes = True, Atom.STICK_STYLE
        self.structure.display = True
        view(self.structure.session, Objects(atoms=chosen), pad=0.6, need_undo=False)

    def stored(self, atoms: NDArray) -> NDArray:
        with self._in_own_frame():
            return np.array([self.atom(index).get_alt_loc_coord(self.atoms.altloc[index] or " ") for index in atoms])

    def store(self, atoms: NDArray, xyz: NDArray) -> None:
        with self._in_own_frame(), altlocs.switching(self.structure):
            for index, position in zip(atoms, xyz, strict=True):
                atom = self.atom(index)
                atom.alt_loc = self.atoms.altloc[index] or atom.alt_loc
                atom.coord = position

    move = store  # `Atoms.xyz` is in the structure's own frame too

    @contextmanager
    def _in_own_frame(self) -> Iterator[None]:
        shown = self.structure.active_coordset_id
        if self.state == shown:
            yield
            return
        self.structure.active_coordset_id = self.state
        try:
            yield
        finally:
            self.structure.active_coordset_id = shown

    def _identify(self) -> tuple:
        """Equal for as long as the reading holds. A collection loses its deleted atoms, so a mutation shows."""
        residues, counts = self._residues, (self.structure.num_atoms, len(self._atoms))
        shown = [(atom.alt_loc, atom.num_alt_locs) for atom in self._alternates]
        return counts, shown, residues.names, residues.numbers, residues.chain_ids
