"""The PyMOL commands. Their docstrings are what `help` shows."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pymol
from pymol import cmd, parsing

from phisical_core.errors import PhisicalError

from .arguments import as_path, as_switch, as_whole, bind
from .threads import in_window_thread

if TYPE_CHECKING:
    from .viewer import PymolViewer


@functools.cache
def viewer() -> "PymolViewer":
    from .viewer import PymolViewer

    return PymolViewer()


def phisical_color(
    selection: str = "all", mode: str = "category", query: str = "", step: Any = 2.5, state: Any = -1, quiet: Any = 0
) -> None:
    """
    DESCRIPTION

        Colours residues by how likely their torsion angles are, in bits of
        compression: red outlier (below -4), yellow allowed, blue favored (from 0),
        grey unscored. A violet ball marks a borderline residue, whose category
        flips under a small perturbation; it is larger at the outlier line.

        Makes the selections phisical_outlier, phisical_allowed and
        phisical_borderline. "phisical_clear" gives your own colours back.

    USAGE

        phisical_color [ selection [, mode [, query [, step [, state ]]]]]

    ARGUMENTS

        selection = atoms; their whole residues are coloured {default: all}

        mode = category, or compression for a continuous scale {default: category}

        query = TERMS or TERMS|GIVEN, joined with "," or "+", from omega, phi, psi, chi1
        to chi5, chi, joint and (given only) prepro; or one check: peptide,
        backbone, sidechain, guanidinium {default: the worst of those checks}

        step = the perturbation, in degrees {default: 2.5}

        state = the state to score {default: -1, the one shown}

    EXAMPLES

        phisical_color
        phisical_color chain A, compression
        phisical_color all, query=chi|phi,psi

    SEE ALSO

        phisical_inspect, phisical_next, phisical_live, phisical_suggest,
        phisical_report, phisical_clear
    """
    scored = viewer().workspace.color(viewer().targets(selection, as_whole(state, "state")), mode, query, step)
    if not as_whole(quiet, "quiet"):
        viewer().summarise(scored, mode)


def phisical_clear(selection: str = "all") -> None:
    """
    DESCRIPTION

        Gives your own colours back to the objects in the selection, and removes
        their markers. It also works in a session that was saved coloured.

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

        Opens the panel, which shows why a residue got its verdict and then
        follows your clicks. With "png", saves the residue's plots instead.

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


def phisical_next() -> None:
    """
    DESCRIPTION

        Centres the next residue that is not favored, worst first, and shows it
        in sticks.
    """
    viewer().inspector.step(forward=True)


def phisical_previous() -> None:
    """
    DESCRIPTION

        Steps back through the residues that "phisical_next" goes to.
    """
    viewer().inspector.step(forward=False)


def phisical_live(on: Any = "on") -> None:
    """
    DESCRIPTION

        Keeps colours, markers, selections and the panel up to date as you edit.
        If nothing is coloured yet, it colours everything. It needs the window.

    USAGE

        phisical_live [ on | off ]
    """
    viewer().set_live(as_switch(on))


def phisical_suggest(selection: str = "", apply: Any = 0, preview: Any = 0) -> list:
    """
    DESCRIPTION

        Lists likely conformations for one side chain, given its backbone, ranked
        on probability and on clashes within its object. An outlier can be real,
        and only the map can tell: look at the density before you apply one.

    USAGE

        phisical_suggest [ selection [, apply=N ] [, preview=N ]]

    ARGUMENTS

        selection = one residue {default: the one being inspected}

        preview = N shows suggestion N as a ghost, and moves nothing

        apply = N sets the torsions of suggestion N; "phisical_undo" takes it back
    """
    targets = viewer().targets(selection) if selection else []
    return viewer().inspector.suggest(targets, as_whole(preview, "preview"), as_whole(apply, "apply"))


def phisical_undo() -> None:
    """
    DESCRIPTION

        Takes back the last applied suggestion, exactly. Repeat it to go further.
    """
    viewer().inspector.undo()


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
    queries = _choices("query", "peptide backbone sidechain guanidinium joint omega phi+psi chi chi|phi+psi")
    completions: dict[Callable[..., Any], list] = {
        phisical_color: [selection, _choices("mode", "category compression"), queries],
        phisical_clear: [selection],
        phisical_report: [selection, None, queries],
        phisical_inspect: [selection],
        phisical_next: [],
        phisical_previous: [],
        phisical_live: [_choices("switch", "on off")],
        phisical_suggest: [selection],
        phisical_undo: [],
        phisical_models: [],
    }
    first_time = "phisical_color" not in cmd.keyword
    for function, arguments in completions.items():
        command = cmd.extendaa(*arguments)(_command(function))
        cmd.keyword[function.__name__][4] = parsing.NO_CHECK  # `bind` checks
        setattr(cmd, function.__name__, command)

    from pymol import plugins

    if first_time and plugins.HAVE_QT:
        for label, command_name in (("Colour", "color"), ("Inspect", "inspect"), ("Clear", "clear")):
            plugins.addmenuitemqt(f"PhiSiCal|{label}", functools.partial(_type, f"phisical_{command_name}"))


def _type(command: str, *_: Any) -> None:
    cmd.do(command)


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
        return call()


def _choices(what: str, words: str) -> list:
    return [lambda: cmd.Shortcut(words.split()), what, ""]
