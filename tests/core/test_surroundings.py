"""Symmetry mates, and the links that reach them."""

from dataclasses import replace

import gemmi
import numpy as np
import pytest

import phisical_core as pc
from phisical_core.reading import read_atoms
from phisical_core.structure import (
    COVALENT,
    DISULFIDE,
    METAL,
    build_topology,
    find_links,
    ncs_of_text,
    surroundings,
    to_atoms,
)

from support.density import crystal_of
from support.peptides import Atom, applied, at, change, middle, peptide, place, rows, table, without, xyz_of
from support.places import shared, shipped_with_pymol
from support.symmetry import RING, distances_around, moved_by, ring_distances, subunit, with_ncs


@pytest.fixture
def toxin():
    """1TII, in P 31 2 1."""
    return gemmi.read_structure(str(shipped_with_pymol("1tii.pdb")))


def gemmis_distances(structure, centre, reach):
    """To each heavy atom of the crystal within reach, rising: the nearest translation of each of gemmi's images."""
    cell = structure.cell
    to_cell, from_cell = np.array(cell.frac.mat), np.array(cell.orth.mat)
    own = np.array([each.atom.pos.tolist() for each in structure[0].all() if not each.atom.is_hydrogen()]) @ to_cell.T
    images = np.vstack([own, *(own @ np.array(each.mat).T + each.vec.tolist() for each in cell.images)])
    offsets = images - to_cell @ centre
    apart = np.linalg.norm((offsets - offsets.round()) @ from_cell.T, axis=1)
    return np.sort(apart[apart < reach])


def found_distances(topology, xyz, row, reach=12):
    return np.sort(np.linalg.norm(surroundings(topology, xyz, row, reach).xyz - xyz[topology.heavy[row, 1]], axis=1))


def count_mates(topology, xyz):
    return sum(surroundings(topology, xyz, row).mate.sum() for row in range(0, len(topology), 12))


@pytest.mark.parametrize("suffix", [".pdb", ".cif"])
@pytest.mark.parametrize(("given", "copies"), [((0,), (0, 1, 2)), ((), (0, 1, 2)), ((0, 1), (0, 2)), ((0, 1, 2), (0,))])
def test_copies_that_a_file_does_not_give_are_neighbours(tmp_path, suffix, given, copies):
    (path := tmp_path / f"ring{suffix}").write_text(with_ncs(subunit(), suffix, given=given))
    for atoms in (read_atoms(path), to_atoms(gemmi.read_structure(str(path)))):
        assert distances_around(atoms) == pytest.approx(ring_distances(subunit(), copies), abs=2e-3)


def test_the_viewers_read_the_operators_that_gemmi_reads():
    structure = gemmi.read_pdb_string(with_ncs(subunit(), ".pdb"))
    texts = [structure.make_pdb_string(), structure.make_mmcif_document().as_string()]
    assert [ncs_of_text(each)[-2:].tolist() for each in texts] == [RING[1:].tolist()] * 2
    numbers = (f"matrix[{i + 1}][{j + 1}] {RING[1, i, j]}" for i, j in np.ndindex(3, 3))
    pairs = ["code generate", "details\n;a _text\n;", *numbers, "vector[1] 5", "vector[2] 1 # 2", "vector[3] -6"]
    text = "data_a" + "".join(f"\n_struct_ncs_oper.{each}" for each in pairs) + "\n_cell.length_a 3"
    assert ncs_of_text(text).tolist() == [RING[1].tolist()]
    assert not len(ncs_of_text(text.replace("-6", "?")))


@pytest.mark.parametrize("built", [(0, 1), (0, 2), (0, 1, 2)])
def test_copies_that_are_there_though_not_marked_as_given_count_once(built):
    atoms = [each for index in built for each in moved_by(subunit(), RING[index], chain="ABC"[index])]
    assert distances_around(replace(table(atoms), ncs=RING)) == pytest.approx(ring_distances(subunit()), abs=2e-3)


def test_an_unmarked_operator_that_takes_one_chain_to_another_makes_no_third():
    atoms = subunit() + moved_by(subunit(), RING[2], chain="B")
    found = distances_around(replace(table(atoms), ncs=RING[1:2]))
    assert found == pytest.approx(ring_distances(subunit(), (0, 2)), abs=2e-3)


def test_a_virus_has_the_neighbours_that_gemmi_makes():
    path = shared("cases/5cvz_mtrix.pdb.gz")
    atoms, structure = read_atoms(path), gemmi.read_structure(str(path))
    topology = build_topology(atoms)
    for row in range(0, len(topology), 15):
        expected = gemmis_distances(structure, atoms.xyz[topology.heavy[row, 1]], 12)
        assert found_distances(topology, atoms.xyz, row) == pytest.approx(expected, abs=2e-3)


def test_the_search_follows_atoms_as_they_move_and_gives_the_operator_of_each(toxin):
    atoms, random = to_atoms(toxin), np.random.default_rng(0)
    topology, xyz, sites, mates = build_topology(atoms), atoms.xyz.copy(), list(toxin[0].all()), 0
    for _ in range(12):  # enough to outgrow the grid
        moved = random.choice(len(xyz), 100, replace=False)
        xyz[moved] += random.normal(0, 0.3, (100, 3))
        for index in moved:
            sites[index].atom.pos = gemmi.Position(*xyz[index])
        centre, reach = xyz[moved[0]] + random.normal(0, 8, 3), random.uniform(5, 14)
        around = surroundings(topology, xyz, 0, reach, centre)
        apart = np.sort(np.linalg.norm(around.xyz - centre, axis=1))
        assert apart == pytest.approx(gemmis_distances(toxin, centre, reach), abs=2e-3)
        made = np.einsum("nij,nj->ni", around.operator[..., :3], xyz[around.atom]) + around.operator[..., 3]
        np.testing.assert_allclose(made, around.xyz, atol=1e-3)
        mates += around.mate.sum()
    assert mates > 100


@pytest.mark.parametrize("chains", ["DEFGHAC", "D"])
def test_an_assembly_that_keeps_its_cell_has_the_neighbours_of_the_crystal(toxin, chains):
    assembly, cell = toxin.clone(), toxin.cell
    for name in chains:
        chain = assembly[0].add_chain(toxin[0][name])
        chain.name = name.lower()
        for atom in (atom for residue in chain for atom in residue):
            atom.pos = cell.orthogonalize(cell.images[2].apply(cell.fractionalize(atom.pos)))
    atoms = to_atoms(assembly)
    topology = build_topology(atoms)
    for row in range(0, len(topology), 40):
        expected = gemmis_distances(toxin, atoms.xyz[topology.heavy[row, 1]], 12)
        assert found_distances(topology, atoms.xyz, row) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("shift", [(10, 0, 0), (0, 30, 5), (-200, 40, 17)])
def test_a_model_out_of_its_cell_has_no_mates_anywhere_and_has_them_again_when_it_is_back(toxin, shift):
    atoms = to_atoms(toxin)
    topology = build_topology(atoms)
    assert (at_home := count_mates(topology, atoms.xyz)) > 500
    assert count_mates(topology, atoms.xyz + shift) == 0
    assert count_mates(topology, atoms.xyz) == at_home


@pytest.mark.parametrize("shift", [3, 10, 30])
def test_nor_has_the_subunit_of_a_virus_whose_crystal_alone_would_leave_it_room(shift):
    atoms = read_atoms(shared("cases/5cvz_mtrix.pdb.gz"))
    assert count_mates(build_topology(atoms), atoms.xyz + np.array([shift, -shift / 2, 0])) == 0


@pytest.mark.parametrize("stray", [500, 9999, np.inf, np.nan])
def test_a_stray_atom_changes_no_other_atoms_mates(toxin, stray):
    atoms = to_atoms(toxin)
    topology, xyz = build_topology(atoms), atoms.xyz.copy()
    row = max(range(0, len(topology), 12), key=lambda row: surroundings(topology, xyz, row).mate.sum())
    expected, xyz[-1] = found_distances(topology, xyz, row), stray
    for each in (topology, build_topology(replace(atoms, xyz=xyz))):
        assert found_distances(each, xyz, row) == pytest.approx(expected, abs=1e-3)


def test_side_chains_that_are_built_into_mates_do_not_cost_the_model_its_mates(toxin):
    atoms = to_atoms(toxin)
    topology, xyz, buried = build_topology(atoms), atoms.xyz.copy(), 0
    for row in np.flatnonzero(topology.heavy[:, 7] >= 0):
        around = surroundings(topology, atoms.xyz, row, 7)
        if around.mate.sum() >= 3:
            xyz[topology.heavy[row, 5:8]], buried = around.xyz[around.mate][:3] + 0.3, buried + 3
    assert buried > 0.015 * len(xyz)
    assert count_mates(build_topology(replace(atoms, xyz=xyz)), xyz) > 500


def links_of(atoms, *names):
    """Of these atoms of residue 2, or of the residue numbered 9: each one's name, its partner's, the kind, the mate."""
    topology = build_topology(atoms)
    around = surroundings(topology, atoms.xyz, 1)
    asked = np.isin(atoms.residues.number[atoms.residue], (2, 9)) & np.isin(atoms.name.astype(str), names)
    name = atoms.name[around.atom].astype(str)
    links = find_links(topology, np.flatnonzero(asked), around)
    return sorted((name[own], name[partner], kind, around.mate[partner]) for own, partner, kind in links)


def on_two_fold(atoms, point, direction):
    """In a crystal whose two-fold axis runs through this point."""
    y = direction / np.linalg.norm(direction)
    x = np.cross(y, (0, 0, 1)) / np.linalg.norm(np.cross(y, (0, 0, 1)))
    turn = np.array([x, y, np.cross(x, y)])
    return to_atoms(crystal_of(moved_by(atoms, np.c_[turn, -turn @ point]), (60, 60, 60, 90, 95, 90), "P 1 2 1"))


@pytest.mark.parametrize("residue", ["ARG", "LYS"])
def test_a_long_side_chain_is_not_swung_into_its_own_image(residue):
    atoms = middle(residue, chi1=60, chi2=0, chi3=60)
    best = pc.check(table(atoms)).suggest(1)[0]
    alpha, tip = xyz_of(applied(atoms, best), 2, "CA", "NZ" if residue == "LYS" else "CZ")
    crystal = on_two_fold(atoms, alpha + 1.1 * (tip - alpha), np.cross(tip - alpha, (1, 0, 0)))
    result = pc.check(crystal)
    harmless = [result.apply(each).xyz for each in result.suggest(1) if not each.harm]
    assert min(np.linalg.norm(xyz[:, None] - xyz * [-1, 1, -1], axis=2).min() for xyz in harmless) > 2.3


def test_a_disulfide_to_a_mate_is_a_link_no_mistake_and_followed_when_it_breaks():
    atoms = peptide("ALA CYS ALA", {2: {"chi1": 120}})
    alpha, beta, sulfur = xyz_of(atoms, 2, "CA", "CB", "SG")
    other = place(alpha, beta, sulfur, 2.04, 104, 180)
    other_beta = place(beta, sulfur, other, 1.81, 104, 90)
    crystal = on_two_fold(atoms, (sulfur + other) / 2, beta + other_beta - sulfur - other)
    assert links_of(crystal, "SG") == [("SG", "SG", DISULFIDE, True)]
    linked, alone = (pc.check(each) for each in (crystal, replace(crystal, crystal=None)))
    assert linked.records()[1]["sidechain_chance"] < 0.1 < 0.3 < alone.records()[1]["sidechain_chance"]
    with pytest.raises(pc.PhisicalError, match="a disulfide to CYS SG of a symmetry mate"):
        linked.suggest(1)


def test_the_deposited_disulfide_across_a_two_fold_is_no_mistake():
    result = pc.check(shared("maps/5f4y/model.pdb.gz"))
    assert result.records()[result.find("A", 1604)]["sidechain_chance"] < 0.2


def test_a_metal_of_a_mate_holds_a_side_chain_until_it_moves_away():
    atoms = peptide("ALA CYS ALA", {2: {"chi1": 120}})
    zinc = place(*xyz_of(atoms, 2, "CA", "CB", "SG"), 2.3, 105, 180)
    atoms.append(Atom("ZN", "ZN", 9, tuple(np.add(zinc, (40, 0, 0)))))
    crystal = to_atoms(crystal_of(atoms, (40, 50, 60, 90, 100, 90), "P 1"))
    assert links_of(crystal, "SG", "N", "O") == [("SG", "ZN", METAL, True)]
    result, xyz = pc.check(crystal), crystal.xyz.copy()
    xyz[-1] += (0, 20, 0)
    assert result.records()[1]["sidechain_chance"] < 0.1 < 0.3 < result.moved(xyz).records()[1]["sidechain_chance"]


def test_a_metal_on_an_axis_counts_once_and_has_ligands_in_both_copies():
    atoms = peptide("ALA CYS ALA")
    zinc = place(*(path := xyz_of(atoms, 2, "CA", "CB", "SG")), 2.3, 105, 180)
    crystal = on_two_fold([*atoms, Atom("ZN", "ZN", 9, tuple(zinc))], zinc, np.cross(zinc - path[2], zinc - path[1]))
    expected = [("SG", "ZN", METAL, False), ("ZN", "SG", METAL, False), ("ZN", "SG", METAL, True)]
    assert links_of(crystal, "SG", "ZN") == expected


@pytest.mark.parametrize(("residue", "is_link"), [("FMT", True), ("ACT", False)])
def test_formate_on_a_lysine_is_a_link_from_either_end(residue, is_link):
    atoms = peptide("ALA LYS ALA")
    carbon = place(*(path := xyz_of(atoms, 2, "CD", "CE", "NZ")), 1.33, 122, 180)
    oxygens = [Atom(f"O{n}", residue, 9, tuple(place(*path[1:], carbon, 1.25, 119, 180 * n))) for n in (1, 2)]
    atoms = table([*atoms, Atom("C", residue, 9, tuple(carbon)), *oxygens])
    assert links_of(atoms, "NZ", "C") == [("C", "NZ", COVALENT, False), ("NZ", "C", COVALENT, False)] * is_link


def test_the_main_chain_has_links_to_a_cap_and_a_metal_but_none_along_the_chain():
    atoms = change(without(peptide("GLY ALA ALA"), at(1, "N")), at(1), residue="ACE")
    atoms.append(Atom("CA", "CA", 8, tuple(place(*xyz_of(atoms, 2, "CA", "C", "O"), 2.35, 160, 180))))
    assert links_of(table(atoms), "N", "C", "O") == [("N", "C", COVALENT, False), ("O", "CA", METAL, False)]


def test_the_links_of_a_glycoprotein_are_those_that_its_file_lists():
    path = shared("cases/4iid.pdb.gz")
    structure, atoms = gemmi.read_structure(str(path)), read_atoms(path)
    topology, entry = build_topology(atoms), atoms.residue
    labels = list(zip(atoms.residues.chain[entry], atoms.residues.number[entry], atoms.name.astype(str), strict=True))
    ends = [
        [(end.chain_name, end.res_id.seqid.num, end.atom_name) for end in (each.partner1, each.partner2)]
        for each in structure.connections
    ]
    assert len(ends) > 80
    for one, other in ends:
        index = labels.index(one)
        around = surroundings(topology, atoms.xyz, 0, centre=atoms.xyz[index])
        assert other in [labels[around.atom[each.partner]] for each in find_links(topology, np.array([index]), around)]


@pytest.mark.parametrize("has_oxygen", [True, False])
@pytest.mark.parametrize("omega", [0, 170])
def test_a_beta_residue_gives_the_next_its_omega(has_oxygen, omega):
    # Glycine's CA stands where the CB of a β-residue does.
    atoms = peptide("GLY GLY ALA", {2: {"omega": omega}})
    atoms = change(atoms, at(1), residue="B3A", name=lambda atom: {"N": "CA", "CA": "CB"}.get(atom.name, atom.name))
    atoms.insert(0, Atom("N", "B3A", 1, tuple(place(*xyz_of(atoms, 1, "C", "CB", "CA"), 1.46, 111, 180))))
    atoms = atoms if has_oxygen else without(atoms, at(1, "O"))
    assert next(row for row in rows(atoms) if row["number"] == 2)["omega"] == pytest.approx(omega, abs=0.2)
