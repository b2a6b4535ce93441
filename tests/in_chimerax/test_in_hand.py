"""One residue is in hand: the latest choice, and always the one that is drawn."""

import numpy as np
import pytest


def in_hand(cx):
    _, result, row = cx.viewer.inspector.current
    return result.label(row).number


def marked(cx):
    result = cx.viewer.inspector.current.result
    return [result.label(row).number for row in np.flatnonzero(result.reviewed)]


@pytest.mark.parametrize("frames", [True, False])
def test_a_link_in_the_log_comes_after_an_earlier_selection(cx, structure, open_panel, frames):
    commands = ["select :19", "phisical color", "phisical inspect #1/A:11"]
    for command in commands if frames else ["; ".join(commands)]:
        cx(command)
    panel, before = open_panel(), structure.atoms.coords
    assert "LEU A 11" in panel.heading.text()
    cx("phisical suggest apply 1")
    moved = structure.atoms[np.linalg.norm(structure.atoms.coords - before, axis=1) > 1]
    # Phe 14, which it overlaps, may give way.
    assert (set(moved.unique_residues.numbers.tolist()) - {14}, cx.in_focus()) == ({11}, [11])


@pytest.mark.parametrize("with_panel", [False, True])
def test_a_click_takes_the_close_up_along_and_leaves_the_view(cx, structure, open_panel, with_panel):
    cx("phisical color; phisical inspect :11")
    if with_panel:
        open_panel()
    camera = cx.session.main_view.camera.position
    cx("select :14@CB; phisical mark")
    assert (marked(cx), cx.in_focus(), cx.session.main_view.camera.position) == ([14], [14], camera)
    cx("phisical inspect :11")
    cx("select clear; select :14@CB")  # as a click on the atom that is still selected does
    assert (in_hand(cx), cx.in_focus()) == (14, [14])
    cx("phisical suggest :19")
    assert (in_hand(cx), cx.in_focus()) == (19, [19])


def test_what_is_no_choice_of_a_residue_leaves_it_in_hand(cx, structure, model_file):
    cx("select :19; phisical inspect :11")
    for command in (f'open "{model_file}"', "close #2", "delete :21", "phisical color", "select :2-5", "select clear"):
        cx(command)
        assert (in_hand(cx), cx.in_focus()) == (11, [11])


def test_inspect_takes_a_newer_selection_of_several(cx, structure):
    cx("phisical inspect :19; select :9-12; phisical inspect")
    assert in_hand(cx) == 11


def test_a_selection_draws_nothing_until_the_user_has_gone_to_a_residue(cx, structure):
    cx("hide atoms; select :14; phisical mark")
    assert (marked(cx), cx.numbers("@@display")) == ([14], [])


def test_the_panel_says_what_was_undone(cx, structure, open_panel):
    panel = open_panel()
    cx("phisical suggest :11 apply 1; phisical inspect :19")
    assert "LEU A 11" in panel.undo.toolTip()
    panel.undo.click()
    assert panel.advice.isVisible()
    assert panel.advice.text().startswith("Undone: the repair of LEU A 11")
    assert in_hand(cx) == 19
    panel.mark.click()
    assert panel.comment.isVisible()
    assert "Undone" not in panel.advice.text()
