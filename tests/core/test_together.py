"""Structures that are scored together get what each gets alone."""

import numpy as np
import pytest

import phisical_core as pc
from phisical_core.result import Job, check_together, full_check
from phisical_core.structure import to_atoms
from phisical_core.verdicts import make_criteria

from support.compare import assert_same_rows
from support.peptides import ALL_TWENTY, at, change, flawed, peptide, shifted, table, with_conformers, without
from support.places import entry

CLEAN = peptide(ALL_TWENTY)
# All in one place and under the same labels, so that any leak between them would show.
KINDS = [
    flawed(),
    CLEAN,
    change(CLEAN, residue="HOH", name="O"),
    with_conformers(peptide(angles={2: {"chi1": 0, "chi2": 120}}), peptide()),
    CLEAN + change(flawed(), model=2),
    change(without(CLEAN, at(7)), model=7),
    CLEAN + shifted(CLEAN, (0.4, 0, 0)),
    [],
]


def together(tables, queries=(None,)):
    asked = [queries[index % len(queries)] for index in range(len(tables))]
    jobs = [Job(atoms, make_criteria(query), "atoms") for atoms, query in zip(tables, asked, strict=True)]
    return check_together(jobs), asked


@pytest.mark.parametrize("queries", [(None,), (None, "chi|phi,psi", None)])
def test_each_has_its_own_rows(queries):
    tables = [table(atoms) if atoms else pc.Atoms.from_columns([], [], [], []) for atoms in KINDS]
    results, asked = together(tables, queries)
    assert [index for index, result in enumerate(results) if result is None] == [2, 7]
    assert sum(bool(result and result.findings.part_of) for result in results) >= 4
    for atoms, result, query in zip(tables, results, asked, strict=True):
        if result:
            assert_same_rows(result.records(), full_check(atoms, query).records())


def test_the_chances_are_worked_out_once_when_asked_for_and_follow_an_edit():
    (first, second, third), _ = together([table(flawed()), table(CLEAN), table(CLEAN)])
    edited = table(peptide(ALL_TWENTY, {11: {"chi1": 0}}))
    early = third.moved(edited.xyz)
    assert not second.has_chances
    assert len(first.mistakes)
    assert second.has_chances
    assert np.isfinite(second.chances.sidechain).any()
    for moved in (early, second.moved(edited.xyz)):
        assert_same_rows(moved.records(), full_check(edited).records())


@pytest.mark.reads_files
def test_real_structures():
    import gemmi

    names = "1a8o.pdb", "1l2y.pdb", "1k6p.pdb", "5vav.pdb", "1cag.cif", "3jqh.cif", "4i39.cif"
    tables = [to_atoms(gemmi.read_structure(str(entry(name)))) for name in names]
    for atoms, result in zip(tables, together(tables)[0], strict=True):
        assert_same_rows(result.records(), full_check(atoms).records())
