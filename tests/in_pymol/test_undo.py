"""Taking repairs back, whatever came between."""

import numpy as np
import pytest


def fails(cmd, match):
    from pymol import CmdException

    before = cmd.get_coords()
    with pytest.raises(CmdException, match=match):
        cmd.phisical_undo()
    assert np.array_equal(cmd.get_coords(), before)


def test_undo_follows_align(cmd, model):
    cmd.create("reference", model)
    cmd.rotate("x", 70, "reference", camera=0)
    cmd.translate([30, -8, 5], "reference", camera=0)
    cmd.phisical_suggest(f"{model} and resi 11", apply=1)
    cmd.align(f"{model} and name CA", "reference and name CA")
    assert np.abs(cmd.get_coords(model) - cmd.get_coords("reference")).max() > 1
    cmd.phisical_undo()
    assert cmd.get_coords(model) == pytest.approx(cmd.get_coords("reference"), abs=1e-3)


@pytest.mark.parametrize("since", ["set_name {}, other", "phisical_clear; set_name {}, other", "sort", "frame 1"])
def test_undo_finds_its_own_object_and_state(cmd, model, since):
    cmd.create(model, model, 1, 2)
    cmd.translate([1, 2, 3], model, state=2)
    cmd.frame(2)
    before = cmd.get_coords("all", 0)
    cmd.phisical_suggest("resi 11", apply=1)
    assert not np.array_equal(cmd.get_coords("all", 0), before)
    for line in since.format(model).split("; "):
        cmd._parser.parse(line)
    cmd.phisical_undo()
    assert np.array_equal(cmd.get_coords("all", 0), before)


def test_a_refused_repair_is_kept_and_does_not_block_older_ones(cmd, model):
    before = cmd.get_coords()
    cmd.phisical_suggest("resi 19", apply=2)
    cmd.phisical_suggest("resi 11", apply=1)
    oxygen = cmd.get_coords("resi 11 and name O")
    cmd.translate([1, 0, 0], "resi 11 and name O")
    fails(cmd, "LEU A 11 .* cannot be undone.*undo again")
    cmd.phisical_undo()
    fails(cmd, "LEU A 11 .* cannot be undone")
    cmd.load_coords(oxygen.tolist(), "resi 11 and name O")
    cmd.phisical_undo()
    assert np.array_equal(cmd.get_coords(), before)
