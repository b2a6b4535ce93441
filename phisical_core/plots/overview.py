"""A whole structure as a figure: its φ/ψ plot, and bits along the sequence."""

import textwrap
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..palette import CATEGORY_COLORS, MISTAKE_COLOR
from ..result import FullResult
from ..verdicts import CATEGORIES, FAVORED
from ..wording import printable, with_symbols
from .charts import MOST_RINGS, NAME_SIZE, Chart, backbone_chart, sequence_chart
from .field import line_style
from .plot import FONT_SIZE, INK

_MARKERS = "o^D"  # by a dot's `shape`
_WIDTH, _HEIGHT, _PLOT_HEIGHT = 12, 5, 3.55  # inches


def overview_figure(result: FullResult) -> Figure:
    figure = Figure((_WIDTH, _HEIGHT), facecolor="white")
    query = f"   query {with_symbols(result.criteria.query)}" if result.criteria.query else ""
    heading = printable(Path(result.source).name) + query
    figure.text(0.01, 0.975, heading, size=11, weight="bold", va="top", parse_math=False)
    for left, chart in ((0.7, backbone_chart(result)), (5.05, sequence_chart(result))):
        width, height = _PLOT_HEIGHT * chart.aspect / _WIDTH, _PLOT_HEIGHT / _HEIGHT
        axes = _draw(chart, figure.add_axes((left / _WIDTH, 0.165, width, height)))
    _legend(axes)
    return figure


def _draw(chart: Chart, axes: Axes) -> Axes:
    across, up = chart.limits
    if chart.background is not None:
        axes.imshow(chart.background, extent=(*across, *up), origin="lower", aspect="auto")
    for level in chart.levels:
        axes.axhline(level, color=line_style(level)[0], lw=1)
    axes.vlines(chart.dividers, *up, color="#d0d4d8", lw=0.5, zorder=0)

    size = 4.5 if len(chart.rows) < 2000 else 2.5
    for index, name in reversed(list(enumerate(CATEGORIES))):
        edge, width = (INK, 0.3) if index < FAVORED else ("#4f7ba6", 0.2)
        for shape, marker in enumerate(_MARKERS):
            if len(points := chart.points[(chart.category == index) & (chart.shape == shape)]):
                axes.plot(*points.T, marker, ms=size, c=CATEGORY_COLORS[name], mec=edge, mew=width)
    axes.plot(*chart.points[chart.ringed[:MOST_RINGS]].T, "o", ms=2 * size, mfc="none", mec=MISTAKE_COLOR, mew=size / 4)
    points_high = axes.bbox.height * 72 / axes.figure.dpi
    for text, dot, line_end, centre in chart.names:
        axes.plot(*zip(dot, line_end, strict=True), color=INK, lw=0.6)
        axes.text(*centre, text, ha="center", va="center", size=NAME_SIZE * points_high, parse_math=False)

    for axis, ticks, label in zip((axes.xaxis, axes.yaxis), chart.ticks, chart.axis_labels, strict=True):
        axis.set_ticks(list(ticks), list(ticks.values()), parse_math=False)
        axis.set_label_text(label, size=FONT_SIZE)
    axes.set(xlim=across, ylim=up)
    axes.tick_params(labelsize=FONT_SIZE - 1)
    axes.set_title(chart.title, size=FONT_SIZE, loc="left")
    key = textwrap.fill(chart.key, int(62 * chart.aspect))
    axes.annotate(key, (0, 0), (0, -34), "axes fraction", "offset points", size=FONT_SIZE - 1, va="top", alpha=0.75)
    return axes


def _legend(axes: Axes) -> None:
    dots = [Line2D([], [], ls="", marker="o", ms=4.5, c=color, label=name) for name, color in CATEGORY_COLORS.items()]
    style = {"ncols": 4, "frameon": False, "fontsize": FONT_SIZE, "handletextpad": 0}
    axes.legend(handles=dots, loc="lower right", bbox_to_anchor=(1, 0.99), **style)
