"""The panel in PyMOL's window."""

from collections.abc import Callable
from typing import Any

from pymol import gui
from pymol.Qt import PYQT_NAME, QtCore, QtWidgets

from phisical_core.viewer import Inspector


class Dock(QtWidgets.QDockWidget):
    def __init__(self, inspector: Inspector, on_close: Callable[[], None]) -> None:
        from phisical_core.panel import Panel

        window = gui.get_qtwindow()
        self.panel = Panel(inspector, "Click a residue, or press Next.")
        super().__init__("PhiSiCal", window, objectName="phisical_panel")
        self._on_close = on_close
        self.setWidget(self.panel)
        self._place(window)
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

    def closeEvent(self, event: Any) -> None:
        self.panel.detach()
        self._on_close()
        self.deleteLater()


def _within(screen: Any, corner: Any, size: Any) -> Any:
    """The nearest place for the top left corner of a window of that size, at which all of it is on the screen."""
    right, bottom = screen.x() + screen.width() - size.width(), screen.y() + screen.height() - size.height()
    return QtCore.QPoint(max(min(corner.x(), right), screen.x()), max(min(corner.y(), bottom), screen.y()))
