"""A prediction's unconfident residues, and those with no density."""

import gemmi

from support.density import crystal_of, grid_of
from support.peptides import at, peptide, without, write
from support.predictions import write_prediction
from support.pymol_looks import inspected, numbers


def tour(cmd, only):
    cmd.phisical_next(only)
    return {inspected() for _ in range(6) if not cmd.phisical_next()}


def test_the_tail_is_passed_over_until_the_user_says_otherwise(cmd, tmp_path, capsys):
    cmd.load(str(write_prediction(tmp_path / "a.pdb", scale=0.01)))
    cmd.phisical_color()
    assert "4 residues under pLDDT 70 (A 1-4)" in capsys.readouterr().out
    assert (set(numbers("phisical_mistake")), set(numbers("phisical_outlier"))) == ({11}, {3, 11})
    assert (tour(cmd, "unconfident"), tour(cmd, "all")) == ({1, 2, 3, 4}, {11})
    cmd.phisical_predicted("no")
    assert (set(numbers("phisical_mistake")), tour(cmd, "all")) == ({3, 11}, {3, 11})
    cmd.save(str(tmp_path / "a.pse"))
    cmd.reinitialize()
    cmd.load(str(tmp_path / "a.pse"))
    cmd.phisical_color("all", "compression")
    assert set(numbers("phisical_mistake")) == {3, 11}
    cmd.phisical_predicted("auto", "a")
    assert set(numbers("phisical_mistake")) == {11}


def test_next_visits_a_favored_residue_that_has_no_density(cmd, tmp_path):
    atoms, ccp4 = peptide("ALA LEU LYS PHE SER ALA"), gemmi.Ccp4Map()
    ccp4.grid = grid_of(crystal_of(without(atoms, at(3, "CG", "CD", "CE", "NZ"))))
    ccp4.update_ccp4_header()
    ccp4.write_ccp4_map(str(tmp_path / "a.ccp4"))
    cmd.load(str(write(tmp_path / "a.pdb", atoms)))
    cmd.phisical_map(str(tmp_path / "a.ccp4"))
    assert tour(cmd, "no_density") == {3}


def test_mend_leaves_the_tail_alone(cmd, tmp_path):
    cmd.load(str(write_prediction(tmp_path / "a.pdb")))
    tail, core = cmd.get_coords("resi 1-4"), cmd.get_coords("resi 11")
    cmd.phisical_mend()
    assert (cmd.get_coords("resi 1-4") == tail).all()
    assert abs(cmd.get_coords("resi 11") - core).max() > 1
