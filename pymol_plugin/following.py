"""Catching up before PyMOL shows anything. It has no event for a moved, hidden or deleted object."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

from pymol import cmd

from phisical_core.errors import PhisicalError

from . import batches
from .native import replace_command
from .threads import has_window, in_window_thread, view_widget

_PICTURE_COMMANDS = ("png", "ray", "draw", "save")
_SETTLE = 40  # ms after a repaint, in which further ones are taken with it


def before_pictures(catch_up: Callable[[], None]) -> None:
    """Call it when the window repaints, and before each command that renders, as a script's do with no repaint."""
    for name in _PICTURE_COMMANDS:
        replace_command(name, _preceded(getattr(cmd, name), catch_up))
    if has_window():
        _after_repaints(catch_up)


def _preceded(command: Callable[..., Any], catch_up: Callable[[], None]) -> Callable[..., Any]:
    @functools.wraps(command)
    def preceded(*args: Any, **kwargs: Any) -> Any:
        if not batches.is_open():
            with contextlib.suppress(PhisicalError):  # out of the window's reach, it waits for the repaint
                in_window_thread(catch_up)
        return command(*args, **kwargs)

    return preceded


def _after_repaints(catch_up: Callable[[], None]) -> None:
    from pymol.Qt import QtCore

    class Repaints(QtCore.QTimer):
        def eventFilter(self, watched: Any, event: Any) -> bool:
            if event.type() == QtCore.QEvent.Type.Paint and not self.isActive():
                self.start()
            return False

    def unless_busy() -> None:
        """Another thread may be ray tracing, and the window must not freeze for us."""
        if not batches.is_open() and cmd.lock_api.acquire(blocking=False):
            try:
                catch_up()
            finally:
                cmd.lock_api.release()

    view = view_widget()
    timer = Repaints(view, interval=_SETTLE, singleShot=True, objectName="phisical_repaints")
    timer.timeout.connect(unless_busy)
    view.installEventFilter(timer)
