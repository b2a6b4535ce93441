"""The colours of the viewers, plots and reports.

Problems are warm and saturated and the rest cool and calm. The categories differ in lightness as well as in hue, so
they stay apart under each kind of colour blindness, on black and on white.
"""

import numpy as np
from numpy.typing import NDArray

from .errors import PhisicalError
from .verdicts import CATEGORIES, FAVORED_FROM, OUTLIER_BELOW, UNSCORED, categorise

MODES = ("category", "compression", "mistakes")

CATEGORY_COLORS = dict(zip(CATEGORIES, ("#e8390e", "#ffc933", "#8fb4d9", "#656667"), strict=True))
# The continuous scale passes through the categories' colours. Bits beyond its ends get the colour of the end.
SCALE = {-8.0: "#a3123a", -4.0: "#e8390e", -2.0: "#ff9a1f", 0.0: "#f7e6a1", 2.0: "#b5cde3", 4.0: "#6f9fd0"}
# From 0 to 1, for the chance of a mistake.
CHANCE_SCALE = {0.0: "#c4d3e0", 0.25: "#f3c1e6", 0.5: "#ff5fd9", 1.0: "#c4009a"}

# Markers, with radii in Å. A named mistake gets a halo, which is seen from afar and seen through at close range.
MISTAKE_COLOR, HALO_COLOR, HALO_RADIUS = "#ff2bd1", "#ff2bd166", 2.1
# A borderline residue gets a bead beside its CA: by `Result.borderline`, the larger one at the outlier line.
MARKER_COLOR, MARKER_RADII, MARKER_OFFSET = "#a98bdd", np.array([0.0, 0.3, 0.45]), 1.3
GHOST_COLOR, GHOST_RADIUS = "#2ee6b8", 0.14
# The residue in focus and its neighbours: the radii of their sticks, and the colours of N, O and S by atomic number.
FOCUS_RADIUS, NEIGHBOUR_RADIUS = 0.2, 0.07
ELEMENT_COLORS = {7: "#3050f8", 8: "#ff0d0d", 16: "#e6d72a"}
MESH_COLOR, DIFFERENCE_COLORS = "#5b8fe6", {1: "#35c44a", -1: "#e83b3b"}


def rgb(color: str) -> tuple[int, ...]:
    return rgba(color)[:3]


def rgba(color: str) -> tuple[int, ...]:
    """Of "#rrggbb" or "#rrggbbaa"."""
    return (*bytes.fromhex(color[1:]), 255)[:4]


def _blended(scale: dict[float, str], levels: NDArray) -> NDArray:
    return np.transpose([np.interp(levels, list(scale), part) for part in np.transpose([*map(rgb, scale.values())])])


_BIT_LEVELS = np.arange(4 * min(SCALE), 4 * max(SCALE) + 1) / 4
_CHANCE_LEVELS = np.linspace(0, 1, 21)
# Every colour that an atom can be given, shape (shades, 3): the categories, then each scale.
SHADES = np.vstack(
    [[*map(rgb, CATEGORY_COLORS.values())], _blended(SCALE, _BIT_LEVELS), _blended(CHANCE_SCALE, _CHANCE_LEVELS)]
).astype(np.uint8)


def parse_mode(text: str) -> str:
    """A mode, or the start of just one."""
    matches = [mode for mode in MODES if mode.startswith(str(text).strip().lower())]
    if len(matches) != 1:
        raise PhisicalError(f"unknown mode {text!r}: use {' or '.join(MODES)}")
    return matches[0]


def shades(values: NDArray, mode: str) -> NDArray:
    """The index into `SHADES` of each value: bits, or in the `mistakes` mode a chance."""
    if mode == "category":
        return categorise(values)
    levels, first = (_BIT_LEVELS, 0) if mode == "compression" else (_CHANCE_LEVELS, len(_BIT_LEVELS))
    level = np.searchsorted((levels[1:] + levels[:-1]) / 2, values)
    return np.where(np.isnan(values), UNSCORED, len(CATEGORIES) + first + level)


def legend(mode: str) -> list[tuple[str, str]]:
    """Each colour with its meaning."""
    if mode == "category":
        return [(color, name) for name, color in CATEGORY_COLORS.items()]
    if mode == "compression":
        return [(color, f"{bits:g}") for bits, color in SCALE.items()]
    return [(color, f"{chance:.0%}") for chance, color in CHANCE_SCALE.items()]


def legend_text(mode: str) -> str:
    colors = {
        "category": f"red outlier (below {OUTLIER_BELOW:g} bits), yellow allowed, blue favored (from {FAVORED_FROM:g})",
        "compression": f"red at {OUTLIER_BELOW:g} bits, pale yellow at {FAVORED_FROM:g}, blue at {max(SCALE):g}",
        "mistakes": "the chance of a mistake, from pale blue through pink to magenta (from 1 in 2)",
    }
    return f"{colors[mode]}, grey unscored; magenta halos: named mistakes; violet beads: borderline"
