"""Plots as a few kilobytes of HTML and SVG. A report needs hundreds, and matplotlib takes a tenth of a second for each.

A plot is a *frame* (axes, and the training set's histogram), which many plots share, and a *drawing* to go inside it.
"""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .charts import NAME_SIZE, Chart
from .field import BITS_SHOWN, BOUNDARIES, Field, Window, cut, line_style, shading

SIDE = 360  # the height of every plot, in SVG units
_GRID = 73


def field_limits(field: Field) -> Window:
    """The ranges of x and y. For a curve, y is bits."""
    window = field.home()
    return window if len(window) == 2 else [*window, (min(BITS_SHOWN[0], 4 * (field.bits // 4) - 4), BITS_SHOWN[1])]


def field_frame(field: Field, limits: Window) -> str:
    background = shading(cut(field.counts, limits)[0], field.counts.max()) if len(field.view.terms) == 2 else None
    return _frame(limits, field.ticks(limits, 4), field.axis_labels, background)


def field_lines(field: Field, limits: Window, levels: Iterable[int]) -> str:
    """Contours at these levels, in bits, for a pair of terms; or the curve of a single one."""
    if len(field.view.terms) == 2:
        return "".join(_level(level, each, limits) for level, each in field.contours(limits, _GRID, levels).items())
    (x,), bits = field.grid(limits[:1], 2 * _GRID)
    curve = _path([np.column_stack([x, bits.clip(limits[1][0] - 1)])], limits)
    return _rules(BOUNDARIES, limits) + f"<path class='curve' d='{curve}'/>"


def field_dot(field: Field, limits: Window) -> str:
    point = np.append(field.point(limits[: len(field.view.terms)]), field.bits)[:2]
    x, y = _to_units(point, limits)
    return f"<circle cx='{x:.1f}' cy='{y:.1f}' r='7' fill='{field.color}'/>"


def chart_frame(chart: Chart) -> str:
    """All of a chart but its dots, which belong in its first group."""
    limits, aspect = chart.limits, chart.aspect
    dividers = [np.column_stack([[x, x], limits[1]]) for x in chart.dividers]
    drawing = (
        f"<path class='divider' d='{_path(dividers, limits, aspect)}'/>{_rules(chart.levels, limits, aspect)}<g></g>"
    )
    for name in chart.names:
        (x, y), (end_x, end_y), (text_x, text_y) = _to_units(np.array(name[1:]), limits, aspect).round(1).tolist()
        drawing += (
            f"<g class='name'><path d='M{x} {y}L{end_x} {end_y}'/>"
            f"<text x='{text_x}' y='{text_y}' font-size='{NAME_SIZE * SIDE:.1f}'>{escape(name.text)}</text></g>"
        )
    return _frame(limits, chart.ticks, chart.axis_labels, chart.background, aspect, drawing)


def chart_points(chart: Chart) -> NDArray:
    """The dots' places in SVG units, shape (n, 2)."""
    return _to_units(chart.points.astype(float), chart.limits, chart.aspect).round(1)


def _frame(
    limits: Window,
    ticks: Sequence[dict[float, str]],
    labels: Sequence[str],
    background: NDArray | None,
    aspect: float = 1,
    drawing: str = "",
) -> str:
    """Ticks and labels are HTML, so that they keep their size when the plot shrinks."""
    image = "" if background is None else f"<image width='{SIDE}' height='{SIDE}' href='{_data_uri(background)}'/>"
    # A browser's automatic dark mode darkens a background, but neither a shape nor the ink on it.
    image = image or "<rect width='100%' height='100%' fill='#fff'/>"
    marks = "".join(
        f"<i class='{axis}' style='{side}:{100 * (place - low) / (high - low):.1f}%'>{escape(text)}</i>"
        for axis, side, (low, high), each in zip("xy", ("left", "bottom"), limits, ticks, strict=True)
        for place, text in each.items()
    )
    return (
        f"<div class='frame'><svg viewBox='0 0 {SIDE * aspect:g} {SIDE}'>{image}{drawing}</svg>"
        f"{marks}<b class='x'>{labels[0]}</b><b class='y'>{labels[1]}</b></div>"
    )


def _rules(levels: Iterable[int], limits: Window, aspect: float = 1) -> str:
    return "".join(_level(level, [np.column_stack([limits[0], [level] * 2])], limits, aspect) for level in levels)


def _level(level: int, lines: list[NDArray], limits: Window, aspect: float = 1) -> str:
    return "<path stroke='{}' stroke-width='{}pt' d='{}'/>".format(*line_style(level), _path(lines, limits, aspect))


def _to_units(points: NDArray, limits: Window, aspect: float = 1) -> NDArray:
    (left, right), (bottom, top) = limits
    return (points - (left, top)) * (SIDE * aspect / (right - left), SIDE / (bottom - top))


def _path(lines: list[NDArray], limits: Window, aspect: float = 1) -> str:
    """In whole units and relative steps, which are short to write."""
    parts = []
    for line in lines:
        points = np.rint(_to_units(line, limits, aspect)).astype(int)
        steps = " ".join(map(str, (points[1:] - points[:-1]).ravel().tolist()))
        parts.append(f"M{points[0, 0]} {points[0, 1]}l{steps}")
    return "".join(parts).replace(" -", "-")


def _data_uri(rgb: NDArray) -> str:
    """Of an image with y upwards from row 0. A palette makes it a third of the size."""
    png = io.BytesIO()
    Image.fromarray(np.ascontiguousarray(rgb[::-1])).quantize(64).save(png, "png")
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
