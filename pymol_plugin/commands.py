"""The PyMOL commands. Their docstrings are what `help` shows."""

import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pymol
from pymol import cmd, parsing

from phisical_core.errors import PhisicalError
from phisical_core.loading import importing

from .arguments import as_path, as_switch, as_whole, bind
from .threads import in_window_thread

if TYPE_CHECKING:
    from .viewer import PymolViewer

_SOME_QUERIES = ("joint", "omega", "phi+psi", "chi", "chi|phi+psi")
_MAP_FILES = (".mtz", ".ccp4", ".map", ".mrc")


@functools.cache
def viewer() -> "PymolViewer":
    with importing():
        from .viewer import PymolViewer

    return PymolViewer()


def phisical_color(
    selection: str = "all", mode: str = "category", query: str = "", step: Any = 2.5, state: Any = -1, quiet: Any = 0
) -> None:
    """
    DESCRIPTION

        Colours residues by how likely their torsion angles are, in bits of
        compression: red outlier (below -4), yellow allowed, blue favored (from 0),
        grey unscored. A magenta halo marks a named mistake, with where a
        flipped peptide's C=O belongs. A violet bead marks a borderline residue,
        whose category flips under a small perturbation.

        Makes the selections phisical_mistake, phisical_outlier, phisical_allowed
        and phisical_borderline. "phisical_clear" gives your own colours back.

    USAGE

        phisical_color [ selection [, mode [, query [, step [, state ]]]]]

    ARGUMENTS

        selection = atoms; their whole residues are coloured {default: all}

        mode = category; compression, a continuous scale of bits; mistakes, the
        chance of one; or ensemble, the share of an object's states in which a
        residue is an outlier or a mistake {default: category}

        query = TERMS or TERMS|GIVEN, joined with "," or "+", from omega, phi, psi, chi1
        to chi5, chi, joint and (given only) prepro; or one check: peptide,
        backbone, sidechain, guanidinium, eclipse {default: the worst of the checks}

        step = the perturbation, in degrees {default: 2.5}

        state = the state to score {default: -1, the one shown}

    EXAMPLES

        phisical_color
        phisical_color chain A, compression
        phisical_color all, query=chi|phi,psi

    SEE ALSO

        phisical_inspect, phisical_next, phisical_live, phisical_suggest,
        phisical_map, phisical_mark, phisical_compare, phisical_report,
        phisical_clear
    """
    scored = viewer().workspace.color(viewer().targets(selection, as_whole(state, "state")), mode, query, step)
    if not as_whole(quiet, "quiet"):
        viewer().summarise(scored, mode)


def phisical_clear(selection: str = "all") -> None:
    """
    DESCRIPTION

        Gives your own colours back to the objects in the selection, and removes
        our markers, meshes and clipping. It also works in a session that was
        saved coloured. Marks are kept.

    USAGE

        phisical_clear [ selection ]
    """
    viewer().clear(selection)


def phisical_report(
    selection: str = "all", filename: str = "", query: str = "", step: Any = None, state: Any = -1
) -> None:
    """
    DESCRIPTION

        Prints a summary and the worst residues, or saves every residue's row.

    USAGE

        phisical_report [ selection [, filename [, query [, step [, state ]]]]]

    ARGUMENTS

        filename = ending in .txt, .json, .csv or .html {default: only print}

        query, step = as in phisical_color {default: as the object is coloured}

        state = the state to score, or 0 for all {default: -1, the one shown}

    EXAMPLES

        phisical_report chain A
        phisical_report round2.html
    """
    if not filename and as_path(selection).lower().endswith((".txt", ".json", ".csv", ".html")):
        selection, filename = "all", selection
    viewer().report(selection, as_path(filename), query, step, as_whole(state, "state"))


def phisical_inspect(selection: str = "", png: str = "", plot: str = "why", given: Any = 0) -> None:
    """
    DESCRIPTION

        Centres a residue and opens the panel, which shows why it got its verdict
        and then follows your clicks. With "png", saves its plots instead.

    USAGE

        phisical_inspect [ selection [, png [, plot [, given ]]]]

    ARGUMENTS

        selection = the worst residue in it is shown {default: the picked or
        selected residue, else the worst of all}

        png = a file ending in .png, .svg or .pdf

        plot = what to save: why, all, a check's name, or a pair such as chi1+chi2

        given = 1 saves pairs given the other angles, not marginally
    """
    viewer().inspect(selection, as_path(png), plot, as_switch(given))


def phisical_next(only: str = "") -> None:
    """
    DESCRIPTION

        Goes to the next problem: named mistakes first, and then the residues that
        are not favored, worst first. Marked residues are passed over.

    USAGE

        phisical_next [ only ]

    ARGUMENTS

        only = what to visit from now on: all, mistakes, new (after
        phisical_compare), outlier, allowed, borderline or reviewed
    """
    viewer().step(only, forward=True)


def phisical_previous(only: str = "") -> None:
    """
    DESCRIPTION

        Steps back through the residues that "phisical_next" goes to.

    USAGE

        phisical_previous [ only ]
    """
    viewer().step(only, forward=False)


def phisical_live(on: Any = "on") -> None:
    """
    DESCRIPTION

        Keeps colours, markers, selections and the panel up to date as you edit.
        If nothing is coloured yet, it colours everything. It needs the window.

    USAGE

        phisical_live [ on | off ]
    """
    viewer().set_live(as_switch(on))


def phisical_suggest(selection: str = "", apply: Any = 0, preview: Any = 0, part: str = "") -> list:
    """
    DESCRIPTION

        Lists repairs of one residue's side chain, or of the peptide before it,
        the likeliest first. With a map, each is settled into the density and
        ranked with its fit. An outlier can be real: look before you apply one.

    USAGE

        phisical_suggest [ selection ] [, apply=N ] [, preview=N ] [, part=PART ]

    ARGUMENTS

        selection = one residue {default: the one being inspected}

        preview = N shows suggestion N as a ghost, and moves nothing

        apply = N moves the atoms to suggestion N; "phisical_undo" takes it back

        part = sidechain or peptide {default: with a selection, sidechain;
        without, the part that is at fault}
    """
    targets = viewer().targets(selection) if selection else []
    return viewer().inspector.suggest(targets, as_whole(preview, "preview"), as_whole(apply, "apply"), part)


def phisical_undo() -> None:
    """
    DESCRIPTION

        Takes back the last applied suggestion, exactly. Repeat it to go further.
    """
    viewer().inspector.undo()


def phisical_map(name: str = "", labels: str = "") -> None:
    """
    DESCRIPTION

        Chooses the map that residues are judged in and repairs are fitted to.
        Until you choose, the one open map that fits the model is used. With no
        argument, says which is in use.

    USAGE

        phisical_map [ name [, labels ]]

    ARGUMENTS

        name = a map object; none; auto; or, where PyMOL's Python has gemmi, a
        CCP4, MRC, MTZ or structure-factor mmCIF file

        labels = the file's columns, as AMPLITUDE,PHASE[,WEIGHT] {default: the
        2mFo-DFc coefficients of REFMAC, Phenix, BUSTER or the wwPDB}

    EXAMPLES

        phisical_map refined.mtz
        phisical_map refined.mtz, labels=FP,PHIB,FOM
    """
    viewer().choose_map(name.strip() if isinstance(name, str) else as_path(name), labels)


def phisical_mesh(on: Any = "on") -> None:
    """
    DESCRIPTION

        Turns on or off the mesh around the residue that you have gone to. Your
        own meshes and levels are never touched.

    USAGE

        phisical_mesh [ on | off ]
    """
    _core().switch_mesh(viewer().inspector, as_switch(on))


def phisical_mark(selection: str = "", comment: str | None = None, remove: Any = 0) -> None:
    """
    DESCRIPTION

        Marks residues as looked at, and real. They keep their verdicts, but lose
        their markers, and "phisical_next" passes them over. A mark lapses when
        its residue's angles change.

    USAGE

        phisical_mark [ selection ] [, comment=TEXT ] [, remove=1 ]

    ARGUMENTS

        selection = atoms of the residues {default: the one being inspected}

    EXAMPLES

        phisical_mark A/368/, comment="cis, and clear in the map"
    """
    _core().mark(viewer().inspector, viewer().targets(selection) if selection else [], comment, as_switch(remove))


def phisical_marks(load: str = "", save: str = "", clear: Any = 0) -> None:
    """
    DESCRIPTION

        Lists the marks, or takes them to and from a file. They hold for every
        object, so also for the next round, and are saved with the session.

    USAGE

        phisical_marks [ load=FILE ] [, save=FILE ] [, clear=1 ]

    ARGUMENTS

        clear = 1 first forgets the present marks
    """
    _core().manage_marks(viewer().inspector, as_path(load), as_path(save), as_switch(clear))


def phisical_compare(before: str, after: str = "", filename: str = "") -> Any:
    """
    DESCRIPTION

        Says which outliers and mistakes are fixed, are new or remain from one
        round to the next. If any are new, "phisical_next" then visits those.

    USAGE

        phisical_compare before [, after [, filename ]]

    ARGUMENTS

        before = a selection in one object or, with gemmi, a file

        after = a selection in another object {default: the one that is shown}

        filename = ending in .txt, .json, .csv or .html {default: only print}
    """
    return viewer().compare(before if isinstance(before, str) else as_path(before), after, as_path(filename))


def phisical_models(folder: str = "") -> None:
    """
    DESCRIPTION

        Scores with a folder of models from "phisical train"; with no folder, goes
        back to the shipped ones.

    USAGE

        phisical_models [ folder ]
    """
    viewer().workspace.use_models(as_path(folder) or None)


def register() -> None:
    selection = cmd.auto_arg[0]["zoom"]
    modes, queries = _choices("mode", _modes), _choices("query", _queries)
    filters = _choices("filter", lambda: [name.replace(" ", "_") for name in _core().FILTERS])
    switch = _choices("switch", lambda: ["on", "off"])
    completions: dict[Callable[..., Any], list] = {
        phisical_color: [selection, modes, queries],
        phisical_clear: [selection],
        phisical_report: [selection, None, queries],
        phisical_inspect: [selection],
        phisical_next: [filters],
        phisical_previous: [filters],
        phisical_live: [switch],
        phisical_suggest: [selection],
        phisical_undo: [],
        phisical_map: [_choices("map", _maps_and_files)],
        phisical_mesh: [switch],
        phisical_mark: [selection],
        phisical_marks: [],
        phisical_compare: [selection, selection],
        phisical_models: [],
    }
    first_time = "phisical_color" not in cmd.keyword
    for function, arguments in completions.items():
        command = cmd.extendaa(*arguments)(_command(function))
        cmd.keyword[function.__name__][4] = parsing.NO_CHECK  # `bind` checks
        setattr(cmd, function.__name__, command)

    from pymol import plugins

    if first_time and plugins.HAVE_QT:
        from .menu import add_menu

        add_menu()


def _core() -> Any:
    """The core loads NumPy, so it waits for the first command or completion."""
    from phisical_core import viewer

    return viewer


def _modes() -> Iterable[str]:
    from phisical_core.palette import MODES

    return MODES


def _queries() -> list[str]:
    from phisical_core.verdicts import CHECKS

    return [*(check.name for check in CHECKS if check.graded), *_SOME_QUERIES]


def _maps_and_files() -> list[str]:
    files = [path.name for path in Path().iterdir() if path.name.lower().endswith(_MAP_FILES)]
    return ["auto", "none", *cmd.get_names_of_type("object:map"), *files]


def _command(function: Callable[..., Any]) -> Callable[..., Any]:
    """Run it in the GUI thread, where the panel and the timer live, and report a mistake in one line."""

    @functools.wraps(function)
    def command(*args: Any, **kwargs: Any) -> Any:
        try:
            return in_window_thread(functools.partial(_in_batch, bind(function, args, kwargs)))
        except PhisicalError as error:
            raise pymol.CmdException(str(error), "PhiSiCal") from None

    return command


def _in_batch(call: Callable[[], Any]) -> Any:
    with viewer().batch():
        viewer().stop_hurrying()
        return call()


def _choices(what: str, words: Callable[[], Iterable[str]]) -> list:
    return [lambda: cmd.Shortcut(list(words())), what, ""]
