"""Where the panel's parts go: side by side, one above another, or behind tabs, as its size allows."""

from typing import Any, NamedTuple

from .qt import Qt, QtCore, QtWidgets, box, holder

WHY, PLOTS, SUGGESTIONS, RESIDUES = PANES = ("Why", "Plots", "Suggestions", "Residues")
_TABS = "tabs"
# Sizes are in lines of text, so that they hold for any font and screen.
_TWO_COLUMNS_FROM, _SHORT_AND_WIDE_FROM = 44, 31
_BARS = 7.5  # the buttons, the heading and the footer
_TIGHT_WHY, _ROOMY_WHY = 9, 11
_SHARES = {PLOTS: 18, SUGGESTIONS: 9, RESIDUES: 15, _TABS: 16}  # of a column's height


class Bars(NamedTuple):
    """The widgets that are always in sight."""

    buttons: Any
    heading: Any
    switches: Any
    files: Any


class Plan(NamedTuple):
    left: tuple[str, ...]
    right: tuple[str, ...] = ()
    why_lines: float = _TIGHT_WHY
    short: bool = False  # the heading is in the left column, and there is no footer

    @property
    def tabbed(self) -> list[str]:
        return [pane for pane in PANES if pane not in self.left + self.right]


def plan_for(width: float, height: float) -> Plan:
    """For the panel's room, in lines."""
    height -= _BARS
    if width >= _SHORT_AND_WIDE_FROM and height < 20:
        return Plan((_TABS,), (PLOTS,), short=True)
    if width >= _TWO_COLUMNS_FROM:
        return Plan((WHY, RESIDUES), (PLOTS, SUGGESTIONS), _ROOMY_WHY) if height >= 32 else Plan((WHY, _TABS), (PLOTS,))
    if height >= 52:
        return Plan(PANES, (), _ROOMY_WHY)
    if height >= 35:
        return Plan((WHY, PLOTS, _TABS))
    return Plan((WHY, _TABS) if height >= 24 else (_TABS,))


class Arrangement(QtWidgets.QWidget):
    def __init__(self, panes: dict[str, Any], bars: Bars) -> None:
        super().__init__()
        self.tabs = QtWidgets.QTabWidget(documentMode=True)
        self.tabs.tabBar().setDrawBase(False)
        self._panes, self._bars = {**panes, _TABS: self.tabs}, bars
        self._plan: Plan | None = None
        self._columns = [QtWidgets.QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False) for _ in range(2)]
        self._sides = [holder(box("column", column)) for column in self._columns]
        self._row = QtWidgets.QSplitter(childrenCollapsible=False)
        for side in self._sides:
            side.layout().setStretch(0, 1)
            self._row.addWidget(side)
        self._top, self._footer = box("row", bars.buttons), box("row")
        layout = box("column", self._top, self._row, self._footer, margin=4)
        layout.setStretch(1, 1)
        # The smallest size is that of the smallest plan, not of the present one.
        layout.setSizeConstraint(QtWidgets.QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(layout)
        self.setMinimumSize(self.minimumSizeHint())
        self._follow(Plan((_TABS,)))

    def minimumSizeHint(self) -> Any:
        line = self.fontMetrics().lineSpacing()
        return QtCore.QSize(19 * line, 14 * line)

    def reveal(self, name: str) -> None:
        """Bring a pane to the front, if it is behind a tab."""
        if self.tabs.indexOf(self._panes[name]) >= 0:
            self.tabs.setCurrentWidget(self._panes[name])

    def resizeEvent(self, event: Any) -> None:
        line = self.fontMetrics().lineSpacing()
        if (plan := plan_for(self.width() / line, self.height() / line)) != self._plan:
            self._follow(plan)

    def _follow(self, plan: Plan) -> None:
        self._plan, front = plan, self.tabs.currentWidget()
        self._place_bars(plan.short)
        self.tabs.clear()
        for name in plan.tabbed:
            self.tabs.addTab(self._panes[name], name)
        if front is not None and front is not self._panes[WHY] and self.tabs.indexOf(front) >= 0:
            self.tabs.setCurrentWidget(front)
        line = self.fontMetrics().lineSpacing()
        why = round(plan.why_lines * line)
        self._columns[0].addWidget(self.tabs)
        self.tabs.hide()
        for column, names in zip(self._columns, (plan.left, plan.right), strict=True):
            for index, name in enumerate(names):
                column.insertWidget(index, self._panes[name])
                column.setStretchFactor(index, int(name != WHY))
                self._panes[name].show()
            column.parentWidget().setVisible(bool(names))
        for column, names in zip(self._columns, (plan.left, plan.right), strict=True):
            room = self.height() - _BARS * line - why * (WHY in names)
            room /= max(sum(_SHARES.get(name, 0) for name in names), 1)
            column.setSizes([why if name == WHY else round(room * _SHARES[name]) for name in names])
        left = min(round(self.width() * (0.61 if plan.short else 0.5)), 32 * line)
        self._row.setSizes([left, self.width() - left])
        self._row.setStretchFactor(1, 1)

    def _place_bars(self, short: bool) -> None:
        bars, (left, right) = self._bars, (side.layout() for side in self._sides)
        for bar in (bars.heading, bars.switches, bars.files):
            for layout in (self.layout(), self._top, self._footer, left, right):
                layout.removeWidget(bar)
        if short:
            left.insertWidget(0, bars.heading)
            right.addWidget(bars.switches)
            self._top.addWidget(bars.files, 1)
        else:
            self.layout().insertWidget(1, bars.heading)
            self._footer.addWidget(bars.switches)
            self._footer.addWidget(bars.files, 1)
        for bar in bars:
            bar.show()
