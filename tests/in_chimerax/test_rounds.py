"""Marks, comparing two rounds, and ensembles."""

import json

import pytest

import phisical_core as pc
from phisical_core.palette import HALO_COLOR, SHADES, shades

from support.peptides import at, change, peptide, without, write
from support.rounds import ECLIPSED, MARKS_OF_2_0_0, chain, disguised, oligomer


def opened(cx, path, atoms, options=""):
    return cx(f'open "{write(path, atoms)}" {options}')[0]


def visits(cx, command="phisical next"):
    """The residue numbers of one full circle."""
    found = []
    while True:
        cx(command)
        _, result, row = cx.viewer.inspector.current
        if result.label(row).number in found:
            return found
        found.append(result.label(row).number)


def test_a_mark_outlasts_clear_sessions_and_rounds_until_it_lapses(cx, tmp_path):
    opened(cx, tmp_path / "a.pdb", chain(leucine=ECLIPSED))
    cx("phisical color")
    halos = len(cx.balls(HALO_COLOR))
    assert 11 in visits(cx)
    cx('phisical mark :11 comment "clear density"')
    assert (cx.painted(":11"), len(cx.balls(HALO_COLOR)), 11 in visits(cx)) == ({"outlier"}, halos - 1, False)
    cx(f'phisical clear; close; save "{tmp_path / "a.cxs"}" ; phisical marks saveFile "{tmp_path / "marks.json"}"')
    cx("close session; phisical marks")
    assert "has 0 marks" in cx.said()

    for bring in (f'open "{tmp_path / "a.cxs"}"', f'close; phisical marks clear true load "{tmp_path / "marks.json"}"'):
        cx(bring)
        opened(cx, tmp_path / "b.pdb", disguised(chain(leucine=ECLIPSED)))
        cx("phisical color; phisical marks")
        assert "LEU B 111: holds. clear density" in cx.said()
    assert visits(cx, "phisical next only reviewed") == [111]
    cx("torsion :111@N,CA,CB,CG 120; phisical marks")
    assert "LEU B 111: lapsed" in cx.said()
    cx("phisical mark :111 remove true; phisical marks")
    assert "has 0 marks" in cx.said()


@pytest.mark.parametrize("comment", ["", "remove", "<b>χ1</b>; close", "a\" b' ; close ; \\n \\", "a\nb", "$1 #1"])
def test_the_panels_comment_stays_text(cx, structure, comment):
    cx("phisical inspect :11")
    cx.viewer.run("mark", comment=comment, remove=False)
    cx("phisical marks")
    assert not any("<b>χ1" in message for _, message in cx.log if "Executing" not in message)
    assert (structure.deleted, [mark.comment for mark in cx.viewer.workspace.context.marks]) == (False, [comment])
    cx.viewer.run("suggest", preview=1, part="peptide")
    assert cx.drawn("suggestion")


def test_a_comparison_warns_that_the_earlier_round_has_been_repaired(cx, tmp_path):
    opened(cx, tmp_path / "round1.pdb", chain(leucine=ECLIPSED))
    opened(cx, tmp_path / "round2.pdb", chain())
    cx("phisical suggest #1:11 apply 1; phisical compare #1 #2")
    assert "round1.pdb #1 has your repairs in it" in cx.said()
    cx("phisical undo; phisical compare #1 #2")
    assert "your repairs" not in cx.said()


def test_previous_goes_back_to_what_was_just_marked(cx, structure):
    first, second, *_ = visits(cx)
    cx("phisical mark; phisical next; phisical previous")
    _, result, row = cx.viewer.inspector.current
    assert (result.label(row).number, result.reviewed[row]) == (first, True)
    assert ((left := visits(cx))[0], first in left) == (second, False)


def test_saving_a_model_tells_of_marks_that_are_not_saved(cx, structure, tmp_path):
    told = []
    for command in ("marks", "mark :11", f'marks saveFile "{tmp_path / "m.json"}"', "mark :13"):
        cx(f"phisical {command}")
        cx(f'phisical save "{tmp_path / "out.pdb"}"')
        told.append("marks are not saved" in cx.said())
    assert told == [False, True, False, True]


def test_comparing_two_rounds(cx, tmp_path):
    from chimerax.core.errors import UserError

    opened(cx, tmp_path / "new.pdb", disguised(chain(n14={"chi1": 0})))
    opened(cx, tmp_path / "old.pdb", chain(leucine=ECLIPSED))
    cx(f'phisical color #2; phisical compare #2 #1 saveFile "{tmp_path / "a.json"}"')
    changes = {row["number"]: row["change"] for row in json.loads((tmp_path / "a.json").read_text())["residues"]}
    assert (changes[111], changes[114]) == ("fixed", "new")
    assert sorted(visits(cx)) == sorted(number for number, change in changes.items() if change == "new")
    assert "old.pdb #2 is now hidden" in cx.said()
    assert 11 not in visits(cx, "phisical next only all")
    assert 11 in visits(cx, "show #2 models; phisical next")
    cx("hide; phisical compare #1 #2; phisical next")
    assert cx.in_focus() == [11]
    for arguments, words in (
        ("#1 #1", "both"),
        ("#1 #7", "not an open structure"),
        ("#1,2 #2", "one structure"),
        ("", "before"),
    ):
        with pytest.raises(UserError, match=words):
            cx(f"phisical compare {arguments}")
    cx("close #2")
    assert 114 in visits(cx)


@pytest.mark.parametrize("options", ["coordsets true", ""])
def test_an_ensemble_is_coloured_by_the_share_of_its_frames(cx, tmp_path, options):
    spoilt = [(2, 4), (2,), (2,), ()]
    models = [peptide("LEU " * 6, dict.fromkeys(each, ECLIPSED)) for each in spoilt]
    if not options:  # submodels need not have the same atoms
        models[3] = without(models[3], at(6, "CD1"))
    atoms = [atom for number, each in enumerate(models, 1) for atom in change(each, model=number)]
    opened(cx, tmp_path / "a.pdb", atoms, options)
    cx("phisical color mode ensemble")
    assert "share of frames LEU A 2 75% LEU A 4 25%" in cx.said()
    for number, share in ((2, 0.75), (4, 0.25), (3, 0.0)):
        assert (cx.atoms(f":{number}").colors[:, :3] == SHADES[shades(share, "ensemble")]).all()
    cx("hide; phisical next; phisical next")
    assert ("2 of" in cx.said(), cx.in_focus()) == (True, [4])


def test_combining_sessions_keeps_the_marks_of_both(cx, structure, tmp_path):
    cx(f'phisical mark :11; save "{tmp_path / "a.cxs"}" ; phisical marks clear true; phisical mark :13')
    cx(f'open "{tmp_path / "a.cxs"}" combine true')
    assert sorted(mark.key.number for mark in cx.viewer.workspace.context.marks) == [11, 13]


def test_opening_a_session_keeps_the_unsaved_marks_and_saving_adds_to_a_file(cx, structure, tmp_path):
    none, one, path = (tmp_path / name for name in ("none.cxs", "one.cxs", "marks.json"))
    cx(f'save "{none}" ; phisical mark :3; phisical marks saveFile "{path}" ; phisical marks clear true')
    cx(f'phisical mark :11; save "{one}" ; phisical marks clear true; phisical mark :13')
    cx(f'open "{one}" ; open "{none}" ; phisical marks saveFile "{path}"')
    assert sorted(mark.key.number for mark in pc.Marks.load(path)) == [3, 11, 13]
    cx(f'phisical mark :11,13 remove true; open "{one}" ; phisical marks saveFile "{path}"')
    assert [mark.key.number for mark in pc.Marks.load(path)] == [3]


def test_the_marks_in_a_session_of_release_2_open(cx, tmp_path):
    opened(cx, tmp_path / "a.pdb", oligomer("ABC"))
    cx.viewer.remember_marks(MARKS_OF_2_0_0.read_text("utf-8"))
    cx(f'save "{tmp_path / "a.cxs"}" ; close session; open "{tmp_path / "a.cxs"}" ; phisical marks')
    assert "LEU A 11: holds. clear density" in cx.said()
