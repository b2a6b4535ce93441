"""The residue that the view has gone to: its sticks, contacts and labels, its ghost, and the mesh around it."""

import json
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..geometry import distances
from ..result import FullResult
from .focus import Focus, focus_on
from .markup import Shapes
from .protocol import Target
from .scene import Ghost, Scene, reach
from .tracking import Tracked
from .workspace import Workspace

if TYPE_CHECKING:
    from ..repair import Suggestion

_STILL_THERE = 2.0  # Å
_MOST_NEIGHBOURS = 600  # atoms


class _Shown(NamedTuple):
    tracked: Tracked
    result: FullResult
    row: int
    part: str
    ghost: Ghost | None
    focus: Focus
    scene: Scene


class CloseUp:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._viewer = workspace, workspace.viewer
        self._shown: _Shown | None = None
        self._viewed = False
        self._seen = np.empty((0, 3))  # where the scene's atoms were when it was drawn
        self.has_mesh = False
        workspace.listeners.append(self._follow)

    def is_on(self, tracked: Tracked, row: int, part: str) -> bool:
        """Whether the view has gone to this part of this row."""
        return self._is_of(tracked, row, part) and self._viewed

    def has_room_for(self, ghost: "Suggestion") -> bool:
        return self._shown is not None and reach(ghost.sticks, self._shown.focus) <= self._shown.focus.in_view

    def move_to(self, tracked: Tracked, row: int) -> None:
        """If another row is drawn, draw this one in its place. The view stays."""
        if self._shown and not self._is_of(tracked, row, self._shown.part):
            self.show(tracked, row, view=False)

    def show(self, tracked: Tracked, row: int, part: str = "", view: bool = True, ghost: Ghost | None = None) -> None:
        """The view keeps the `ghost` in sight, with the neighbours that give way to it."""
        if self._shown and self._shown.tracked is not tracked:
            self._shown.tracked.look_closely_at(None)
        self._viewed = view
        focus = self._draw(tracked, row, part or tracked.result.part_at_fault(row), ghost, view=view)
        tracked.look_closely_at(np.vstack([focus.centre, focus.along]))
        self.draw_meshes()

    def show_ghost(self, tracked: Tracked, row: int, ghost: Ghost | None) -> None:
        """The view stays. A ghost says nothing without its residue and the mesh, so it brings those."""
        shown = self._shown
        if ghost and not self._is_of(tracked, row, ghost.suggestion.part):
            self.show(tracked, row, ghost.suggestion.part, False, ghost)
        elif shown and (ghost != shown.ghost):
            self._draw(shown.tracked, shown.row, shown.part, ghost, shown.focus)

    def noted(self) -> tuple[Tracked, int, str] | None:
        """The row and the part of a close-up that a session has brought. Raises `PhisicalError` if it has gone."""
        if self._shown or not (found := self._viewer.recall_close_up()):
            return None
        ((tracked, _),), (*label, part) = self._workspace.follow([Target(found[0])]), json.loads(found[1])
        return tracked, tracked.result.find(*label), part

    def draw_meshes(self) -> None:
        if shown := self._shown:
            meshes = self._workspace.context.maps.meshes(shown.tracked.molecule, shown.result, shown.row, shown.focus)
            self._viewer.show_meshes(shown.tracked.molecule, meshes)
            self.has_mesh = bool(meshes)

    def keep_up(self, anyway: bool = False) -> None:
        """Follow atoms that have been moved, hidden or deleted. Nothing is scored, so it can be done in every frame."""
        if shown := self._shown:
            molecule = shown.tracked.molecule
            seen = molecule.seen(shown.scene.atoms)
            if anyway or not np.array_equal(seen, self._seen, equal_nan=True):
                self._seen = seen
                self._viewer.show_close_up(molecule, *shown.scene.drawn(seen))

    def _is_of(self, tracked: Tracked, row: int, part: str) -> bool:
        return (shown := self._shown) is not None and (shown.tracked, shown.row, shown.part) == (tracked, row, part)

    def _draw(
        self,
        tracked: Tracked,
        row: int,
        part: str,
        ghost: Ghost | None,
        kept: Focus | None = None,
        view: bool | None = False,
    ) -> Focus:
        """A `view` of None is for a change that the user did not ask to see: a hidden structure stays so."""
        result, label = tracked.result, tracked.result.label(row)
        focus = focus_on(result, row, part, ghost.suggestion.sticks.reshape(-1, 3) if ghost else None, kept)
        scene = Scene(result, row, part, focus, ghost)
        focus = scene.focus
        if not (kept and kept.has_atoms_of(focus)) and (view is not None or tracked.molecule.shown):
            note = json.dumps([label.chain, label.number, label.icode, label.altloc, label.segment, part])
            tracked.molecule.focus(focus, bool(view), note)
        self._shown = _Shown(tracked, result, row, part, ghost, focus, scene)
        self.keep_up(anyway=True)
        self._viewer.show_ghost(tracked.molecule, scene.ghost())
        return focus

    def _follow(self) -> None:
        """All keeps to its atoms, and the mesh to its map. The view stays where the user has put it."""
        if not (shown := self._shown):
            return
        tracked, earlier, result = shown.tracked, shown.result, shown.tracked.result
        row = tracked.row_of(earlier, shown.row) if tracked in self._workspace.tracked else None
        if row is None:
            self._shown, self.has_mesh = None, False
            self._viewer.show_close_up(None, Shapes(), [])
            self._viewer.show_ghost(None, Shapes())
            self._viewer.show_meshes(None, [])
            if tracked in self._workspace.tracked:
                tracked.look_closely_at(None)
                tracked.molecule.unfocus()
        elif result is not earlier:
            is_same = result.has_rows_of(earlier)
            # After a superposition the focus is elsewhere, and over a trajectory its neighbours would pile up.
            is_near = is_same and len(shown.focus.neighbours) < _MOST_NEIGHBOURS
            if is_near:
                now, then = (each.layout.xyz[shown.focus.atoms] for each in (result, earlier))
                is_near = bool((distances(now, then) < _STILL_THERE).any())
            if is_same and shown.scene.holds_for(result):
                self._shown = shown._replace(result=result)
            else:
                self._draw(tracked, row, shown.part, None, shown.focus if is_near else None, None)
            stale = self._workspace.context.maps.is_mesh_stale(result, row)
            if stale or result.map is not earlier.map or not is_near:
                self.draw_meshes()
