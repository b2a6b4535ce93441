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


def paragraph(rich: bool = False) -> Any:
    """A label that wraps, and never makes the dock wider."""
    label = QtWidgets.QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText if rich else Qt.TextFormat.PlainText)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.setMinimumWidth(100)
    label.setAlignment(Qt.AlignmentFlag.AlignTop)
    return label


def lines(count: float) -> Any:
    """A label of rich text whose size does not depend on it, so that nothing around it moves."""
    label = QtWidgets.QLabel(textFormat=Qt.TextFormat.RichText)
    label.setSizePolicy(QtWidgets.QSizePolicy.Policy.Ignored, QtWidgets.QSizePolicy.Policy.Fixed)
    label.setFixedHeight(round(count * label.fontMetrics().lineSpacing()))
    return label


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

    @classmethod
    def of(cls, widget: Any) -> "Theme":
        palette, role = widget.palette(), QtGui.QPalette.ColorRole
        paper, ink = (palette.color(QtGui.QPalette.ColorGroup.Active, each) for each in (role.Window, role.WindowText))
        accents = (
            ("#a5abb3", "#ff7ee1", "#4fdcb8") if ink.lightness() > 128 else ("#5f666e", CHANCE_SCALE[1], "#00705a")
        )
        return cls(paper.name(), ink.name(), *accents)


def colored(html: str, color: str) -> str:
    return f"<font color='{color}'>{html}</font>"
