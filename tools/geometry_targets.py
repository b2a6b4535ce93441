"""Measure the distances that repairs are restrained to: across one bond and across two, as medians over sound chains.

Usage: geometry_targets.py FOLDER, of structures at high resolution.
"""

import json
import sys
from pathlib import Path

import numpy as np

import phisical_core as pc
from phisical_core.chemistry import AMINO_ACIDS, RESTYPES
from phisical_core.geometry import distances
from phisical_core.refinement.targets import PEPTIDE_PLACES, TABLE, names_of, template_atoms
from phisical_core.verdicts import FAVORED

MOST_CHAINS = 1000
BOND_UNDER = 1.9  # Å: C-S is 1.81


def favored_residues(path):
    """The type, whether cis, and the template's coordinates of each whole residue with one conformer."""
    assessment = pc.check(path).assessment
    topology, omega = assessment.topology, assessment.torsions.measured[0]
    standard = np.array([each.standard for each in topology.sites.templates])[topology.template_index]
    alone = np.bincount(topology.residue)[topology.residue] == 1
    cis = np.abs(omega) < 30
    rows = np.flatnonzero(standard & alone & ((assessment.verdicts.category == FAVORED) | cis))
    atoms = template_atoms(topology, rows)
    return topology.restype[rows], cis[rows], np.where(atoms[..., None] >= 0, assessment.xyz[atoms], np.nan)


def medians(xyz, names, places):
    """Of the pairs that are one or two bonds apart, and of which one is among `places`."""
    apart = np.full((len(names), len(names)), np.inf)
    for first, second in zip(*np.triu_indices(len(names), 1), strict=True):
        if names[first] and names[second]:
            apart[first, second] = apart[second, first] = np.nanmedian(distances(xyz[:, first], xyz[:, second]))
    bonded = apart < BOND_UNDER
    pairs = np.argwhere(np.triu(bonded | bonded @ bonded, 1)).tolist()
    return {f"{names[a]} {names[b]}": round(apart[a, b], 3) for a, b in pairs if a in places or b in places}


if __name__ == "__main__":
    paths = sorted(Path(sys.argv[1]).glob("*.pdb"))[:MOST_CHAINS]
    restype, cis, xyz = map(np.concatenate, zip(*map(favored_residues, paths), strict=True))
    every_place, proline = range(xyz.shape[1]), restype == RESTYPES["PRO"]
    table = {
        name: medians(xyz[(restype == RESTYPES[name]) & ~cis], names_of(name), every_place) for name in AMINO_ACIDS
    }
    table["cis PRO"] = medians(xyz[cis & proline], names_of("PRO"), PEPTIDE_PLACES)
    table["cis"] = medians(xyz[cis & ~proline], names_of("GLY"), PEPTIDE_PLACES)
    lines = (f' "{name}": {json.dumps(each)}' for name, each in table.items())
    TABLE.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
    print(f"{len(restype):,} residues of {len(paths):,} chains, {cis.sum():,} of them cis")
