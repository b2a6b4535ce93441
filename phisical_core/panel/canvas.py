"""The plots in the panel: laid out to fit, zoomable, and with a dot that can move without a redraw."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure

from ..plots import AnyField, AnyPlot, Plot, Window, add_plot, arrange, kind_of, plot_size
from ..verdicts import View
from .qt import Qt, QtWidgets, Theme

_FITTED = 4  # up to this many plots share the space; more scroll
_SMALLEST, _THUMBNAIL = 110, 180  # pixels
_LEGIBLE = 1.3  # inches: rather than make plots smaller than this, fewer are shown at once
_ZOOM_PER_NOTCH = 1.3
_NARROWEST = 10  # degrees


class PlotArea(QtWidgets.QScrollArea):
    """The wheel zooms, dragging pans, and a double click resets. A click on one of many plots calls `on_open`.

    Plots that do not fit together are put on pages. `on_pages` is given the page's number and their count.
    """

    def __init__(self, on_open: Callable[[View], None], on_pages: Callable[[int, int], None]) -> None:
        super().__init__(widgetResizable=True, horizontalScrollBarPolicy=Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFrameShape(QtWidgets.QFrame.Shape.NoFrame)
        self.fields: list[AnyField] = []
        self.plots: list[Any] = []  # those of the page
        self.canvas = FigureCanvasQTAgg(Figure())
        self.canvas.setMinimumSize(_SMALLEST, _SMALLEST)
        self.setWidget(self.canvas)
        self.setMinimumHeight(_SMALLEST)
        self._on_open, self._on_pages = on_open, on_pages
        self._page, self._spare, self._theme = 0, list[AnyPlot](), Theme.of(self)
        self._background: Any = None
        self._titled: Any = None  # the same, with the titles on it
        self._grabbed: tuple[Plot, np.ndarray] | None = None
        self.canvas.mpl_connect("draw_event", self._on_draw)
        self.canvas.mpl_connect("resize_event", self._on_resize)
        self.canvas.mpl_connect("scroll_event", self._on_scroll)
        self.canvas.mpl_connect("button_press_event", self._on_press)
        self.canvas.mpl_connect("motion_notify_event", self._on_motion)

    def show_fields(self, fields: Sequence[AnyField], same_residue: bool = False) -> None:
        """For the same residue, the page and the zoom stay."""
        windows = {plot.field.view: plot.window for plot in self.plots if same_residue}
        self.fields, self._page = list(fields), self._page * same_residue
        self._show_page(windows)

    def turn_page(self) -> None:
        self._page += 1
        self._show_page({})

    def _show_page(self, windows: dict[View, Window | None]) -> None:
        size, _ = self._grid()
        pages = max(math.ceil(len(self.fields) / size), 1)
        self._page %= pages
        fields = self.fields[self._page * size :][:size]
        self._take_plots([field.view for field in fields])
        self._arrange()
        for plot, field in zip(self.plots, fields, strict=True):
            plot.show(field, windows.get(field.view))
            for part in (plot.title, *plot.moving_parts):
                part.set_animated(True)
        self._on_pages(self._page + 1, pages)
        self._redraw()

    def _take_plots(self, views: list[View]) -> None:
        """One for each view. A few that are left over are kept out of sight, as they are slow to make."""
        figure, spare = self.canvas.figure, self.plots + self._spare
        if (theme := Theme.of(self)) != self._theme:
            figure.clear()
            self._theme, spare = theme, []
        figure.set_facecolor(theme.paper)
        self.plots = []
        for view in views:
            free = [plot for plot in spare if type(plot) is kind_of(view)]
            self.plots.append(spare.pop(spare.index(free[0])) if free else add_plot(figure, view, theme.ink))
        for plot in spare[_FITTED:]:
            plot.axes.remove()
        self._spare = spare[:_FITTED]
        for plot in self.plots + self._spare:
            plot.axes.set_visible(plot in self.plots)

    def move_dots(self, fields: Sequence[AnyField], retitle: bool) -> None:
        """Show the same views for a residue that has moved, over the contours that are there. Text is slow to draw."""
        for plot, field in zip(self.plots, fields, strict=True):
            plot.place(field)
        if self._background is not None:
            self.canvas.restore_region(self._background if retitle else self._titled)
            self._draw_moving_parts(retitle)
            self.canvas.update()

    def zoom(self, plot: Plot, factor: float, centre: Sequence[float] | None = None) -> None:
        """Narrow a plot's window by a factor, about a point; by default, with the residue in the middle."""
        window = np.array(plot.window, float)
        spans = np.clip(np.ptp(window, axis=1) / factor, _NARROWEST, 360)
        fixed = plot.field.point(plot.window) if centre is None else np.array(centre[: len(window)])
        low = fixed - spans * (0.5 if centre is None else (fixed - window[:, 0]) / np.ptp(window, axis=1))
        self._set_window(plot, None if spans.min() == 360 else list(zip(low, low + spans, strict=True)))

    def _set_window(self, plot: Plot, window: Window | None) -> None:
        plot.show(plot.field, window)
        self._redraw()

    def _redraw(self) -> None:
        self._background = None
        self.canvas.draw_idle()

    def _grid(self) -> tuple[int, int]:
        """How many plots go on a page, and in how many columns."""
        count, size = len(self.fields), self.viewport().size()
        if count > _FITTED:
            return count, max(size.width() // _THUMBNAIL, 1)
        inches = np.array([size.width(), size.height()]) * self.canvas.device_pixel_ratio / self.canvas.figure.dpi
        for shown in range(count, 1, -1):
            sides = [min(plot_size(Plot, inches / (n, math.ceil(shown / n)))) for n in range(1, shown + 1)]
            if max(sides) >= _LEGIBLE:
                return shown, 1 + int(np.argmax(sides))
        return 1, 1

    def _arrange(self) -> None:
        count, columns = len(self.plots), self._grid()[1]
        self.canvas.setMinimumHeight(math.ceil(count / columns) * _THUMBNAIL if count > _FITTED else _SMALLEST)
        if count:
            arrange(self.plots, min(columns, count))

    def _draw_moving_parts(self, titles: bool = True) -> None:
        if titles:
            for plot in self.plots:
                plot.axes.draw_artist(plot.title)
            self._titled = self.canvas.copy_from_bbox(self.canvas.figure.bbox)
        for plot in self.plots:
            for part in plot.moving_parts:
                plot.axes.draw_artist(part)

    def _under(self, event: Any) -> Plot | None:
        return next((plot for plot in self.plots if plot.axes is event.inaxes and plot.window), None)

    def _on_draw(self, _: Any) -> None:
        self._background = self.canvas.copy_from_bbox(self.canvas.figure.bbox)
        self._draw_moving_parts()

    def _on_resize(self, _: Any) -> None:
        self._background = None
        if min(self._grid()[0], len(self.fields)) != len(self.plots):
            self.show_fields(self.fields, same_residue=True)
        self._arrange()
        for plot in self.plots:
            plot.refit()

    def _on_scroll(self, event: Any) -> None:
        if len(self.plots) > _FITTED:
            self.verticalScrollBar().setValue(self.verticalScrollBar().value() - int(60 * event.step))
        elif plot := self._under(event):
            self.zoom(plot, _ZOOM_PER_NOTCH ** np.clip(event.step, -3, 3), (event.xdata, event.ydata))

    def _on_press(self, event: Any) -> None:
        self._grabbed = None
        if not (plot := self._under(event)):
            return
        if len(self.plots) > _FITTED:
            self._on_open(plot.field.view)
        elif event.dblclick:
            self._set_window(plot, None)
        else:
            self._grabbed = plot, np.array([event.xdata, event.ydata])

    def _on_motion(self, event: Any) -> None:
        if self._grabbed and event.button and self._grabbed[0] in self.plots:
            plot, held = self._grabbed
            shift = held - plot.axes.transData.inverted().transform((event.x, event.y))
            self._set_window(plot, [(low + by, high + by) for (low, high), by in zip(plot.window, shift, strict=False)])
