"""ChimeraX, as the core's `Viewer`."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any, cast
from weakref import WeakSet

from chimerax import atomic
from chimerax.core.commands import run
from chimerax.core.models import REMOVE_MODELS

from phisical_core.errors import PhisicalError
from phisical_core.reports import MOST_SUMMARIES, WORST, changes_heading, describe, terminal_progress
from phisical_core.result import Comparison, FullResult, Mended
from phisical_core.viewer import (
    COMMANDS,
    Hint,
    Inspector,
    Label,
    Mesh,
    Molecule,
    OpenMap,
    Provenance,
    Shapes,
    Target,
    Workspace,
)
from phisical_core.wording import mistake_counts

from . import camera, closeup, drawing, log, undo
from .attributes import MAP, MARKS
from .key import show_key
from .labels import show_labels
from .molecule import ChimeraxMolecule
from .provenance import provenance_of
from .succession import succession_of
from .volumes import open_maps, solid_volumes

if TYPE_CHECKING:
    from phisical_core.repair import Repairs

# Our own recolouring is a change too, so only new names, atoms and coordinates may wake live scoring.
_RESIDUE_REASONS = {"name changed", "number changed", "chain_id changed"}
_WORST_AFTER_COLORING = 8
_SEE_LOG = "PhiSiCal's summary is in the Log"
_PREVIEW_RESIDUES = 3  # one, and stubs of its neighbours


class ChimeraxViewer:
    def __init__(self, session: Any) -> None:
        self.session = session
        self.workspace = Workspace(self)
        self.inspector = Inspector(self.workspace)
        self._groups: dict[str, Any] = {}  # the ghost, the close-up and the mesh, by name
        self._batch: dict[str, Any] | None = None  # what has been looked up in the present one
        self._told_solid: WeakSet[Any] = WeakSet()
        self._scene: list = []  # the maps, and where they and the structures stood, at the last frame
        self.only_moved = False
        self._handlers: dict[Callable[..., None], Any] = {}
        self.workspace.listeners.append(self._watch_closing)
        self.inspector.listeners.append(self._watch_selection)
        self.inspector.history.listeners.append(
            lambda step: session.undo.register(undo.RepairStep(self.inspector, step))
        )
        succession_of(session).on_stop.append(self._stop)

    def say(self, text: str) -> None:
        log.write(self.session, log.text_html(text), text.partition("\n")[0])

    def everything(self) -> list[Target]:
        structures = atomic.all_atomic_structures(self.session)
        return [Target(ChimeraxMolecule(each, self)) for each in structures if not _is_preview(each)]

    def targets(self, atoms: Any) -> list[Target]:
        found = [Target(ChimeraxMolecule(each, self), own) for each, own in atoms.by_structure if not _is_preview(each)]
        if len(atoms) and not found:
            raise PhisicalError("that is only a preview of a residue, with no backbone angles to score")
        return found

    @contextmanager
    def batch(self) -> Iterator[None]:
        outer, self._batch = self._batch, self._batch or {}
        try:
            yield
        finally:
            self._batch = outer

    def draw_now(self) -> None:
        if self.session.ui.is_gui:
            self.session.update_loop.draw_new_frame()

    def show_legend(self, mode: str | None) -> None:
        show_key(self.session, mode)

    def show_ghost(self, molecule: Molecule | None, ghost: Shapes) -> None:
        drawing.close(self._groups.pop(drawing.GHOST, None))
        if not ghost.empty:
            group = self._group(molecule, drawing.GHOST)
            drawing.show_shapes(group, ghost)
            camera.make_room(self.session, group.scene_position * ghost.balls[:, :3].astype(float))

    def show_close_up(self, molecule: Molecule | None, shapes: Shapes, labels: Sequence[Label]) -> None:
        if shapes.empty:
            drawing.close(self._groups.pop(drawing.CLOSE_UP, None))
        else:
            drawing.show_shapes(group := self._group(molecule, drawing.CLOSE_UP), shapes)
            show_labels(group, labels)

    def recall_close_up(self) -> tuple[Molecule, str] | None:
        return (ChimeraxMolecule(found[0], self), found[1]) if (found := closeup.recall(self.session)) else None

    def show_meshes(self, molecule: Molecule | None, meshes: Sequence[Mesh]) -> None:
        drawing.close(self._groups.pop(drawing.MESH, None))
        if meshes:
            drawing.show_meshes(self._group(molecule, drawing.MESH), meshes)
        self._tell_of_solid(solid_volumes(self.session) if meshes else [])

    def _tell_of_solid(self, volumes: list) -> None:
        """They are the user's, so we only offer to hide them."""

        def hide() -> None:
            self._tell_of_solid([])
            if specs := "".join(f"#{volume.id_string}" for volume in volumes if not volume.deleted):
                run(self.session, f"volume {specs} hide")

        self.inspector.hints["solid"] = Hint("A solid map hides the residue." * bool(volumes), "Hide the map", hide)
        for volume in volumes:
            if volume not in self._told_solid:
                self._told_solid.add(volume)
                self.session.logger.info(log.solid_html(volume), is_html=True)

    def maps(self) -> list[OpenMap]:
        known = {} if self._batch is None else self._batch
        if "maps" not in known:
            known["maps"] = open_maps(self.session)
        return known["maps"]

    def remember_marks(self, text: str | None) -> None:
        self._remember(MARKS, text)

    def recall_marks(self) -> str | None:
        return self.session.metadata.get(MARKS)

    def remember_map(self, note: str | None) -> None:
        self._remember(MAP, note)

    def recall_map(self) -> str | None:
        return self.session.metadata.get(MAP)

    def provenance(self, molecule: Molecule) -> Provenance:
        return provenance_of(cast(ChimeraxMolecule, molecule))

    def watch(self, on: bool) -> None:
        # ChimeraX gathers changes, and fires this trigger once a frame.
        self._handle(atomic.get_triggers(), "changes", self._on_changes, on)
        # No trigger tells of a volume's new values or origin.
        self._handle(self.session.triggers, "new frame", self._on_frame, on)
        self._scene = self._maps_and_places() if on else []

    def run(self, command: str, **options: float | str) -> None:
        words = ["phisical", command]
        for name, argument in COMMANDS[command].arguments_in("chimerax").items():
            if (value := options.get(argument.name)) is not None:
                text = _quoted(value) if isinstance(value, str) else str(value).lower()
                words += [text] if argument.positional or argument.required else [name, text]
        run(self.session, " ".join(words))

    def selected(self) -> list[Target]:
        atoms = atomic.selected_atoms(self.session)
        protein = atoms[atoms.residues.polymer_types == atomic.Residue.PT_AMINO]
        return [
            Target(ChimeraxMolecule(each, self), own) for each, own in protein.by_structure if not _is_preview(each)
        ]

    def follow_selection(self) -> None:
        atomic.check_for_changes(self.session)  # a script's commands have no frame between them

    def pass_over_selection(self) -> None:
        """Each one has been followed as it was made."""

    def recoloring(self, command: str, molecules: Sequence[Molecule]) -> AbstractContextManager[None]:
        return undo.recoloring(self.session, f"phisical {command}", self.workspace, molecules)

    def remove_leftovers(self, cleared: Sequence[Target]) -> None:
        """All that we draw closes with its structure."""

    def show_summary(self, scored: list[tuple[Molecule, FullResult]], mode: str) -> None:
        if mode == "ensemble":
            for molecule in {molecule.ensemble: molecule for molecule, _ in scored[::-1]}.values():
                if tracked := self.workspace.find(molecule):
                    log.write(self.session, log.ensemble_html(tracked, WORST), _SEE_LOG)
        elif len(scored) > MOST_SUMMARIES:
            log.write(self.session, log.structures_html(scored), _SEE_LOG)
        else:
            self._summarise(scored, _WORST_AFTER_COLORING, explained=False)

    def show_report(self, scored: list[tuple[Molecule, FullResult]], saved: bool) -> None:
        self._summarise(scored, 0 if saved else WORST, explained=True)
        log.bring_forward(self.session)

    def show_repairs(self, molecule: Molecule, result: FullResult, row: int, repairs: "Repairs") -> None:
        html = log.repairs_html(cast(ChimeraxMolecule, molecule), result, row, repairs)
        log.write(self.session, html, describe(result, row).partition("\n")[0])

    def show_changes(self, molecule: Molecule, mended: Mended, most: int, first: int) -> None:
        html = log.changes_html(cast(ChimeraxMolecule, molecule), mended, most, first)
        log.write(self.session, html, changes_heading(mended)[0])

    def show_comparison(self, later: Molecule, comparison: Comparison) -> None:
        log.write(self.session, *log.comparison_html(cast(ChimeraxMolecule, later), comparison))
        log.bring_forward(self.session)

    def show_panel(self) -> None:
        if self.session.ui.is_gui:
            from .tool import show_tool

            show_tool(self.session, self.inspector)

    def progress(self, title: str) -> AbstractContextManager[Callable[[int, int], None]]:
        if not self.session.ui.is_gui:
            return terminal_progress()
        from Qt import QtWidgets

        from phisical_core.viewer import progress_dialog

        return progress_dialog(QtWidgets, self.session.ui.main_window, title)

    def prepare_live(self, on: bool) -> None:
        """Its triggers need no window."""

    def note_undone(self, step: Any) -> None:
        undo.note_undone(self.session, self.inspector, step)

    def resume(self, live: bool) -> None:
        """Carry on with coloured structures, or a close-up, that have come back."""
        if self.workspace.coloured() and live and not self.workspace.live:
            self.workspace.set_live(True)
        self.inspector.resume()

    def _summarise(self, scored: list, worst: int, explained: bool) -> None:
        for molecule, result in scored:
            summary = result.summary()
            gist = f"{result.source}: {mistake_counts(summary)}" if summary["scored"] else _SEE_LOG
            log.write(self.session, log.summary_html(molecule, result, summary, worst, explained), gist)

    def _remember(self, key: str, text: str | None) -> None:
        if text is None:
            self.session.metadata.pop(key, None)
        else:
            self.session.metadata[key] = text

    def _group(self, molecule: Molecule | None, name: str) -> Any:
        """Our one group of this name, moved to this molecule if it was on another."""
        structure, group = cast(ChimeraxMolecule, molecule).structure, self._groups.get(name)
        if group is None or group.deleted or group.parent is not structure:
            drawing.close(group)
            self._groups[name] = drawing.add_group(structure, name)
        return self._groups[name]

    def _watch_closing(self) -> None:
        self._handle(self.session.triggers, REMOVE_MODELS, self._on_closed, bool(self.workspace.tracked))

    def _watch_selection(self) -> None:
        # ChimeraX's own trigger for the selection also fires when a map or a label is selected.
        self._handle(atomic.get_triggers(), "changes", self._on_selection, self.inspector.follows_selection)
        self._handle(atomic.get_triggers(), "changes", self._keep_up, self.inspector.current is not None)

    def _keep_up(self, *_: Any) -> None:
        if self._batch is None:
            self.inspector.close_up.keep_up()

    def _handle(self, triggers: Any, name: str, callback: Callable[..., None], on: bool) -> None:
        if not on and callback in self._handlers:
            self._handlers.pop(callback).remove()
        elif on and callback not in self._handlers:
            self._handlers[callback] = triggers.add_handler(name, callback)

    def _stop(self) -> None:
        """The bundle is going, and with it the files that we would load. The colours stay, as in a saved session."""
        for tool in self.session.tools.list():
            if tool.tool_name == "PhiSiCal":
                tool.delete()
        self.workspace.forget()  # which ends live scoring, and leaves nothing in hand or to watch
        undo.withdraw(self.session)
        viewer_of.cache_clear()

    def _on_selection(self, _: str, changes: Any) -> None:
        if "selected changed" in changes.atom_reasons():
            one_residue = len(atomic.selected_atoms(self.session).unique_residues) == 1
            self.inspector.choose(self.selected() if one_residue else [])
        if self._batch is None and (_has_moves(changes) or changes.num_deleted_atoms()):
            self.inspector.look_for_moves()

    def _on_closed(self, _: str, models: list) -> None:
        if not {tracked.molecule.key for tracked in self.workspace.tracked}.isdisjoint(models):
            was_live = self.workspace.live
            self.workspace.refresh()
            succession_of(self.session).ended_live = was_live and not self.workspace.live

    def _maps_and_places(self) -> list:
        if not (maps := self.maps()):
            return []
        molecules = [cast(ChimeraxMolecule, tracked.molecule) for tracked in self.workspace.tracked]
        places = [molecule.structure.scene_position.matrix.tobytes() for molecule in molecules if molecule.is_open]
        return [(each.key, each.stamp, each.to_scene().tobytes()) for each in maps] + places

    def _on_frame(self, *_: Any) -> None:
        if self._batch is None and (scene := self._maps_and_places()) != self._scene:
            self._scene = scene
            self.workspace.refresh()

    def _on_changes(self, _: str, changes: Any) -> None:
        rebuilt = bool(
            "alt_loc changed" in changes.atom_reasons()
            or _RESIDUE_REASONS.intersection(changes.residue_reasons())
            or changes.num_deleted_atoms()
            or len(changes.created_atoms())
        )
        # A frame within a batch is one of `draw_now`, and the command has already read what changed.
        if (rebuilt or _has_moves(changes)) and self._batch is None:
            self.only_moved = not rebuilt
            try:
                self.workspace.refresh()
            finally:
                self.only_moved = False


def _has_moves(changes: Any) -> bool:
    return (
        "coord changed" in changes.atom_reasons()
        or "coordset changed" in changes.coordset_reasons()
        or "active_coordset changed" in changes.structure_reasons()
    )


def _quoted(text: str) -> str:
    """As one argument. ChimeraX's own quoting will not do: even an escaped quote ends a text, if a space follows."""
    if text.isalnum():
        return text
    return '"{}"'.format("".join(c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in text))


def _is_preview(structure: Any) -> bool:
    """Tools such as `swapaa interactive` show their candidates as tiny structures inside the real one."""
    if structure.num_residues > _PREVIEW_RESIDUES:
        return False
    parent = structure.parent
    while parent is not None and not isinstance(parent, atomic.Structure):
        parent = parent.parent
    return parent is not None


# One for each session.
viewer_of = functools.cache(ChimeraxViewer)
