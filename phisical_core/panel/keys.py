"""The keyboard: keys for the buttons that work anywhere in the viewer, and a comment box that keeps its typing."""

from collections.abc import Callable, Sequence
from typing import Any

from .qt import Qt, QtCore, QtGui, QtWidgets

_Shortcut = getattr(QtGui, "QShortcut", None) or QtWidgets.QShortcut  # it moved in Qt 6
_Key = Qt.Key
# What a table or a box leaves unused goes to the viewer. There these run the last command, or change the selection.
_NOT_PASSED_ON = (_Key.Key_Return, _Key.Key_Enter, _Key.Key_Up, _Key.Key_Down, _Key.Key_Left, _Key.Key_Right)


class Keys(QtCore.QObject):
    """Ctrl+1 and on, for some buttons. Both viewers have taken the function keys, and PyMOL nearly every letter."""

    def __init__(self, panel: Any, buttons: Sequence[Any]) -> None:
        super().__init__(panel)
        self._shortcuts = {}
        for number, button in enumerate(buttons, 1):
            self._shortcuts[button] = shortcut = _Shortcut(QtGui.QKeySequence(f"Ctrl+{number}"), panel)
            shortcut.setContext(Qt.ShortcutContext.ApplicationShortcut)
            shortcut.setAutoRepeat(False)
            shortcut.activated.connect(button.click)
            self.set_tip(button, button.toolTip())
        QtWidgets.QApplication.instance().focusChanged.connect(self._yield_to_others)

    def set_tip(self, button: Any, html: str) -> None:
        key = self._shortcuts[button].key().toString(QtGui.QKeySequence.SequenceFormat.NativeText)
        button.setToolTip(f"<p>{html} (<b>{key}</b>)</p>")

    def stop(self) -> None:
        QtWidgets.QApplication.instance().focusChanged.disconnect(self._yield_to_others)
        for shortcut in self._shortcuts.values():
            shortcut.setEnabled(False)

    def _yield_to_others(self, *_: Any) -> None:
        """A window with keys of its own keeps them all: ChimeraX's Help Viewer has these for its tabs."""
        window = QtWidgets.QApplication.activeWindow()
        theirs = window.findChildren(_Shortcut) if window else []
        is_ours = not theirs or any(each in self._shortcuts.values() for each in theirs)
        for shortcut in self._shortcuts.values():
            shortcut.setEnabled(is_ours)


def stays_in_panel(event: Any) -> bool:
    """Whether a key that the widget with the focus has not used must be kept from the viewer."""
    takes_text = (QtWidgets.QLineEdit, QtWidgets.QAbstractItemView, QtWidgets.QAbstractSpinBox, QtWidgets.QComboBox)
    return event.key() in _NOT_PASSED_ON and isinstance(QtWidgets.QApplication.focusWidget(), takes_text)


class CommentBox(QtWidgets.QLineEdit):
    """Return keeps the comment and Escape drops it. Both give the focus back."""

    def __init__(self, keep: Callable[[], None]) -> None:
        super().__init__(visible=False)
        self._kept = ""
        self._came_from: Any = None
        self.editingFinished.connect(keep)

    def show_comment(self, text: str | None, prompt: str) -> None:
        """None hides it. What is being typed stays."""
        self._kept = text or ""
        if text is None or not (self.isModified() or text == self.text()):
            self.setText(self._kept)
            self.setCursorPosition(0)
        if text is None:
            self.leave()
        self.setPlaceholderText(prompt)
        self.setVisible(text is not None)

    def enter(self) -> None:
        if not self.hasFocus():
            self._came_from = QtWidgets.QApplication.focusWidget()
        self.activateWindow()
        self.setFocus()
        self.selectAll()

    def leave(self) -> None:
        earlier, self._came_from = self._came_from, None
        if self.hasFocus():
            self.clearFocus()
            if earlier in QtWidgets.QApplication.allWidgets():  # it may have been deleted since
                earlier.activateWindow()
                earlier.setFocus()

    def event(self, event: Any) -> bool:
        # Once something is typed, no key is a shortcut. Until then, Next can follow a mark at once.
        if event.type() == QtCore.QEvent.Type.ShortcutOverride and self.isModified():
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: Any) -> None:
        if event.key() == _Key.Key_Escape:
            self.setText(self._kept)
        super().keyPressEvent(event)
        if event.key() in (_Key.Key_Return, _Key.Key_Enter, _Key.Key_Escape):
            self.leave()
        event.accept()
