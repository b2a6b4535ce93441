"""Whether a model's B column holds a prediction's pLDDT. Only the atoms decide: a viewer keeps no header.

One value for each residue is no sign of it, since cryo-EM models are refined so too. What tells them apart is the
direction: pLDDT is highest in the core and on the main chain, where a B-factor is lowest.
"""

import numpy as np
from numpy.typing import NDArray

from ..mistakes import remembered
from ..structure import Topology, close_pairs

CONFIDENT_FROM = 70  # pLDDT: where AlphaFold DB's band "confident" begins

# Of 100. A pLDDT is hardly ever lower, though a residue that was added by hand may have anything.
_LEAST, _MOST_BELOW = 10, 0.05
_BEST_FROM = 50  # where the band "very low" ends. To take B-factors under it for pLDDT would silence a whole model.
_FEWEST_VALUES = 10  # a constant, or one for each domain, is a placeholder
_TIPS_HIGHER_BY = 0.1  # than CA, on average: more than rounding gives
_BURIAL_REACH = 10.0  # Å between CAs
_ENOUGH = 3000  # residues
# Correlations with burial. Of 290 experimental models and single chains, those of 30 residues or more have -0.07 at
# the most. An AlphaFold model has 0.73 and a skew of -1.4, and its windows of 120 residues have 0.26 or more.
_BURIED_FROM, _STANDARD_ERRORS = 0.2, 1.5
_SKEWED_UNDER = -1.0  # for a chain with no core: pLDDT crowds under its ceiling, and B above its floor


@remembered
def mean_b_factors(topology: Topology) -> NDArray:
    """Over each row's heavy atoms, as the source has them; NaN where it has none."""
    values = _of_heavy_atoms(topology, slice(None))
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        return values.sum(axis=1, where=known, dtype=float) / known.sum(axis=1)


def is_fraction(values: NDArray) -> bool:
    return bool(((values > 0) & (values < 1)).any() and not (values > 1).any())


def as_plddt(values: NDArray) -> NDArray:
    """From 0 to 100, whether they came so or from 0 to 1."""
    return 100 * values if is_fraction(values) else values


def could_be_plddt(topology: Topology) -> bool:
    means = mean_b_factors(topology)
    return bool((means > 0).any() and not (means > 100).any())


@remembered
def looks_predicted(topology: Topology) -> bool:
    """The first model decides, as it was read: no edit changes the answer."""
    if not could_be_plddt(topology) or topology.is_water.any():
        return False
    rows, plddt = topology.first_rows, as_plddt(mean_b_factors(topology))
    rows = rows[(topology.model[rows] == topology.model.min()) & np.isfinite(plddt[rows])][:_ENOUGH]
    values = plddt[rows]
    if len(np.unique(values.round(2))) < _FEWEST_VALUES or values.max() < _BEST_FROM:
        return False
    atoms = as_plddt(_of_heavy_atoms(topology, rows))
    tips = atoms[:, 5:] - atoms[:, 1:2]  # beyond CB, less CA
    if np.mean(values < _LEAST) > _MOST_BELOW or np.nansum(tips) > _TIPS_HIGHER_BY * np.isfinite(tips).sum():
        return False
    alphas = topology.given.xyz[topology.anchors(rows)]
    burial = np.bincount(close_pairs(alphas, alphas, _BURIAL_REACH)[0], minlength=len(rows))
    standard = (values - values.mean()) / values.std()
    correlation = np.mean(standard * burial) / (burial.std() or np.inf)
    if np.mean(standard**3) < _SKEWED_UNDER:
        return bool(correlation >= 0)
    return bool(correlation >= max(_BURIED_FROM, _STANDARD_ERRORS / np.sqrt(len(rows))))


def _of_heavy_atoms(topology: Topology, rows: NDArray | slice) -> NDArray:
    heavy = topology.heavy[rows]
    return np.where(heavy >= 0, topology.given.b_factor.take(heavy), np.nan)
