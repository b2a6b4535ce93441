"""The colours of the viewers, plots and reports.

Problems are warm and saturated and the rest cool and calm. The categories differ in lightness as well as in hue, so
they stay apart under each kind of colour blindness, on black and on white.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .errors import PhisicalError
from .verdicts import CATEGORIES, FAVORED_FROM, OUTLIER_BELOW, UNSCORED, categorise

MODES = ("category", "compression", "mistakes", "ensemble")

CATEGORY_COLORS = dict(zip(CATEGORIES, ("#e8390e", "#ffc933", "#8fb4d9", "#656667"), strict=True))
# The continuous scale passes through the categories' colours. Bits beyond its ends get the colour of the end.
SCALE = {-8.0: "#a3123a", -4.0: "#e8390e", -2.0: "#ff9a1f", 0.0: "#f7e6a1", 2.0: "#b5cde3", 4.0: "#6f9fd0"}
# From 0 to 1, for the chance of a mistake.
CHANCE_SCALE = {0.0: "#c4d3e0", 0.25: "#f3c1e6", 0.5: "#ff5fd9", 1.0: "#c4009a"}

# From 0 to 1, for the share of frames in which a residue is an outlier or a named mistake.
SHARE_SCALE = {0.0: "#8fb4d9", 0.05: "#f7e6a1", 0.25: "#ffc933", 0.5: "#f57a1c", 1.0: "#c81e1e"}
_SCALES = {"compression": SCALE, "mistakes": CHANCE_SCALE, "ensemble": SHARE_SCALE}

# Markers, with radii in Å. A named mistake gets a halo, which is seen from afar and seen through at close range.
MISTAKE_COLOR, HALO_COLOR, HALO_RADIUS = "#ff2bd1", "#ff47dda6", 1.8
# A borderline residue gets a bead beside its CA: by `FullResult.borderline`, the larger one at the outlier line.
MARKER_COLOR, MARKER_RADII, MARKER_OFFSET = "#8f6bd6", np.array([0.0, 0.3, 0.42]), 1.3
GHOST_COLOR, GHOST_RADIUS = "#2ee6b8", 0.14
FORMER_COLOR = "#b9773f"  # the ghost of what a mend has changed
DASH_COLOR, DASH_RADIUS = "#f0a81e", 0.06  # a hydrogen bond as built; those of a ghost have its colour
CLASH_COLOR, CLASH_RADIUS = "#ff4f9a", 0.09
# A close-up is coloured by element, and not by verdict, or an outlier's carbon would look like an oxygen. These are the
# carbons of the residue in focus, of its neighbours and of symmetry mates; and other elements, by atomic number.
FOCUS_COLOR, NEIGHBOUR_COLOR, MATE_COLOR = "#dcc291", "#a4a8ad", "#b88cf0"
ELEMENT_COLORS = {7: "#3050f8", 8: "#ff0d0d", 15: "#ff8000", 16: "#e6d72a", 34: "#ffa100"}
FOCUS_RADIUS, NEIGHBOUR_RADIUS, HAIR_RADIUS = 0.2, 0.07, 0.015  # of sticks; the last, of a neighbour in front
EXCHANGE_RADIUS = 0.3  # of a ghost whose atoms only exchange their places
MESH_COLOR, DIFFERENCE_COLORS = "#4678d2", {1: "#35c44a", -1: "#e83b3b"}


def rgb(color: str) -> tuple[int, ...]:
    return rgba(color)[:3]


def rgba(color: str) -> tuple[int, ...]:
    """Of "#rrggbb" or "#rrggbbaa"."""
    return (*bytes.fromhex(color[1:]), 255)[:4]


def _blended(scale: dict[float, str], levels: NDArray) -> NDArray:
    return np.transpose([np.interp(levels, list(scale), part) for part in np.transpose([*map(rgb, scale.values())])])


_LEVELS = {
    "compression": np.arange(4 * min(SCALE), 4 * max(SCALE) + 1) / 4,
    **dict.fromkeys(("mistakes", "ensemble"), np.linspace(0, 1, 21)),
}
_FIRST_SHADE = dict(zip(_LEVELS, np.cumsum([len(CATEGORIES), *map(len, _LEVELS.values())]).tolist(), strict=False))
# Every colour that an atom can be given, shape (shades, 3): the categories, then each scale.
SHADES = np.vstack(
    [[*map(rgb, CATEGORY_COLORS.values())], *(_blended(_SCALES[mode], levels) for mode, levels in _LEVELS.items())]
).astype(np.uint8)


def parse_mode(text: str) -> str:
    """A mode, or the start of just one."""
    matches = [mode for mode in MODES if mode.startswith(str(text).strip().lower())]
    if len(matches) != 1:
        raise PhisicalError(f"unknown mode {text!r}: use {' or '.join(MODES)}")
    return matches[0]


def shades(values: NDArray, mode: str) -> NDArray:
    """The index into `SHADES` of each value: bits, a chance or a share of frames, as the mode says."""
    if mode == "category":
        return categorise(values)
    level = np.searchsorted((_LEVELS[mode][1:] + _LEVELS[mode][:-1]) / 2, values)
    if mode == "ensemble":  # one frame in a thousand is not none
        level = np.maximum(level, values > 0)
    return np.where(np.isnan(values), UNSCORED, _FIRST_SHADE[mode] + level)


def legend(mode: str) -> list[tuple[str, str]]:
    """Each colour with its meaning."""
    if mode == "category":
        return [(color, name) for name, color in CATEGORY_COLORS.items()]
    if mode == "compression":
        return [(color, f"{bits:g}") for bits, color in SCALE.items()]
    return [(color, f"{chance:.0%}") for chance, color in _SCALES[mode].items()]


class Key(NamedTuple):
    """A whole legend, fit for a figure. Each entry is a colour and its meaning."""

    title: str
    colors: tuple[tuple[str, str], ...]
    blended: int  # so many of the first colours are the stops of a continuous scale
    markers: tuple[tuple[str, str], ...] = ((HALO_COLOR, "likely mistake"), (MARKER_COLOR, "borderline"))

    @property
    def caption(self) -> str:
        """For a key that has room only for the texts of `legend`."""
        limits = f"{self.title}: limits {OUTLIER_BELOW:g} and {FAVORED_FROM:g} bits".replace("-", "−")
        return self.title if self.blended else limits


def key(mode: str) -> Key:
    low, high = (f"{bits:g}".replace("-", "−") for bits in (OUTLIER_BELOW, FAVORED_FROM))
    if mode == "category":
        limits = f", below {low} bits", f", {low} to {high}", f", from {high}", ""
        entries = ((color, name + limit) for (color, name), limit in zip(legend(mode), limits, strict=True))
        return Key("Conformation", tuple(entries), 0)
    titles = {
        "compression": "Compression, bits",
        "mistakes": "Chance of a mistake",
        "ensemble": "Frames with a problem",
    }
    stops = [(color, text.replace("-", "−")) for color, text in legend(mode)]
    if mode == "compression":
        names = {low: f"{low}: outlier below", high: f"{high}: favored above"}
        stops = [(color, names.get(text, text)) for color, text in stops]
    return Key(titles[mode], (*stops[::-1], (CATEGORY_COLORS["unscored"], "unscored")), len(stops))


def legend_text(mode: str) -> str:
    colors = {
        "category": f"red outlier (below {OUTLIER_BELOW:g} bits), yellow allowed, blue favored (from {FAVORED_FROM:g})",
        "compression": f"red at {OUTLIER_BELOW:g} bits, pale yellow at {FAVORED_FROM:g}, blue at {max(SCALE):g}",
        "mistakes": "the chance of a mistake, from pale blue through pink to magenta (from 1 in 2)",
        "ensemble": "the share of frames with an outlier or a mistake, from blue (none) through yellow to red (all)",
    }
    return f"{colors[mode]}, grey unscored; magenta halos: named mistakes; violet beads: borderline"
