"""One residue is in hand: the latest choice, and always the one that is drawn."""

import numpy as np
import pytest

from support.pymol_looks import in_use, inspected, numbers
from support.pymol_window import click, run_for, run_until


def marked():
    return [in_use().label(row).number for row in np.flatnonzero(in_use().reviewed)]


def click_on(window, cmd, atom):
    cmd.center(atom, animate=0)
    run_for(0.6)
    click(window.pymolwidget, *np.divide(cmd.get_viewport(), 2))


@pytest.mark.parametrize("with_panel", [False, True])
def test_a_click_takes_the_close_up_along_and_leaves_the_view(window, cmd, panel, with_panel):
    cmd.config_mouse("three_button_viewing")
    if not with_panel:
        panel.parent().close()
    for _ in range(2):  # the second click deselects it
        cmd.phisical_suggest("resi 11", preview=1)
        assert set(numbers("rep sticks")) == {11}
        click_on(window, cmd, "resi 12 and name CB")
        view = cmd.get_view()
        assert run_until(lambda: inspected() == 12, 3)
        assert 12 in numbers("rep sticks")
        assert cmd.get_view()[:15] == pytest.approx(view[:15])
    cmd.phisical_mark()
    assert marked() == [12]


def test_a_typed_selection_counts_once(cmd, model):
    cmd.phisical_color()
    cmd.phisical_inspect("resi 11")
    cmd.select("sele", "resi 14", enable=1)
    cmd.phisical_mark()
    assert (marked(), set(numbers("rep sticks"))) == ([14], {14})
    cmd.phisical_inspect("resi 19")
    for since in ("h_add", f"set_name {model}, other", "phisical_color"):
        cmd._parser.parse(since)
        cmd.phisical_inspect()
        assert (inspected(), set(numbers("rep sticks"))) == (19, {19})


def test_a_selection_from_before_the_first_step_is_not_the_latest_choice(cmd, model):
    cmd.select("sele", "resi 14", enable=1)
    cmd.phisical_inspect("resi 11")
    cmd.phisical_mark()
    assert marked() == [11]


def test_a_button_means_the_residue_that_the_panel_shows(cmd, panel):
    cmd.select("sele", "resi 14", enable=1)
    panel.mark.click()
    assert run_until(marked)
    assert marked() == [2]


def test_the_slab_makes_room_for_a_residue_that_is_chosen_without_the_view(cmd, model):
    cmd.phisical_inspect("resi 2")
    cmd.turn("y", 90)
    cmd.phisical_suggest("resi 19")
    view = np.array(cmd.get_view())
    depths = -view[11] - (cmd.get_coords("resi 19") - view[12:15]) @ view[:9].reshape(3, 3)[:, 2]
    assert view[16] - view[15] > 10
    assert depths.max() < view[16]
    assert depths.min() > view[15] or view[15] == 1
