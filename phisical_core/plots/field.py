"""The numbers behind a plot, whatever draws it."""

import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from contourpy import contour_generator
from numpy.typing import NDArray

from ..chemistry import SYMBOLS, periods_of, terms_of
from ..errors import PhisicalError
from ..geometry import wrap
from ..mixtures import Angles, Model, landscape
from ..palette import CATEGORY_COLORS
from ..result import FullResult
from ..verdicts import CATEGORIES, FAVORED_FROM, OUTLIER_BELOW, View, categorise, shown_bits, staggered_terms
from .views import known_terms

# The range of each plotted term, in degrees. It may run past ±180°: the plot wraps round.
Window = list[tuple[float, float]]

LEVELS = range(-5, 6)
BOUNDARIES = (int(OUTLIER_BELOW), int(FAVORED_FROM))
OUTLIER_LINE, FAVORED_LINE = CATEGORY_COLORS["outlier"], "#e09a00"
BITS_SHOWN = (-16, 8)  # on a curve, unless the residue lies beyond


def line_style(level: float) -> tuple[str, float]:
    """The colour and width, in points, of a contour."""
    if level in BOUNDARIES:
        return (OUTLIER_LINE if level < 0 else FAVORED_LINE), 1.6
    return ("#d9a596" if level < 0 else "#3d4852"), 0.5


def _ticks(low: float, high: float, most: int, circular: bool) -> dict[float, str]:
    spacings = (1, 2, 5, 10, 15, 30, 60, 90, 120) if circular else (4, 8, 16, 64, 256)
    spacing = next((each for each in spacings if (high - low) / each <= most), spacings[-1])
    return {
        place: f"{(wrap(place) if circular else place) + 0:g}".replace("-", "−")
        for place in _multiples(spacing, low, high).tolist()
    }


def _multiples(spacing: float, low: float, high: float) -> NDArray:
    return np.arange(np.ceil(low / spacing), np.floor(high / spacing) + 1) * spacing


def shown_angles(result: FullResult, rows: NDArray) -> dict[str, NDArray]:
    """`Result.angles` of rows of one type, but of a 180° term's two equal values, the one that the row reports."""
    angles, model = result.angles(rows), result.model(rows[0])
    sign = np.where(result.is_mirrored(rows), -1, 1)
    folded = [term for term, period in zip(model.terms, model.periods, strict=True) if period == 180]
    for term, reported in result.columns(folded, rows).items():
        other = np.abs(wrap(sign * np.array(reported, float) - angles[term])) > 90
        angles[term] = np.where(other, wrap(angles[term] + 180), angles[term])
    return angles


@dataclass(frozen=True, eq=False)
class Field:
    """A view of one residue."""

    result: FullResult
    row: int
    view: View

    @cached_property
    def angles(self) -> dict[str, float]:
        return {name: float(value) for name, (value,) in shown_angles(self.result, np.array([self.row])).items()}

    @property
    def model(self) -> Model:
        return self.result.model(self.row)

    @cached_property
    def bits(self) -> float:
        """The residue's own compression under the view's query: a check's is the very number in the verdict."""
        scores = self.result.scores(self.row)
        return scores[self.view.title].bits if self.view.title in scores else float(self.compression(self.angles))

    def compression(self, angles: Angles) -> Any:
        return self.model.compression(angles, self.view.query) + self.view.allowance

    @property
    def drawable(self) -> bool:
        """False once an edit has torn the residue, or one of the plotted torsions."""
        return set(self.view.terms) <= set(known_terms(self.result, self.row))

    @property
    def title(self) -> str:
        mirrored = ", mirrored to L" * bool(self.result.is_mirrored(self.row))
        return f"{self.view.title}{mirrored}: {shown_bits(self.bits)} bits".replace("-", "−")

    @property
    def color(self) -> str:
        return CATEGORY_COLORS[CATEGORIES[categorise(self.bits)]]

    @property
    def counts(self) -> NDArray:
        return histogram(self.result.criteria.models.folder, self.model.residue, self.view.terms)

    @property
    def axis_labels(self) -> list[str]:
        return [*(f"{SYMBOLS[term]} (°)" for term in self.view.terms), "bits"][:2]

    def ticks(self, limits: Window, most: int) -> list[dict[float, str]]:
        """Round values along x and y with their labels, which for angles lie between ±180°."""
        angle = [axis < len(self.view.terms) for axis in range(2)]
        return [_ticks(*span, most if is_angle else 8, is_angle) for span, is_angle in zip(limits, angle, strict=True)]

    def home(self) -> Window:
        """The window in which no peak is cut in two."""
        return [self._home(term) for term in self.view.terms]

    def _home(self, term: str) -> tuple[float, float]:
        if term in ("omega", "chi5"):
            return -90, 270
        if self.model.residue == "PRO" and term.startswith("chi") and abs(self.angles[term]) < 55:
            return -60, 60
        if term in staggered_terms(self.model.residue) or term == "chi4":
            return 0, 360
        return -180, 180

    def point(self, window: Window) -> NDArray:
        """The residue's place, in the turn that the window shows."""
        middle = np.mean(window, axis=1)
        return middle + wrap(np.array([self.angles[term] for term in self.view.terms]) - middle)

    def segment(self, window: Window) -> NDArray:
        """The two ends of the perturbation, shape (2, plotted terms): ± step along the unit gradient, as projected."""
        slopes = self.model.gradient(self.angles, self.view.query)
        length = np.sqrt(np.nansum(np.square(list(slopes.values())))) or 1.0
        move = self.result.criteria.step * np.array([slopes[term] for term in self.view.terms]) / length
        return self.point(window) + np.array([-move, move])

    def grid(self, window: Window, size: int) -> tuple[list[NDArray], NDArray]:
        """The axes and the bits. Grid lines pass through the residue, so it lies on the right side of each contour."""
        axes = [
            np.union1d(np.linspace(low, high, size), np.clip(own, low, high))
            for (low, high), own in zip(window, self.point(window), strict=True)
        ]
        bits = landscape(self.model, self.view.query, self.angles, dict(zip(self.view.terms, axes, strict=True)))
        return axes, bits + self.view.allowance

    def contours(self, window: Window, size: int, levels: Iterable[int] = LEVELS) -> dict[int, list[NDArray]]:
        """The lines, each of shape (points, 2), at each level."""
        (x, y), bits = self.grid(window, size)
        generator = contour_generator(x, y, bits.T, line_type="Separate")
        return {level: generator.lines(level) for level in levels}  # type: ignore[misc]

    def arrows(self, window: Window, spacing: float) -> tuple[NDArray, NDArray]:
        """Places (2, n) at the multiples of `spacing` where the density is not negligible, and the gradient there."""
        axes = [_multiples(spacing, low, high) for low, high in window]
        places = np.array(np.meshgrid(*axes)).reshape(2, -1)
        angles = {**self.angles, **dict(zip(self.view.terms, places, strict=True))}
        slopes = self.model.gradient(angles, self.view.query)
        shown = self.compression(angles) > min(LEVELS[0], self.bits) - 2
        return places[:, shown], np.array([slopes[term][shown] for term in self.view.terms])


def histogram(folder: Path, amino_acid: str, terms: tuple[str, ...]) -> NDArray:
    """The training set's counts, which lie beside the models: in equal bins from -180°, an axis to a term.

    A 180° term's counts are shared between its two names.
    """
    path = folder / f"{amino_acid}.npz"
    try:
        status = path.stat()
        return _read_histogram(path, (status.st_ino, status.st_mtime_ns, status.st_size), amino_acid, terms)
    except (OSError, KeyError, ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        raise PhisicalError(f"{path}: the histograms are missing or damaged") from None


@lru_cache(maxsize=128)
def _read_histogram(path: Path, stamp: tuple[int, ...], amino_acid: str, terms: tuple[str, ...]) -> NDArray:
    """`stamp` is only for the cache, which must miss once training has replaced the file."""
    with np.load(path) as archive:
        counts = archive[",".join(terms)].astype(np.float32)
    for axis, term in enumerate(terms):
        if periods_of(amino_acid)[terms_of(amino_acid).index(term)] == 180:
            counts += np.roll(counts, counts.shape[axis] // 2, axis)
    return counts


def cut(counts: NDArray, window: Window) -> tuple[NDArray, list[NDArray]]:
    """The bins that cover a window, wrapping round, and their edges along each axis."""
    width = 360 / len(counts)
    edges = [np.arange(np.floor(low / width), np.ceil(high / width) + 1) for low, high in window]
    bins = [(each[:-1].astype(int) + len(counts) // 2) % len(counts) for each in edges]
    return counts[np.ix_(*bins)], [each * width for each in edges]


def shading(counts: NDArray, most: float) -> NDArray:
    """A 2-D histogram as an RGB image, with y upwards from row 0: white where empty, then blue by the log count."""
    depth = np.where(counts > 0, 0.12 + 0.88 * np.log1p(counts) / np.log1p(max(most, 1)), 0).T[..., None]
    return (255 - depth * np.array([215, 135, 55], np.float32)).astype(np.uint8)
