"""Live scoring in PyMOL's window."""

import contextlib
import functools
import time
from typing import Any, cast

from pymol import gui
from pymol.Qt import QtCore

from phisical_core.errors import NoProteinError
from phisical_core.viewer import Style, Workspace

from . import calls, census, selections
from .batches import batch
from .maps import open_maps
from .molecule import PymolMolecule
from .threads import view_widget

FRAME = 16  # ms
# Idle, each of the two kinds of look is spaced out to take at most this share of the time, up to a longest wait.
_IDLE_SHARE = 0.002
_LONGEST_BETWEEN_GLANCES, _LONGEST_BETWEEN_REFRESHES = 0.1, 2.0  # s
_BUSY_FOR = 0.5  # s after a change, in which every frame is polled
_REST = 0.25  # s without a change, after which a drag has ended
_QUICK_TO_SELECT = 4000  # atoms


class Poller:
    """PyMOL has no event for changed atoms or maps, so we look for them on a timer."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._busy_until = self._refresh_at = 0.0
        self._settled_at: int | None = None  # `calls.rearrangements` at the last thorough look, unless one is owed
        self._maps: list[tuple] = []
        self._timer = QtCore.QTimer(gui.get_qtwindow(), interval=FRAME, objectName="phisical_live")
        self._timer.timeout.connect(self._poll)
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        self._timer.deleteLater()

    def _poll(self) -> None:
        start = time.perf_counter()
        census.retake()
        stirred = any(cast(PymolMolecule, tracked.molecule).watch.stirred() for tracked in self._workspace.tracked)
        earlier, self._maps = self._maps, [(each.key, each.stamp, each.to_scene().tobytes()) for each in open_maps()]
        stirred, now = stirred or self._maps != earlier, time.perf_counter()
        if stirred:
            self._busy_until = now + _BUSY_FOR
        wait = 0 if now < self._busy_until else min((now - start) / _IDLE_SHARE, _LONGEST_BETWEEN_GLANCES)
        self._timer.setInterval(max(round(1000 * wait), FRAME))
        # A thorough look goes through every atom, and makes PyMOL redraw.
        if stirred or (now > self._refresh_at and self._settled_at != calls.rearrangements()):
            self.refresh(stirred)

    def refresh(self, stirred: bool = True) -> None:
        """Among many atoms, colours and markers follow at once, and the selections once the atoms are at rest."""
        start = time.perf_counter()
        in_a_hurry = stirred and sum(len(each.molecule.atoms) for each in self._workspace.tracked) > _QUICK_TO_SELECT
        with batch():
            self._settled_at = None if in_a_hurry else calls.rearrangements()
            census.now().in_a_hurry = in_a_hurry
            selections.postpone(_REST if in_a_hurry else 0)
            reloads(self._workspace).await_deleted()
            self._workspace.refresh()
        now = time.perf_counter()
        idle = min(max((now - start) / _IDLE_SHARE, _BUSY_FOR), _LONGEST_BETWEEN_REFRESHES)
        self._refresh_at = now + (_REST if in_a_hurry else idle)


class Reloads(QtCore.QObject):
    """Carries on when an object that was deleted while live is loaded again. It takes no timer: a load repaints."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.styles: dict[str, Style] = {}
        self._workspace = workspace
        view_widget().installEventFilter(self)

    def await_deleted(self) -> None:
        styles = {str(tracked.molecule.key): tracked.style for tracked in self._workspace.tracked}
        self.styles |= {name: each for name, each in styles.items() if each.mode and name not in census.now().molecules}

    def eventFilter(self, watched: Any, event: Any) -> bool:
        if self.styles and event.type() == QtCore.QEvent.Type.Paint:
            QtCore.QTimer.singleShot(0, self._resume)
        return False

    @batch()
    def _resume(self) -> None:
        for name in self.styles.keys() & census.now().molecules:
            with contextlib.suppress(NoProteinError):
                self._workspace.restyle([(PymolMolecule(name), self.styles.pop(name))])
                self._workspace.set_live(True)


reloads = functools.cache(Reloads)
