"""The panel as a whole."""

from collections.abc import Callable
from html import escape

import numpy as np

from ..chemistry import CHI_TERMS
from ..errors import PhisicalError
from ..palette import CATEGORY_COLORS
from ..verdicts import CATEGORIES, categorise, shown_bits
from ..viewer import Inspector, Place, RowFilter, Tracked
from ..wording import bit_range, odds, remark, verdict, with_symbols
from .plot_pane import PlotPane
from .qt import Qt, QtCore, QtWidgets, box, button, paragraph
from .residue_table import ResidueTable
from .suggestion_list import SuggestionList

# During a drag only the numbers and the dots follow. The contours and lists catch up after this pause, in ms.
SETTLE = 150


class Panel(QtWidgets.QWidget):
    """Shows the inspector's residue. Its buttons run the viewer's commands. Call `detach` when it closes."""

    def __init__(self, inspector: Inspector, hint: str) -> None:
        super().__init__()
        self._inspector, self._hint = inspector, hint
        self._shown: Place | None = None
        viewer = inspector.viewer
        self.previous = button("◀ Previous", "Centre the previous problem", lambda: viewer.run("previous"))
        self.next = button("Next ▶", "Centre the next problem, worst first", lambda: viewer.run("next"))
        self.live = QtWidgets.QCheckBox("Live", toolTip="Score again as atoms move")
        self.live.clicked.connect(lambda on: viewer.run("live", on=on))
        self.heading, self.why = paragraph(rich=True), paragraph()
        self.why.setAlignment(Qt.AlignmentFlag.AlignTop)
        # Room for the longest text, so that the plots keep still from one residue to the next.
        self.why.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)
        self.heading.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.heading.setMinimumHeight(6 * self.fontMetrics().lineSpacing() + 8)
        self.plots = PlotPane(self._attempt)
        self.residues = ResidueTable(lambda row: self._attempt(lambda: self._pick(row)), self._set_filter)
        self.suggestions = SuggestionList(viewer)
        self.tabs = QtWidgets.QTabWidget()
        self.tabs.addTab(self.residues, "Residues")
        self.tabs.addTab(self.suggestions, "Suggestions")
        splitter = QtWidgets.QSplitter(Qt.Orientation.Vertical)
        splitter.addWidget(self.plots)
        splitter.addWidget(self.tabs)
        splitter.setSizes([620, 380])
        buttons = box("row", self.previous, self.next, None, self.live)
        layout = box("column", buttons, self.heading, self.why, splitter, margin=4)
        layout.setStretchFactor(splitter, 1)
        self.setLayout(layout)

        self._settling = QtCore.QTimer(self, singleShot=True, interval=SETTLE)
        self._settling.timeout.connect(lambda: self._attempt(self._settle))
        inspector.listeners.append(self._changed)
        self._changed()

    def sizeHint(self) -> "QtCore.QSize":
        return QtCore.QSize(400, 820)

    def detach(self) -> None:
        """Leave no listener, timer, filter or ghost behind. Live scoring ends with the panel."""
        if self._changed not in self._inspector.listeners:
            return
        self._settling.stop()
        self._inspector.listeners.remove(self._changed)
        self._set_filter(RowFilter())
        self._inspector.viewer.show_ghost(None, None)
        if self._inspector.workspace.live:
            self._inspector.workspace.set_live(False)

    def _changed(self) -> None:
        self.live.setChecked(self._inspector.workspace.live)
        place, shown = self._inspector.current, self._shown
        if place is not None and place == shown:
            return
        self._shown = place
        if place and shown and place.row == shown.row and place.result.has_rows_of(shown.result):
            self._settling.start()
            if place.differs_from(shown):
                self._describe(place)
                self.plots.follow(place)
        else:
            self._attempt(lambda: self._settle(same_residue=False))

    def _settle(self, same_residue: bool = True) -> None:
        self._settling.stop()
        place = self._shown
        self._describe(place)
        tracked = self._tracked()
        self.residues.show_result(tracked, place.row if place else None)
        self.suggestions.show_place(place)
        self.plots.show_place(place, same_residue)

    def _tracked(self) -> Tracked | None:
        """The structure in the table: the inspected one, else the first."""
        return self._shown.tracked if self._shown else next(iter(self._inspector.workspace.tracked), None)

    def _set_filter(self, chosen: RowFilter) -> None:
        self._inspector.filter = chosen

    def _pick(self, row: int) -> None:
        listed, tracked = self.residues.model.result, self._tracked()
        self._inspector.workspace.refresh()
        found = tracked.row_of(listed, row) if listed and tracked else None
        if found is not None and tracked in self._inspector.workspace.tracked:
            self._inspector.go(tracked, found, focus=True)

    def _describe(self, place: Place | None) -> None:
        if place is None:
            self.heading.setText(escape(self._hint))
            self.why.clear()
            return
        _, result, row = place
        (record,) = result.records([row])
        scores = result.scores(row).items()
        lines = [_check_line(name, each, name == record["check"]) for name, each in scores if np.isfinite(each[0])]
        chi = " ".join(str(round(record[term])) for term in CHI_TERMS[:4] if record[term] is not None)
        rotamer = f"{record['rotamer']} (χ {chi}), " * bool(record["rotamer"])
        self.heading.setText(
            f"<big><b>{escape(str(result.label(row)))}</b> &nbsp;{_dot(record['category'])} "
            f"{verdict(record['category'], record['borderline'])}</big><br>"
            f"{rotamer}in {escape(result.source[-24:])}<table width=100% cellspacing=0>{''.join(lines)}</table>"
        )
        self.why.setText(with_symbols(remark(record)))

    def _attempt(self, action: Callable[[], object]) -> None:
        """No command stands between these actions and Qt to report a mistake, so the panel does."""
        try:
            action()
        except PhisicalError as error:
            self.why.setText(str(error))


def _check_line(name: str, scores: np.ndarray, deciding: bool) -> str:
    bits, low, high = scores
    cells = f"{_dot(CATEGORIES[categorise(bits)])} {escape(with_symbols(name))}", f"{shown_bits(bits)} bits"
    first, *rest = (f"<b>{cell}</b>" if deciding else cell for cell in (*cells, bit_range(low, high), odds(bits)))
    return f"<tr><td>{first}</td>{''.join(f'<td align=right>{cell}</td>' for cell in rest)}</tr>"


def _dot(category: str) -> str:
    return f"<font color='{CATEGORY_COLORS[category]}'>●</font>"
