"""The plots in the panel: laid out to fit, zoomable, and with a dot that can move without a redraw."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure

from ..plots.field import Field, Window
from ..plots.figures import add_plot, arrange
from ..plots.plot import Plot
from ..verdicts import View
from .qt import Qt, QtWidgets

_FITTED = 4  # up to this many plots share the space; more scroll
_THUMBNAIL = 180  # pixels
_ZOOM_PER_NOTCH = 1.3
_NARROWEST = 10  # degrees


class PlotArea(QtWidgets.QScrollArea):
    """The wheel zooms, dragging pans, and a double click resets. A click on one of many plots calls `on_open`."""

    def __init__(self, on_open: Callable[[View], None]) -> None:
        super().__init__(widgetResizable=True, horizontalScrollBarPolicy=Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.plots: list[Plot] = []
        self.canvas = FigureCanvasQTAgg(Figure(facecolor="white"))
        self.setWidget(self.canvas)
        self.setMinimumHeight(220)
        self._on_open = on_open
        self._background: Any = None
        self._grabbed: tuple[Plot, np.ndarray] | None = None
        self.canvas.mpl_connect("draw_event", self._on_draw)
        self.canvas.mpl_connect("resize_event", self._on_resize)
        self.canvas.mpl_connect("scroll_event", self._on_scroll)
        self.canvas.mpl_connect("button_press_event", self._on_press)
        self.canvas.mpl_connect("motion_notify_event", self._on_motion)

    def show_fields(self, fields: Sequence[Field], keep_zoom: bool = False) -> None:
        windows = {plot.field.view: plot.window for plot in self.plots if keep_zoom}
        for plot in self.plots[len(fields) :]:
            plot.axes.remove()
        self.plots[len(fields) :] = []
        self.plots += [add_plot(self.canvas.figure) for _ in fields[len(self.plots) :]]
        self._arrange()
        for plot, field in zip(self.plots, fields, strict=True):
            plot.show(field, windows.get(field.view))
            for part in plot.moving_parts:
                part.set_animated(True)
        self._redraw()

    def move_dots(self, fields: Sequence[Field]) -> None:
        """Show the same views for a residue that has moved, over the contours that are there."""
        for plot, field in zip(self.plots, fields, strict=True):
            plot.place(field)
        if self._background is not None:
            self.canvas.restore_region(self._background)
            self._draw_moving_parts()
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

    def _arrange(self) -> None:
        count, size = len(self.plots), self.viewport().size()
        if count > _FITTED:
            columns = max(size.width() // _THUMBNAIL, 1)
            self.canvas.setMinimumHeight(math.ceil(count / columns) * _THUMBNAIL)
        else:
            self.canvas.setMinimumHeight(0)
            columns = max(
                range(1, count + 2), key=lambda n: min(size.width() / n, size.height() / max(math.ceil(count / n), 1))
            )
        if count:
            arrange(self.plots, min(columns, count))

    def _draw_moving_parts(self) -> None:
        for plot in self.plots:
            for part in plot.moving_parts:
                plot.axes.draw_artist(part)

    def _under(self, event: Any) -> Plot | None:
        return next((plot for plot in self.plots if plot.axes is event.inaxes), None)

    def _on_draw(self, _: Any) -> None:
        self._background = self.canvas.copy_from_bbox(self.canvas.figure.bbox)
        self._draw_moving_parts()

    def _on_resize(self, _: Any) -> None:
        self._background = None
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
