import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import phisical_core as pc
from phisical_core.result import full_check
from phisical_core.rounds.matching import match_residues
from phisical_core.rounds.outline import Outline

from support.peptides import change, peptide, table, without
from support.places import entry
from support.rounds import ECLIPSED, TURN, chain, disguised, rebuild, trimer, without_chain


def compared(before, after, **options):
    return pc.compare(table(before), table(after), **options)


def leucines(comparison):
    records = comparison.records(["new", "remains", "fixed", "removed"])
    return {(row["before_chain"], row["chain"]): row["change"] for row in records if row["residue"] == "LEU"}


def test_copies_are_told_apart_in_another_frame_under_other_names():
    comparison = compared(trimer(ECLIPSED, ECLIPSED, None), disguised(trimer(None, ECLIPSED, ECLIPSED)))
    assert leucines(comparison) == {("A", "B"): "fixed", ("B", "C"): "remains", ("C", "A"): "new"}
    summary = comparison.summary()
    assert (summary["outliers"]["fixed"], summary["outliers"]["new"], summary["matched"]) == (1, 1, 63)
    assert summary["unmatched"] == {"before": [], "after": []}
    assert list(map(str, comparison.after.labels(comparison.new_rows[:1]))) == ["LEU A 111"]


def test_chains_that_were_joined_and_numbered_through_still_match():
    joined = change(
        trimer(None, ECLIPSED, None), chain="", number=lambda atom: atom.number + 21 * "ABC".index(atom.chain)
    )
    comparison = compared(trimer(None, ECLIPSED, None), joined)
    assert [row["number"] for row in comparison.records() if row["residue"] == "LEU"] == [32]
    assert leucines(comparison) == {("B", ""): "remains"}


def test_a_problem_that_was_deleted_or_cut_back_is_not_fixed():
    before = chain(leucine=ECLIPSED)
    deleted = compared(before, without(before, lambda atom: atom.number == 11))
    assert leucines(deleted) == {("A", "A"): "removed"}
    assert deleted.summary()["unmatched"] == {"before": ["LEU A 11"], "after": []}
    stub = without(before, lambda atom: atom.number == 11 and atom.name in ("CG", "CD1", "CD2"))
    assert leucines(compared(before, stub)) == {("A", "A"): "removed"}


def test_a_problem_in_a_residue_that_was_added_is_new():
    after = chain(leucine=ECLIPSED)
    comparison = compared(without(after, lambda atom: atom.number >= 10), after)
    (record,) = (row for row in comparison.records() if row["number"] == 11)
    assert (record["change"], record["before_number"], record["note"]) == ("new", None, "not in the earlier model")
    assert len(comparison.summary()["unmatched"]["after"]) == 12


def test_residues_that_were_given_their_type_match_by_position():
    backbone = change(without(chain(), lambda atom: atom.name not in ("N", "CA", "C", "O", "CB")), residue="ALA")
    assert compared(backbone, change(chain(), chain="Z")).summary()["matched"] == 21


def test_a_last_residue_of_one_atom_matches():
    atoms = without(chain(), lambda atom: atom.number == 21 and atom.name != "N")
    assert compared(atoms, disguised(atoms)).summary()["matched"] == 21


def test_another_protein_matches_nothing():
    other = change(peptide("TRP " * 21), xyz=lambda atom: tuple(np.add(atom.xyz, 50)))
    assert compared(chain(), other).summary()["matched"] == 0


@pytest.mark.reads_files
def test_unrelated_proteins_that_overlap_in_space_match_nothing():
    assert pc.compare(entry("1lzh.pdb"), entry("1tw7_namd.pdb")).summary()["matched"] == 0


def test_a_reviewed_problem_is_not_among_the_new_rows():
    after = full_check(table(chain(leucine=ECLIPSED)))
    assert pc.compare(table(chain()), after).new_rows.tolist() == [10]
    assert pc.compare(table(chain()), after.mark(10)).new_rows.tolist() == []


def test_results_of_different_queries_are_refused():
    with pytest.raises(pc.PhisicalError, match="different queries"):
        pc.compare(full_check(table(chain()), "phi"), full_check(table(chain())))


@pytest.mark.reads_files
def test_a_real_rebuild_agrees_with_a_comparison_by_label():
    before, after = map(full_check, rebuild("3io0"))
    was, now = (
        {row["number"] for row in each.records() if row["category"] == "outlier" or row["mistake"]}
        for each in (before, after)
    )
    comparison = pc.compare(before, after)
    expected = dict.fromkeys(was, "fixed") | dict.fromkeys(now, "new") | dict.fromkeys(was & now, "remains")
    assert {row["number"]: row["change"] for row in comparison.records()} == expected
    figures = comparison.summary()["figures"]
    assert figures["outlier"]["change"] == after.summary()["outlier"] - before.summary()["outlier"] < 0
    assert figures["cis_other"]["change"] + figures["twisted"]["change"] + figures["cis_proline"]["change"] == -9


@pytest.mark.parametrize("name", ["3h8g.pdb", "3wip.cif", "1igy.pdb", "1cag.cif", "1lzh.pdb", "1l2y.pdb"])
@pytest.mark.reads_files
def test_real_oligomers_match_through_a_disguise(name):
    before = full_check(entry(name))
    atoms, random = before.assessment.topology.given, np.random.default_rng(0)
    names, index = np.unique(atoms.residues.chain, return_inverse=True)
    residues = replace(atoms.residues, chain=np.roll(names, 1)[index], number=atoms.residues.number + 500)
    xyz = (atoms.xyz + random.normal(0, 0.03, atoms.xyz.shape)) @ TURN + 30
    comparison = pc.compare(before, replace(atoms, residues=residues, xyz=xyz))
    assert comparison.summary()["unmatched"] == {"before": [], "after": []}
    renamed = dict(zip(names, np.roll(names, 1), strict=True))
    for row in comparison.records():
        assert (row["chain"], row["number"]) == (renamed[row["before_chain"]], row["before_number"] + 500)


@pytest.mark.reads_files
def test_a_peptide_that_is_newly_flipped_is_told_even_where_another_problem_remains():
    from support import flips

    before = full_check(flips.toxin())
    rows = [row for row in before.problems if before.category[row] == 0 and before.chances.peptide[row] < 0.1]
    after = before.moved(flips.flipped(before, rows))
    named = {row for row in rows if after.chances.peptide[row] >= 0.5}
    comparison = pc.compare(before, after)
    assert named & set(comparison.rows("remains").tolist())
    assert named <= set(comparison.newly_named_rows.tolist()) <= set(after.mistakes.tolist())
    assert not len(pc.compare(after, after).newly_named_rows)
    assert not named & set(pc.compare(before, after.mark(sorted(named))).newly_named_rows.tolist())


@pytest.mark.reads_files
def test_deleting_a_chain_and_moving_the_rest_changes_no_problem():
    comparison = pc.compare(entry("3h8g.pdb"), without_chain(entry("3h8g.pdb"), "A", 30))
    assert (comparison.summary()["outliers"]["new"], comparison.summary()["outliers"]["fixed"]) == (0, 0)
    assert {row["chain"] for row in comparison.records(["removed"])} == {"A"}
    assert all(row["chain"] == row["before_chain"] for row in comparison.records())


def ring(random, copies, length=30):
    """The CAs (copies, length, 3) of a ring whose copies differ by 0.3 Å, as those of a crystal do."""
    own = random.normal(0, 2, (length, 3)).cumsum(axis=0) + np.array([5 * copies, 0, 0])
    turned = (own[:, 0] + 1j * own[:, 1]) * np.exp(2j * np.pi * np.arange(copies) / copies)[:, None]
    ca = np.stack([turned.real, turned.imag, np.broadcast_to(own[:, 2], turned.shape)], axis=-1)
    return ca + random.normal(0, 0.3, ca.shape)


def outline(ca, names):
    copies, length, _ = ca.shape
    chains, numbers = np.repeat(names, length).astype(str), np.tile(np.arange(length), copies)
    sequence = "ACDEFGHIKLMNPQRSTVWYWTRPMKHFDA" * copies
    return Outline(sequence, chains, numbers, ca.reshape(-1, 3), np.arange(copies + 1) * length)


@pytest.mark.parametrize("seed", range(12))
def test_any_part_of_a_ring_matches_itself_however_it_is_moved_and_named(seed):
    random = np.random.default_rng(seed)
    ca = ring(random, copies := int(random.integers(2, 15)))
    kept = random.permutation(copies)[: random.integers(1, copies + 1)]
    later = (ca[kept] + random.normal(0, 0.1, ca[kept].shape)) @ TURN + 30
    whole, part = outline(ca, np.arange(copies)), outline(later, np.arange(len(kept)))
    places = (30 * kept[:, None] + np.arange(30)).ravel()
    assert match_residues(part, whole).tolist() == places.tolist()
    partner = match_residues(whole, part)
    assert (partner[places].tolist(), np.count_nonzero(partner >= 0)) == (list(range(len(places))), len(places))


def test_the_memory_of_matching_is_proportional_to_the_chains():
    peaks = []
    for copies in (250, 1000):
        ca, names = ring(np.random.default_rng(0), copies), np.arange(copies)
        tracemalloc.start()
        partner = match_residues(outline(ca, names), outline(ca @ TURN + 30, names))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert (partner == np.arange(30 * copies)).all()
    assert peaks[1] < 5 * peaks[0]
