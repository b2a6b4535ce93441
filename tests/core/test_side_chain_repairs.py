from dataclasses import replace

import gemmi
import numpy as np
import pytest

import phisical_core as pc
from phisical_core.result import full_check
from phisical_core.structure import surroundings

from support.density import crystal_of
from support.flips import toxin
from support.peptides import (
    ALL_TWENTY,
    SIDE_CHAINS,
    Atom,
    applied,
    at,
    change,
    middle,
    peptide,
    place,
    rows,
    table,
    with_conformers,
    without,
    xyz_of,
)


def angle(*points):
    return np.degrees(gemmi.calculate_angle(*(gemmi.Position(*point) for point in points)))


def with_ligand(atoms, path, residue, names, length, bend=110, arms=109.5):
    """Its first atom is `length` from the end of `path`, with the others bonded to it."""
    *_, before, end = points = xyz_of(atoms, 2, *path)
    first = place(*points, length, bend, 180)
    others = [place(before, end, first, 1.45, arms, 120 * turn) for turn in range(len(names) - 1)]
    return atoms + [Atom(name, residue, 9, tuple(xyz)) for name, xyz in zip(names, [first, *others], strict=True)]


def with_oxyanion(atoms, path, residue, centre, length):
    """One of its four oxygens points at the end of `path`, from a bond's length away."""
    atoms = with_ligand(atoms, path, residue, ["O1", centre], length, arms=120)
    end, oxygen, middle_atom = *xyz_of(atoms, 2, path[-1]), *(np.array(atom.xyz) for atom in atoms[-2:])
    others = [place(end, oxygen, middle_atom, 1.47, 109.5, 60 + 120 * turn) for turn in range(3)]
    return atoms + [Atom(f"O{index}", residue, 9, tuple(xyz)) for index, xyz in enumerate(others, 2)]


SER, CYS, LYS, LEU = ("CA", "CB", "OG"), ("CA", "CB", "SG"), ("CD", "CE", "NZ"), ("CB", "CG", "CD1")


@pytest.mark.parametrize(
    "atoms",
    [
        with_oxyanion(middle("LEU"), LEU, "SO4", "S", 1.45),
        with_oxyanion(middle("CYS"), CYS, "PO4", "P", 1.7),
        with_oxyanion(middle("LYS"), ("CG", "CD", "CE"), "XYZ", "S", 1.45),
        with_ligand(middle("SER"), SER, "PO4", ["P", "O1", "O2", "O3"], 1.6, arms=70),
        with_ligand(middle("SER"), SER, "GOL", ["C1", "O1", "C2"], 1.43),
        with_ligand(middle("SER"), SER, "NAG", ["C8", "C7"], 1.43),
        with_ligand(middle("LEU"), LEU, "LIG", ["N1", "C2"], 1.45),
        with_ligand(middle("LYS"), LYS, "LIG", ["C1", "C2"], 1.45, bend=75),
        with_ligand(middle("LYS"), LYS, "LIG", ["C1", "C2"], 1.0),
        with_ligand(middle("LYS"), LYS, "LEU", ["CG", "CD1", "CD2"], 1.45),
    ],
    ids=[
        "sulfate",
        "phosphate",
        "unknown-anion",
        "inside-out",
        "glycerol",
        "acetyl",
        "inert-carbon",
        "sharp",
        "short",
        "leucine",
    ],
)
def test_a_side_chain_that_only_overlaps_a_ligand_gets_suggestions(atoms):
    repairs = full_check(table(atoms)).repairs(1)
    assert repairs.present.clashes > 0
    assert min(each.clashes for each in repairs.suggestions) == 0


@pytest.mark.parametrize(
    ("atoms", "partner"),
    [
        (with_ligand(middle("SER"), SER, "DFP", ["P", "O1", "O2", "O3"], 1.6), "DFP P"),
        (with_ligand(middle("SER"), SER, "PMS", ["S", "O1", "O2", "C"], 1.6), "PMS S"),
        (with_ligand(middle("SER"), SER, "MAN", ["C1", "O5", "C2"], 1.43), "MAN C1"),
        (with_ligand(middle("CYS"), CYS, "HEC", ["CAB", "C3B", "CBB"], 1.85), "HEC CAB"),
        (with_ligand(middle("LYS"), LYS, "PLP", ["C4A", "C4"], 1.3, 120), "PLP C4A"),
        (with_ligand(middle("LYS"), LYS, "ASN", ["CG", "CB", "OD1"], 1.33, 120), "ASN CG"),
    ],
)
def test_a_real_link_is_not_broken(atoms, partner):
    with pytest.raises(pc.PhisicalError, match=f"a covalent link to {partner}$"):
        full_check(table(atoms)).suggest(1)


def test_an_atoms_element_and_not_its_name_says_what_clashes():
    atoms = middle("SER")
    spot = tuple(place(*xyz_of(atoms, 2, *SER), 2.1, 120, 180))
    columns = table([*atoms, Atom("HO1", "LIG", 9, spot), Atom("C9", "LIG", 9, (30, 30, 30))])
    clashes = {}
    for element in (1, 6, 67):  # hydrogen, carbon, and holmium, which the oxygen would coordinate
        stated = np.where(columns.name == b"HO1", element, 0).astype(np.uint8)
        clashes[element] = full_check(replace(columns, element=stated)).repairs(1).present.clashes
    assert clashes == {1: 0, 6: 1, 67: 0}


def test_a_twisted_guanidinium_is_tidied_in_its_own_rotamer():
    atoms = middle("ARG", chi1=-172, chi3=-70, chi5=45)
    repairs, before = full_check(table(atoms)).repairs(1), rows(atoms)[1]
    after = rows(applied(atoms, repairs.tidied))[1]
    assert repairs.present.bits < -4 < 0 < repairs.tidied.bits
    assert (after["category"], after["rotamer"], repairs.tidied.current) == ("favored", before["rotamer"], True)
    assert all(abs(rows(applied(atoms, each))[1]["chi5"]) < 3 for each in (repairs.tidied, *repairs.suggestions))


@pytest.mark.parametrize(
    ("chi", "others"), [({}, {"Cg_exo"}), ({"chi1": 2, "chi2": -2}, {"Cg_endo", "Cg_exo"})], ids=["endo", "flat"]
)
def test_a_proline_gets_its_other_puckers_with_a_sound_ring_and_its_hydrogens(chi, others):
    atoms = middle("PRO", **chi)
    ring = ["CA", "CB", "CG", "CD", "N"]
    for index, name in enumerate(ring[1:4]):
        before, carbon, after = xyz_of(atoms, 2, *ring[index : index + 3])
        for number, turn in ((2, 119), (3, -119)):
            atoms.append(Atom(f"H{name[1]}{number}", "PRO", 2, tuple(place(after, before, carbon, 1.09, 110.5, turn))))
    suggestions = full_check(table(atoms)).suggest(1)
    assert {each.name for each in suggestions} == others
    assert rows(applied(atoms, suggestions[0]))[1]["category"] == "favored"
    for each in suggestions:
        after = applied(atoms, each)
        assert [rows(after)[1][f"chi{number}"] for number in (1, 2, 3)] == pytest.approx(each.chi, abs=0.1)
        for index, name in enumerate(ring[1:4]):
            before, carbon, following = xyz_of(after, 2, *ring[index : index + 3])
            assert 97 < angle(before, carbon, following) < 112
            for hydrogen in xyz_of(after, 2, f"H{name[1]}2", f"H{name[1]}3"):
                assert np.linalg.norm(hydrogen - carbon) == pytest.approx(1.09, abs=2e-3)
                assert all(106 < angle(end, carbon, hydrogen) < 115 for end in (before, following))


def test_one_conformer_of_a_proline_is_puckered_alone():
    first = middle("PRO")
    second = applied(first, next(each for each in full_check(table(first)).suggest(1) if each.name == "Cg_exo"))
    atoms = with_conformers(first, second)
    result = full_check(table(atoms))
    moved = result.suggest(result.find("A", 2, altloc="B"))[0].atoms
    assert {atoms[index].altloc for index in moved} == {"B"}
    assert "CG" in {atoms[index].name for index in moved}


@pytest.mark.parametrize("residue", ["THR", "ILE"])
def test_an_inverted_cb_is_mended_too(residue):
    atoms = middle(residue)
    atoms = change(atoms, at(2, "CG2"), xyz=tuple(place(*xyz_of(atoms, 2, "N", "CA", "CB"), 1.53, 110, 60)))
    assert rows(atoms)[1]["check"] == "chirality"
    assert rows(applied(atoms, full_check(table(atoms)).suggest(1)[0]))[1]["category"] == "favored"


def test_the_list_is_of_distinct_conformations_whose_chances_sum_to_one_even_under_a_query():
    atoms = peptide(ALL_TWENTY)
    result = full_check(table(atoms), query="omega")
    for row in (1, 2, 5, 6, 11, 12):
        repairs = result.repairs(row)
        chances = [each.chance for each in repairs.suggestions]
        assert sum(chances) + repairs.present.chance == pytest.approx(1)
        assert chances == sorted(chances, reverse=True)
        assert len({each.name for each in repairs.suggestions} - {repairs.present.name}) == len(chances) >= 2
        for each in repairs.suggestions:
            assert ("outlier" in each.harm) == (rows(applied(atoms, each))[row]["category"] == "outlier")


def test_the_present_conformation_is_described_like_a_suggestion():
    atoms = middle("LEU", chi1=5)
    present = full_check(table(atoms)).repairs(1).present
    row = rows(atoms)[1]
    assert (present.name, present.current, present.fit) == (row["rotamer"], True, None)
    assert (*present.chi, present.bits) == pytest.approx((row["chi1"], row["chi2"], row["bits"]), abs=0.06)
    assert len(present.atoms) == 0


@pytest.mark.parametrize(
    ("cell", "group"), [((24, 19, 23, 90, 107, 90), "C 1 2 1"), ((21, 21, 33, 90, 90, 120), "P 31")]
)
def test_symmetry_mates_are_those_that_gemmi_makes(cell, group):
    atoms = change(middle("PHE"), xyz=lambda atom: tuple(np.add(atom.xyz, (48, -37, 30))))
    structure = crystal_of(atoms, cell, group)
    result = full_check(structure)
    (centre,) = xyz_of(atoms, 2, "CA")
    to_cell, from_cell = np.array(structure.cell.frac.mat), np.array(structure.cell.orth.mat)
    images = np.array([op.apply_to_xyz(to_cell @ a.xyz) for op in gemmi.SpaceGroup(group).operations() for a in atoms])
    images = (images[:, None] + np.indices((15, 15, 15)).reshape(3, -1).T - 7).reshape(-1, 3) @ from_cell.T
    apart = np.sort(np.linalg.norm(images - centre, axis=1))
    around = surroundings(result.assessment.topology, result.xyz, 1)
    assert around.mate.any()
    assert np.sort(np.linalg.norm(around.xyz - centre, axis=1)) == pytest.approx(apart[apart < 12], abs=2e-3)


def test_a_symmetry_mate_demotes_a_rotamer_and_a_placeholder_cell_has_none():
    atoms = middle("PHE", chi1=5)
    best = full_check(table(atoms)).suggest(1)[0]
    atoms += [replace(each, xyz=tuple(np.add(each.xyz, (40, 0, 0)))) for each in ligand_on(atoms, best)]
    crowded = full_check(crystal_of(atoms, (40, 50, 60, 90, 100, 90), "P 1")).repairs(1)
    same = next(each for each in crowded.suggestions if each.name == best.name)
    assert same.chance < best.chance
    images = np.array([each.xyz for each in atoms[-5:]]) - (40, 0, 0)
    ring = np.array(xyz_of(applied(atoms, same), 2, "CD1", "CD2", "CE1", "CE2", "CZ"))
    assert "of a symmetry mate" in same.harm or np.linalg.norm(ring[:, None] - images, axis=2).min() > 3.0
    for cell in ((1, 1, 1, 90, 90, 90), (40, 50, 60, 90, 90, 90)):
        assert full_check(crystal_of(atoms, cell, "P 1")).suggest(1)[0].name == best.name


def ligand_on(atoms, suggestion):
    """Carbons beside the ring of a phenylalanine, as a suggestion would build it."""
    ring = xyz_of(applied(atoms, suggestion), 2, "CD1", "CD2", "CE1", "CE2", "CZ")
    return [Atom(f"C{index}", "LIG", 9, tuple(np.add(each, 0.3))) for index, each in enumerate(ring)]


def spans(atoms):
    xyz = np.array([atom.xyz for atom in atoms])
    return np.linalg.norm(xyz[:, None] - xyz, axis=2)


@pytest.mark.parametrize("residue", [name for name in SIDE_CHAINS if name not in ("ALA", "GLY", "PRO")])
def test_a_suggestion_builds_what_it_says_with_sound_bonds_and_its_hydrogens(residue):
    atoms = middle(residue, chi1=5, chi2=115)
    n, ca, cb, c = xyz_of(atoms, 2, "N", "CA", "CB", "C")
    turn = -115 if residue in ("ILE", "THR", "VAL") else 125
    atoms += [Atom("HA", residue, 2, tuple(place(c, n, ca, 1.1, 109, 118)))]
    atoms += [Atom("HB", residue, 2, tuple(place(n, ca, cb, 1.1, 109, -turn if residue != "VAL" else turn)))]
    bonds = (spans(atoms) < 1.9) & (spans(atoms) > 1.05) & ~np.eye(len(atoms), dtype=bool)
    hydrogen = np.array([atom.name[0] == "H" for atom in atoms])
    bonds &= ~(hydrogen | hydrogen[:, None]) | (spans(atoms) < 1.2)
    for suggestion in pc.check(table(atoms)).suggest(1)[:3]:
        after = applied(atoms, suggestion)
        row = rows(after)[1]
        bits = row["sidechain_bits" if row["category"] == "favored" else "bits"]
        assert (row["rotamer"], bits) == (suggestion.name, pytest.approx(suggestion.bits, abs=0.02))
        assert row["chi1"] == pytest.approx(suggestion.chi[0], abs=0.1)
        assert spans(after)[bonds] == pytest.approx(spans(atoms)[bonds], abs=0.06)
        assert spans(after)[-1, :-1][~hydrogen[:-1]].min() == pytest.approx(1.1, abs=0.002)
        assert np.sort(spans(after)[-1, :-1])[1] > 1.9
        assert np.isin(suggestion.xyz[:, 0], suggestion.sticks[..., 0]).sum() >= len(SIDE_CHAINS[residue].split(";"))


def test_a_thiols_hydrogen_keeps_its_length():
    atoms = middle("CYS", chi1=0)
    atoms.append(Atom("HG", "CYS", 2, tuple(place(*xyz_of(atoms, 2, *CYS), 1.34, 97, 70))))
    beta, sulfur, hydrogen = xyz_of(applied(atoms, pc.check(table(atoms)).suggest(1)[0]), 2, "CB", "SG", "HG")
    assert (np.linalg.norm(hydrogen - sulfur), angle(beta, sulfur, hydrogen)) == pytest.approx((1.34, 97), rel=0.02)


def test_a_ligand_in_the_way_demotes_a_rotamer_and_never_moves():
    atoms = middle("PHE", chi1=5)
    best = pc.check(table(atoms)).suggest(1)[0]
    blocked = pc.check(table([*atoms, *ligand_on(atoms, best)])).suggest(1)
    assert sum(each.chance for each in blocked if each.name == best.name) < 0.7 * best.chance
    assert blocked[0].clashes == 0
    assert max(each.atoms.max() for each in blocked) < len(atoms)


def test_a_water_in_the_way_gives_way():
    atoms = middle("PHE", chi1=5)
    best = pc.check(table(atoms)).suggest(1)[0]
    atoms.append(Atom("O", "HOH", 9, tuple(np.add(*xyz_of(applied(atoms, best), 2, "CZ"), 0.5))))
    cure = pc.check(table(atoms)).repairs(1).offered
    assert (cure.name, cure.clashes) == (best.name, 0)
    assert spans(applied(atoms, cure))[-1, :-1].min() > 2.8


def test_the_neighbours_stay_where_their_giving_way_would_make_an_outlier_further_on():
    result = full_check(toxin())
    row = result.find("D", 37)
    cure = next(each for each in result.suggest(row) if each.name == "mtt")
    assert (cure.harm, cure.clashes, cure.rows) == ("", 0, (row - 1, row, row + 1))


def test_a_suggestion_for_one_conformer_leaves_the_other():
    atoms = with_conformers(middle("LYS"), middle("LYS", chi3=120))
    result = pc.check(table(atoms))
    cure = result.suggest(result.find("A", 2, altloc="B"))[0]
    assert {atoms[index].altloc for index in cure.atoms} == {"B"}
    assert [row["category"] for row in rows(applied(atoms, cure))[1:3]] == ["favored", "favored"]


def test_a_water_that_gives_way_to_one_conformer_keeps_clear_of_a_ligand_in_the_other():
    atoms = with_conformers(middle("PHE", chi1=5), middle("PHE", chi1=180))
    best = pc.check(table(atoms)).repairs(1).offered
    atoms.append(Atom("O", "HOH", 9, tuple(np.add(*xyz_of(applied(atoms, best), 2, "CZ"), 0.5))))
    gone = np.array(applied(atoms, pc.check(table(atoms)).repairs(1).offered)[-1].xyz)
    atoms.append(Atom("C1", "LIG", 10, tuple(gone + 0.6 * (gone - atoms[-1].xyz)), altloc="B"))
    *_, water, ligand = applied(atoms, pc.check(table(atoms)).repairs(1).offered)
    assert np.linalg.norm(gone - ligand.xyz) < 2 < 2.6 < np.linalg.norm(np.subtract(water.xyz, ligand.xyz))


def test_the_hydrogens_of_a_side_chain_that_is_folded_on_itself_stay_on_their_atoms():
    atoms = middle("LYS", chi1=60, chi2=-60, chi3=0, chi4=0)
    atoms.append(Atom("HA", "LYS", 2, tuple(place(*xyz_of(atoms, 2, "C", "N", "CA"), 1.09, 109, 118))))
    spots = [place(*xyz_of(atoms, 2, "CD", "CE", "NZ"), 1.03, 109, turn) for turn in range(0, 360, 10)]
    spot = min(spots, key=lambda each: np.linalg.norm(each - xyz_of(atoms, 2, "CB")[0]))
    atoms.append(Atom("HZ1", "LYS", 2, tuple(spot)))
    assert spans(atoms)[-1, :-2].min() < 1
    mended = applied(atoms, pc.check(table(atoms)).suggest(1)[0])
    assert np.linalg.norm(np.subtract(*xyz_of(mended, 2, "NZ", "HZ1"))) == pytest.approx(1.03, abs=0.01)


def test_a_torn_terminal_oxygen_is_not_pushed_further_off():
    atoms = peptide("ALA ALA LEU", {3: {"chi1": 0, "chi2": 120}})
    atoms.append(Atom("OXT", "LEU", 3, tuple(place(*xyz_of(atoms, 3, "O", "CA", "C"), 2.0, 118, 180))))
    mended = applied(atoms, pc.check(table(atoms)).suggest(2)[0])
    assert np.linalg.norm(np.subtract(*xyz_of(mended, 3, "C", "OXT"))) < 2.03


def test_a_d_amino_acid_gets_mirrored_suggestions():
    atoms = middle("LEU", chi1=5)
    mirror = change(atoms, residue=lambda a: {"ALA": "DAL", "LEU": "DLE"}[a.residue], xyz=lambda a: np.negative(a.xyz))
    left, right = (pc.check(table(each)).suggest(1)[0] for each in (atoms, mirror))
    assert right.chi == pytest.approx(np.negative(left.chi), abs=0.5)
    assert right.xyz == pytest.approx(-left.xyz, abs=0.02)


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


def test_hydrogen_and_deuterium_on_a_shared_side_chain_both_move():
    atoms = middle("SER", chi1=0)
    spot = tuple(place(*xyz_of(atoms, 2, "CA", "CB", "OG"), 0.96, 109, 180))
    atoms += [Atom("HG", "SER", 2, spot, altloc="A"), Atom("DG", "SER", 2, spot, altloc="B")]
    after = applied(atoms, pc.check(table(atoms)).suggest(1)[0])
    assert after[-1].xyz == after[-2].xyz != spot


def test_a_histidine_is_never_offered_a_rotamer_that_leaves_its_zinc():
    atoms = bonded_to(middle("HIS", chi1=-20), ("CG", "CD2", "NE2"), "ZN", "ZN", 2.05)
    repairs = pc.check(table(atoms)).repairs(1)
    assert repairs.present.clashes == 0
    for each in filter(None, [*repairs.suggestions, repairs.tidied]):
        after = applied(atoms, each)
        assert after[-1] == atoms[-1]
        assert each.harm or np.linalg.norm(np.subtract(*xyz_of(after, 2, "NE2"), after[-1].xyz)) < 2.2


@pytest.mark.parametrize(("ion", "nearest"), [("CD", 2.1), ("K", 2.6), ("CS", 2.8)])
def test_no_cure_is_offered_that_puts_an_oxygen_inside_a_large_ion(ion, nearest):
    atoms = middle("ASP", chi1=120)
    atoms = [*atoms, bonded_to(middle("ASP", chi1=-70, chi2=-20), ("CB", "CG", "OD2"), ion, ion, 1.9)[-1]]
    repairs, apart = pc.check(table(atoms)).repairs(1), []
    for each in repairs.suggestions:
        oxygens = xyz_of(applied(atoms, each), 2, "OD1", "OD2")
        apart += [] if each.harm else [np.linalg.norm(np.subtract(oxygens, atoms[-1].xyz), axis=1).min()]
    assert min(apart) >= nearest
