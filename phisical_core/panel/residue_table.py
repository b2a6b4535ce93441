"""The table of a structure's residues. Sorting and filtering are array operations, and only visible cells are made."""

from collections.abc import Callable
from html import escape
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..palette import CATEGORY_COLORS
from ..result import FullResult
from ..verdicts import CATEGORIES
from ..viewer import RowFilter, Tracked
from ..wording import remark, with_symbols
from .columns import RESIDUE, VERDICT, Column, columns_of
from .filter_bar import FilterBar
from .qt import Qt, QtCore, QtGui, QtWidgets, Theme, box, fit_columns, list_like

_Role = Qt.ItemDataRole


class ResidueModel(QtCore.QAbstractTableModel):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        self.joins_copies = False  # whether a line stands for all the copies that are built alike
        self.set_rows(None, np.empty(0, int), columns_of(None))

    def set_rows(self, result: FullResult | None, rows: NDArray, columns: list[Column]) -> None:
        self.beginResetModel()
        self.result, self.rows, self.columns = result, rows, columns
        self._theme, self._cells = Theme.of(self.parent()), dict[tuple[int, int], dict]()
        self.endResetModel()

    def reword(self, row: int) -> None:
        """After its list of repairs has been worked out. The order stays."""
        for column in range(len(self.columns)):
            self._cells.pop((row, column), None)
        for line in np.flatnonzero(self.rows == row).tolist():
            self.dataChanged.emit(self.index(line, 0), self.index(line, len(self.columns) - 1))

    def rowCount(self, parent: Any = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Any = None) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Any, role: int = _Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        column = self.columns[section]
        title = f"{len(self.rows):,} listed" if column is RESIDUE else column.title
        return {_Role.DisplayRole: title, _Role.ToolTipRole: column.tip}.get(role)

    def data(self, index: Any, role: int = _Role.DisplayRole) -> Any:
        assert self.result is not None
        place = int(self.rows[index.row()]), index.column()
        if role == _Role.ToolTipRole:
            record = self.result.answered(place[0])
            texts = (
                record["mistake"],
                with_symbols(remark(record)),
                *self.result.copy_sentences([place[0]]),
                record["comment"],
            )
            return "".join(f"<p>{escape(text)}</p>" for text in texts if text)
        if place not in self._cells:  # Qt asks for each role of each cell at every repaint
            self._cells[place] = self._cell(self.result, place[0], self.columns[place[1]])
        return self._cells[place].get(role)

    def name(self, result: FullResult, row: int) -> str:
        copies = len(result.copies(row)) if self.joins_copies else 0
        return RESIDUE.text(result, row) + f" ×{1 + copies:,}" * bool(copies)

    def _cell(self, result: FullResult, row: int, column: Column) -> dict:
        cell = {_Role.DisplayRole: column.text(result, row)}
        if column.numeric:
            cell[_Role.TextAlignmentRole] = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if column is RESIDUE:
            cell[_Role.DisplayRole] = self.name(result, row)
            cell[_Role.DecorationRole] = QtGui.QColor(CATEGORY_COLORS[CATEGORIES[result.category[row]]])
        is_verdict = column.title == VERDICT.title
        if result.review.marked[row]:
            own = self._theme.good if result.reviewed[row] else self._theme.warning
            cell[_Role.ForegroundRole] = QtGui.QColor(own if is_verdict else self._theme.faint)
        elif result.named[row]:
            cell[_Role.BackgroundRole] = tint = QtGui.QColor(self._theme.mistake)
            tint.setAlpha(26)
            if is_verdict:
                cell[_Role.ForegroundRole] = QtGui.QColor(self._theme.mistake)
        return cell


class ResidueTable(QtWidgets.QWidget):
    """Fills only while it can be seen."""

    def __init__(
        self, on_pick: Callable[[int], None], on_filter: Callable[..., None], on_order: Callable[[str, bool], None]
    ) -> None:
        super().__init__()
        self.model, self.filters = ResidueModel(self), FilterBar(on_filter)
        self._tracked: Tracked | None = None
        self._current: int | None = None
        self._filter = RowFilter()
        self._listed: tuple = ()  # what the rows were made from
        self._on_pick, self._on_order, self._marking = on_pick, on_order, False
        self._widths: list[int] = []
        self.view = view = list_like(QtWidgets.QTableView())
        view.setModel(self.model)
        view.setIconSize(QtCore.QSize(10, 10))
        view.horizontalHeader().setSortIndicatorShown(True)
        view.horizontalHeader().sectionClicked.connect(self._sort_by)
        # A click on the current line centres it again; any other click, or an arrow key, moves the current line.
        view.selectionModel().currentRowChanged.connect(self._picked)
        view.clicked.connect(self._picked)
        self.setLayout(box("column", self.filters, view))

    def show_result(self, tracked: Tracked | None, current: int | None, chosen: RowFilter) -> None:
        moved_on = (tracked, current, chosen) != (self._tracked, self._current, self._filter)
        self._tracked, self._current, self._filter = tracked, current, chosen
        if self.isVisible():
            self._update()
            if moved_on:
                self._reveal()

    def repaint_all(self) -> None:
        """After the colours have changed."""
        self._listed = ()

    def showEvent(self, event: Any) -> None:
        self._update()
        QtCore.QTimer.singleShot(0, self._reveal)  # once it has its size

    def resizeEvent(self, event: Any) -> None:
        self._fit_columns()

    def _update(self) -> None:
        tracked, earlier = self._tracked, self.model.result
        result = tracked.result if tracked else None
        if (listed := (result, self._filter, tracked and (tracked.new_problems, tracked.mended))) != self._listed:
            self._listed = listed
            if result is None or earlier is None or not result.has_rows_of(earlier) or len(result) != len(earlier):
                self.filters.list_chains(result)
            self.filters.show_filter(self._filter, result)
            self._fill()
        self._mark()

    def _reveal(self) -> None:
        self.view.scrollTo(self.view.currentIndex())
        self._fit_columns()

    def _fit_columns(self) -> None:
        fit_columns(self.view, self._widths, elastic=1, optional=len(self._widths) - 3)

    def _picked(self, index: Any, *_: Any) -> None:
        if index.isValid() and not self._marking:
            self._on_pick(int(self.model.rows[index.row()]))

    def _sort_by(self, section: int) -> None:
        order = self.model.columns[section].order
        self._on_order(order, order == self._filter.order and not self._filter.descending)

    def _fill(self) -> None:
        tracked, position = self._tracked, self.view.verticalScrollBar().value()
        result, rows, columns = tracked.result if tracked else None, np.empty(0, int), columns_of(tracked)
        column = next((each for each in columns if each.order == self._filter.order), columns[1])
        if tracked:
            rows = self._filter.rows(tracked)
            rows = rows[np.lexsort(self._filter.ranks(tracked, rows)[::-1])]
        self.model.joins_copies = bool(tracked and self._filter.joins_copies(tracked))
        self.model.set_rows(result, rows, columns)
        order = Qt.SortOrder.DescendingOrder if self._filter.descending else Qt.SortOrder.AscendingOrder
        self.view.horizontalHeader().setSortIndicator(columns.index(column), order)
        self.view.verticalScrollBar().setValue(position)

        width = self.view.fontMetrics().horizontalAdvance
        self._widths = [max(width(each.sample), width(each.title) + 14 * (each is column)) + 7 for each in columns]
        names = [self.model.name(result, row) for row in (*rows[:20], *rows[:: len(rows) // 20 + 1]) if result]
        self._widths[0] = max(map(width, ["000 listed", *names])) + 24
        self._fit_columns()

    def _mark(self) -> None:
        """Select the inspected residue's line."""
        self._marking = True
        self.view.setAutoScroll(False)
        lines = np.flatnonzero(self.model.rows == self._current)
        self.view.setCurrentIndex(self.model.index(int(lines[0]), 0) if len(lines) else QtCore.QModelIndex())
        self.view.setAutoScroll(True)
        self._marking = False
