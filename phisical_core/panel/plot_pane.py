"""The plots with their controls: which ones, marginal or conditional, zoom and export."""

from collections.abc import Callable

from ..chemistry import SYMBOLS
from ..plots.field import Field
from ..plots.figures import IMAGE_FORMATS, KEY, residue_figure, save_figure
from ..plots.views import all_pairs, choose_views, scored_checks
from ..verdicts import View
from ..viewer import Place
from .canvas import PlotArea
from .qt import QtWidgets, box, button


class PlotPane(QtWidgets.QWidget):
    def __init__(self, attempt: Callable[[Callable[[], object]], None]) -> None:
        """`attempt` runs an action and shows its error, if it has one."""
        super().__init__()
        self._place: Place | None = None
        self.area = PlotArea(lambda view: attempt(lambda: self._open(view)))
        self.area.setToolTip(f"<p>{KEY}</p><p>The wheel zooms, dragging pans, and a double click resets.</p>")
        self.chooser = QtWidgets.QComboBox(toolTip="Which plots to show", maxVisibleItems=20, minimumWidth=105)
        self.given = QtWidgets.QCheckBox("Given the rest")
        self.given.setToolTip("Show a pair given the residue's other angles, not marginally")
        self.chooser.activated.connect(lambda *_: attempt(self._draw))
        self.given.toggled.connect(lambda *_: attempt(self._draw))
        controls = box(
            "row",
            self.chooser,
            self.given,
            None,
            button("+", "Zoom in on the residue", lambda: self._zoom(2)),
            button("−", "Zoom out", lambda: self._zoom(0.5)),
            button("Export…", "Save these plots as PNG, SVG or PDF", lambda: attempt(self._ask_to_export)),
        )
        self.setLayout(box("column", controls, self.area))

    def show_place(self, place: Place | None, same_residue: bool = False) -> None:
        """The user's choice of plots stays, where the residue has them."""
        checks = scored_checks(place.result, place.row) if place else {}
        self._place = place if checks else None
        chosen = self.chooser.currentData()
        self.chooser.clear()
        if self._place:
            choices = {"why": "Why", **{name: name for name in checks}, "all": "All pairs"}
            for pair in all_pairs(self._place.result, self._place.row):
                choices[",".join(pair)] = ", ".join(SYMBOLS[term] for term in pair)
            for choice, text in choices.items():
                self.chooser.addItem(text, choice)
            self.chooser.setCurrentIndex(max(self.chooser.findData(chosen), 0))
        self.setEnabled(bool(self._place))
        self._draw(keep_zoom=same_residue)

    def follow(self, place: Place) -> None:
        """Move the dots at once. The contours wait for `show_place`."""
        fields = [Field(place.result, place.row, plot.field.view) for plot in self.area.plots]
        if self._place and all(field.drawable for field in fields):
            self.area.move_dots(fields)

    def export(self, path: str) -> None:
        if self._place:
            views, windows = [plot.field.view for plot in self.area.plots], [plot.window for plot in self.area.plots]
            save_figure(residue_figure(self._place.result, self._place.row, views, windows), path)

    def _draw(self, keep_zoom: bool = False) -> None:
        fields = []
        if self._place:
            _, result, row = self._place
            choice = self.chooser.currentData()
            # A check is always plotted as it is judged, so that its plot agrees with the verdict.
            self.given.setEnabled(choice != "why" and choice not in result.criteria.checks)
            fields = [Field(result, row, view) for view in choose_views(result, row, choice, self.given.isChecked())]
        self.area.show_fields(fields, keep_zoom)

    def _open(self, view: View) -> None:
        self.chooser.setCurrentIndex(self.chooser.findData(",".join(view.terms)))
        self._draw()

    def _zoom(self, factor: float) -> None:
        for plot in self.area.plots:
            self.area.zoom(plot, factor)

    def _ask_to_export(self) -> None:
        filters = {f"{form.upper()} (*.{form})": form for form in IMAGE_FORMATS}
        dialog = QtWidgets.QFileDialog(self, "Export plots", "", ";;".join(filters))
        dialog.setAcceptMode(QtWidgets.QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(IMAGE_FORMATS[0])
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
        if dialog.exec():
            self.export(dialog.selectedFiles()[0])
