"""A whole structure: its φ/ψ plot, and bits along the sequence."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS
from ..palette import CATEGORY_COLORS
from ..result import Result
from ..structure import run_starts
from ..verdicts import ALLOWED, CATEGORIES, FAVORED, OUTLIER, OUTLIER_BELOW, UNSCORED, categorise
from ..wording import printable
from .field import BOUNDARIES, line_style
from .histograms import histogram
from .plot import FONT_SIZE, INK

_MOST_NAMED = 6
_FLOOR = -16  # bits: worse residues are drawn here


def overview_figure(result: Result) -> Figure:
    figure = Figure((12, 4.6), facecolor="white")
    figure.text(0.01, 0.975, printable(Path(result.source).name), size=11, weight="bold", va="top", parse_math=False)
    plot_backbone(result, figure.add_axes((0.055, 0.11, 0.3, 0.76)))
    plot_sequence(result, figure.add_axes((0.415, 0.11, 0.575, 0.76)))
    return figure


def plot_backbone(result: Result, axes: Axes) -> Axes:
    """φ against ψ over the training set, coloured by the `backbone` check, or by the user's query."""
    checks = list(result.criteria.checks)
    judged = "backbone" if "backbone" in checks else checks[0]
    counts = sum(histogram(result.criteria.models.folder, name, ("phi", "psi")) for name in AMINO_ACIDS)
    shade = np.log1p(counts).T
    axes.imshow(
        shade, cmap="Greys", vmax=2.6 * shade.max(), extent=(-180, 180, -180, 180), origin="lower", aspect="auto"
    )

    angles = result.angles(result.rows)
    shown = np.isfinite(angles["phi"] + angles["psi"])
    rows, phi, psi = result.rows[shown], angles["phi"][shown], angles["psi"][shown]
    bits = result.check_bits(judged)[rows]
    _dots(axes, phi, psi, categorise(bits), np.array(result.columns(["residue"], rows)["residue"], str) == "GLY")
    marks = range(-180, 181, 90)
    axes.set(xlim=(-180, 180), ylim=(-180, 180), xticks=marks, yticks=marks)
    _name_worst(result, axes, rows, bits, phi, psi)
    return _finish(axes, f"φ/ψ, coloured by {judged} (triangles: Gly; grey: training set)", "φ (°)", "ψ (°)")


def plot_sequence(result: Result, axes: Axes) -> Axes:
    """Each residue's bits, by its worst conformer."""
    rows = result.residue_rows
    bits, category, x = result.bits[rows], result.category[rows], np.arange(len(rows))
    y = np.where(category == UNSCORED, _FLOOR - 1.2, np.maximum(bits, _FLOOR))
    for level in BOUNDARIES:
        axes.axhline(level, color=line_style(level)[0], lw=1)
    _dots(axes, x, y, category, np.zeros(len(rows), bool))
    axes.set(xlim=(-0.01 * len(x) - 1, 1.01 * len(x)), ylim=(_FLOOR - 2.2, max(y.max(), 4) + 1))
    _name_worst(result, axes, rows, bits, x, y)

    model, segment, chain, number = map(
        np.array, result.columns(("model", "segment", "chain", "number"), rows).values()
    )
    starts = np.flatnonzero(run_starts(model, segment, chain))
    if len(starts) == 1:
        marks, names, label = x[:: max(len(x) // 10, 1)], number, "residue"
    else:
        axes.vlines(starts[1:] - 0.5, *axes.get_ylim(), color="#d0d4d8", lw=0.5, zorder=0)
        middles = (starts + np.append(starts[1:], len(x))) // 2
        marks = middles[run_starts(middles * 25 // len(x))]
        ensemble = model[0] != model[-1]
        names, label = (model, "model") if ensemble else (np.where(chain == "", segment, chain), "chain")
        marks = marks[run_starts(names[marks])] if ensemble else marks
    axes.set_xticks(marks, names[marks].astype(str), parse_math=False)
    axes.legend(
        loc="lower right", bbox_to_anchor=(1, 0.99), ncols=4, frameon=False, fontsize=FONT_SIZE, handletextpad=0
    )
    return _finish(axes, "Bits along the sequence", label, f"bits (cut off at −{-_FLOOR})")


def _dots(axes: Axes, x: NDArray, y: NDArray, category: NDArray, triangle: NDArray) -> None:
    size = 4.5 if len(x) < 2000 else 2.5
    for index in (UNSCORED, FAVORED, ALLOWED, OUTLIER):
        name = CATEGORIES[index]
        for marker, chosen in (("o", (category == index) & ~triangle), ("^", (category == index) & triangle)):
            if chosen.any():
                edge, width = (INK, 0.3) if index < FAVORED else ("#4f7ba6", 0.2)
                axes.plot(
                    x[chosen], y[chosen], marker, ms=size, c=CATEGORY_COLORS[name], mec=edge, mew=width, label=name
                )


def _name_worst(result: Result, axes: Axes, rows: NDArray, bits: NDArray, x: NDArray, y: NDArray) -> None:
    """Name the worst outliers, leaving out those whose names would collide."""
    places = axes.transLimits.transform(np.column_stack([x, y]))
    named: list[int] = []
    for index in np.argsort(bits)[: 4 * _MOST_NAMED].tolist():
        crowded = any((np.abs(places[index] - places[other]) < (0.25, 0.05)).all() for other in named)
        if bits[index] < OUTLIER_BELOW and len(named) < _MOST_NAMED and not crowded:
            named.append(index)
            side = -1 if places[index][0] > 0.6 else 1
            axes.annotate(
                str(result.label(rows[index])), (x[index], y[index]), (5 * side, 3), textcoords="offset points",
                ha="left" if side > 0 else "right", size=FONT_SIZE - 1.5, parse_math=False,
                bbox={"facecolor": "white", "alpha": 0.75, "pad": 0.5, "linewidth": 0},
            )  # fmt: skip


def _finish(axes: Axes, title: str, x_label: str, y_label: str) -> Axes:
    axes.set_title(title, size=FONT_SIZE, loc="left")
    axes.set_xlabel(x_label, size=FONT_SIZE)
    axes.set_ylabel(y_label, size=FONT_SIZE)
    axes.tick_params(labelsize=FONT_SIZE - 1)
    return axes
