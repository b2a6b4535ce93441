"""The residue that the view has gone to: its sticks, caps and hydrogen bonds, and the mesh around it."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..geometry import distances
from ..kinds import kind_named
from ..result import FullResult
from ..structure import HYDROGEN
from .focus import Focus, built_bonds, element_caps, focus_on
from .markup import Shapes, joined
from .tracking import Tracked
from .workspace import Workspace

if TYPE_CHECKING:
    from ..repair import Suggestion

_AROUND_GHOST = 1.0  # Å


class CloseUp:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._viewer = workspace, workspace.viewer
        self._shown: tuple[Tracked, FullResult, int, Focus] | None = None
        self._caps, self._part, self._viewed = Shapes(), "", False
        self._in_sight = 0.0  # Å around the centre; the mesh keeps to the residue's own room
        self.has_mesh = False
        workspace.listeners.append(self._follow)

    def is_on(self, tracked: Tracked, row: int, part: str) -> bool:
        """Whether the view has gone to this part of this row."""
        return self._shown is not None and self._shown[::2] == (tracked, row) and self._viewed and part == self._part

    def has_room_for(self, ghost: "Suggestion") -> bool:
        return self._shown is not None and _reach(ghost, self._shown[3]) <= self._in_sight

    def move_to(self, tracked: Tracked, row: int) -> None:
        """If another row is drawn, draw this one in its place. The view stays."""
        if self._shown and self._shown[::2] != (tracked, row):
            self.show(tracked, row, view=False)

    def show(
        self, tracked: Tracked, row: int, part: str = "", view: bool = True, ghost: "Suggestion | None" = None
    ) -> None:
        """The view keeps the `ghost` in sight, with the neighbours that give way to it."""
        self._part, self._viewed = part or tracked.result.part_at_fault(row), view
        focus = focus_on(tracked.result, row, self._part, _side_chain(tracked.result, row, ghost) if ghost else None)
        self._in_sight = max(focus.radius, _reach(ghost, focus) if ghost else 0)
        tracked.molecule.focus(focus._replace(radius=self._in_sight), view)
        if self._shown and self._shown[0] is not tracked:
            self._shown[0].look_closely_at(None)
        tracked.look_closely_at(np.vstack([focus.centre, focus.along]))
        self._shown = tracked, tracked.result, row, focus
        self._draw_caps()
        self.draw_meshes()

    def draw_meshes(self) -> None:
        if self._shown:
            tracked, result, row, focus = self._shown
            meshes = self._workspace.context.maps.meshes(tracked.molecule, result, row, focus)
            self._viewer.show_meshes(tracked.molecule, meshes)
            self.has_mesh = bool(meshes)

    def _draw_caps(self) -> None:
        assert self._shown is not None
        tracked, result, row, focus = self._shown
        if not (caps := joined(element_caps(result, focus), built_bonds(result, row, self._part))).equals(self._caps):
            self._caps = caps
            self._viewer.show_caps(tracked.molecule, caps)

    def _follow(self) -> None:
        """The caps keep to their atoms, and the mesh to its map. The view stays where the user has put it."""
        if not self._shown:
            return
        tracked, earlier, row, focus = self._shown
        found = tracked.row_of(earlier, row) if tracked in self._workspace.tracked else None
        if found is None:
            if tracked in self._workspace.tracked:
                tracked.look_closely_at(None)
            self._shown, self._caps, self.has_mesh = None, Shapes(), False
            self._viewer.show_caps(None, Shapes())
            self._viewer.show_meshes(None, [])
        elif (result := tracked.result) is not earlier:
            self._shown = (
                tracked,
                result,
                found,
                focus if result.has_rows_of(earlier) else focus_on(result, found, self._part),
            )
            self._draw_caps()
            if result.map is not earlier.map or self._workspace.context.maps.is_mesh_stale(result, found):
                self.draw_meshes()


def _side_chain(result: FullResult, row: int, ghost: "Suggestion") -> NDArray | None:
    """The ghost's heavy atoms of the row. A peptide's lie in the plane that is seen anyway."""
    own = np.isin(ghost.atoms, result.layout.atoms_of(row)) & (result.layout.elements(ghost.atoms) != HYDROGEN)
    return None if kind_named(ghost.part).main_chain else ghost.xyz[own]


def _reach(ghost: "Suggestion", focus: Focus) -> float:
    return float(distances(ghost.sticks, focus.centre).max(initial=0)) + _AROUND_GHOST
