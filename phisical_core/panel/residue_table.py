"""The table of a structure's residues. Sorting and filtering are array operations, and only visible cells are made."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..palette import CATEGORY_COLORS
from ..result import Result
from ..verdicts import CATEGORIES, shown_bits
from ..viewer import FILTERS, RowFilter, Tracked, chain_names
from ..wording import verdict
from .qt import Qt, QtCore, QtGui, QtWidgets, box, list_like

COLUMNS = ("Residue", "Bits", "Verdict", "Check")
_WIDTHS = (14, 6, 14, 9)  # in digits
_ALL_CHAINS = "all chains"


class ResidueModel(QtCore.QAbstractTableModel):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        self.result: Result | None = None
        self.rows: NDArray = np.empty(0, int)

    def set_rows(self, result: Result | None, rows: NDArray) -> None:
        self.beginResetModel()
        self.result, self.rows = result, rows
        self.endResetModel()

    def rowCount(self, parent: Any = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Any = None) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, orientation: Any, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        return (
            COLUMNS[section]
            if (orientation, role) == (Qt.Orientation.Horizontal, Qt.ItemDataRole.DisplayRole)
            else None
        )

    def data(self, index: Any, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        assert self.result is not None
        row, column, verdicts = self.rows[index.row()], COLUMNS[index.column()], self.result
        category = CATEGORIES[verdicts.category[row]]
        if role == Qt.ItemDataRole.DecorationRole and column == "Residue":
            return QtGui.QColor(CATEGORY_COLORS[category])
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        if column == "Residue":
            return str(self.result.label(row))
        if column == "Verdict":
            return verdict(category, verdicts.borderline[row])
        if category == "unscored":
            return ""
        return (
            shown_bits(verdicts.bits[row])
            if column == "Bits"
            else [*self.result.criteria.checks][verdicts.deciding[row]]
        )


class ResidueTable(QtWidgets.QWidget):
    def __init__(self, on_pick: Callable[[int], None], on_filter: Callable[[RowFilter], None]) -> None:
        super().__init__()
        self.model = ResidueModel(self)
        self._result: Result | None = None
        self._tracked: Tracked | None = None
        self._current: int | None = None
        self._on_pick, self._on_filter, self._marking = on_pick, on_filter, False
        self.filter, self.chain, self.count = QtWidgets.QComboBox(), QtWidgets.QComboBox(), QtWidgets.QLabel()
        self.filter.addItems(list(FILTERS))
        self.view = view = list_like(QtWidgets.QTableView())
        view.setModel(self.model)
        view.verticalHeader().hide()
        view.setIconSize(QtCore.QSize(10, 10))
        header = view.horizontalHeader()
        for column, digits in enumerate(_WIDTHS):
            header.resizeSection(column, digits * view.fontMetrics().horizontalAdvance("0"))
        header.setResizeContentsPrecision(30)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(COLUMNS.index("Bits"), Qt.SortOrder.AscendingOrder)
        for signal in (header.sortIndicatorChanged, self.filter.activated, self.chain.activated):
            signal.connect(lambda *_: self._fill())
        # A click on the current line centres it again; any other click, or an arrow key, moves the current line.
        view.selectionModel().currentRowChanged.connect(self._picked)
        view.clicked.connect(self._picked)
        self.setLayout(box("column", box("row", self.filter, self.chain, None, self.count), view, margin=2))

    def show_result(self, tracked: Tracked | None, current: int | None) -> None:
        self._tracked, result = tracked, tracked.result if tracked else None
        earlier, self._result, self._current = self._result, result, current
        if result is None or earlier is None or not result.has_rows_of(earlier) or len(result) != len(earlier):
            self._list_chains()
        if result is not earlier:
            self._fill()
        self._mark()
        self._reveal()

    def showEvent(self, event: Any) -> None:
        QtCore.QTimer.singleShot(0, self._reveal)  # once it has its size

    def _reveal(self) -> None:
        self.view.scrollTo(self.view.currentIndex())
        self.view.resizeColumnToContents(0)

    def _picked(self, index: Any, *_: Any) -> None:
        if index.isValid() and not self._marking:
            self._on_pick(int(self.model.rows[index.row()]))

    def _list_chains(self) -> None:
        chosen = self.chain.currentText()
        names = chain_names(self._result, self._result.rows).tolist() if self._result else []
        self.chain.clear()
        self.chain.addItems([_ALL_CHAINS, *dict.fromkeys(names)])
        self.chain.setCurrentIndex(max(self.chain.findText(chosen), 0))

    def _fill(self) -> None:
        result, position = self._result, self.view.verticalScrollBar().value()
        chosen = RowFilter(
            self.filter.currentText(), self.chain.currentText() if self.chain.currentIndex() > 0 else None
        )
        self._on_filter(chosen)
        rows = self._sorted(result, chosen.rows(self._tracked)) if result and self._tracked else np.empty(0, int)
        self.model.set_rows(result, rows)
        self.count.setText(f"{len(rows):,} rows")
        self.view.verticalScrollBar().setValue(position)
        self._mark()

    def _sorted(self, result: Result, rows: NDArray) -> NDArray:
        header, verdicts = self.view.horizontalHeader(), result
        keys = np.arange(len(verdicts.bits)), verdicts.bits, verdicts.category, verdicts.deciding
        sign = 1 if header.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder else -1
        return rows[np.lexsort((verdicts.bits[rows], sign * keys[header.sortIndicatorSection()][rows]))]

    def _mark(self) -> None:
        """Select the inspected residue's line."""
        self._marking = True
        self.view.setAutoScroll(False)
        lines = np.flatnonzero(self.model.rows == self._current)
        self.view.setCurrentIndex(self.model.index(int(lines[0]), 0) if len(lines) else QtCore.QModelIndex())
        self.view.setAutoScroll(True)
        self._marking = False
