"""Live scoring, suggestions and the panel."""

import time

import numpy as np
import pytest

from support.peptides import change, peptide, with_conformers, write

SPOILT = peptide(angles={2: {"chi1": 0, "chi2": 120}})


@pytest.fixture
def panel(structure, open_panel):
    return open_panel()


def settle(cx):
    for _ in range(8):
        time.sleep(0.03)
        cx.session.ui.application.processEvents()


def test_spoil_a_side_chain_see_it_repair_it_and_undo(cx, structure, panel):
    cx("phisical live on; select :14")
    cx("torsion :14@N,CA,CB,CG 0")
    assert (cx.painted(":14"), cx.numbers("phisical_outlier")) == ({"outlier"}, [11, 13, 14])
    assert "An eclipsed χ1" in panel.why.text()
    spoilt = structure.atoms.coords

    panel.tabs.setCurrentWidget(panel.suggestions)
    settle(cx)
    panel.suggestions.table.selectRow(1)
    assert [model.name for model in structure.child_models()][-1] == "PhiSiCal suggestion"
    assert np.array_equal(structure.atoms.coords, spoilt)
    panel.suggestions.apply.click()
    assert (cx.painted(":14"), cx.drawn("suggestion")) == ({"favored"}, {})
    panel.suggestions.undo.click()
    assert cx.painted(":14") == {"outlier"}
    assert np.array_equal(structure.atoms.coords, spoilt)
    assert any("suggest" in message and "apply" in message for _, message in cx.log)


def test_the_panel_follows_the_selection_and_fits_the_dock(cx, panel):
    cx("select :11@CB")
    settle(cx)
    assert "LEU A 11" in panel.heading.text()
    assert (panel.width(), panel.plots.area.plots[0].field.view.title) == (400, "sidechain")
    cx("select :1-5")
    assert "LEU A 11" in panel.heading.text()
    panel.next.click()
    panel.next.click()
    assert "2 of" in cx.log[-2][1] + cx.log[-1][1]
    panel.live.click()
    assert cx.painted(":11") == {"outlier"}
    cx("close")
    assert "Ctrl-click" in panel.heading.text()
    assert not panel.live.isChecked()


def test_live_follows_moved_coordinates_mutations_and_deletions(cx, structure):
    cx("phisical live")
    atoms = cx.atoms(":13-21")
    atoms.coords += (9, 0, 0)
    cx.frame()
    assert cx.painted(":13") == {"favored"}
    cx("swapaa :11 ser")
    assert cx.painted(":11") == {"favored"}
    cx("delete :4 & ~@CA")
    assert cx.painted(":4") == {"unscored"}
    cx("phisical live off; torsion :14@N,CA,CB,CG 0")
    assert cx.painted(":14") == {"favored"}
    cx("phisical clear")
    assert cx.painted("#1") == {None}


def test_live_scores_once_a_frame_and_not_for_colours_or_position(cx, structure):
    from chimerax.phisical.viewer import viewer_of

    cx("phisical live")
    calls = []
    listeners = viewer_of(cx.session).workspace.listeners
    listeners.append(lambda: calls.append(1))
    cx("color :2 red; move x 5 models #1")
    assert not calls
    cx("torsion :14@N,CA,CB,CG 0; torsion :12@N,CA,CB,CG 0")
    cx.frame()
    listeners.pop()
    assert len(calls) == 1


def test_live_follows_trajectory_frames(cx, tmp_path):
    cx(f'open "{write(tmp_path / "a.pdb", peptide() + change(SPOILT, model=2))}" coordsets true')
    cx("phisical live")
    for frame, category in ((2, "outlier"), (1, "favored")):
        cx(f"coordset #1 {frame}")
        assert cx.painted(":2") == {category}


def test_alternate_locations_are_followed_and_repaired_one_at_a_time(cx, tmp_path):
    (structure,) = cx(f'open "{write(tmp_path / "a.pdb", with_conformers(peptide(), SPOILT))}"')
    cx("phisical live")
    assert (cx.painted(":2@CG"), cx.painted(":2@CA")) == ({"favored"}, {"outlier"})
    gamma = cx.atoms(":2@CG")[0]
    first = gamma.coord
    structure.residues[1].set_alt_loc("B")
    cx.frame()
    assert cx.painted(":2@CG") == {"outlier"}
    cx("phisical suggest :2@CG apply 1")
    assert cx.painted(":2") == {"favored"}
    assert (gamma.alt_loc, list(gamma.get_alt_loc_coord("A"))) == ("B", list(first))
