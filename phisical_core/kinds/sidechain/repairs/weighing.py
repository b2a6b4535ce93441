"""How far a map may overrule the coordinates, for side chains and peptides alike."""

import numpy as np
from numpy.typing import NDArray

from ....maps import IN_DENSITY_FROM, NO_DENSITY_BELOW
from ....mistakes import NAMED_FROM
from .ranking import as_chances

_RIVAL_SHARE = 0.5  # of the present fit


def leaves_density(fits: NDArray, built_fit: float) -> NDArray:
    """Which conformations would go from good density to none."""
    return (built_fit >= IN_DENSITY_FROM) & (fits < NO_DENSITY_BELOW)


def is_rival(fits: NDArray, built_fit: float) -> NDArray:
    """Which conformations fit well enough that a map which is biased towards the model could hide their being right."""
    return fits >= max(NO_DENSITY_BELOW, _RIVAL_SHARE * built_fit)


def chances_in_map(bits: NDArray, fits: NDArray, built_fit: float, as_built: NDArray, wrong: float | None) -> NDArray:
    """The chances of n conformations with these log-odds and fits. The likeliest never leaves good density for none.

    `as_built` marks those that amount to the present one, and `wrong` is the chance, from coordinates alone, that this
    is a mistake. A map shows the mistakes of the model that phased it, so it cannot clear a named one that has a rival.
    """
    if not (leaves := leaves_density(fits, built_fit)).all():
        bits = np.where(leaves, np.minimum(bits, bits[~leaves].max() - 1), bits)
    chances, rivals = as_chances(bits), is_rival(fits, built_fit) & ~as_built
    if wrong is not None and wrong >= NAMED_FROM and rivals.any() and (kept := chances[as_built].sum()) > 1 - wrong:
        chances[as_built] *= (1 - wrong) / kept
        chances[rivals] += (kept - (1 - wrong)) * as_chances(bits[rivals])
    return chances
