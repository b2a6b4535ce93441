"""One field on one Axes: contours and gradients for a pair of terms, or a curve for a single one."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Polygon
from matplotlib.text import Text

from .field import BITS_SHOWN, BOUNDARIES, Field, Window, cut, line_style, shading

ARROW_EVERY = 5  # degrees, at the closest
_ARROW_ROOM = 13  # points between arrows, at the least
_SMALL = 130  # points: a plot smaller than this gets less detail
INK = "#1b1f23"
FONT_SIZE = 8.5
KEY = (
    "Contours at each bit from −5 to +5: red is the outlier line (−4), amber the favored line (0). "
    "Blue: the training set. Arrows: the gradient. Dot and bar: this residue, ± the step."
)


def add_text(axes: Axes, ink: str, anchor: tuple[float, float], offset: tuple[float, float], **style: Any) -> Text:
    """A fixed place spares matplotlib from measuring every tick label to avoid it."""
    return axes.annotate(
        "", anchor, offset, "axes fraction", "offset points", size=FONT_SIZE, color=ink, parse_math=False, **style
    )


def add_title(axes: Axes, ink: str) -> Text:
    return add_text(axes, ink, (0.5, 1), (0, 4), ha="center")


def add_caption(axes: Axes, ink: str, points_up: float) -> Text:
    return add_text(axes, ink, (0.5, 0), (0, points_up), ha="center")


class Plot:
    """Draws on an Axes, again and again: making Axes and ticks anew is most of what a matplotlib figure costs."""

    widest = 1.4  # how far from square it may be stretched to fill its space

    def __init__(self, axes: Axes, ink: str = INK) -> None:
        """`ink` is for the text around the plot, which itself is always on white."""
        self.axes = axes
        self._drawn: list[Artist] = []
        axes.set_autoscale_on(False)
        axes.tick_params(labelsize=FONT_SIZE - 1, length=2, pad=1.5, colors=ink)
        self.title, self._x_label = add_title(axes, ink), add_caption(axes, ink, -22)
        self._y_label = add_text(axes, ink, (0, 0.5), (-31, 0), va="center", rotation=90)
        axes.xaxis.set_label_coords(0.5, 0)
        axes.yaxis.set_label_coords(0, 0.5)
        axes.set_title("", y=1)
        (self._dot,) = axes.plot([], [], "o", ms=8, mec=INK, mew=1.3, zorder=5, clip_on=False)
        (self._segment,) = axes.plot([], [], "-", color=INK, lw=1.6, zorder=6)

    @property
    def moving_parts(self) -> list[Artist]:
        """What `place` changes, besides the title."""
        return [self._dot, self._segment]

    def show(self, field: Field, window: Window | None = None) -> None:
        self.field, self.window = field, window or field.home()
        for artist in self._drawn:
            artist.remove()
        self._fitted_to = points_wide = self._points_wide()
        self._drawn = self._pair(points_wide) if len(self.window) == 2 else self._curve()
        self.axes.set_xlim(self.window[0])
        limits = [self.axes.get_xlim(), self.axes.get_ylim()]
        most = 6 if points_wide > _SMALL else 3
        for axis, marks in zip((self.axes.xaxis, self.axes.yaxis), field.ticks(limits, most), strict=True):
            axis.set_ticks(list(marks), list(marks.values()))
        for label, text in zip((self._x_label, self._y_label), field.axis_labels, strict=True):
            label.set_text(text)
        self.place(field)

    def refit(self) -> None:
        """After the Axes has changed size: ticks and arrows are spaced for it."""
        if self._drawn and not 0.85 < self._points_wide() / self._fitted_to < 1.18:
            self.show(self.field, self.window)

    def place(self, field: Field) -> None:
        """Move the residue's dot and segment, and leave the rest as it is."""
        point, segment = field.point(self.window), field.segment(self.window)
        if len(point) == 1:
            (term,) = field.view.terms
            ends = field.compression({**field.angles, term: segment[:, 0]})
            point, segment = np.append(point, field.bits), np.column_stack([segment, ends])
        self._dot.set_data(point[:, None])
        self._dot.set_markerfacecolor(field.color)
        self._dot.set_visible(all(low <= own <= high for own, (low, high) in zip(point, self.window, strict=False)))
        self._segment.set_data(segment.T)
        self.title.set_text(field.title)

    def _points_wide(self) -> float:
        return min(self.axes.bbox.size) * 72 / self.axes.figure.dpi

    def _pair(self, points_wide: float) -> list[Artist]:
        field, window, axes = self.field, self.window, self.axes
        counts, (x, y) = cut(field.counts, window)
        image = axes.imshow(
            shading(counts, field.counts.max()),
            extent=(x[0], x[-1], y[0], y[-1]),
            origin="lower",
            aspect="auto",
            interpolation="nearest",
        )
        contours = field.contours(window, 181 if points_wide > _SMALL else 121)
        colors, widths = zip(*map(line_style, contours), strict=True)
        # One line to a level, broken by NaN, draws much faster than one to each loop.
        gap = np.full((1, 2), np.nan)
        levels = [
            np.concatenate([gap, *(part for line in lines for part in (line, gap))]) for lines in contours.values()
        ]
        thinning = 1 if points_wide > _SMALL else 0.7
        lines = axes.add_collection(
            LineCollection(levels, colors=colors, linewidths=np.multiply(widths, thinning)), False
        )

        spans = np.ptp(window, axis=1)
        spacing = ARROW_EVERY * np.ceil(spans.max() * _ARROW_ROOM / points_wide / ARROW_EVERY)
        places, slopes = field.arrows(window, spacing)
        # Length grows with the slope and levels off, so that steep and gentle ones are both legible.
        steepness = np.hypot(*slopes)
        arrows = slopes * 0.8 * min(spacing, spans.min() / 10) / (steepness + 0.08)
        quiver = axes.quiver(
            *places, *arrows, angles="xy", scale_units="xy", scale=1, color=INK, alpha=0.55,
            units="inches", width=0.007, headwidth=4.5, minlength=0, zorder=3,
        )  # fmt: skip
        axes.set_ylim(window[1])
        return [image, lines, quiver]

    def _curve(self) -> list[Artist]:
        field, axes = self.field, self.axes
        (x,), bits = field.grid(self.window, 361)
        low, high = min(BITS_SHOWN[0], field.bits - 2), max(BITS_SHOWN[1], bits.max() + 1)
        counts, (edges,) = cut(field.counts, self.window)
        # The training set on the same scale: log2 of its density over the uniform one.
        empirical = np.log2(np.maximum(counts, 1e-30) * len(field.counts) / max(field.counts.sum(), 1))
        empirical = (empirical + field.view.allowance).clip(low)
        outline = np.column_stack([edges.repeat(2), np.r_[low, empirical.repeat(2), low]])
        drawn: list[Artist] = [
            axes.add_artist(Polygon(outline, color="#c3d9ee", lw=0)),  # `fill` would measure each segment in Python
            *axes.plot(x, bits, color=INK, lw=1.1),
        ]
        for level in BOUNDARIES:
            color, width = line_style(level)
            drawn += axes.plot(self.window[0], (level, level), color=color, lw=width)
        axes.set_ylim(low, high)
        return drawn
