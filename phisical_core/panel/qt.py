"""The viewer's Qt, as matplotlib found it, and our plain widgets and colours in it.

The modules have no types until a binding is chosen.
"""

from html import escape
from importlib import import_module
from typing import Any, NamedTuple

from ..palette import CHANCE_SCALE

_binding: Any = import_module("matplotlib.backends.qt_compat")
QtCore: Any = _binding.QtCore
QtGui: Any = _binding.QtGui
QtWidgets: Any = _binding.QtWidgets
Qt: Any = QtCore.Qt


def box(direction: str, *items: Any, margin: int = 0) -> Any:
    """A "row" or "column" of widgets and layouts, with None for a stretch."""
    layout = QtWidgets.QHBoxLayout() if direction == "row" else QtWidgets.QVBoxLayout()
    layout.setContentsMargins(*[margin] * 4)
    layout.setSpacing(4)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QtWidgets.QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def button(text: str, tip: str, action: Any) -> Any:
    widget = QtWidgets.QToolButton(text=text, toolTip=tip)
    widget.clicked.connect(lambda *_: action())
    return widget


class Paragraph(QtWidgets.QLabel):
    """It wraps, never makes the dock wider, and takes the height that it needs, which a dock's layout does not give."""

    def __init__(self, rich: bool = False) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.RichText if rich else Qt.TextFormat.PlainText)
        flags = Qt.TextInteractionFlag
        self.setTextInteractionFlags(flags.TextSelectableByMouse | flags.LinksAccessibleByMouse)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QtWidgets.QSizePolicy.Policy.Ignored, QtWidgets.QSizePolicy.Policy.Fixed)
        self.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.hide()

    def show_text(self, text: str) -> None:
        """With none, it is hidden."""
        if text != self.text():
            self.setText(text)
            self.setVisible(bool(text))
            self._fit()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit()

    def _fit(self) -> None:
        self.setMinimumHeight(0)
        self.setFixedHeight(max(self.heightForWidth(self.width()), 0))


class Line(QtWidgets.QLabel):
    """One line of plain text, shortened to fit. Its tooltip has all of it."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setSizePolicy(QtWidgets.QSizePolicy.Policy.Ignored, QtWidgets.QSizePolicy.Policy.Preferred)
        self.whole = ""

    def show_text(self, text: str) -> None:
        self.whole = text
        self.setToolTip(text and f"<p>{escape(text)}</p>")
        self.setText(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, self.width()))

    def resizeEvent(self, event: Any) -> None:
        self.show_text(self.whole)


def holder(layout: Any) -> Any:
    """A widget for a layout, so that it can be moved or hidden as one."""
    widget = QtWidgets.QWidget()
    widget.setLayout(layout)
    return widget


def chooser(tip: str, letters: int) -> Any:
    """A combo box that may shrink to this many letters."""
    widget = QtWidgets.QComboBox(toolTip=tip, maxVisibleItems=20, minimumContentsLength=letters)
    widget.setSizeAdjustPolicy(QtWidgets.QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return widget


def list_like(table: Any) -> Any:
    """Make a table view read-only and compact, with one whole row selected at a time."""
    view = QtWidgets.QAbstractItemView
    table.setSelectionBehavior(view.SelectionBehavior.SelectRows)
    table.setSelectionMode(view.SelectionMode.SingleSelection)
    table.setEditTriggers(view.EditTrigger.NoEditTriggers)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.verticalHeader().hide()
    table.setHorizontalScrollMode(view.ScrollMode.ScrollPerPixel)
    table.horizontalHeader().setMinimumSectionSize(0)
    table.verticalHeader().setMinimumSectionSize(0)
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 4)
    table.horizontalHeader().setHighlightSections(False)
    return table


def fit_columns(table: Any, widths: list[int], elastic: int, optional: int) -> None:
    """Give the columns these pixels. Short of room, the last `optional` ones go, and then `elastic` gives way."""
    # As if the scroll bar were there: it comes and goes with the rows.
    room, shown = table.contentsRect().width() - table.verticalScrollBar().sizeHint().width(), len(widths)
    while shown > max(len(widths) - optional, 0) and sum(widths[:shown]) > room:
        shown -= 1
    spare = room - sum(widths[:shown])
    for column, width in enumerate(widths):
        table.setColumnHidden(column, column >= shown)
        table.setColumnWidth(column, max(width + spare, width // 2) if column == elastic else width)


class Theme(NamedTuple):
    """Colours that can be read on the viewer's own background, be it light or dark."""

    paper: str
    ink: str
    faint: str
    mistake: str
    good: str
    warning: str

    @classmethod
    def of(cls, widget: Any) -> "Theme":
        palette, role = widget.palette(), QtGui.QPalette.ColorRole
        paper, ink = (palette.color(QtGui.QPalette.ColorGroup.Active, each) for each in (role.Window, role.WindowText))
        if ink.lightness() > 128:
            return cls(paper.name(), ink.name(), "#a5abb3", "#ff7ee1", "#4fdcb8", "#ffb454")
        return cls(paper.name(), ink.name(), "#5f666e", CHANCE_SCALE[1], "#00705a", "#a34f00")


def colored(html: str, color: str) -> str:
    return f"<font color='{color}'>{html}</font>"
