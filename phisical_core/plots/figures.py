"""A residue's plots, laid out in a figure and saved."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ..errors import PhisicalError
from ..files import PathLike, suffix_of, writing
from ..result import Result
from ..verdicts import View
from ..wording import printable, remark, verdict, with_symbols
from .field import Field, Window
from .plot import FONT_SIZE, INK, Plot
from .views import choose_views

IMAGE_FORMATS = ("png", "svg", "pdf")
KEY = (
    "Contours at each bit from −5 to +5: red is the outlier line (−4), amber the favored line (0). "
    "Blue: the training set. Arrows: the gradient. Dot and bar: this residue, ± the step."
)

# Inches around each plot: left, bottom, right, top.
_MARGINS = (0.48, 0.38, 0.14, 0.24)


def arrange(plots: Sequence[Plot], columns: int, top: float = 0.0, bottom: float = 0.0) -> None:
    """Place the plots as squares in a grid that fills their figure, but for some inches at the top and the bottom."""
    figure = plots[0].axes.figure
    width, height = np.divide(figure.bbox.size, figure.dpi)
    left, below, right, above = _MARGINS
    cell_x, cell_y = width / columns, (height - top - bottom) / math.ceil(len(plots) / columns)
    side = max(min(cell_x - left - right, cell_y - below - above), 0.2)
    for index, plot in enumerate(plots):
        row, column = divmod(index, columns)
        x = column * cell_x + (cell_x - side + left - right) / 2
        y = height - top - (row + 1) * cell_y + (cell_y - side + below - above) / 2
        plot.axes.set_position((x / width, y / height, side / width, side / height))


def add_plot(figure: Figure) -> Plot:
    return Plot(figure.add_axes((0, 0, 1, 1)))


def residue_figure(result: Result, row: int, views: Sequence[View], windows: Sequence[Window | None] = ()) -> Figure:
    """The views under a heading that gives the verdict and its reason."""
    columns = len(views) if len(views) <= 3 else math.ceil(math.sqrt(len(views) * 1.6))
    cell = 4.6 if len(views) <= 3 else 2.3
    width = max(cell * columns, 5.2)
    (record,) = result.records([row])
    reason, key = (textwrap.wrap(text, int(width * 15)) for text in (with_symbols(remark(record)), KEY))
    top, bottom = 0.4 + 0.16 * len(reason), 0.1 + 0.14 * len(key)
    height = cell * math.ceil(len(views) / columns) + top + bottom
    figure = Figure((width, height), facecolor="white")
    name = printable(Path(result.source).name)
    heading = f"{name}  {result.label(row)}: {verdict(record['category'], record['borderline'])}"
    for text, y, style in (
        (heading, height - 0.1, {"size": 11, "weight": "bold"}),
        ("\n".join(reason), height - 0.34, {"size": FONT_SIZE}),
        ("\n".join(key), bottom, {"size": FONT_SIZE - 1, "alpha": 0.75}),
    ):
        figure.text(0.12 / width, y / height, text, style, va="top", color=INK, parse_math=False)
    plots = [add_plot(figure) for _ in views]
    arrange(plots, columns, top, bottom)
    for plot, view, window in zip(plots, views, windows or [None] * len(views), strict=True):
        plot.show(Field(result, row, view), window)
    return figure


def save_residue(result: Result, row: int, path: PathLike, choice: str = "why", conditional: bool = False) -> None:
    save_figure(residue_figure(result, row, choose_views(result, row, choice, conditional)), path)


def save_figure(figure: Figure, path: PathLike) -> None:
    form = suffix_of(path)[1:]
    if form not in IMAGE_FORMATS:
        raise PhisicalError(f"cannot tell the format of {path}: end its name in .png, .svg or .pdf")
    with writing(path) as file:
        figure.savefig(file, format=form, dpi=150 if figure.get_figwidth() < 15 else 110)
