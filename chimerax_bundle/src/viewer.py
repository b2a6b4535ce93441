"""ChimeraX, as the core's `Viewer`."""

import functools
from contextlib import AbstractContextManager, nullcontext
from html import escape
from typing import Any, cast

from chimerax import atomic
from chimerax.core.commands import run
from chimerax.core.models import REMOVE_MODELS
from numpy.typing import NDArray

from phisical_core.errors import PhisicalError
from phisical_core.viewer import Inspector, Molecule, Target, Workspace

from . import drawing
from .molecule import ChimeraxMolecule
from .succession import succession_of
from .undo import RepairStep

# Our own recolouring is a change too, so only these may wake live scoring.
_ATOM_REASONS = {"coord changed", "alt_loc changed"}
_RESIDUE_REASONS = {"name changed", "number changed", "chain_id changed"}
_STRUCTURE_REASONS = {"active_coordset changed"}
_PREVIEW_RESIDUES = 3  # one, and stubs of its neighbours


class ChimeraxViewer:
    def __init__(self, session: Any) -> None:
        self.session = session
        self.workspace = Workspace(self)
        self.inspector = Inspector(self.workspace)
        # The atoms of the residue in focus, with their display and style from before.
        self.displayed: list[tuple[Any, bool, int]] = []
        self._ghost: Any = None
        self._handlers: dict[str, Any] = {}
        self.workspace.listeners.append(self._watch_closing)
        history = self.inspector.history
        history.listeners.append(lambda repair: session.undo.register(RepairStep(history, repair)))

    def say(self, text: str) -> None:
        self.session.logger.info(
            f"<pre>{escape(text)}</pre>" if "\n " in text else escape(text).replace("\n", "<br>"), is_html=True
        )

    def everything(self) -> list[Target]:
        structures = atomic.all_atomic_structures(self.session)
        return [Target(ChimeraxMolecule(each, self)) for each in structures if not _is_preview(each)]

    def targets(self, atoms: Any) -> list[Target]:
        """None is everything."""
        if atoms is None:
            return self.everything()
        found = [Target(ChimeraxMolecule(each, self), own) for each, own in atoms.by_structure if not _is_preview(each)]
        if len(atoms) and not found:
            raise PhisicalError("that is only a preview of a residue, with no backbone angles to score")
        return found

    def batch(self) -> AbstractContextManager[None]:
        return nullcontext()

    def show_legend(self, mode: str | None) -> None:
        drawing.show_key(self.session, mode)

    def show_ghost(self, molecule: Molecule | None, sticks: NDArray | None) -> None:
        ghost, self._ghost = self._ghost, None
        if ghost is not None and not ghost.deleted:
            if ghost.id is None:  # it has been removed with its structure, which may come back
                ghost.parent.remove_drawing(ghost, delete=False)
            self.session.models.close([ghost])
        if sticks is not None:
            self._ghost = drawing.show_ghost(cast(ChimeraxMolecule, molecule).structure, sticks)

    def show_caps(self, molecule: Molecule | None, caps: Any) -> None:
        pass

    def show_meshes(self, molecule: Molecule | None, meshes: Any) -> None:
        pass

    def maps(self) -> list:
        return []

    def remember_marks(self, text: str | None) -> None:
        raise NotImplementedError

    def recall_marks(self) -> str | None:
        return None

    def watch(self, on: bool) -> None:
        # ChimeraX gathers changes, and fires this trigger once a frame.
        self._handle(atomic.get_triggers(), "changes", self._on_changes if on else None)

    def run(self, command: str, **options: int | bool | str) -> None:
        words = [str(value).lower() if name == "on" else f"{name} {value}" for name, value in options.items()]
        run(self.session, " ".join(["phisical", command, *words]))

    def resume(self, live: bool) -> None:
        """Carry on with coloured structures that have come back."""
        if self.workspace.coloured() and live and not self.workspace.live:
            self.workspace.set_live(True)

    def put_back_display(self) -> None:
        for atom, display, style in self.displayed:
            if not atom.deleted:
                atom.display, atom.draw_mode = display, style
        self.displayed = []

    def _watch_closing(self) -> None:
        self._handle(self.session.triggers, REMOVE_MODELS, self._on_closed if self.workspace.tracked else None)

    def _handle(self, triggers: Any, name: str, callback: Any) -> None:
        if callback is None and name in self._handlers:
            self._handlers.pop(name).remove()
        elif callback is not None and name not in self._handlers:
            self._handlers[name] = triggers.add_handler(name, callback)

    def _on_closed(self, _: str, models: list) -> None:
        if not {tracked.molecule.key for tracked in self.workspace.tracked}.isdisjoint(models):
            was_live = self.workspace.live
            self.workspace.refresh()
            succession_of(self.session).ended_live = was_live and not self.workspace.live

    def _on_changes(self, _: str, changes: Any) -> None:
        if (
            _ATOM_REASONS.intersection(changes.atom_reasons())
            or _RESIDUE_REASONS.intersection(changes.residue_reasons())
            or _STRUCTURE_REASONS.intersection(changes.structure_reasons())
            or "coordset changed" in changes.coordset_reasons()
            or changes.num_deleted_atoms()
            or len(changes.created_atoms())
        ):
            self.workspace.refresh()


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
