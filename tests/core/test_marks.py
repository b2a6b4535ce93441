import json

import numpy as np
import pytest

import phisical_core as pc

from support.peptides import change, table, with_conformers, without
from support.rounds import ECLIPSED, chain, disguised, trimer


def marked(atoms, name="A", comment="in good density"):
    result = pc.check(table(atoms))
    return result.mark(result.find(name, 11), comment)


def reviewed(atoms, marks):
    return [(row["chain"], row["number"]) for row in pc.check(table(atoms), marks=marks).records() if row["reviewed"]]


def test_a_marked_residue_keeps_its_verdict():
    plain, result = pc.check(table(chain(leucine=ECLIPSED))), marked(chain(leucine=ECLIPSED))
    assert plain.records()[10]["category"] == "outlier"
    expected = plain.records()
    expected[10] |= {"reviewed": True, "comment": "in good density"}
    assert result.records() == expected
    assert result.unmark(10).records() == plain.records()
    assert result.mark(10).records() == expected


def test_marks_go_through_a_file(tmp_path):
    marks = marked(trimer(ECLIPSED, None, None), comment='it\'s "real"\nÅ').marks
    marks.save(tmp_path / "marks.json")
    assert pc.Marks.load(tmp_path / "marks.json") == pc.Marks.from_text(marks.to_text()) == marks
    (entry,) = json.loads(marks.to_text())["structures"][0]["marks"]
    assert (entry["chain"], entry["number"], entry["seen"][0]["chi1"]) == ("A", 11, pytest.approx(0, abs=0.2))
    assert reviewed(trimer(ECLIPSED, None, None), tmp_path / "marks.json") == [("A", 11)]


@pytest.mark.parametrize(("old", "new"), ["AB", "BC", "CA"])
def test_a_mark_follows_its_own_copy_through_a_disguise(old, new):
    atoms = trimer(ECLIPSED, ECLIPSED, ECLIPSED)
    assert reviewed(disguised(atoms), marked(atoms, old).marks) == [(new, 111)]


def test_a_mark_lapses_rather_than_go_to_a_copy_that_still_has_its_angles():
    marks = marked(trimer(ECLIPSED, ECLIPSED, ECLIPSED)).marks
    result = pc.check(table(disguised(trimer({"chi1": 39.5, "chi2": 0}, ECLIPSED, ECLIPSED))), marks=marks)
    assert not result.reviewed.any()
    assert result.records([result.find("B", 111)])[0]["note"] == "mark lapsed: chi1 has turned by 40 deg"
    assert not result.unmark().marks


def test_a_mark_outlasts_refinement_and_follows_live_edits():
    result = marked(chain(leucine=ECLIPSED))
    refined, rebuilt = (table(chain(leucine={"chi1": chi, "chi2": -6})).xyz for chi in (8, -60))
    assert result.moved(refined).reviewed[10]
    assert not result.moved(rebuilt).reviewed[10]
    assert result.moved(rebuilt).moved(refined).reviewed[10]


def test_the_names_of_equivalent_atoms_lapse_no_mark():
    result = pc.check(table(chain(n14={"chi2": 88})))
    assert reviewed(chain(n14={"chi2": -87}), result.mark(13).marks) == [("A", 14)]


def test_a_mutation_or_a_new_conformer_is_not_reviewed():
    marks = marked(chain(leucine=ECLIPSED)).marks
    mutant = change(chain(leucine=ECLIPSED), lambda atom: atom.number == 11, residue="PHE")
    assert pc.check(table(mutant), marks=marks).review.lapsed == {10: "its type has changed"}
    split = pc.check(table(with_conformers(chain(leucine=ECLIPSED), chain())), marks=marks)
    assert [(row["altloc"], row["reviewed"]) for row in split.records() if row["number"] == 11] == [
        ("A", True),
        ("B", False),
    ]


def test_a_mark_that_is_not_found_is_said_and_kept():
    marks = marked(chain(leucine=ECLIPSED)).marks
    result = pc.check(table(without(chain(), lambda atom: atom.number == 11)), marks=marks)
    assert list(map(str, result.review.lost)) == ["LEU A 11"]
    assert reviewed(chain(leucine=ECLIPSED), result.mark(1).marks) == [("A", 2), ("A", 11)]


def test_two_peoples_marks_join():
    atoms = trimer(ECLIPSED, ECLIPSED, None)
    both = marked(atoms, "A", "mine").marks | marked(disguised(atoms, offset=0), "C", "yours").marks
    assert reviewed(atoms, both) == [("A", 11), ("B", 11)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "newer"),
        ("phisical-marks", "other", "not a file of PhiSiCal's marks"),
        ('"place": 10', '"place": 99', "outside the pieces"),
        ('"seen"', '"sen"', "has no 'seen'"),
        ("]}\n", "", "damaged"),
    ],
)
def test_bad_marks_are_refused(old, new, message):
    with pytest.raises(pc.PhisicalError, match=message):
        pc.Marks.from_text(marked(chain()).marks.to_text().replace(old, new))


def test_only_rows_can_be_marked():
    result = pc.check(table(chain()))
    for rows in ("A:11", 21, -1, np.ones(21, bool)):
        with pytest.raises(pc.PhisicalError, match="expected rows"):
            result.mark(rows)
