"""Asn, Gln and His with partners that leave no doubt which way round they belong, and the flip that spoils that."""

import numpy as np

from .peptides import Atom, at, change, peptide, place, xyz_of

PAIRS = {
    "ASN": {"OD1": "ND2", "ND2": "OD1"},
    "GLN": {"OE1": "NE2", "NE2": "OE1"},
    "HIS": {"ND1": "CD2", "CD2": "ND1", "CE1": "NE2", "NE2": "CE1"},
}
# For each hydrogen: the three atoms that place it, and its bond angle and torsion.
_HYDROGENS = {
    "ASN": {"HD21": ("CB CG ND2", 120, 180), "HD22": ("CB CG ND2", 120, 0)},
    "GLN": {"HE21": ("CG CD NE2", 120, 180), "HE22": ("CG CD NE2", 120, 0)},
    "HIS": {
        "HD1": ("CB CG ND1", 125.5, 0),
        "HD2": ("CB CG CD2", 126.5, 0),
        "HE1": ("CG ND1 CE1", 126, 180),
        "HE2": ("CG CD2 NE2", 125.5, 180),
    },
}
_CHI = {"ASN": {"chi1": -68, "chi2": -40}, "GLN": {"chi1": -66, "chi2": 179, "chi3": -30}, "HIS": {"chi2": -75}}


def beside(atoms, number, names, length, angle, torsion):
    return tuple(place(*xyz_of(atoms, number, *names.split()), length, angle, torsion).round(3))


def hydrogen(atoms, number, name, length=1.0):
    residue = next(filter(at(number), atoms)).residue
    names, angle, torsion = _HYDROGENS[residue][name]
    return Atom(name, residue, number, beside(atoms, number, names, length, angle, torsion))


def with_hydrogens(atoms, number, *names):
    end = max(index for index, atom in enumerate(atoms) if atom.number == number) + 1
    return [*atoms[:end], *(hydrogen(atoms, number, name) for name in names), *atoms[end:]]


def ion(name, number, xyz):
    return Atom(name, name, number, xyz, chain="Z")


def water(number, xyz):
    return Atom("O", "HOH", number, xyz, chain="W")


def facing(atoms, residue, tip, behind, xyz, away, number):
    """A lone residue with its atom `tip` at `xyz`, whose bond to the atom `behind` points along `away`."""
    alone = peptide(residue)
    start, other = xyz_of(alone, 1, tip, behind)
    half = (other - start) / np.linalg.norm(other - start) + away / np.linalg.norm(away)
    turn = 2 * np.outer(half, half) / (half @ half) - np.eye(3)
    return change(alone, chain="B", number=number, xyz=lambda atom: tuple(((atom.xyz - start) @ turn + xyz).round(3)))


def bonded(residue):
    """Residue 2 of a peptide as it should be. An NH gives to an Asp, and an amide's O takes from a Lys."""
    atoms = peptide(f"ALA {residue} ALA", {2: _CHI[residue]})
    *path, donor = _HYDROGENS[residue][name := {"ASN": "HD21", "GLN": "HE21", "HIS": "HE2"}[residue]][0].split()
    place_of = np.array(hydrogen(atoms, 2, name, 2.85).xyz)
    partners = facing(atoms, "ASP", "OD1", "CG", place_of, place_of - xyz_of(atoms, 2, donor)[0], 11)
    if residue != "HIS":
        oxygen = PAIRS[residue][donor]
        place_of = np.array(beside(atoms, 2, " ".join([*path, oxygen]), 2.8, 140, 0 if residue == "GLN" else 60))
        partners += facing(atoms, "LYS", "NZ", "CE", place_of, place_of - xyz_of(atoms, 2, oxygen)[0], 21)
    return atoms + partners


def flipped(atoms, *numbers):
    """With the heavy atoms of these residues' ends exchanged."""
    for number in numbers:
        pairs = PAIRS[next(filter(at(number), atoms)).residue]
        places = {name: tuple(xyz_of(atoms, number, other)[0]) for name, other in pairs.items()}
        atoms = change(atoms, at(number, *pairs), xyz=lambda atom, places=places: places[atom.name])
    return atoms


def paired():
    """`bonded` Asn 2, whose other hydrogen goes to the O of Gln 31. Nothing else decides that."""
    atoms = bonded("ASN")
    atoms = [atom for atom in atoms if atom.number != 11]
    place_of = np.array(hydrogen(atoms, 2, "HD21", 2.9).xyz)
    away = place_of - np.array(beside(atoms, 2, "CB CG ND2", 1.0, 80, 180))
    return atoms + facing(atoms, "GLN", "OE1", "CD", place_of, away, 31)


def dashes_between(dashes, start, end):
    """How many of some dashes (n, 2, 3), or of their middles (n, 1, 3), lie on the line between two points."""
    detour = np.linalg.norm(dashes - start, axis=2) + np.linalg.norm(dashes - end, axis=2) - np.linalg.norm(end - start)
    return int((detour < 1e-3).all(axis=1).sum())
