"""Live scoring and suggestions."""

from support.peptides import change, peptide, with_conformers, write

SPOILT = peptide(angles={2: {"chi1": 0, "chi2": 120}})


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


def test_unloading_the_bundle_leaves_no_handler_and_no_undo_step(cx, structure):
    info = cx.session.toolshed.find_bundle("ChimeraX-PhiSiCal", cx.session.logger)
    cx("phisical color; phisical live; phisical next; phisical suggest apply 1")
    assert cx.handlers() > 2
    info.finish(cx.session)
    try:
        assert (cx.handlers(), cx.session.undo.undo_stack) == (0, [])
        cx("torsion :14@N,CA,CB,CG 0; select :3")
        assert cx.painted(":14") == {"favored"}
    finally:
        info.initialize(cx.session)
    cx("phisical clear")
    assert cx.painted("#1") == {None}
