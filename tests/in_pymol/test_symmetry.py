"""Non-crystallographic symmetry, which PyMOL itself does not keep."""

import gzip

import pytest

from support.peptides import pdb_text, shifted
from support.places import shared
from support.symmetry import distances_around, ring_distances, subunit, with_ncs


def around(name):
    from phisical_pymol.molecule import PymolMolecule

    return distances_around(PymolMolecule(name).atoms)


def ring(*copies):
    return pytest.approx(ring_distances(subunit(), copies), abs=3e-3)


@pytest.mark.parametrize("suffix", [".pdb", ".cif"])
def test_copies_that_the_file_does_not_give_are_neighbours(cmd, tmp_path, suffix):
    (path := tmp_path / f"a b{suffix}.gz").write_bytes(
        gzip.compress(with_ncs(subunit(), suffix, given=(0, 1)).encode())
    )
    cmd._parser.parse(f'load "{path}", one')
    assert around("one") == ring(0, 2)


def test_they_outlast_a_name_a_copy_a_turn_and_a_session_and_go_to_no_other_object(cmd, tmp_path):
    import pymol

    (path := tmp_path / "one.pdb").write_text(with_ncs(subunit(), ".pdb"))
    (tmp_path / "other.pdb").write_text(pdb_text(shifted(subunit(), (4, 4, 4))))
    for each in (path, tmp_path / "other.pdb"):
        cmd.load(str(each))
    path.unlink()
    cmd.set_name("one", "renamed")
    for name in ("turned", "aligned"):
        cmd.copy(name, "renamed")
    cmd.rotate("y", 30, object="turned")
    cmd.align("aligned", "other")
    cmd.save(session := str(tmp_path / "a.pse"))
    cmd.reinitialize()
    del pymol.session.phisical_ncs
    cmd.load(session)
    assert [around(name) for name in ("renamed", "turned", "aligned")] == [ring(0, 1, 2)] * 3
    assert around("other") == ring(0)


def test_a_subunit_whose_atoms_are_shifted_out_of_its_virus_has_no_mates(cmd):
    cmd.load(str(shared("cases/5cvz_mtrix.pdb.gz")), "virus")
    count = cmd.count_atoms("virus")
    assert len(around("virus")) > 5 * count
    cmd.translate([10, -5, 0], "virus", camera=0)
    assert len(around("virus")) <= count
