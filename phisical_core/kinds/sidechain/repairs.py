"""The ways to build a side chain: the peak of each rotamer, with the chance that the screen gives it."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...chemistry import CHI_PATHS, CHI_TERMS, RESTYPES, periods_of
from ...geometry import cross, dihedral, distances, unit, wrap
from ...mistakes import Chances
from ...repair import Candidates, CloserLook, Setting, closer_look, refuse
from ...structure import LINK_REACH, METAL, SideChain, describe_link, find_links, side_chain, surroundings
from ...verdicts import (
    SIDE_CHAIN_CHECKS,
    Assessment,
    missing_atoms,
    name_rotamers,
    reason_unscored,
    rotatable_terms,
)
from .advice import is_backwards, sidechain_fault
from .cells import CHI_COUNT, RIGHT, cell_of, compare
from .chance import NAME, TRUE_CELL, USUAL_RATE
from .modes import side_chain_modes

_RAREST = 1e-3  # of a rotamer, given φ and ψ
_MOST_STARTS = 24
_ALIKE_WITHIN, _PUCKER_ALIKE_WITHIN = 40.0, 20.0  # degrees, in every chi
_FLAP = np.radians(35.0)  # of proline's CG out of the plane of the other four atoms, in sound rings
# Where χ1 and χ2 are right, the chi beyond are likelier to be right too, each by these odds.
_OUTER_ODDS = 8.0


def sidechain_repairs(setting: Setting, row: int) -> CloserLook:
    return closer_look(setting, sidechain_candidates(setting.assessment, setting.chances, row))


def sidechain_candidates(assessment: Assessment, chances: Chances, row: int) -> Candidates:
    """Raises `PhisicalError`, with the reason, for a side chain that cannot be rebuilt rightly."""
    topology, inverted = assessment.topology, assessment.torsions.inverted_cb[row]
    chain, free = _movable_side_chain(assessment, row)
    subject, count = assessment.subjects([row]), len(rotatable_terms(chain.amino_acid))
    held = [term for term, turns in zip(CHI_TERMS, free, strict=False) if not turns]
    modes = side_chain_modes(subject.model, {term: subject.by_term[term][0] for term in ("phi", "psi", *held)})
    probabilities = {mode.name: mode.probability for mode in modes}
    modes = [mode for mode in modes if mode.probability >= _RAREST]

    chi = np.array([chain.chi[:count], *(mode.chi for mode in modes)])
    periods = np.array(periods_of(chain.amino_acid)[3 : 3 + count])
    within = np.full(count, _PUCKER_ALIKE_WITHIN if chain.amino_acid == "PRO" else _ALIKE_WITHIN)
    agreeing = np.abs(wrap(chi - chi[0], periods)) <= within
    names = name_rotamers(chain.amino_acid, chi.T)
    mass = np.array([max(probabilities.get(name, 0), _RAREST) for name in names])
    alike = agreeing.all(axis=1)
    if chain.amino_acid in ("ASN", "GLN", "HIS"):  # to turn the end over is another kind's repair
        alike |= agreeing[:, :-1].all(axis=1) & (np.abs(wrap(chi[:, -1] - chi[0, -1] + 180)) <= _ALIKE_WITHIN)
    kept = np.flatnonzero(~alike | (np.arange(len(chi)) == 0) | inverted)
    chi, mass, agreeing = chi[kept], mass[kept], agreeing[kept]
    prior, cures = _prior(chances, row, chi, mass, agreeing, inverted)
    kept = np.append(0, 1 + np.argsort(-prior[1:], kind="stable")[:_MOST_STARTS])

    heavy, path = chain.heavy & (chain.depth > 1), ("N", "CA", "CB", *CHI_PATHS[chain.amino_acid])
    poses = _poses(chain.with_branch_mirrored() if inverted else chain, chi[kept], free)
    poses[0] = chain.xyz if inverted else poses[0]
    traced = topology.torsion_path[6 : 6 + len(path), row].copy()
    if assessment.torsions.uses_twin[row]:
        traced[-1] = topology.torsion_path[-1, row]
    return Candidates(
        part=NAME,
        row=row,
        own=chain.atoms[heavy],
        loose=np.array([topology.previous[row], row, topology.following[row]]),
        atoms=chain.atoms[heavy],
        poses=poses[:, heavy],
        prior=prior[kept],
        cures=cures[kept],
        checks=((row, SIDE_CHAIN_CHECKS[0]),),
        limits=tuple((row, name) for name in SIDE_CHAIN_CHECKS[1:]),
        fitted=chain.atoms[heavy],
        traced=traced,
        shape=lambda points: chain.chirality * dihedral(points[:, np.arange(len(path) - 3)[:, None] + np.arange(4)]),
        periods=np.array(periods_of(chain.amino_acid)[3:]),
        alike_within=np.append(within, [180] * (len(chain.chi) - count)),
        describe=partial(_describe, chain, probabilities),
        possible=not inverted,
    )


def _prior(
    chances: Chances, row: int, chi: NDArray, mass: NDArray, agreeing: NDArray, inverted: bool
) -> tuple[NDArray, NDArray]:
    """The screen's chance of each conformation, and whether it has another χ1 or χ2 than the first, which is built.

    The network tells only those two apart: conformations that share them divide their chance by their probability.
    """
    restype, wrong = chances.conformation.topology.restype[row], float(chances[NAME][row])
    cures = ~agreeing[:, 0] | (compare(restype, chi, chi[0]) != RIGHT)
    if np.isnan(wrong):
        wrong, others = 0.5 if inverted else USUAL_RATE, mass * cures / max(mass[cures].sum(), _RAREST)
    else:
        cell = cell_of(restype, chi) if CHI_COUNT[restype] else np.zeros(len(chi), int)
        others = (
            chances.findings[NAME][row, TRUE_CELL][cell] * cures * mass / np.bincount(cell, mass * cures + 1e-9)[cell]
        )
    same = ~cures * mass * _OUTER_ODDS ** agreeing[:, 1:].sum(axis=1)
    same[0] *= not inverted
    return wrong * others + (1 - wrong) * same / max(same.sum(), 1e-9), cures


def _poses(chain: SideChain, chi: NDArray, free: NDArray) -> NDArray:
    """The side chain turned to each of `chi` (n, rotatable), with a flat guanidinium."""
    if chain.amino_acid == "PRO":
        return np.array([chain.xyz, *(_puckered(chain, chain.chirality * np.sign(each)) for each in chi[1:, 0])])
    flat = np.tile(np.where(free[4:], 0, chain.chi[4:]), (len(chi), 1))
    return chain.build(np.hstack([chi, flat]))


def _puckered(chain: SideChain, side: float) -> NDArray:
    """No torsion can change proline's ring, so CG is swung about the line from CB to CD, like a flap."""
    xyz = chain.xyz.astype(float)
    n, alpha, beta, gamma, delta = (chain.names.index(name) for name in ("N", "CA", "CB", "CG", "CD"))
    middle, along = (xyz[beta] + xyz[delta]) / 2, unit(xyz[delta] - xyz[beta])
    normal = unit(cross(middle - (xyz[n] + xyz[alpha]) / 2, along))
    height = distances(xyz[gamma], middle)
    for sign in (1, -1):
        xyz[gamma] = middle + height * (np.cos(_FLAP) * cross(along, normal) + sign * np.sin(_FLAP) * normal)
        if side * dihedral(xyz[[n, alpha, beta, gamma]]) > 0:
            break
    return xyz


def _describe(chain: SideChain, probabilities: dict[str, float], chi: NDArray, built: bool) -> dict[str, Any]:
    name = name_rotamers(chain.amino_acid, chi[: len(rotatable_terms(chain.amino_acid)), None])[0]
    angles = tuple((chain.chirality * wrap(chi.astype(float)).round(1) + 0.0).tolist())
    now = name_rotamers(chain.amino_acid, chain.chi[: len(rotatable_terms(chain.amino_acid)), None])[0]
    cure = name if name != now else f"{name} with chi {' '.join(f'{each:.0f}' for each in angles[:4])}"
    backwards = is_backwards(np.array([RESTYPES[chain.amino_acid]]), chain.chi[None], chi[None])[0]
    words = {} if built else {"finding": sidechain_fault(chain.amino_acid, backwards), "remedy": f"{cure} is likelier"}
    return {"name": name, "chi": angles, "probability": probabilities.get(name, 0.0), **words}


def _movable_side_chain(assessment: Assessment, row: int) -> tuple[SideChain, NDArray]:
    """With a mask of the chi that move no atom which another conformer also uses."""
    topology = assessment.topology
    if reason := _obstacle(assessment, row):
        refuse(topology, row, reason)
    chain = side_chain(assessment.conformation, row)
    outer = chain.heavy & (chain.depth > 1)
    centre = chain.xyz[outer].mean(axis=0)
    around = surroundings(topology, assessment.xyz, row, distances(chain.xyz[outer], centre).max() + LINK_REACH, centre)
    for link in find_links(topology, chain.atoms[outer], around):
        if link.kind != METAL:
            refuse(topology, row, f"turning it would break {describe_link(topology, link, around)}")

    own = topology.atoms.altloc[chain.atoms] != ""
    # Where the conformers differ only in the backbone or in a neighbour, there is one side chain.
    if np.count_nonzero(topology.site == topology.site[row]) == 1 or not own[chain.heavy & (chain.depth > 0)].any():
        return chain, np.ones(len(chain.chi), bool)
    moved = np.tile(np.isin(chain.names, "CG"), (3, 1)) if chain.amino_acid == "PRO" else chain.turned_by
    free = ~(moved & chain.heavy & ~own).any(axis=1)
    if not free[: 1 if assessment.torsions.inverted_cb[row] else len(rotatable_terms(chain.amino_acid))].any():
        refuse(topology, row, "its side chain is shared with another conformer")
    return chain, free


def _obstacle(assessment: Assessment, row: int) -> str:
    torsions, identity = assessment.torsions, assessment.topology.template(row).identity
    if torsions.restype[row] < 0:
        return reason_unscored(assessment, row)
    if not identity.side_chain:
        return "there is no model of its side chain"
    if not (count := len(CHI_PATHS[identity.parent])):
        return "it has no side-chain torsion"
    if missing := [name for name in missing_atoms(assessment.topology, row) if name not in ("C", "O")]:
        return f"it lacks {' '.join(missing)}: build the whole side chain first"
    if torsions.inverted_ca[row]:
        return "its CA is inverted, which no torsion can mend"
    if torsions.torn_side_chain[row] or not np.isfinite(assessment.xyz[assessment.topology.atoms_of(row)]).all():
        return "one of its bonds is torn, or an atom has no position"
    return "its atoms lie in a line" if np.isnan(torsions.scored[3 : 3 + count, row]).any() else ""
