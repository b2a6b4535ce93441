"""A residue's plots, laid out in a figure and saved."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ..errors import PhisicalError
from ..files import PathLike, suffix_of, writing
from ..result import FullResult
from ..verdicts import View
from ..wording import printable, remark, verdict, with_symbols
from . import carbonyl, plot
from .carbonyl import Carbonyl, CarbonylPlot
from .field import Field, Window
from .plot import FONT_SIZE, INK, Plot
from .views import CARBONYL, choose_views

IMAGE_FORMATS = ("png", "svg", "pdf")

AnyField = Field | Carbonyl
AnyPlot = Plot | CarbonylPlot

# Inches around each plot: left, bottom, right, top.
_MARGINS = {Plot: (0.48, 0.38, 0.14, 0.24), CarbonylPlot: (0.1, 0.26, 0.1, 0.24)}


def field_of(result: FullResult, row: int, view: View) -> AnyField:
    return Carbonyl(result, row) if view == CARBONYL else Field(result, row, view)


def kind_of(view: View) -> type[AnyPlot]:
    return CarbonylPlot if view == CARBONYL else Plot


def add_plot(figure: Figure, view: View, ink: str = INK) -> AnyPlot:
    return kind_of(view)(figure.add_axes((0, 0, 1, 1)), ink)


def key_to(views: Sequence[View]) -> str:
    return " ".join(dict.fromkeys(carbonyl.KEY if view == CARBONYL else plot.KEY for view in views))


def plot_size(kind: type[AnyPlot], cell: Sequence[float]) -> tuple[float, float]:
    """The inches, without its labels, of a plot in a cell of this width and height."""
    left, below, right, above = _MARGINS[kind]
    width, height = max(cell[0] - left - right, 0.2), max(cell[1] - below - above, 0.2)
    return min(width, kind.widest * height), min(height, kind.widest * width)


def arrange(plots: Sequence[AnyPlot], columns: int, top: float = 0.0, bottom: float = 0.0) -> None:
    """Place the plots in a grid that fills their figure, but for some inches at the top and the bottom."""
    figure = plots[0].axes.figure
    width, height = np.divide(figure.bbox.size, figure.dpi)
    cell_x, cell_y = width / columns, (height - top - bottom) / math.ceil(len(plots) / columns)
    for index, each in enumerate(plots):
        left, below, right, above = _MARGINS[type(each)]
        wide, high = plot_size(type(each), (cell_x, cell_y))
        row, column = divmod(index, columns)
        empty = max((row + 1) * columns - len(plots), 0)  # a short last row is centred
        x = (column + empty / 2) * cell_x + (cell_x - wide + left - right) / 2
        y = height - top - (row + 1) * cell_y + (cell_y - high + below - above) / 2
        each.axes.set_position((x / width, y / height, wide / width, high / height))


def residue_figure(
    result: FullResult, row: int, views: Sequence[View], windows: Sequence[Window | None] = ()
) -> Figure:
    """The views under a heading that gives the verdict and its reason."""
    columns = len(views) if len(views) <= 3 else math.ceil(math.sqrt(len(views) * 1.6))
    cell = 4.6 if len(views) <= 3 else 2.3
    width = max(cell * columns, 5.2)
    (record,) = result.records([row])
    reason, key = (textwrap.wrap(text, int(width * 15)) for text in (with_symbols(remark(record)), key_to(views)))
    top, bottom = 0.4 + 0.16 * len(reason), 0.1 + 0.14 * len(key)
    height = cell * math.ceil(len(views) / columns) + top + bottom
    figure = Figure((width, height), facecolor="white")
    name = printable(Path(result.source).name)
    heading = f"{name}  {result.label(row)}: {verdict(record['category'], record['borderline'])}"
    heading += f"; {record['mistake']}" * bool(record["mistake"])
    for text, y, style in (
        (heading, height - 0.1, {"size": 11, "weight": "bold"}),
        ("\n".join(reason), height - 0.34, {"size": FONT_SIZE}),
        ("\n".join(key), bottom, {"size": FONT_SIZE - 1, "alpha": 0.75}),
    ):
        figure.text(0.12 / width, y / height, text, style, va="top", color=INK, parse_math=False)
    plots = [add_plot(figure, view) for view in views]
    arrange(plots, columns, top, bottom)
    for each, view, window in zip(plots, views, windows or [None] * len(views), strict=True):
        each.show(field_of(result, row, view), window)  # type: ignore[arg-type]
    return figure


def save_residue(result: FullResult, row: int, path: PathLike, choice: str = "why", conditional: bool = False) -> None:
    save_figure(residue_figure(result, row, choose_views(result, row, choice, conditional)), path)


def save_figure(figure: Figure, path: PathLike) -> None:
    form = suffix_of(path)[1:]
    if form not in IMAGE_FORMATS:
        raise PhisicalError(f"cannot tell the format of {path}: end its name in .png, .svg or .pdf")
    with writing(path) as file:
        figure.savefig(file, format=form, dpi=150 if figure.get_figwidth() < 15 else 110)
