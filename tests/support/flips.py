"""Peptides of a real structure, turned over as a builder might have left them."""

from dataclasses import replace

import gemmi
import numpy as np

from phisical_core.reading import read_atoms
from phisical_core.result import full_check

from .places import shipped_with_pymol


def toxin():
    """1TII: seven chains, 712 residues, at 2.25 Å."""
    return read_atoms(shipped_with_pymol("1tii.pdb"))


def afresh(atoms, xyz):
    return full_check(replace(atoms, xyz=np.array(xyz, np.float32)))


def peptide_atoms(result, row):
    """The indices of CA, C and O before a row, and of its N and CA."""
    heavy = result.assessment.topology.heavy
    return [*heavy[result.assessment.topology.previous[row], 1:4], *heavy[row, :2]]


def flipped(result, rows):
    """Coordinates with C, O and N of these peptides turned by 180 degrees about the line from CA to CA."""
    xyz = result.xyz.copy()
    for row in rows:
        first, *turned, second = peptide_atoms(result, row)
        axis = (xyz[second] - xyz[first]) / np.linalg.norm(xyz[second] - xyz[first])
        offset = xyz[turned] - xyz[first]
        xyz[turned] = xyz[first] + 2 * np.outer(offset @ axis, axis) - offset
    return xyz


def spread_rows(result, every):
    """Rows in mid-chain, far enough apart not to disturb each other."""
    rows = np.arange(5, len(result), every)
    return rows[
        np.isfinite(
            result.assessment.torsions.measured[:3, rows] + result.assessment.torsions.measured[:3, rows - 1]
        ).all(axis=0)
    ]


def write_toxin(folder, xyz):
    """A new folder that holds 1TII, with these coordinates."""
    structure = gemmi.read_structure(str(shipped_with_pymol("1tii.pdb")), merge_chain_parts=False)
    for each, point in zip(structure[0].all(), xyz.tolist(), strict=True):
        each.atom.pos = gemmi.Position(*point)
    folder.mkdir()
    structure.write_pdb(str(folder / "toxin.pdb"))


FLIPPED = (57, 66)


def write_flipped_stretch(path):
    """Residues 50 to 85 of 1TII's chain D, with the peptides before `FLIPPED` turned over. Returns the sound ones."""
    sound = gemmi.Selection("/1/D/50-85").copy_structure_selection(
        gemmi.read_structure(str(shipped_with_pymol("1tii.pdb")))
    )
    sound.cell, sound.spacegroup_hm = gemmi.UnitCell(), ""
    result, spoilt = full_check(sound), sound.clone()
    xyz = flipped(result, [result.find("D", number) for number in FLIPPED])
    for each, point in zip(spoilt[0].all(), xyz.tolist(), strict=True):
        each.atom.pos = gemmi.Position(*point)
    spoilt.write_minimal_pdb(str(path))
    return sound
