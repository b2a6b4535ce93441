"""Inputs whose labels and names mislead: each gives the rows of the clean one."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import phisical_core as pc
from phisical_core.reports.text import report_text
from phisical_core.result import full_check

from support.compare import assert_same_rows, assert_same_scores
from support.peptides import (
    Atom,
    at,
    change,
    in_blocks,
    peptide,
    place,
    rows,
    shifted,
    table,
    with_conformers,
    without,
    xyz_of,
)

CLEAN = peptide()
SIDE = with_conformers(CLEAN, peptide(angles={2: {"chi1": 0, "chi2": 120}}))
STRETCH = with_conformers(CLEAN, peptide(angles={3: {"psi": 125}, 4: {"phi": -97}}))


def at_the_end(atoms):
    return sorted(atoms, key=lambda atom: atom.altloc == "B")


def occupied(atoms, occupancy):
    return replace(table(atoms), occupancy=np.array(occupancy, np.float32))


@pytest.mark.parametrize("order", [list, in_blocks, at_the_end])
@pytest.mark.parametrize("labelled", [SIDE, STRETCH], ids=["side chain", "backbone"])
@pytest.mark.parametrize("lost", ["AB", "A"])
def test_alternates_without_labels_are_conformers(labelled, order, lost):
    atoms = order(labelled)
    stripped = change(atoms, lambda atom: atom.altloc in lost, altloc="")
    result = full_check(occupied(stripped, [0.5 if atom.altloc else 1 for atom in atoms]))
    assert result.summary()["residues"] == 5
    assert_same_scores(result.records(), rows(labelled))
    assert any("without a label" in row["note"] for row in result.records())


def test_conformers_that_lost_their_occupancies_too():
    atoms = with_conformers(CLEAN, shifted(CLEAN, (0.2, 0.1, 0), at(3)))
    assert_same_scores(rows(change(in_blocks(atoms), altloc="")), rows(atoms))


def test_two_residue_types_without_labels_share_one_position():
    builds = [peptide(f"ALA {name} ALA") for name in ("SER", "LEU")]
    atoms = [*filter(at(1), builds[0]), *filter(at(2), builds[0]), *filter(at(2), builds[1]), *filter(at(3), builds[0])]
    result = full_check(occupied(atoms, [0.5 if atom.number == 2 else 1 for atom in atoms]))
    assert result.summary()["residues"] == 3
    assert_same_scores([row for row in result.records() if row["number"] == 2], [rows(build)[1] for build in builds])


def test_a_suggestion_moves_only_its_own_unlabelled_conformer():
    result = full_check(table(change(SIDE, altloc="")))
    moving = result.suggest(result.find("A", 2, altloc="B"))[0].atoms
    assert {SIDE[index].altloc for index in moving} == {"B"}


def test_superposed_copies_with_the_same_labels_stay_apart_in_linear_memory():
    def peak(copies):
        atoms = table([atom for copy in range(copies) for atom in shifted(CLEAN, (copy / 1000, 0, 0))])
        tracemalloc.start()
        result = full_check(atoms)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert_same_scores(result.records(), rows(CLEAN) * copies)
        return most

    assert peak(240) < 6 * peak(60)


@pytest.mark.parametrize(
    "segment",
    [lambda atom: "PROA" * (atom.name in ("N", "CA", "C", "O")), lambda atom: f"{atom.xyz[0]:.1f}"],
    ids=["on some atoms", "another on each"],
)
def test_segments_do_not_split_a_residue(segment):
    assert_same_rows(rows(change(CLEAN, segment=segment)), rows(CLEAN), but=["segment"])


def test_side_chains_without_a_segment_find_their_own_monomer():
    second = shifted(peptide(angles={2: {"chi1": -175, "chi2": 62}}), (0, 0, 9))
    atoms = change(CLEAN, segment="PROA") + change(second, segment="PROB")
    patchy = change(atoms, lambda atom: atom.name not in ("N", "CA", "C", "O"), segment="")
    assert_same_rows(rows(patchy), rows(atoms))


def test_a_conformer_in_another_segment_belongs_to_its_residue():
    atoms = change(STRETCH, lambda atom: atom.altloc != "B", segment="PROA")
    assert_same_rows(rows(atoms), rows(change(STRETCH, segment="PROA")))


ODD_NAMES = {"N": "N7", "CA": "C12", "C": "C13", "O": "O4", "CB": "CA", "CG": "C"}


@pytest.mark.parametrize("numbers", [[3], [2, 3]])
def test_a_residue_of_unknown_name_and_atoms_is_linked_by_its_bonds(numbers):
    odd = change(CLEAN, lambda a: a.number in numbers, residue="XYZ", name=lambda a: ODD_NAMES.get(a.name, a.name))
    found, clean = rows(odd), rows(CLEAN)
    assert [row["category"] == "unscored" for row in found] == [n in numbers for n in range(1, 6)]
    assert_same_scores(*([row for row in each if row["number"] not in numbers] for each in (found, clean)))


def test_a_cap_of_unknown_name_gives_its_angles_and_gets_no_row():
    cap = change(without(CLEAN, at(1, "N")), at(1), residue="MYR", name=lambda atom: ODD_NAMES[atom.name])
    assert_same_scores(rows(cap), rows(CLEAN)[1:])


def test_a_ligand_on_the_n_terminus_that_is_no_amide_makes_no_peptide():
    methyl = Atom("C1", "LIG", 9, tuple(place(*xyz_of(CLEAN, 1, "C", "CA", "N"), 1.46, 112, 60)))
    assert_same_rows(rows([*CLEAN, methyl]), rows(CLEAN))


def test_a_chain_may_go_on_through_a_side_chain():
    names = {"N": "CB", "CA": "CG", "C": "CD", "O": "OE1"}
    glutamate = change(without(CLEAN, at(1, "CB")), at(1), residue="GLU", name=lambda atom: names[atom.name])
    ends = [
        Atom(name, "GLU", 1, tuple(np.add(glutamate[0].xyz, (0, 0, 1.5 * n)))) for n, name in enumerate(("CA", "C"), 1)
    ]
    result = full_check(table(ends + glutamate))
    assert (result.records()[1]["note"], result.summary()["breaks"]) == ("its N is bonded to a side chain", [])


@pytest.mark.parametrize(
    ("parent", "name", "extra", "note"),
    [
        ("HIS", "HIP", "P", "HIP: backbone scored as HIS, side chain not scored"),
        ("LYS", "LYP", "CM", "LYP: backbone scored as LYS, side chain not scored"),
        ("SER", "HSE", "OD", "HSE: backbone scored as SER, side chain not scored"),
        ("ARG", "AR0", "C9", "no model for this residue type"),
        ("HIS", "HIP", "HE2", "HIP scored as HIS"),
        ("LYS", "LYP", "MNZ1", "LYP scored as LYS"),  # a virtual site
    ],
)
def test_a_force_fields_name_counts_only_if_the_atoms_fit_it(parent, name, extra, note):
    atoms = change(peptide(f"ALA {parent} ALA"), at(2), residue=name)
    found = rows(sorted([*atoms, Atom(extra, name, 2, (30, 30, 30))], key=lambda atom: atom.number))
    assert (found[1]["note"], found[1]["sidechain_bits"] is None) == (note, not note.endswith(parent))
    assert_same_scores(found[::2], rows(peptide(f"ALA {parent} ALA"))[::2])


def test_a_ligand_with_a_force_fields_name_gets_no_row():
    ligand = change(shifted(peptide("TRP"), (0, 25, 0)), residue="TYM", number=400)
    assert_same_rows(rows(CLEAN + ligand), rows(CLEAN))


def test_a_break_is_in_both_rows_and_in_the_summary_with_its_length():
    carbon, nitrogen = xyz_of(CLEAN, 3, "C")[0], xyz_of(CLEAN, 4, "N")[0]
    result = full_check(table(shifted(CLEAN, (nitrogen - carbon) * (2.4 / 1.33 - 1), lambda atom: atom.number > 3)))
    assert ["chain break, C-N 2.40 A" in row["note"] for row in result.records()] == [False, False, True, True, False]
    assert result.summary()["breaks"] == [{"before": "ARG A 3", "after": "ASP A 4", "length": 2.4}]
    assert "1 chain break (C-N): ARG A 3 to ASP A 4, 2.40 A" in report_text(result)


def test_a_free_amino_acid_and_another_chain_are_no_breaks():
    free, other = change(shifted(peptide("GLU"), (0, 20, 0)), number=301), change(shifted(CLEAN, (0, 40, 0)), chain="B")
    assert full_check(table(CLEAN + free + other)).summary()["breaks"] == []


def test_zero_occupancy_is_said_unless_the_column_is_unused():
    result = full_check(occupied(CLEAN, [not at(2, "CG", "CD1", "CD2")(atom) for atom in CLEAN]))
    assert (result.records()[1]["note"], result.summary()["zero_occupancy"]) == ("zero occupancy: CG CD1 CD2", 1)
    assert_same_scores(result.records(), rows(CLEAN))
    assert_same_rows(full_check(occupied(CLEAN, [0] * len(CLEAN))).records(), rows(CLEAN))


def test_swapped_arginine_names_get_a_note():
    other = {"NH1": "NH2", "NH2": "NH1"}
    row = rows(change(CLEAN, name=lambda atom: other.get(atom.name, atom.name)))[2]
    assert (row["bits"], row["note"][:11]) == (pytest.approx(rows(CLEAN)[2]["bits"], abs=2e-3), "NH1 and NH2")


def test_a_result_keeps_no_array_of_the_callers():
    atoms, turned = table(CLEAN), table(peptide(angles={2: {"chi1": 0}}))
    result = full_check(atoms)
    atoms.xyz[:] = turned.xyz
    assert_same_rows(result.moved(atoms.xyz).records(), full_check(turned).records())
    assert_same_rows(result.records(), rows(CLEAN))


@pytest.mark.parametrize(
    "atoms",
    [
        CLEAN,
        STRETCH,
        change(in_blocks(STRETCH), altloc=""),
        change(CLEAN, at(3), residue="XYZ", name=lambda atom: ODD_NAMES.get(atom.name, atom.name)),
        change(CLEAN, lambda atom: atom.name == "CB", segment="X"),
    ],
    ids=["plain", "conformers", "unlabelled", "unknown residue", "segments"],
)
def test_moved_equals_check_as_bonds_break_and_form(atoms):
    random, start = np.random.default_rng(0), table(atoms)
    number, result = np.array([atom.number for atom in atoms]), full_check(start)
    for step in range(16):
        xyz = start.xyz.copy()
        chosen = (number == random.integers(1, 6), random.random(len(xyz)) < 0.05, number > 2, number < 0)[step % 4]
        xyz[chosen] += random.normal(0, random.choice([0.3, 1.5, 9]), 3)
        result, afresh = result.moved(xyz), full_check(replace(start, xyz=xyz))
        assert_same_rows(result.records(), afresh.records())
        assert result.summary() == afresh.summary()


@pytest.mark.filterwarnings("error")
def test_coordinates_beyond_single_precision_leave_their_residue_unscored():
    blown_up = change(CLEAN, at(3, "CA"), xyz=(1e300, 0, 0))
    for result in (full_check(table(blown_up)), full_check(table(CLEAN)).moved([atom.xyz for atom in blown_up])):
        assert result.unscored.tolist() == [False, False, True, False, False]


@pytest.mark.parametrize("label", [{"number": -(2**63)}, {"number": 10**30}, {"model": 2**40}, {"model": -1}], ids=str)
def test_absurd_numbers_are_refused(label):
    with pytest.raises(pc.PhisicalError, match=r"must be from|of its type"):
        table(change(CLEAN, at(3), **label))
