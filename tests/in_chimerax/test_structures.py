"""Structures that are split, copied, moved under another model, reopened or only previewed."""

from pathlib import Path

import numpy as np
import pytest

from support.peptides import change, flawed, write

# `flawed()`, coloured as by OWN_COLORS and then by `phisical color :5-15 query sidechain` of each release.
# That of 2.0.0 also has `step 15`, a mark on Met 13, and a close-up of Leu 11 with a preview.
OLD_SESSIONS = {release: Path(__file__).with_name("data") / f"saved-by-{release}.cxs" for release in ("1.0.0", "2.0.0")}
OWN_COLORS = "color #1 #102030; color :11-14 #405060; color @N #708090 target a"


def colours(cx, spec):
    """Whatever order the atoms are in."""
    atoms = cx.atoms(spec)
    columns = atoms.coords.round(3), atoms.colors, atoms.residues.ribbon_colors
    return sorted(np.hstack(columns).tolist())


@pytest.mark.parametrize(
    "since",
    [
        "split #1 atoms :1-12",
        "split #1 atoms @CA",
        "split #1 atoms :1-12; split #1.1 atoms :3",
        "rename #1 id #4; split #4 atoms :1-12",
        "combine #1 close true",
        "combine #1; close #1; phisical clear; undo",
        "combine #1 modelId 5; close #1; split #5 atoms :1-12",
    ],
)
def test_clear_gives_the_users_colours_back_after(cx, structure, since):
    cx(OWN_COLORS)
    before = colours(cx, "protein")
    cx(f"phisical color; {since}; phisical clear")
    assert colours(cx, "@*") == before


@pytest.mark.parametrize("since", ["split #1,2 atoms :1-12", "combine #1,2 close true"])
def test_superposed_structures_each_get_their_own_colours_back(cx, structure, model_file, since):
    cx(f'open "{model_file}"')
    cx(f"{OWN_COLORS}; color #2 red")
    before = colours(cx, "@*")
    cx(f"phisical color; {since}; phisical clear")
    assert colours(cx, "@*") == before


def test_the_parts_of_a_split_carry_on_live(cx, tmp_path):
    cx(f'open "{write(tmp_path / "a.pdb", change(flawed(), lambda atom: atom.number == 4, number=3, icode="A"))}"')
    cx("rainbow")
    before = colours(cx, "@*")
    cx("phisical live; split #1 atoms :1-8")
    xyz = cx.atoms(":14").coords
    cx("torsion :14@N,CA,CB,CG 0")
    assert cx.numbers("phisical_outlier") == [11, 13, 14]
    cx.atoms(":14").coords = xyz
    cx("phisical clear")
    assert colours(cx, "@*") == before


@pytest.mark.parametrize("since", ["select clear", "split #1 atoms :1-12", "phisical suggest :11 apply 1; undo"])
@pytest.mark.parametrize("release", OLD_SESSIONS)
def test_a_session_of_an_earlier_release_clears(cx, structure, release, since):
    cx(OWN_COLORS)
    before = colours(cx, "@*")
    cx(f'open "{OLD_SESSIONS[release]}"')
    assert (cx.painted(":11"), cx.numbers("phisical_outlier")) == ({"outlier"}, [11])
    cx(f"{since}; phisical clear")
    assert colours(cx, "@*") == before
    assert not [model for model in cx.session.models if "PhiSiCal" in model.name or model.name == "Color key"]


@pytest.mark.parametrize("release", OLD_SESSIONS)
def test_a_session_of_an_earlier_release_carries_on_in_its_query_and_scope(cx, release):
    cx(f'open "{OLD_SESSIONS[release]}"')
    cx("phisical live; torsion :14@N,CA,CB,CG 0; torsion :2@N,CA,CB,CG 0")
    assert [cx.painted(f":{number}") for number in (14, 13, 2)] == [{"outlier"}, {"favored"}, {None}]


def test_a_session_of_release_2_keeps_its_settings_and_marks(cx):
    cx(f'open "{OLD_SESSIONS["2.0.0"]}" ; phisical marks')
    assert "MET A 13: holds. clear density; 2 Å <map>" in cx.said()
    cx("phisical next")
    assert cx.in_focus() == [11]
    assert "balls" in cx.drawn("markers")
    (tracked,) = cx.viewer.workspace.tracked
    summary = tracked.result.summary()
    assert (summary["query"], summary["step"], summary["left_out"]) == ("chi1,chi2,chi3,chi4|phi,psi", 15, 10)
    cx("phisical next only reviewed")
    assert "MET A 13" in cx.said()


@pytest.mark.parametrize("since", ["select clear", "phisical next", "phisical suggest :14 preview 1"])
def test_nothing_is_left_of_the_close_up_in_a_session_of_release_2(cx, structure, since):
    def display():
        atoms, planes = cx.atoms("@*"), cx.session.main_view.clip_planes.planes()
        columns = atoms.displays, atoms.draw_modes, atoms.residues.ribbon_displays, atoms.intra_bonds.radii
        return [column.tolist() for column in columns], len(planes), [model.name for model in cx.session.models]

    before = display()
    cx(f'open "{OLD_SESSIONS["2.0.0"]}"')
    assert cx.in_focus() == [11]
    cx(f"{since}; phisical clear")
    assert display() == before


def test_a_structure_that_is_added_again_under_another_model_carries_on(cx, model_file):
    from chimerax.core.models import Model

    (structure,) = cx(f'open "{model_file}" autoStyle false')
    cx(OWN_COLORS)
    before, xyz = colours(cx, "@*"), structure.atoms.coords
    cx("phisical live; phisical suggest :11 apply 1; phisical suggest :11 preview 2")
    cx.session.models.remove([structure])
    cx.frame()
    manager = Model("manager", cx.session)
    manager.add([structure])
    cx.session.models.add([manager])
    assert [model.name for model in structure.child_models()] == ["PhiSiCal markers"]
    assert cx.numbers("phisical_outlier") == [13]
    cx("phisical undo")
    assert (cx.numbers("phisical_outlier"), structure.atoms.coords.tolist()) == ([11, 13], xyz.tolist())
    cx("torsion :14@N,CA,CB,CG 0")
    assert cx.numbers("phisical_outlier") == [11, 13, 14]
    structure.atoms.coords = xyz
    cx("phisical clear")
    assert (colours(cx, "@*"), structure.child_models(), cx.numbers("phisical_outlier")) == (before, [], [])


@pytest.mark.parametrize("spec", ["", "#1"])
def test_the_previews_of_swapaa_are_not_scored(cx, structure, spec):
    from chimerax.swap_res.cmd import rotamers

    (manager,) = rotamers(cx.session, cx.atoms(":11").unique_residues, "LEU", log=False)
    assert len(cx.atoms("#1").unique_structures) > 3
    assert [len(result) for result in cx(f"phisical color {spec}")] == [21]
    manager.destroy()


def test_the_key_leaves_the_next_model_number_free(cx, structure, model_file):
    cx("phisical color")
    assert "Color key" in [model.name for model in cx.session.models]
    assert cx(f'open "{model_file}"')[0].id == (2,)


def test_many_structures_get_a_line_each_with_a_link(cx, model_file):
    for _ in range(11):
        cx(f'open "{model_file}"')
    cx.session.models[0].name = "<i>one"
    cx("phisical color")
    (table,) = (message for _, message in cx.log if "PhiSiCal" in message)
    assert table.count("cxcmd:phisical inspect #") == 11
    assert "&lt;i&gt;one #1" in table
    assert cx.numbers("#11 & phisical_outlier") == cx.numbers("#1 & phisical_outlier") != []
