"""What a close-up draws, in either viewer."""

from dataclasses import replace

import numpy as np
import pytest

from phisical_core import palette
from phisical_core.result import full_check
from phisical_core.verdicts import CATEGORIES
from phisical_core.viewer.focus import focus_on
from phisical_core.viewer.scene import Ghost, Scene

from support.amides import beside, dashes_between, ion, water
from support.peptides import flawed, peptide, table, xyz_of


def drawn(atoms, row, suggestion=None, part="sidechain"):
    """The shapes as built, those of the ghost, the labels' texts, and the focus."""
    result = full_check(table(atoms) if isinstance(atoms, list) else atoms)
    focus = focus_on(result, row, part, suggestion and suggestion.sticks.reshape(-1, 3))
    scene = Scene(result, row, part, focus._replace(in_view=14.0), suggestion and Ghost(suggestion))
    shapes, labels = scene.drawn(result.layout.xyz[scene.atoms])
    return shapes, scene.ghost(), [label.text for label in labels], focus


def sticks_in(shapes, color):
    return shapes.sticks[(shapes.stick_colors == palette.rgba(color)).all(axis=1)]


def balls_in(shapes, color):
    return shapes.balls[(shapes.ball_colors == palette.rgba(color)).all(axis=1), :3]


def test_of_an_outliers_atoms_only_the_oxygen_is_red_and_its_label_has_the_verdict():
    shapes, _, labels, _ = drawn(flawed(), 10)
    red = shapes.balls[(shapes.ball_colors[:, 0] > 200) & (shapes.ball_colors[:, 1] < 100), :3]
    oxygens = np.array([atom.xyz for atom in flawed() if atom.name[0] == "O"])
    assert np.linalg.norm(red[:, None] - oxygens, axis=2).min(axis=1).max() < 1e-3
    carbons = xyz_of(flawed(), 11, "CA", "C", "CB", "CG", "CD1", "CD2")
    assert np.sort(balls_in(shapes, palette.FOCUS_COLOR), axis=0) == pytest.approx(np.sort(carbons, axis=0), abs=1e-3)
    assert (labels[0], "ILE A 10" in labels or "LYS A 12" in labels) == ("LEU A 11: outlier", True)


def test_a_named_mistake_is_not_labelled_as_favored():
    result = full_check(table(flawed()))
    favored = result.category == CATEGORIES.index("favored")
    named, sound = (np.flatnonzero(favored & (result.chances.named == each))[0] for each in (True, False))
    assert [drawn(flawed(), row)[2][0].split(": ")[1] for row in (named, sound)] == ["suspect", "favored"]


def test_a_repair_shows_the_hydrogen_bond_that_it_breaks_and_the_one_that_it_makes():
    dry = peptide("ALA SER ALA", {2: {"chi1": 65}})
    other = next(each for each in full_check(table(dry)).suggest(1) if abs(each.chi[0] + 65) < 30)
    old, new = xyz_of(dry, 2, "OG")[0], other.xyz[[dry[atom].name for atom in other.atoms].index("OG")]
    lost, won = (start + 2.8 * (start - end) / np.linalg.norm(start - end) for start, end in ((old, new), (new, old)))
    built, ghost, labels, _ = drawn([*dry, water(1, tuple(lost)), water(2, tuple(won))], 1, other)
    as_built, repaired = sticks_in(built, palette.DASH_COLOR), sticks_in(ghost, palette.GHOST_COLOR)
    assert (dashes_between(as_built, old, lost), dashes_between(as_built, old, won)) == (5, 0)
    assert (dashes_between(repaired, new, lost), dashes_between(repaired, new, won)) == (0, 5)
    assert (labels.count("2.8"), "HOH W 1" in labels, "HOH W 2" in labels) == (2, True, True)


def test_a_peptide_shows_the_hydrogen_bond_of_its_oxygen():
    atoms = peptide("ALA ALA ALA ALA")
    partner = np.array(beside(atoms, 2, "CA C O", 2.9, 150, 90))
    shapes, *_ = drawn([*atoms, water(1, tuple(partner))], 2, part="peptide")
    assert dashes_between(sticks_in(shapes, palette.DASH_COLOR), xyz_of(atoms, 2, "O")[0], partner) == 5


@pytest.mark.parametrize(("name", "length", "clashes"), [("HOH", 2.0, 5), ("HOH", 2.6, 0), ("ZN", 2.0, 0)])
def test_a_clash_is_drawn_but_no_bond_is_taken_for_one(name, length, clashes):
    atoms = peptide("ALA SER ALA")
    near = beside(atoms, 2, "CA CB OG", length, 150, 180)
    shapes, *_ = drawn([*atoms, water(1, near) if name == "HOH" else ion(name, 1, near)], 1)
    pink = sticks_in(shapes, palette.CLASH_COLOR)
    assert len(pink) == dashes_between(pink, xyz_of(atoms, 2, "OG")[0], np.array(near)) == clashes


def test_a_symmetry_mate_is_drawn_where_its_operator_puts_it():
    atoms = peptide("ALA LYS ALA")
    tip, root = xyz_of(atoms, 2, "NZ", "CA")
    centre = tip + 2.2 * (tip - root) / np.linalg.norm(tip - root)
    axis = np.cross(tip - root, (0, 0, 1))
    turn = 2 * np.outer(axis, axis) / (axis @ axis) - np.eye(3)
    twofold = np.block([[turn, (centre - turn @ centre)[:, None]], [np.eye(4)[3]]])
    shapes, _, labels, _ = drawn(replace(table(atoms), ncs=twofold[None]), 1)
    expected = (xyz_of(atoms, 2, "CA", "C", "CB", "CG", "CD", "CE") - centre) @ turn + centre
    assert np.sort(balls_in(shapes, palette.MATE_COLOR), axis=0) == pytest.approx(np.sort(expected, axis=0), abs=1e-3)
    assert len(sticks_in(shapes, palette.MATE_COLOR)) == 13  # the halves of its bonds that are at a carbon
    assert "LYS A 2 (sym)" in labels


def test_a_neighbour_that_no_view_avoids_is_thinned_before_the_ghost():
    dry = peptide("ALA LEU ALA", {2: {"chi1": 0}})
    suggestion = full_check(table(dry)).suggest(1)[0]
    ghost, directions = suggestion.sticks.reshape(-1, 3), np.random.default_rng(0).normal(size=(150, 3))
    shell = ghost.mean(axis=0) + 5 * directions / np.linalg.norm(directions, axis=1)[:, None]
    shapes, _, _, focus = drawn([*dry, *(water(n, tuple(xyz)) for n, xyz in enumerate(shell, 1))], 1, suggestion)
    waters = shapes.balls[shapes.ball_atoms >= len(dry)]
    offsets = (waters[:, None, :3] - ghost) @ focus.axes.T
    covers = ((np.linalg.norm(offsets[..., :2], axis=2) < 0.4) & (offsets[..., 2] > 0.6)).any(axis=1)
    assert covers.any()
    assert waters[covers, 3].max() < palette.GHOST_RADIUS < np.median(waters[:, 3])
