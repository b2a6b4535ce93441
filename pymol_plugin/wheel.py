"""Alt and the wheel set the contour level. PyMOL's own bindings of the wheel know only Shift and Ctrl."""

from typing import Any

from pymol.Qt import QtCore, QtGui, QtWidgets

from phisical_core.viewer import Inspector

from .threads import view_widget

_CLICK = 120  # of Qt's eighths of a degree; a touchpad sends less at a time


class ContourWheel(QtCore.QObject):
    def __init__(self, inspector: Inspector) -> None:
        super().__init__(view_widget())
        self._inspector, self._turned = inspector, 0
        view_widget().installEventFilter(self)

    def eventFilter(self, watched: Any, event: Any) -> bool:
        if event.type() != QtCore.QEvent.Type.Wheel or event.modifiers() != QtCore.Qt.KeyboardModifier.AltModifier:
            return False
        self._turned += event.angleDelta().y() or event.angleDelta().x()  # Alt turns the wheel on its side
        clicks = int(self._turned / _CLICK)
        self._turned -= clicks * _CLICK
        if contour := self._inspector.turn_contour(clicks):
            QtWidgets.QToolTip.showText(QtGui.QCursor.pos(), f"Mesh at {contour}", watched)
        return contour is not None
