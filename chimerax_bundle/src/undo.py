"""Steps for ChimeraX's `undo` and `redo`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from chimerax.core.errors import UserError
from chimerax.core.undo import UndoAction

from phisical_core.errors import PhisicalError
from phisical_core.viewer import Inspector, Step, Style, Workspace

from .attributes import OWN_COLORS


class _Recoloring(UndoAction):
    def __init__(self, name: str, undo: Callable[[], None], redo: Callable[[], None]) -> None:
        super().__init__(name)
        self.undo, self.redo = undo, redo


@contextmanager
def recoloring(session: Any, name: str, workspace: Workspace, molecules: Sequence[Any]) -> Iterator[None]:
    """Make one step of whatever the block does to the colours, markers and attributes of these molecules."""
    before = [workspace.style_of(molecule) for molecule in molecules]
    # The styles say what we drew, but the user may have painted over it.
    looks = [_look(molecule.structure) for molecule in molecules]
    yield
    after = [workspace.style_of(molecule) for molecule in molecules]

    def restyle(styles: list[Style]) -> None:
        pairs = zip(molecules, styles, strict=True)
        workspace.restyle([(molecule.again(), style) for molecule, style in pairs if molecule.is_open])

    def undo() -> None:
        restyle(before)
        for put_back in looks:
            put_back()

    session.undo.register(_Recoloring(name, undo, lambda: restyle(after)))


def _look(structure: Any) -> Callable[[], None]:
    atoms, residues = structure.atoms, structure.residues
    colors, ribbons = atoms.colors, residues.ribbon_colors
    # A copy of a coloured structure has the user's colours to keep, but no style to bring them back with.
    known = residues.instances(instantiate=False)
    kept = [(residue, getattr(residue, OWN_COLORS)) for residue in known if hasattr(residue, OWN_COLORS)]

    def put_back() -> None:
        # Collections lose their deleted members, and then no longer match the arrays.
        if len(atoms) == len(colors) and len(residues) == len(ribbons):
            atoms.colors, residues.ribbon_colors = colors, ribbons
            for residue, own_colors in kept:
                setattr(residue, OWN_COLORS, own_colors)

    return put_back


class RepairStep(UndoAction):
    """ChimeraX's view of a step of the history, which outlasts ChimeraX's ten steps."""

    def __init__(self, inspector: Inspector, step: Step) -> None:
        super().__init__(f"phisical {step.command}")
        self.inspector, self.step = inspector, step

    def undo(self) -> None:
        with user_errors():
            if self.step in self.inspector.history.applied:
                self.inspector.tell("undone", self.inspector.history.undo(self.step))

    def redo(self) -> None:
        with user_errors():
            if self.step not in self.inspector.history.applied:
                self.inspector.history.redo(self.step)
                self.inspector.tell("redone", self.step)


def note_undone(session: Any, inspector: Inspector, step: Step) -> None:
    """After `phisical undo`: ChimeraX's `undo` no longer offers that step, and its `redo` does."""
    stacks = session.undo
    actions = (each for each in stacks.undo_stack if isinstance(each, RepairStep) and each.step is step)
    stacks.redo_stack.append(RepairStep(inspector, step))
    stacks.deregister(next(actions, None), delete_history=False)  # this brings the Edit menu up to date too


def withdraw(session: Any) -> None:
    """Take all our steps off ChimeraX's stacks."""
    stacks = session.undo
    for action in [*stacks.undo_stack, *stacks.redo_stack]:
        if isinstance(action, _Recoloring | RepairStep):
            stacks.deregister(action, delete_history=False)


@contextmanager
def user_errors() -> Iterator[None]:
    """ChimeraX shows a `UserError` as one line, and anything else as a bug."""
    try:
        yield
    except PhisicalError as error:
        raise UserError(str(error)) from None
