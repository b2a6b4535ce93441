"""Nothing goes stale, and nothing gets stuck."""

import shutil
import threading
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import phisical_core as pc
from phisical_core.mixtures import SHIPPED

from support.compare import assert_same_rows
from support.own_models import flatten
from support.peptides import change, flawed, peptide, shifted, write
from support.places import shipped_with_pymol
from support.pymol_looks import each, numbers, on_their_atoms, painted, reported, turn
from support.pymol_window import run_for, run_until
from support.symmetry import distances_around

MARKERS = "phisical_markers_model_1"


def tracked():
    from phisical_pymol.commands import viewer

    return viewer().workspace.tracked


@pytest.fixture(params=["the window repaints", "a picture is made"])
def soon(request, cmd):
    if request.param == "the window repaints":
        request.getfixturevalue("window")
        return run_until
    return lambda condition: cmd._parser.parse("ray 8, 8") == 1 and condition()


def test_markers_go_with_their_object_with_live_off(cmd, model, soon):
    cmd.copy("target", model)
    cmd.rotate("x", 70, "target", camera=0, origin=[30, 30, 30])
    cmd.group("rounds", model)
    cmd.phisical_color(model, step=10)
    turn(f"19 and {model}", "N CA CB CG", 0)
    moves = [f"align {model}, target", f"rotate y, 50, object={model}", f"super {model}, target"]
    for move in [*moves, f"set matrix_mode, 1; rotate z, 40, object={model}, state=1, object_mode=1"]:
        cmd._parser.parse(move)
        assert soon(lambda: on_their_atoms()), move
    assert painted(f"{model} and resi 19") == {"favored"}
    for name in (model, "rounds"):
        cmd.disable(name)
        assert soon(lambda: MARKERS not in cmd.get_names(enabled_only=1))
        cmd.enable(name)
        assert soon(lambda: MARKERS in cmd.get_names(enabled_only=1))
    cmd.group("spares")
    cmd.disable("spares")
    assert soon(lambda: MARKERS in cmd.get_names(enabled_only=1))
    for group in ("spares", "rounds"):
        cmd.group(group, model)
        assert soon(lambda group=group: (MARKERS in cmd.get_names(enabled_only=1)) == (group == "rounds"))
    cmd.set_name(model, "renamed")
    cmd.remove(f"renamed and resi {numbers('phisical_borderline')[-1]}")
    assert soon(lambda: "phisical_markers_renamed" in cmd.get_names() and on_their_atoms("renamed"))
    cmd.delete("renamed")
    assert soon(lambda: not any("markers" in name for name in cmd.get_names()))


def test_following_comes_to_rest(window, cmd, model):
    from pymol.Qt import QtCore

    cmd.phisical_color()
    run_for(1)
    looks = []
    timer = window.findChild(QtCore.QTimer, "phisical_repaints")
    timer.timeout.connect(lambda: looks.append(1))
    cmd.turn("y", 10)
    assert run_until(lambda: looks)
    assert run_until(lambda: looks.clear() or run_for(0.5) or not looks)


@pytest.mark.parametrize("wipe", ["delete all", "reinitialize"])
def test_a_new_object_of_an_old_name_starts_afresh(cmd, model, model_file, wipe):
    cmd.phisical_color("resi 11", query="backbone")
    cmd._parser.parse(wipe)
    cmd.load(str(model_file), model)
    cmd.phisical_color("resi 13")
    assert (painted("resi 13"), painted("not resi 13")) == ({"outlier"}, {None})


def test_a_report_brings_the_colours_up_to_date(cmd, model):
    cmd.phisical_color()
    turn(19, "N CA CB CG", 0)
    cmd.phisical_report()
    assert (painted("resi 19"), numbers("phisical_outlier")) == ({"outlier"}, [11, 13, 19])


def test_new_names_and_occupancies_are_noticed_in_a_large_object(cmd, model):
    cmd.set("auto_show_nonbonded", 0)
    grid = np.indices((30, 30, 30)).reshape(3, -1).T * 4.0 + 100
    water = "".join(
        f"HETATM    1  O   HOH W{i % 9999:4}    {x:8.3f}{y:8.3f}{z:8.3f}\n" for i, (x, y, z) in enumerate(grid)
    )
    cmd.read_pdbstr(cmd.get_pdbstr(model).replace("END\n", water), "large")
    cmd.delete(model)
    assert cmd.count_atoms() > 27_000
    cmd.phisical_color()
    cmd.alter("polymer and resi 11", "resn = 'XYZ'")
    cmd.phisical_next()
    assert painted("polymer and resi 11") != {"outlier"}
    cmd.alter("polymer and resi 2", "color = 3")
    cmd.phisical_next()
    turn("19 and polymer", "N CA CB CG", 0)
    cmd.phisical_next()
    assert painted("polymer and resi 19") == {"outlier"}
    cmd.alter("polymer and resi 2", "q = 0.5")
    cmd.phisical_next()
    assert np.count_nonzero(tracked()[0].molecule.atoms.occupancy == 0.5) == cmd.count_atoms("polymer and resi 2")
    refined = cmd.get_pdbstr("large").replace("  0.50", "  0.25")
    cmd.translate([1, 1, 1], "large")
    cmd.phisical_next()
    cmd.read_pdbstr(refined, "large", state=1)
    cmd.phisical_next()
    assert sorted(tracked()[0].molecule.atoms.occupancy) == sorted(each("large", "q"))


@pytest.mark.parametrize("folder_is", ["there", "changed", "gone"])
def test_a_session_keeps_to_the_users_own_models(cmd, model, model_file, tmp_path, capsys, folder_is):
    from phisical_pymol.commands import viewer

    folder = shutil.copytree(SHIPPED, tmp_path / "mine")
    flatten(folder, "LEU")
    cmd.phisical_models(folder)
    cmd.phisical_color()
    assert numbers("phisical_outlier") == [13]
    cmd.save(str(tmp_path / "a.pse"))
    viewer().workspace.models = None  # as in a new PyMOL
    {"there": lambda: None, "changed": lambda: flatten(folder, "MET"), "gone": lambda: shutil.rmtree(folder)}[
        folder_is
    ]()
    cmd.load(str(tmp_path / "a.pse"))
    capsys.readouterr()
    rows = reported(tmp_path)
    cmd.phisical_color()
    said = capsys.readouterr().out
    assert_same_rows(rows, pc.check(model_file, models=folder if folder_is == "there" else None).records())
    assert numbers("phisical_outlier") == ([13] if folder_is == "there" else [11, 13])
    assert (said.count(f"the models in {folder}"), "cannot be used" in said) == (1, folder_is != "there")


def test_commands_from_another_thread_return_or_raise(window, cmd, model):
    from pymol import CmdException

    done = []

    def work():
        for _ in range(300):
            with pytest.raises(CmdException, match="say on or off"):
                cmd.phisical_live("perhaps")
        with cmd.lockcm, pytest.raises(CmdException, match="lock"):
            cmd.phisical_color()
        cmd.phisical_color()
        done.append(True)

    threading.Thread(target=work, daemon=True).start()
    assert run_until(lambda: done, patience=60)
    assert numbers("phisical_outlier") == [11, 13]


def load_many(cmd, folder, count):
    kinds = flawed(), peptide(), shifted(peptide(angles={2: {"chi1": 0, "chi2": 120}}), (9, 9, 9))
    paths = [write(folder / f"{number}.pdb", atoms) for number, atoms in enumerate(kinds)]
    for number in range(count):
        cmd.load(str(paths[number % 3]), f"m{number}")
    return paths


def test_many_objects_are_each_coloured_followed_and_cleared(cmd, tmp_path):
    paths = load_many(cmd, tmp_path, 9)
    cmd.load(str(write(tmp_path / "states.pdb", peptide() + change(flawed(), model=2))), "states")
    cmd.set("state", 2, "states")
    cmd.util.color_objs()
    cmd.flag(23, "resi 2+3")
    cmd.flag(20, "resi 3+11")
    before = each("all", "(color, flags)")
    cmd.phisical_color()
    for number in range(9):
        rows = pc.check(paths[number % 3]).records()
        assert [painted(f"m{number} and resi {row['number']}") for row in rows] == [{row["category"]} for row in rows]
        assert numbers(f"m{number} and phisical_outlier") == [[11, 13], [], [2]][number % 3]
    assert numbers("states and phisical_outlier") == [11, 13]
    assert each("all", "flags") == [flags for _, flags in before]
    turn("2 and m7", "N CA CB CG", 0)
    cmd.set_name("m8", "spare")
    cmd.set_name("m6", "m8")
    cmd.delete("m5")
    cmd.phisical_next()
    assert [numbers(f"{name} and phisical_outlier") for name in ("m7", "m8", "spare")] == [[2], [11, 13], [2]]
    assert {each.molecule.key for each in tracked()} == set(cmd.get_object_list("all"))
    cmd.phisical_clear("not m0")
    assert (painted("not m0"), cmd.get_object_list("phisical_outlier")) == ({None}, ["m0"])


def test_many_objects_beside_others_that_stay_uncoloured(cmd, tmp_path):
    load_many(cmd, tmp_path, 7)
    cmd.pseudoatom("point")
    cmd.phisical_color("not m3")
    assert (painted("m3 or point"), painted("m6 and resi 13")) == ({None}, {"outlier"})


def test_alignto_passes_our_objects_by(cmd, tmp_path):
    for name, by in (("one", 0), ("two", 30), ("hidden", 60)):
        cmd.load(str(write(tmp_path / f"{name}.pdb", shifted(flawed(), (by, 0, 0)))))
    cmd.phisical_color()
    cmd.disable("hidden")
    assert cmd._parser.parse("alignto one, super") == 1
    first, second, third = (cmd.get_coords(name) for name in ("one", "two", "hidden"))
    assert second == pytest.approx(first, abs=0.01)
    assert third == pytest.approx(first + np.array([60, 0, 0]), abs=0.01)


def test_many_objects_get_a_line_each(cmd, tmp_path, capsys):
    load_many(cmd, tmp_path, 12)
    cmd.phisical_color()
    lines = [line.split() for line in capsys.readouterr().out.splitlines() if line.split()[0] in ("m0", "m10")]
    summary = pc.check(tmp_path / "0.pdb").summary()
    assert lines[0][:4] == ["m0", *(str(summary[name]) for name in ("residues", "mistakes", "outlier"))]
    assert lines[1][:4] == ["m10", "5", "0", "0"]


def test_passes_over_all_atoms_do_not_grow_with_the_objects(cmd, tmp_path, monkeypatch):
    calls = Counter()
    for name in (
        "iterate_state",
        "alter",
        "select",
        "count_atoms",
        "get_coords",
        "get_object_list",
        "index",
        "recolor",
    ):
        real = getattr(cmd, name)
        monkeypatch.setattr(cmd, name, lambda *a, name=name, real=real, **k: calls.update([name]) or real(*a, **k))
    counts = []
    for count in (9, 27):
        cmd.reinitialize()
        load_many(cmd, tmp_path, count)
        calls.clear()
        cmd.phisical_color()
        cmd.phisical_color("resi 1-20")
        cmd.phisical_report()
        cmd.phisical_clear()
        counts.append(dict(calls))
    assert counts[0] == counts[1]


def test_the_crystal_is_that_of_the_file_and_goes_with_the_object(cmd):
    import gemmi

    from phisical_pymol.molecule import PymolMolecule

    path = str(shipped_with_pymol("1tii.pdb"))
    cmd.load(path, "one")
    cmd.hide()
    structure, crystal = gemmi.read_structure(path), PymolMolecule("one").atoms.crystal
    assert crystal.cell == pytest.approx(structure.cell.parameters)
    expected = [np.array(each.float_seitz())[:3] for each in structure.find_spacegroup().operations()]
    assert len(crystal.operators) == len(expected)
    assert all(any(np.allclose(one, other, atol=1e-5) for one in crystal.operators) for other in expected)
    cmd.copy("two", "one")
    cmd.rotate("y", 30, object="two")
    here, there = (PymolMolecule(name).atoms for name in ("one", "two"))
    assert len(distances_around(here, reach=30)) > len(distances_around(replace(here, crystal=None), reach=30))
    assert distances_around(there, reach=30) == pytest.approx(distances_around(here, reach=30), abs=0.01)
    cmd.set_symmetry("one", 1, 1, 1, 90, 90, 90, "P 1")
    assert PymolMolecule("one").atoms.crystal is None
