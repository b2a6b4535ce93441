"""The same model as another program might hand it back."""

import numpy as np
import pytest

from .peptides import ALL_TWENTY, change, peptide
from .places import ROOT

ECLIPSED = {"chi1": 0, "chi2": 0}  # of Leu 11
# Written by release 2.0.0 for `oligomer()`, with marks on A 11 and A 14.
MARKS_OF_2_0_0 = ROOT / "tests" / "core" / "stored" / "marks-2.0.0.json"
TURN = np.array([[0.36, 0.48, -0.8], [-0.8, 0.6, 0.0], [0.48, 0.64, 0.6]])


def chain(name="A", leucine=None, shift=(0, 0, 0), **others):
    """All twenty, with Leu 11 as given. `others` are angles by number, such as n14={...}."""
    angles = {11: leucine or {}} | {int(key[1:]): value for key, value in others.items()}
    return change(peptide(ALL_TWENTY, angles), chain=name, xyz=lambda atom: tuple(np.add(atom.xyz, shift)))


def trimer(*leucines):
    """Three copies, placed with no symmetry."""
    shifts = (0, 0, 0), (0, 0, 20), (0, 31, 5)
    return [atom for each in zip("ABC", leucines, shifts, strict=True) for atom in chain(*each)]


def disguised(atoms, names="BCA", offset=100):
    """In another frame, with the chains renamed and put in order, and with other numbers."""
    atoms = change(
        atoms,
        chain=lambda atom: names["ABC".index(atom.chain)],
        number=lambda atom: atom.number + offset,
        xyz=lambda atom: tuple(np.array(atom.xyz) @ TURN + 40),
    )
    return sorted(atoms, key=lambda atom: atom.chain)


def rebuild(name):
    """The files of one crystal, before and after."""
    folder = ROOT.parent / "shared" / "rebuilds" / name
    if not folder.exists():
        pytest.skip("needs the rebuilt models in ../shared/rebuilds")
    return folder / "before.pdb.gz", folder / "after.pdb.gz"


def oligomer(names="ABCDEFGHIJK"):
    """Some of eleven copies, each with Leu 11 eclipsed: more than a mark's nearest neighbours."""
    places = {name: (0, 20 * (index % 3) + index, 20 * (index // 3)) for index, name in enumerate("ABCDEFGHIJK")}
    return [atom for name in names for atom in chain(name, ECLIPSED, places[name])]


def without_chain(path, name, shift=0):
    """A real entry with one chain deleted, and the rest moved along x."""
    import gemmi

    structure = gemmi.read_structure(str(path))
    structure[0].remove_chain(name)
    structure[0].transform_pos_and_adp(gemmi.Transform(gemmi.Mat33(), gemmi.Vec3(shift, 0, 0)))
    return structure
