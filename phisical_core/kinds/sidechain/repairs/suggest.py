"""Better conformations for a side chain. Nothing here moves an atom: a suggestion only carries coordinates."""

import numpy as np
from numpy.typing import NDArray

from ....chemistry import periods_of
from ....geometry import wrap
from ....maps import MapFit
from ....mistakes import NAMED_FROM
from ....repair import Repairs, Suggestion, refuse
from ....verdicts import FAVORED_FROM, Assessment
from .candidates import Candidates, candidates, moving_atoms, names_of, site_modes
from .in_map import rank_in_map
from .ranking import rank_without_map
from .site import Site, find_site

MOST = 10
_SAME_WITHIN = 40.0  # degrees, in every chi


def side_chain_repairs(
    assessment: Assessment, row: int, fit: MapFit | None = None, chance: float | None = None
) -> Repairs:
    """The likeliest conformations of a row's side chain, in the map of `fit` if there is one, and the present one.

    `chance` is the row's `sidechain_chance`; without it, the structure is taken to have a usual rate of mistakes.
    Raises `PhisicalError`, with the reason, if there is none to offer.
    """
    site = find_site(assessment, row)
    modes = site_modes(site)
    starts, probabilities = candidates(site, modes), {mode.name: mode.probability for mode in modes}
    in_map = rank_in_map(site, starts, probabilities, fit, chance) if fit else None
    found, chances = in_map or rank_without_map(site, starts, probabilities, chance)
    if not len(chances):
        reason = "it sits in density, and whatever stays there" if in_map else "every conformation that can be built"
        refuse(assessment.topology, row, f"{reason} is an outlier")

    chain, best = site.chain, np.argsort(-chances, kind="stable")[:MOST]
    built = Candidates(chain.chi[None], assessment.xyz[None, chain.atoms], np.zeros(1, bool))
    periods = np.array(periods_of(chain.amino_acid)[3:])
    alike = (np.abs(wrap(found.chi - chain.chi, periods)) <= _SAME_WITHIN).all(axis=1)
    alike &= names_of(site, found.chi) == names_of(site, built.chi)
    built_chance = chances[alike & ~assessment.torsions.inverted_cb[row]].sum()
    if not in_map and chance is not None and chance >= NAMED_FROM:
        built_chance = 1 - chance
    listed = Candidates(*map(np.concatenate, zip(built, found.take(best), strict=True)))
    present, *suggestions = _describe(site, listed, np.append(built_chance, chances[best]), probabilities, fit)
    return Repairs(present, suggestions)


def _describe(
    site: Site, found: Candidates, chances: NDArray, probabilities: dict[str, float], fit: MapFit | None
) -> list[Suggestion]:
    chain, bonds = site.chain, site.chain.bonds()
    names, (current,) = names_of(site, found.chi), names_of(site, chain.chi[None])
    by_check = site.bits(found.chi)
    # Good bits of the `sidechain` check must not hide an eclipsed chi or a twisted guanidinium.
    fewest = np.fmin.reduce(by_check)
    bits = np.where(fewest < FAVORED_FROM, fewest, by_check[0])
    clashes, fits = site.clashes(found.poses)[0], np.full(len(names), np.nan)
    if fit:
        fits = fit.of_poses(site.row, chain.atoms[site.outer], found.poses[:, site.outer])
    moving = [moving_atoms(site, in_place) for in_place in found.in_place]
    return [
        Suggestion(
            name=names[index],
            chi=tuple((chain.chirality * wrap(found.chi[index]).round(1) + 0.0).tolist()),
            probability=probabilities.get(names[index], 0.0),
            chance=float(chances[index]),
            bits=float(bits[index]),
            clashes=int(clashes[index]),
            fit=None if np.isnan(fits[index]) else float(fits[index]),
            current=names[index] == current,
            atoms=chain.atoms[moving[index]],
            xyz=pose[moving[index]],
            sticks=pose[bonds],
        )
        for index, pose in enumerate(found.poses)
    ]
