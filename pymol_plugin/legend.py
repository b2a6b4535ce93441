"""The legend in the window. PyMOL's own colour bar cannot carry words, so there it is kept, disabled, for figures."""

import functools
from typing import Any

from pymol import cmd, gui
from pymol.Qt import QtCore, QtWidgets

from phisical_core.palette import CATEGORY_COLORS, MARKER_COLOR, legend

from . import objects
from .drawing import LEGEND


class Legend(QtWidgets.QLabel):
    """Lies over the top left of the view for as long as the colour bar exists. A click dismisses it."""

    def __init__(self) -> None:
        view = gui.get_qtwindow().pymolwidget
        super().__init__(view)
        self.bar = ""
        self.setStyleSheet("QLabel { background: #23272b; color: white; padding: 3px 6px; }")
        self.move(6, 6)
        view.installEventFilter(self)

    def mousePressEvent(self, event: Any) -> None:
        self.hide()

    def eventFilter(self, watched: Any, event: Any) -> bool:
        if event.type() == QtCore.QEvent.Type.Paint and self.isVisible() and self.bar not in cmd.get_names("objects"):
            self.hide()
        elif event.type() == QtCore.QEvent.Type.Resize:
            self.fit()
        return False

    def fit(self) -> None:
        """Wrap where the view is narrow, so as not to cover the object list."""
        room = max(self.parentWidget().width() - cmd.get_setting_int("internal_gui_width") - 2 * self.x(), 100)
        self.setWordWrap(False)
        width = min(self.sizeHint().width(), room)
        self.setWordWrap(width == room)
        self.resize(width, self.heightForWidth(width))


_label = functools.cache(Legend)


def show_in_words(mode: str | None) -> None:
    _label().setVisible(bool(mode))
    if mode:
        _label().bar = bar = objects.find(LEGEND) or ""
        _label().setToolTip(f"Click to hide. For a legend in saved images, enable {bar}.")
        cmd.disable(bar)
        entries = [_entry("■", *entry) for entry in legend(mode)]
        if mode == "compression":
            entries += ["bits", _entry("■", CATEGORY_COLORS["unscored"], "unscored")]
        _label().setText(" &nbsp; ".join([*entries, _entry("●", MARKER_COLOR, "borderline")]))
        _label().fit()


def _entry(symbol: str, color: str, text: str) -> str:
    return f"<font color='{color}'>{symbol}</font>&nbsp;{text}"
