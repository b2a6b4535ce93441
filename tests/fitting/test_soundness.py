import gemmi
import numpy as np
import pytest

import phisical_core as pc
from phisical_core.chemistry import AMINO_ACIDS
from phisical_core.fitting.structures import read_file, read_structures

from support import peptides
from support.peptides import at, change, peptide, shifted, with_conformers, without

SEQUENCE = "GLY ALA LEU THR SER GLY"
GOOD = peptide(SEQUENCE)
ENDS = {"missing atom or torsion": 2}


def position(number, name):
    return np.array(next(filter(at(number, name), GOOD)).xyz)


def exchanged(number, first, second):
    return change(GOOD, at(number, first, second), xyz=lambda a: position(number, {first: second}.get(a.name, first)))


def names(data):
    return " ".join(AMINO_ACIDS[restype] for restype in data.restypes)


def test_every_amino_acid_of_ideal_geometry_is_kept(tmp_path):
    for residue in AMINO_ACIDS:
        data = read_file(peptides.write(tmp_path / "model.cif", peptide(f"GLY {residue} GLY")))
        assert (names(data), data.left_out, data.chains) == (residue, ENDS, ("model.cif A",))
        assert data.angles[1, 0] == pytest.approx(peptides.usual_angles(residue)["phi"], abs=0.2)


@pytest.mark.parametrize(
    ("atoms", "kept", "reason"),
    [
        (without(GOOD, at(4, "CG2")), "ALA LEU SER", "missing atom or torsion"),
        (change(GOOD, at(5), residue="SEP"), "ALA LEU THR", "not one of the 20 amino acids"),
        (with_conformers(GOOD, peptide(SEQUENCE, {5: {"chi1": 60}})), "ALA LEU THR", "alternate location"),
        (shifted(GOOD, 0.3 * (position(2, "CB") - position(2, "CA")), at(2, "CB")), "LEU THR SER", "bad geometry"),
        (shifted(GOOD, 0.1 * (position(6, "N") - position(5, "C")), at(6)), "ALA LEU THR", "bad geometry"),
        (exchanged(3, "CD1", "CD2"), "ALA THR SER", "wrong branch chirality"),
        (exchanged(4, "OG1", "CG2"), "ALA LEU SER", "wrong branch chirality"),
        ([*GOOD, peptides.Atom("CA", "GLY", 1, position(3, "CD1") + 0.3, "B")], "ALA THR SER", "clash"),
        (GOOD + change(GOOD, model=2), "ALA LEU THR SER", "not in the first model"),
    ],
    ids=range(9),
)
def test_each_filter_removes_its_residue_alone(tmp_path, atoms, kept, reason):
    data = read_file(peptides.write(tmp_path / "model.pdb", atoms))
    assert names(data) == kept
    assert data.left_out.keys() == {*ENDS, reason}


@pytest.mark.parametrize(("field", "value"), [("b_iso", 41), ("occ", 0.8)])
def test_an_uncertain_atom_also_costs_the_neighbour_whose_torsion_uses_it(tmp_path, field, value):
    structure = gemmi.read_pdb_string(peptides.pdb_text(GOOD))
    setattr(structure[0][0][2]["C"][0], field, value)
    structure.write_pdb(str(tmp_path / "model.pdb"))
    assert names(read_file(tmp_path / "model.pdb")) == "ALA SER"


def test_a_folder_is_pooled_and_a_bad_file_is_reported(tmp_path):
    messages = []
    with pytest.raises(pc.PhisicalError, match="no structure"):
        read_structures(tmp_path, 1, print)
    peptides.write(tmp_path / "a.pdb", GOOD)
    peptides.write(tmp_path / "b.cif", peptide("GLY TRP GLY"))
    (tmp_path / "c.pdb").write_text("nothing")
    data = read_structures(tmp_path, 1, messages.append)
    assert (names(data), data.chains) == ("ALA LEU THR SER TRP", ("a.pdb A", "b.cif A"))
    assert ["c.pdb" in message for message in messages] == [True]
