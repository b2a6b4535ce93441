"""Mending a whole model in the real window, and reviewing what that did."""

import csv
import re

import numpy as np
import pytest

from support import flips, tutorial
from support.places import shipped_with_pymol
from support.pymol_looks import in_use
from support.pymol_window import click, run_for, run_until


def press(widget):
    click(widget, widget.width() / 2, widget.height() / 2)


@pytest.fixture
def spoilt(cmd, tmp_path):
    """Whether each flipped peptide's O is in its true place."""
    chain = flips.write_flipped_stretch(tmp_path / "spoilt.pdb")[0][0]
    cmd.load(str(tmp_path / "spoilt.pdb"))

    def mended():
        true = (chain[str(number - 1)][0]["O"][0].pos.tolist() for number in flips.FLIPPED)
        now = (cmd.get_coords(f"spoilt and resi {number - 1} and name O") for number in flips.FLIPPED)
        return [bool(np.linalg.norm(one - other) < 1) for one, other in zip(now, true, strict=True)]

    return mended


def test_the_button_mends_next_reviews_and_revert_takes_one_back(window, cmd, spoilt):
    from phisical_pymol.commands import viewer

    before = cmd.get_coords()
    cmd.phisical_inspect("resi 75")
    panel, inspector = viewer().dock.panel, viewer().inspector
    run_for(0.3)
    press(panel.mend)
    assert run_until(panel.undo.isEnabled)
    assert spoilt() == [True, True]
    assert re.match(r"\d+ repairs made and \d+ declined", panel.advice.text())
    cmd.phisical_inspect(f"resi {in_use().label(inspector.review.made(2).change.row).number}")
    assert run_until(lambda: panel.revert.isVisible() and panel.advice.text().startswith("Change 2 of"))
    press(panel.previous)
    assert run_until(lambda: panel.revert.isVisible() and panel.advice.text().startswith("Change 1 of"))
    number = in_use().label(inspector.current.row).number
    assert ("trans → flip" in panel.advice.text(), "phisical_ghost" in cmd.get_names()) == (True, True)
    press(panel.revert)
    assert run_until(lambda: "taken back" in panel.advice.text() and panel.apply.isEnabled())
    assert spoilt() == [number != each for each in flips.FLIPPED]
    press(panel.undo)
    assert run_until(lambda: np.array_equal(cmd.get_coords(), before))


def test_it_keeps_to_a_selection_and_to_the_marks_and_saves_its_list(cmd, spoilt, tmp_path):
    first, second = flips.FLIPPED
    cmd.phisical_mark(f"resi {first}")
    cmd.phisical_mend(f"resi 50-{second - 4}")
    assert spoilt() == [False, False]
    assert cmd._parser.parse(f"phisical_mend {tmp_path / 'list.csv'}") == 1
    assert spoilt() == [False, True]
    with open(tmp_path / "list.csv") as file:
        assert [int(line["number"]) for line in csv.DictReader(file) if line["name"] == "flip"] == [second]


def test_cancel_moves_nothing(window, cmd, spoilt):
    from pymol import CmdException
    from pymol.Qt import QtCore, QtWidgets

    from phisical_pymol.commands import viewer

    def cancel():
        for dialog in window.findChildren(QtWidgets.QProgressDialog):
            if dialog.value() > 0:
                dialog.findChild(QtWidgets.QPushButton).click()

    before, timer = cmd.get_coords(), QtCore.QTimer(interval=0, timeout=cancel)
    timer.start()
    with pytest.raises(CmdException, match="cancelled"):
        cmd.phisical_mend()
    timer.stop()
    assert (np.array_equal(cmd.get_coords(), before), viewer().inspector.history.applied) == (True, [])


def test_commands_that_are_queued_behind_it_wait(window, cmd, spoilt):
    cmd.do("phisical_mend\ncreate later, spoilt")
    cmd.do("create final, spoilt")
    assert run_until(lambda: "final" in cmd.get_names() and all(spoilt()))
    assert np.array_equal([cmd.get_coords("later"), cmd.get_coords("final")], [cmd.get_coords("spoilt")] * 2)


def test_several_structures_are_not_mended_unasked(cmd, spoilt):
    from pymol import CmdException

    cmd.create("reference", "spoilt")
    with pytest.raises(CmdException, match="name the structure to mend: spoilt, reference"):
        cmd.phisical_mend()


@pytest.mark.parametrize("moved", [False, True])
def test_a_change_is_taken_back_from_under_a_later_repair(cmd, spoilt, moved):
    number = flips.FLIPPED[1]
    before = cmd.get_coords()
    cmd.create("reference", "spoilt")
    cmd.phisical_mend("spoilt")
    later = cmd.phisical_suggest(f"spoilt and resi {number + 1}", apply=1)[0]
    if moved:
        cmd.rotate("x", 70, "all", camera=0)
        cmd.transform_object("spoilt", [0, -1, 0, 5, 1, 0, 0, 6, 0, 0, 1, 7, 0, 0, 0, 1], homogenous=1)
        cmd.transform_object("reference", [0, -1, 0, 5, 1, 0, 0, 6, 0, 0, 1, 7, 0, 0, 0, 1], homogenous=1)
    cmd.phisical_undo(f"spoilt and resi {number}")
    peptide = f"((resi {number - 1} and name C+O) or (resi {number} and name N))"
    assert cmd.get_coords(f"spoilt and {peptide}") == pytest.approx(cmd.get_coords(f"reference and {peptide}"), abs=0.2)
    ends = (f"spoilt and resi {number} and name {name}" for name in ("N", "CA"))
    assert cmd.get_distance(*ends) == pytest.approx(1.46, abs=0.05)
    (record,) = in_use().records([in_use().find("D", number + 1)])
    assert record["rotamer"] == later.name
    for _ in range(3):
        cmd.phisical_undo()
    assert cmd.get_coords("spoilt") == pytest.approx(cmd.get_coords("reference") if moved else before, abs=1e-3 * moved)


def test_the_tutorial_mends_its_planted_mistakes(window, cmd, tmp_path, monkeypatch):
    tutorial.make_files(tmp_path)
    monkeypatch.chdir(tmp_path)
    for line in tutorial.steps("pymol"):
        assert cmd._parser.parse(line) == 1, line
    tutorial.assert_mended(tmp_path, shipped_with_pymol("1hpv.pdb"))
    assert "rebuild this turn" in (tmp_path / "report.html").read_text("utf-8")
