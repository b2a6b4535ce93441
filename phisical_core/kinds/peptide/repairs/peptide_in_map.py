"""Settling a peptide's candidates into a map, and ranking them there."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ....geometry import dihedral, wrap
from ....maps import LocalDensity, MapFit, local_density
from ....mixtures import PREPRO
from ....repair import Repairs, Suggestion
from ....structure import surroundings
from ....verdicts import FAVORED_FROM, Assessment
from ...sidechain.repairs.in_map import BITS_PER_SUPPORT, WALL
from ...sidechain.repairs.weighing import chances_in_map, is_rival
from .peptide_builder import PeptideBuilder

_TURNS = np.array(sorted(range(-44, 45, 4), key=abs), float)  # degrees from a candidate's own direction
_MARGIN = 0.5  # bits: the turns are tried with a flat peptide, which the builder will bend a little
_REACH = 4.5  # Å from the middle of the peptide, with room for its CAs to move
_BITS_PER_SUPPORT_IN_CHANCE, _MOST_AGAINST_ISOMER = 3.0, 2.0


@dataclass(frozen=True, eq=False)
class PeptideDensity:
    """The map around the peptide before a row."""

    assessment: Assessment
    row: int
    fit: MapFit
    atoms: NDArray  # CA, C and O before the row, and its N and CA
    density: LocalDensity | None  # None where there is none to go by

    def settled_turn(self, builder: PeptideBuilder, turn: float) -> float:
        """The direction near `turn` that best fits the map, with both residues' phi and psi still favored."""
        if self.density is None:
            return turn
        poses = np.tile(self.assessment.xyz[self.atoms], (len(_TURNS), 1, 1))
        poses[:, 1:4] = builder.flat(turn + _TURNS)[:, :3]
        bits = self._backbone_bits(poses, builder.cis)
        fewest = np.fmin.reduce(bits)
        below = np.nan_to_num(np.maximum(min(fewest[0], FAVORED_FROM + _MARGIN) - fewest, 0))
        merit = np.nansum(bits, axis=0) + BITS_PER_SUPPORT * self._support(poses) - WALL * below
        return float(wrap(turn + _TURNS[merit.argmax()]))

    def ranked(self, repairs: Repairs) -> Repairs:
        """With the fit of each C=O, and with chances and an order that take the map into account."""
        listed = [repairs.present, *repairs.suggestions]
        poses = np.array([self._pose(each) for each in listed])
        fits = self.fit.of_poses(self.row, self.atoms[1:3], poses[:, 1:3])
        listed = [replace(a, fit=None if np.isnan(b) else float(b)) for a, b in zip(listed, fits, strict=True)]
        present, *suggestions = listed
        if self.density is None:
            return Repairs(present, suggestions)
        evidence = _BITS_PER_SUPPORT_IN_CHANCE * self._support(poses[1:])
        # A change of isomer shifts the CAs, and the map can hardly judge it until it has been refined.
        is_cis = np.abs(np.array([each.omega for each in listed])) < 90
        unrefined = (is_cis[1:] != is_cis[0]) & is_rival(fits[1:], fits[0])
        evidence[unrefined] = np.maximum(evidence[unrefined], evidence.max() - _MOST_AGAINST_ISOMER)
        bits = np.log2([max(each.chance, 1e-4) for each in suggestions]) + evidence
        as_built = np.array([each.current for each in suggestions])
        chances = chances_in_map(bits, fits[1:], fits[0], as_built, 1 - present.chance)
        order = np.argsort(-chances, kind="stable")
        suggestions = [replace(suggestions[index], chance=float(chances[index])) for index in order]
        return Repairs(replace(present, chance=sum(each.chance for each in suggestions if each.current)), suggestions)

    @property
    def _element(self) -> NDArray:
        return self.assessment.topology.element[self.atoms]

    def _support(self, poses: NDArray) -> NDArray:
        assert self.density is not None
        return self.density.support(poses, self._element)

    def _pose(self, suggestion: Suggestion) -> NDArray:
        pose = self.assessment.xyz[self.atoms]
        ours, theirs = np.nonzero(self.atoms[:, None] == suggestion.atoms)
        pose[ours] = suggestion.xyz[theirs]
        return pose

    def _backbone_bits(self, poses: NDArray, cis: bool) -> NDArray:
        """Of the residues before and after the peptide, shape (2, poses)."""
        topology, xyz = self.assessment.topology, self.assessment.xyz
        rows = int(topology.previous[self.row]), self.row
        # The chain from the C of the residue before those two, to the N of the one after them.
        neighbours = topology.previous[rows[0]], topology.following[self.row]
        outer = [topology.heavy[row, atom] if row >= 0 else -1 for row, atom in zip(neighbours, (2, 0), strict=True)]
        path = np.array([outer[0], *topology.heavy[rows, :3].ravel(), outer[1]])
        points = np.tile(np.where(path[:, None] >= 0, xyz[path], np.nan), (len(poses), 1, 1))
        points[:, 3:5] = poses[:, [1, 3]]
        phi_psi = dihedral(points[:, np.array([0, 1, 3, 4])[:, None] + np.arange(4)]).T.reshape(2, 2, -1)
        omegas = self.assessment.torsions.scored[0, rows[0]], 0.0 if cis else 180.0
        bits = []
        for row, omega, (phi, psi) in zip(rows, omegas, phi_psi * topology.chirality[rows, None, None], strict=True):
            angles = {"omega": omega, "phi": phi, "psi": psi, PREPRO: topology.prepro[row]}
            bits.append(self.assessment.criteria.models.models[topology.restype[row]].compression(angles, "backbone"))
        return np.array(bits)


def peptide_density(assessment: Assessment, row: int, fit: MapFit) -> PeptideDensity:
    """For a row whose peptide has all its atoms."""
    topology, xyz = assessment.topology, assessment.xyz
    atoms = np.array([*topology.heavy[topology.previous[row], 1:4], *topology.heavy[row, :2]])
    around = surroundings(topology, xyz, row)
    fixed = around[around.mate | ~np.isin(around.atom, atoms)]
    density = local_density(fit.map, fixed, xyz[atoms[[0, -1]]].mean(axis=0), _REACH)
    # The CAs and the middle of the peptide are in density whichever way it is turned.
    shown = density and np.isfinite(fit.backbone[row]) and density.shows(xyz[None, atoms], topology.element[atoms])
    return PeptideDensity(assessment, row, fit, atoms, density if shown else None)
