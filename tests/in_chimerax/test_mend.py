"""One answer wherever a list of repairs is shown; and mending a whole model, with its review."""

import re
from contextlib import suppress

import numpy as np
import pytest

from phisical_core.kinds import nqh
from phisical_core.palette import FORMER_COLOR, GHOST_COLOR, MISTAKE_COLOR, rgba
from phisical_core.wording import chance_text

from .test_mistakes import flip
from .test_panel import cells, wait
from support import tutorial
from support.places import shared


@pytest.fixture
def spoilt(cx, toxin):
    """Two flipped peptides, whose repairs overlap."""
    cx("delete ~/D:50-85")
    true = cx.atoms(":65,68@O").coords
    for number in (66, 69):
        flip(cx, "D", number)
    return lambda: (np.linalg.norm(cx.atoms(":65,68@O").coords - true, axis=1) < 1).tolist()


def ghost(cx, color):
    balls = cx.drawn("suggestion").get("balls")
    return balls.positions.array()[(balls.colors == rgba(color)).all(axis=1), :, 3] if balls else np.empty((0, 3))


def test_next_shows_the_offered_ghost_and_no_marker_beside_it(cx, spoilt):
    cx("phisical color; phisical inspect :75")
    marked = len(cx.balls(MISTAKE_COLOR))
    cx("phisical inspect :66")
    assert (len(cx.balls(MISTAKE_COLOR)), len(ghost(cx, GHOST_COLOR)) > 0) == (marked - 1, True)
    cx("phisical inspect :75")
    assert len(cx.balls(MISTAKE_COLOR)) == marked
    cx("phisical mark :66; phisical inspect :66")
    assert len(ghost(cx, GHOST_COLOR)) == 0
    cx("phisical suggest")
    assert "Nothing is offered: it is marked" in cx.said()


def test_the_list_gives_every_number_and_is_worked_out_once(cx, toxin, open_panel, monkeypatch):
    from chimerax.phisical.phisical_core.result import advice

    cx("delete ~/A; phisical color")
    panel, calls, work_out = open_panel(), [], advice._answer
    panel.resize(400, 1200)
    monkeypatch.setattr(advice, "_answer", lambda *given: calls.append((given[1], *given[2])) or work_out(*given))
    differs = False
    for _ in range(7):
        cx.said()
        panel.next.click()
        wait(cx)
        _, result, row = cx.viewer.inspector.current
        part, label = panel.suggestions.part, str(result.label(row))
        repairs = result.repairs(row, part)
        shown = chance_text(repairs.wrong)
        differs |= shown != chance_text(result.chances[part][row])
        assert repairs.sentence in cx.said()
        title = re.escape(nqh.KIND.subject) if part == "nqh" else part
        named = result.answered(row)["mistakes"]
        if part in named:
            assert f"{named[part]} {shown}" in panel.heading.text()
        elif not named:
            assert re.search(rf"{title}.*?(\d+%)", panel.explanation.scores.text())[1] == shown.lstrip("<")
        assert int(cells(panel, "Wrong")[cells(panel, "Residue").index(label)].strip("<%")) >= int(shown.strip("<%"))
        assert panel.apply.isEnabled() == bool(repairs.offered) == bool(len(ghost(cx, GHOST_COLOR)))
        assert panel.advice.height() >= panel.advice.heightForWidth(panel.advice.width())
    assert (differs, len(calls)) == (True, len(set(calls)))


def answer_with(cx, number, part, **changes):
    """Stand an answer in for the list's own, so that the case does not hang on its weights."""
    from dataclasses import replace

    cx(f"phisical color; select :{number}; phisical suggest part {part}")
    _, result, row = cx.viewer.inspector.current
    repairs = result.repairs(row, part)
    result.findings.answers[part, row] = replace(repairs, **{name: make(repairs) for name, make in changes.items()})


def test_a_cleared_suspect_is_called_that(cx, spoilt, open_panel):
    from dataclasses import replace

    said = "A closer look clears the peptide before it"
    changes = {"present": lambda old: replace(old.present, chance=0.795), "offered": lambda _: None}
    answer_with(cx, 66, "peptide", sentence=lambda _: said, **changes)
    panel = open_panel()
    wait(cx)
    assert ("cleared" in panel.heading.text(), "flipped" in panel.heading.text() + panel.why.text()) == (True, False)
    assert (said in panel.why.text(), ">20%<" in panel.explanation.scores.text()) == (True, True)
    assert panel.plots.area.plots[0].title.get_text().startswith("C=O: 20%")
    assert "cleared" in cells(panel, "Verdict")


def test_a_stretch_that_needs_rebuilding_is_one_stop(cx, spoilt):
    def stops():
        seen = set()
        for _ in range(8):
            cx("phisical next only mistakes")
            seen.add(cx.viewer.inspector.current.result.label(cx.viewer.inspector.current.row).number)
        return seen & {66, 69}

    assert stops() == {66, 69}
    answer_with(cx, 66, "peptide", stretch=lambda _: tuple(range(15, 21)))
    cx("phisical inspect :66")
    assert stops() == {66}


def test_a_harmful_row_says_so_and_can_be_applied(cx, structure, open_panel):
    listed = cx("phisical suggest :6 part peptide")
    ((line, make_cis),) = (each for each in enumerate(listed, 1) if each[1].name == "make cis")
    assert make_cis.harm.startswith("would ")
    assert make_cis.harm in cx.said()
    panel = open_panel()
    wait(cx)
    panel.suggestions.parts["peptide"].click()
    panel.suggestions.table.selectRow(line)
    wait(cx)
    assert f"Beware: it {make_cis.harm}" in panel.advice.text()
    panel.apply.click()
    assert abs(structure.residues[5].omega) < 30


def test_now_tidies_what_is_built(cx, structure):
    from chimerax.core.errors import UserError

    with pytest.raises(UserError, match="nothing to gain from tidying"):
        cx("phisical suggest :3 apply now")
    cx("torsion :2@CD,NE,CZ,NH1 40; phisical color")
    before = structure.atoms.coords
    cx("phisical suggest :2 preview now")
    assert (len(ghost(cx, GHOST_COLOR)) > 0, np.array_equal(structure.atoms.coords, before)) == (True, True)
    assert cx.painted(":2") == {"outlier"}
    cx("phisical suggest :2 apply now")
    assert cx.painted(":2") == {"favored"}


def test_mend_is_one_step_and_next_goes_through_its_list(cx, toxin, spoilt):
    from chimerax.core.errors import UserError

    before, oxygens = toxin.atoms.coords, cx.atoms(":65,68@O").coords
    changes = cx("phisical mend")
    after = toxin.atoms.coords
    assert (spoilt(), cx.session.undo.undo_stack[-1].name) == ([True, True], "phisical mend")
    cx("undo")
    assert np.array_equal(toxin.atoms.coords, before)
    cx("redo; phisical next only changes")
    assert np.array_equal(toxin.atoms.coords, after)
    for change in changes:
        assert re.search(
            rf"{'Change' if change['change'] == 'made' else 'Declined'} \d+ of .* D {change['number']}:", cx.said()
        )
        if change is changes[0]:
            assert np.linalg.norm(ghost(cx, FORMER_COLOR)[:, None] - oxygens, axis=2).min() < 0.1
        with suppress(UserError):  # after the last, no problem may be left
            cx("phisical next")
    assert ("the last entry" in cx.said(), cx.viewer.inspector.filter.name) == (True, "all residues")


def test_a_cis_peptide_is_taken_back_from_under_its_side_chain_with_no_centre_inverted(cx):
    cx(f'open "{shared("crystals/3io0/model.pdb.gz")}" logInfo false')
    (residue,) = cx.atoms("/A:84").unique_residues
    built = residue.chi1
    assert [change["part"] for change in cx("phisical mend /A:84")] == ["peptide", "sidechain"]
    mended = residue.chi1
    assert abs(residue.omega) > 150
    for change, chi1 in ((1, mended), (2, built)):
        cx(f"phisical undo change {change}")
        assert (abs(residue.omega) < 90, abs((residue.chi1 - chi1 + 180) % 360 - 180) < 40) == (True, True)
        assert not any(cx.viewer.workspace.tracked[0].result.columns(["inverted"])["inverted"])


def test_a_change_is_taken_back_from_under_a_later_one_and_one_undo_takes_the_rest(cx, toxin, spoilt):
    from chimerax.core.errors import UserError

    before = toxin.atoms.coords
    first = cx("phisical mend")[0]["number"]
    cx("phisical undo change 1")
    assert "by refining it into its old place" in cx.said()
    assert spoilt() == [first != 66, first != 69]
    lengths = cx.atoms(":63-72@N,CA,C,O").intra_bonds.lengths
    assert 1.18 < lengths.min() < lengths.max() < 1.58
    with pytest.raises(UserError, match="taken back already"):
        cx("phisical undo change 1")
    partly = toxin.atoms.coords
    for command, expected in (("undo", before), ("redo", partly)):
        cx(command)
        assert np.array_equal(toxin.atoms.coords, expected)


def test_the_tutorial_mends_its_planted_mistakes(cx, program, tmp_path, monkeypatch):
    if not (deposited := list(program.parents[1].glob("lib/*/site-packages/pymol*/**/1hpv.pdb"))):
        pytest.skip("needs the structures that PyMOL ships")
    tutorial.make_files(tmp_path, program.with_name("python"))
    monkeypatch.chdir(tmp_path)
    for line in tutorial.steps("chimerax"):
        cx(line)
    tutorial.assert_mended(tmp_path, deposited[0])
    assert "rebuild this turn" in (tmp_path / "report.html").read_text("utf-8")
