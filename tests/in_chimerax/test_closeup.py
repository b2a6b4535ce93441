"""Going to a residue shows its fault, and all that it changed is given back."""

import numpy as np
import pytest

from phisical_core.palette import ELEMENT_COLORS, HALO_COLOR, HALO_RADIUS, rgba

from support.amides import with_hydrogens
from support.peptides import change, peptide, with_conformers, write


def display(cx):
    (structure,) = cx.atoms("#1").unique_structures
    atoms, bonds = structure.atoms, structure.bonds
    columns = atoms.displays, atoms.draw_modes, bonds.displays, bonds.radii, structure.residues.ribbon_displays
    return [each.tolist() for each in columns], [model.display for model in structure.all_models()]


def planes(cx):
    """How far each is behind the centre of rotation."""
    view = cx.session.main_view
    forward = view.camera.view_direction()
    return {each.name: (each.plane_point - view.center_of_rotation) @ forward for each in view.clip_planes.planes()}


@pytest.fixture(autouse=True)
def unclipped(cx):
    cx("clip off")


@pytest.mark.parametrize("camera", ["MonoCamera", "OrthographicCamera"])
def test_a_peptide_is_shown_face_on_with_nothing_in_front(cx, structure, monkeypatch, camera):
    from chimerax import graphics

    monkeypatch.setattr(cx.session.main_view, "camera", getattr(graphics, camera)())
    cx("cartoon; hide; turn y 70 models #1; move x 30 models #1; phisical color")
    cx("phisical suggest :13 part peptide preview 1")
    plane = cx.atoms(":12@CA,C,O | :13@N,CA")
    assert plane.visibles.all()
    seen = cx.session.main_view.camera.position.inverse() * plane.scene_coords
    assert np.ptp(seen[:, 2]) < 0.5
    assert np.abs(seen[[1, 3], :2].mean(axis=0)).max() < 0.01
    ghost = structure.scene_position * cx.drawn("suggestion")["balls"].positions.array()[:, :, 3]
    for each in cx.session.main_view.clip_planes.planes():  # as tight as the peptide and its ghost allow
        own, ghostly = (((xyz - each.plane_point) @ each.normal).min() for xyz in (plane.scene_coords, ghost))
        assert (own > 1, own < 5.1 or ghostly < 1.01) == (True, True)
    assert sorted(set(cx.atoms(":11").intra_bonds.radii.round(2).tolist())) < [0.1]
    caps = cx.drawn("close-up")["balls"]
    oxygens = caps.positions.array()[(caps.colors == rgba(ELEMENT_COLORS[8])).all(axis=1), :, 3]
    assert np.linalg.norm(oxygens - plane[2].coord, axis=1).min() < 1e-3
    assert cx.balls(HALO_COLOR)[:, 3].min() < HALO_RADIUS / 3


@pytest.mark.parametrize("between", ["phisical next", "save {0} ; open {0}", "zoom 1.5; turn x 30"])
def test_clear_gives_back_the_display_and_the_clipping(cx, structure, tmp_path, between):
    cx("cartoon; hide :1-11; style :12-14 sphere; size :13 stickRadius 0.3; hide :14 bonds; surface :9-15")
    cx("view; cofr 1,2,3; clip near -9 far 7 position cofr; hide #1 models")
    before, clipping = display(cx), planes(cx)
    cx("phisical color; phisical inspect :13")
    assert (structure.visible, [each.display for each in structure.surfaces()]) == (True, [False])
    assert planes(cx) != pytest.approx(clipping)
    cx(between.format(f'"{tmp_path / "a.cxs"}"'))
    cx("phisical clear")
    assert display(cx) == before
    assert planes(cx) == pytest.approx(clipping, abs=1e-3)
    assert cx.session.main_view.center_of_rotation_method == "fixed"


@pytest.mark.parametrize(("then", "left"), [("close", []), ("clip off; clip near -3; phisical clear", ["near"])])
def test_only_our_own_clipping_is_taken_away(cx, structure, then, left):
    cx("phisical next")
    cx(then)
    assert list(planes(cx)) == left


def test_the_next_step_gives_back_the_last(cx, toxin):
    cx("phisical inspect /E:30")
    once = display(cx)
    cx("phisical inspect /A:60; phisical inspect /E:31; phisical inspect /E:30")
    assert display(cx) == once


def test_a_ghost_is_on_screen_and_in_the_slab(cx, toxin):
    cx("windowsize 400 300")
    camera = cx.session.main_view.camera
    for residue in cx.atoms("/D:phe,leu,tyr").unique_residues[:4]:
        for number in range(1, 1 + len(cx(f"phisical suggest /D:{residue.number}")[:3])):
            cx(f"phisical suggest /D:{residue.number} preview {number}")
            joints = cx.drawn("suggestion")["balls"].positions.array()[:, :, 3]
            x, y, z = (camera.position.inverse() * joints).T
            assert (np.maximum(np.abs(x) / 400, np.abs(y) / 300) * 400 / -z).max() < np.tan(np.radians(15))
            for plane in cx.session.main_view.clip_planes.planes():
                assert ((joints - plane.plane_point) @ plane.normal).min() > 0.5


def test_a_hidden_conformer_is_shown_while_it_is_in_focus(cx, tmp_path):
    atoms = with_conformers(peptide(), peptide(angles={2: {"chi1": 0, "chi2": 120}}))
    cx(f'open "{write(tmp_path / "a.pdb", atoms)}"')
    gamma = cx.atoms(":2@CG")[0]
    cx("hide; phisical live; phisical next")
    assert (gamma.alt_loc, cx.painted(":2@CG"), cx.in_focus()) == ("B", {"outlier"}, [2])
    cx("phisical inspect :5")
    assert gamma.alt_loc == "A"


def joints(cx):
    balls = cx.drawn("close-up").get("balls")
    return balls.positions.array()[:, :, 3] if balls else np.empty((0, 3))


def is_drawn(cx, point):
    return np.linalg.norm(joints(cx) - point, axis=1).min(initial=9) < 1e-3


def labels(cx):
    return [label.text for label in cx.drawn("close-up")["labels"].labels()]


def test_it_keeps_to_its_atoms_with_live_off(cx, structure):
    cx("phisical color; phisical inspect :12")
    tip = cx.atoms(":12@NZ")[0]
    before = tip.coord
    assert (is_drawn(cx, before), labels(cx)[0]) == (True, "LYS A 12: allowed")
    cx("torsion :12@N,CA,CB,CG 180")
    assert (is_drawn(cx, before), is_drawn(cx, tip.coord), labels(cx)[0]) == (False, True, "LYS A 12")
    cx("hide :12@NZ")
    assert (is_drawn(cx, tip.coord), is_drawn(cx, cx.atoms(":12@CE")[0].coord)) == (False, True)
    for command, is_there in (("hide", False), ("show", True), ("delete :11", False)):
        cx(command)
        assert bool(len(joints(cx))) == is_there


def test_hydrogens_and_the_other_members_of_an_ensemble_are_hidden_meanwhile(cx, tmp_path):
    member = with_hydrogens(peptide("ALA ASN LEU ALA", {3: {"chi1": 0}}), 2, "HD21", "HD22")
    models = [atom for model in (1, 2, 3, 4) for atom in change(member, model=model)]
    cx(f'open "{write(tmp_path / "a.pdb", models)}"')
    cx("show; hide #1.4 models; phisical color")

    def shown():
        return [each.id[-1] for each in cx.atoms("#1").unique_structures if each.visible]

    cx("phisical inspect #1.2:2")
    assert (shown(), cx.atoms("#1.2@HD21,HD22").displays.any()) == ([2], False)
    visited = set()
    for _ in range(6):
        cx("phisical next")
        visited.add(*shown())
    assert visited == {1, 2, 3}
    cx(f'save "{tmp_path / "a.cxs"}" ; open "{tmp_path / "a.cxs"}" ; phisical clear')
    assert (sorted(shown()), cx.atoms("#1").displays.all()) == ([1, 2, 3], True)
    cx("phisical inspect #1.2:2; close #1.2")
    assert sorted(shown()) == [1, 3]


def test_a_restored_session_has_its_close_up_in_the_same_view(cx, structure, tmp_path):
    cx("phisical color; phisical inspect :11; turn y 30")
    before, camera, said = joints(cx), cx.session.main_view.camera.position.matrix, labels(cx)
    cx(f'save "{tmp_path / "a.cxs"}" ; close session; open "{tmp_path / "a.cxs"}"')
    assert (joints(cx) == pytest.approx(before), labels(cx), bool(cx.drawn("suggestion"))) == (True, said, True)
    assert cx.session.main_view.camera.position.matrix == pytest.approx(camera)
    cx("phisical mark")
    assert "LEU A 11 of" in cx.said()


def test_a_ghost_for_a_click_on_the_ribbon_comes_with_its_side_chain(cx, structure, open_panel):
    cx("cartoon; hide; phisical color")
    open_panel()
    camera = cx.session.main_view.camera.position
    cx("select :11")
    cx.session.ui.application.processEvents()
    assert (bool(cx.drawn("suggestion")), cx.in_focus(), cx.session.main_view.camera.position) == (True, [11], camera)


def test_the_key_has_a_title_that_goes_with_it(cx, structure, model_file):
    from chimerax.label.label2d import all_labels

    def titles():
        return [label.text for label in all_labels(cx.session)]

    cx("phisical color")
    assert titles() == ["Conformation: limits −4 and 0 bits"]
    assert cx(f'open "{model_file}"')[0].id == (2,)
    cx("phisical color mode compression; key pos 0.1,0.5")
    assert (titles(), all_labels(cx.session)[0].xpos) == (["Compression, bits"], 0.1)
    cx("key delete")
    assert titles() == []
    cx("phisical color; 2dlabels text mine; phisical clear")
    assert titles() == ["mine"]
    cx("2dlabels delete")
