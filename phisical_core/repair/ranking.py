"""The chance that each conformation of a side chain is the true one, without a map and in one."""

import numpy as np
from numpy.typing import NDArray

from ..maps import IN_DENSITY_FROM, NO_DENSITY_BELOW, MapFit, local_density
from ..verdicts import FAVORED_FROM, OUTLIER_BELOW
from .candidates import Candidates, names_of
from .settling import settle
from .site import Site

# Bits of probability that one unit of √strain (Å) outweighs. The root keeps a large ring from paying many times over
# for one bump that a small adjustment would relieve. In a map, the density already says where the neighbours are.
_BITS_PER_STRAIN, _BITS_PER_STRAIN_IN_MAP = 9.0, 6.0
BITS_PER_SUPPORT = 12.0  # for one unit of `LocalDensity.support`
# The sum of these terms is too sure of itself. This share of it gives chances that come true as often as they say.
SURENESS = 0.12
# An arginine whose only fault is its guanidinium is usually in the right rotamer, and is spared a rebuild.
_IN_PLACE_CHANCE, _IN_PLACE_BITS = 0.9, 24.0
_MARGIN = 0.05  # bits above a category's line, which the rounding of coordinates cannot cross
_WALL = 1e3  # merit lost for each bit below that line
# In degrees. After the coarse steps only the best conformations go on.
_COARSE_STEPS, _FINE_STEPS, _FINALISTS = (48.0, 24.0), (16.0, 12.0, 8.0, 4.0), 14


def prior_chances(site: Site, found: Candidates, probability: NDArray) -> NDArray:
    """From the coordinates alone, for one candidate of each rotamer, with its `probability`. They sum to 1."""
    return as_chances(np.log2(probability) - _BITS_PER_STRAIN * np.sqrt(site.clashes(found.poses)[1]))


def rank_without_map(site: Site, found: Candidates, probabilities: dict[str, float]) -> tuple[Candidates, NDArray]:
    """The best candidate of each rotamer that is no outlier, and its chance."""
    found = found.take(_best_of_each_rotamer(site, found, site.bits(found.chi)[0] + _IN_PLACE_BITS * found.in_place))
    if not len(found.chi):
        return found, np.zeros(0)
    chances = prior_chances(site, found, _probability(site, found, probabilities))
    if found.in_place.any() and chances[found.in_place] < _IN_PLACE_CHANCE:
        chances = (1 - _IN_PLACE_CHANCE) * chances + _IN_PLACE_CHANCE * found.in_place
    return found, chances


def rank_in_map(
    site: Site, found: Candidates, probabilities: dict[str, float], fit: MapFit
) -> tuple[Candidates, NDArray] | None:
    """The same, after settling each into the density within what is favored. None where there is no density."""
    chain, outer = site.chain, site.outer
    density = local_density(fit.map, site.around, site.centre, site.reach)
    if density is None or np.isnan(fit.sidechain[site.row]):
        return None

    def merit(chi: NDArray, poses: NDArray) -> tuple[NDArray, NDArray]:
        """In bits, with the fewest bits of any check."""
        bits, strain = site.bits(chi), site.clashes(poses)[1]
        support = density.support(poses[:, outer], chain.element[outer])
        return bits[0] + BITS_PER_SUPPORT * support - _BITS_PER_STRAIN_IN_MAP * np.sqrt(strain), np.fmin.reduce(bits)

    def settled(starts: Candidates, floor: NDArray, steps: tuple[float, ...]) -> Candidates:
        def walled(trials: NDArray) -> NDArray:
            chi = trials.reshape(-1, trials.shape[2])
            value, fewest = (each.reshape(trials.shape[:2]) for each in merit(chi, chain.build(chi)))
            return value - _WALL * np.maximum(floor[:, None] - fewest, 0)

        free = site.free & (np.arange(len(site.free)) < 4) & ~starts.in_place[:, None]
        chi = settle(starts.chi, free, walled, steps)
        return Candidates(chi, chain.build(chi), starts.in_place)

    bits = site.bits(found.chi)
    # A rotamer's probability is the height of its peak times its breadth.
    breadth = np.log2(_probability(site, found, probabilities)) - bits[0] if chain.amino_acid != "PRO" else 0 * bits[0]
    bonus = breadth + _IN_PLACE_BITS * found.in_place
    if chain.amino_acid != "PRO":
        # A rotamer whose peak is only allowed may keep its bits, but not lose any.
        floor = np.minimum(np.fmin.reduce(bits), FAVORED_FROM + _MARGIN)
        # The side chain as built is one more start: the nearest favored conformation need not be near a peak.
        built = np.where(np.arange(len(chain.chi)) < 4, chain.chi, 0.0)
        found = Candidates(np.vstack([found.chi, built]), found.poses, np.append(found.in_place, False))
        floor, bonus = np.append(floor, FAVORED_FROM + _MARGIN), np.append(bonus, np.median(breadth))
        found = settled(found, floor, _COARSE_STEPS)
        best = np.argsort(-merit(found.chi, found.poses)[0] - bonus)[:_FINALISTS]
        found, bonus = settled(found.take(best), floor[best], _FINE_STEPS), bonus[best]

    total = merit(found.chi, found.poses)[0] + bonus
    best = _best_of_each_rotamer(site, found, total)
    found, total = found.take(best), total[best]
    if fit.sidechain[site.row] >= IN_DENSITY_FROM:
        # It must not be taken out of good density into none.
        empty = fit.of_poses(site.row, chain.atoms[outer], found.poses[:, outer]) < NO_DENSITY_BELOW
        if empty.all():
            return found.take(~empty), np.zeros(0)
        total[empty] = np.minimum(total[empty], total[~empty].max() - 1)
    elif not len(total) or not density.shows(found.poses[:1, outer], chain.element[outer]):
        return None
    return found, as_chances(SURENESS * total)


def as_chances(bits: NDArray) -> NDArray:
    """From log-odds in bits to shares that sum to 1."""
    odds = np.exp2(bits - bits.max())
    return odds / odds.sum()


def _probability(site: Site, found: Candidates, probabilities: dict[str, float]) -> NDArray:
    return np.array([max(probabilities.get(name, 0.0), 1e-6) for name in names_of(site, found.chi)])


def _best_of_each_rotamer(site: Site, found: Candidates, merit: NDArray) -> NDArray:
    """Indices by falling merit, without the outliers."""
    order = np.argsort(-merit, kind="stable")
    order = order[np.fmin.reduce(site.bits(found.chi))[order] >= OUTLIER_BELOW + _MARGIN]
    return order[np.sort(np.unique(names_of(site, found.chi[order]), return_index=True)[1])]
