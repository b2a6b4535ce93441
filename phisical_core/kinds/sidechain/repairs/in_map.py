"""Settling a side chain's candidates into a map, and ranking them there."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ....maps import IN_DENSITY_FROM, NO_DENSITY_BELOW, LocalDensity, MapFit, local_density
from ....mistakes import NAMED_FROM
from ....verdicts import FAVORED_FROM
from .candidates import Candidates, names_of
from .ranking import IN_PLACE_BITS, MARGIN, best_of_each_rotamer, rank_without_map, rotamer_probability
from .settling import settle
from .site import Site
from .weighing import chances_in_map, leaves_density

# A merit is in bits. These weigh one unit of `LocalDensity.support`, and of √strain (Å), against the prior.
BITS_PER_SUPPORT, _BITS_PER_STRAIN = 12.0, 6.0
# Merits are too sure of themselves. This share of them gives chances that come true about as often as they say.
SURENESS = 0.11
WALL = 1e3  # merit lost for each bit below what is favored
# By the number of chi that turn: the coarse steps, and the fine ones that only the finalists take, in degrees.
_STEPS = {1: ((8.0,), (1.5,)), 2: ((22.0,), (8.0, 3.0)), 3: ((44.0, 22.0), (14.0, 8.0, 4.0))}
_LEAST_CHANCE = 1e-3
_STARTS, _FINALISTS = 24, 8


def rank_in_map(
    site: Site, found: Candidates, probabilities: dict[str, float], fit: MapFit, chance: float | None
) -> tuple[Candidates, NDArray] | None:
    """The best settled candidate of each rotamer, and its chance. None where there is no density to go by.

    `chance` is that the side chain is built wrongly, from the coordinates alone.
    """
    density = local_density(fit.map, site.around, site.centre, site.reach)
    if density is None or np.isnan(fit.sidechain[site.row]):
        return None
    peaks, search, bits = found, _Search(site, density), site.bits(found.chi)
    if site.chain.amino_acid == "PRO":
        merit = search.merit(found, bits[0])
    else:
        # A rotamer's probability is the height of its peak times its breadth, and settling changes only the height.
        breadth = np.log2(rotamer_probability(site, found, probabilities)) - bits[0]
        found, bonus = search.settle(found, np.fmin.reduce(bits), breadth + IN_PLACE_BITS * found.in_place)
        bits = site.bits(found.chi)
        merit = search.merit(found, bits[0]) + bonus
    best = best_of_each_rotamer(site, found, bits, merit)
    found, merit = found.take(best), merit[best]

    chain, built_fit, poses = site.chain, float(fit.sidechain[site.row]), found.poses[:, site.outer]
    if built_fit < IN_DENSITY_FROM and not density.shows(poses[:1], chain.element[site.outer]):
        return None
    fits = fit.of_poses(site.row, chain.atoms[site.outer], poses)
    if (leaves := leaves_density(fits, built_fit)).all():
        return found.take(~leaves), np.zeros(0)
    names, log_odds = names_of(site, found.chi), SURENESS * merit
    if chance is not None and chance >= NAMED_FROM and built_fit >= NO_DENSITY_BELOW:
        # A mistake that has density is a look-alike of the truth, or has biased the map. Either way the map says
        # little about which rotamer is right, and what was built says much.
        blind, chances = rank_without_map(site, peaks, probabilities, chance)
        by_name = dict(zip(names_of(site, blind.chi), chances.tolist(), strict=True))
        weight = min(built_fit / IN_DENSITY_FROM, 1)
        log_odds += weight * np.log2([max(by_name.get(name, 0), _LEAST_CHANCE) for name in names])
    as_built = (names == names_of(site, chain.chi[None])) & ~found.in_place
    return found, chances_in_map(log_odds, fits, built_fit, as_built, chance)


@dataclass(frozen=True, eq=False)
class _Search:
    site: Site
    density: LocalDensity

    def merit(self, found: Candidates, bits: NDArray) -> NDArray:
        return bits + self._support(found.poses) - _BITS_PER_STRAIN * np.sqrt(self.site.clashes(found.poses)[1])

    def settle(self, peaks: Candidates, fewest_bits: NDArray, bonus: NDArray) -> tuple[Candidates, NDArray]:
        """Each stays favored; one whose peak is only allowed loses no bits. `bonus` is returned for those kept."""
        chain = self.site.chain
        # The side chain as built is one more start: the nearest favored conformation need not be near a peak.
        turns = np.arange(len(chain.chi)) < 4
        chi, in_place = np.vstack([peaks.chi, chain.chi * turns]), np.append(peaks.in_place, False)
        floor = np.minimum(np.append(fewest_bits, np.inf), FAVORED_FROM + MARGIN)
        bonus = np.append(bonus, np.median(bonus))
        free = self.site.free & turns & ~in_place[:, None]

        kept = np.arange(len(chi))
        if len(kept) > _STARTS:
            kept = np.argsort(-self._walled(chi[:, None], floor)[:, 0] - bonus)[:_STARTS]
        going = kept
        for steps in _STEPS[min(int((self.site.free & turns).sum()), 3)]:
            chi[going], merit = settle(chi[going], free[going], partial(self._walled, floor=floor[going]), steps)
            going = going[np.argsort(-merit - bonus[going])[:_FINALISTS]]
        return Candidates(chi[kept], chain.build(chi[kept]), in_place[kept]), bonus[kept]

    def _walled(self, trials: NDArray, floor: NDArray) -> NDArray:
        """The merit of trials (n, moves, chi). Strain is left out: the neighbours' density, taken away, repels."""
        chi = trials.reshape(-1, trials.shape[2])
        bits = self.site.bits(chi, guanidinium=False)
        merit = (bits[0] + self._support(self.site.chain.build(chi))).reshape(trials.shape[:2])
        return merit - WALL * np.maximum(floor[:, None] - np.fmin.reduce(bits).reshape(merit.shape), 0)

    def _support(self, poses: NDArray) -> NDArray:
        outer = self.site.outer
        return BITS_PER_SUPPORT * self.density.support(poses[:, outer], self.site.chain.element[outer])
