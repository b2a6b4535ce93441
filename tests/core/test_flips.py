"""Asn, Gln and His: their chances, their hydrogen bonds and the flip."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import phisical_core as pc
from phisical_core.kinds.nqh.chance import Field
from phisical_core.reports import render, suggestions_text
from phisical_core.result import full_check
from phisical_core.structure import as_models

from support import flips
from support.amides import PAIRS, beside, bonded, flipped, hydrogen, ion, paired, water, with_hydrogens
from support.peptides import Atom, applied, at, change, peptide, table, with_conformers, without, xyz_of
from support.symmetry import RING, moved_by

each_residue = pytest.mark.parametrize("residue", PAIRS)


def checked(atoms):
    return pc.check(table(atoms))


def chance(atoms, row=1):
    return float(checked(atoms).chances.nqh[row])


def refusal(atoms, row=1):
    with pytest.raises(pc.PhisicalError) as caught:
        checked(atoms).suggest(row, "nqh")
    return str(caught.value).partition(": ")[2]


def places(atoms):
    return np.array([atom.xyz for atom in atoms])


def on_zinc():
    atoms = peptide("ALA HIS ALA")
    return [*atoms, ion("ZN", 1, hydrogen(atoms, 2, "HE2", 2.05).xyz)]


@each_residue
def test_a_flipped_group_is_named_and_a_right_one_is_not(residue):
    right, wrong = checked(bonded(residue)), full_check(table(flipped(bonded(residue), 2)))
    assert right.records()[1]["nqh_chance"] < 0.1 < 0.8 < wrong.records()[1]["nqh_chance"]
    assert (right.summary()["nqh_mistakes"], wrong.summary()["nqh_mistakes"]) == (0, 1)
    group = "ring" if residue == "HIS" else "amide"
    assert wrong.records()[1]["mistake"] == f"flipped {group}"
    assert (wrong.worklist[0], wrong.records()[0]["nqh_chance"]) == (1, None)
    for form in ("text", "csv", "json", "coot"):
        assert f"The {group} of {residue.capitalize()} 2 is probably flipped" in render(wrong, form)


@each_residue
def test_a_mirror_image_has_the_same_chance(residue):
    atoms = [atom for atom in flipped(bonded(residue), 2) if atom.number <= 3]
    atoms += [water(1, xyz_of(bonded(residue), 11, "OD1")[0])]
    names = {"ALA": "DAL", "ASN": "DSG", "GLN": "DGN", "HIS": "DHI", "HOH": "HOH"}
    mirrored = change(atoms, xyz=lambda atom: tuple(-np.array(atom.xyz)), residue=lambda atom: names[atom.residue])
    assert chance(mirrored) == pytest.approx(chance(atoms), abs=1e-4)


@each_residue
@pytest.mark.parametrize("last", range(0, 360, 45))
def test_one_that_nothing_decides_is_not_named(residue, last):
    assert chance(peptide(residue, {1: {"chi3" if residue == "GLN" else "chi2": last}}), row=0) < 0.5


def test_one_in_a_named_rotamer_is_neither_named_nor_flipped():
    atoms = peptide("ALA HIS ALA", {2: {"chi1": 120}})
    atoms = flipped([*atoms, ion("ZN", 1, hydrogen(atoms, 2, "HE2", 2.05).xyz)], 2)
    record = checked(atoms).records()[1]
    assert min(record["nqh_chance"], record["sidechain_chance"]) > 0.5
    assert record["mistake"] == "wrong rotamer"
    assert "side chain first" in refusal(atoms)


def test_a_metal_decides_a_his_and_holds_it():
    assert chance(on_zinc()) < 0.01 < 0.9 < chance(flipped(on_zinc(), 2))
    assert refusal(on_zinc()) == "flipping it would break a metal bond to ZN ZN"
    repairs = checked(flipped(on_zinc(), 2)).repairs(1, "nqh")
    assert repairs.sentence.endswith("and binds ZN Z 1")
    np.testing.assert_allclose(places(applied(flipped(on_zinc(), 2), repairs.offered)), places(on_zinc()), atol=1e-5)


def test_an_amide_with_its_nitrogen_on_calcium_is_flipped():
    atoms = peptide("ALA ASN ALA")
    atoms = flipped([*atoms, ion("CA", 1, beside(atoms, 2, "CB CG OD1", 2.35, 140, 180))], 2)
    assert [bond.role for bond in checked(atoms).repairs(1, "nqh").offered.hydrogen_bonds] == ["on"]


def test_an_amide_whose_oxygen_binds_a_metal_is_held_though_its_nitrogen_is_nearer():
    atoms = peptide("ALA ASN ALA")
    carbon, oxygen, nitrogen = (
        np.array(next(each.xyz for each in atoms if each.name == name)) for name in ("CG", "OD1", "ND2")
    )
    between = 0.35 * oxygen + 0.65 * nitrogen
    outward = (oxygen + nitrogen) / 2 - carbon
    assert "metal bond" in refusal([*atoms, ion("CA", 1, tuple(between + 1.8 * outward / np.linalg.norm(outward)))])


def test_a_water_and_a_ligand_count():
    atoms = peptide("ALA HIS ALA")
    oxygen, sulfur = (hydrogen(atoms, 2, "HE2", length).xyz for length in (2.75, 4.2))
    alone = chance(atoms)
    for others in ([water(1, oxygen)], [Atom("O1", "SO4", 9, oxygen, "Z"), Atom("S", "SO4", 9, sulfur, "Z")]):
        assert chance(atoms + others) < alone / 2
        assert chance(flipped(atoms, 2) + others) > 0.5


def test_a_symmetry_mate_counts_as_the_atoms_themselves_would():
    atoms = flipped(bonded("ASN"), 2)
    own, partners = ([atom for atom in atoms if atom.chain == chain] for chain in "AB")
    apart = table(own + moved_by(partners, RING[2]))
    in_ring = pc.check(replace(apart, ncs=RING[1:]))
    spelt_out = own + partners + moved_by(own, RING[1], chain="C") + moved_by(own, RING[2], chain="D")
    spelt_out += moved_by(partners, RING[1], chain="E") + moved_by(partners, RING[2], chain="F")
    assert pc.check(apart).chances.nqh[1] < 0.5 < in_ring.chances.nqh[1]
    assert in_ring.chances.nqh[1] == pytest.approx(chance(spelt_out), abs=1e-3)
    assert "OD1 of ASP B 11 of a symmetry mate" in suggestions_text(in_ring.repairs(1, "nqh"))


@pytest.mark.parametrize(("atom", "length"), [("ND2", 1.45), ("OD1", 1.45), ("ND2", 2.5)])
def test_a_glycosylated_asn_is_never_flipped(atom, length):
    atoms = flipped(bonded("ASN"), 2)
    atoms = [*atoms, Atom("C1", "NAG", 90, beside(atoms, 2, f"CB CG {atom}", length, 124, 180), "G")]
    assert np.isnan(chance(atoms))
    assert ("covalent link to NAG C1" if length < 2 else "bonded to another residue") in refusal(atoms)
    assert not [each for each in pc.mend(table(atoms)).changes if each["part"] == "nqh"]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda atoms: without(atoms, at(2, "ND2")), "it lacks ND2"),
        (lambda atoms: without(atoms, at(2, "N")), "it lacks N"),
        (lambda atoms: change(atoms, at(2, "OD1"), xyz=(np.nan,) * 3), "out of shape"),
        (lambda atoms: change(atoms, at(2, "OD1"), xyz=(np.inf, 1e30, 0)), "out of shape"),
        (lambda atoms: change(atoms, at(2, "OD1", "ND2"), xyz=tuple(xyz_of(atoms, 2, "CG")[0])), "out of shape"),
        (lambda atoms: change(atoms, at(2), residue="MEN"), "only Asn, Gln and His"),
    ],
)
def test_a_group_that_is_not_whole_has_no_chance(spoil, reason):
    atoms = spoil(flipped(bonded("ASN"), 2))
    assert np.isnan(chance(atoms))
    assert reason in refusal(atoms)


def test_a_neighbour_without_a_position_is_as_if_absent():
    atoms = flipped(bonded("ASN"), 2)
    assert chance(change(atoms, at(21), xyz=(np.nan,) * 3)) == pytest.approx(chance(without(atoms, at(21))))


def test_conformers_are_judged_and_flipped_apart():
    right = bonded("ASN")
    other = [*peptide("ALA ASN ALA", {2: {"chi1": 180, "chi2": 30}}), *(atom for atom in right if atom.chain == "B")]
    atoms = with_conformers(flipped(right, 2), other)
    result = checked(atoms)
    assert result.chances.nqh[1] == pytest.approx(chance(flipped(right, 2)), abs=1e-4)
    assert result.chances.nqh[2] == pytest.approx(chance(other), abs=1e-4)
    assert [atoms[index].altloc for index in result.suggest(1, "nqh")[0].atoms] == ["A", "A"]
    both_ways = with_conformers(flipped(right, 2), right)
    assert checked(both_ways).chances.nqh[1:3].max() < 0.01


def test_each_model_is_judged_alone():
    models = [table(each) for each in (flipped(paired(), 2, 31), paired(), flipped(paired(), 31))]
    apart = np.concatenate([pc.check(each).chances.nqh for each in models])
    np.testing.assert_allclose(pc.check(as_models(models)[0]).chances.nqh, apart, atol=1e-5)


def test_the_marginals_of_a_tree_are_those_of_a_sum_over_all_orientations():
    rng, pairs = np.random.default_rng(0), np.array([[0, 1, 1, 3], [1, 2, 3, 4]])
    field = Field(np.arange(6), rng.normal(0, 2, 6), pairs, rng.normal(0, 3, 4))
    turned = np.array(list(product((0, 1), repeat=6)))
    signs = 1 - 2 * turned
    weight = np.exp(turned @ field.log_odds - signs[:, pairs[0]] * signs[:, pairs[1]] @ field.coupling / 2)
    np.testing.assert_allclose(field.marginals(), np.log(weight @ turned / (weight @ (1 - turned))), atol=1e-9)


def test_groups_that_bond_to_each_other_are_decided_and_flipped_together():
    wrong = checked(flipped(paired(), 2, 31))
    gln = wrong.find("B", 31)
    assert wrong.chances.nqh[[1, gln]].min() > 0.9
    assert "together with ASN A 2" in wrong.mistake_sentences([gln])[0]
    for row in (1, gln):
        np.testing.assert_allclose(wrong.apply(wrong.repairs(row, "nqh").offered).xyz, places(paired()), atol=1e-5)
    # As built these two clash, and only the Gln is to blame.
    one = checked(flipped(paired(), 31))
    assert one.chances.nqh[1] < 0.1 < 0.9 < one.chances.nqh[gln]
    assert one.repairs(gln, "nqh").offered.rows == (gln,)
    assert wrong.mark(gln).repairs(1, "nqh").suggestions[0].harm == "would move GLN B 31, which is to be left alone"


@pytest.mark.parametrize(
    ("residue", "names"),
    [("ASN", "HD21 HD22"), ("GLN", "HE21 HE22"), ("HIS", "HD2 HE1 HE2"), ("HIS", "HD1 HD2 HE1 HE2")],
)
def test_the_flip_is_the_exact_exchange_and_takes_the_hydrogens_along(residue, names):
    right = with_hydrogens(bonded(residue), 2, *names.split())
    wrong = with_hydrogens(flipped(bonded(residue), 2), 2, *names.split())
    repairs = checked(wrong).repairs(1, "nqh")
    assert repairs.present.chance + repairs.offered.chance == pytest.approx(1)
    assert repairs.offered.chance == pytest.approx(chance(wrong)) == pytest.approx(chance(flipped(bonded(residue), 2)))
    off = np.linalg.norm(places(applied(wrong, repairs.offered)) - places(right), axis=1)
    is_hydrogen = np.array([atom.name[0] == "H" for atom in right])
    assert off[~is_hydrogen].max() < 1e-5
    assert off[is_hydrogen].max() < 0.15
    # Hydrogens that an earlier flip left behind are where they belong.
    left_behind = flipped(right, 2)
    np.testing.assert_allclose(
        places(applied(left_behind, checked(left_behind).suggest(1, "nqh")[0])), places(right), atol=1e-5
    )


def test_a_his_keeps_its_tautomer_and_is_told_which_it_needs():
    wrong = with_hydrogens(flipped(bonded("HIS"), 2), 2, "HD1", "HD2", "HE1")
    assert checked(wrong).repairs(1, "nqh").sentence.endswith("(it then needs a proton on NE2)")
    wrong = with_hydrogens(flipped(on_zinc(), 2), 2, "HD2", "HE1", "HE2")
    assert checked(wrong).repairs(1, "nqh").sentence.endswith("(it then needs no proton on NE2)")


def test_a_flip_that_would_clash_is_not_offered():
    atoms = flipped(bonded("HIS"), 2)
    atoms = [*atoms, water(1, hydrogen(atoms, 2, "HD1", 2.6).xyz)]
    repairs = checked(atoms).repairs(1, "nqh")
    assert (repairs.present.clashes, repairs.suggestions[0].clashes) == (0, 1)
    assert (repairs.suggestions[0].harm, repairs.offered) == ("would clash with HOH W 1", None)


def test_the_list_tells_the_hydrogen_bonds_of_each_orientation():
    repairs = checked(flipped(bonded("ASN"), 2)).repairs(1, "nqh")
    assert [line for line in suggestions_text(repairs).splitlines() if line.startswith("H-bonds")] == [
        "H-bonds now: none",
        "H-bonds after 1: OD1 from NZ of LYS B 21 (2.8 A); ND2 to OD1 of ASP B 11 (2.9 A)",
    ]
    ends = [*xyz_of(bonded("ASN"), 2, "ND2"), *xyz_of(bonded("ASN"), 11, "OD1")]
    np.testing.assert_allclose(repairs.offered.hydrogen_bonds[1].ends, ends, atol=1e-5)


def test_a_partner_off_the_line_of_the_hydrogen_makes_no_bond():
    atoms = peptide("ALA ASN ALA")
    for torsion, count in ((180, 1), (90, 0)):
        wet = [*atoms, water(1, beside(atoms, 2, "CB CG ND2", 2.9, 120, torsion))]
        assert [bond.atom for bond in checked(wet).repairs(1, "nqh").present.hydrogen_bonds].count("ND2") == count


@pytest.mark.reads_files
def test_following_edits_gives_what_a_fresh_look_does():
    atoms, rng = flips.toxin(), np.random.default_rng(1)
    result = pc.check(atoms)
    judged, topology = np.flatnonzero(np.isfinite(result.chances.nqh)), result.chances.conformation.topology
    first = result.chances.nqh
    for _ in range(4):
        xyz = result.xyz.copy()
        for row in rng.choice(judged, 8):
            apart = np.linalg.norm(xyz - xyz[topology.heavy[row, 6]], axis=1)
            xyz[rng.choice(np.flatnonzero(apart < 7))] += rng.normal(0, 0.15, 3)
        result = result.moved(xyz)
        assert result.chances.conformation.topology is topology
    afresh = pc.check(replace(atoms, xyz=xyz)).chances
    np.testing.assert_allclose(result.chances.findings["nqh"][:, 0], afresh.findings["nqh"][:, 0], atol=1e-3)
    np.testing.assert_allclose(result.chances.nqh, afresh.nqh, atol=1e-4)
    assert np.nanmax(np.abs(first - afresh.nqh)) > 0.005
