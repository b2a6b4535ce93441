"""Marks, comparisons and ensembles."""

import json
import subprocess
import sys

import numpy as np
import pytest

import phisical_core as pc
from phisical_core import palette
from phisical_core.result import full_check

from support.peptides import ALL_TWENTY, change, peptide, write
from support.places import entry
from support.pymol_looks import balls, each, in_use, inspected, numbers, painted, reported
from support.pymol_window import run_until
from support.rounds import MARKS_OF_2_0_0, oligomer


def marked(folder):
    return {row["number"]: row["comment"] for row in reported(folder) if row["reviewed"]}


def tour(cmd, only="", steps=8):
    cmd.phisical_next(only)
    return {inspected() for _ in range(steps) if not cmd.phisical_next()}


def test_a_mark_keeps_the_verdict_and_leaves_next_and_the_markers(cmd, model, tmp_path):
    def has_halo():
        centres = balls("phisical_markers_model_1")[:, :3]
        return np.linalg.norm(centres - cmd.get_coords("resi 11 and name CG"), axis=1).min() < 1.5

    cmd.phisical_color()
    assert has_halo()
    assert cmd._parser.parse('phisical_mark resi 11, comment="clear; in density, twice"') == 1
    assert (marked(tmp_path), painted("resi 11"), has_halo()) == ({11: "clear; in density, twice"}, {"outlier"}, False)
    assert 11 not in tour(cmd)
    assert tour(cmd, "reviewed", 1) == {11}
    cmd.phisical_mark(remove=1)
    assert 11 in tour(cmd, "all")


def test_marks_outlast_clear_sessions_and_files_and_lapse_with_an_edit(cmd, model, model_file, tmp_path, capsys):
    cmd.phisical_mark("resi 11+13", "real")
    cmd.phisical_clear()
    cmd.save(str(tmp_path / "a.pse"))
    cmd.phisical_marks(save=tmp_path / "marks.json")
    assert full_check(model_file, marks=tmp_path / "marks.json").reviewed.sum() == 2
    script = f"from pymol import cmd; cmd.load({str(tmp_path / 'a.pse')!r}); print(cmd.get_names())"
    plain = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (plain.stdout.strip(), plain.stderr) == ("['model_1']", "")
    for restore in (lambda: cmd.load(str(tmp_path / "a.pse")), lambda: cmd.phisical_marks(tmp_path / "marks.json")):
        cmd.phisical_marks(clear=1)
        assert marked(tmp_path) == {}
        restore()
        assert marked(tmp_path) == {11: "real", 13: "real"}
    cmd.phisical_suggest("resi 11", apply=1)
    cmd.phisical_marks()
    assert "LEU A 11: lapsed" in capsys.readouterr().out
    assert list(marked(tmp_path)) == [13]


def test_saving_adds_to_a_file_and_carries_removals(cmd, model, model_file, tmp_path):
    def stored():
        cmd.phisical_marks(save=path)
        return sorted(mark.key.number for mark in pc.Marks.load(path))

    cmd.phisical_marks(save=(path := tmp_path / "marks.json"))
    assert not path.exists()
    full_check(model_file).mark(10).marks.save(path)
    assert stored() == [11]
    cmd.phisical_mark("resi 13")
    assert stored() == [11, 13]
    cmd.phisical_mark("resi 13", remove=1)
    assert stored() == [11]


@pytest.mark.parametrize("partial", [0, 1])
def test_loading_a_session_keeps_the_unsaved_marks(cmd, model, tmp_path, partial):
    cmd.save(str(tmp_path / "none.pse"))
    cmd.phisical_mark("resi 11", "saved")
    cmd.save(str(tmp_path / "one.pse"))
    cmd.phisical_marks(clear=1)
    cmd.phisical_mark("resi 13", "unsaved")
    for name in ("one.pse", "none.pse"):
        cmd.delete("all")
        cmd.load(str(tmp_path / name), partial=partial)
    assert marked(tmp_path) == {11: "saved", 13: "unsaved"}


def test_the_marks_in_a_session_of_release_2_open(cmd, tmp_path):
    cmd.load(str(write(tmp_path / "a.pdb", oligomer("ABC"))))
    session = cmd.get_session()
    session["session"].phisical_marks = MARKS_OF_2_0_0.read_text("utf-8")
    cmd.phisical_mark("B/3/", "new")
    cmd.set_session(session)
    assert marked(tmp_path) == {3: "new", 11: "clear density", 14: 'Å, "twice"'}


@pytest.mark.parametrize("text", ["real", "", "a, b; delete all\nquit", "'); cmd.delete('all'); ('", '"é" \\ # %s'])
def test_the_panels_text_stays_text(window, cmd, model, tmp_path, text):
    from phisical_pymol.commands import viewer

    cmd.phisical_next()
    viewer().run("mark", comment=text, remove=False)
    assert run_until(lambda: in_use().reviewed.any())
    assert marked(tmp_path) == {inspected(): text}


@pytest.mark.parametrize("earlier", ["object", "file"])
def test_after_a_comparison_next_visits_what_is_new(cmd, tmp_path, earlier):
    model, model_file = "round_1", write(tmp_path / "round_1.pdb", peptide(ALL_TWENTY, {11: {"chi1": 0, "chi2": 120}}))
    cmd.load(str(model_file))
    path = write(tmp_path / "later.pdb", change(peptide(ALL_TWENTY, {19: {"chi1": 0}}), chain="B"))
    cmd.load(str(path))
    cmd.phisical_color(model)
    cmd.phisical_compare(model if earlier == "object" else model_file, "later", filename=tmp_path / "a.json")
    assert model not in cmd.get_names(enabled_only=1)
    changes = [(row["number"], row["change"]) for row in json.loads((tmp_path / "a.json").read_text())["residues"]]
    assert changes == [(row["number"], row["change"]) for row in pc.compare(model_file, path).records()]
    assert {(11, "fixed"), (19, "new")} <= set(changes)
    assert tour(cmd) == {number for number, change in changes if change == "new"}


def shown_shares(cmd, selection):
    looks = [[round(255 * part) for part in cmd.get_color_tuple(color)] for color in each(selection, "color")]
    return np.array(looks)


def test_an_ensemble_is_coloured_by_its_share_of_states(cmd, tmp_path):
    spoilt = peptide(angles={2: {"chi1": 0, "chi2": 120}})
    states = [change(atoms, model=state) for state, atoms in enumerate([peptide(), spoilt, peptide(), peptide()], 1)]
    cmd.load(str(write(tmp_path / "a.pdb", [atom for state in states for atom in state])))
    cmd.phisical_color(mode="ensemble")
    expected = [list(palette.rgb(palette.SHARE_SCALE[share])) for share in (0, 0.25)]
    assert shown_shares(cmd, "resi 1+2 and name CA").tolist() == expected
    assert 2 in tour(cmd)
    assert numbers("phisical_outlier") == []


def test_one_state_in_300_is_not_none(cmd, tmp_path, capsys):
    cmd.load(str(write(tmp_path / "a.pdb", peptide(angles={2: {"chi1": 0, "chi2": 120}}))), "a")
    cmd.load(str(write(tmp_path / "b.pdb", peptide())), "sound")
    for state in range(2, 301):
        cmd.create("a", "sound", 1, state)
    cmd.delete("sound")
    cmd.phisical_color(mode="ensemble")
    assert 2 in tour(cmd)
    said = capsys.readouterr().out
    assert "A problem in <1% of the frames" in said
    assert " 0% of the frames" not in said


@pytest.mark.parametrize("name", ["1l2y.pdb", "2ofg.cif"])
def test_and_its_shares_are_those_of_the_file(cmd, name):
    from phisical_pymol.commands import viewer

    cmd.load(str(entry(name)), "entry")
    cmd.hide()
    cmd.phisical_color(mode="ensemble")
    (tracked,), whole = viewer().workspace.tracked, full_check(entry(name))
    same = np.isclose(tracked.shares, whole.shares.flagged[: len(tracked.shares)], equal_nan=True)
    assert np.count_nonzero(~same) <= 1  # a chance may lie at the very threshold
    assert np.nanmax(tracked.shares) > 0
