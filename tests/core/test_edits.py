"""An edit of several residues, and its undo guard."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from phisical_core import Atoms, PhisicalError
from phisical_core.structure.edits import Edit, atoms_around

NAMES, NUMBERS = np.array(["N", "CA", "C", "O"] * 3), np.repeat([1, 2, 3], 4)
START = np.random.default_rng(0).normal(0, 3, (12, 3))
PEPTIDE = np.array([2, 3, 4])


def table(order=slice(None), names=NAMES):
    return Atoms.from_columns(names[order], "GLY", NUMBERS[order], START[order])


def edited(moved=PEPTIDE):
    around = atoms_around(table(), moved)
    indices, xyz = list(around.values()), START.copy()
    xyz[moved] += [0.3, 1, -1]
    return Edit(tuple(around), np.isin(indices, moved), START[indices], xyz[indices])


def test_it_finds_both_residues_again_in_any_order():
    order = np.random.default_rng(1).permutation(12)
    assert order[edited().find(table(order))].tolist() == list(range(8))


def test_it_goes_back_and_forth_bit_for_bit():
    edit = edited()
    assert np.array_equal(edit.undone(edit.after), START[PEPTIDE])
    assert np.array_equal(edit.reversed().undone(edit.before), START[PEPTIDE] + [0.3, 1, -1])


@pytest.mark.parametrize("moved", [PEPTIDE, np.arange(4), np.arange(2, 4)])
def test_it_follows_a_rigid_motion_however_few_atoms_stayed(moved):
    edit, turn = edited(moved), Rotation.from_rotvec([1, -2, 0.5]).apply
    assert edit.undone(turn(edit.after) + 40) == pytest.approx(turn(START[moved]) + 40, abs=1e-9)


@pytest.mark.parametrize("change", [lambda xyz: -xyz, lambda xyz: xyz + 0.1 * (NUMBERS[:8, None] == 2)])
def test_it_refuses_a_mirror_image_and_a_motion_of_one_residue(change):
    edit = edited()
    with pytest.raises(PhisicalError, match="changed shape"):
        edit.undone(change(edit.after))


@pytest.mark.parametrize("atoms", [table(slice(1, None)), table(names=np.char.replace(NAMES, "O", "S"))])
def test_it_refuses_other_atoms(atoms):
    with pytest.raises(PhisicalError, match="removed or renamed"):
        edited().find(atoms)
