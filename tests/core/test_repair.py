import re

import numpy as np
import pytest

import phisical_core as pc
from phisical_core.kinds.sidechain.repairs.modes import side_chain_modes
from phisical_core.verdicts.rotamers import name_rotamers

from support.peptides import (
    SIDE_CHAINS,
    Atom,
    applied,
    at,
    change,
    peptide,
    place,
    rows,
    table,
    with_conformers,
    without,
    xyz_of,
)

ROTATABLE = [name for name in SIDE_CHAINS if name not in ("ALA", "GLY", "PRO")]


def middle(residue, **angles):
    return peptide(f"ALA {residue} ALA", {2: angles})


def distances(atoms):
    xyz = np.array([atom.xyz for atom in atoms])
    return np.linalg.norm(xyz[:, None] - xyz, axis=2)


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


@pytest.mark.parametrize(
    ("residue", "term", "value"), [("SER", "chi1", -110), ("LEU", "omega", 140), ("PHE", "chi1", -15)]
)
def test_the_nearest_favored_value_is_favored_and_nothing_nearer_is(residue, term, value):
    distance, target = map(
        int, re.search(r"is (\d+) deg away, at (-?\d+)", rows(middle(residue, **{term: value}))[1]["why"]).groups()
    )
    check = "peptide_bits" if term == "omega" else "sidechain_bits"
    assert abs(target - value) == distance
    assert rows(middle(residue, **{term: target}))[1][check] >= -0.03
    assert all(rows(middle(residue, **{term: value + by}))[1][check] < 0 for by in (2 - distance, distance - 2))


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


@pytest.mark.parametrize("residue", ROTATABLE)
def test_a_suggestion_sets_the_torsions_and_nothing_else(residue):
    atoms = middle(residue, chi1=5, chi2=115)
    # A hydrogen on CB turns with chi1, and one on CA stays.
    n, ca, cb, c = xyz_of(atoms, 2, "N", "CA", "CB", "C")
    atoms += [
        Atom("HB2", residue, 2, tuple(place(n, ca, cb, 1.1, 109, -175))),
        Atom("HA", residue, 2, tuple(place(c, n, ca, 1.1, 109, 118))),
    ]
    near = distances(atoms) < 2.0
    bonds_and_angles = near.astype(int) @ near > 0
    for suggestion in pc.check(table(atoms)).suggest(1)[:3]:
        after = applied(atoms, suggestion)
        row = rows(after)[1]
        bits = row["sidechain_bits" if row["category"] == "favored" else "bits"]
        assert (row["rotamer"], bits) == (suggestion.name, pytest.approx(suggestion.bits, abs=0.02))
        assert row["chi1"] == pytest.approx(suggestion.chi[0], abs=0.1)
        assert distances(after)[bonds_and_angles] == pytest.approx(distances(atoms)[bonds_and_angles], abs=1e-3)
        moved = {a.name for a, b in zip(atoms, after, strict=True) if a != b}
        assert "HB2" in moved
        assert not moved & {"N", "CA", "C", "O", "CB", "HA"}


@pytest.mark.parametrize(("obstacle", "in_the_way"), [("LIG", True), ("HOH", False)])
def test_a_ligand_in_the_way_demotes_a_rotamer_and_a_water_does_not(obstacle, in_the_way):
    atoms = middle("PHE", chi1=5)
    best = pc.check(table(atoms)).suggest(1)[0]
    blocked = pc.check(table([*atoms, Atom("O", obstacle, 9, tuple(best.xyz[-1]))])).suggest(1)
    assert (blocked[0].name != best.name) == in_the_way
    assert (next(each for each in blocked if each.name == best.name).clashes > best.clashes) == in_the_way


def test_a_suggestion_for_one_conformer_leaves_the_other():
    atoms = with_conformers(middle("LYS"), middle("LYS", chi3=120))
    result = pc.check(table(atoms))
    before, after = result.records(), rows(applied(atoms, result.suggest(result.find("A", 2, altloc="B"))[0]))
    # Its chance follows the rate of mistakes in the rest of the model.
    assert after[1] == {**before[1], "sidechain_chance": pytest.approx(before[1]["sidechain_chance"], abs=0.02)}
    assert (after[2]["chi2"], after[2]["category"]) == (before[2]["chi2"], "favored")


def test_a_d_amino_acid_gets_mirrored_suggestions():
    atoms = middle("LEU", chi1=5)
    mirror = change(atoms, residue=lambda a: {"ALA": "DAL", "LEU": "DLE"}[a.residue], xyz=lambda a: np.negative(a.xyz))
    left, right = (pc.check(table(each)).suggest(1)[0] for each in (atoms, mirror))
    assert right.chi == pytest.approx(np.negative(left.chi), abs=0.2)
    assert right.xyz == pytest.approx(-left.xyz, abs=0.01)


def bonded_to(atoms, names, partner, residue, length):
    return [*atoms, Atom(partner, residue, 9, tuple(place(*xyz_of(atoms, 2, *names), length, 122, 180)))]


@pytest.mark.parametrize(
    ("atoms", "reason"),
    [
        (middle("GLY"), "no side-chain torsion"),
        (without(middle("LYS"), at(2, "NZ")), "lacks NZ"),
        (change(middle("SER"), at(2), residue="SEP"), "no model of its side chain"),
        (bonded_to(middle("CYS"), ("CA", "CB", "SG"), "SG", "CYS", 2.04), "a disulfide"),
        (bonded_to(middle("ASN"), ("CB", "CG", "ND2"), "C1", "NAG", 1.44), "a covalent link to NAG C1"),
        (bonded_to(middle("LYS"), ("CD", "CE", "NZ"), "C", "GLY", 1.33), "a covalent link to GLY C"),
    ],
)
def test_what_cannot_be_built_rightly_gets_the_reason(atoms, reason):
    with pytest.raises(pc.PhisicalError, match=reason):
        pc.check(table(atoms)).suggest(1)


def test_a_haem_iron_is_no_clash_for_its_histidine():
    atoms = middle("HIS")
    haem = [
        *bonded_to(atoms, ("CG", "CD2", "NE2"), "FE", "HEM", 2.05),
        Atom("CMA", "HEM", 9, xyz_of(atoms, 2, "CA")[0] + 6),
    ]
    free, bound = (pc.check(table(each)).suggest(1)[0] for each in (atoms, haem))
    assert (bound.name, bound.clashes) == (free.name, free.clashes)


def test_hydrogen_and_deuterium_on_a_shared_side_chain_both_move():
    atoms = middle("SER", chi1=0)
    spot = tuple(place(*xyz_of(atoms, 2, "CA", "CB", "OG"), 0.96, 109, 180))
    atoms += [Atom("HG", "SER", 2, spot, altloc="A"), Atom("DG", "SER", 2, spot, altloc="B")]
    after = applied(atoms, pc.check(table(atoms)).suggest(1)[0])
    assert after[-1].xyz == after[-2].xyz != spot


def test_where_one_angle_is_not_enough_the_sentence_gives_its_best_value():
    why = rows(middle("LEU", chi1=0, chi2=-120))[1]["why"]
    term, best = re.search(r"(chi\d) = .* at (-?\d+) deg, is not favored unless", why).groups()
    bits = [rows(middle("LEU", **{"chi1": 0, "chi2": -120, term: int(best) + by}))[1]["bits"] for by in (0, -5, 5, 120)]
    assert max(bits) == bits[0] < 0
