"""The suggestions for a side chain or a peptide. The picked one is the ghost; only Apply moves atoms."""

from collections.abc import Callable
from html import escape
from typing import Any

from ..errors import PhisicalError
from ..kinds import DEFAULT_KIND, REPAIRABLE, kind_named
from ..mistakes import NAMED_FROM
from ..repair import Repairs
from ..reports import PRESENT, gains, hydrogen_bond_lines, offer_text, suggestion_table
from ..viewer import Inspector, Place, Preview
from ..wording import CAUTION, printable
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


class SuggestionList(QtWidgets.QWidget):
    def __init__(self, inspector: Inspector, run: Callable[..., None], on_change: Callable[[], None]) -> None:
        """`run` runs one of the viewer's commands. `on_change` is called when the list or `picked` may be new."""
        super().__init__()
        self._inspector, self._run, self._on_change = inspector, run, on_change
        self._place: Place | None = None
        self._repairs: Repairs | None = None
        self._refusal = ""
        self._chosen_part: str | None = None  # by the user, for this residue
        self._declined = self._marking = False
        self._all_copies = True  # as the list was worked out
        self._widths: list[int] = []
        self.part = DEFAULT_KIND.name
        self.parts = {part: QtWidgets.QRadioButton(kind_named(part).subject.capitalize()) for part in REPAIRABLE}
        for part, each in self.parts.items():
            each.clicked.connect(lambda _=False, part=part: self._choose_part(part))
        self.table = list_like(QtWidgets.QTableWidget(0, 0, toolTip=f"<p>{CAUTION}</p>"))
        self.table.itemSelectionChanged.connect(self._pick)
        self.bonds = QtWidgets.QPlainTextEdit(readOnly=True, visible=False)
        self.bonds.document().setDocumentMargin(1)
        self.bonds.setMinimumHeight(4 * self.fontMetrics().lineSpacing() + 4)
        self.setLayout(box("column", box("row", *self.parts.values(), None), self.table, self.bonds))

    @property
    def picked(self) -> Preview | None:
        """What Apply would apply: always the ghost that is on screen."""
        return self._inspector.previewed if self._repairs and self._place == self._inspector.current else None

    @property
    def is_likeliest_as_built(self) -> bool:
        return self._repairs is not None and self._repairs.wrong < NAMED_FROM

    @property
    def advice(self) -> str:
        """What Apply would change, and any harm; or why it is not offered."""
        repairs, place = self._repairs, self._place
        if not (repairs and place):
            return self._refusal
        if picked := self.picked:
            chosen = picked.suggestion
            # The bits say little of a flip, whose reason lies in its hydrogen bonds.
            reason = chosen.remedy[:1].upper() + chosen.remedy[1:] if chosen.hydrogen_bonds is not None else ""
            said = (f"Apply: {gains(repairs.present, chosen)}", reason, chosen.harm and f"Beware: it {chosen.harm}")
            return ". ".join(filter(None, said))
        marked = bool(place.result.reviewed[place.row])
        if repairs.offered and not marked:
            return "Pick a suggestion to see it"
        return offer_text(repairs, marked) + f'. Click "{PRESENT}" to tidy it' * bool(repairs.tidied and not marked)

    def clear(self, same_residue: bool) -> None:
        """What is listed no longer holds. For the same residue it stays in sight, greyed, until `show_place`."""
        self._place, self._repairs, self._refusal, self._declined = None, None, "", False
        self.setEnabled(False)
        if not same_residue:
            self._chosen_part = None
            self.table.setRowCount(0)
            self._show_bonds([])

    def show_place(self, place: Place) -> None:
        """List the suggestions, and show any that is offered as a ghost."""
        previewed, entry = self._inspector.previewed, self._inspector.entry
        is_same = (place, self._inspector.all_copies) == (self._place, self._all_copies)
        if not is_same or (previewed and previewed.suggestion.part != self.part):
            self._place, self._all_copies = place, self._inspector.all_copies
            shown = previewed.suggestion.part if previewed else self._chosen_part
            self._work_out(place, shown or (entry.change.kind.name if entry else ""))
            self._fill()
        if self._repairs and not (previewed or self._declined) and (offered := self._inspector.offer(self._repairs)):
            self._inspector.preview(offered)
        self._mark()
        self._on_change()

    def apply(self) -> None:
        if picked := self.picked:
            only = {} if self._all_copies else {"copies": False}
            self._run("suggest", apply=picked.number or PRESENT, part=picked.suggestion.part, **only)

    def resizeEvent(self, event: Any) -> None:
        self._fit_columns()

    def _fit_columns(self) -> None:
        fit_columns(self.table, self._widths, elastic=1, optional=len(self._widths) - 3)

    def _work_out(self, place: Place, wanted: str) -> None:
        _, result, row = place
        first = wanted or result.part_to_mend(row)
        # Where nothing is at fault, a residue without a side chain still has a peptide.
        others = [] if wanted or result.is_problem(row) else [part for part in REPAIRABLE if part != first]
        self.part, self._repairs, refusals = first, None, []
        for part in (first, *others):
            try:
                self.part, self._repairs = part, self._inspector.look_closer(part)
            except PhisicalError as refusal:
                refusals.append(str(refusal).replace(f"no suggestions for {result.label(row)}", "No suggestions"))
            else:
                return
        self._refusal = refusals[0]

    def _fill(self) -> None:
        self.setEnabled(True)
        self.parts.get(self.part, self.parts[DEFAULT_KIND.name]).setChecked(True)  # some kinds have no repairs
        header, *lines = suggestion_table(self._repairs) if self._repairs else [()]
        order = [name for name in _COLUMNS if name in header]
        table, metrics, theme = self.table, self.table.fontMetrics(), Theme.of(self)
        harms = ["", *(each.harm for each in self._repairs.suggestions)] if self._repairs else []
        copies = ["", *(printable(each.as_in) for each in self._repairs.suggestions)] if self._repairs else []
        self._marking = True
        table.clear()
        self._marking = False
        table.setRowCount(len(lines))
        table.setColumnCount(len(order))
        self._widths = []
        tips = [
            f"<b>It {escape(harm)}</b><br>" * bool(harm)
            + "<br>".join(f"{name}: {escape(cell)}" for name, cell in zip(header, line, strict=True))
            for line, harm in zip(lines, harms, strict=True)
        ]
        for column, name in enumerate(order):
            title, tip = _COLUMNS[name]
            texts = [line[header.index(name)] for line in lines]
            texts = [text.replace(" ", ", ") for text in texts] if name == "turn omega" else texts
            if name == "#":
                texts = [text + " ⚠" * bool(harm) for text, harm in zip(texts, harms, strict=True)]
            if column == 1:
                texts = [text + f" (as {copy})" * bool(copy) for text, copy in zip(texts, copies, strict=True)]
            side = Qt.AlignmentFlag.AlignLeft if column < 2 else Qt.AlignmentFlag.AlignRight
            heading, *items = map(QtWidgets.QTableWidgetItem, (title, *texts))
            heading.setToolTip(tip)
            table.setHorizontalHeaderItem(column, heading)
            items[0].setForeground(QtGui.QColor(theme.faint))
            for line, item in enumerate(items):
                item.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
                item.setToolTip(f"<p>{tips[line]}</p><p>{CAUTION}</p>")
                table.setItem(line, column, item)
            self._widths.append(max(map(metrics.horizontalAdvance, (title, *texts))) + 10)
        self._fit_columns()
        self._show_bonds(hydrogen_bond_lines(self._repairs) if self._repairs else [])

    def _show_bonds(self, lines: list[str]) -> None:
        """They get the room that the table's few lines leave."""
        self.bonds.setPlainText("\n".join(lines))
        self.bonds.setVisible(bool(lines))
        table = self.table
        height = table.horizontalHeader().sizeHint().height() + 2 * table.frameWidth()
        height += len(lines) * table.verticalHeader().defaultSectionSize()
        table.setMinimumHeight(height if lines else 0)
        table.setMaximumHeight(height if lines else self.maximumHeight())

    def _mark(self) -> None:
        """The first line is the present conformation, so that a line's index is its suggestion's number."""
        self._marking = True
        if self.picked:
            self.table.selectRow(self.picked.number)
        else:
            self.table.clearSelection()
        self._marking = False

    def _pick(self) -> None:
        if self._marking or not self._repairs:
            return
        number = max((item.row() for item in self.table.selectedItems()), default=0)
        self._declined = not (number or (self._repairs.tidied and self.table.selectedItems()))
        if self._declined:
            self._inspector.preview(None)
            self._on_change()
        else:
            self._run("suggest", preview=number or PRESENT, part=self.part)

    def _choose_part(self, part: str) -> None:
        if place := self._place:
            self._inspector.preview(None)
            self.clear(same_residue=True)
            self._chosen_part = part
            self.show_place(place)
