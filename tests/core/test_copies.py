"""Copies of a chain that are built alike are one problem, and stay alike when they are mended."""

import json
from itertools import combinations

import gemmi
import numpy as np
import pytest

import phisical_core as pc
from phisical_core.cli import main
from phisical_core.repair import outcome
from phisical_core.result import full_check

from support import density
from support.copies import ECLIPSED, ring, subunit
from support.peptides import at, change, peptide, shifted, table, without, write


def chains_of(result, rows):
    return "".join(result.label(row).chain for row in rows)


def leucines(result):
    return [record["rotamer"] for record in result.records() if record["residue"] == "LEU"]


def positions(path):
    return [[atom.pos for residue in chain for atom in residue] for chain in gemmi.read_structure(str(path))[0]]


def asymmetry(path):
    """The furthest that an atom of a saved chain lies from that of the first, once gemmi has superposed them."""
    first, *others = positions(path)
    fits = [(gemmi.superpose_positions(first, other).transform, other) for other in others]
    return max(a.dist(gemmi.Position(fit.apply(b))) for fit, other in fits for a, b in zip(first, other, strict=True))


def closest_contact(path):
    return min(a.dist(b) for one, other in combinations(positions(path), 2) for a in one for b in other)


def test_a_problem_is_listed_once_and_the_rows_and_counts_stay():
    result, alone = pc.check(table(ring([subunit()] * 3))), pc.check(table(subunit()))
    assert [str(result.label(row)) for row in result.worklist] == ["LEU A 5"]
    assert chains_of(result, result.copies(result.find("B", 5))) == "AC"
    assert result.copy_sentences(result.worklist) == ["Built alike in chains A, B and C."]
    assert (len(result), result.summary()["outlier"]) == (3 * len(alone), 3 * alone.summary()["outlier"])


def test_copies_may_have_other_numbers_other_ends_and_a_gap():
    second = change(without(subunit(), at(1)), number=lambda atom: atom.number + 200)
    result = pc.check(table(ring([subunit(), second, without(subunit(), at(8))])))
    assert result.copy_sentences([result.find("A", 5)]) == ["Built alike in chains A, B 205 and C."]


@pytest.mark.parametrize(
    "other",
    [
        change(shifted(subunit(), (30, 0, 0)), model=2),
        change(shifted(subunit(), (0.1, 0, 0)), chain="B"),
        change(shifted(peptide("ASP GLU LYS ALA LEU ALA VAL TYR PHE", ECLIPSED), (0, 0, 30)), chain="B"),
    ],
    ids=["another model", "superposed", "another sequence"],
)
def test_what_is_no_copy(other):
    result = pc.check(table(subunit() + other))
    assert [len(result.copies(row)) for row in range(len(result))] == [0] * 18


def test_a_repair_and_a_mark_go_to_all_unless_one_is_picked():
    result = pc.check(table(ring([subunit()] * 3)))
    row = result.find("B", 5)
    built, cure = leucines(result)[0], result.repairs(row).offered
    assert leucines(result.apply(cure)) == [cure.name] * 3 != [built] * 3
    assert leucines(result.apply(result.repairs(row, copies=False).offered)) == [built, cure.name, built]
    marked = result.mark(row)
    assert (chains_of(result, np.flatnonzero(marked.review.reviewed)), len(marked.worklist)) == ("ABC", 0)
    assert not marked.unmark(result.find("C", 5)).review.reviewed.any()
    one = result.mark(row, copies=False)
    assert one.copy_sentences(one.worklist) == ["Built alike in chains A and C."]
    assert leucines(pc.mend(one).result) == [cure.name, built, cure.name]


def test_mend_keeps_the_symmetry(tmp_path):
    mended = pc.mend(write(tmp_path / "ring.pdb", ring([subunit()] * 4)))
    mended.save(tmp_path / "mended.pdb")
    assert [(each["change"], each["copies"]) for each in mended.changes] == [("made", "LEU B 5; LEU C 5; LEU D 5")]
    assert (mended.result.summary()["outlier"], asymmetry(tmp_path / "mended.pdb") < 0.003) == (0, True)


@pytest.mark.parametrize(("count", "gap"), [(2, 0.9), (3, 1.0), (4, 1.8)])
def test_copies_that_meet_on_the_axis_make_room_for_each_other(tmp_path, count, gap):
    assert closest_contact(write(tmp_path / "naive.pdb", ring([subunit({})] * count, gap))) < 2.9
    result = pc.check(write(tmp_path / "ring.pdb", ring([subunit()] * count, gap)))
    mended = result.apply(next(each for each in result.suggest(result.find("A", 5)) if each.name == "mt"))
    mended.save(path := tmp_path / "mended.pdb")
    assert (leucines(mended), asymmetry(path) < 0.003, closest_contact(path) > 3) == (["mt"] * count, True, True)


def test_a_peptide_is_mended_in_copies_that_are_only_alike_with_sound_bonds():
    ways = [{4: {"psi": 133 + turn}, 5: {"omega": 5, "phi": -105 - turn}} for turn in (0, 3, -7)]
    result = pc.check(table(ring([subunit(each) for each in ways])))
    row = result.find("A", 5)
    cure = next(each for each in result.suggest(row, "peptide") if each.name == "make trans")
    after = full_check(table(ring([subunit(each) for each in ways]))).apply(cure)
    assert [each["isomer"] for each in after.records() if each["number"] == 5] == ["trans"] * 3
    heavy = after.assessment.topology.heavy.reshape(3, 9, -1)
    assert np.linalg.norm(after.xyz[heavy[:, :-1, 2]] - after.xyz[heavy[:, 1:, 0]], axis=2) == pytest.approx(
        1.33, abs=0.06
    )


def test_no_copy_is_harmed_by_what_only_it_has_beside_it(tmp_path):
    atoms = ring([subunit()] * 3)
    result = pc.check(table(atoms))
    cured = result.apply(result.repairs(result.find("A", 5)).offered).xyz
    tip = next(index for index, atom in enumerate(atoms) if (atom.chain, atom.number, atom.name) == ("C", 5, "CD1"))
    intruder = change(atoms[:1], name="C1", residue="LIG", chain="L", number=1, xyz=tuple(cured[tip].tolist()))
    result = pc.check(table(atoms + intruder))
    assert chains_of(result, result.copies(result.find("A", 5))) == "BC"
    for each in result.suggest(result.find("A", 5)):
        before, after = (np.linalg.norm(one.xyz[:-1] - one.xyz[-1], axis=1) for one in (result, result.apply(each)))
        assert each.whole.harm or (after > np.minimum(before, 3) - 0.05).all()


def test_the_density_of_all_copies_decides():
    """Only the map of the first shows mt; the other three show tp."""
    trans = {5: {"chi1": -177, "chi2": 65}}
    truth = density.crystal_of(ring([subunit({}), *[subunit(trans)] * 3]), (70, 70, 70, 90, 90, 90), "P 1")
    result = pc.check(table(ring([subunit()] * 4)), map=density.as_map(density.grid_of(truth, 2.5)))
    row = result.find("A", 5)
    assert [result.suggest(row, copies=copies)[0].name for copies in (False, True)] == ["mt", "tp"]


@pytest.mark.parametrize(
    ("part", "built", "other", "words"),
    [
        ("sidechain", ECLIPSED, {5: {"chi1": 60, "chi2": 80}}, "the rotamer is pp in chain C"),
        ("peptide", {4: {"psi": -40}, 5: {"phi": 75}}, {}, "the peptide before it points the other way in chain C"),
    ],
)
def test_a_copy_that_differs_is_told_of_and_lends_its_conformation(part, built, other, words):
    result = pc.check(table(ring([subunit(built), subunit(built), subunit(other)])))
    row = result.find("A", 5)
    (lent,) = (each for each in result.suggest(row, part) if each.as_in)
    assert result.copy_sentences([row]) == [f"Built alike in chains A and B. Copies differ: {words}."]
    assert (lent.as_in, lent.name) == ("C 5", "pp" if part == "sidechain" else "flip")


def test_many_copies_are_refined_as_often_as_two(monkeypatch):
    calls, refine = [], outcome.refine_candidates
    monkeypatch.setattr(outcome, "refine_candidates", lambda *given: calls.append(1) or refine(*given))
    counts = []
    for copies in (2, 40):
        chains = (change(shifted(subunit(), (0, 0, 40 * index)), chain=f"C{index}") for index in range(copies))
        assert len(set(leucines(pc.mend(table([atom for chain in chains for atom in chain])).result))) == 1
        counts.append(len(calls) - sum(counts))
    assert counts[0] == counts[1] > 0


def test_the_command_line_names_the_copies_in_every_report(tmp_path, capsys):
    path, marks = str(write(tmp_path / "ring.pdb", ring([subunit()] * 3))), str(tmp_path / "marks.json")

    def said(*words):
        assert main(list(words)) == 0
        return capsys.readouterr().out

    for form in ("text", "coot", "html", "json"):
        assert "Built alike in chains A, B and C." in said("check", path, "--format", form)
    assert "LEU B 5" not in said("check", path)
    (problem,) = json.loads(said("check", path, "--format", "json"))["structures"][0]["copies"]
    assert [each["chain"] for each in problem["residues"]] == list("ABC")
    assert ["in 3 copies" in said("suggest", path, "B:5", *more) for more in ([], ["--no-copies"])] == [True, False]
    assert said("mark", path, "B:5", "--marks", marks, "--no-copies").count("holds") == 1
    mend = "mend", path, "-o", str(tmp_path / "mended.pdb")
    assert "LEU A 5 (also chain C)" in said(*mend, "--marks", marks)
    assert "3 repairs made" in said(*mend, "--no-copies")
    assert said("mark", path, "A:5", "--marks", marks).count("holds") == 3
