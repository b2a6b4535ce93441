"""The command that mends a whole model, with its progress bar."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

import numpy as np

from ..errors import PhisicalError
from ..files import check_destination
from ..reports import changes_format, save_changes
from ..result import Mended
from ..result import mend as mend_result
from .history import moves_of
from .inspector import Inspector
from .protocol import Target
from .review import Entry, Review
from .tracking import Tracked

_MOST_LOGGED = 50  # of the changes, and of those declined


def mend(inspector: Inspector, targets: Sequence[Target], path: str, copies: bool = True) -> list[dict[str, Any]]:
    """No atom moves until all is worked out. Returns the records of `Mended.changes`."""
    workspace, viewer = inspector.workspace, inspector.viewer
    workspace.refresh(check_labels=True)
    chosen = workspace.follow(targets) if targets else [(_in_hand(inspector), None)]
    if path:
        if len(chosen) > 1:
            raise PhisicalError("a list of changes is saved for one structure: mend one at a time")
        changes_format(path)
        check_destination(path)

    started, mends = {tracked: tracked.result for tracked, _ in chosen}, dict[Tracked, Mended]()
    for tracked, selection in chosen:
        result, mask = tracked.result, None if selection is None else tracked.molecule.selected(selection)
        result = result.reporting(np.arange(len(result.bits))) if mask is None else result.restricted(mask)
        if len(result):
            with viewer.progress(f"Mending {tracked.molecule.title}") as progress:
                mends[tracked] = mend_result(result, progress=progress, copies=copies)
    if not mends:
        raise PhisicalError("no amino-acid residue is selected")
    workspace.refresh()
    for tracked, then in started.items():  # the window has gone on running, and with it any simulation
        is_same = tracked in workspace.tracked and tracked.result.has_rows_of(then)
        if not (is_same and np.array_equal(tracked.result.xyz, then.xyz, equal_nan=True)):
            raise PhisicalError(f"{then.source} has changed while it was being mended: no repair was made")

    steps = [(tracked, change) for tracked, mended in mends.items() for change in mended.steps]
    made, declined = ([each for each in steps if each[1].made == wanted] for wanted in (True, False))
    moves = [moves_of(tracked, change.row, change.after) for tracked, change in made if change.after]
    applied = iter(inspector.history.apply([*chain(*moves)], "mend").repairs)
    repairs: list[Sequence[Any]] = [[*islice(applied, len(each))] for each in moves]
    entries = [
        Entry(tracked, started[tracked], change, repair, number, len(group), tuple(others))
        for group, own in ((made, repairs), (declined, [[None]] * len(declined)))
        for number, ((tracked, change), (repair, *others)) in enumerate(zip(group, own, strict=True), 1)
    ]
    first = 1
    for tracked, mended in mends.items():
        viewer.show_changes(tracked.molecule, mended, _MOST_LOGGED, first)
        first += sum(change.made for change in mended.steps)
    if entries:
        inspector.begin_review(Review(entries))
    else:
        inspector.notice = "there was nothing to mend"
        inspector.changed()
    if path:
        save_changes(next(iter(mends.values())), path)
        viewer.say(f"saved {path}")
    return [record for mended in mends.values() for record in mended.changes]


def _in_hand(inspector: Inspector) -> Tracked:
    """Never several unasked: one of them may be a reference."""
    shown = [tracked for tracked, _ in inspector.workspace.follow(inspector.in_view())]
    if inspector.current and inspector.current.tracked in shown:
        return inspector.current.tracked
    if len(shown) > 1:
        raise PhisicalError(f"name the structure to mend: {', '.join(each.molecule.title for each in shown)}")
    return shown[0]


@contextmanager
def progress_dialog(widgets: Any, parent: Any, title: str) -> Iterator[Callable[[int, int], None]]:
    """`widgets` is the viewer's own QtWidgets. Once Cancel is pressed, the function that this yields raises."""
    dialog = widgets.QProgressDialog("Looking at the suspects", "Cancel", 0, 0, parent)
    dialog.setWindowTitle(title)
    dialog.setModal(True)
    dialog.setAutoReset(False)  # a repair can bring new suspects after the last
    dialog.setMinimumWidth(50 * dialog.fontMetrics().horizontalAdvance("0"))
    dialog.show()

    def show(done: int, total: int) -> None:
        dialog.setLabelText(f"{done:,} of {total:,} suspects looked at")
        dialog.setMaximum(total)
        dialog.setValue(done)
        widgets.QApplication.processEvents()
        if dialog.wasCanceled():
            raise PhisicalError("mending was cancelled: no atom has moved")

    try:
        widgets.QApplication.processEvents()
        yield show
    finally:
        dialog.reset()
        dialog.deleteLater()
