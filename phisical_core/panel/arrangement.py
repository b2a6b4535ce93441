"""Where the panel's four panes go: side by side, one above another, or behind tabs, as its size allows."""

from typing import Any, NamedTuple

from .qt import Qt, QtCore, QtWidgets, box

WHY, PLOTS, SUGGESTIONS, RESIDUES = PANES = ("Why", "Plots", "Suggestions", "Residues")
_TABS = "tabs"
# Sizes are in lines of text, so that they hold for any font and screen.
_TWO_COLUMNS_FROM = 44
_TIGHT_WHY, _ROOMY_WHY = 10.2, 12.4
_SHARES = {PLOTS: 18, SUGGESTIONS: 9, RESIDUES: 15, _TABS: 16}  # of a column's height


class Plan(NamedTuple):
    left: tuple[str, ...]
    right: tuple[str, ...] = ()
    why_lines: float = _TIGHT_WHY

    @property
    def tabbed(self) -> list[str]:
        return [pane for pane in PANES if pane not in self.left + self.right]


def plan_for(width: float, height: float) -> Plan:
    """For the room, in lines, below the heading."""
    if width >= _TWO_COLUMNS_FROM:
        if height >= 32:
            return Plan((WHY, RESIDUES), (PLOTS, SUGGESTIONS), _ROOMY_WHY)
        return Plan((WHY, _TABS) if height >= 20 else (_TABS,), (PLOTS,))
    if height >= 52:
        return Plan(PANES, (), _ROOMY_WHY)
    if height >= 35:
        return Plan((WHY, PLOTS, _TABS))
    return Plan((WHY, _TABS) if height >= 24 else (_TABS,))


class Arrangement(QtWidgets.QWidget):
    def __init__(self, panes: dict[str, Any]) -> None:
        super().__init__()
        self.tabs = QtWidgets.QTabWidget(documentMode=True)
        self.tabs.tabBar().setDrawBase(False)
        self._panes = {**panes, _TABS: self.tabs}
        self._plan: Plan | None = None
        self._columns = [QtWidgets.QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False) for _ in range(2)]
        self._row = QtWidgets.QSplitter(childrenCollapsible=False)
        for column in self._columns:
            self._row.addWidget(column)
        layout = box("column", self._row)
        # The smallest size is that of the smallest plan, not of the present one.
        layout.setSizeConstraint(QtWidgets.QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(layout)
        self.setMinimumSize(self.minimumSizeHint())
        self._follow(Plan((_TABS,)))

    def minimumSizeHint(self) -> Any:
        line = self.fontMetrics().lineSpacing()
        return QtCore.QSize(18 * line, 11 * line)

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
        self.tabs.clear()
        for name in plan.tabbed:
            self.tabs.addTab(self._panes[name], name)
        if front is not None and front is not self._panes[WHY] and self.tabs.indexOf(front) >= 0:
            self.tabs.setCurrentWidget(front)
        why = round(plan.why_lines * self.fontMetrics().lineSpacing())
        self._columns[0].addWidget(self.tabs)
        self.tabs.hide()
        for column, names in zip(self._columns, (plan.left, plan.right), strict=True):
            for index, name in enumerate(names):
                column.insertWidget(index, self._panes[name])
                column.setStretchFactor(index, int(name != WHY))
                self._panes[name].show()
            column.setVisible(bool(names))
        for column, names in zip(self._columns, (plan.left, plan.right), strict=True):
            room = (self.height() - why * (WHY in names)) / max(sum(_SHARES.get(name, 0) for name in names), 1)
            column.setSizes([why if name == WHY else round(room * _SHARES[name]) for name in names])
        left = min(self.width() // 2, 32 * self.fontMetrics().lineSpacing())
        self._row.setSizes([left, self.width() - left])
        self._row.setStretchFactor(1, 1)
