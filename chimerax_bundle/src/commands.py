"""The `phisical` commands."""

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
    ModelsArg,
    OpenFileNameArg,
    OpenFolderNameArg,
    Or,
    PositiveIntArg,
    SaveFileNameArg,
    StringArg,
    register,
)
from chimerax.core.errors import UserError

from phisical_core import viewer as shared
from phisical_core.chemistry import PEPTIDE, SIDECHAIN
from phisical_core.errors import PhisicalError
from phisical_core.mixtures import DEFAULT_STEP
from phisical_core.palette import MODES
from phisical_core.reports import MOST_SUMMARIES, WORST, describe, save_results

from .log import ensemble_html, structures_html, summary_html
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
    if mode == "ensemble":
        for molecule in {molecule.ensemble: molecule for molecule, _ in scored[::-1]}.values():
            if tracked := viewer.workspace.find(molecule):
                viewer.session.logger.info(ensemble_html(tracked, WORST), is_html=True)
    elif len(scored) > MOST_SUMMARIES:
        viewer.session.logger.info(structures_html(scored), is_html=True)
    else:
        _log(viewer, scored, _WORST_AFTER_COLORING, explained=False)
    return [result for _, result in scored]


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
    view: bool | None = None,
) -> None:
    focus = not save_file if view is None else view
    _, result, row = viewer.inspector.inspect(_named_or_selected(viewer, atoms), focus=focus)
    viewer.say(describe(result, row))
    if save_file:
        from phisical_core.plots import save_residue

        save_residue(result, row, save_file, plot, given)
    elif viewer.session.ui.is_gui:
        from .tool import show_tool

        show_tool(viewer.session)


def suggest(viewer: ChimeraxViewer, atoms: Any = None, apply: int = 0, preview: int = 0, part: str = "") -> list:
    return viewer.inspector.suggest(_named_or_in_hand(viewer, atoms), preview, apply, part)


def step(viewer: ChimeraxViewer, forward: bool, only: str = "") -> None:
    if only:
        shared.set_filter(viewer.inspector, only)
    viewer.inspector.step(forward)


def mark(viewer: ChimeraxViewer, atoms: Any = None, comment: str | None = None, remove: bool = False) -> None:
    shared.mark(viewer.inspector, _named_or_in_hand(viewer, atoms), comment, remove)


def marks(viewer: ChimeraxViewer, load: str = "", save_file: str = "", clear: bool = False) -> None:
    shared.manage_marks(viewer.inspector, load, save_file, clear)


def compare(viewer: ChimeraxViewer, before: list, after: list, save_file: str = "") -> Any:
    first, second = ([each for each in viewer.everything() if each.molecule.key in named] for named in (before, after))
    if not (first and second):
        raise PhisicalError("name two open structures: the earlier, and then the later")
    return shared.compare(viewer.inspector, first, second, save_file)


def use_map(viewer: ChimeraxViewer, which: Any = None, file: str = "", labels: str | None = None) -> None:
    choice = viewer.workspace.context.maps
    if (file and which is not None) or (labels and not file):
        raise PhisicalError("give an open map, auto or none; or else a file, with its labels if need be")
    if file:
        choice.choose_file(file, labels)
    elif which is None:
        choice.keep_only(())  # so that it is told again
    elif isinstance(which, str):
        choice.choose(which)
    elif len(named := [each for each in viewer.maps() if each.key in which]) == 1:
        choice.choose(named[0])
    else:
        raise PhisicalError(f"name one open map, not {len(named)}")
    shared.use_map(viewer.inspector)


def undo(viewer: ChimeraxViewer) -> None:
    note_undone(viewer.session, viewer.inspector.history, viewer.inspector.undo())


class _RoundArg(ModelsArg):
    """One word of a spec: ChimeraX would read "#1 #2" as one, and forget their order."""

    name = "a structure"

    @classmethod
    def parse(cls, text: str, session: Any) -> tuple[list, str, str]:
        word, _, _ = text.partition(" ")
        models, used, rest = ModelsArg.parse(word, session)
        return models, used, rest + text[len(word) :]


_ATOMS = {"required": [("atoms", Or(AtomsArg, EmptyArg))]}
_CRITERIA = [("query", StringArg), ("step", FloatArg)]
_SAVE = ("save_file", SaveFileNameArg)
_ONLY = {"keyword": [("only", StringArg)]}
_SWITCH = {"optional": [("switch", BoolArg)]}
_PART = ("part", EnumOf((SIDECHAIN, PEPTIDE)))
_COMMANDS: dict[str, tuple[Callable[..., Any], dict[str, list]]] = {
    "color": (color, {**_ATOMS, "optional": [("mode", EnumOf(MODES))], "keyword": _CRITERIA}),
    "clear": (clear, _ATOMS),
    "report": (report, {**_ATOMS, "keyword": [_SAVE, *_CRITERIA]}),
    "inspect": (inspect, {**_ATOMS, "keyword": [_SAVE, ("plot", StringArg), ("given", BoolArg), ("view", BoolArg)]}),
    "next": (lambda viewer, only="": step(viewer, True, only), _ONLY),
    "previous": (lambda viewer, only="": step(viewer, False, only), _ONLY),
    "live": (lambda viewer, switch=True: viewer.workspace.set_live(switch), _SWITCH),
    "suggest": (suggest, {**_ATOMS, "keyword": [("apply", PositiveIntArg), ("preview", PositiveIntArg), _PART]}),
    "map": (
        use_map,
        {
            "required": [("which", Or(EnumOf((shared.AUTO, shared.NONE)), ModelsArg, EmptyArg))],
            "keyword": [("file", OpenFileNameArg), ("labels", StringArg)],
        },
    ),
    "mesh": (lambda viewer, switch=True: shared.switch_mesh(viewer.inspector, switch), _SWITCH),
    "mark": (mark, {**_ATOMS, "keyword": [("comment", StringArg), ("remove", BoolArg)]}),
    "marks": (marks, {"keyword": [("load", OpenFileNameArg), _SAVE, ("clear", BoolArg)]}),
    "compare": (compare, {"required": [("before", _RoundArg), ("after", _RoundArg)], "keyword": [_SAVE]}),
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


def _named_or_in_hand(viewer: ChimeraxViewer, atoms: Any) -> list:
    """With no spec, the inspected residue comes before the selection: the panel's buttons mean that one."""
    return [] if atoms is None and viewer.inspector.current else _named_or_selected(viewer, atoms)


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
