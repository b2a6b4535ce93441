"""Nothing of the user's is lost: colours, settings, names, and sessions of earlier releases."""

import contextlib
from pathlib import Path

import numpy as np
import pytest

from support.pymol_looks import each, inspected, numbers, on_their_atoms, painted

# The flawed peptide as `dress` leaves it, after each release's `phisical_color resi 3-21, query=sidechain, step=15`,
# `phisical_next`, a preview, and `scene coloured, store`. From 2.0.0 on, Met 13 was marked before the step.
OLD_SESSIONS = {release: Path(__file__).with_name("stored") / f"{release}.pse.gz" for release in ("1.0.0", "2.0.0")}
LOOK = "(color, s.cartoon_color, s.ribbon_color, s.label_connector_color, sorted(s))"
OURS = ["phisical", "phisical_outlier", "phisical_legend", "phisical_ghost", "phisical_markers_model_1"]


def dress(cmd):
    cmd.spectrum()
    cmd.color("0x123456", "resi 11")
    cmd.set("cartoon_color", "pink", "resi 5-12")
    cmd.set("stick_color", "green", "model_1")


def looks(cmd, name="model_1"):
    return each(name, LOOK), sorted(cmd.get_object_settings(name) or ())


@pytest.mark.parametrize(
    "since",
    [
        "load {file}, model_1",
        "create model_1, model_1, 1, 2",
        "load {file}, other; create model_1, other, 1, 2; delete other",
        "unset_deep",
        "scene one, store; phisical_clear; scene one, recall, animate=0",
        "alter all, resv = 50 - resv; alter all, chain, ID, rank = 'Q', 0, 0; sort",
        "remove resi 4+9; set_name model_1, two; phisical_color; set_name two, model_1",
        "copy two, model_1; delete model_1; set_name two, model_1",
        "extract two, resi 1-10; create three, all; delete two; delete model_1; set_name three, model_1",
        "save {file}.pse; reinitialize; load {file}.pse",
        "save {file}.pse; reinitialize; set_color other, [0, 0, 1]; load {file}.pse, partial=1",
    ],
)
def test_the_users_colours_outlast(cmd, model, model_file, since):
    def colours():
        return dict(zip(each("all", "b"), map(cmd.get_color_tuple, each("all", "color")), strict=True))

    cmd.alter("all", "b = index")
    cmd.save(str(model_file))
    cmd.spectrum()
    cmd.set_color("mine", [0.1, 0.2, 0.3])
    cmd.color("mine", "resi 2")
    cmd.color("0xe8390e", "resi 3")  # that of our outliers
    before = colours()
    cmd.phisical_color()
    for line in since.format(file=model_file).split("; "):
        assert cmd._parser.parse(line) == 1
    assert None not in painted("all")
    cmd.phisical_clear()
    assert len(colours()) > 100
    assert colours().items() <= before.items()


def test_copies_of_two_objects_each_get_their_own_colours_back(cmd, model):
    cmd.copy("two", model)
    cmd.color("red", model)
    cmd.color("blue", "two")
    cmd.phisical_color()
    cmd.create("both", f"({model} and resi 1-9) or (two and resi 10-21)")
    cmd.phisical_clear("both")
    assert (numbers("both and color red"), numbers("both and color blue")) == ([*range(1, 10)], [*range(10, 22)])


def test_we_set_nothing_on_atoms_and_leave_the_users_settings(cmd, model):
    dress(cmd)
    cmd.set("label_connector_color", "teal", "resi 2-4")
    cmd.set("ribbon_color", "teal", "resi 2-6")
    for setting in ("dash_color", "dihedral_color", "mesh_negative_color"):
        cmd.set(setting, "orange", model)
    before = looks(cmd)
    cmd.phisical_color()
    assert each("all", "s.label_connector_color") == [look[3] for look in before[0]]
    assert all(set(now) <= set(look[4]) for now, look in zip(each("all", "list(s)"), before[0], strict=True))
    assert set(each("guide", "(s.cartoon_color, s.ribbon_color)")) <= {(None, None), (-1, -1)}
    cmd.copy("two", model)
    cmd.phisical_clear()
    assert looks(cmd) == looks(cmd, "two") == before


@pytest.mark.parametrize("scene", ["kept", "recalled after a clear", "deleted"])
@pytest.mark.parametrize("release", OLD_SESSIONS)
def test_a_session_of_an_earlier_release_carries_on_and_clears(cmd, model, tmp_path, release, scene):
    dress(cmd)
    before = looks(cmd)
    cmd.load(str(OLD_SESSIONS[release]))
    if scene == "deleted":
        cmd.scene("*", "clear")
    cmd.phisical_suggest("resi 11", apply=1)
    assert [painted(f"resi {number}") for number in (11, 13, 2)] == [{"favored"}, {"favored"}, {None}]
    assert numbers("phisical_outlier") == []
    assert not any(name.startswith("phisical2") for name in cmd.get_names("all"))
    cmd.save(str(tmp_path / "again.pse"))
    cmd.load(str(tmp_path / "again.pse"))
    if scene == "recalled after a clear":
        cmd.phisical_clear()
        cmd.scene("coloured", "recall", animate=0)
        assert painted("resi 11") == {"outlier"}
    cmd.phisical_clear()
    now = looks(cmd)
    assert ([look[:3] for look in now[0]], now[1]) == ([look[:3] for look in before[0]], before[1])
    assert scene != "deleted" or now == before
    assert cmd.get_names() == cmd.get_names("public") == [model]


@pytest.mark.parametrize("since", ["", "phisical_next", "phisical_suggest resi 14, preview=1"])
@pytest.mark.parametrize("release", OLD_SESSIONS)
def test_nothing_is_left_of_an_earlier_releases_close_up(cmd, model, release, since):
    dress(cmd)
    before = each("all", "(color, reps)")
    cmd.load(str(OLD_SESSIONS[release]))
    assert "phisical_ghost" in cmd.get_names()
    cmd.scene("*", "clear")
    assert cmd._parser.parse(since) == 1
    cmd.phisical_clear()
    assert each("all", "(color, reps)") == before
    assert cmd.get_names("all") == [model]


def test_a_session_of_release_2_keeps_its_settings_and_marks(cmd, capsys):
    from phisical_pymol.commands import viewer

    cmd.load(str(OLD_SESSIONS["2.0.0"]))
    cmd.phisical_next()
    assert inspected() == 11
    assert on_their_atoms()
    (tracked,) = viewer().workspace.tracked
    summary = tracked.result.summary()
    assert (summary["query"], summary["step"], summary["left_out"]) == ("chi1,chi2,chi3,chi4|phi,psi", 15, 2)
    cmd.phisical_next("reviewed")
    assert inspected() == 13
    cmd.phisical_marks()
    assert "MET A 13: holds. clear density; 2 Å <map>" in capsys.readouterr().out


def make_users(cmd, kind, name):
    from pymol import cgo

    {
        "molecule": lambda: cmd.pseudoatom(name),
        "cgo": lambda: cmd.load_cgo([cgo.SPHERE, 1, 2, 3, 4], name, zoom=0),
        "ramp": lambda: cmd.ramp_new(name, "none", [0, 1], ["red", "blue"]),
        "group": lambda: cmd.group(name),
        "selection": lambda: cmd.select(name, "model_1 and resi 2", enable=0),
    }[kind]()


@pytest.mark.parametrize("when", ["before", "in place of ours"])
@pytest.mark.parametrize("kind", ["molecule", "cgo", "ramp", "group", "selection"])
def test_what_the_user_has_named_like_ours_is_left_alone(cmd, model, kind, when):
    def theirs():
        enabled = cmd.get_names("all", enabled_only=1)
        return [(cmd.get_type(name), cmd.get_extent(name), name in enabled) for name in taken]

    taken = [*OURS, "phisical_allowed_too", "PHISICAL_BORDERLINE", "_phisical_scratch", "_phisical_sticks"]
    if when != "before":
        cmd.phisical_color()
        cmd.delete("phisical*")
    for name in taken:
        make_users(cmd, kind, name)
    before = theirs()
    cmd.phisical_color(model)
    cmd.phisical_next()
    cmd.phisical_suggest("model_1 and resi 11", preview=1)
    assert theirs() == before
    assert numbers("phisical2_outlier") == [11, 13]
    assert {"phisical2_legend", "phisical2_ghost", "phisical2_markers_model_1"} <= set(cmd.get_names())
    cmd.phisical_clear()
    assert theirs() == before
    assert set(cmd.get_names("all")) == {model, *taken}


def test_a_selection_that_the_user_has_redefined_becomes_theirs(cmd, model):
    cmd.phisical_color()
    cmd.select("phisical_outlier", "resi 2")
    cmd.phisical_suggest("resi 11", apply=1)
    assert (numbers("phisical_outlier"), numbers("phisical2_outlier")) == ([2], [13])
    cmd.phisical_clear()
    assert numbers("phisical_outlier") == [2]


@pytest.mark.parametrize("since", ["unset_deep", "color red, all", "reset object=all"])
def test_our_objects_are_one_group_which_goes_without_what_the_user_put_in(cmd, model, since):
    cmd.phisical_color()
    cmd.phisical_suggest("resi 11", preview=1)
    grouped = {entry[0] for entry in cmd.get_session()["names"] if entry and entry[6] == "phisical"}
    assert grouped == set(cmd.get_names()) - {model, "phisical"} == {*OURS[2:], "phisical_closeup_model_1"}
    cmd.group("phisical", model)
    assert cmd._parser.parse(since) == 1
    cmd.phisical_clear()
    assert cmd.get_names("all") == [model]


def test_undo_follows_an_alignment(cmd, model):
    cmd.copy("target", model)
    cmd.rotate("x", 70, "target", camera=0, origin=[9, 9, 9])
    cmd.phisical_suggest(f"{model} and resi 11", apply=1)
    cmd.align(f"{model} and backbone", "target and backbone")
    cmd.phisical_undo()
    assert np.allclose(cmd.get_coords(model), cmd.get_coords("target"), atol=1e-3)


def test_undo_does_not_reach_a_new_object_of_the_old_name(cmd, model, model_file):
    from pymol import CmdException

    cmd.phisical_suggest("resi 11", apply=2)
    cmd.phisical_clear()
    cmd.reinitialize()
    cmd.load(str(model_file), model)
    cmd.translate([0.5, 0, 0], "resi 11 and name CD1")
    before = cmd.get_coords()
    with pytest.raises(CmdException, match="cannot be undone"):
        cmd.phisical_undo()
    assert np.array_equal(cmd.get_coords(), before)


def test_pymols_own_undo_is_paused_for_all_but_the_edit(cmd, model, monkeypatch):
    """Only commercial PyMOL has the pause, so here it is supplied, and the real calls are watched."""
    paused, steps = [], []

    @contextlib.contextmanager
    def pause():
        paused.append(True)
        yield
        paused.pop()

    def watched(name, real):
        return lambda *args, **kwargs: (paused or steps.append(name), real(*args, **kwargs))[1]

    monkeypatch.setattr(cmd, "UndoPauseCM", pause, raising=False)
    for name in ("select", "select_list", "delete", "alter", "alter_list", "load_cgo", "load_coords", "enable", "show"):
        monkeypatch.setattr(cmd, name, watched(name, getattr(cmd, name)))
    cmd.phisical_color()
    cmd.phisical_next()
    cmd.phisical_suggest(apply=1)
    cmd.phisical_clear()
    assert (steps, paused) == (["load_coords"], [])
