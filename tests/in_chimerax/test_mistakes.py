"""Spoiling a real structure, seeing the mistakes named and marked, and mending them."""

import numpy as np
import pytest

from phisical_core.palette import CHANCE_SCALE, HALO_COLOR, MARKER_COLOR, MISTAKE_COLOR, rgb


def flip(cx, chain, number):
    """Turn the peptide before a residue over, about the line from CA to CA."""
    from chimerax.geometry import rotation

    first, second = cx.atoms(f"/{chain}:{number - 1},{number}@CA").coords
    cx.atoms(f"/{chain}:{number - 1}@C,O | /{chain}:{number}@N").transform(rotation(second - first, 180, first))
    cx.frame()


def pick(cx, point, direction):
    """What a click picks, whose line of sight runs through a point of the scene from just in front of it."""
    return cx.session.main_view.picked_object_on_segment(point - 2.5 * direction, point + 30 * direction)


@pytest.mark.parametrize(("chain", "number"), [("D", 65), ("A", 60), ("E", 84)])
def test_a_flipped_peptide_is_named_marked_and_mended(cx, toxin, chain, number):
    spec, oxygen = f"/{chain}:{number}", cx.atoms(f"/{chain}:{number - 1}@O")[0]
    cx("phisical color mode mistakes; phisical live")
    (residue,), true = cx.atoms(spec).unique_residues, oxygen.coord
    assert (residue.phisical_mistake, residue.phisical_peptide_chance < 0.1) == ("", True)
    flip(cx, chain, number)
    spoilt = toxin.atoms.coords

    assert residue.phisical_mistake == "flipped peptide"
    assert residue in cx.atoms("phisical_mistake").residues
    assert residue.ribbon_color[1] <= rgb(CHANCE_SCALE[0.5])[1]
    bond = cx.atoms(f"/{chain}:{number - 1}@C | {spec}@N").coords.mean(axis=0)
    assert np.linalg.norm(cx.balls(HALO_COLOR)[:, :3] - bond, axis=1).min() < 0.01
    assert np.linalg.norm(cx.balls(MISTAKE_COLOR)[:, :3] - true, axis=1).min() < 0.8

    cx(f"phisical suggest {spec} part peptide apply 1")
    assert (residue.phisical_mistake, np.linalg.norm(oxygen.coord - true) < 0.8) == ("", True)
    assert np.linalg.norm(cx.balls(HALO_COLOR)[:, :3] - bond, axis=1).min() > 1
    cx("undo")
    assert np.array_equal(toxin.atoms.coords, spoilt)
    assert residue.phisical_mistake == "flipped peptide"


def test_reversed_side_chains_are_named_and_mended(cx, toxin):
    cx("phisical live")
    threonines = [each for each in cx.atoms("/D,E:thr").unique_residues if each.phisical_sidechain_chance < 0.05][:8]
    mended = []
    for residue in threonines:
        true = residue.chi1
        residue.chi1 = true + 180
        cx.frame()
        spoilt = toxin.atoms.coords
        if residue.phisical_sidechain_chance >= 0.5:
            assert residue in cx.atoms("phisical_mistake").residues
            cx(f"phisical suggest /{residue.chain_id}:{residue.number} apply 1")
            mended.append(abs((residue.chi1 - true + 180) % 360 - 180) < 30 and not residue.phisical_mistake)
            cx("phisical undo")
            assert np.array_equal(toxin.atoms.coords, spoilt)
        residue.chi1 = true
    assert sum(mended) >= 5, mended


def test_live_follows_a_neighbours_edit(cx, toxin):
    """After an edit, every residue's attributes are those of a fresh reading, though its own atoms did not move."""
    cx("phisical live")
    before = {residue: residue.phisical_sidechain_chance for residue in cx.atoms("/D").unique_residues[:98]}
    flip(cx, "D", 65)
    live = {residue: residue.phisical_sidechain_chance for residue in before}
    assert {residue.number for residue in before if live[residue] != before[residue]} - {64, 65}
    markers = cx.drawn("markers")["balls"].positions.array()
    cx("phisical clear; phisical color")
    assert live == pytest.approx({residue: residue.phisical_sidechain_chance for residue in before}, abs=0.01)
    assert cx.drawn("markers")["balls"].positions.array() == pytest.approx(markers, abs=0.01)


def test_mistakes_come_first_in_the_log_and_in_next(cx, toxin):
    flip(cx, "D", 65)
    cx.said()
    (result,) = cx("phisical color mode mistakes")
    first = str(result.label(result.mistakes[0]))
    said = cx.said()
    assert said.index("named mistake") < said.index(first) < said.index("expected if sound")
    assert [label for _, label in cx("key").rgbas_and_labels][-1] == "100%"
    cx("phisical next only mistakes")
    assert f"1 of {result.named[result.worklist].sum()} (mistakes): 1tii.pdb #1 {first}" in cx.said()


@pytest.mark.parametrize("reopened", [False, True])
def test_a_click_on_a_marker_picks_its_own_residue(cx, toxin, tmp_path, reopened):
    flip(cx, "D", 65)
    cx("turn x 40 models #1; move y 7 models #1; hide; ~cartoon; phisical color")
    beads = cx.balls(MARKER_COLOR)[:, :3]
    owners = [str(residue) for residue in cx.atoms("phisical_borderline & @CA").residues]
    halo = cx.atoms("/D:64@C | /D:65@N").coords.mean(axis=0)
    if reopened:
        cx(f'save "{tmp_path / "a.cxs"}" ; open "{tmp_path / "a.cxs"}"')
    place = cx.atoms("#1").unique_structures[0].scene_position
    cx.session.models.list(model_id=(1,))[0].update_graphics_if_needed()
    directions = [each / np.linalg.norm(each) for each in np.random.default_rng(0).normal(size=(len(beads), 3))]
    clear = np.linalg.norm(beads[:, None] - cx.drawn("markers")["balls"].positions.array()[:, :, 3], axis=2) < 4.7
    alone = np.flatnonzero(clear.sum(axis=1) == 1)
    assert len(alone) > 20
    assert [str(pick(cx, place * beads[i], directions[i]).residue) for i in alone] == [owners[i] for i in alone]
    cx("show; style stick")
    cx.session.models.list(model_id=(1,))[0].update_graphics_if_needed()
    picked = [pick(cx, place * halo + 0.39 * each, each) for each in directions]
    assert [(each.residue.chain_id, each.residue.number) for each in picked].count(("D", 65)) >= len(picked) - 3
    assert any(hasattr(each, "atom") or hasattr(each, "bond") for each in picked)  # its own stay within reach


def test_a_click_on_the_likely_carbonyl_picks_its_peptide(cx, toxin):
    flip(cx, "D", 65)
    cx("hide; ~cartoon; phisical color /D:65; phisical inspect /D:66; hide")  # the halo has shrunk
    toxin.update_graphics_if_needed()
    stick = cx.drawn("markers")["sticks"].positions[0]
    across = stick.axes()[0] / np.linalg.norm(stick.axes()[0])
    assert str(pick(cx, stick.origin(), across).residue).endswith(" 65")


def test_a_large_structures_colours_are_drawn_before_its_chances_are_worked_out(cx, toxin, structure, monkeypatch):
    seen = []

    def draw_now():
        cx.frame()  # which must not set live scoring off, in the middle of the command
        seen.append((cx.painted("/D:1-98"), hasattr(toxin.residues[5], "phisical_peptide_chance")))

    cx(f"phisical color {structure.atomspec}; phisical live")
    monkeypatch.setattr(cx.viewer, "draw_now", draw_now)
    cx("torsion /D:8@N,CA,C,O 0; phisical color; phisical color query joint")
    ((colours, has_chance),) = seen
    assert (None in colours, has_chance) == (False, False)
