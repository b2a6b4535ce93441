import re

import numpy as np
import pytest

import phisical_core as pc
from phisical_core.kinds.sidechain.modes import side_chain_modes
from phisical_core.result import full_check
from phisical_core.verdicts import explain, name_rotamers

from support.peptides import (
    middle,
    rows,
    table,
)


@pytest.mark.parametrize(
    ("residue", "angles", "name"),
    [
        ("LEU", {}, "mt"),
        ("GLN", {"chi1": -175, "chi2": 65, "chi3": 45}, "tp40"),
        ("ARG", {"chi4": -88}, "mtt-85"),
        ("ASP", {"chi2": 150}, "m-30"),
        ("LYS", {"chi4": 65}, "mttp"),
        ("PRO", {}, "Cg_endo"),
        ("PRO", {"chi1": -25, "chi2": 38}, "Cg_exo"),
        ("VAL", {}, "t"),
        ("GLY", {}, ""),
    ],
)
def test_rotamers_have_their_conventional_names(residue, angles, name):
    assert rows(middle(residue, **angles))[1]["rotamer"] == name


@pytest.mark.parametrize(
    ("residue", "angles", "opening"),
    [
        ("LEU", {"omega": 5}, "A cis peptide before a residue that is not proline"),
        ("LEU", {"omega": 120}, "A twisted peptide, omega = 120 deg"),
        ("LEU", {"chi2": -120}, "An eclipsed chi2 = -120 deg"),
        ("PRO", {"chi1": 30, "chi2": 0}, "A flat proline ring"),
        ("ALA", {"phi": 120, "psi": 140}, "An unlikely phi = 120 deg"),
        ("ARG", {"chi5": 40}, "A guanidinium group"),
    ],
)
def test_the_sentence_names_the_angle_to_blame(residue, angles, opening):
    found = rows(middle(residue, **angles))
    assert opening in found[1]["why"]
    assert rows(middle(residue))[1]["why"] == ""


def unnamed_why(atoms):
    """The sentence of the second residue, as it is where no mistake is named."""
    return explain(full_check(table(atoms)).assessment, np.array([1]))[0]


@pytest.mark.parametrize(
    ("residue", "term", "value"), [("SER", "chi1", -110), ("LEU", "omega", 140), ("PHE", "chi1", -15)]
)
def test_the_nearest_favored_value_is_favored_and_nothing_nearer_is(residue, term, value):
    why = unnamed_why(middle(residue, **{term: value}))
    distance, target = map(int, re.search(r"is (\d+) deg away, at (-?\d+)", why).groups())
    check = "peptide_bits" if term == "omega" else "sidechain_bits"
    assert abs(target - value) == distance
    assert rows(middle(residue, **{term: target}))[1][check] >= -0.03
    assert all(rows(middle(residue, **{term: value + by}))[1][check] < 0 for by in (2 - distance, distance - 2))


def test_only_beside_a_named_mistake_is_the_nearest_favored_value_left_out():
    named, unnamed = (rows(middle("LEU", **angles))[1] for angles in ({"chi1": 0, "chi2": -120}, {"phi": -25}))
    assert (bool(named["mistake"]), "eclipsed" in named["why"], "deg away" in named["why"]) == (True, True, False)
    assert (unnamed["mistake"], "deg away" in unnamed["why"]) == ("", True)


@pytest.mark.parametrize("residue", ["SER", "ASN", "LEU", "ARG"])
def test_modes_are_peaks_with_the_probability_of_their_rotamer(residue):
    model, given = pc.load_model(residue), {"phi": -63, "psi": -42}
    modes = side_chain_modes(model, given)
    terms = model.terms[3:7]
    drawn = model.sample(40_000, seed=1, given=given)
    names = name_rotamers(residue, np.array([drawn[term] for term in terms]))
    for mode in modes[:3]:
        assert mode.probability == pytest.approx(np.mean(names == mode.name), abs=0.01)
        slopes = model.gradient({**given, **dict(zip(terms, mode.chi, strict=True))}, "sidechain")
        assert np.abs([*slopes.values()]).max() < 0.01


def test_where_one_angle_is_not_enough_the_sentence_gives_its_best_value():
    why = unnamed_why(middle("LEU", chi1=0, chi2=-120))
    term, best = re.search(r"(chi\d) = .* at (-?\d+) deg, is not favored unless", why).groups()
    bits = [rows(middle("LEU", **{"chi1": 0, "chi2": -120, term: int(best) + by}))[1]["bits"] for by in (0, -5, 5, 120)]
    assert max(bits) == bits[0] < 0
