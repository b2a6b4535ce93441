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

    before, holder = structure.atoms.coords, cx.atoms(":9@C")  # the repair moves 10 to 12
    cx("phisical suggest :11 apply 1")
    place = holder.coords
    holder.coords = place + 1
    with pytest.raises(UserError, match="cannot be undone"):
        cx("undo")
    holder.coords = place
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


def test_a_group_is_one_step_and_one_of_its_repairs_can_be_undone_alone(cx, structure):
    from chimerax.phisical.phisical_core.viewer import Move

    cx("phisical inspect :2")
    tracked, before = cx.viewer.inspector.current.tracked, structure.atoms.coords
    rows = [*range(8, 20), 2]  # more than ChimeraX keeps
    each = [(row, tracked.result.layout.atoms_of(row)) for row in rows]
    cx.viewer.inspector.history.apply([Move(tracked, row, atoms, before[atoms] + 0.1) for row, atoms in each], "mend")
    after = structure.atoms.coords
    partly = np.where((structure.atoms.residues.numbers == 3)[:, None], before, after)
    assert [step.name for step in cx.session.undo.undo_stack] == ["phisical mend"]
    for command, expected, words in (
        ("undo", before, "undone: 13 repairs"),
        ("redo", after, "redone: 13 repairs"),
        ("phisical undo :3", partly, "undone: the repair of ASN A 3"),
        ("undo", before, "undone: 12 repairs"),
        ("redo", partly, "redone: 12 repairs"),
        ("redo", after, "redone: the repair of ASN A 3"),
    ):
        cx(command)
        assert np.array_equal(structure.atoms.coords, expected)
        assert words in cx.said()


def test_undo_outlasts_a_new_chain_name_and_takes_a_new_hydrogen_along(cx, structure):
    from chimerax.atomic.struct_edit import add_dihedral_atom
    from chimerax.geometry import dihedral, distance

    heavy, before = structure.atoms, structure.atoms.coords
    cx("phisical suggest :11 apply 1")
    path = [cx.atoms(f":11@{name}")[0] for name in ("CG", "CB", "CD1")]
    hydrogen = add_dihedral_atom("HG", "H", *path, 1.09, 109, 120, bonded=True)
    structure.chains[0].chain_id = "Q"
    cx("phisical undo")
    assert np.array_equal(heavy.coords, before)
    assert distance(hydrogen.coord, path[0].coord) == pytest.approx(1.09, abs=0.02)  # the bonds around it change too
    assert dihedral(hydrogen.coord, *(atom.coord for atom in path)) == pytest.approx(120, abs=5)
