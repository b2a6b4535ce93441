"""The panel in PyMOL's window, following clicks."""

import contextlib
import time
from collections.abc import Callable
from typing import Any

from pymol import cmd, gui
from pymol.Qt import PYQT_NAME, QtCore, QtWidgets

from phisical_core.errors import PhisicalError
from phisical_core.viewer import Inspector, Target

from . import selections
from .live import FRAME
from .threads import view_widget

# PyMOL acts on a click only once it cannot be half of a double click.
_CLICK_WAIT = 0.8  # s


class Dock(QtWidgets.QDockWidget):
    """Holds the panel, and sends it to the residue that is clicked. Clicks are only watched, never taken."""

    def __init__(
        self, inspector: Inspector, targets: Callable[[str], list[Target]], on_close: Callable[[], None]
    ) -> None:
        from phisical_core.panel import Panel

        window = gui.get_qtwindow()
        self.panel = Panel(inspector, "Click a residue, or press Next.")
        super().__init__("PhiSiCal", window, objectName="phisical_panel")
        self._inspector, self._targets, self._on_close = inspector, targets, on_close
        self._before: dict[str, set] = {}
        self._give_up_at = 0.0
        self._awaiting = QtCore.QTimer(self, interval=FRAME)
        self._awaiting.timeout.connect(self._look_for_click)
        self.setWidget(self.panel)
        self._place(window)
        view_widget().installEventFilter(self)
        self.show()

    def _place(self, window: Any) -> None:
        """Beside the view, which keeps its size as far as the screen allows."""
        screen = window.screen().availableGeometry()
        room = screen.size() - (window.frameGeometry().size() - window.size())
        size = self.panel.sizeHint().boundedTo(room)
        # Under Qt 6, docking can garble the view and stop picking.
        if PYQT_NAME.endswith("6") or not isinstance(window, QtWidgets.QMainWindow) or not window.centralWidget():
            self.setFloating(True)
            self.resize(size)
            self.move(_within(screen, window.frameGeometry().topRight(), size))
            return
        window.addDockWidget(QtCore.Qt.DockWidgetArea.RightDockWidgetArea, self)
        window.setCorner(QtCore.Qt.Corner.TopRightCorner, QtCore.Qt.DockWidgetArea.RightDockWidgetArea)
        if not window.isMaximized():
            window.resize((window.size() + QtCore.QSize(size.width(), 0)).expandedTo(size).boundedTo(room))
            window.move(_within(screen, window.pos(), window.size() + screen.size() - room))

    def eventFilter(self, watched: Any, event: Any) -> bool:
        if event.type() == QtCore.QEvent.Type.MouseButtonPress:
            self._before, self._pressed_at = _picked(), event.pos()
        elif event.type() == QtCore.QEvent.Type.MouseButtonRelease and self._is_click(event):
            self._give_up_at = time.monotonic() + _CLICK_WAIT
            self._awaiting.start()
        return False

    def closeEvent(self, event: Any) -> None:
        self._awaiting.stop()
        view_widget().removeEventFilter(self)
        self.panel.detach()
        self._on_close()
        self.deleteLater()

    def _is_click(self, release: Any) -> bool:
        slack = QtWidgets.QApplication.startDragDistance()
        return bool(self._before) and (release.pos() - self._pressed_at).manhattanLength() <= slack

    def _look_for_click(self) -> None:
        now = _picked()
        added = [atoms for kind in now if (atoms := now[kind] - self._before[kind])]
        # A click on a selected residue deselects it; a click on nothing deselects all.
        clicked = added[0] if added else self._before["selected"] - now["selected"] if now["selected"] else set()
        if clicked or time.monotonic() > self._give_up_at:
            self._awaiting.stop()
        if 0 < len(clicked) <= 4:  # one atom, or the CA atoms of one residue's conformers; not a whole chain
            selection = " or ".join(f"{name}`{index}" for name, index in clicked)
            with self._inspector.viewer.batch(), contextlib.suppress(PhisicalError):  # a ligand or a water
                self._inspector.inspect(self._targets(selection))


def _within(screen: Any, corner: Any, size: Any) -> Any:
    """The nearest place for the top left corner of a window of that size, at which all of it is on the screen."""
    right, bottom = screen.x() + screen.width() - size.width(), screen.y() + screen.height() - size.height()
    return QtCore.QPoint(max(min(corner.x(), right), screen.x()), max(min(corner.y(), bottom), screen.y()))


def _picked() -> dict[str, set]:
    """The atoms picked in editing mode, and the CA atoms of the residues in the active selection."""
    active = selections.active()
    return {
        "picked": set(cmd.index("?pk1 or ?pk2 or ?pk3 or ?pk4")),
        "selected": set(cmd.index(f"(byres ({' or '.join(active)})) and name CA")) if active else set(),
    }
