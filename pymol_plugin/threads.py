"""PyMOL's window, and running in its thread, where the panel and the timers live."""

import sys
from collections.abc import Callable
from typing import Any

from pymol import cmd, gui

from phisical_core.errors import PhisicalError


def has_window() -> bool:
    return "pymol.Qt" in sys.modules and "pmg_qt" in sys.modules and gui.get_qtwindow() is not None


def view_widget() -> Any:
    """The part of the window that shows the molecules. Commercial PyMOL 3 has a window of another make."""
    from pymol.Qt import QtWidgets

    window = gui.get_qtwindow()
    drawn = (each for each in window.findChildren(QtWidgets.QWidget) if hasattr(each, "makeCurrent"))
    return getattr(window, "pymolwidget", None) or next(drawn, window)


def in_window_thread(function: Callable[[], Any]) -> Any:
    """Call it there, and wait. PyMOL's own helper waits for ever if the call ends before the waiting starts."""
    if not has_window():
        return function()
    from pymol.Qt import QtCore

    home = gui.get_qtwindow().thread()
    if QtCore.QThread.currentThread() == home:
        return function()
    if cmd.lock_api._is_owned():
        raise PhisicalError("this thread holds PyMOL's lock, so the window cannot run the command: use cmd.do")
    from concurrent.futures import Future  # it loads `logging`, which PyMOL's start need not wait for

    outcome: Future = Future()

    class Errand(QtCore.QObject):
        def customEvent(self, event: Any) -> None:
            self.setParent(gui.get_qtwindow())  # so that it outlives the caller, and is deleted in this thread
            self.deleteLater()
            try:
                outcome.set_result(function())
            except BaseException as error:
                outcome.set_exception(error)

    errand = Errand()
    errand.moveToThread(home)
    QtCore.QCoreApplication.postEvent(errand, QtCore.QEvent(QtCore.QEvent.Type.User))
    return outcome.result()
