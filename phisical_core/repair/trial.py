"""What a kind of mistake proposes, and the trial in which all its proposals are refined side by side."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..geometry import wrap
from ..maps import IN_DENSITY_FROM, NO_DENSITY_BELOW, MapFit
from ..mistakes import Chances, softmax
from ..refinement import (
    DAMPING,
    Energy,
    Minimiser,
    Region,
    conformers_of,
    envelope,
    heavy_atoms_in,
    local_density,
    region_of,
    restraints_of,
    row_of_atoms,
)
from ..structure import Conformation
from ..verdicts import Assessment
from .copies import Pool

WEIGHTS = Path(__file__).with_name("weights.json")  # `tools/fit_repairs.py` writes it
_FINALISTS, _FIRST_STEPS = 8, 3  # of more starts than this, only the best go on after so many steps
_AIMED_WITHIN = 0.2  # Å
_LINEAR_UP_TO = 3.0  # nats: beyond, an energy counts by its logarithm, as one bad contact says no more than two


class Setting(NamedTuple):
    """What a repair is made in."""

    assessment: Assessment
    chances: Chances
    fit: MapFit | None  # in the map, if there is one
    held: NDArray  # a mask of the rows that must not give way to another's repair
    pool: Pool | None = None  # if the chain has copies


@dataclass(frozen=True, eq=False, kw_only=True)
class Candidates:
    """n ways to build one part of a row, before they are refined. The first stands for what is built.

    Of many, the likeliest come first.
    """

    part: str  # the kind's name
    row: int
    own: NDArray  # the part's heavy atoms, as indices into the structure: its clashes are theirs
    loose: NDArray  # the rows that give way
    atoms: NDArray  # those that the poses place
    poses: NDArray  # (n, atoms, 3)
    prior: NDArray  # (n,) the chance of each from the screen, before any is refined
    # (n,) it is the mistake that the screen looks for that would be mended, and not a detail beyond it
    cures: NDArray
    checks: tuple[tuple[int, str], ...]  # each row and check that gives the part its bits
    limits: tuple[tuple[int, str], ...] = ()  # those that count only where they are not favored
    fitted: NDArray  # the atoms that give it its fit

    # The part's shape is a few angles, in degrees: (n, angles) from the places (n, traced, 3) of the atoms `traced`.
    traced: NDArray
    shape: Callable[[NDArray], NDArray]
    periods: NDArray
    alike_within: NDArray  # two shapes are one conformation if no angle differs by more
    # A shape, and whether it stands for what is built, to the fields of a `Suggestion` that only this kind knows.
    describe: Callable[[NDArray, bool], dict[str, Any]]
    possible: bool = True  # false if what is built cannot be right, and then no other is taken for it
    aimed: tuple[int, ...] = ()  # atoms that only a map, and no restraint, would keep where an alternative has them
    assured: int = 1  # so many of the first are refined to the end, however they start
    borrowed: tuple[tuple[int, NDArray], ...] = ()  # each copy that is built otherwise, with its shape

    def built_so(self, shape: NDArray) -> tuple[int, ...]:
        """The copies that have this shape."""
        return tuple(row for row, theirs in self.borrowed if self.alike(theirs[None], shape))

    def shape_in(self, region: Region, free: NDArray) -> NDArray:
        """For poses (n, free, 3) of a region's free atoms."""
        return self.shape(region.completed(free)[:, region.index(self.traced)])

    def alike(self, shapes: NDArray, others: NDArray) -> bool:
        """Whether any of the shapes (n, angles) is one conformation with the other, or with its own of n others."""
        return bool((np.abs(wrap(shapes - others, self.periods)) <= self.alike_within).all(axis=1).any())


class Evidence(NamedTuple):
    """What is known of each of n refined candidates. The energies are in nats."""

    screen: NDArray  # the log of the screen's chance that what is built is wrong, for a cure; else that it is right
    prior: NDArray  # the log of its share of that
    built: NDArray  # it stands for what is built
    cures: NDArray
    energy: NDArray  # of its geometry, torsions, contacts and tethers
    # Against the atoms as they were built. A map favours the model that phased it, and this measures by how much.
    envelope: NDArray
    density: NDArray  # against the map; 0 without one

    def terms(self) -> NDArray:
        """Shape (n, 7): what the weights multiply."""
        energies = self.energy, self.envelope, self.density
        above = [_LINEAR_UP_TO * np.log1p((each - each.min()) / _LINEAR_UP_TO) for each in energies]
        return np.column_stack([self.screen, self.prior, self.built, self.cures, *np.negative(above)])


@dataclass(frozen=True, eq=False)
class Trial:
    """The distinct conformations that the candidates were refined to: what is built, then the likeliest first."""

    setting: Setting
    candidates: Candidates
    minimiser: Minimiser
    starts: NDArray  # (n,) indices into the candidates
    xyz: NDArray  # (n, free, 3)
    shapes: NDArray  # (n, angles)
    evidence: Evidence
    shown: float  # how far the map has a say: 1 if it shows the part in any conformation, and 0 if in none
    chances: NDArray  # (n,), summing to 1


def refine_candidates(setting: Setting, candidates: Candidates) -> Trial:
    """Each is refined with the residues beside it in the chain, and weighed. Others give way once it is chosen."""
    conformation = setting.assessment.conformation
    free, restrained = _free_atoms(setting, candidates)
    region = region_of(conformation, candidates.row, free, candidates.poses.reshape(-1, 3))
    region = setting.pool.with_images(region, candidates.poses.reshape(-1, 3)) if setting.pool else region
    starts = region.placed(candidates.atoms, candidates.poses)
    own = np.isin(np.arange(len(region.built)), region.index(candidates.own))
    as_built, places = envelope(region.built[:restrained], region.atoms.element[:restrained]), starts[:, :restrained]
    density = setting.fit and local_density(setting.fit.map, region.atoms, restrained, own, places.reshape(-1, 3))
    restraints = restraints_of(region, starts, setting.chances.highest)
    if not density:
        restraints.tethers[1:, np.isin(region.moving, candidates.aimed)] = _AIMED_WITHIN**-2
    minimiser = Minimiser(restraints, setting.assessment.criteria.models, density or as_built)
    cures, prior = candidates.cures, candidates.prior + 1e-9
    screen = np.where(cures, prior[cures].sum(), prior[~cures].sum())

    def weigh(xyz: NDArray, which: NDArray, energy: Energy) -> tuple[Evidence, float, NDArray]:
        evidence = Evidence(
            np.log(screen[which]),
            np.log(prior[which] / screen[which]),
            which == 0,
            cures[which],
            energy.geometry + energy.torsions + energy.contacts + energy.tethers,
            as_built.restraint(xyz[:, :restrained])[0] if density else energy.density,
            energy.density if density else np.zeros(len(xyz)),
        )
        shown = _shown(setting.fit, candidates, xyz[:, region.index(candidates.fitted)]) if density else 0.0
        weights = _weights()[candidates.part]
        return evidence, shown, evidence.terms() @ (shown * weights["map"] + (1 - shown) * weights["no map"])

    xyz, which, damping = starts, np.arange(len(starts)), DAMPING
    if len(starts) > _FINALISTS and not density:  # the screen has most of the say, and they come in its order
        xyz, which = xyz[:_FINALISTS], which[:_FINALISTS]
    elif len(starts) > _FINALISTS:
        xyz = minimiser.minimise(xyz, which, DAMPING[:_FIRST_STEPS])
        energy = minimiser.energy(xyz, which)
        # So early, the bonds have not come back from the long steps.
        *_, merits = weigh(xyz, which, energy._replace(geometry=0 * energy.geometry))
        merits[: candidates.assured] = np.inf
        which = np.append(0, 1 + np.argsort(-merits[1:])[: _FINALISTS - 1])
        xyz, damping = xyz[which], DAMPING[_FIRST_STEPS:]
    xyz = minimiser.minimise(xyz, which, damping)
    shapes = candidates.shape_in(region, xyz)
    evidence, shown, merits = weigh(xyz, which, minimiser.energy(xyz, which))
    kept = _distinct(conformation, candidates, shapes, merits)
    merits[0] = merits[0] if candidates.possible or len(kept) == 1 else -np.inf
    evidence, chances = Evidence(*(each[kept] for each in evidence)), softmax(merits[kept])
    return Trial(setting, candidates, minimiser, which[kept], xyz[kept], shapes[kept], evidence, shown, chances)


def _shown(fit: MapFit | None, candidates: Candidates, poses: NDArray) -> float:
    best = np.fmax.reduce(fit.of_poses(candidates.row, candidates.fitted, poses)) if fit else np.nan
    return float(np.interp(np.nan_to_num(best), (NO_DENSITY_BELOW, IN_DENSITY_FROM), (0, 1)))


@cache
def _weights() -> dict[str, dict[str, NDArray]]:
    """By kind, and by whether there is a map."""
    table = json.loads(WEIGHTS.read_text("utf-8"))
    return {
        part: {where: np.array([each[name] for name in Evidence._fields]) for where, each in sets.items()}
        for part, sets in table.items()
    }


def can_give_way(setting: Setting, rows: NDArray) -> NDArray:
    """Those of the rows that are not held, and have a template and no torn bond."""
    rows, torsions = rows[rows >= 0], setting.assessment.torsions
    return rows[(torsions.restype[rows] >= 0) & ~torsions.torn_side_chain[rows] & ~setting.held[rows]]


def _free_atoms(setting: Setting, candidates: Candidates) -> tuple[NDArray, int]:
    """And how many come first, to be restrained to the density: the part's own, and the main chain's."""
    conformation, topology = setting.assessment.conformation, setting.assessment.topology
    rows = np.union1d(can_give_way(setting, candidates.loose), row_of_atoms(topology, candidates.own))
    free, labels = heavy_atoms_in(conformation, rows), set(topology.atoms.altloc[candidates.own].tolist()) - {""}
    if labels and len(conformers_of(topology, np.array([candidates.row]))) > 1:
        free = free[np.isin(topology.atoms.altloc[free], list(labels))]  # what another conformer uses must stay
    first = np.isin(free, np.append(candidates.own, topology.heavy[rows, :5]))
    return np.append(free[first], free[~first]), int(first.sum())


def _distinct(conformation: Conformation, candidates: Candidates, shapes: NDArray, merits: NDArray) -> NDArray:
    """The first, and then by falling merit each that has not become one that is listed already."""
    built = candidates.shape(conformation.xyz[None, candidates.traced])[0]
    kept, seen = [0], [built] if candidates.possible else []
    names: set[str] = set()
    for index in (1 + np.argsort(-merits[1:], kind="stable")).tolist():
        name = candidates.describe(shapes[index], False)["name"]
        if name not in names and not candidates.alike(np.reshape(seen, (-1, len(built))), shapes[index]):
            kept.append(index)
            seen.append(shapes[index])
            names.add(name)
    return np.array(kept)
