"""The colours of the viewers, plots and reports.

Problems are warm and saturated and the rest cool and calm. The categories differ in lightness as well as in hue, so
they stay apart under each kind of colour blindness, on black and on white.
"""

import numpy as np
from numpy.typing import NDArray

from .errors import PhisicalError
from .verdicts import CATEGORIES, FAVORED_FROM, OUTLIER_BELOW, UNSCORED, categorise

MODES = ("category", "compression")

CATEGORY_COLORS = dict(zip(CATEGORIES, ("#e8390e", "#ffc933", "#8fb4d9", "#656667"), strict=True))
# The continuous scale passes through the categories' colours. Bits beyond its ends get the colour of the end.
SCALE = {-8.0: "#a3123a", -4.0: "#e8390e", -2.0: "#ff9a1f", 0.0: "#f7e6a1", 2.0: "#b5cde3", 4.0: "#6f9fd0"}
MARKER_COLOR = "#a64dff"
# In Å, by `Verdicts.borderline`: a flip across the outlier line gets the stronger marker.
MARKER_RADII = np.array([0.0, 0.5, 0.95])
GHOST_COLOR = "#2ee6b8"
GHOST_RADIUS = 0.14

_SHADES_PER_BIT = 4
_LEVELS = np.arange(min(SCALE) * _SHADES_PER_BIT, max(SCALE) * _SHADES_PER_BIT + 1) / _SHADES_PER_BIT


def rgb(color: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(color[1:]))


# Every colour that an atom can be given, shape (shades, 3): the categories, then the scale.
SHADES = np.vstack(
    [
        [rgb(color) for color in CATEGORY_COLORS.values()],
        np.transpose([np.interp(_LEVELS, list(SCALE), part) for part in np.transpose([*map(rgb, SCALE.values())])]),
    ]
).astype(np.uint8)


def parse_mode(text: str) -> str:
    """A mode, or the start of just one."""
    matches = [mode for mode in MODES if mode.startswith(str(text).strip().lower())]
    if len(matches) != 1:
        raise PhisicalError(f"unknown mode {text!r}: use {' or '.join(MODES)}")
    return matches[0]


def shades(bits: NDArray, mode: str) -> NDArray:
    """The index into `SHADES` of each score."""
    if mode == "category":
        return categorise(bits)
    level = np.searchsorted((_LEVELS[1:] + _LEVELS[:-1]) / 2, bits)
    return np.where(np.isnan(bits), UNSCORED, len(CATEGORIES) + level)


def legend(mode: str) -> list[tuple[str, str]]:
    """Each colour with its meaning."""
    if mode == "category":
        return [(color, name) for name, color in CATEGORY_COLORS.items()]
    return [(color, f"{bits:g}") for bits, color in SCALE.items()]


def legend_text(mode: str) -> str:
    colors = {
        "category": f"red outlier (below {OUTLIER_BELOW:g} bits), yellow allowed, blue favored (from {FAVORED_FROM:g})",
        "compression": f"red at {OUTLIER_BELOW:g} bits, pale yellow at {FAVORED_FROM:g}, blue at {max(SCALE):g}",
    }
    return f"{colors[mode]}, grey unscored; violet balls: borderline, large at the outlier line"
