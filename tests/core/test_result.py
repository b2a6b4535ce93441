import re

import numpy as np
import pytest

import phisical_core as pc
from phisical_core.mixtures.query import NAMED_QUERIES, parse_query
from phisical_core.reports.text import report_text
from phisical_core.result import FullResult

from support import reference
from support.compare import assert_same_rows
from support.peptides import ALL_TWENTY, change, flawed, peptide, rows, table
from support.places import PAGES


def test_the_default_verdict_is_the_worst_check():
    for row in rows(flawed())[1:-1]:
        model = pc.load_model(row["residue"])
        queries = {name: parse_query(name) for name in NAMED_QUERIES}
        expected = {
            name: reference.sensitivity(model, row, query.scored, query.given)
            for name, query in queries.items()
            if query.scored[0] in model.terms
        }
        assert [row["bits"], row["bits_low"], row["bits_high"]] == pytest.approx(
            np.min([*expected.values()], 0), abs=0.03
        )
        assert row["check"] == min(expected, key=expected.get)


def test_good_angles_do_not_pay_for_a_bad_one():
    atoms = peptide("ALA LYS ALA", {2: {"omega": 153}})
    (_, default, _), (_, joint, _) = rows(atoms), rows(atoms, query="joint")
    assert (default["category"], default["check"], joint["category"]) == ("outlier", "peptide", "favored")
    assert (joint["peptide_bits"], joint["check"]) == (None, "omega,phi,psi,chi1,chi2,chi3,chi4,chi5")


def test_the_step_sets_how_many_are_borderline():
    counts = [pc.check(table(flawed()), step=step).summary()["borderline"] for step in (0, 2.5, 20)]
    assert 0 == counts[0] < counts[1] < counts[2]
    for step in (-1, "wide", float("nan")):
        with pytest.raises(pc.PhisicalError, match="step"):
            pc.check(table(flawed()), step=step)


def test_a_query_without_terms_leaves_the_residue_unscored_with_the_reason():
    row = rows(peptide(), query="chi2")[-1]
    assert (row["category"], row["check"], row["borderline"]) == ("unscored", "", False)
    assert "none of the query's terms" in row["note"]


def test_the_summary_counts_each_model():
    summary = pc.check(table(flawed() + change(peptide(), model=2))).summary()
    assert [(each["model"], each["residues"], each["outlier"]) for each in summary["models"]] == [(1, 21, 2), (2, 5, 0)]
    assert summary["percent"]["outlier"] == round(100 * 2 / 26, 2)
    assert sum(summary["expected_percent"][name] for name in ("outlier", "allowed", "favored")) == pytest.approx(
        100, abs=0.1
    )


def test_a_trace_of_ca_atoms_never_reads_as_no_outliers():
    result = pc.check(table([atom for atom in flawed() if atom.name == "CA"]))
    assert result.summary()["percent"]["outlier"] is None
    assert (
        report_text(FullResult.of(result)) == "atoms: nothing could be scored of 21 residues (only CA is present: 21)\n"
    )


@pytest.mark.parametrize("number", [2, 11, 20])
def test_scoring_only_what_moved_equals_scoring_afresh(number):
    before, after = table(peptide(ALL_TWENTY)), table(peptide(ALL_TWENTY, {number: {"chi1": 10, "psi": -100}}))
    result = pc.check(before)
    assert_same_rows(result.moved(after.xyz).records(), pc.check(after).records())
    assert_same_rows(result.records(), pc.check(before).records())


def test_find_names_what_is_missing_or_ambiguous():
    result = pc.check(table(peptide() + change(peptide(), chain="B", xyz=lambda atom: np.add(atom.xyz, 30))))
    assert str(result.label(result.find("B", 3))) == "ARG B 3"
    with pytest.raises(pc.PhisicalError, match="ARG A 3, ARG B 3"):
        result.find(None, 3)
    with pytest.raises(pc.PhisicalError, match="no amino-acid residue C 3"):
        result.find("C", 3)


def test_what_a_result_keeps_cannot_be_edited():
    atoms = table(flawed() + change(flawed(), model=2))
    result = pc.check(atoms)
    before = result.xyz.copy()
    atoms.xyz[:] += 1
    assert np.array_equal(result.xyz, before)
    kept = result.xyz, result.problems, result.mistakes, result.worklist, result.chances.peptide, result.chances.highest
    for array in (*kept, result.shares.flagged, result.review.reviewed, pc.load_model("LEU").means):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


@pytest.mark.parametrize("bad", [[1.7], [-1], [5], ["A"], [True], [[0], [0, 1]]])
@pytest.mark.parametrize(
    "method", ["label", "suggest", "mistake_sentences", "likely_oxygens", "peptide_directions", "records"]
)
def test_what_is_no_row_is_refused(method, bad):
    with pytest.raises(pc.PhisicalError, match="expected rows from 0 to 4"):
        getattr(pc.check(table(peptide())), method)(bad)


def test_an_unknown_field_is_refused_with_those_like_it():
    result = pc.check(table(peptide()))
    with pytest.raises(pc.PhisicalError, match="no field 'bit': it has bits, "):
        result.columns(["bit"])
    assert result.columns("bits") == result.columns(["bits"])


def test_a_user_sees_only_what_the_manual_shows_and_each_has_an_example():
    manual = "".join(page.read_text("utf-8") for page in PAGES if page.stem != "architecture")
    result = pc.check(table(flawed()))
    for each in (result, result.moved(result.xyz + 1), result.mark(10), result.with_b_factor(least=0)):
        assert type(each) is pc.Result
    for name in (name for name in dir(result) if not name.startswith("_")):
        assert re.search(rf"(result\.|`){name}[`(.]|result\.{name}\b", manual), name
        assert name == "source" or ">>>" in getattr(pc.Result, name).__doc__, name
