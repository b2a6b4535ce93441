"""Live scoring, in PyMOL's real window."""

import pytest

from support.peptides import change, peptide, write
from support.places import shipped_with_pymol
from support.pymol_looks import painted
from support.pymol_window import run_for, run_until


def our_timers(window):
    from pymol.Qt import QtCore, QtWidgets

    timers = window.findChildren(QtCore.QTimer, "phisical_live")
    for dock in window.findChildren(QtWidgets.QDockWidget, "phisical_panel"):
        timers += dock.findChildren(QtCore.QTimer)
    return [timer for timer in timers if timer.isActive()]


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


@pytest.mark.parametrize("copies", [0, 5])
def test_idle_live_scoring_leaves_pymol_in_peace_until_something_is_changed(window, cmd, model, monkeypatch, copies):
    from phisical_pymol.live import Repaints
    from phisical_pymol.watching import Watch

    for number in range(copies):
        cmd.copy(f"copy{number}", model)
    cmd.phisical_live()
    cmd.group("spares", "copy1 copy2" * bool(copies))
    cmd.disable("spares")
    cmd.disable("phisical")
    events, real = [], Watch.changes
    monkeypatch.setattr(Watch, "changes", lambda watch: events.append("look") or real(watch))
    repaints = Repaints(None, lambda: events.append("repaint"))
    assert run_until(lambda: events.clear() or run_for(2.2) or not events, patience=10)
    repaints.deleteLater()
    cmd.alter("resi 2", "resv = 200")
    cmd.sort()
    assert run_until(lambda: painted("resi 200") == {"favored"} and in_use_numbers().count(200) == 1 + copies)


def in_use_numbers():
    from phisical_pymol.commands import viewer

    return [row["number"] for each in viewer().workspace.tracked for row in each.result.records()]


@pytest.mark.parametrize("copies", [0, 5])
def test_live_notices_an_atom_that_is_replaced_where_it_stands(window, cmd, model, copies):
    from phisical_pymol.commands import viewer

    for number in range(copies):
        cmd.copy(f"copy{number}", model)
    cmd.phisical_live()
    run_for(0.3)
    atom = f"{model} and resi 11 and name CG"
    position = cmd.get_coords(atom)[0].tolist()
    cmd.remove(atom)
    cmd.pseudoatom(model, name="XX", resn="LEU", resi="11", chain="A", segi="", elem="C", hetatm=0, pos=position)
    assert run_until(lambda: b"XX" in viewer().workspace.tracked[0].molecule.atoms.name)


@pytest.mark.parametrize("replace", ["set_name", "copy"])
def test_live_notices_an_object_that_is_replaced_by_its_double(window, cmd, model, replace):
    cmd.copy("backup", model)
    cmd.phisical_color(model)
    cmd.phisical_live()
    run_for(0.7)
    cmd.delete(model)
    cmd.set_name("backup", model) if replace == "set_name" else cmd.copy(model, "backup")
    assert run_until(lambda: painted(f"{model} and resi 13") == {"outlier"})


def test_the_colours_are_drawn_early_only_while_the_chances_are_awaited(window, cmd, monkeypatch):
    from phisical_pymol.commands import viewer

    seen = []
    for name in ("one", "two"):
        cmd.load(str(shipped_with_pymol("1tii.pdb")), name)
    real = viewer().draw_now
    monkeypatch.setattr(viewer(), "draw_now", lambda: (real(), seen.append((painted("polymer"), cmd.get_names("all")))))
    cmd.phisical_color()
    cmd.phisical_color(mode="compression")
    ((colours, names),) = seen
    assert None not in colours
    assert {"phisical_markers_one", "phisical_mistake"} <= set(cmd.get_names("all")) - set(names)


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


def test_the_legend_follows_its_switch_and_the_room(window, cmd, model):
    from phisical_pymol.legend import Legend

    cmd.phisical_color()
    legend, width = window.findChild(Legend), cmd.get_setting_int("internal_gui_width")
    for switch, visible in ((cmd.disable, False), (cmd.enable, True)):
        switch("phisical_legend")
        assert run_until(lambda visible=visible: legend.isVisible() == visible)
    one_line = legend.height()
    cmd.set("internal_gui_width", legend.parentWidget().width() - 300)
    wrapped = run_until(lambda: legend.width() <= 300 and legend.height() > one_line)
    cmd.set("internal_gui_width", width)
    assert wrapped
