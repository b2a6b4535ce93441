"""The chance that each conformation of a side chain is the true one, from the coordinates alone."""

import numpy as np
from numpy.typing import NDArray

from ....chemistry import RESTYPES
from ....mistakes import NAMED_FROM
from ....verdicts import OUTLIER_BELOW
from ..advice import truth_chances
from ..cells import WRONG, compare
from .candidates import Candidates, names_of
from .site import Site

# Bits of probability that one unit of √strain (Å) outweighs. The root keeps a large ring from paying many times over
# for one bump that a small adjustment would relieve.
_BITS_PER_STRAIN = 9.0
# The same on top of the network, which has seen the neighbours already, though not those in other unit cells.
_BITS_PER_SEEN_STRAIN = 1.0
# The network may take an atom that lies on top of a ligand's for a bonded one. Here it is known not to be. In √strain.
_JAMMED_FROM = 1.2
# An arginine whose only fault is its guanidinium is usually in the right rotamer, and is spared a rebuild.
_IN_PLACE_CHANCE, IN_PLACE_BITS = 0.9, 24.0
MARGIN = 0.05  # bits above a category's line, which the rounding of coordinates cannot cross


def prior_chances(site: Site, found: Candidates, probability: NDArray, chance: float | None) -> NDArray:
    """From the coordinates alone, for one candidate of each rotamer, with its `probability`. They sum to 1.

    `chance` is that the side chain is built wrongly. Where the network cannot judge it, as for proline, the
    probability and the clashes decide alone.
    """
    chain, strain = site.chain, np.sqrt(site.clashes(found.poses)[1])
    prior = as_chances(np.log2(probability) - _BITS_PER_STRAIN * strain)
    chances = truth_chances(site.assessment.conformation, site.row, found.chi, prior, chance)
    if not chances.sum() > 0:
        return prior
    if (others := compare(np.array(RESTYPES[chain.amino_acid]), found.chi, chain.chi) == WRONG).any():
        mates = site.around[site.around.mate & ~site.around.water]
        unseen = np.sqrt(mates.clashes(found.poses[:, site.outer], chain.element[site.outer])[1])
        bits = np.log2(chances + 1e-30) - _BITS_PER_SEEN_STRAIN * strain - _BITS_PER_STRAIN * unseen
        jammed = np.sqrt(site.clashes(chain.xyz[None])[1][0]).clip(_JAMMED_FROM, 9) - _JAMMED_FROM
        chances[others] = chances[others].sum() * as_chances(bits[others]) * 2 ** (_BITS_PER_STRAIN * float(jammed))
    return chances / chances.sum()


def rank_without_map(
    site: Site, found: Candidates, probabilities: dict[str, float], chance: float | None
) -> tuple[Candidates, NDArray]:
    """The best candidate of each rotamer that is no outlier, and its chance."""
    bits = site.bits(found.chi)
    found = found.take(best_of_each_rotamer(site, found, bits, bits[0] + IN_PLACE_BITS * found.in_place))
    if not len(found.chi):
        return found, np.zeros(0)
    probability = rotamer_probability(site, found, probabilities)
    if chance is not None and chance >= NAMED_FROM:
        # What was built is no repair for a named mistake, so its share stays with the present conformation.
        return found, float(chance) * prior_chances(site, found, probability, 1.0)
    chances = prior_chances(site, found, probability, chance)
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
