"""PyMOL, as the core's `Viewer`."""

import json
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, cast

import pymol
from pymol import cmd

from phisical_core.errors import PhisicalError
from phisical_core.palette import MODES, Key, key, legend_text, parse_mode
from phisical_core.reports import (
    briefs,
    changes_text,
    comparison_text,
    describe,
    report_text,
    suggestions_text,
    terminal_progress,
)
from phisical_core.result import Comparison, FullResult, Mended
from phisical_core.viewer import Inspector, Label, Mesh, Molecule, OpenMap, Provenance, Shapes, Target, Workspace
from phisical_core.wording import CAUTION

from . import batches, closeup, colors, drawing, maps, markers, memory, objects, selections, wrappers
from .arguments import as_command
from .labels import follow_view, remove_copied
from .molecule import ALL_STATES, SHOWN, PymolMolecule
from .picking import Picking
from .provenance import provenance_of
from .threads import has_window, view_widget
from .upgrading import upgrade_session
from .watching import SceneSentinel, Watch

if TYPE_CHECKING:
    from phisical_core.repair import Repairs

    from .dock import Dock
    from .live import Poller, Reloads


class PymolViewer:
    def __init__(self) -> None:
        self.workspace = Workspace(self)
        self.inspector = Inspector(self.workspace)
        self._picking = Picking(self.inspector, self.targets)
        self.dock: Dock | None = None
        self._poller: Poller | None = None
        # An empty selection, there while we know any object. It goes with `delete all` and `reinitialize`.
        self._anchor = ""
        self._session_was_loaded = self._is_to_resume = False
        pymol._session_restore_tasks.append(self._after_session)
        batches.at_start.append(self._start_batch)
        batches.at_end.append(self._end_batch)
        self._legend: tuple[Key, str | None, str | None] | None = None  # with the names of its switch and our group
        wrappers.before_rendering(self._catch_up)
        wrappers.keep_alignto_working()
        wrappers.export_own_colors()
        if has_window():
            from .live import after_repaints
            from .wheel import ContourWheel

            after_repaints(self._after_repaint)
            ContourWheel(self.inspector)

    # What the core asks of a viewer.

    def say(self, text: str) -> None:
        encoding = getattr(sys.__stdout__, "encoding", None) or "utf-8"
        print(" PhiSiCal: " + text.encode(encoding, "backslashreplace").decode(encoding).replace("\n", "\n "))

    def everything(self) -> list[Target]:
        return [Target(PymolMolecule(name)) for name in cmd.get_object_list("all") or ()]

    def batch(self) -> AbstractContextManager[None]:
        return batches.batch()

    def draw_now(self) -> None:
        if has_window():
            colors.flush()
            view_widget().repaint()

    def show_legend(self, mode: str | None) -> None:
        drawing.show_legend_switch(bool(mode))
        self._legend = (key(mode), objects.find(drawing.LEGEND), objects.find(objects.GROUP)) if mode else None
        if has_window():
            from .legend import show_in_window

            show_in_window(self._key)
        if mode is None:
            selections.withdraw(only_empty=True)

    @batches.batch()
    def show_ghost(self, molecule: Molecule | None, ghost: Shapes) -> None:
        drawing.show_ghost(ghost)

    @batches.batch()
    def show_close_up(self, molecule: Molecule | None, shapes: Shapes, labels: Sequence[Label]) -> None:
        owner = cast(PymolMolecule | None, molecule)
        markers.remove_kind(markers.CLOSE_UP, but=owner.watch.holder() if owner else None)
        if owner:
            owner.draw_close_up(shapes, labels)

    def recall_close_up(self) -> tuple[Molecule, str] | None:
        return (PymolMolecule(found[0]), found[1]) if (found := closeup.recall()) else None

    @batches.batch()
    def show_meshes(self, molecule: Molecule | None, meshes: Sequence[Mesh]) -> None:
        drawing.show_meshes(meshes)

    @batches.batch()
    def maps(self) -> list[OpenMap]:
        return list(maps.open_maps())

    def remember_marks(self, text: str | None) -> None:
        memory.remember_marks(text)

    def recall_marks(self) -> str | None:
        return memory.recall_marks()

    @batches.batch()
    def remember_map(self, note: str | None) -> None:
        memory.remember_map(note)

    def recall_map(self) -> str | None:
        return memory.recall_map()

    def provenance(self, molecule: Molecule) -> Provenance:
        return provenance_of(cast(PymolMolecule, molecule))

    def watch(self, on: bool) -> None:
        from .live import Poller

        if self._poller:
            self._poller.stop()
        self._poller = Poller(self.workspace) if on else None

    def run(self, command: str, **options: float | str) -> None:
        cmd.do(as_command(command, options))

    def selected(self) -> list[Target]:
        return self._picking.selected()

    def follow_selection(self) -> None:
        self._picking.follow()

    def pass_over_selection(self) -> None:
        self._picking.pass_over()

    def recoloring(self, command: str, molecules: Sequence[Molecule]) -> AbstractContextManager[None]:
        return nullcontext()

    def remove_leftovers(self, cleared: Sequence[Target]) -> None:
        """A saved session may hold things of ours whose objects have been renamed or deleted."""
        self.stop_awaiting()
        remove_copied()
        if all(selection in ("all", "*") for _, selection in cleared):
            selections.withdraw()
            memory.notes().clear()
            for role in objects.roles():
                objects.remove(role)
            for name in filter(
                objects.HIDDEN_NAME.fullmatch, set(cmd.get_names("selections")) - {self._anchor, memory.MAP_CHOSEN}
            ):
                cmd.delete(name)

    def show_summary(self, scored: list[tuple[Molecule, FullResult]], mode: str) -> None:
        for text in briefs([result for _, result in scored]):
            self.say(text)
        self.say(legend_text(parse_mode(mode)))

    def show_report(self, scored: list[tuple[Molecule, FullResult]], saved: bool) -> None:
        if not saved:
            self.say("\n".join(report_text(result) for _, result in scored))

    def show_repairs(self, molecule: Molecule, result: FullResult, row: int, repairs: "Repairs") -> None:
        self.say("\n".join([describe(result, row), suggestions_text(repairs, bool(result.reviewed[row])), CAUTION]))

    def show_changes(self, molecule: Molecule, mended: Mended, most: int, first: int) -> None:
        self.say(changes_text(mended, most, first))

    def show_comparison(self, later: Molecule, comparison: Comparison) -> None:
        self.say(comparison_text(comparison))

    def show_panel(self) -> None:
        if has_window():
            from .dock import Dock

            self.dock = self.dock or Dock(self.inspector, self._on_dock_closed)
            self.dock.raise_()

    def progress(self, title: str) -> AbstractContextManager[Callable[[int, int], None]]:
        if not has_window():
            return terminal_progress()
        from pymol import gui
        from pymol.Qt import QtWidgets

        from phisical_core.viewer import progress_dialog

        return progress_dialog(QtWidgets, gui.get_qtwindow(), title)

    def prepare_live(self, on: bool) -> None:
        if on and not has_window():
            raise PhisicalError("live scoring needs PyMOL's window: in a script, run phisical_color after each edit")
        self.stop_awaiting()

    def note_undone(self, step: Any) -> None:
        """PyMOL's own undo never hears of our repairs."""

    # What the commands need beyond the core.

    def targets(self, selection: str, state: int = SHOWN, all_states: bool = False) -> list[Target]:
        selection = selection.strip() or "all"
        try:
            found = cmd.get_object_list(f"({selection})")
            if not found:
                cmd.count_atoms(f"({selection})")  # raises if it is not merely empty
        except pymol.CmdException:
            raise PhisicalError(f"{selection!r} is not a valid selection") from None
        if not found:
            raise PhisicalError(f"no atoms are selected by {selection!r}")
        # An atom has one colour for all its states.
        state = SHOWN if state == ALL_STATES and not all_states else state
        return [Target(PymolMolecule(name, state), selection) for name in found]

    def stop_hurrying(self) -> None:
        """A command leaves nothing for later, even in the midst of a drag."""
        selections.postpone(0)

    def stop_awaiting(self) -> None:
        if has_window():
            self._reloads().styles.clear()

    def _on_dock_closed(self) -> None:
        self.stop_awaiting()
        self.dock = None

    # Keeping up with what PyMOL does not tell us.

    def legend(self) -> Key | None:
        """That of the latest colouring, which a session may have brought."""
        whole = self._legend[0] if self._legend else (mode := _noted_mode()) and key(mode)
        enabled = cmd.get_names("objects", enabled_only=1)
        marked = any((objects.role_of(name) or "").startswith(markers.MARKERS) for name in enabled)
        return (whole if marked else whole._replace(markers=())) if whole else None

    def _key(self) -> Key | None:
        """The legend for the window, unless it is switched off. It may be asked outside a batch."""
        if not self._legend or self._session_was_loaded:
            return None
        return self.legend() if set(self._legend[1:]) <= set(cmd.get_names("objects", enabled_only=1)) else None

    def _after_repaint(self) -> None:
        with batches.batch() if self.inspector.has_panel else nullcontext():
            self._catch_up()
            self.inspector.look_for_moves()

    def _catch_up(self) -> None:
        if self._anchor or self._session_was_loaded or self._is_to_resume:
            with batches.batch():  # which does nearly all, as it starts and ends
                if not self._legend and objects.find(drawing.LEGEND):  # a session has brought it
                    self.show_legend(_noted_mode())
                if self._is_to_resume:
                    self._is_to_resume = False
                    self.inspector.resume()
                self.inspector.close_up.keep_up()

    def _start_batch(self) -> None:
        if self._session_was_loaded or (self._anchor and not selections.exists(self._anchor)):
            self._start_afresh()
        upgrade_session()

    def _end_batch(self) -> None:
        markers.follow()
        follow_view()
        awaited = has_window() and self._reloads().styles
        if self.workspace.tracked or awaited or any(repair.key for repair in self.inspector.history.repairs):
            if not self._anchor:
                self._anchor = objects.unique_name()
                selections.select(self._anchor, "none")
        elif self._anchor:
            selections.remove(self._anchor)
            self._anchor = ""

    def _start_afresh(self) -> None:
        """A new object has nothing to do with an old one of its name."""
        self._session_was_loaded, self._anchor, self._legend = False, "", None
        Watch.sentinels.clear()
        SceneSentinel.latest = None
        colors.forget()
        markers.forget()
        self.stop_awaiting()
        self.workspace.forget()
        for repair in self.inspector.history.repairs:
            repair.key = None

    def _after_session(self, *_: Any, **__: Any) -> bool:
        """It may be called in any thread, so the rest waits for the next batch."""
        self._session_was_loaded = self._is_to_resume = True
        return True

    def _reloads(self) -> "Reloads":
        from .live import reloads

        return reloads(self.workspace)


def _noted_mode() -> str | None:
    modes = [json.loads(note).get("mode") for note in memory.notes().values()]
    return next((mode for mode in modes[::-1] if mode in MODES), None)
