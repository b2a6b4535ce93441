"""What the commands of `commands.py` do. Each takes the inspector, and its arguments as that table names them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import PhisicalError
from ..kinds import REPAIRABLE
from ..reports import describe, save_results
from ..result import Comparison, FullResult
from ..verdicts import CHECKS
from ..wording import prediction_line, printable
from . import rounds
from .inspector import Inspector
from .protocol import OpenMap, Target

if TYPE_CHECKING:
    from ..repair import Suggestion

SOME_QUERIES = (*(check.name for check in CHECKS if check.graded), "joint", "omega", "phi+psi", "chi", "chi|phi+psi")
REPAIRED_PARTS = REPAIRABLE
PREDICTED = {"yes": True, "no": False, "auto": None}


def color(
    inspector: Inspector, targets: Sequence[Target], mode: str, query: str, step: float, quiet: bool
) -> list[FullResult]:
    viewer = inspector.viewer
    targets = targets or viewer.everything()
    with viewer.recoloring("color", [molecule for molecule, _ in targets]):
        scored = inspector.workspace.color(targets, mode, query, step)
    if not quiet:
        viewer.show_summary(scored, mode)
    return [result for _, result in scored]


def clear(inspector: Inspector, targets: Sequence[Target]) -> None:
    viewer = inspector.viewer
    molecules = [molecule for molecule, _ in targets or viewer.everything()]
    with viewer.recoloring("clear", molecules):
        inspector.workspace.clear(molecules)
    viewer.remove_leftovers(targets)


def report(
    inspector: Inspector, targets: Sequence[Target], path: str, query: str, step: float | None
) -> list[FullResult]:
    viewer = inspector.viewer
    scored = inspector.workspace.report(targets or viewer.everything(), query, step)
    results = [result for _, result in scored]
    if path:
        save_results(results, path)
        viewer.say(f"saved {path}")
    viewer.show_report(scored, saved=bool(path))
    return results


def inspect(
    inspector: Inspector, targets: Sequence[Target], path: str, plot: str, given: bool, view: bool | None
) -> None:
    viewer = inspector.viewer
    _, result, row = inspector.inspect(targets, focus=not path if view is None else view)
    viewer.say(describe(result, row))
    if path:
        from ..plots import save_residue

        save_residue(result, row, path, plot, given)
        viewer.say(f"saved {path}")
    else:
        viewer.show_panel()


def go_to_next(inspector: Inspector, only: str, order: str) -> None:
    _step(inspector, only, order, forward=True)


def go_to_previous(inspector: Inspector, only: str, order: str) -> None:
    _step(inspector, only, order, forward=False)


def _step(inspector: Inspector, only: str, order: str, forward: bool) -> None:
    if order:
        inspector.set_order(order)
    if only:
        inspector.set_filter(only)
    inspector.step(forward)


def switch_live(inspector: Inspector, on: bool) -> None:
    inspector.viewer.prepare_live(on)
    inspector.workspace.set_live(on)


def suggest(
    inspector: Inspector,
    targets: Sequence[Target],
    apply: int | str,
    preview: int | str,
    part: str,
    copies: bool | None,
) -> "list[Suggestion]":
    return inspector.suggest(targets, preview, apply, part, copies)


def undo(inspector: Inspector, targets: Sequence[Target], change: int) -> None:
    history = inspector.history
    if not change:
        step = history.undo_in(targets) if targets else history.undo_last()
    elif targets:
        raise PhisicalError("give either residues or the number of a change")
    elif not (entry := inspector.review.made(change)) or not entry.repair:
        raise PhisicalError(f"the last mend made no change {change}")
    elif not history.stands(entry.repair):
        raise PhisicalError(f"change {change} has been taken back already")
    else:
        step = history.undo_some([entry.repair, *filter(history.stands, entry.copies)])
    if step.exact:
        inspector.viewer.note_undone(step)
    inspector.tell("undone", step)


def use_map(inspector: Inspector, which: OpenMap | str | Path | None, file: str, labels: str) -> None:
    """Choose the map, apply it to the structures in view, and say what they are in."""
    workspace, choice = inspector.workspace, inspector.workspace.context.maps
    if isinstance(which, Path):
        file, which = str(which), None
    if (file and which) or (labels and not file):
        raise PhisicalError("give an open map, auto or none; or else a file, with its labels if need be")
    if file:
        choice.choose_file(file, labels or None)
    elif which:
        choice.choose(which)
    else:
        choice.keep_only(())  # so that it says again what is in use
    workspace.refresh(check_labels=True)
    followed = workspace.follow(inspector.in_view())
    if not any(tracked.result.map for tracked, _ in followed):
        inspector.viewer.say("no map is in use")


def switch_mesh(inspector: Inspector, on: bool, level: float | str | None, difference: float | str | None) -> None:
    maps = inspector.workspace.context.maps
    inspector.workspace.refresh()
    if level is not None:
        inspector.set_contour(level)
    if difference is not None:
        maps.set_difference_contour(difference)
    maps.mesh = on
    inspector.close_up.draw_meshes()
    words = f"the local mesh is {'on' if on else 'off'}"
    if contour := inspector.contour:
        words += f", at {contour.value:.{contour.decimals}f} " + ("sigma" if contour.unit else "in the map's values")
        words += " (auto: it follows the residue)" * contour.is_auto
    inspector.viewer.say(words)
    inspector.changed()


def compare(
    inspector: Inspector, before: Sequence[Target] | str, after: Sequence[Target] | str, path: str
) -> Comparison:
    if isinstance(after, str):
        raise PhisicalError(f"the later model must be open: open {after} first")
    earlier = [] if isinstance(before, str) else before
    keys = {molecule.key for molecule, _ in earlier}
    later = after or [each for each in inspector.in_view() if each.molecule.key not in keys] or earlier
    return rounds.compare(inspector, before, later, path)


def say_predicted(inspector: Inspector, answer: str, targets: Sequence[Target]) -> None:
    if (word := answer.strip().lower()) not in PREDICTED:
        raise PhisicalError(f"say one of {', '.join(PREDICTED)}, not {answer!r}")
    for tracked in inspector.workspace.take_for_predictions(targets or inspector.in_view(), PREDICTED[word]):
        inspector.viewer.say(printable(f"{tracked.result.source}: {prediction_line(tracked.result.summary())}"))


def use_models(inspector: Inspector, folder: str) -> None:
    inspector.workspace.use_models(folder or None)
