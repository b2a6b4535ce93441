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
    holder = "resi 9 and name C"  # the repair moves 10 to 12
    place = cmd.get_coords(holder)
    cmd.translate([1, 0, 0], holder)
    fails(cmd, "LEU A 11 .* cannot be undone.*undo again")
    cmd.phisical_undo()
    fails(cmd, "LEU A 11 .* cannot be undone")
    cmd.load_coords(place.tolist(), holder)
    cmd.phisical_undo()
    assert np.array_equal(cmd.get_coords(), before)


def by_label(cmd, selection="not hydro"):
    found = {}
    cmd.iterate_state(1, selection, "found[ID] = x, y, z", space={"found": found})
    return found


@pytest.mark.parametrize(
    "since",
    ["h_add", "remove hydro", "remove hydro; h_add", "alter all, chain='Q'", "alter all, resv+=1; h_add", "sort"],
)
@pytest.mark.parametrize("with_hydrogens", [False, True])
def test_undo_outlasts_hydrogens_and_new_labels(cmd, model, since, with_hydrogens):
    if with_hydrogens:
        cmd.h_add()
    before = by_label(cmd)
    cmd.phisical_suggest("resi 11", apply=1)
    cmd.phisical_suggest("resi 13", apply=1, part="peptide")
    for line in since.split("; "):
        cmd._parser.parse(line)
    cmd.phisical_undo()
    cmd.phisical_undo()
    assert by_label(cmd) == before


@pytest.mark.parametrize(("number", "choice"), [(19, {"apply": 2}), (6, {"apply": 1, "part": "peptide"})])
def test_hydrogens_that_were_added_since_ride_back(cmd, model, number, choice):
    """They end where PyMOL puts those of the model as it was, but for those that are free to turn."""
    cmd.create("reference", model)
    cmd.phisical_suggest(f"{model} and resi {number}", **choice)
    cmd.h_add()

    def astray():
        fixed = f"hydro and not (neighbor name OH+NE2+SG) and resi {number - 1}-{number}"
        ours, theirs = (cmd.get_coords(f"{name} and {fixed}") for name in (model, "reference"))
        return np.linalg.norm(ours[:, None] - theirs, axis=2).min(axis=1).max()

    assert astray() > 0.6
    cmd.phisical_undo()
    assert astray() < 0.2


def group(cmd, numbers, seed=0):
    """A move for each number, that shakes its whole residue and the main chain on either side."""
    from phisical_core.viewer import Move
    from phisical_pymol.commands import viewer

    cmd.phisical_color()
    (tracked,), random, moves = viewer().workspace.tracked, np.random.default_rng(seed), []
    for number in numbers:
        around = f"resi {number} or (resi {number - 1}+{number + 1} and name N+CA+C+O)"
        atoms = np.flatnonzero(tracked.molecule.selected(around))
        xyz = tracked.molecule.coordinates()[atoms] + random.normal(0, 0.08, (len(atoms), 3))
        moves.append(Move(tracked, tracked.result.find("A", number), atoms, xyz))
    return viewer().inspector.history, moves


@pytest.mark.parametrize("seed", range(3))
def test_a_group_is_applied_in_order_with_one_refresh_and_undone_as_one(cmd, model, seed, capsys):
    from phisical_pymol.commands import viewer

    cmd.transform_object(model, [0, -1, 0, 5, 1, 0, 0, 6, 0, 0, 1, 7, 0, 0, 0, 1], homogenous=1)
    history, moves = group(cmd, np.random.default_rng(seed).integers(2, 20, 40).tolist(), seed)
    before, expected, refreshes = by_label(cmd), moves[0].tracked.molecule.coordinates().copy(), []
    for move in moves:
        expected[move.atoms] = move.xyz
    viewer().workspace.listeners.append(lambda: refreshes.append(1))
    history.apply(moves, "mend")
    viewer().workspace.listeners.pop()
    assert moves[0].tracked.molecule.coordinates() == pytest.approx(expected, abs=1e-4)
    assert len(refreshes) == 1
    cmd.phisical_undo()
    assert (by_label(cmd), history.applied) == (before, [])
    assert "undone: 40 repairs" in capsys.readouterr().out


def test_an_interrupted_group_leaves_nothing(cmd, model, monkeypatch):
    history, moves = group(cmd, [5, 6, 7])
    before, move, calls = cmd.get_coords(), moves[0].tracked.molecule.move, []

    def interrupted(*arguments):
        calls.append(move(*arguments))
        if len(calls) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(moves[0].tracked.molecule, "move", interrupted)
    with pytest.raises(KeyboardInterrupt):
        history.apply(moves, "mend")
    assert np.array_equal(cmd.get_coords(), before)
    assert history.applied == []


def test_one_repair_of_a_group_is_undone_unless_a_later_one_overlaps_it(cmd, model):
    from pymol import CmdException

    history, moves = group(cmd, [4, 12, 13, 19])
    before, first = cmd.get_coords(), by_label(cmd, "resi 1-7")
    history.apply(moves, "mend")
    rest = by_label(cmd, "resi 8-21")
    cmd.phisical_undo("resi 4")
    assert (by_label(cmd, "resi 1-7"), by_label(cmd, "resi 8-21")) == (first, rest)
    for selection, words in (
        ("resi 12", "later repair of MET A 13"),
        ("resi 4", "no repair"),
        ("resi 18", "no repair"),
    ):
        with pytest.raises(CmdException, match=words):
            cmd.phisical_undo(selection)
    assert by_label(cmd, "resi 8-21") == rest
    for selection in ("resi 13", "resi 12", ""):
        cmd.phisical_undo(selection)
    assert np.array_equal(cmd.get_coords(), before)


def test_a_mutation_does_not_hold_up_the_rest_of_a_group(cmd, model):
    history, moves = group(cmd, [4, 12, 19])
    before = by_label(cmd, "not resi 11-13")
    history.apply(moves, "mend")
    cmd.remove("resi 12 and name NZ")
    fails(cmd, "LYS A 12 .* cannot be undone.*undo again for the others")
    cmd.phisical_undo()
    assert by_label(cmd, "not resi 11-13") == before
    assert [str(step) for step in history.applied] == ["the repair of LYS A 12 in model_1"]
