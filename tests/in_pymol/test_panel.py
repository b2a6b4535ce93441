"""The panel in PyMOL's real window, with real clicks."""

import re
import subprocess

import numpy as np
import pytest

import phisical_core as pc

from support import density, flips
from support.peptides import ALL_TWENTY, peptide
from support.places import shipped_with_pymol
from support.pymol_looks import in_use, inspected, numbers, painted, turn
from support.pymol_window import click, run_for, run_until


def press(widget):
    click(widget, widget.width() / 2, widget.height() / 2)


def click_line(table, line):
    centre = table.visualRect(table.model().index(line, 1)).center()
    click(table.viewport(), centre.x(), centre.y())


def reveal(panel, part):
    panel.parts.reveal(part)
    run_for(0.2)


def ghost_is_shown(cmd):
    return "phisical_ghost" in cmd.get_names("objects")


@pytest.mark.parametrize(("mouse", "made"), [("three_button_viewing", "?sele"), ("three_button_editing", "?pk1")])
def test_a_click_opens_the_residue_and_still_selects_it(window, cmd, panel, mouse, made):
    cmd.config_mouse(mouse)
    view = window.pymolwidget
    for number, name in ((11, "LEU A 11"), (14, "PHE A 14")):
        cmd.hide()
        cmd.show("spheres", f"resi {number} and name CB")
        cmd.zoom(f"resi {number} and name CB", 1)
        run_for(0.6)
        click(view, (view.width() - cmd.get_setting_int("internal_gui_width")) / 2, view.height() / 2)
        assert run_until(lambda name=name: name in panel.heading.text())
        assert number in numbers(f"{made} or ?pk2")
    assert panel.plots.area.plots[0].field.model.residue == "PHE"


def test_spoil_a_side_chain_see_it_repair_it_and_undo(cmd, panel):
    cmd.phisical_live()
    turn(7, "N CA CB CG", 0)
    assert run_until(lambda: "GLU A 7" in panel.heading.text())
    assert painted("resi 7") == {"outlier"}
    assert "An eclipsed χ1" in panel.why.text()
    assert panel.plots.area.plots[0].field.row == 6
    spoilt = cmd.get_coords()

    assert run_until(lambda: ghost_is_shown(cmd))
    reveal(panel, "Suggestions")
    assert re.match(r"Apply: mt-10, .* other residues give way", panel.advice.text())
    click_line(panel.suggestions.table, 0)
    assert run_until(lambda: not panel.suggestions.picked or panel.suggestions.picked.suggestion.current)
    assert ghost_is_shown(cmd) == panel.apply.isEnabled() == bool(in_use().repairs(6).tidied)
    click_line(panel.suggestions.table, 2)
    assert run_until(lambda: ghost_is_shown(cmd) and panel.apply.isEnabled())
    assert np.array_equal(cmd.get_coords(), spoilt)
    second = panel.suggestions.picked.suggestion
    press(panel.apply)
    assert run_until(panel.undo.isEnabled)
    assert cmd.get_dihedral(*(f"resi 7 and name {name}" for name in ("N", "CA", "CB", "CG"))) == pytest.approx(
        second.chi[0], abs=0.2
    )
    press(panel.undo)
    assert run_until(lambda: np.array_equal(cmd.get_coords(), spoilt))


def test_next_and_apply_alone_mend_flipped_peptides(window, cmd):
    from phisical_pymol.commands import viewer

    cmd.load(str(shipped_with_pymol("1tii.pdb")), "toxin")
    cmd.remove("not chain D")
    cmd.phisical_color()
    inspector = viewer().inspector
    (tracked,) = inspector.workspace.tracked
    sound = tracked.result
    rows = [sound.find("D", number) for number in (28, 66)]
    atoms = np.concatenate([flips.peptide_atoms(sound, row) for row in rows])
    tracked.molecule.move(atoms, flips.flipped(sound, rows)[atoms])
    cmd.phisical_inspect("resi 10")
    panel, mended = viewer().dock.panel, []
    run_for(0.3)
    reveal(panel, "Residues")
    assert panel.residues.model.index(0, 1).data() == "flipped peptide"
    for _ in rows:
        press(panel.next)
        assert run_until(lambda: "flipped peptide" in panel.heading.text() and panel.apply.isEnabled())
        assert re.search(r"flipped peptide \d+%", panel.heading.text())
        assert panel.advice.text().startswith("Apply: flip")
        assert not re.search(r"\d%| in 10", panel.why.text() + panel.explanation.scores.text().replace("=100%", ""))
        assert panel.plots.area.plots[0].field.view.title == "carbonyl"
        assert ghost_is_shown(cmd)
        mended.append(inspector.current.row)
        press(panel.apply)
        assert run_until(lambda: "flipped" not in panel.heading.text() and panel.advice.text())
        assert not panel.apply.isEnabled()
    assert sorted(mended) == rows
    assert np.linalg.norm(tracked.result.xyz[atoms] - sound.xyz[atoms], axis=1).max() < 0.8


def test_a_mark_with_a_typed_comment_survives_next_and_lapses(cmd, panel):
    from phisical_pymol.commands import viewer

    def marked():
        return viewer().workspace.tracked[0].result.records([18])[0]

    cmd.phisical_inspect("resi 19")
    press(panel.mark)
    assert run_until(lambda: panel.mark.isChecked() and panel.comment.isVisible())
    assert run_until(panel.comment.hasFocus)
    subprocess.run(["xdotool", "type", 'held; by "Zn", x=1'], check=True)
    assert run_until(lambda: panel.comment.text().endswith("x=1"))
    press(panel.next)
    assert run_until(lambda: "TYR A 19" not in panel.heading.text())
    assert (marked()["reviewed"], marked()["comment"]) == (True, 'held; by "Zn", x=1')

    turn(19, "N CA CB CG", 120)
    cmd.phisical_inspect("resi 19")
    assert run_until(lambda: "mark lapsed" in panel.why.text() and not panel.mark.isChecked())
    for reviewed in (True, False):
        press(panel.mark)
        assert run_until(lambda reviewed=reviewed: marked()["reviewed"] == panel.mark.isChecked() == reviewed)


def test_the_keys_work_from_the_view_and_the_command_line_but_not_in_a_comment(window, cmd, panel):
    def keys(*names):
        subprocess.run(["xdotool", "key", *names], check=True)

    assert not any(re.fullmatch(r"CTRL-\d", name) for name in cmd.key_mappings)
    buttons = panel.previous, panel.next, panel.apply, panel.undo, panel.mark, panel.later
    assert all(f"Ctrl+{number}" in each.toolTip() for number, each in enumerate(buttons, 1))
    cmd.phisical_inspect("resi 11")
    built = cmd.get_coords()
    window.activateWindow()
    window.pymolwidget.setFocus()
    assert run_until(lambda: window.pymolwidget.hasFocus() and panel.apply.isEnabled())
    count = panel.count.text()
    keys("ctrl+3")
    assert run_until(lambda: not np.array_equal(cmd.get_coords(), built))
    assert re.search(r">\d+ of \d+<", count)
    assert panel.count.text() == count
    keys("ctrl+4")
    assert run_until(lambda: np.array_equal(cmd.get_coords(), built))

    window.lineedit.setFocus()
    window.lineedit.setText("zoom")
    keys("ctrl+6")
    assert run_until(panel.comment.hasFocus)
    keys("o", "ctrl+2", "ctrl+3", "k", "Return")
    assert run_until(window.lineedit.hasFocus)
    record = in_use().records([10])[0]
    assert (inspected(), record["later"], record["comment"], window.lineedit.text()) == (11, True, "ok", "zoom")
    assert np.array_equal(cmd.get_coords(), built)
    window.lineedit.clear()
    keys("ctrl+5", "ctrl+2")  # with nothing typed, the box does not hold Next up
    assert run_until(lambda: inspected() != 11 and window.lineedit.hasFocus())
    assert (in_use().reviewed[10], in_use().review.later[10]) == (True, False)
    second = inspected()
    keys("ctrl+1")
    assert run_until(lambda: inspected() != second)


def test_without_live_it_says_that_atoms_have_moved(cmd, panel):
    cmd.phisical_inspect("resi 11")
    assert run_until(panel.apply.isEnabled)
    assert not panel.hints.isVisible()
    turn(19, "N CA CB CG", 70)
    assert run_until(lambda: "Atoms have moved" in panel.hints.text())
    assert not panel.apply.isEnabled()
    panel.hints.linkActivated.emit("follow 0")
    assert in_use().angles(18)["chi1"] == pytest.approx(70, abs=0.1)
    assert not panel.hints.isVisible()


def test_the_map_gives_fits_and_a_mesh_that_can_be_switched_off(cmd, panel, tmp_path, capfd):
    from phisical_pymol.commands import viewer

    def shown_fit():
        return float(re.search(r"sidechain.*?(-?\d\.\d\d)<", panel.explanation.scores.text())[1])

    assert "no map" in panel.source.whole
    assert not panel.mesh.isVisible()
    truth = density.crystal_of(peptide(ALL_TWENTY, {13: {"omega": 5}, 12: {"omega": 165}}))
    density.coefficients(truth).write_to_file(str(tmp_path / "truth.mtz"))
    cmd.phisical_map(str(tmp_path / "truth.mtz"))
    turn(19, "N CA CB CG", 120)
    cmd.phisical_inspect("resi 19")
    assert run_until(lambda: "truth.mtz" in panel.source.whole and panel.apply.isEnabled())
    assert "no density for this side chain" in panel.why.text()
    table = panel.suggestions.table
    column = [table.horizontalHeaderItem(each).text() for each in range(table.columnCount())].index("fit")
    now, first = (table.item(line, column).text() for line in (0, 1))
    assert float(now) < pc.maps.IN_DENSITY_FROM < float(first)
    assert shown_fit() == pytest.approx(float(now), abs=0.015)
    press(panel.apply)
    assert run_until(lambda: "what is built is the likeliest" in panel.suggestions.advice)
    assert panel.advice.text() == 'Applied "m-80". '
    assert shown_fit() == pytest.approx(float(first), abs=0.015)
    level, contour = panel.level.value, viewer().inspector.contour
    assert (level.text(), panel.level.auto.isEnabled()) == (str(contour), False)
    click(level, 10, level.height() / 2, button=4)
    assert run_until(lambda: not viewer().inspector.contour.is_auto)
    assert viewer().inspector.contour.value == pytest.approx(contour.value + contour.step, abs=contour.step / 2 + 0.01)
    for typed, refused in (("0.9", False), ("9000", True)):
        level.setValue(float(typed))
        assert (viewer().inspector.contour.value, level.value()) == (0.9, 0.9)
        assert ("not at 9000" in panel.advice.text()) == refused
    assert run_until(lambda: "phisical_mesh level=0.9" in capfd.readouterr().out)
    press(panel.level.auto)
    assert run_until(lambda: viewer().inspector.contour.is_auto)
    press(panel.mesh)
    assert run_until(lambda: not viewer().workspace.context.maps.mesh)


def test_the_scores_fit_a_panel_that_opens_under_a_long_query(window, cmd, model):
    from phisical_pymol.commands import viewer

    cmd.phisical_color(query="chi|phi,psi")
    cmd.phisical_inspect("resi 11")
    run_for(0.4)
    scores = viewer().dock.panel.explanation.scores
    assert "query" in scores.text()
    assert "odds" not in scores.text()  # for which only a wide one has room


def test_the_table_sorts_filters_and_centres(cmd, panel):
    table = panel.residues
    reveal(panel, "Residues")

    def listed():
        return [table.model.index(line, 0).data() for line in range(table.model.rowCount())]

    def choose(name):
        table.filters.name.setCurrentText(name)
        table.filters.name.activated.emit(0)

    assert listed()[0] == "LEU A 11"
    header = table.view.horizontalHeader()
    click(header, 20, header.height() / 2)
    assert listed()[:2] == ["ALA A 1", "ARG A 2"]
    header.sectionClicked.emit(0)
    assert listed()[-2:] == ["ARG A 2", "ALA A 1"]
    walked = [cmd.phisical_next() or inspected() for _ in in_use().serious_rows]
    assert walked == sorted((in_use().label(row).number for row in in_use().serious_rows), reverse=True)
    header.sectionClicked.emit(0)
    choose("outlier")
    assert listed() == ["LEU A 11", "MET A 13"]
    click_line(table.view, 1)
    assert run_until(lambda: "MET A 13" in panel.heading.text())
    assert np.linalg.norm(cmd.get_position() - cmd.get_coords("model_1 and resi 13").mean(axis=0)) < 3
    press(panel.previous)
    assert run_until(lambda: "LEU A 11" in panel.heading.text())
    choose("favored")
    press(panel.next)
    assert run_until(lambda: "favored" in panel.heading.text())


def test_choosing_zooming_and_exporting_plots(panel, tmp_path):
    pane = panel.plots
    pane.chooser.setCurrentIndex(pane.chooser.findData("all"))
    pane.chooser.activated.emit(0)
    assert len(pane.area.plots) == 28
    run_for(0.5)
    x, y = pane.area.plots[1].axes.bbox.get_points().mean(axis=0)
    click(pane.area.canvas, x, pane.area.canvas.height() - y)
    assert run_until(lambda: [plot.field.view.terms for plot in pane.area.plots] == [("omega", "psi")])
    pane.given.setChecked(True)
    (plot,) = pane.area.plots
    assert "chi1" in plot.field.view.query.given
    pane.area.zoom(plot, 8)
    assert plot.axes.get_ylim() == pytest.approx((133 - 22.5, 133 + 22.5), abs=0.3)
    pane.export(str(tmp_path / "a.svg"))
    assert (tmp_path / "a.svg").read_text().count("<path") > 11
