"""The numbers behind a structure's two overview plots, for a figure or a page to draw."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS
from ..kinds import PEPTIDE
from ..result import FullResult
from ..structure import run_starts
from ..verdicts import OUTLIER, UNSCORED, categorise
from ..wording import printable
from .field import BOUNDARIES, Window, histogram

NAME_SIZE = 0.029  # of the font that names the worst dots, in heights of the chart
MOST_RINGS = 100  # of the most urgent: a ribosome's thousands would hide every dot

_FLOOR = -16  # bits: worse residues are drawn here
_MOST_NAMED = 6
_MOST_TICKS = 16
_CLEARANCE = 0.018  # between a name and the centre of any dot, in heights of the chart
_LETTER_WIDTH = 0.66  # of capitals and digits, at the most, in font sizes
# Where to try a name, the nearest first: unit vectors, and the length of its leader line.
_TURNS = np.radians(np.arange(0, 360, 30))
_DIRECTIONS = np.tile(np.column_stack([np.cos(_TURNS), np.sin(_TURNS)]), (4, 1))
_REACHES = np.repeat([0.04, 0.07, 0.11, 0.16], len(_TURNS))


class Name(NamedTuple):
    """A label in empty space, with a line to its dot. Places are in the chart's own data."""

    text: str
    dot: tuple[float, float]
    line_end: tuple[float, float]
    centre: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Chart:
    """One dot to a row."""

    title: str
    key: str  # what the shapes and the background mean
    axis_labels: tuple[str, str]
    limits: Window
    ticks: list[dict[float, str]]
    aspect: float  # width over height
    rows: NDArray  # (n,)
    points: NDArray  # (n, 2)
    category: NDArray  # (n,) indices into `CATEGORIES`
    shape: NDArray  # (n,) 0 a circle, for most residues; 1 a triangle, for Gly; 2 a diamond, for a D-amino acid
    mistake: NDArray  # (n,) whether one is named, which earns the dot a ring
    urgency: NDArray  # (n,) the lowest get the rings
    background: NDArray | None = None  # an RGB image that fills the limits, with y upwards from row 0
    levels: tuple[int, ...] = ()  # horizontal lines, in bits
    dividers: list[float] = field(default_factory=list)  # vertical lines
    names: list[Name] = field(default_factory=list)

    @property
    def ringed(self) -> NDArray:
        """The indices of the dots that have earned a ring, the most urgent first. `MOST_RINGS` are drawn."""
        named = np.flatnonzero(self.mistake)
        return named[np.argsort(self.urgency[named], kind="stable")]


def backbone_chart(result: FullResult) -> Chart:
    """φ against ψ over the training set, coloured by the `backbone` check, or by the user's query."""
    judged = "backbone" if "backbone" in result.criteria.checks else next(iter(result.criteria.checks))
    angles = result.angles(result.rows)
    shown = np.isfinite(angles["phi"] + angles["psi"])
    rows, points = result.rows[shown], np.column_stack([angles["phi"], angles["psi"]])[shown]
    bits = result.check_bits(judged)[rows]
    glycine = np.array(result.columns(["residue"], rows)["residue"], str) == "GLY"
    shape = np.where(result.is_mirrored(rows), 2, glycine)

    depth = np.log1p(sum(histogram(result.criteria.models.folder, name, ("phi", "psi")) for name in AMINO_ACIDS)).T
    key = ["Shading: the training set."] + ["Triangles: Gly."] * (1 in shape)
    wrong_peptide = result.chances.named_as(PEPTIDE.name)[rows]
    key += _rings_key("named peptides", wrong_peptide)
    key += ["Diamonds: D-residues, mirrored to (−φ,\N{NO-BREAK SPACE}−ψ), where they are scored."] * (2 in shape)
    chart = Chart(
        title=f"φ/ψ, coloured by {'the query' if result.criteria.query else 'the backbone check'}",
        key=" ".join(key),
        axis_labels=("φ (°)", "ψ (°)"),
        limits=[(-180, 180)] * 2,
        ticks=[_numbered(range(-180, 181, 90))] * 2,
        aspect=1.0,
        rows=rows,
        points=points,
        category=categorise(bits),
        shape=shape,
        mistake=wrong_peptide,
        urgency=result.urgency[rows],
        background=np.repeat((255 - 80 * depth / max(depth.max(), 1)).astype(np.uint8)[..., None], 3, axis=2),
    )
    return _with_names(chart, result, bits)


def sequence_chart(result: FullResult) -> Chart:
    """Each residue's bits, by its worst conformer. The models of an ensemble lie one above another."""
    rows = result.residue_rows
    places: dict = {}
    x = np.array([places.setdefault(residue, len(places)) for residue in result.keys(rows)])
    bits, category = result.bits[rows], result.category[rows]
    y = np.where(category == UNSCORED, _FLOOR - 1.2, np.maximum(bits, _FLOOR))
    top = max(float(y.max()), 4) + 1

    segment, chain, number, _ = map(np.array, zip(*places, strict=True))
    starts = np.flatnonzero(run_starts(segment, chain))
    if len(starts) == 1:
        spacing = next((each for each in (1, 2, 5, 10, 20, 50, 100, 200) if len(places) <= 12 * each), 500)
        marks, names, label = np.flatnonzero(number % spacing == 0), number, "residue"
    else:
        marks = (starts + np.append(starts[1:], len(places))) // 2
        names, label = np.where(chain == "", segment, chain), "chain"
    ticks: dict[float, str] = {}
    for mark in marks.tolist():
        if mark - max(ticks, default=-np.inf) >= len(places) / _MOST_TICKS:
            ticks[mark] = printable(str(names[mark]))[:6]

    key = _rings_key("named mistakes", result.named[rows])
    key += [f"Worse residues are drawn at −{-_FLOOR}."] * bool((bits < _FLOOR).any())
    key += ["Grey: unscored."] * (UNSCORED in category) + ["Each model has its own dot."] * (len(rows) > len(places))
    chart = Chart(
        title="Bits along the sequence",
        key=" ".join(key),
        axis_labels=(label, "bits"),
        limits=[(-0.01 * len(places) - 1, 1.01 * len(places)), (_FLOOR - 2.2, top)],
        ticks=[ticks, _numbered(range(_FLOOR, int(top) + 1, 4))],
        aspect=1.9,
        rows=rows,
        points=np.column_stack([x, y]),
        category=category,
        shape=np.zeros(len(rows), int),
        mistake=result.named[rows],
        urgency=result.urgency[rows],
        levels=BOUNDARIES,
        dividers=(starts[1:] - 0.5).tolist(),
    )
    return _with_names(chart, result, bits)


def _rings_key(what: str, named: NDArray) -> list[str]:
    return [f"Rings: {f'the {MOST_RINGS} most urgent ' * bool(named.sum() > MOST_RINGS)}{what}."] * bool(named.any())


def _numbered(places: range) -> dict[float, str]:
    return {place: str(place).replace("-", "−") for place in places}


def _with_names(chart: Chart, result: FullResult, bits: NDArray) -> Chart:
    """Name the worst outliers, each only where neither its name nor its line touches another dot or name."""
    origin, extent = np.array(chart.limits)[:, 0], np.array([chart.aspect, 1.0])
    scale = extent / np.ptp(chart.limits, axis=1)
    dots = (chart.points - origin) * scale
    taken, names = np.empty((0, 2)), dict[str, Name]()
    worst = np.argsort(bits, kind="stable")
    worst = worst[~result.unconfident[chart.rows[worst]]][: 5 * _MOST_NAMED]
    for index in worst[chart.category[worst] == OUTLIER].tolist():
        text, dot = printable(str(result.label(chart.rows[index]))), dots[index]
        half = np.array([len(text) * _LETTER_WIDTH, 1]) * NAME_SIZE / 2
        others = np.vstack([np.delete(dots, index, axis=0), taken])
        if text not in names and (place := _free_place(dot, half, others, extent)):
            end, centre = place
            names[text] = Name(text, *(tuple((each / scale + origin).tolist()) for each in (dot, end, centre)))
            # Later names avoid this one as they would a string of dots.
            edges = [np.linspace(centre - half * (1, side), centre + half * (1, -side), 24) for side in (1, -1)]
            taken = np.vstack([taken, np.linspace(dot, end, 8), *edges])
        if len(names) == _MOST_NAMED:
            break
    return replace(chart, names=list(names.values()))


def _free_place(dot: NDArray, half: NDArray, others: NDArray, extent: NDArray) -> tuple[NDArray, NDArray] | None:
    """The end of the shortest clear line from a dot, and the centre of a clear box of this half size beyond it."""
    others = others[(np.abs(others - dot) < _REACHES[-1] + 2 * half + _CLEARANCE).all(axis=1)]
    if (np.hypot(*(others - dot).T) < _CLEARANCE / 2).any():
        return None  # no line could tell the two apart
    for direction, reach in zip(_DIRECTIONS, _REACHES, strict=True):
        end = dot + reach * direction
        centre = end + half * np.sign(direction.round(1))
        if (centre < half + _CLEARANCE / 2).any() or (centre + half + _CLEARANCE / 2 > extent).any():
            continue
        along = ((others - dot) @ direction).clip(_CLEARANCE, reach)
        crossed = np.hypot(*(dot + along[:, None] * direction - others).T) < 0.75 * _CLEARANCE
        if not crossed.any() and not (np.abs(others - centre) < half + _CLEARANCE).all(axis=1).any():
            return end, centre
    return None
