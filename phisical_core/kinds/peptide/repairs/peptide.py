"""Better conformations for a peptide: turned to a likely direction, or changed between cis and trans."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....chemistry import PEPTIDE, TERMS
from ....geometry import wrap
from ....maps import MapFit
from ....mistakes import Chances
from ....mixtures import PREPRO
from ....repair import Repairs, Suggestion, refuse
from ....structure import Conformation, measure, overlap, surroundings
from ....verdicts import Assessment, isomers
from ..advice import Directions, isomer_share, peptide_directions
from .peptide_builder import PeptideBuilder, Pose, peptide_builder
from .peptide_in_map import peptide_density

_FLIPPED_FROM = 90.0  # degrees
_RAREST = 0.02  # of the peptide's other directions or isomers, unless it is the likeliest of its kind
_REACH = 8.0  # Å from the row's CA: the far side of the peptide, and a contact


class PeptideCandidate(NamedTuple):
    """A way to build a peptide, before any atom is placed."""

    cis: bool
    turn: float  # degrees from the present C=O
    probability: float  # of its sector of directions, whatever was built
    chance: float  # that it is the truth, given what was built
    current: bool


def peptide_repairs(assessment: Assessment, chances: Chances, row: int, fit: MapFit | None = None) -> Repairs:
    """The peptide before a row as it is, and as it could be, the likeliest first; in the map of `fit`, if any.

    Raises `PhisicalError`, with the reason, if there is nothing to offer.
    """
    candidates = peptide_candidates(chances, row)
    builder = cache(lambda cis: peptide_builder(chances.conformation, row, cis))
    density = fit and peptide_density(assessment, row, fit)
    if density:
        candidates = [each._replace(turn=density.settled_turn(builder(each.cis), each.turn)) for each in candidates]
    poses = [(each, builder(each.cis).pose(each.turn)) for each in candidates]
    suggestions = [describe(assessment, builder(each.cis), each, pose) for each, pose in poses if pose.sound]
    if not suggestions:
        refuse(assessment.topology, row, "its peptide cannot be built with sound geometry between these neighbours")
    built = next(each for each in candidates if each.current)._replace(turn=0.0)
    repairs = Repairs(describe(assessment, builder(built.cis), built, builder(built.cis).as_built()), suggestions)
    return density.ranked(repairs) if density else repairs


def peptide_candidates(chances: Chances, row: int) -> list[PeptideCandidate]:
    """The present direction at its best, the likely others, and the other isomer; by falling chance."""
    conformation, rows = chances.conformation, np.array([row])
    if np.isnan(wrong := float(chances.peptide[row])):
        refuse(conformation.topology, row, _obstacle(conformation, row))
    directions, exchanged = peptide_directions(conformation, rows), float(isomer_share(chances, rows)[0])
    cis, elsewhere = bool(directions.is_cis[0]), directions.away_from(directions.present)
    found = []
    for isomer, allowed, share, current in (
        (cis, ~elsewhere, 1 - wrong, True),
        (cis, elsewhere, wrong * (1 - exchanged), False),
        (not cis, np.ones_like(elsewhere), wrong * exchanged, False),
    ):
        peaks = _peaks(directions, isomer, allowed, most=1 if current else 2)
        total = sum(probability for _, probability in peaks)
        found += [
            PeptideCandidate(isomer, turn, probability, share * probability / total, current)
            for rank, (turn, probability) in enumerate(peaks)
            if rank == 0 or share * probability / total >= _RAREST
        ]
    # A named mistake is first met with a cure, however many there are to share its chance.
    return sorted(found, key=lambda each: (each.current and wrong >= 0.5, -each.chance))


def describe(assessment: Assessment, builder: PeptideBuilder, candidate: PeptideCandidate, pose: Pose) -> Suggestion:
    """A built candidate, with what the checks would say of it."""
    topology, row = assessment.topology, builder.row
    xyz = assessment.xyz.copy()
    xyz[pose.atoms] = pose.xyz
    rows = [topology.previous[row], row]
    torsions = measure(topology, xyz, np.array(rows))
    bits = []
    for place, check in ((1, "peptide"), (0, "backbone"), (1, "backbone")):
        angles = {**dict(zip(TERMS, torsions.scored[:, place], strict=True)), PREPRO: topology.prepro[rows[place]]}
        bits.append(assessment.criteria.models.models[topology.restype[rows[place]]].compression(angles, check))
    return Suggestion(
        name=_name(candidate, float(assessment.torsions.measured[0, row]), moves=len(pose.atoms) > 0),
        part=PEPTIDE,
        omega=round(float(torsions.measured[0, 1]), 1),
        turn=round(candidate.turn, 1),
        probability=candidate.probability,
        chance=candidate.chance,
        bits=float(np.fmin.reduce(bits)),
        clashes=_clashes(assessment, builder, xyz),
        current=candidate.current,
        atoms=pose.atoms,
        xyz=pose.xyz,
        sticks=pose.sticks,
    )


def _peaks(directions: Directions, cis: bool, allowed: NDArray, most: int) -> list[tuple[float, float]]:
    """The turn to each peak among the allowed bins, and the probability around it."""
    peaks: list[tuple[float, float]] = []
    while len(peaks) < most and allowed.any():
        angle = directions.likeliest(np.array([cis]), allowed)
        rest = allowed & directions.away_from(angle)
        probability = (directions.cis if cis else directions.trans)[allowed & ~rest].sum()
        peaks.append((float(wrap(angle - directions.present)[0]), float(probability)))
        allowed = rest
    return peaks


def _name(candidate: PeptideCandidate, omega: float, moves: bool) -> str:
    isomer = "cis" if candidate.cis else "trans"
    if candidate.cis != (abs(omega) < 90):
        return f"make {isomer}"
    if candidate.current:
        return f"keep {isomer}" if moves else isomers(np.array([omega]))[0]
    return "flip" if abs(candidate.turn) >= _FLIPPED_FROM else "turn"


def _clashes(assessment: Assessment, builder: PeptideBuilder, xyz: NDArray) -> int:
    """Of the peptide's C, O and N with atoms over three bonds away. Waters would make room."""
    topology, stretch = assessment.topology, builder.stretch
    own = [stretch.rebuilt[name] for name in ("-C", "-O", "N")]
    around = surroundings(topology, xyz, builder.row, _REACH)
    around = around[~around.water]
    apart = np.linalg.norm(xyz[stretch.atoms[own], None] - around.xyz, axis=2)
    clashing = overlap(apart, topology.element[stretch.atoms[own], None], around.element) > 0
    near = np.linalg.matrix_power(stretch.bonded + np.eye(len(stretch.atoms)), 3)[own] > 0
    excused = near @ (stretch.atoms[:, None] == around.atom) & ~around.mate
    other_conformer = ~stretch.together[own] @ (stretch.atoms[:, None] == around.atom)
    return int(np.count_nonzero(clashing & ~excused & ~other_conformer))


def _obstacle(conformation: Conformation, row: int) -> str:
    topology = conformation.topology
    if (before := topology.previous[row]) < 0:
        return "no amino acid is bonded before it"
    if min(topology.restype[[before, row]]) < 0:
        return "there is no model for a residue of its peptide"
    return "its peptide needs CA, C and O before it, and its own N and CA, all bonded"
