"""Where a peptide's C=O is likely to point, and where it does: a rose, seen along the line from CA to CA."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patches import Circle
from numpy.typing import ArrayLike, NDArray

from ..kinds import PEPTIDE, Directions
from ..mistakes import NAMED_FROM
from ..palette import MISTAKE_COLOR
from ..result import FullResult
from ..verdicts import View
from ..wording import chance_text, printable
from .field import Window
from .plot import FONT_SIZE, INK, add_caption, add_text, add_title
from .views import CARBONYL, has_carbonyl

KEY = (
    "The rose shows where the CA trace expects the C=O, with the probability as a petal's area: "
    "blue for a trans peptide, amber for a cis one. The stick is the C=O as built."
)
_COLORS = {"trans": "#5b9bd9", "cis": "#f0a830"}
_RIM = 1.12  # the longest petal is 1
_WORTH_NAMING = 0.05  # the probability of an isomer


@dataclass(frozen=True, eq=False)
class Carbonyl:
    """The peptide before one residue."""

    result: FullResult
    row: int
    view: View = CARBONYL

    @cached_property
    def directions(self) -> Directions:
        return self.result.peptide_directions([self.row])

    @property
    def drawable(self) -> bool:
        return has_carbonyl(self.result, self.row)

    @property
    def chance(self) -> float:
        return self.result.chance_of(PEPTIDE.name, self.row)

    @cached_property
    def ends(self) -> list[str]:
        """The residues on either side, such as "Gly 87"."""
        labels = self.result.labels(np.array([self.result.layout.bonded_rows(self.row)[0], self.row]))
        return [printable(f"{label.residue.capitalize()} {label.number}{label.icode}") for label in labels]


def on_rose(degrees: ArrayLike, radius: ArrayLike) -> NDArray:
    """Points (..., 2). Seen along its axis, a right-handed turn is clockwise; 0 is at the top."""
    radians = np.radians(degrees)
    return np.stack([radius * np.sin(radians), radius * np.cos(radians)], axis=-1)


class CarbonylPlot:
    """Has the methods of `Plot`, but no window to zoom."""

    window = None
    widest = 1.0

    def __init__(self, axes: Axes, ink: str = INK) -> None:
        self.axes = axes
        axes.set(xlim=(-_RIM, _RIM), ylim=(-_RIM, _RIM), autoscale_on=False)
        axes.set_axis_off()
        axes.set_title("", y=1)
        axes.add_artist(Circle((0, 0), _RIM, facecolor="white", edgecolor=INK, lw=0.8, clip_on=False, zorder=0))
        spokes = on_rose(np.arange(0, 360, 30)[:, None], np.array([0, _RIM]))
        axes.add_collection(LineCollection(list(spokes), colors="#e1e5e9", linewidths=0.6, zorder=1), False)
        self._petals = PolyCollection([], edgecolors="white", linewidths=0.4, zorder=2)
        axes.add_collection(self._petals, False)
        self.title, self._caption = add_title(axes, ink), add_caption(axes, ink, -13)
        (self._bond,) = axes.plot([], [], "-o", color=INK, lw=2.6, ms=5, zorder=4)
        (self._oxygen,) = axes.plot([], [], "o", ms=13, mec=INK, mew=1.1, zorder=5)
        words: dict[str, Any] = {"size": FONT_SIZE - 0.5, "ha": "center", "va": "center", "zorder": 6}
        self._letter = axes.text(0, 0, "O", color="white", weight="bold", **words)
        box = {"facecolor": "white", "alpha": 0.8, "lw": 0, "pad": 1}
        self._built, self._likeliest = (axes.text(0, 0, "", color=INK, bbox=box, **words) for _ in range(2))
        self._isomers = {
            name: add_text(axes, _COLORS[name], (x, 0), (shift, -2), ha=side, weight="bold")
            for name, x, shift, side in (("trans", 0, -6, "left"), ("cis", 1, 4, "right"))
        }

    @property
    def moving_parts(self) -> list[Artist]:
        return [self._bond, self._oxygen, self._letter, self._built]

    def show(self, field: Carbonyl, window: Window | None = None) -> None:
        self.field, directions = field, field.directions
        shares = {"trans": directions.trans[0], "cis": directions.cis[0]}
        total = shares["trans"] + shares["cis"]
        half_bin = 180 / len(directions.angles)
        arcs = directions.angles[:, None] + half_bin * np.array([0, -1, 0, 1])
        # The cis share lies over the middle of each petal.
        radii = np.sqrt(np.concatenate([total, shares["cis"]]) / total.max())[:, None] * [0, 1, 1, 1]
        self._petals.set_verts(list(on_rose(np.vstack([arcs, arcs]), radii)))
        self._petals.set_facecolor(np.repeat(list(_COLORS.values()), len(total)).tolist())
        for name, text in self._isomers.items():
            share = float(shares[name].sum())
            text.set(text=f"{name}\n{chance_text(share)}", visible=share >= _WORTH_NAMING)

        (likeliest,) = directions.likeliest(np.array([shares["cis"].sum() > 0.5]))
        turn = abs((likeliest - directions.present[0] + 180) % 360 - 180)
        self._likeliest.set(text=f"{turn:.0f}° away", position=on_rose(likeliest, 0.62), visible=turn >= 60)
        self._caption.set_text(f"seen from {field.ends[0]} to {field.ends[1]}")
        self.place(field)

    def refit(self) -> None:
        """Nothing in it depends on its size."""

    def place(self, field: Carbonyl) -> None:
        """Turn the stick, and leave the petals as they are."""
        (angle,), (isomer,) = field.directions.present, field.result.columns(["isomer"], [field.row])["isomer"]
        oxygen = on_rose(angle, 0.86)
        self._bond.set_data(*np.transpose([(0, 0), oxygen]))
        self._oxygen.set_data(oxygen[:, None])
        self._oxygen.set_markerfacecolor(MISTAKE_COLOR if field.chance >= NAMED_FROM else "#5c6770")
        self._letter.set_position(oxygen - (0, 0.008))
        self._built.set(text="built" if isomer == "trans" else f"built {isomer}", position=on_rose(angle, 0.43))
        self.title.set_text(f"C=O: {chance_text(field.chance)} chance of a mistake")
