"""The plots with their controls: which ones, marginal or conditional, zoom and export."""

from collections.abc import Callable
from typing import Any

from ..chemistry import SYMBOLS
from ..plots import (
    CARBONYL,
    IMAGE_FORMATS,
    all_pairs,
    choose_views,
    field_of,
    has_carbonyl,
    key_to,
    residue_figure,
    save_figure,
    scored_checks,
)
from ..verdicts import View
from ..viewer import Place
from .canvas import PlotArea
from .qt import QtWidgets, box, button, chooser


class PlotPane(QtWidgets.QWidget):
    """Draws only while it can be seen."""

    def __init__(self, attempt: Callable[[Callable[[], object]], None]) -> None:
        """`attempt` runs an action and shows its error, if it has one."""
        super().__init__()
        self._place: Place | None = None
        self._attempt, self._stale = attempt, False
        self.area = PlotArea(lambda view: attempt(lambda: self._open(view)), self._show_pages)
        self.chooser = chooser("Which plots to show", 6)
        self.given = QtWidgets.QCheckBox("Given the rest", visible=False)
        self.given.setToolTip("Show a pair given the residue's other angles, not marginally")
        self.pager = button("", "There is no room for all the plots at once: show the next", self.area.turn_page)
        self.pager.hide()
        self.chooser.activated.connect(lambda *_: attempt(self._draw))
        self.given.toggled.connect(lambda *_: attempt(self._draw))
        self._zooms = (
            button("+", "Zoom in on the residue", lambda: self._zoom(2)),
            button("−", "Zoom out", lambda: self._zoom(0.5)),
        )
        export = button("Export…", "Save these plots as PNG, SVG or PDF", lambda: attempt(self._ask_to_export))
        self.setLayout(
            box("column", box("row", self.chooser, self.given, self.pager, None, *self._zooms, export), self.area)
        )
        self.setMinimumWidth(12 * self.fontMetrics().lineSpacing())

    def resizeEvent(self, event: Any) -> None:
        """Where it is narrow, the wheel has to do for the buttons that zoom."""
        roomy = self.width() >= 21 * self.fontMetrics().lineSpacing()
        self.given.setText("Given the rest" if roomy else "Given")
        for each in self._zooms:
            each.setVisible(roomy)

    def show_place(self, place: Place | None, same_residue: bool = False) -> None:
        """The user's choice of plots stays, where the residue has them."""
        checks = scored_checks(place.result, place.row) if place else {}
        self._place = place if checks else None
        chosen = self.chooser.currentData()
        self.chooser.clear()
        if self._place:
            _, result, row = self._place
            choices = {"why": "Why"} | ({CARBONYL.title: "C=O"} if has_carbonyl(result, row) else {})
            choices |= {name: name for name in checks} | {"all": "All pairs"}
            for pair in all_pairs(result, row):
                choices[",".join(pair)] = ", ".join(SYMBOLS[term] for term in pair)
            for choice, text in choices.items():
                self.chooser.addItem(text, choice)
            self.chooser.setCurrentIndex(max(self.chooser.findData(chosen), 0))
        self.setEnabled(bool(self._place))
        self._draw(same_residue)

    def follow(self, place: Place, retitle: bool) -> None:
        """Move the dots at once. The contours wait for `show_place`."""
        if self._place and self.isVisible():
            fields = [field_of(place.result, place.row, plot.field.view) for plot in self.area.plots]
            if all(field.drawable for field in fields):
                self.area.move_dots(fields, retitle)

    def export(self, path: str) -> None:
        if self._place:
            views, windows = self._views(), {plot.field.view: plot.window for plot in self.area.plots}
            figure = residue_figure(self._place.result, self._place.row, views, [windows.get(each) for each in views])
            save_figure(figure, path)

    def showEvent(self, event: Any) -> None:
        if self._stale:
            self._attempt(self._draw)

    def _views(self) -> list[View]:
        if not self._place:
            return []
        return choose_views(self._place.result, self._place.row, self.chooser.currentData(), self.given.isChecked())

    def _draw(self, same_residue: bool = False) -> None:
        self._stale = not self.isVisible()
        if self._stale:
            return
        place, choice, views = self._place, self.chooser.currentData(), self._views()
        # A check is always plotted as it is judged, so that its plot agrees with the verdict.
        self.given.setVisible(bool(place and choice not in ("why", CARBONYL.title, *place.result.criteria.checks)))
        self.area.setToolTip(f"<p>{key_to(views)}</p><p>The wheel zooms, dragging pans, and a double click resets.</p>")
        self.area.show_fields([field_of(place.result, place.row, view) for view in views if place], same_residue)

    def _show_pages(self, page: int, pages: int) -> None:
        self.pager.setText(f"{page}/{pages} ▸")
        self.pager.setVisible(pages > 1)

    def _open(self, view: View) -> None:
        self.chooser.setCurrentIndex(max(self.chooser.findData(",".join(view.terms)), 0))
        self._draw()

    def _zoom(self, factor: float) -> None:
        for plot in self.area.plots:
            if plot.window:
                self.area.zoom(plot, factor)

    def _ask_to_export(self) -> None:
        filters = {f"{form.upper()} (*.{form})": form for form in IMAGE_FORMATS}
        dialog = QtWidgets.QFileDialog(self, "Export plots", "", ";;".join(filters))
        dialog.setAcceptMode(QtWidgets.QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(IMAGE_FORMATS[0])
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
        if dialog.exec():
            self.export(dialog.selectedFiles()[0])
