"""Conformers, copies and poses that overlap: each keeps its own atoms, bonds and surroundings."""

from dataclasses import replace

import numpy as np
import pytest

import phisical_core as pc
from phisical_core.result import full_check

from support.compare import assert_same_rows, assert_same_scores
from support.peptides import (
    ALL_TWENTY,
    at,
    change,
    in_blocks,
    peptide,
    rows,
    shifted,
    table,
    with_conformers,
    without,
    write,
)

CLEAN = peptide(ALL_TWENTY)
CAP_NAMES = {"CA": "CH3"}


def capped(atoms):
    last = atoms[-1].number
    atoms = without(without(atoms, at(1, "N", "CB")), at(last, "C", "O", "CB"))
    atoms = change(atoms, at(1), residue="ACE", name=lambda atom: CAP_NAMES.get(atom.name, atom.name))
    return change(atoms, at(last), residue="NME", name=lambda atom: CAP_NAMES.get(atom.name, atom.name))


@pytest.mark.parametrize("order", [list, in_blocks], ids=["atom by atom", "in blocks"])
@pytest.mark.parametrize("by", [(0.9, 0, 0), (0, 0.9, 0), (0, 0, -0.9)])
def test_a_whole_chain_in_two_unlabelled_conformers(order, by):
    labelled = order(with_conformers(CLEAN, shifted(CLEAN, by)))
    result = full_check(replace(table(change(labelled, altloc="")), occupancy=np.full(len(labelled), 0.5)))
    assert result.summary()["residues"] == 21
    assert_same_scores(result.records(), rows(labelled))


def test_copies_whose_atoms_alternate_are_not_mixed():
    labelled = with_conformers(CLEAN, shifted(CLEAN, (0.9, 0, 0)))
    assert_same_scores(rows(change(labelled, altloc="")), rows(labelled))


@pytest.mark.parametrize("suffix", [".pdb", ".cif"])
@pytest.mark.reads_files
def test_each_copy_keeps_its_own_caps(tmp_path, suffix):
    first = capped(peptide("ALA LEU SER ALA"))
    second = shifted(first, (0.2, 0.2, 0.2))
    found = full_check(write(tmp_path / f"copies{suffix}", first + second)).records()
    assert_same_scores(sorted(found, key=lambda row: row["number"]), [row for row in rows(first) for _ in range(2)])


def test_a_cap_with_conformers_gives_its_angles_to_both():
    first = sorted(capped(peptide("ALA LEU SER ALA")), key=lambda atom: (atom.number, atom.name))
    found = rows(with_conformers(first, shifted(first, (0.2, 0.2, 0.2))))
    assert_same_scores(found, [row for row in rows(first) for _ in range(2)])


@pytest.mark.parametrize("number", [1, 4], ids=["ACE", "NME"])
@pytest.mark.parametrize("who", ["cap", "chain", "all"])
def test_a_loose_cap_links_when_it_meets_the_chain(number, who):
    whole = without(capped(peptide("ALA LEU SER ALA")), at(5 - number))
    moving = {"cap": at(number), "chain": lambda atom: atom.number != number, "all": at(number)}[who]
    apart = shifted(shifted(whole, (0, 0, 9), moving), (0.1 * (who == "all"), 0, 0))
    result = full_check(table(apart))
    assert result.records() != rows(whole)
    for atoms in (whole, apart):
        assert_same_rows((result := result.moved(table(atoms).xyz)).records(), rows(atoms))


def test_a_segment_does_not_split_a_cap():
    atoms = capped(peptide("ALA LEU SER ALA"))
    assert_same_rows(rows(change(atoms, lambda atom: atom.name != "CH3", segment="A")), rows(atoms), but=["segment"])


def test_two_poses_of_a_ligand_with_amides_are_no_chain():
    ligand = change(shifted(peptide("GLY GLY GLY"), (0, 30, 0)), residue="LIG", name=lambda a: f"{a.name}{a.number}")
    poses = change(ligand, number=401) + change(shifted(ligand, (0.1, 0.1, 0)), number=402)
    assert_same_rows(rows(CLEAN + poses), rows(CLEAN))


def test_a_superposed_dimer_is_a_contact_group_of_its_own():
    dimer = CLEAN + change(shifted(CLEAN, (0, 0, 12)), chain="B")
    copy = change(shifted(dimer, (0.3, 0, 0)), chain=lambda atom: atom.chain.lower())
    assert full_check(table(dimer + copy)).assessment.topology.contact_group.tolist() == [1] * 42 + [2] * 42


@pytest.mark.parametrize("chain", ["A", "B"])
def test_a_superposed_copy_is_not_in_the_way_of_a_suggestion(chain):
    alone, both = (
        full_check(table(atoms)) for atoms in (CLEAN, CLEAN + change(shifted(CLEAN, (0.3, 0, 0)), chain=chain))
    )
    assert {each.name: each.clashes for each in both.suggest(21 + 10)} == {
        each.name: each.clashes for each in alone.suggest(10)
    }


def test_contact_groups_follow_a_copy_that_is_moved_onto_another_and_off_again():
    apart, on_top = (table(CLEAN + change(shifted(CLEAN, (0, 0, by)), chain="B")) for by in (30, 0.3))
    moved = full_check(apart).moved(on_top.xyz)
    assert moved.assessment.topology.contact_group.tolist() == [1] * 21 + [2] * 21
    assert moved.moved(apart.xyz).assessment.topology.contact_group.tolist() == [1] * 42


def test_rounding_errors_do_not_choose_the_worst_conformer():
    topology = full_check(table(with_conformers(peptide("SER"), peptide("SER", {1: {"chi1": 60}})))).assessment.topology
    assert [topology.least_conformers(np.array([1.2345, other])).item() for other in (1.234499, 1.23)] == [0, 1]


@pytest.mark.parametrize("chain", ["A", "B"])
def test_a_superposed_copy_has_the_chances_of_a_model_of_its_own(chain):
    copy = change(shifted(CLEAN, (0.3, 0, 0)), chain=chain)
    together, apart = (full_check(table(CLEAN + change(copy, model=model))).chances for model in (1, 2))
    for part, findings in apart.findings.items():
        np.testing.assert_allclose(together.findings[part], findings, atol=0.01)


@pytest.mark.parametrize("number", [8, 9, 12, 13])
def test_a_peptide_is_repaired_beside_a_residue_without_ca(number):
    assert full_check(table(without(CLEAN, at(number, "CA")))).suggest(10, "peptide")


def test_a_row_that_does_not_exist_is_refused():
    with pytest.raises(pc.PhisicalError, match="expected rows from 0 to 20"):
        full_check(table(CLEAN)).suggest(99)
