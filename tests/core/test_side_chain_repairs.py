from dataclasses import replace

import gemmi
import numpy as np
import pytest

import phisical_core as pc
from phisical_core.result import full_check
from phisical_core.structure import surroundings

from support.density import crystal_of
from support.peptides import ALL_TWENTY, Atom, applied, at, change, peptide, place, rows, table, with_conformers, xyz_of


def middle(residue, **angles):
    return peptide(f"ALA {residue} ALA", {2: angles})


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
    present, suggestions = full_check(table(atoms)).repairs(1)
    assert present.clashes > 0
    assert suggestions[0].chance > present.chance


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


def test_only_the_guanidinium_moves_if_only_chi5_is_at_fault():
    atoms = middle("ARG", chi1=-172, chi3=-70, chi5=45)
    present, (first, *others) = full_check(table(atoms)).repairs(1)
    assert present.bits < -4 < 0 < first.bits
    assert {atoms[index].name for index in first.atoms} == {"NH1", "NH2"}
    assert rows(applied(atoms, first))[1]["category"] == "favored"
    assert all(abs(rows(applied(atoms, each))[1]["chi5"]) < 0.1 for each in (first, *others))


@pytest.mark.parametrize("chi", [{}, {"chi1": 10, "chi2": -8}], ids=["closed", "torn"])
def test_a_proline_gets_both_puckers_with_a_sound_ring_and_its_hydrogens(chi):
    atoms = middle("PRO", **chi)
    ring = ["CA", "CB", "CG", "CD", "N"]
    for index, name in enumerate(ring[1:4]):
        before, carbon, after = xyz_of(atoms, 2, *ring[index : index + 3])
        for number, turn in ((2, 119), (3, -119)):
            atoms.append(Atom(f"H{name[1]}{number}", "PRO", 2, tuple(place(after, before, carbon, 1.09, 110.5, turn))))
    suggestions = full_check(table(atoms)).suggest(1)
    assert {each.name for each in suggestions} == {"Cg_endo", "Cg_exo"}
    assert rows(applied(atoms, suggestions[0]))[1]["category"] == "favored"
    for each in suggestions:
        after = applied(atoms, each)
        assert [rows(after)[1][f"chi{number}"] for number in (1, 2, 3)] == pytest.approx(each.chi, abs=0.1)
        assert len(each.sticks) == 5
        for index, name in enumerate(ring[1:4]):
            before, carbon, following = xyz_of(after, 2, *ring[index : index + 3])
            assert 97 < angle(before, carbon, following) < 112
            for hydrogen in xyz_of(after, 2, f"H{name[1]}2", f"H{name[1]}3"):
                assert np.linalg.norm(hydrogen - carbon) == pytest.approx(1.09, abs=1e-3)
                assert all(106 < angle(end, carbon, hydrogen) < 115 for end in (before, following))


def test_one_conformer_of_a_proline_is_puckered_alone():
    first = middle("PRO")
    second = applied(first, next(each for each in full_check(table(first)).suggest(1) if each.name == "Cg_exo"))
    atoms = with_conformers(first, second)
    result = full_check(table(atoms))
    moved = result.suggest(result.find("A", 2, altloc="B"))[0].atoms
    assert [(atoms[index].name, atoms[index].altloc) for index in moved] == [("CG", "B")]


@pytest.mark.parametrize("residue", ["THR", "ILE"])
def test_an_inverted_cb_is_mended_too(residue):
    atoms = middle(residue)
    atoms = change(atoms, at(2, "CG2"), xyz=tuple(place(*xyz_of(atoms, 2, "N", "CA", "CB"), 1.53, 110, 60)))
    assert rows(atoms)[1]["check"] == "chirality"
    assert rows(applied(atoms, full_check(table(atoms)).suggest(1)[0]))[1]["category"] == "favored"


def test_no_suggestion_is_an_outlier_even_under_a_query():
    atoms = peptide(ALL_TWENTY)
    result = full_check(table(atoms), query="omega")
    for row in (1, 5, 6, 11, 12):
        suggestions = result.suggest(row)
        assert 0.5 < sum(each.chance for each in suggestions) <= 1 + 1e-9
        assert [each.chance for each in suggestions] == sorted((each.chance for each in suggestions), reverse=True)
        assert all(rows(applied(atoms, each))[row]["category"] != "outlier" for each in suggestions)


def test_the_present_conformation_is_described_like_a_suggestion():
    atoms = middle("LEU", chi1=5)
    present = full_check(table(atoms)).repairs(1).present
    row = rows(atoms)[1]
    assert (present.name, present.current, present.fit) == (row["rotamer"], True, None)
    assert present.chance == pytest.approx(1 - row["sidechain_chance"], abs=1e-3)
    assert (*present.chi, present.bits) == pytest.approx((row["chi1"], row["chi2"], row["bits"]), abs=0.06)
    assert applied(atoms, present)[8].xyz == pytest.approx(atoms[8].xyz, abs=1e-5)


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
    atoms.append(Atom("C1", "LIG", 9, tuple(best.xyz[-1] + (40, 0, 0))))
    assert full_check(crystal_of(atoms, (40, 50, 60, 90, 100, 90), "P 1")).suggest(1)[0].name != best.name
    for cell in ((1, 1, 1, 90, 90, 90), (40, 50, 60, 90, 90, 90)):
        assert full_check(crystal_of(atoms, cell, "P 1")).suggest(1)[0].name == best.name
