"""The papers' examples, and awkward wwPDB entries."""

import functools

import gemmi
import numpy as np
import pytest

from phisical_core.chemistry import PLANAR_TWINS, TERMS
from phisical_core.result import full_check

from support.compare import assert_same_rows
from support.places import PHI_PSI_COUNTS, ROOT, entry
from support.scrambling import recovered

# Table 1 of Amarasinghe et al. (2025): bits, and their change upwards and downwards.
TABLE_1 = {
    "phi": (1.1, 0.0, 0.0),
    "psi": (0.7, 0.3, -0.3),
    "chi1": (3.4, 0.0, -0.1),
    "chi2": (3.2, 0.0, 0.0),
    "chi3": (2.6, 0.2, -0.3),
    "chi4": (1.5, 0.1, -0.1),
    "phi,psi": (2.5, 0.3, -0.3),
    "chi1|phi,psi": (3.0, 0.3, -0.5),
}


@functools.cache
def records(name):
    return full_check(entry(name)).records()


@functools.cache
def arginine_368(query=None):
    result = full_check(entry("3c7f.pdb"), query)
    return result.records([result.find("A", 368)])[0]


@pytest.mark.parametrize("query", TABLE_1)
def test_the_papers_arginine_scores_as_in_its_table(query):
    row, (bits, up, down) = arginine_368(query), TABLE_1[query]
    assert row["bits"] == pytest.approx(bits, abs=0.4)
    assert [row["bits_high"] - row["bits"], row["bits_low"] - row["bits"]] == pytest.approx([up, down], abs=0.2)


def test_the_papers_arginine_is_an_outlier_by_its_peptide():
    row = arginine_368()
    published = [-19.15, -130.68, 120.11, -67.61, 178.90, -174.16, -171.50, -179.13]
    assert [row[term] for term in TERMS] == pytest.approx(published, abs=0.01)
    assert (row["category"], row["check"]) == ("outlier", "peptide")
    assert arginine_368("omega")["category"] == arginine_368("omega,phi,psi")["category"] == "outlier"


def test_the_documented_comparison_with_the_paper_is_current():
    lines = [line.split(" | ") for line in (ROOT / "docs/reference/method.md").read_text("utf-8").splitlines()]
    documented = {
        cells[0].strip("|` ").replace("\\", ""): cells[2] for cells in lines if len(cells) == 3 and "(+" in cells[2]
    }
    assert len(documented) == 16
    for query, text in documented.items():
        assert float(text.split()[0].replace("−", "-")) == pytest.approx(arginine_368(query)["bits"], abs=0.06), query


def test_the_papers_29_flat_prolines_are_outliers():
    flat = [
        row for row in records("3h8g.pdb") if row["residue"] == "PRO" and abs(row["chi2"]) < 5 and abs(row["chi1"]) > 20
    ]
    assert len(flat) == 29
    assert all(row["sidechain_bits"] < -4 and row["category"] == "outlier" for row in flat)


@pytest.mark.parametrize("name", PHI_PSI_COUNTS)
def test_every_residue_with_both_backbone_angles_has_them(name):
    first = [row for row in records(name) if row["model"] == 1 and None not in (row["phi"], row["psi"])]
    assert len({(row["segment"], row["chain"], row["number"], row["icode"]) for row in first}) == PHI_PSI_COUNTS[name]
    assert all(row["note"] for row in records(name) if row["category"] == "unscored")


def test_renaming_every_symmetric_side_chain_changes_no_score():
    structure = gemmi.read_structure(str(entry("7ddo.pdb")))
    assert_same_rows(full_check(structure).records(), records("7ddo.pdb"))
    for site in structure[0].all():
        if site.atom.name[:-1] == PLANAR_TWINS.get(site.residue.name, "")[:-1] and site.atom.name[-1] in "12":
            site.atom.name = site.atom.name[:-1] + "21"[int(site.atom.name[-1]) - 1]
    renamed = full_check(structure).records()
    assert [row["bits"] for row in renamed] == pytest.approx([row["bits"] for row in records("7ddo.pdb")], abs=2e-3)
    assert sum(a["chi2"] != b["chi2"] for a, b in zip(renamed, records("7ddo.pdb"), strict=True)) > 100


def test_what_is_particular_to_each_entry():
    assert {row["residue"] for row in records("3jqh.cif") if row["number"] == 15} == {"ARG", "GLN", "GLU"}
    assert all(row["chi3"] is not None for row in records("1a8o.pdb") if row["residue"] == "MSE")
    assert sum(bool(row["prepro"]) for row in records("1cag.cif")) >= 55
    cis = {
        (r["chain"], r["number"]) for r in records("3wip.cif") if r["residue"] != "PRO" and abs(r["omega"] or 180) < 30
    }
    assert len(cis) == 3
    assert [len(full_check(entry(name)).summary()["models"]) for name in ("1l2y.pdb", "2ofg.cif", "6yfy.cif")] == [
        38,
        3,
        26,
    ]


def test_the_likeliest_conformation_recovers_chi1_of_a_scrambled_side_chain():
    hits = np.concatenate(
        [recovered(full_check(entry(name)), every=4) for name in ("3c7f.pdb", "1dix.pdb", "1hvr.pdb", "1a8o.pdb")]
    )
    assert len(hits) > 150
    # The ranking trusts what was built, so a scramble that lands in a plausible rotamer is kept.
    assert hits.mean() >= 0.65
