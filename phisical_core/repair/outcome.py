"""From a refined candidate to a suggestion: its neighbours give way, and all that then moves is checked for harm."""

from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..geometry import distances, squared_distances
from ..maps import IN_DENSITY_FROM
from ..refinement import (
    Minimiser,
    Region,
    contact_distances,
    envelope,
    heavy_atoms_in,
    region_of,
    restraints_of,
    riding_hydrogens,
    row_of_atoms,
)
from .borrowing import offering
from .harm import clash_harm, held_harm, judge_move, link_harm, strain_harm
from .suggestion import CloserLook, Suggestion
from .trial import Candidates, Setting, Trial, can_give_way, refine_candidates

_GIVES_WAY_FROM = 0.25  # Å inside the distance from which atoms repel
_RETRIES = 3  # of a repair that does harm
_SHOWN_FROM = 0.3  # Å that an atom must move for the ghost to show it, outside the repaired residue
_MOST_LISTED, _FEWEST_LISTED, _LISTED_FROM = 6, 3, 0.01  # alternatives, and the chance of those beyond the fewest


class _Pose(NamedTuple):
    """The free atoms of one minimiser's region, and which of its starts they come from."""

    minimiser: Minimiser
    start: int
    xyz: NDArray

    @property
    def region(self) -> Region:
        return self.minimiser.restraints.region


class _Outcome(NamedTuple):
    suggestion: Suggestion
    outliers: tuple[int, ...]  # the rows that it makes outliers, or leaves so in its own part
    can_ease: bool  # its harm is of a sort that other restraints may avoid


def closer_look(setting: Setting, candidates: Candidates) -> CloserLook:
    """Refine what is built and every candidate, and weigh them."""
    if setting.pool:
        candidates = offering(setting.pool, setting.assessment.conformation, candidates)
    trial = refine_candidates(setting, candidates)
    count = 1 + int(np.clip(np.count_nonzero(trial.chances[1:] >= _LISTED_FROM), _FEWEST_LISTED, _MOST_LISTED))
    count = max([count, *(1 + index for index, shape in enumerate(trial.shapes) if candidates.built_so(shape))])
    trial = replace(trial, chances=trial.chances[:count] / trial.chances[:count].sum())
    region = trial.minimiser.restraints.region
    present = _describe(trial, 0, _Pose(trial.minimiser, 0, region.built[: region.free])).suggestion
    return CloserLook(replace(present, harm=""), trial.chances, cache(partial(_repair, trial)))


def put_back(setting: Setting, row: int, atoms: NDArray, xyz: NDArray) -> tuple[NDArray, NDArray]:
    """The atoms to move, and where to, for some heavy `atoms` of a row's part to be at `xyz` again with sound bonds.

    It takes back a repair from under later ones, whose work stays.
    """
    conformation, topology = setting.assessment.conformation, setting.assessment.topology
    own = row_of_atoms(topology, atoms)
    rows = np.union1d(own, can_give_way(setting, np.append(topology.previous[own], topology.following[own])))
    free = np.append(atoms, np.setdiff1d(heavy_atoms_in(conformation, rows), atoms))
    region = region_of(conformation, row, free, xyz)
    restraints = restraints_of(region, region.placed(atoms, xyz[None]))
    restraints.tethers[0, : len(atoms)] = 0.05**-2
    minimiser = Minimiser(restraints, setting.assessment.criteria.models, envelope(xyz, topology.element[atoms]))
    return _moves(_Pose(minimiser, 0, minimiser.minimise(restraints.starts, np.array([0]))[0]))


def _repair(trial: Trial, index: int) -> Suggestion:
    """With the residues that it overlaps giving way; or, if that only passes a cure's harm on to theirs, without."""
    first = _eased(trial, index, makes_room=True)
    second = _eased(trial, index, makes_room=False) if index and first.can_ease else first
    return (first if second.suggestion.harm else second).suggestion


def _eased(trial: Trial, index: int, makes_room: bool) -> _Outcome:
    """Where it would do harm, more gives way and the restraints turn against that harm, a few times over."""
    pose = _Pose(trial.minimiser, int(trial.starts[index]), trial.xyz[index])
    if makes_room and len(more := _overlapped(trial, pose)):
        pose = _refined(trial, index, pose, more)
    outcome = first = _describe(trial, index, pose)
    urged: tuple[int, ...] = ()
    for _ in range(_RETRIES):
        if not outcome.can_ease:
            break
        topology, rows = pose.region.topology, np.array(outcome.outliers, int)
        beside = can_give_way(trial.setting, np.concatenate([rows, topology.previous[rows], topology.following[rows]]))
        more, urged = _freed(pose.region, beside), urged + outcome.outliers
        pose = _refined(trial, index, pose, np.append(_overlapped(trial, pose), more) if makes_room else more, urged)
        outcome = _describe(trial, index, pose)
    return first if outcome.suggestion.harm else outcome


def _overlapped(trial: Trial, pose: _Pose) -> NDArray:
    """The atoms of the residues and waters that a pose overlaps, and that can give way."""
    region, atoms = pose.region, pose.region.atoms
    apart = np.sqrt(squared_distances(pose.xyz, region.completed(pose.xyz[None])[0]))
    depth = (contact_distances(atoms.element[: region.free, None], atoms.element) - apart) * region.touching
    overlapped = atoms[(depth > _GIVES_WAY_FROM).any(axis=0) & (np.arange(len(apart[0])) >= region.free) & ~atoms.mate]
    rows = can_give_way(trial.setting, row_of_atoms(region.topology, overlapped.atom))
    return np.append(_freed(region, rows), overlapped.atom[overlapped.water])


def _freed(region: Region, rows: NDArray) -> NDArray:
    """The atoms of those of the rows that have no free atom yet."""
    topology = region.topology
    return heavy_atoms_in(region.conformation, rows[~np.isin(topology.site[rows], topology.atom_site[region.moving])])


def _refined(trial: Trial, index: int, pose: _Pose, more: NDArray, urged: tuple[int, ...] | None = None) -> _Pose:
    """Once more, with `more` atoms set free. With `urged` rows, even none, it is restrained from doing harm.

    If that would make another conformation of it, it stays as it is.
    """
    region, start = pose.region, pose.minimiser.restraints.starts[pose.start]
    if pool := trial.setting.pool:
        more = pool.unrelated(region.topology, region.moving, more) if len(pool.rows) > 1 else more
    wider = region_of(region.conformation, trial.candidates.row, np.append(region.moving, np.unique(more)), pose.xyz)
    wider = pool.with_images(wider, pose.xyz) if pool else wider
    restraints = restraints_of(wider, wider.placed(region.moving, start[None]))
    restraints.tethers[0, : region.free] = pose.minimiser.restraints.tethers[pose.start]
    minimiser = replace(pose.minimiser, restraints=restraints if urged is None else restraints.without_harm(urged))
    refined = _Pose(minimiser, 0, minimiser.minimise(wider.placed(region.moving, pose.xyz[None]), np.array([0]))[0])
    shape = trial.candidates.shape_in(wider, refined.xyz[None])
    return refined if trial.candidates.alike(shape, trial.shapes[index]) else pose


def _moves(pose: _Pose) -> tuple[NDArray, NDArray]:
    """The atoms that move, hydrogens included, as rising indices into the structure; and where to."""
    region = pose.region
    hydrogens, places = riding_hydrogens(region, pose.xyz)
    atoms, xyz = np.append(region.moving, hydrogens), np.vstack([pose.xyz, places.round(3)]).astype(np.float32)
    order = np.argsort(atoms)
    order = order[(xyz[order] != region.conformation.xyz[atoms[order]]).any(axis=1)]
    return atoms[order], xyz[order]


def _describe(trial: Trial, index: int, pose: _Pose) -> _Outcome:
    candidates, region, fit = trial.candidates, pose.region, trial.setting.fit
    # A file holds three decimals, and the figures are to be those of the file.
    pose = pose._replace(xyz=np.where(pose.xyz == region.built[: region.free], pose.xyz, pose.xyz.round(3)))
    whole, (atoms, xyz) = region.completed(pose.xyz[None])[0], _moves(pose)
    bits, outliers, unlikely = judge_move(trial.setting, region.rows, atoms, xyz, candidates.checks, candidates.limits)
    clashes, clashing = clash_harm(candidates, region, whole)
    fitted = region.index(candidates.fitted)
    before, after = (
        fit.of_poses(candidates.row, candidates.fitted, np.array([region.built[fitted], whole[fitted]])).tolist()
        if fit
        else (np.nan, np.nan)
    )
    leaves = "would leave the density" if before >= IN_DENSITY_FROM and after < before / 2 else ""
    rows = np.unique(row_of_atoms(region.topology, atoms))
    firm = held_harm(trial.setting, candidates.row, rows[rows >= 0]) or link_harm(region, whole) or leaves
    copies = candidates.built_so(trial.shapes[index])
    suggestion = Suggestion(
        **candidates.describe(candidates.shape_in(region, pose.xyz[None])[0], index == 0),
        part=candidates.part,
        chance=float(trial.chances[index]),
        bits=bits,
        clashes=clashes,
        fit=None if np.isnan(after) else after,
        current=index == 0,
        harm=firm or clashing or unlikely or strain_harm(*pose),
        rows=tuple(rows[rows >= 0].tolist()),
        atoms=atoms,
        xyz=xyz,
        sticks=_sticks(candidates, region, whole),
        made_for=region.conformation,
        as_in=str(region.topology.label(copies[0])._replace(residue="")) if index and copies else "",
    )
    return _Outcome(suggestion, outliers, bool(clashing or unlikely) and not firm)


def _sticks(candidates: Candidates, region: Region, whole: NDArray) -> NDArray:
    """The bonds of its own atoms and their neighbours, and of all that moves far enough to be seen."""
    own, free = region.index(candidates.own), np.arange(len(whole)) < region.free
    shown = (distances(whole, region.built) >= _SHOWN_FROM) & free
    shown[own] = True
    shown |= region.bonded[own].any(axis=0) & region.coexist[own[0]]
    bonds = np.argwhere(np.triu(region.bonded & (shown | shown[:, None])))
    lone = np.flatnonzero(shown & ~region.bonded.any(axis=1))  # a water's path
    return np.vstack([whole[bonds], np.stack([region.built[lone], whole[lone]], axis=1)]).astype(np.float32)
