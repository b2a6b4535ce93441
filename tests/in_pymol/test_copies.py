"""Copies that are built alike, in the real window."""

import numpy as np

from support.copies import ring, subunit
from support.peptides import write
from support.pymol_looks import in_use
from support.pymol_window import click, run_for, run_until


def press(widget):
    click(widget, min(widget.width() / 2, 10), widget.height() / 2)


def test_apply_and_mark_go_to_all_copies_until_the_box_is_unticked(window, cmd, tmp_path):
    from phisical_pymol.commands import viewer

    cmd.load(str(write(tmp_path / "ring.pdb", ring([subunit()] * 3))))
    before = cmd.get_coords()

    def moved():
        return (cmd.get_coords() != before).reshape(3, -1).any(axis=1).tolist()

    cmd.phisical_inspect("chain B and resi 5")
    panel = viewer().dock.panel
    assert run_until(lambda: "in 3 copies" in panel.advice.text())
    assert (panel.all_copies.text(), panel.explanation.copies.text()) == (
        "All 3 copies",
        "Built alike in chains A, B and C.",
    )
    press(panel.apply)
    assert run_until(lambda: moved() == [True] * 3)
    press(panel.undo)
    assert run_until(lambda: np.array_equal(cmd.get_coords(), before) and panel.apply.isEnabled())
    press(panel.mark)
    assert run_until(lambda: in_use().reviewed.sum() == 3)
    press(panel.mark)
    assert run_until(lambda: not in_use().reviewed.any() and panel.apply.isEnabled())
    run_for(0.1)  # for the box to find its place under the advice
    press(panel.all_copies)
    assert run_until(lambda: panel.apply.isEnabled() and "copies" not in panel.advice.text())
    press(panel.apply)
    assert run_until(lambda: moved() == [False, True, False])
