"""The legend in the window."""

import functools
import html
from collections.abc import Callable
from typing import Any

from pymol import cmd
from pymol.Qt import QtWidgets

from phisical_core.palette import Key

from .live import after_repaints
from .threads import view_widget


class Legend(QtWidgets.QLabel):
    """Lies over the top left of the view while `key` gives one. A click dismisses it, until the next colouring."""

    def __init__(self, key: Callable[[], Key | None]) -> None:
        super().__init__(view_widget())
        self._key, self.dismissed = key, False
        self._shown: tuple[Key, int] | None = None
        self.setStyleSheet("QLabel { background: #23272b; color: white; padding: 3px 6px; }")
        self.setToolTip("Click to hide. phisical_png saves a picture with this legend.")
        self.move(6, 6)
        after_repaints(self.follow)

    def mousePressEvent(self, event: Any) -> None:
        self.dismissed = True
        self.hide()

    def follow(self) -> None:
        room = max(self.parentWidget().width() - cmd.get_setting_int("internal_gui_width") - 2 * self.x(), 100)
        if (key := self._key()) and (key, room) != self._shown:
            entries = [_entry("■", *each) for each in key.colors] + [_entry("●", *each) for each in key.markers]
            self.setText(" &nbsp; ".join([f"<b>{key.title}</b>", *entries]))
            self._shown = key, room
            self._fit(room)
        self.setVisible(bool(key) and not self.dismissed)

    def _fit(self, room: int) -> None:
        """Wrap where the view is narrow, so as not to cover the object list."""
        self.setWordWrap(False)
        width = min(self.sizeHint().width(), room)
        self.setWordWrap(width == room)
        self.resize(width, self.heightForWidth(width))


_label = functools.cache(Legend)


def show_in_window(key: Callable[[], Key | None]) -> None:
    _label(key).dismissed = False
    _label(key).follow()


def _entry(symbol: str, color: str, text: str) -> str:
    return f"<font color='{color[:7]}'>{symbol}</font>&nbsp;{html.escape(text).replace(' ', '&nbsp;')}"
