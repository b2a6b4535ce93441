"""The checks that are not queries, and what any entry of the table gets for free."""

from dataclasses import replace

import numpy as np
import pytest

import phisical_core as pc
from phisical_core.chemistry import AMINO_ACIDS, TERMS
from phisical_core.mixtures import DEFAULT_STEP
from phisical_core.mixtures.curves import curves_path
from phisical_core.result import check_atoms
from phisical_core.verdicts import CATEGORIES, categorise, judge, make_criteria, shown_bits
from phisical_core.verdicts.checks import Check
from phisical_core.verdicts.judging import expected_shares, sampled_shares

from support import reference
from support.peptides import ALL_TWENTY, at, change, peptide, rows, table


def reflected(atoms, number, plane, moving):
    """Some atoms of a residue, mirrored in the plane through three others."""
    a, b, c = (np.array(next(filter(at(number, name), atoms)).xyz) for name in plane)
    normal = np.cross(b - a, c - a) / np.linalg.norm(np.cross(b - a, c - a))
    return change(
        atoms,
        lambda atom: atom.number == number and moving(atom.name),
        xyz=lambda atom: tuple(atom.xyz - 2 * np.dot(np.subtract(atom.xyz, a), normal) * normal),
    )


def inverted_ca(atoms, number):
    return reflected(atoms, number, ("N", "CA", "C"), lambda name: name not in ("N", "CA", "C", "O"))


@pytest.mark.parametrize("number", [n for n, name in enumerate(ALL_TWENTY.split(), 1) if name != "GLY"])
def test_an_inverted_ca_is_an_outlier_by_chirality(number):
    found = rows(inverted_ca(peptide(ALL_TWENTY), number))
    assert [row["number"] for row in found if row["inverted"]] == [number]
    row = found[number - 1]
    assert (row["category"], row["check"], row["borderline"], row["inverted"][:2]) == (
        "outlier",
        "chirality",
        False,
        "CA",
    )
    assert "Inverted chirality at CA" in row["why"]


@pytest.mark.parametrize(("residue", "first"), [("THR", "OG1"), ("ILE", "CG1")])
def test_an_inverted_cb_is_one_too(residue, first):
    row = rows(reflected(peptide(f"ALA {residue} ALA"), 2, ("CA", "CB", first), "CG2".__eq__))[1]
    assert (row["category"], row["check"], row["inverted"]) == ("outlier", "chirality", "CB")
    assert row["why"].startswith("Inverted chirality at CB")


@pytest.mark.parametrize(("name", "invert", "wrong"), [("DAL", False, True), ("DAL", True, False), ("SEP", True, True)])
def test_the_name_says_which_hand_is_right(name, invert, wrong):
    atoms = change(peptide("GLY ALA GLY"), at(2), residue=name)
    row = rows(inverted_ca(atoms, 2) if invert else atoms)[1]
    assert (row["check"] == "chirality", "an L centre" in row["why"]) == (wrong, not invert)


def test_a_query_alone_decides_but_the_row_still_tells_of_an_inverted_centre():
    row = rows(inverted_ca(peptide(), 2), query="phi,psi")[1]
    assert (row["category"], row["inverted"]) == ("favored", "CA")


def share_favored(residue, **fixed):
    drawn = pc.load_model(residue).sample(2000, seed=3) | {term: np.full(2000, value) for term, value in fixed.items()}
    angles = np.array([drawn.get(term, np.full(2000, np.nan)) for term in TERMS], float)
    criteria = make_criteria()
    scores = judge(criteria, np.full(2000, AMINO_ACIDS.index(residue)), angles, drawn["prepro"]).scores[0]
    side_chain = [list(criteria.checks).index(name) for name in ("sidechain", "eclipse")]
    return np.mean(np.fmin.reduce(scores[side_chain]) >= 0)


@pytest.mark.parametrize("angle", [120, -120, 0])
@pytest.mark.parametrize(("residue", "term"), [("LYS", "chi2"), ("LYS", "chi3"), ("LYS", "chi4"), ("ARG", "chi3")])
def test_good_angles_do_not_pay_for_an_eclipsed_one(residue, term, angle):
    assert share_favored(residue, **{term: angle}) < 0.05


def test_at_most_8_percent_of_sound_side_chains_are_not_favored():
    models = [model for model in pc.load_models().models if "chi1" in model.terms]
    shares = [share_favored(model.residue) for model in models]
    assert np.average(shares, weights=[model.provenance["rows"] for model in models]) > 0.92


def test_the_eclipse_check_is_the_worst_single_chi_with_its_allowance():
    row = rows(peptide("ALA LYS ALA", {2: {"chi3": 118}}))[1]
    singles = [reference.bits(pc.load_model("LYS"), row, (f"chi{n}",)) for n in range(1, 5)]
    assert row["eclipse_bits"] == pytest.approx(min(singles) + 2, abs=0.01)
    assert (row["category"], row["check"]) == ("allowed", "eclipse")
    assert row["why"].startswith("An eclipsed chi3 = 118 deg")
    assert rows(peptide("ALA LYS ALA", {2: {"chi3": 118}}), query="eclipse")[1]["bits"] == row["bits"]


@pytest.mark.parametrize(("omega", "opening"), [(3, "A cis peptide before a residue"), (125, "A twisted peptide")])
def test_a_cis_or_twisted_peptide_is_named_whichever_check_decides(omega, opening):
    row = rows(peptide("ALA LEU ALA", {2: {"omega": omega, "phi": 20}}), query="phi,psi|omega")[1]
    assert row["why"].startswith(opening)
    assert rows(peptide("ALA LEU ALA", {2: {"omega": omega}}))[1]["why"].count(" peptide") == 1


def test_a_favored_cis_proline_says_so_in_its_note():
    row = rows(peptide("ALA PRO ALA", {2: {"omega": 0, "phi": -75, "psi": 160, "chi1": 33}}), query="omega")[1]
    assert (row["category"], row["isomer"], row["note"]) == ("favored", "cis", "cis peptide")


def test_shown_bits_never_contradict_the_category():
    for bits in np.concatenate([line + np.linspace(-0.2, 0.2, 81) for line in (-4, 0)]):
        assert categorise(float(shown_bits(bits))) == categorise(bits)
        assert abs(float(shown_bits(bits)) - bits) < 0.1001
    assert [shown_bits(bits) for bits in (-0.04, 0.04, -0.0, -3.96, -4.04)] == ["-0.1", "0.0", "0.0", "-4.0", "-4.1"]


def test_a_check_that_looks_along_the_chain_never_goes_stale():
    def chi1_two_before(subjects):
        previous, chi1 = subjects.conformation.topology.previous, subjects.conformation.torsions.scored[3]
        rows = np.append(previous, -1)[previous[subjects.rows]]
        return np.tile(np.where(rows >= 0, chi1[rows] / 10, np.nan), (3, 1))

    check = Check("distant", "", chi1_two_before, lambda subjects: ["Far."] * len(subjects), None, reach=2)
    criteria = replace(make_criteria(), checks={"distant": check})
    before, after = (table(peptide(ALL_TWENTY, {11: {"chi1": chi1}})) for chi1 in (60, -60))
    moved = check_atoms(before, criteria, "").moved(after.xyz)
    np.testing.assert_allclose(moved.bits, check_atoms(after, criteria, "").bits)
    (record,) = moved.records([12])
    assert (record["check"], record["why"][-4:]) == ("distant", "Far.")


def test_the_tabulated_shares_are_those_of_todays_checks_and_models():
    """If not, run tools/expected_shares.py."""
    fresh = [sampled_shares(pc.load_models(), None, DEFAULT_STEP, restype, 3000) for restype in range(20)]
    tabulated = expected_shares(make_criteria(), np.arange(20))
    assert tabulated == pytest.approx(np.mean(fresh, axis=0), abs=0.004)
    assert tabulated[CATEGORIES.index("outlier")] == pytest.approx(np.mean(fresh, axis=0)[0], abs=0.0015)


def test_the_shipped_curves_are_those_of_the_shipped_models():
    """If not, run tools/curves.py."""
    table = np.load(curves_path(pc.load_models()))
    assert len(table) > 40
    for restype, term, knots in table:
        model, name = pc.load_models().models[restype], TERMS[term]
        assert knots == pytest.approx(model.compression({name: np.linspace(0, 360, len(knots))}, name), abs=0.01)


def test_a_conditional_on_prepro_counts_it_once():
    model, angles = pc.load_model("ALA"), {"phi": -63, "psi": -42, "prepro": 1}
    given = model.conditional(prepro=1)
    expected = reference.bits(model, angles, ("phi", "psi"), ("prepro",))
    assert given.compression(angles, "phi,psi|prepro") == pytest.approx(expected, abs=0.01)
    assert given.conditional(prepro=1).compression(angles, "phi,psi") == pytest.approx(expected, abs=0.01)
    assert given.sample(200, seed=0)["prepro"].all()
