"""Keeping up with the user in PyMOL's window: markers that follow their objects, and live scoring."""

import contextlib
import functools
import time
from collections.abc import Callable
from typing import Any, cast

from pymol import cmd, gui
from pymol.Qt import QtCore

from phisical_core.errors import NoProteinError
from phisical_core.viewer import Style, Workspace

from . import census, selections
from .batches import batch, is_open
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
_REPAINT_DELAY = 40  # ms after a repaint, in which further ones are taken with it


class Repaints(QtCore.QObject):
    """Calls a function whenever the view is repainted, which every change to an object brings about."""

    def __init__(self, parent: Any, notify: Callable[[], object]) -> None:
        super().__init__(parent)
        self._notify = notify
        view_widget().installEventFilter(self)

    def eventFilter(self, watched: Any, event: Any) -> bool:
        if event.type() == QtCore.QEvent.Type.Paint:
            self._notify()
        return False


def after_repaints(catch_up: Callable[[], None]) -> None:
    def unless_busy() -> None:
        """Another thread may be ray tracing, and the window must not freeze for us."""
        if not is_open() and cmd.lock_api.acquire(blocking=False):
            try:
                with census.passively():
                    catch_up()
            finally:
                cmd.lock_api.release()

    timer = QtCore.QTimer(view_widget(), interval=_REPAINT_DELAY, singleShot=True, objectName="phisical_repaints")
    timer.timeout.connect(unless_busy)
    Repaints(timer, lambda: timer.isActive() or timer.start())


class Poller:
    """PyMOL has no event for changed atoms or maps, so we look for them on a timer."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._busy_until = self._refresh_at = 0.0
        self._look_is_owed = True  # a thorough one, for what moves no atom
        self._maps: list[tuple] = []
        self._timer = QtCore.QTimer(gui.get_qtwindow(), interval=FRAME, objectName="phisical_live")
        self._timer.timeout.connect(self._poll)
        self._timer.start()
        Repaints(self._timer, lambda: setattr(self, "_look_is_owed", True))

    def stop(self) -> None:
        self._timer.stop()
        self._timer.deleteLater()

    def _poll(self) -> None:
        start = time.perf_counter()
        census.retake()
        moved = any(cast(PymolMolecule, tracked.molecule).watch.has_moved() for tracked in self._workspace.tracked)
        earlier, self._maps = self._maps, [(each.key, each.stamp, each.to_scene().tobytes()) for each in open_maps()]
        moved, now = moved or self._maps != earlier, time.perf_counter()
        if moved:
            self._busy_until = now + _BUSY_FOR
        wait = 0 if now < self._busy_until else min((now - start) / _IDLE_SHARE, _LONGEST_BETWEEN_GLANCES)
        self._timer.setInterval(max(round(1000 * wait), FRAME))
        if moved or (now > self._refresh_at and self._look_is_owed):
            self.refresh(moved)

    def refresh(self, moved: bool = True) -> None:
        """Among many atoms, colours and markers follow at once, and the selections once the atoms are at rest."""
        start = time.perf_counter()
        dragging = moved and sum(len(each.molecule.atoms) for each in self._workspace.tracked) > _QUICK_TO_SELECT
        with census.passively(), batch():
            self._look_is_owed = dragging
            census.now().dragging = dragging
            selections.postpone(_REST if dragging else 0)
            reloads(self._workspace).await_deleted()
            self._workspace.refresh()
        now = time.perf_counter()
        idle = min(max((now - start) / _IDLE_SHARE, _BUSY_FOR), _LONGEST_BETWEEN_REFRESHES)
        self._refresh_at = now + (_REST if dragging else idle)


class Reloads:
    """Carries on when an object that was deleted while live is loaded again. It takes no timer: a load repaints."""

    def __init__(self, workspace: Workspace) -> None:
        self.styles: dict[str, Style] = {}
        self._workspace = workspace
        Repaints(view_widget(), lambda: self.styles and QtCore.QTimer.singleShot(0, self._resume))

    def await_deleted(self) -> None:
        styles = {str(tracked.molecule.key): tracked.style for tracked in self._workspace.tracked}
        self.styles |= {name: each for name, each in styles.items() if each.mode and name not in census.now().molecules}

    @batch()
    def _resume(self) -> None:
        for name in self.styles.keys() & census.now().molecules:
            with contextlib.suppress(NoProteinError):
                self._workspace.restyle([(PymolMolecule(name), self.styles.pop(name))])
                self._workspace.set_live(True)


reloads = functools.cache(Reloads)
