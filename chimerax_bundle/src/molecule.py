"""A ChimeraX structure, as the core's `Molecule`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from phisical_core.errors import PhisicalError
from phisical_core.structure import Atoms
from phisical_core.viewer import Change, Focus, Markup

from . import attributes, camera, clipper, closeup, colors, drawing
from .reading import Reading, frames_of, is_submodel, read_atoms, switching_altlocs
from .volumes import as_matrix


class Host(Protocol):
    """What a molecule needs of the viewer."""

    session: Any
    only_moved: bool  # ChimeraX has just told that no name or atom has changed


class ChimeraxMolecule:
    def __init__(self, structure: Any, viewer: Host, frame: int | None = None) -> None:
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
        return self.structure.visible or closeup.has_hidden(self.structure)

    @property
    def key(self) -> Any:
        return self.structure

    @property
    def ensemble(self) -> Any:
        return self.structure.parent if is_submodel(self.structure) else self.structure

    @cached_property
    def _reading(self) -> Reading:
        self._atoms, self._residues = self.structure.atoms, self.structure.residues
        self._count = len(self._atoms)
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
        self._with_alternates = np.flatnonzero(self.atoms.altloc[: len(self._atoms)] != "")
        self._alternates = self._atoms[self._with_alternates]
        self._identity, self._coord_indices = self._identify(), self._atoms.coord_indices

    def release(self) -> None:
        """Nothing was put in place."""

    def changes(self) -> Change:
        change, self._xyz = self._look()
        return change

    def has_moved(self) -> bool:
        return self._look()[0] is not Change.NONE

    def _look(self) -> tuple[Change, NDArray]:
        if not self.is_open:
            return Change.GONE, self._xyz
        if not self._viewer.only_moved and not all(map(np.array_equal, self._identify(), self._identity)):
            return Change.REBUILT, self._xyz
        xyz, count = self._xyz.copy(), len(self._atoms)
        # Several times faster than asking each atom; but the frame does not hold alternate locations.
        xyz[:count] = self.structure.active_coordset.xyzs.astype(np.float32).take(self._coord_indices, axis=0)
        xyz[self._with_alternates] = self._alternates.coords
        for index, altloc in enumerate(self.atoms.altloc[count:].tolist(), count):
            xyz[index] = self.atom(index).get_alt_loc_coord(altloc or " ")
        if np.array_equal(xyz.view(np.int32), self._xyz.view(np.int32)):
            return Change.NONE, self._xyz
        return Change.MOVED, xyz

    def coordinates(self) -> NDArray:
        return self._xyz

    def again(self) -> "ChimeraxMolecule":
        return ChimeraxMolecule(self.structure, self._viewer)

    def frames(self) -> Iterator[NDArray]:
        return frames_of(self.structure, self._reading)

    def in_state(self, state: int) -> "ChimeraxMolecule":
        if state not in self.structure.coordset_ids:
            raise PhisicalError(f"{self._name} has no frame {state}")
        return ChimeraxMolecule(self.structure, self._viewer, state)

    def remember(self, note: str | None) -> None:
        if self.is_open:  # one that is only removed keeps its note, and carries on if it is added again
            attributes.set_note(self.structure, note)

    def recall(self) -> str | None:
        return attributes.get_note(self.structure)

    def paint(self, markup: Markup, previous: Markup | None) -> None:
        rows, residues = self._rescored(markup, previous)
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

    def annotate(self, markup: Markup, previous: Markup | None) -> None:
        rows, residues = self._rescored(markup, previous)
        attributes.set_attributes(self.structure.session, residues, markup.result, rows)
        if previous is None or not markup.markers.equals(previous.markers):
            drawing.show_markers(self.structure, markup.markers, self.coord_indices(markup.markers.ball_atoms))

    def erase(self) -> None:
        self.unfocus()
        if self.is_open:
            colors.restore(self.structure)
            attributes.remove_attributes(self.structure)
            drawing.remove_markers(self.structure)

    def coord_indices(self, atoms: NDArray) -> NDArray:
        return self._own(atoms).coord_indices

    def seen(self, atoms: NDArray) -> NDArray:
        """A collection loses its deleted atoms, and then our indices no longer say which is which."""
        if not self.is_open or len(self._atoms) != self._count:
            return np.full((len(atoms), 3), np.nan)
        own, altloc = self._own(atoms), self.atoms.altloc[atoms]
        # `visibles` would know of a change to the ribbon only after the next frame.
        shown = own.displays & ~(own.residues.ribbon_displays & own.is_backbones())
        return np.where((shown & ((altloc == "") | (altloc == own.alt_locs)))[:, None], own.coords, np.nan)

    def from_scene(self) -> NDArray:
        return as_matrix(self.structure.scene_position.inverse())

    def from_file(self) -> NDArray:
        return np.eye(4)  # superposing a structure changes its position, and not its coordinates

    def focus(self, focus: Focus, view: bool, note: str) -> None:
        sets = focus.atoms, focus.neighbours, focus.in_front, focus.hidden
        atoms, neighbours, in_front, hidden = (self._own(each).unique() for each in sets)
        altloc = max(self.atoms.altloc[focus.atoms], default="")
        closeup.show(self.structure, atoms, neighbours - atoms, in_front - atoms, hidden, altloc, note)
        session, place = self._viewer.session, self.structure.scene_position
        if view:
            axes = place.transform_vectors(focus.axes.astype(float))
            camera.look_at(session, place * focus.centre.astype(float), focus.in_view, axes, atoms.scene_coords)
        else:
            camera.make_room(session, atoms.scene_coords)
        camera.make_room(session, place * focus.partners.astype(float))

    def unfocus(self) -> None:
        closeup.end(self._viewer.session, self.structure)

    def hide(self) -> None:
        self.structure.display = False

    def stored(self, atoms: NDArray) -> NDArray:
        with self._in_own_frame():
            xyz = self._own(atoms).coords
            for place in np.flatnonzero((atoms >= len(self._atoms)) | (self.atoms.altloc[atoms] != "")).tolist():
                xyz[place] = self.atom(atoms[place]).get_alt_loc_coord(self.atoms.altloc[atoms[place]] or " ")
            return xyz

    def store(self, atoms: NDArray, xyz: NDArray) -> None:
        moving = clipper.moving(self.structure.session, self._own(atoms))
        with moving, self._in_own_frame(), switching_altlocs(self.structure):
            for index, position in zip(atoms, xyz, strict=True):
                atom = self.atom(index)
                atom.alt_loc = self.atoms.altloc[index] or atom.alt_loc
                atom.coord = position

    move = store  # `Atoms.xyz` is in the structure's own frame too

    def _rescored(self, markup: Markup, previous: Markup | None) -> tuple[NDArray, Any]:
        rows = markup.rescored(previous)
        return rows, self._residues[markup.result.layout.entries(rows)]

    def _own(self, atoms: NDArray) -> Any:
        """ChimeraX's atoms for these indices."""
        return self._atoms[self._reading.source[atoms]]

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
