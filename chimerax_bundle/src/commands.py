"""The `phisical` commands, and the toolbar buttons that run them."""

import functools
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import Any

from chimerax.atomic import AtomsArg, Residue, selected_atoms
from chimerax.core.commands import (
    BoolArg,
    CmdDesc,
    EmptyArg,
    EnumOf,
    FloatArg,
    OpenFolderNameArg,
    Or,
    PositiveIntArg,
    SaveFileNameArg,
    StringArg,
    register,
    run,
)
from chimerax.core.errors import UserError

from phisical_core.mixtures import DEFAULT_STEP
from phisical_core.palette import MODES
from phisical_core.reports.formats import save_results
from phisical_core.reports.text import WORST, describe

from .log import summary_html
from .undo import note_undone, recoloring, user_errors
from .viewer import ChimeraxViewer, viewer_of

_WORST_AFTER_COLORING = 8


def color(
    viewer: ChimeraxViewer,
    atoms: Any = None,
    mode: str = "category",
    query: str | None = None,
    step: float = DEFAULT_STEP,
) -> list:
    targets = viewer.targets(atoms)
    with recoloring(viewer.session, "phisical color", viewer.workspace, [molecule for molecule, _ in targets]):
        scored = viewer.workspace.color(targets, mode, query, step)
    return _log(viewer, scored, _WORST_AFTER_COLORING, explained=False)


def clear(viewer: ChimeraxViewer, atoms: Any = None) -> None:
    molecules = [molecule for molecule, _ in viewer.targets(atoms)]
    with recoloring(viewer.session, "phisical clear", viewer.workspace, molecules):
        viewer.workspace.clear(molecules)


def report(
    viewer: ChimeraxViewer,
    atoms: Any = None,
    save_file: str | None = None,
    query: str | None = None,
    step: float | None = None,
) -> list:
    scored = viewer.workspace.report(viewer.targets(atoms), query, step)
    if save_file:
        save_results([result for _, result in scored], save_file)
        viewer.say(f"Saved {save_file}")
    return _log(viewer, scored, 0 if save_file else WORST, explained=True)


def inspect(
    viewer: ChimeraxViewer,
    atoms: Any = None,
    save_file: str | None = None,
    plot: str = "why",
    given: bool = False,
    view: bool = False,
) -> None:
    tracked, result, row = viewer.inspector.inspect(_named_or_selected(viewer, atoms))
    if view:
        viewer.inspector.go(tracked, row, focus=True)
    viewer.say(describe(result, row))
    if save_file:
        from phisical_core.plots.figures import save_residue

        save_residue(result, row, save_file, plot, given)
    elif viewer.session.ui.is_gui:
        from .tool import show_tool

        show_tool(viewer.session)


def suggest(viewer: ChimeraxViewer, atoms: Any = None, apply: int = 0, preview: int = 0) -> list:
    in_hand = atoms is None and viewer.inspector.current
    return viewer.inspector.suggest([] if in_hand else _named_or_selected(viewer, atoms), preview, apply)


def undo(viewer: ChimeraxViewer) -> None:
    note_undone(viewer.session, viewer.inspector.history, viewer.inspector.undo())


_ATOMS = {"required": [("atoms", Or(AtomsArg, EmptyArg))]}
_CRITERIA = [("query", StringArg), ("step", FloatArg)]
_SAVE = ("save_file", SaveFileNameArg)
_COMMANDS: dict[str, tuple[Callable[..., Any], dict[str, list]]] = {
    "color": (color, {**_ATOMS, "optional": [("mode", EnumOf(MODES))], "keyword": _CRITERIA}),
    "clear": (clear, _ATOMS),
    "report": (report, {**_ATOMS, "keyword": [_SAVE, *_CRITERIA]}),
    "inspect": (inspect, {**_ATOMS, "keyword": [_SAVE, ("plot", StringArg), ("given", BoolArg), ("view", BoolArg)]}),
    "next": (lambda viewer: viewer.inspector.step(forward=True), {}),
    "previous": (lambda viewer: viewer.inspector.step(forward=False), {}),
    "live": (lambda viewer, switch=True: viewer.workspace.set_live(switch), {"optional": [("switch", BoolArg)]}),
    "suggest": (suggest, {**_ATOMS, "keyword": [("apply", PositiveIntArg), ("preview", PositiveIntArg)]}),
    "undo": (undo, {}),
    "models": (
        lambda viewer, folder=None: viewer.workspace.use_models(folder),
        {"optional": [("folder", OpenFolderNameArg)]},
    ),
}


def register_command(name: str, synopsis: str, logger: Any) -> None:
    function, arguments = _COMMANDS[name.split()[1]]

    @functools.wraps(function)
    def command(session: Any, **options: Any) -> Any:
        if options.get("atoms") is not None and not len(options["atoms"]):
            raise UserError("no atoms are specified")
        with user_errors():
            return function(viewer_of(session), **options)

    # ChimeraX reads the signature, and wants the first parameter to be called `session`.
    _, *parameters = signature(function).parameters.values()
    session = Parameter("session", Parameter.POSITIONAL_OR_KEYWORD)
    command.__signature__ = Signature([session, *parameters])  # type: ignore[attr-defined]
    register(name, CmdDesc(**arguments, synopsis=synopsis), command, logger=logger)


def press_button(session: Any, name: str) -> None:
    """Buttons act on the selected structures, or on all of them."""
    chosen = "".join(f"#{structure.id_string}" for structure in selected_atoms(session).unique_structures)
    words = {
        "category": ["color", chosen],
        "compression": ["color", chosen, "mode compression"],
        "inspect": ["inspect"],
        "clear": ["clear", chosen],
    }
    run(session, " ".join(filter(None, ["phisical", *words[name]])))


def _named_or_selected(viewer: ChimeraxViewer, atoms: Any) -> list:
    """A selection of no protein, such as a ligand, is as good as none."""
    if atoms is None:
        atoms = selected_atoms(viewer.session)
        atoms = atoms[atoms.residues.polymer_types == Residue.PT_AMINO]
    return viewer.targets(atoms)


def _log(viewer: ChimeraxViewer, scored: list, worst: int, explained: bool) -> list:
    for molecule, result in scored:
        viewer.session.logger.info(summary_html(molecule, result, worst, explained), is_html=True)
    return [result for _, result in scored]
