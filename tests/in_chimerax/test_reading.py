"""What `Atoms` carries from ChimeraX."""

import numpy as np
import pytest

from support.peptides import cif_text, pdb_text, peptide, with_conformers
from support.symmetry import distances_around, ring_distances, subunit, with_ncs

CRYST1 = "CRYST1{:9.3f}{:9.3f}{:9.3f}  90.00{:7.2f}  90.00 {:11}\n"
CELL = """
_cell.length_a 30
_cell.length_b 40
_cell.length_c 50
_cell.angle_alpha 90
_cell.angle_beta 100
_cell.angle_gamma 90
_symmetry.space_group_name_H-M 'C 1 2 1'
"""


def read(cx, path, text):
    path.write_text(text)
    (structure,) = cx(f'open "{path}"')
    return structure, cx.viewer.everything()[0].molecule.atoms


@pytest.mark.parametrize("third", [False, True])
def test_each_alternate_location_has_its_own_occupancy_and_b_factor(cx, tmp_path, third):
    lines = pdb_text(with_conformers(peptide(), peptide(angles={2: {"chi1": 170}}))).splitlines()
    lines = [line for line in lines if line.startswith("ATOM")]
    if third:  # CG shows A, and the atoms beyond it have only B and C
        lines = [line.replace("ALEU", "CLEU") if " CD" in line else line for line in lines]
    shares = {" ": 1, "A": 0.5, "B": 0.3, "C": 0.2}
    lines = [f"{line[:54]}{shares[line[16]]:6.2f}{10 + index:6.2f}{line[66:]}" for index, line in enumerate(lines)]
    (tmp_path / "a.pdb").write_text("\n".join(lines))
    (structure,) = cx(f'open "{tmp_path / "a.pdb"}"')
    for label in "BA":
        structure.residues[1].set_alt_loc(label)
    cx.frame()
    shown = structure.atoms.alt_locs.tolist()
    atoms = cx.viewer.everything()[0].molecule.atoms
    order = np.argsort(atoms.b_factor)
    assert atoms.b_factor[order].tolist() == list(range(10, 10 + len(lines)))
    assert atoms.altloc[order].tolist() == [line[16].strip() for line in lines]
    assert atoms.occupancy[order] == pytest.approx([shares[line[16]] for line in lines])
    assert atoms.xyz[order, 0] == pytest.approx([float(line[30:38]) for line in lines])
    assert atoms.element[order].tolist() == [{"C": 6, "N": 7, "O": 8}[line[13]] for line in lines]
    assert structure.atoms.alt_locs.tolist() == shown
    assert not cx.session.change_tracker.changed


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.pdb", CRYST1.format(30, 40, 50, 100, "C 1 2 1") + pdb_text(peptide())), ("a.cif", cif_text(peptide()) + CELL)],
    ids=["pdb", "cif"],
)
def test_the_crystal_is_read(cx, tmp_path, name, text):
    crystal = read(cx, tmp_path / name, text)[1].crystal
    assert crystal.cell == (30, 40, 50, 90, 100, 90)
    images = (crystal.operators @ [0.1, 0.2, 0.3, 1] % 1).round(6)
    assert sorted(images.tolist()) == [[0.1, 0.2, 0.3], [0.4, 0.7, 0.7], [0.6, 0.7, 0.3], [0.9, 0.2, 0.7]]


@pytest.mark.parametrize(
    "header", ["", CRYST1.format(1, 1, 1, 90, "P 1"), CRYST1.format(30, 40, 50, 90, "?"), "CRYST1\n"]
)
def test_a_placeholder_is_no_crystal(cx, tmp_path, header):
    assert read(cx, tmp_path / "a.pdb", header + pdb_text(peptide()))[1].crystal is None


@pytest.mark.parametrize(("shift", "is_crystal"), [(0, True), (0.25, False)])
def test_nor_is_a_cell_in_another_frame(cx, tmp_path, shift, is_crystal):
    rows = enumerate(np.diag([1 / 30, 1 / 40, 1 / 50]), 1)
    scale = "".join(f"SCALE{n}    {x:10.6f}{y:10.6f}{z:10.6f}     {shift:10.5f}\n" for n, (x, y, z) in rows)
    text = CRYST1.format(30, 40, 50, 90, "P 21 21 21") + scale + pdb_text(peptide())
    assert (read(cx, tmp_path / "a.pdb", text)[1].crystal is not None) == is_crystal


@pytest.mark.parametrize("suffix", [".pdb", ".cif"])
def test_copies_that_the_file_does_not_give_are_neighbours(cx, tmp_path, suffix):
    atoms = read(cx, tmp_path / f"a{suffix}", with_ncs(subunit(), suffix, given=(0, 1)))[1]
    assert distances_around(atoms) == pytest.approx(ring_distances(subunit(), (0, 2)), abs=2e-3)


def test_a_rhombohedral_group_follows_its_axes(cx, tmp_path):
    text = "CRYST1   30.000   30.000   50.000  90.00  90.00 120.00 R 3\n" + pdb_text(peptide())
    assert len(read(cx, tmp_path / "a.pdb", text)[1].crystal.operators) == 9


def test_each_space_group_has_the_operators_of_chimeraxs_own_table(cx):
    from chimerax.crystal.space_groups import space_group_symmetry_table
    from chimerax.phisical.crystal import _operators

    for name, operators in space_group_symmetry_table().items():
        assert np.array_equal(_operators(name), [each.matrix for each in operators]), name
    assert _operators("P") == _operators("") == []
