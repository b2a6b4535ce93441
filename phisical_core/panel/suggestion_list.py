"""The suggestions for a side chain or a peptide. The picked one is the ghost; only Apply moves atoms."""

from collections.abc import Callable
from html import escape
from typing import Any, NamedTuple

from ..errors import PhisicalError
from ..kinds import DEFAULT_KIND, REPAIRABLE, kind_named
from ..repair import Repairs
from ..reports import gains, hydrogen_bond_lines, suggestion_table
from ..viewer import Inspector, Place, Preview
from ..wording import CAUTION
from .qt import Qt, QtGui, QtWidgets, Theme, box, fit_columns, list_like

# The table's own name for a column, with its heading here and its tooltip. A narrow panel shows the first ones.
_COLUMNS = {
    "#": ("", ""),
    "rotamer": ("rotamer", "Its conventional name"),
    "peptide": ("peptide", "What is done to the peptide before this residue"),
    "chance": ("chance", "That this is the truth, given what was built, its surroundings and any map"),
    "fit": ("fit", "In the map: 1 is as dense as the main chain nearby"),
    "bits": ("bits", "What the checks would give"),
    "clashes": ("clash", "How many atoms it would overlap"),
    "chi": ("χ", "Degrees"),
    "turn omega": ("turn, ω", "Degrees: how far the C=O is turned, and the new ω"),
    "probability": ("prior", "Its probability whatever was built: given φ and ψ, or given the CA trace"),
}


class Advice(NamedTuple):
    apply: bool
    text: str


class SuggestionList(QtWidgets.QWidget):
    def __init__(self, inspector: Inspector, run: Callable[..., None], on_change: Callable[[], None]) -> None:
        """`run` runs one of the viewer's commands. `on_change` is called when `advice` or `picked` may be new."""
        super().__init__()
        self._inspector, self._run, self._on_change = inspector, run, on_change
        self._place: Place | None = None
        self._repairs: Repairs | None = None
        self._advice = Advice(False, "")
        self._chosen_part: str | None = None  # by the user, for this residue
        self._declined = self._marking = False
        self._widths: list[int] = []
        self.part = DEFAULT_KIND.name
        self.parts = {part: QtWidgets.QRadioButton(kind_named(part).subject.capitalize()) for part in REPAIRABLE}
        for part, each in self.parts.items():
            each.clicked.connect(lambda _=False, part=part: self._choose_part(part))
        self.table = list_like(QtWidgets.QTableWidget(0, 0, toolTip=f"<p>{CAUTION}</p>"))
        self.table.itemSelectionChanged.connect(self._pick)
        self.bonds = QtWidgets.QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText, visible=False)
        self.setLayout(box("column", box("row", *self.parts.values(), None), self.table, self.bonds))

    @property
    def picked(self) -> Preview | None:
        """What Apply would apply: always the ghost that is on screen."""
        return self._inspector.previewed if self._repairs and self._place == self._inspector.current else None

    @property
    def advice(self) -> Advice:
        if self.picked and self._repairs:
            return Advice(True, gains(self._repairs.present, self.picked.suggestion))
        return Advice(False, "Pick a suggestion to see it") if self._advice.apply else self._advice

    def clear(self, same_residue: bool) -> None:
        """What is listed no longer holds. For the same residue it stays in sight, greyed, until `show_place`."""
        self._place, self._repairs, self._advice, self._declined = None, None, Advice(False, ""), False
        self.setEnabled(False)
        if not same_residue:
            self._chosen_part = None
            self.table.setRowCount(0)
            self.bonds.hide()

    def show_place(self, place: Place) -> None:
        """List the suggestions, and show the first as a ghost if it is worth applying."""
        previewed = self._inspector.previewed
        if previewed and (self._place != place or previewed.suggestion.part != self.part):
            self._chosen_part, self._place = previewed.suggestion.part, None  # a command has shown it
        if place != self._place:
            self._place = place
            self._work_out(place)
            self._fill()
        if self._repairs and self._advice.apply and not (previewed or self._declined):
            self._inspector.preview(Preview(1, self._repairs.suggestions[0]))
        self._mark()
        self._on_change()

    def apply(self) -> None:
        if picked := self.picked:
            self._run("suggest", apply=picked.number, part=picked.suggestion.part)

    def resizeEvent(self, event: Any) -> None:
        fit_columns(self.table, self._widths, elastic=1, optional=2)

    def _work_out(self, place: Place) -> None:
        _, result, row = place
        first = self._chosen_part or result.part_at_fault(row)
        # Where nothing is at fault, a residue without a side chain still has a peptide.
        others = [] if self._chosen_part or result.is_problem(row) else [part for part in REPAIRABLE if part != first]
        self.part, self._repairs, refusals = first, None, []
        for part in (first, *others):
            try:
                self.part, self._repairs = part, result.repairs(row, part)
            except PhisicalError as refusal:
                refusals.append(str(refusal).replace(f"no suggestions for {result.label(row)}", "No suggestions"))
            else:
                self._advice = Advice(self._repairs.offered in self._repairs.suggestions, self._repairs.sentence)
                return
        self._advice = Advice(False, refusals[0])

    def _fill(self) -> None:
        self.setEnabled(True)
        self.parts.get(self.part, self.parts[DEFAULT_KIND.name]).setChecked(True)  # some kinds have no repairs
        header, *lines = suggestion_table(self._repairs) if self._repairs else [()]
        self.bonds.setText("\n".join(hydrogen_bond_lines(self._repairs) if self._repairs else ()))
        self.bonds.setVisible(bool(self.bonds.text()))
        order = [name for name in _COLUMNS if name in header]
        table, metrics, faint = self.table, self.table.fontMetrics(), QtGui.QColor(Theme.of(self).faint)
        self._marking = True
        table.clear()
        self._marking = False
        table.setRowCount(len(lines))
        table.setColumnCount(len(order))
        self._widths = []
        tips = [
            "<br>".join(f"{name}: {escape(cell)}" for name, cell in zip(header, line, strict=True)) for line in lines
        ]
        for column, name in enumerate(order):
            title, tip = _COLUMNS[name]
            texts = [line[header.index(name)] for line in lines]
            texts = [text.replace(" ", ", ") for text in texts] if name == "turn omega" else texts
            side = Qt.AlignmentFlag.AlignLeft if column < 2 else Qt.AlignmentFlag.AlignRight
            heading, *items = map(QtWidgets.QTableWidgetItem, (title, *texts))
            heading.setToolTip(tip)
            table.setHorizontalHeaderItem(column, heading)
            items[0].setForeground(faint)
            for line, item in enumerate(items):
                item.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
                item.setToolTip(f"<p>{tips[line]}</p><p>{CAUTION}</p>")
                table.setItem(line, column, item)
            self._widths.append(max(map(metrics.horizontalAdvance, (title, *texts))) + 10)
        fit_columns(table, self._widths, elastic=1, optional=2)

    def _mark(self) -> None:
        """The first line is the present conformation, so that a line's index is its suggestion's number."""
        self._marking = True
        self.table.selectRow(self.picked.number if self.picked else 0)
        self._marking = False

    def _pick(self) -> None:
        if self._marking or not self._repairs:
            return
        number = max((item.row() for item in self.table.selectedItems()), default=0)
        self._declined = not number
        if number:
            self._run("suggest", preview=number, part=self.part)
        else:
            self._inspector.preview(None)
            self._on_change()

    def _choose_part(self, part: str) -> None:
        if place := self._place:
            self._inspector.preview(None)
            self.clear(same_residue=True)
            self._chosen_part = part
            self.show_place(place)
