"""The list of better side chains: picking one previews it, and only the button applies it."""

from ..errors import PhisicalError
from ..repair import CAUTION
from ..reports.suggestions import suggestion_table
from ..viewer import Place, Viewer
from .qt import QtWidgets, box, button, list_like, paragraph


class SuggestionList(QtWidgets.QWidget):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self._viewer = viewer
        self._place: Place | None = None
        self.table = list_like(QtWidgets.QTableWidget(0, 0))
        self.table.itemSelectionChanged.connect(self._preview)
        self.message = paragraph()
        self.apply = button("Apply", "Set the torsions of the picked suggestion", lambda: self._run("apply"))
        self.undo = button("Undo", "Take the last applied suggestion back", lambda: viewer.run("undo"))
        self.setLayout(box("column", self.table, box("row", self.message, self.apply, self.undo), margin=2))

    def show_place(self, place: Place | None) -> None:
        if place != self._place:
            self._place = place
            self._fill()

    def showEvent(self, event: object) -> None:
        self._fill()

    def hideEvent(self, event: object) -> None:
        self._viewer.show_ghost(None, None)

    def _fill(self) -> None:
        """Suggestions are worked out only while they can be seen."""
        header: tuple[str, ...] = ()
        lines, message = [], CAUTION
        if self._place and self.isVisible():
            try:
                header, *lines = suggestion_table(
                    self._place.result.repairs(self._place.row, self._place.result.part_at_fault(self._place.row))
                )
            except PhisicalError as error:
                message = f"N{str(error)[1:]}."
        self.table.setRowCount(0)
        self.table.setRowCount(len(lines))
        self.table.setColumnCount(len(header))
        self.table.setHorizontalHeaderLabels([{"chi": "χ", "probability": "prob."}.get(n, n) for n in header])
        for line, cells in enumerate(lines):
            for column, text in enumerate(cells):
                self.table.setItem(line, column, QtWidgets.QTableWidgetItem(text))
        self.table.resizeColumnsToContents()
        self.message.setText(message)
        self.apply.setEnabled(False)

    def _preview(self) -> None:
        # The first line is the present conformation, so that a line's index is its suggestion's number.
        picked = any(item.row() for item in self.table.selectedItems())
        self.apply.setEnabled(picked)
        if picked:
            self._run("preview")
        else:
            self._viewer.show_ghost(None, None)

    def _run(self, option: str) -> None:
        self._viewer.run("suggest", **{option: self.table.selectedItems()[0].row()})
