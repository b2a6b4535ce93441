"""Real models, rebuilt in the real window as a new user would."""

import json

import gemmi
import numpy as np

import phisical_core as pc
from phisical_core.result import full_check

from support.places import shared
from support.pymol_looks import in_use
from support.pymol_window import click, run_for, run_until


def press(button):
    click(button, button.width() / 2, button.height() / 2)


def next_and_apply(cmd, panel, steps):
    """Press Next, and Apply wherever it is offered. Yields each repair's residue and its atoms before and after."""
    from phisical_pymol.commands import viewer

    inspector, seen = viewer().inspector, set()
    for _ in range(steps):
        run_for(0.05)
        assert run_until(lambda: panel.suggestions.isEnabled())
        place = inspector.current
        if seen.issuperset(place.result.worklist.tolist()):
            return
        seen.add(place.row)
        if panel.apply.isEnabled():
            before = cmd.get_coords()
            press(panel.apply)
            assert run_until(lambda place=place: inspector.current.result is not place.result)
            moved = np.linalg.norm(cmd.get_coords() - before, axis=1) > 0.3
            yield place.result.label(place.row), before[moved], cmd.get_coords()[moved]
        press(panel.next)
        assert run_until(lambda place=place: inspector.current.row != place.row)


def open_panel(cmd):
    from phisical_pymol.commands import viewer

    cmd.phisical_color()
    cmd.phisical_inspect()
    run_for(0.3)
    return viewer().dock.panel


def test_next_and_apply_mend_rnase_and_no_repair_leaves_the_density(window, cmd):
    """Density is gemmi's own, in σ: a repair leaves it if its atoms fall below 1 σ, and to under half."""
    folder = shared("rebuilds/rnase")
    grid = gemmi.read_mtz_file(str(folder / "before.mtz")).transform_f_phi_to_map("FWT", "PHWT", sample_rate=4)
    grid.normalize()
    cmd.load(str(folder / "before.pdb.gz"), "rnase")
    cmd.hide()  # software OpenGL is slow
    cmd.phisical_map(folder / "before.mtz")
    panel, first = open_panel(cmd), in_use()
    made = list(next_and_apply(cmd, panel, steps=14))
    cmd.phisical_inspect("A/89/")  # the screen does not name it, so Next comes to it late
    made += next_and_apply(cmd, panel, steps=1)
    repairs = [
        (str(label), *(np.mean([grid.interpolate_value(gemmi.Position(*each)) for each in xyz]) for xyz in both))
        for label, *both in made
        if len(both[0])
    ]
    print(*(f"{label}: {before:.2f} to {after:.2f} sigma" for label, before, after in repairs), sep="\n")
    assert [label for label, before, after in repairs if before > 1 and after < min(1, before / 2)] == []
    assert any(label == "PHE A 89" and after > 2 * before for label, before, after in repairs)
    then, now = first.summary(), in_use().summary()
    print({name: (then[name], now[name]) for name in ("mistakes", "outlier", "allowed")})
    assert now["mistakes"] <= then["mistakes"] / 2
    assert now["outlier"] <= then["outlier"] / 2


def test_three_rounds_of_3io0(window, cmd, tmp_path, monkeypatch):
    folder = shared("rebuilds/3io0")
    monkeypatch.chdir(tmp_path)
    cmd.load(str(folder / "before.pdb.gz"), "round1")
    cmd.phisical_map(folder / "before.mtz")
    panel = open_panel(cmd)
    cmd.phisical_mark("resi 265", "clear in the map")
    mended = [label.number for label, _, _ in next_and_apply(cmd, panel, steps=4)]
    for line in ("save round2.pdb, round1", "disable round1", "load round2.pdb", "phisical_color round2"):
        assert cmd._parser.parse(line) == 1
    second = cmd.phisical_compare(folder / "before.pdb.gz")
    assert {row["number"] for row in second.records()} >= set(mended) != set()
    assert len(second.rows("fixed")) > len(second.rows("new"))

    cmd.disable("round2")
    cmd.load(str(folder / "after.pdb.gz"), "round3")
    cmd.phisical_color("round3")
    for line in ("phisical_compare round2, round3, changes.json", "phisical_report round3, final.html"):
        assert cmd._parser.parse(line) == 1
    cmd.phisical_marks(save="marks.json")
    assert full_check("round2.pdb", marks="marks.json").reviewed.sum() == 1
    expected = pc.compare(*(full_check(each, marks="marks.json") for each in ("round2.pdb", folder / "after.pdb.gz")))
    found = json.loads((tmp_path / "changes.json").read_text())["residues"]
    assert {(row["number"], row["change"]) for row in found} == {
        (row["number"], row["change"]) for row in expected.records()
    }
    assert "round3" in (tmp_path / "final.html").read_text("utf-8")


def test_the_panel_floats_on_the_screen_where_it_cannot_dock(window, cmd, model, monkeypatch):
    from pymol import gui
    from pymol.Qt import QtWidgets

    other = QtWidgets.QWidget()
    other.setGeometry(900, 600, 500, 300)
    open_panel(cmd).parent().close()
    monkeypatch.setattr(gui, "get_qtwindow", lambda: other)
    dock = open_panel(cmd).parent()
    assert dock.isFloating()
    assert dock.isVisible()
    assert window.screen().availableGeometry().contains(dock.geometry())
    dock.close()
