"""The panel and live scoring, in PyMOL's real window."""

import numpy as np
import pytest

from support.peptides import change, peptide, write
from support.pymol_looks import numbers, painted, turn
from support.pymol_window import click, run_for, run_until


@pytest.fixture
def panel(window, cmd, model):
    from phisical_pymol.commands import viewer

    cmd.phisical_color()
    cmd.phisical_inspect("resi 2")
    run_for(0.3)
    return viewer().dock.panel


def our_timers(window):
    from pymol.Qt import QtCore, QtWidgets

    timers = window.findChildren(QtCore.QTimer, "phisical_live")
    for dock in window.findChildren(QtWidgets.QDockWidget, "phisical_panel"):
        timers += dock.findChildren(QtCore.QTimer)
    return [timer for timer in timers if timer.isActive()]


def press(widget):
    click(widget, widget.width() / 2, widget.height() / 2)


def click_line(table, line):
    centre = table.visualRect(table.model().index(line, 1)).center()
    click(table.viewport(), centre.x(), centre.y())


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
    cmd.phisical_inspect("resi 19")
    turn(19, "N CA CB CG", 0)
    assert run_until(lambda: painted("resi 19") == {"outlier"})
    assert 19 in numbers("phisical_outlier")
    assert "An eclipsed χ1" in panel.why.text()
    assert panel.plots.area.plots[0].field.row == 18
    spoilt = cmd.get_coords()

    panel.tabs.setCurrentWidget(panel.suggestions)
    run_for(0.4)
    click_line(panel.suggestions.table, 1)
    assert run_until(lambda: "phisical_ghost" in cmd.get_names())
    press(panel.suggestions.apply)
    assert run_until(lambda: painted("resi 19") == {"favored"})
    press(panel.suggestions.undo)
    assert run_until(lambda: painted("resi 19") == {"outlier"})
    assert np.array_equal(cmd.get_coords(), spoilt)


def test_the_table_sorts_filters_and_centres(cmd, panel):
    table = panel.residues

    def listed():
        return [table.model.index(line, 0).data() for line in range(table.model.rowCount())]

    assert set(listed()[:2]) == {"LEU A 11", "MET A 13"}
    header = table.view.horizontalHeader()
    click(header, 20, header.height() / 2)
    assert listed()[:2] == ["ALA A 1", "ARG A 2"]
    table.filter.setCurrentText("outlier")
    table.filter.activated.emit(table.filter.currentIndex())
    assert listed() == ["LEU A 11", "MET A 13"]
    click_line(table.view, 1)
    assert run_until(lambda: "MET A 13" in panel.heading.text())
    assert np.linalg.norm(cmd.get_position() - cmd.get_coords("resi 13").mean(axis=0)) < 1
    press(panel.previous)
    assert run_until(lambda: "MET A 13" not in panel.heading.text())
    assert "LEU A 11" in panel.heading.text()
    table.filter.setCurrentText("favored")
    table.filter.activated.emit(table.filter.currentIndex())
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
    assert panel.minimumSizeHint().width() <= 400


def test_live_follows_a_mutation_deleted_atoms_and_a_broken_bond(window, cmd, model):
    cmd.phisical_live()
    cmd.wizard("mutagenesis")
    cmd.get_wizard().set_mode("ILE")
    cmd.get_wizard().do_select("resi 11")
    cmd.get_wizard().apply()
    cmd.set_wizard()
    assert run_until(lambda: painted("resi 11 and resn ILE") in ({"favored"}, {"allowed"}))
    cmd.translate([9, 0, 0], "resi 13-21")
    assert run_until(lambda: painted("resi 13") == {"favored"})
    cmd.translate([-9, 0, 0], "resi 13-21")
    assert run_until(lambda: painted("resi 13") == {"outlier"})
    cmd.remove("resi 13 and not name CA")
    assert run_until(lambda: painted("resi 13") == {"unscored"})
    cmd.phisical_clear()
    assert painted("all") == {None}


def test_live_follows_sculpting(window, cmd, model):
    cmd.phisical_live()
    before = cmd.get_extent("phisical_markers_model_1")
    cmd.sculpt_activate(model)
    cmd.sculpt_iterate(model, cycles=200)
    assert run_until(lambda: cmd.get_extent("?phisical_markers_model_1") != before)


def test_live_follows_the_state_a_reload_and_a_new_name(window, cmd, tmp_path):
    path = str(write(tmp_path / "a.pdb", peptide() + change(peptide(angles={2: {"chi1": 0, "chi2": 120}}), model=2)))
    cmd.load(path, "one")
    cmd.phisical_live()
    cmd.frame(2)
    assert run_until(lambda: painted("resi 2") == {"outlier"})
    cmd.delete("one")
    cmd.load(path, "one")
    assert run_until(lambda: None not in painted("all"))
    cmd.delete("one")
    assert run_until(lambda: not our_timers(window))
    cmd.load(path, "one")
    assert run_until(lambda: None not in painted("all") and our_timers(window))
    cmd.set_name("one", "two")
    run_for(0.2)
    for state, category in ((2, "outlier"), (1, "favored")):
        cmd.frame(state)
        assert run_until(lambda category=category: painted("resi 2") == {category})


@pytest.mark.parametrize("ending", ["delete", "reinitialize", "close the panel"])
def test_no_timer_is_left(window, cmd, panel, ending):
    cmd.phisical_live()
    assert our_timers(window)
    {
        "delete": lambda: cmd.delete("model_1"),
        "reinitialize": cmd.reinitialize,
        "close the panel": panel.parent().close,
    }[ending]()
    assert run_until(lambda: not our_timers(window))
    if ending != "close the panel":
        assert cmd.get_names("public") == []
        assert "Click a residue" in panel.heading.text()


def test_the_plugin_menu_opens_the_panel(window, cmd, model):
    from phisical_pymol.commands import viewer

    (menu,) = [action.menu() for action in window.menudict["PluginQt"].actions() if action.text() == "PhiSiCal"]
    next(action for action in menu.actions() if action.text() == "Inspect").trigger()
    assert run_until(lambda: viewer().dock is not None)
