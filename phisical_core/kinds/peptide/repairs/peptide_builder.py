"""Build a peptide at any angle about the line from CA to CA, cis or trans, and let the atoms around it give way."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....repair import Restraints
from ....structure import Conformation
from ..advice import FLAT_PEPTIDES
from .peptide_geometry import restraints
from .peptide_stretch import Stretch, stretch_around

_OXYGEN_SLACK = 0.15  # Å: enough to hold the angle that was asked for
_SOUND_WITHIN = 5.0  # sigmas: 0.06 Å on a bond, and 8 degrees on an angle
_LOOSER = 2.5
_STILL_UNDER = 1e-3  # Å


class Pose(NamedTuple):
    """A rebuilt peptide, with all that moved for it."""

    atoms: NDArray  # indices into the structure, rising
    xyz: NDArray  # (atoms, 3) float32
    sticks: NDArray  # (bonds, 2, 3): the backbone from CA to CA, with the bonds that leave it
    sound: bool  # whether every bond, angle and hand came out as it should


@dataclass(frozen=True, eq=False)
class PeptideBuilder:
    """The peptide before one row, to be built as `cis` or as trans."""

    row: int
    stretch: Stretch
    cis: bool
    restraints: Restraints

    def as_built(self) -> Pose:
        """Nothing moves."""
        return Pose(np.empty(0, np.intp), np.empty((0, 3), np.float32), self.stretch.sticks(self.stretch.xyz), True)

    def flat(self, turns: NDArray) -> NDArray:
        """C, O, N and a proline's CD of a flat peptide between the CAs as they are: shape (turns, 4, 3)."""
        middle = self.stretch.xyz[[self.stretch.rebuilt[name] for name in ("-CA", "CA")]].mean(axis=0)
        return middle + FLAT_PEPTIDES[int(self.cis)] @ _planes(self.stretch, turns)

    def pose(self, turn: float) -> Pose:
        """With its C=O turned by `turn` degrees from where it is now, right-handed about the line from CA to CA."""
        stretch, names = self.stretch, self.stretch.rebuilt
        start, slack = stretch.xyz.copy(), stretch.slack.copy()
        placed = [names["-C"], names["-O"], names["N"], *stretch.on_nitrogen]
        start[placed] = self.flat(np.array([turn]))[0, np.minimum(np.arange(len(placed)), 3)]
        if "CD" in names and "CG" in names:
            start[names["CG"]] += (start[names["CD"]] - stretch.xyz[names["CD"]]) / 2
        start[slack == 0] = stretch.xyz[slack == 0]
        slack[names["-O"]] = _OXYGEN_SLACK
        heavy = self.restraints.settle(start, start, slack)
        worst = self.restraints.worst(heavy, slack > 0)
        if _SOUND_WITHIN <= worst < 2 * _SOUND_WITHIN:
            # Nearly there: sound geometry is worth more movement.
            heavy = self.restraints.settle(heavy, start, slack * _LOOSER)
            worst = self.restraints.worst(heavy, slack > 0)

        atoms = np.concatenate([stretch.atoms, stretch.hydrogens.atoms])
        xyz = np.concatenate([heavy, stretch.hydrogens.follow(stretch.xyz, heavy)])
        shifts = np.linalg.norm(xyz - np.concatenate([stretch.xyz, stretch.hydrogens.xyz]), axis=1)
        order = np.argsort(atoms)
        order = order[shifts[order] > _STILL_UNDER]
        return Pose(atoms[order], xyz[order].astype(np.float32), stretch.sticks(heavy), worst < _SOUND_WITHIN)


def peptide_builder(conformation: Conformation, row: int, cis: bool) -> PeptideBuilder:
    """For the peptide before a row, which must have CA, C, O, N and CA. A change of isomer frees more of the chain."""
    is_cis = abs(conformation.torsions.measured[0, row]) < 90
    stretch = stretch_around(conformation, row, wide=cis != is_cis)
    held = restraints(stretch.xyz, stretch.bonded, stretch.together, stretch.residues, stretch.rebuilt, cis)
    return PeptideBuilder(row, stretch, cis, held)


def _planes(stretch: Stretch, turns: NDArray) -> NDArray:
    """Unit vectors (turns, 2, 3) along the line from CA to CA, and across it towards the turned oxygen."""
    first, carbon, oxygen, second = (stretch.xyz[stretch.rebuilt[name]] for name in ("-CA", "-C", "-O", "CA"))
    along = (second - first) / np.linalg.norm(second - first)
    side = np.cross(along, oxygen - carbon)
    side /= np.linalg.norm(side)
    across = np.outer(np.cos(np.radians(turns)), np.cross(side, along)) + np.outer(np.sin(np.radians(turns)), side)
    return np.stack([np.broadcast_to(along, across.shape), across], axis=1)
