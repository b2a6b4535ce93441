"""The ways to build a peptide: in each likely direction, cis or trans, with the chance that the screen gives it."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...geometry import cross, dihedral, distances, dot, unit, wrap
from ...mistakes import Chances
from ...refinement import heavy_atoms_in
from ...repair import Candidates, CloserLook, Setting, closer_look, refuse
from ...structure import Conformation
from ...verdicts import Assessment, isomers
from .advice import FLAT_PEPTIDES, Directions, isomer_share, peptide_directions, peptide_fault
from .chance import CIS_UNDER, NAME

_FLIPPED_FROM, _ALIKE_WITHIN = 90.0, 50.0  # degrees by which the C=O is turned
_RAREST = 0.02  # among the peptide's other directions or isomers, unless it is the likeliest of its sort
_BONDED_UNDER = 1.8  # Å


def peptide_repairs(setting: Setting, row: int) -> CloserLook:
    return closer_look(setting, peptide_candidates(setting.assessment, setting.chances, row))


def peptide_candidates(assessment: Assessment, chances: Chances, row: int) -> Candidates:
    """For the peptide before a row. Raises `PhisicalError`, with the reason, if it cannot be rebuilt."""
    conformation, topology, rows = assessment.conformation, assessment.topology, np.array([row])
    if np.isnan(wrong := float(chances[NAME][row])):
        refuse(topology, row, _obstacle(conformation, row))
    before = int(topology.previous[row])
    traced = np.array([*topology.heavy[before, 1:4], *topology.heavy[row, :2]])  # CA, C, O, N, CA
    own, labels = traced[1:4], topology.atoms.altloc[traced[1:4]]
    if len(set(labels)) > 1 and any((topology.site == topology.site[each]).sum() > 1 for each in (before, row)):
        refuse(topology, row, "its peptide shares atoms with another conformer")

    directions, exchanged = peptide_directions(conformation, rows), float(isomer_share(chances, rows)[0])
    cis, elsewhere = bool(directions.is_cis[0]), directions.away_from(directions.present)
    atoms = np.append(own, _on_nitrogen(conformation, row))
    poses, prior = [conformation.xyz[atoms]], [1 - wrong]
    for isomer, allowed, share in ((cis, elsewhere, 1 - exchanged), (not cis, np.ones_like(elsewhere), exchanged)):
        peaks = _peaks(directions, isomer, allowed)
        if isomer == cis and all(abs(turn) < 180 - _ALIKE_WITHIN for turn, _ in peaks):
            # A builder expects to be able to try the plain flip, and a map may show it.
            peaks.append((180.0, _RAREST * sum(each for _, each in peaks)))
        for rank, (turn, probability) in enumerate(peaks):
            if (chance := share * probability / sum(each for _, each in peaks)) >= _RAREST or rank == 0 or turn == 180:
                poses.append(_flat(conformation.xyz[traced], isomer, turn)[np.minimum(np.arange(len(atoms)), 3)])
                prior.append(wrong * chance)
    return Candidates(
        part=NAME,
        row=row,
        own=own,
        loose=np.array([topology.previous[before], before, row, topology.following[row]]),
        atoms=atoms,
        poses=np.array(poses),
        prior=np.array(prior),
        cures=np.arange(len(prior)) > 0,
        fitted=own[:2],
        checks=((row, "peptide"), (before, "backbone"), (row, "backbone")),
        traced=traced,
        shape=partial(_shape, conformation.xyz[traced]),
        periods=np.full(2, 360.0),
        alike_within=np.array([_ALIKE_WITHIN, CIS_UNDER]),
        describe=partial(_describe, conformation, row, directions),
        aimed=(int(traced[2]),),
    )


def _peaks(directions: Directions, cis: bool, allowed: NDArray) -> list[tuple[float, float]]:
    """The turn to the two highest peaks among the allowed bins, and the probability around each."""
    peaks: list[tuple[float, float]] = []
    while len(peaks) < 2 and allowed.any():
        angle = directions.likeliest(np.array([cis]), allowed)
        rest = allowed & directions.away_from(angle)
        probability = (directions.cis if cis else directions.trans)[allowed & ~rest].sum()
        peaks.append((float(wrap(angle - directions.present)[0]), float(probability)))
        allowed = rest
    return peaks


def _axes(built: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Unit vectors along the line from CA to CA, across it towards the oxygen, and a right-handed third."""
    along = unit(built[4] - built[0])
    side = unit(cross(along, built[2] - built[1]))
    return along, cross(side, along), side


def _flat(built: NDArray, cis: bool, turn: float) -> NDArray:
    """C, O, N and a proline's CD of a flat peptide between the CAs, with its C=O turned by so many degrees."""
    along, towards, side = _axes(built)
    across = np.cos(np.radians(turn)) * towards + np.sin(np.radians(turn)) * side
    return (built[0] + built[4]) / 2 + FLAT_PEPTIDES[int(cis)] @ np.array([along, across])


def _shape(built: NDArray, points: NDArray) -> NDArray:
    """How far the C=O has turned, and ω."""
    (_, towards, side), bonds = _axes(built), points[:, 2] - points[:, 1]
    turn = np.degrees(np.arctan2(dot(bonds, side), dot(bonds, towards)))
    return np.column_stack([turn, dihedral(points[:, [0, 1, 3, 4]])])


def _describe(
    conformation: Conformation, row: int, directions: Directions, shape: NDArray, built: bool
) -> dict[str, Any]:
    turn, omega = shape.tolist()
    cis = abs(omega) < CIS_UNDER
    if built:
        name = isomers(shape[1:])[0]
    elif cis != directions.is_cis[0]:
        name = "make cis" if cis else "make trans"
    else:
        name = "flip" if abs(turn) >= _FLIPPED_FROM else "turn"
    near = ~directions.away_from(directions.present + turn)
    probability = float((directions.cis if cis else directions.trans)[near].sum())
    truth = {"flip": "flipped", "turn": f"turned by {abs(turn):.0f} deg"}.get(name, name.removeprefix("make "))
    finding = "" if built else peptide_fault(conformation, row, truth)
    angles = {"omega": round(omega, 1), "turn": round(turn, 1) + 0.0}
    return {"name": name, **angles, "probability": probability, "finding": finding}


def _on_nitrogen(conformation: Conformation, row: int) -> NDArray:
    """A proline's CD or an N-methyl, in every conformer that shares the N: it lies in the peptide's plane."""
    topology, xyz = conformation.topology, conformation.xyz
    atoms, nitrogen, name = heavy_atoms_in(conformation, np.array([row])), topology.heavy[row, 0], topology.atoms.name
    labels = topology.atoms.altloc
    atoms = atoms[(labels[atoms] == labels[nitrogen]) | (labels[nitrogen] == "")]
    return atoms[
        (distances(xyz[atoms], xyz[nitrogen]) < _BONDED_UNDER) & ~np.isin(name[atoms], name[topology.heavy[row, :2]])
    ]


def _obstacle(conformation: Conformation, row: int) -> str:
    topology = conformation.topology
    if (before := topology.previous[row]) < 0:
        return "no amino acid is bonded before it"
    if min(topology.restype[[before, row]]) < 0:
        return "there is no model for a residue of its peptide"
    return "its peptide needs CA, C and O before it, and its own N and CA, all bonded"
