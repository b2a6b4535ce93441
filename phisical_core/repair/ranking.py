"""The chance that each conformation of a side chain is the true one, from the coordinates alone."""

import numpy as np
from numpy.typing import NDArray

from ..verdicts import OUTLIER_BELOW
from .candidates import Candidates, names_of
from .site import Site

# Bits of probability that one unit of √strain (Å) outweighs. The root keeps a large ring from paying many times over
# for one bump that a small adjustment would relieve.
_BITS_PER_STRAIN = 9.0
# An arginine whose only fault is its guanidinium is usually in the right rotamer, and is spared a rebuild.
_IN_PLACE_CHANCE, IN_PLACE_BITS = 0.9, 24.0
MARGIN = 0.05  # bits above a category's line, which the rounding of coordinates cannot cross


def prior_chances(site: Site, found: Candidates, probability: NDArray) -> NDArray:
    """From the coordinates alone, for one candidate of each rotamer, with its `probability`. They sum to 1."""
    return as_chances(np.log2(probability) - _BITS_PER_STRAIN * np.sqrt(site.clashes(found.poses)[1]))


def rank_without_map(site: Site, found: Candidates, probabilities: dict[str, float]) -> tuple[Candidates, NDArray]:
    """The best candidate of each rotamer that is no outlier, and its chance."""
    bits = site.bits(found.chi)
    found = found.take(best_of_each_rotamer(site, found, bits, bits[0] + IN_PLACE_BITS * found.in_place))
    if not len(found.chi):
        return found, np.zeros(0)
    chances = prior_chances(site, found, rotamer_probability(site, found, probabilities))
    if found.in_place.any() and chances[found.in_place] < _IN_PLACE_CHANCE:
        chances = (1 - _IN_PLACE_CHANCE) * chances + _IN_PLACE_CHANCE * found.in_place
    return found, chances


def as_chances(bits: NDArray) -> NDArray:
    """From log-odds in bits to shares that sum to 1."""
    odds = np.exp2(bits - bits.max())
    return odds / odds.sum()


def rotamer_probability(site: Site, found: Candidates, probabilities: dict[str, float]) -> NDArray:
    return np.array([max(probabilities.get(name, 0.0), 1e-6) for name in names_of(site, found.chi)])


def best_of_each_rotamer(site: Site, found: Candidates, bits: NDArray, merit: NDArray) -> NDArray:
    """Indices by falling merit, without the outliers. `bits` are as from `Site.bits`."""
    order = np.argsort(-merit, kind="stable")
    order = order[np.fmin.reduce(bits)[order] >= OUTLIER_BELOW + MARGIN]
    return order[np.sort(np.unique(names_of(site, found.chi[order]), return_index=True)[1])]
