"""An edit of several residues, and taking it back."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from phisical_core import Atoms, PhisicalError
from phisical_core.structure import Draft

from support.peptides import peptide

BUILT = peptide("ALA LEU SER LYS ALA")
NAMES, TYPES, NUMBERS, START = map(np.array, zip(*((a.name, a.residue, a.number, a.xyz) for a in BUILT), strict=True))
TURN = Rotation.from_rotvec([1, -2, 0.5]).apply


def at(number, names=None):
    return np.flatnonzero((number == NUMBERS) & (names is None or np.isin(NAMES, names.split())))


PEPTIDE = np.append(at(2, "C O"), at(3, "N"))


def draft(xyz=START, kept=slice(None), names=NAMES, numbers=NUMBERS, chain="A"):
    return Draft(Atoms.from_columns(names[kept], TYPES[kept], numbers[kept], xyz[kept], chain=chain), xyz[kept])


def edited(moved=PEPTIDE):
    made = draft()
    edit, _ = made.move(moved, START[moved] + [0.1, 0.2, -0.2], moved)
    return edit, made.xyz


def undone(edit, later):
    later.undo(edit, later.find(edit))
    return later.xyz


def test_it_goes_back_and_forth_bit_for_bit_in_any_order():
    (edit, after), order = edited(), np.random.default_rng(1).permutation(len(START))
    assert np.array_equal(undone(edit, draft(after, order)), START[order])
    assert np.array_equal(undone(edit.reversed(), draft(START, order)), after[order])


@pytest.mark.parametrize("moved", [PEPTIDE, at(3), np.arange(len(START)), np.append(at(2, "CD1"), at(4, "NZ"))])
@pytest.mark.parametrize("chain", ["A", "Q"])
def test_it_follows_a_rigid_motion_however_few_atoms_stayed(moved, chain):
    edit, after = edited(moved)
    assert undone(edit, draft(TURN(after) + 40, chain=chain)) == pytest.approx(TURN(START) + 40, abs=1e-9)


def test_it_finds_renumbered_residues():
    edit, after = edited()
    assert np.array_equal(undone(edit, draft(after, numbers=NUMBERS + 1)), START)


@pytest.mark.parametrize("change", [lambda xyz: -xyz, lambda xyz: xyz + 0.1 * (NUMBERS[:, None] == 2)])
def test_it_refuses_a_mirror_image_and_a_motion_of_one_residue(change):
    edit, after = edited()
    with pytest.raises(PhisicalError, match="changed shape"):
        undone(edit, draft(change(after)))


def test_a_whole_residue_is_not_torn_from_a_neighbour_that_has_moved_but_may_outlast_it():
    edit, after = edited(at(3))
    with pytest.raises(PhisicalError, match="changed shape"):
        undone(edit, draft(after + 0.3 * (NUMBERS[:, None] == 4)))
    assert np.array_equal(undone(edit, draft(after, NUMBERS < 4)), START[NUMBERS < 4])


@pytest.mark.parametrize("other", [{"kept": NAMES != "CB"}, {"names": np.char.replace(NAMES, "O", "S")}])
def test_it_refuses_other_heavy_atoms(other):
    edit, after = edited()
    with pytest.raises(PhisicalError, match="removed or renamed"):
        draft(after, **other).find(edit)


def test_a_deleted_chain_is_not_mistaken_for_its_exact_copy():
    count, side = len(START), at(2, "CD1")
    names, types, numbers = (np.tile(column, 2) for column in (NAMES, TYPES, NUMBERS))
    xyz = np.vstack([START, START + 30])
    both = Draft(Atoms.from_columns(names, types, numbers, xyz, chain=np.repeat(["A", "B"], count)), xyz)
    edit, _ = both.move(side, xyz[side] + 0.2, side)
    with pytest.raises(PhisicalError, match="removed"):
        draft(xyz[count:], chain="B").find(edit)
