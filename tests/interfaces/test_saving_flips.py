"""What `mend` saves of a flipped Asn, Gln or His, as gemmi reads it."""

import gemmi
import numpy as np
import pytest

import phisical_core as pc

from support.amides import PAIRS, beside, bonded, flipped, ion, paired
from support.peptides import pdb_text, peptide

both_formats = pytest.mark.parametrize("suffix", [".pdb", ".cif"])


def written(path, atoms, link=None, isotropic=()):
    """Every atom has a B-factor and an anisotropy of its own. `link` is the atom of residue 2 that binds the last."""
    structure = gemmi.read_pdb_string(pdb_text(atoms))
    structure.setup_entities()
    for index, each in enumerate(found := list(structure[0].all())):
        each.atom.b_iso = 10 + index
        if each.atom.name not in isotropic:
            each.atom.aniso = gemmi.SMat33f(*(np.array([30, 20, 10, 1, 2, 3]) * (index + 1) / 1e4))
    if link:
        found[-1].atom.element = gemmi.Element(found[-1].residue.name)
        bond = gemmi.Connection()
        bond.name, bond.type, bond.asu = "metalc1", gemmi.ConnectionType.MetalC, gemmi.Asu.Same
        own = next(each for each in found if each.atom.name == link)
        bond.partner1, bond.partner2 = (gemmi.make_address(x.chain, x.residue, x.atom) for x in (own, found[-1]))
        structure.connections.append(bond)
        structure.add_conect(own.atom.serial, found[-1].atom.serial, 1)
    if path.suffix == ".cif":
        structure.make_mmcif_document().write_file(str(path))
    else:
        structure.write_pdb(str(path), gemmi.PdbWriteOptions(conect_records=True, preserve_serial=True))
    return path


def mended(path):
    result = pc.mend(path)
    result.save(output := path.with_stem("mended"))
    return result.changes, *(gemmi.read_structure(str(each)) for each in (path, output))


def by_place(structure):
    return {tuple(x.atom.pos.tolist()): (x.atom.b_iso, *x.atom.aniso.elements_pdb()) for x in structure[0].all()}


@both_formats
@pytest.mark.parametrize(("right", "numbers"), [*((bonded(each), [2]) for each in PAIRS), (paired(), [2, 31])])
def test_the_atoms_exchange_places_and_the_displacements_stay(tmp_path, suffix, right, numbers):
    changes, before, after = mended(written(tmp_path / f"model{suffix}", flipped(right, *numbers)))
    made = [(each["part"], each["residues_moved"]) for each in changes if each["change"] == "made"]
    assert made == [("nqh", len(numbers))]
    assert [(x.atom.name, x.atom.element.name) for x in after[0].all()] == [(each.name, each.name[0]) for each in right]
    np.testing.assert_allclose([x.atom.pos.tolist() for x in after[0].all()], [each.xyz for each in right], atol=1e-6)
    assert by_place(after) == by_place(before)


@both_formats
def test_a_pair_of_which_one_is_isotropic_becomes_so(tmp_path, suffix):
    _, _, after = mended(written(tmp_path / f"model{suffix}", flipped(bonded("ASN"), 2), isotropic=["ND2"]))
    assert [atom.name for atom in after[0]["A"][1] if not atom.aniso.nonzero()] == ["OD1", "ND2"]


@both_formats
@pytest.mark.parametrize("recorded", ["OD1", "ND2"])
def test_a_recorded_bond_to_a_metal_ends_up_on_the_oxygen(tmp_path, suffix, recorded):
    atoms = peptide("ALA ASN ALA")
    atoms = flipped([*atoms, ion("CA", 1, beside(atoms, 2, "CB CG OD1", 2.35, 140, 180))], 2)
    _, _, after = mended(written(tmp_path / f"model{suffix}", atoms, link=recorded))
    assert [each.partner1.atom_name for each in after.connections] == ["OD1"]
    if suffix == ".pdb":
        oxygen, metal = after[0]["A"][1]["OD1"][0].serial, len(atoms)
        assert after.conect_map == {oxygen: [metal], metal: [oxygen]}
