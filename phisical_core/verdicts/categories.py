"""The papers' three categories."""

from typing import Any

import numpy as np

OUTLIER_BELOW = -4.0
FAVORED_FROM = 0.0

# Worst first: arrays hold a category as its index here.
CATEGORIES = ("outlier", "allowed", "favored", "unscored")
OUTLIER, ALLOWED, FAVORED, UNSCORED = range(4)


def categorise(bits: Any) -> Any:
    """The index in `CATEGORIES` of each score. NaN sorts last, and so is unscored."""
    return np.searchsorted([OUTLIER_BELOW, FAVORED_FROM, np.inf], bits, side="right")


def shown_bits(bits: float) -> str:
    """To one decimal, but never rounded up into a better category: −0.04 is "-0.1", and −4.04 "-4.1"."""
    rounded = round(float(bits), 1) + 0.0
    return f"{rounded - 0.1 if rounded > bits and rounded in (OUTLIER_BELOW, FAVORED_FROM) else rounded:.1f}"
