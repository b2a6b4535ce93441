"""A real protein, with a stretch of its sequence put out of register."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from .peptides import Atom, at, change, without
from .places import shipped_with_pymol

MAIN_CHAIN = ("N", "CA", "C", "O", "OXT")
# Of chain A of 1TII: each of these places is given the residue two before it.
FIRST, LAST, SHIFT = 110, 128, 2


@cache
def enzyme(path=None):
    """Chain A of 1TII: 186 residues at 2.25 Å. `path` is its file, where PyMOL cannot be imported."""
    lines = Path(path or shipped_with_pymol("1tii.pdb")).read_text().splitlines()
    return tuple(
        Atom(line[12:16].strip(), line[17:20], int(line[22:26]), tuple(float(line[i : i + 8]) for i in (30, 38, 46)))
        for line in lines
        if line.startswith("ATOM") and line[21] == "A"
    )


def out_of_register(atoms=None, first=FIRST, last=LAST, shift=SHIFT):
    """The main chain of each place stays, and gets the number, name and side chain of the residue `shift` before it.

    The residues that this pushes out, at one end, are left out; so the chain has a break there.
    """
    atoms = atoms or enzyme()
    lost = range(first - shift, first) if shift > 0 else range(last + 1, last + 1 - shift)
    kept = without(atoms, lambda atom: first <= atom.number <= last or atom.number in lost)
    for number in range(first, last + 1):
        own, donor = ([*filter(at(each), atoms)] for each in (number, number - shift))
        (origin, axes), (start, turned) = _frame(own), _frame(donor)
        side = [replace(atom, xyz=tuple(origin + (atom.xyz - start) @ turned.T @ axes)) for atom in donor]
        main = change(own, number=number - shift, residue=donor[0].residue)
        kept += [atom for atom in main if atom.name in MAIN_CHAIN] + without(side, lambda atom: atom.name in MAIN_CHAIN)
    return sorted(kept, key=lambda atom: atom.number)


def _frame(residue):
    n, alpha, c = (np.array(next(atom.xyz for atom in residue if atom.name == name)) for name in ("N", "CA", "C"))
    axes = np.array([n - alpha, normal := np.cross(n - alpha, c - alpha), np.cross(n - alpha, normal)])
    return alpha, axes / np.linalg.norm(axes, axis=1, keepdims=True)
