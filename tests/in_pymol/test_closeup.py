"""The close-up keeps to its atoms, outlasts a session, and gives back all that it changed."""

import numpy as np
import pytest

from phisical_core.geometry import superpose

from support.amides import with_hydrogens
from support.peptides import change, peptide, write
from support.places import shipped_with_pymol
from support.pymol_looks import balls, each, inspected, numbers, turn
from support.pymol_window import run_until

LOOKS = "(reps, label, list(s))"


def is_drawn(point, name="model_1"):
    return np.linalg.norm(balls(f"phisical_closeup_{name}")[:, :3] - point, axis=1).min(initial=9) < 1e-3


def labels():
    return [text.strip() for text in each("rep labels", "label") if text]


def test_it_keeps_to_its_atoms_with_live_off(window, cmd, model):
    def tip():
        return cmd.get_coords("resi 12 and name NZ")[0]

    cmd.phisical_color()
    cmd.phisical_inspect("resi 12")
    before = tip()
    assert (is_drawn(before), "LYS A 12: allowed" in labels()) == (True, True)
    turn(12, "N CA CB CG", 180)
    assert run_until(lambda: is_drawn(tip()) and "LYS A 12" in labels(), 3)
    assert not is_drawn(before)
    cmd.hide("everything", "resi 12 and name NZ")
    assert run_until(lambda: not is_drawn(tip()), 3)
    cmd.hide()
    assert run_until(lambda: "phisical_closeup_model_1" not in cmd.get_names(), 3)


def test_among_many_atoms_the_labels_wait_for_the_end_of_a_drag(window, cmd, monkeypatch):
    monkeypatch.setattr("phisical_pymol.live._REST", 1.0)
    cmd.load(str(shipped_with_pymol("1tii.pdb")))
    cmd.phisical_color()
    cmd.phisical_inspect("chain D and resi 26")
    cmd.phisical_live()
    assert any(text.startswith("TYR D 26") for text in labels())
    cmd.translate([0.3, 0, 0], "chain D and resi 26 and sidechain", camera=0)
    assert run_until(lambda: not labels(), 3)
    assert run_until(lambda: any(text.startswith("TYR D 26") for text in labels()))


@pytest.mark.parametrize(
    "move", ["rotate y, 50, object=model_1", "align model_1, other", "set matrix_mode, 1; align model_1, other"]
)
def test_it_is_on_a_moved_object_and_a_label_stays_in_line_as_the_view_turns(window, cmd, model, move):
    def on_screen(point):
        view = np.array(cmd.get_view())
        x, y, z = (point - view[12:15]) @ view[:9].reshape(3, 3) + view[9:12]
        return np.array([x, y]) / z * view[11]

    def off_by():
        """On screen, from where the label belongs."""
        table = vars(pymol.session)["phisical_labels"]["table"]
        ((index, (_, place, stored)),) = (item for item in table.items() if "LEU A 11" in item[1][0])
        (offset,) = each(f"{model} and index {index}", "s.label_placement_offset")
        before = []
        cmd.iterate_state(1, model, "before.append((x, y, z))", space={"before": before})
        drawn = superpose(np.array(before), cmd.get_coords(model).astype(float)).apply(np.add(stored, offset))
        return np.linalg.norm(on_screen(drawn) - on_screen(np.array(place)))

    import pymol

    cmd.create("other", model)
    cmd.rotate("y", 50, "other")
    cmd._parser.parse(move)
    cmd.delete("other")
    cmd.phisical_suggest("resi 11", preview=1)
    assert is_drawn(cmd.get_coords("resi 11 and name CG")[0])
    assert off_by() < 0.5
    cmd.turn("y", 25)
    assert run_until(lambda: off_by() < 0.5, 3)


@pytest.mark.parametrize("split", [False, True])
def test_hydrogens_and_the_rest_of_an_ensemble_are_hidden_and_all_comes_back(cmd, tmp_path, split):
    member = with_hydrogens(peptide("ALA ASN LEU ALA", {3: {"chi1": 0}}), 2, "HD21", "HD22")
    cmd.load(str(write(tmp_path / "a.pdb", [atom for model in (1, 2, 3) for atom in change(member, model=model)])))
    if split:
        cmd.split_states("a")
        cmd.delete("a")
    cmd.set("all_states")
    cmd.show("sticks")
    cmd.label("resi 1 and name CA", "'mine'")
    names = cmd.get_object_list("all")
    before = each("all", LOOKS), [cmd.get_object_settings(name) or [] for name in names]
    cmd.phisical_color()
    visited = set()
    for _ in range(6):
        cmd.phisical_next()
        (shown,) = cmd.get_object_list("enabled")
        visited.add(shown)
        assert not cmd.count_atoms(f"{shown} and hydro and (rep sticks or rep lines)")
        assert (cmd.get_setting_boolean("all_states", shown), len(labels()) > len(names)) == (False, True)
    assert visited == set(names)
    cmd.save(str(tmp_path / "a.pse"))
    cmd.load(str(tmp_path / "a.pse"))
    cmd.phisical_clear()
    assert (each("all", LOOKS), [cmd.get_object_settings(name) or [] for name in names]) == before
    assert cmd.get_names("objects", enabled_only=1) == names


@pytest.mark.parametrize("duplicate", ["create", "copy"])
def test_a_copy_that_is_made_meanwhile_is_cleared_of_our_labels_and_settings(cmd, model, duplicate):
    cmd.phisical_suggest("resi 11", preview=1)
    getattr(cmd, duplicate)("twin", model)
    assert " LEU A 11: outlier " in each("twin", "label")
    cmd.phisical_clear()
    assert (set(each("all", "label")), cmd.get_setting_float("stick_radius", "twin")) == ({""}, 0.25)


def test_a_session_that_is_loaded_over_a_close_up_has_its_own(window, cmd, model, tmp_path):
    cmd.phisical_color()
    cmd.phisical_suggest("resi 11", preview=1)
    cmd.turn("y", 30)
    view = cmd.get_view()
    cmd.save(str(tmp_path / "a.pse"))
    cmd.phisical_inspect("resi 19")
    cmd.load(str(tmp_path / "a.pse"))
    assert run_until(lambda: in_hand() == 11, 3)
    assert is_drawn(cmd.get_coords("resi 11 and name CG")[0])
    assert ("LEU A 11: outlier" in labels(), "phisical_ghost" in cmd.get_names()) == (True, True)
    assert cmd.get_view()[:15] == pytest.approx(view[:15], abs=1e-4)


def test_a_ghost_for_a_click_on_the_cartoon_comes_with_its_side_chain(window, cmd, model):
    from phisical_pymol.commands import viewer

    cmd.show_as("cartoon")
    cmd.phisical_color()
    viewer().show_panel()
    cmd.select("sele", "resi 11", enable=1)
    viewer().follow_selection()
    assert run_until(lambda: "phisical_ghost" in cmd.get_names(), 3)
    assert numbers("rep sticks") == [11]


def in_hand():
    from phisical_pymol.commands import viewer

    return viewer().inspector.current and inspected()
