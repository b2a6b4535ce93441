"""Every applied repair stays undoable, and ChimeraX's own undo keeps in step."""

import numpy as np
import pytest

from support.peptides import change, peptide, with_conformers, write

SPOILT = peptide(angles={2: {"chi1": 0, "chi2": 120}})


def test_stepping_adds_no_undo_step(cx, structure):
    cx("phisical suggest :11 apply 1; phisical next; phisical previous; phisical inspect :13 view true")
    assert [step.name for step in cx.session.undo.undo_stack] == ["phisical suggest"]


def test_a_repair_outlasts_the_ten_steps_and_redo_applies_it_again(cx, structure):
    structure.atoms.coords += 1 / 3  # more digits than single precision holds
    before = structure.atoms.coords
    cx("phisical suggest :11 apply 1")
    after = structure.atoms.coords
    cx("; ".join(f"select :{number}" for number in range(1, 13)))
    for command, expected in (("phisical undo", before), ("redo", after), ("undo", before)):
        cx(command)
        assert np.array_equal(structure.atoms.coords, expected)


def test_the_two_undos_take_each_repair_back_once(cx, structure):
    from chimerax.core.errors import UserError

    before = structure.atoms.coords
    cx("phisical suggest :11 apply 1; select :2; phisical suggest :11 apply 2; select :3; phisical undo")
    assert [step.name for step in cx.session.undo.undo_stack] == ["phisical suggest", "select", "select"]
    cx("undo; undo; undo")
    assert np.array_equal(structure.atoms.coords, before)
    with pytest.raises(UserError, match="no applied suggestion is left"):
        cx("phisical undo")


def test_undo_follows_a_rigid_motion(cx, structure):
    from chimerax.geometry import rotation

    turn, before = rotation((1, 2, 3), 50, center=(9, 0, 0)), structure.atoms.coords
    cx("phisical suggest :11 apply 1")
    structure.atoms.transform(turn)
    cx("undo")
    assert structure.atoms.coords == pytest.approx(turn * before, abs=1e-6)


def test_a_repair_that_chimerax_drops_on_a_refusal_is_kept(cx, structure):
    from chimerax.core.errors import UserError

    before, oxygen = structure.atoms.coords, cx.atoms(":11@O")
    cx("phisical suggest :11 apply 1")
    place = oxygen.coords
    oxygen.coords = place + 1
    with pytest.raises(UserError, match="cannot be undone"):
        cx("undo")
    oxygen.coords = place
    cx("phisical undo")
    assert np.array_equal(structure.atoms.coords, before)


def test_undo_goes_to_its_own_frame(cx, tmp_path):
    (structure,) = cx(f'open "{write(tmp_path / "a.pdb", SPOILT + change(peptide(), model=2))}" coordsets true')
    before = [structure.coordset(frame).xyzs for frame in (1, 2)]
    cx("coordset #1 1; phisical suggest :2 apply 1; coordset #1 2")
    assert not np.array_equal(structure.coordset(1).xyzs, before[0])
    cx("phisical undo")
    assert np.array_equal([structure.coordset(frame).xyzs for frame in (1, 2)], before)
    assert structure.active_coordset_id == 2


def test_undo_goes_to_its_own_alternate_location(cx, tmp_path):
    (structure,) = cx(f'open "{write(tmp_path / "a.pdb", with_conformers(SPOILT, peptide()))}"')
    gamma = cx.atoms(":2@CG")[0]
    before = [gamma.get_alt_loc_coord(label) for label in "AB"]
    cx("phisical suggest :2@CG apply 1")
    assert not np.array_equal(gamma.coord, before[0])
    structure.residues[1].set_alt_loc("B")
    cx("phisical undo")
    assert np.array_equal([gamma.get_alt_loc_coord(label) for label in "AB"], before)
    assert gamma.alt_loc == "B"


def test_undo_finds_the_part_of_a_split_structure(cx, structure):
    before = cx.atoms(":11").coords
    cx("phisical suggest :11 apply 1; split #1 atoms :1-5; phisical undo")
    assert sorted(cx.atoms(":11").coords.tolist()) == sorted(before.tolist())
