import json
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import phisical_core as pc
from phisical_core import files
from phisical_core.result import full_check

from support.peptides import change, peptide, table, with_conformers, without
from support.places import entry
from support.rounds import ECLIPSED, MARKS_OF_2_0_0, chain, disguised, oligomer, trimer, without_chain


def marked(atoms, name="A", comment="in good density"):
    result = full_check(table(atoms))
    return result.mark(result.find(name, 11), comment, copies=False)


def reviewed(atoms, marks):
    return [(row["chain"], row["number"]) for row in full_check(table(atoms), marks=marks).records() if row["reviewed"]]


def test_a_marked_residue_keeps_its_verdict():
    plain, result = full_check(table(chain(leucine=ECLIPSED))), marked(chain(leucine=ECLIPSED))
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
    result = full_check(table(disguised(trimer({"chi1": 39.5, "chi2": 0}, ECLIPSED, ECLIPSED))), marks=marks)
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
    result = full_check(table(chain(n14={"chi2": 88})))
    assert reviewed(chain(n14={"chi2": -87}), result.mark(13).marks) == [("A", 14)]


def test_a_mutation_or_a_new_conformer_is_not_reviewed():
    marks = marked(chain(leucine=ECLIPSED)).marks
    mutant = change(chain(leucine=ECLIPSED), lambda atom: atom.number == 11, residue="PHE")
    assert full_check(table(mutant), marks=marks).review.lapsed == {10: "its type has changed"}
    split = full_check(table(with_conformers(chain(leucine=ECLIPSED), chain())), marks=marks)
    assert [(row["altloc"], row["reviewed"]) for row in split.records() if row["number"] == 11] == [
        ("A", True),
        ("B", False),
    ]


def test_a_mark_that_is_not_found_is_said_and_kept():
    marks = marked(chain(leucine=ECLIPSED)).marks
    result = full_check(table(without(chain(), lambda atom: atom.number == 11)), marks=marks)
    assert list(map(str, result.review.lost)) == ["LEU A 11"]
    assert reviewed(chain(leucine=ECLIPSED), result.mark(1).marks) == [("A", 2), ("A", 11)]


def test_two_peoples_marks_join():
    atoms = trimer(ECLIPSED, ECLIPSED, None)
    both = marked(atoms, "A", "mine").marks | marked(disguised(atoms, offset=0), "C", "yours").marks
    assert reviewed(atoms, both) == [("A", 11), ("B", 11)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 2', '"version": 3', "newer"),
        ("phisical-marks", "other", "not a file of PhiSiCal's marks"),
        ('"place": 10', '"place": 99', "outside the pieces"),
        ('"seen"', '"sen"', "has no 'seen'"),
        ("]}\n", "", "damaged"),
        ('"removed": []', '"removed": "abc"', "damaged"),
    ],
)
def test_bad_marks_are_refused(old, new, message):
    with pytest.raises(pc.PhisicalError, match=message):
        pc.Marks.from_text(marked(chain()).marks.to_text().replace(old, new))


def test_only_rows_can_be_marked():
    result = full_check(table(chain()))
    for rows in ("A:11", 21, -1, np.ones(21, bool)):
        with pytest.raises(pc.PhisicalError, match="expected rows"):
            result.mark(rows)


def comments(atoms, marks):
    rows = full_check(table(atoms), marks=marks).records()
    return {(row["chain"], row["number"]): row["comment"] for row in rows if row["reviewed"]}


def test_saving_adds_to_a_file(tmp_path):
    path, atoms = tmp_path / "marks.json.gz", trimer(ECLIPSED, ECLIPSED, None)
    for marks in (marked(atoms, "A", "one").marks, marked(atoms, "B", "two").marks, pc.Marks()):
        marks.save(path)
    assert comments(atoms, path) == {("A", 11): "one", ("B", 11): "two"}
    assert len(marked(atoms, "A", "one").marks.save(path)) == 2  # as when a script is run again
    assert os.listdir(tmp_path) == [path.name]


def test_a_removal_and_a_new_comment_outlast_a_save_of_the_older_marks(tmp_path):
    path, atoms = tmp_path / "marks.json", chain(leucine=ECLIPSED)
    older = marked(atoms).mark(2, "first")
    older.marks.save(path)
    older.unmark(10).mark(2, "second").marks.save(path)
    older.marks.save(path)
    assert comments(atoms, path) == {("A", 3): "second"}
    full_check(table(atoms), marks=path).unmark(2).with_b_factor().marks.save(path)
    assert comments(atoms, path) == {}
    marked(atoms).marks.save(path)  # made anew, by someone who never saw the removal
    assert comments(atoms, path) == {("A", 11): "in good density"}


def test_a_comment_that_was_edited_in_the_file_stays(tmp_path):
    path, marks = tmp_path / "marks.json", marked(chain(), comment="typo").marks
    path.write_text(marks.to_text().replace("typo", "edited"))
    assert [mark.comment for mark in marks.save(path)] == ["edited"]


def test_joining_in_any_order_gives_what_a_plain_tally_does():
    random, plain = np.random.default_rng(0), full_check(table(chain()))
    people, made, gone = [plain] * 3, [set(), set(), set()], set()  # acts of marking that each knows of
    for act in range(60):
        who, other, row = *random.choice(3, 2, replace=False), int(random.integers(1, 6))
        if (choice := random.random()) < 0.3:
            people[who], made[who] = plain.with_marks(people[who].marks | people[other].marks), made[who] | made[other]
            continue
        gone |= {each for each in made[who] if each[0] == row}
        people[who] = people[who].mark(row, str(act)) if choice < 0.7 else people[who].unmark(row)
        made[who] |= {(row, str(act))} if choice < 0.7 else set()
    expected = set.union(*made) - gone
    assert min(len(expected), len(gone)) > 2
    for one, two, three in ((0, 1, 2), (2, 0, 1)):
        joined = people[one].marks | people[two].marks | people[three].marks
        assert {(mark.key.number - 1, mark.comment) for mark in joined} == expected


def test_saves_at_the_same_time_lose_nothing(tmp_path):
    result = full_check(table(chain()))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda marks: marks.save(tmp_path / "m.json"), [result.mark(row).marks for row in range(16)]))
    assert sorted(mark.key.number for mark in pc.Marks.load(tmp_path / "m.json")) == list(range(1, 17))


def test_the_lock_of_a_program_that_died_expires(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_LOCK_EXPIRES", 0.05)
    (tmp_path / ".m.json.lock").touch()
    assert len(marked(chain()).marks.save(tmp_path / "m.json")) == 1
    assert os.listdir(tmp_path) == ["m.json"]


def test_marks_replace_no_other_file(tmp_path):
    (path := tmp_path / "report.json").write_text('{"rows": []}')
    with pytest.raises(pc.PhisicalError, match="not a file of PhiSiCal's marks"):
        marked(chain()).marks.save(path)
    assert path.read_text() == '{"rows": []}'


@pytest.mark.parametrize("leucine", [ECLIPSED, {"chi1": 120, "chi2": 0}])
def test_apo_and_holo_each_keep_their_mark(leucine):
    apo, holo = chain(leucine=ECLIPSED), chain(leucine=leucine, n5={"psi": -30}, n16={"psi": -30})
    both = full_check(table(holo), marks=marked(apo, comment="apo").marks).mark(10, "holo")
    assert (comments(apo, both.marks), comments(holo, both.marks)) == ({("A", 11): "apo"}, {("A", 11): "holo"})
    assert comments(disguised(apo), both.unmark().marks) == {("B", 111): "apo"}
    assert comments(holo, both.unmark(10).marks) == {}
    if leucine != ECLIPSED:
        assert comments(apo, both.unmark(10).marks) == {("A", 11): "apo"}


def test_a_comment_can_be_changed_after_a_residue_was_deleted():
    shorter = without(chain(), lambda atom: atom.number == 21)
    marks = full_check(table(shorter), marks=marked(chain(), comment="old").marks).mark(10, "new").marks
    assert comments(shorter, marks) == {("A", 11): "new"}


def test_the_marks_of_one_model_share_one_outline():
    result = marked(trimer(ECLIPSED, None, None)).mark(2, copies=False).mark(30, copies=False).mark(30, "again", False)
    assert (len(result.marks), len(result.marks.groups)) == (3, 1)


def test_the_marks_of_another_protein_are_neither_missed_nor_pruned():
    other = full_check(table(peptide("TRP TYR " * 10)), marks=marked(chain(shift=(0, 50, 0))).marks)
    assert other.summary()["marks"] == {"lapsed": [], "not_found": [], "later": []}
    assert list(map(str, other.unmark().marks)) == ["LEU A 11"]


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("shift", [0, 30])
def test_the_mark_of_a_deleted_chain_goes_to_no_copy(stored, shift):
    marks = pc.Marks.load(MARKS_OF_2_0_0) if stored else marked(oligomer()).mark(13, copies=False).marks
    rest = full_check(
        table(change(oligomer("BCDEFGHIJK"), xyz=lambda atom: tuple(np.add(atom.xyz, shift)))), marks=marks
    )
    assert (rest.reviewed.sum(), [mark.key.number for mark in rest.review.lost]) == (0, [11, 14])
    assert reviewed(oligomer(), rest.mark(rest.find("C", 3), copies=False).marks) == [("A", 11), ("A", 14), ("C", 3)]


def test_nor_to_a_copy_that_its_model_lacked():
    assert reviewed(oligomer("BCD"), marked(oligomer("ABC")).marks) == []


@pytest.mark.parametrize(("names", "expected"), [("ABC", "A"), ("BCA", "B")])
def test_a_mark_follows_a_chain_that_moved_by_itself(names, expected):
    moved = chain("A", ECLIPSED, (70, 0, 0)) + trimer(None, ECLIPSED, ECLIPSED)[len(chain()) :]
    assert reviewed(disguised(moved, names), marked(trimer(ECLIPSED, ECLIPSED, ECLIPSED)).marks) == [(expected, 111)]


def test_a_file_of_release_2_opens_whole_and_can_be_changed(tmp_path):
    (path := tmp_path / "marks.json").write_bytes(MARKS_OF_2_0_0.read_bytes())
    assert json.loads(path.read_bytes())["version"] == 1
    assert comments(oligomer(), path) == {("A", 11): "clear density", ("A", 14): 'Å, "twice"'}
    full_check(table(oligomer()), marks=path).unmark(13).mark(2, "new", copies=False).marks.save(path)
    pc.Marks.load(MARKS_OF_2_0_0).save(path)  # as an old session would
    assert comments(oligomer(), path) == {("A", 3): "new", ("A", 11): "clear density"}


@pytest.mark.reads_files
def test_real_relatives_and_real_copies():
    first, second = full_check(entry("1hvr.pdb")), full_check(entry("1k6p.pdb"))
    marks = (
        second.with_marks(first.mark(first.find("A", 35), "1", copies=False).marks)
        .mark(second.find("A", 35), "2", copies=False)
        .marks
    )
    for result, comment in ((first, "1"), (second, "2")):
        (record,) = result.with_marks(marks).records([result.find("A", 35)])
        assert (record["reviewed"], record["comment"]) == (True, comment)
    whole = full_check(entry("3wip.cif"))
    marks = whole.mark([whole.find("A", number) for number in range(20, 150, 10)], copies=False).marks
    review = full_check(without_chain(entry("3wip.cif"), "A"), marks=marks).review
    assert (review.marks, len(review.lost)) == ({}, 13)


def test_a_mark_for_later_stays_a_problem():
    plain = full_check(table(chain(leucine=ECLIPSED)))
    result = plain.with_marks(pc.Marks.from_text(plain.mark(10, "in Coot", later=True).marks.to_text()))
    expected = plain.records()
    expected[10] |= {"later": True, "comment": "in Coot"}
    assert result.records() == expected
    assert result.worklist.tolist() == plain.worklist.tolist()
    summary = result.summary()
    assert {name for name, value in plain.summary().items() if value != summary[name]} == {"later", "marks", "models"}
    assert (summary["later"], summary["marks"]["later"]) == (1, ["LEU A 11"])
    real = result.mark(10)
    assert (real.reviewed[10], real.review.later[10], len(real.marks)) == (True, False, 1)
    assert not full_check(table(chain()), marks=result.marks).review.later.any()


def test_the_builder_may_know_of_a_problem_that_the_checks_do_not():
    plain = full_check(table(chain(leucine=ECLIPSED)))
    sound = next(row for row in range(len(plain)) if not plain.is_problem(row))
    assert set(plain.mark(sound, later=True).worklist) == {*plain.worklist, sound}


def test_where_two_people_disagree_it_stays_a_problem():
    plain = full_check(table(chain(leucine=ECLIPSED)))
    mine, theirs = plain.mark(10).marks, plain.mark(10, later=True).marks
    for marks in (mine | theirs, theirs | mine):
        review = plain.with_marks(marks).review
        assert (review.later[10], review.reviewed[10]) == (True, False)
    with pytest.raises(pc.PhisicalError, match="later must be true or false"):
        pc.Marks.from_text(theirs.to_text().replace('"later": true', '"later": "no"'))
