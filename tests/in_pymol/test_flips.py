"""A flipped Asn in PyMOL: its hydrogen bonds, the flip, and saving it."""

import gemmi
import numpy as np
import pytest

from phisical_core import palette

from support.amides import bonded, dashes_between, flipped
from support.peptides import write, xyz_of
from support.pymol_looks import inspected, numbers
from support.pymol_window import run_until

RIGHT = bonded("ASN")


@pytest.fixture
def source(cmd, tmp_path):
    cmd.load(str(path := write(tmp_path / "wrong.pdb", flipped(RIGHT, 2))))
    cmd.phisical_color()
    return path


def dashes(cmd, color):
    """The ends (n, 2, 3) of all that are drawn in a colour."""
    from pymol import cgo

    found = []
    for name in cmd.get_names_of_type("object:cgo"):
        drawn = np.array(cmd.get_session(name, partial=1)["names"][-1][5][2][0][0][1])
        for start in np.flatnonzero(drawn[:-13] == cgo.SAUSAGE):
            if np.allclose(drawn[start + 7 : start + 11], [palette.DASH_RADIUS, *np.divide(palette.rgb(color), 255)]):
                found.append(drawn[start + 1 : start + 7])
    return np.reshape(found, (-1, 2, 3))


def test_it_is_visited_shown_flipped_and_undone(cmd, source):
    before, bond = cmd.get_coords(), (*xyz_of(RIGHT, 2, "ND2"), *xyz_of(RIGHT, 11, "OD1"))
    cmd.phisical_next()
    assert (inspected(), numbers("phisical_mistake")) == (2, [2])
    cmd.phisical_suggest(preview=1)
    assert dashes_between(dashes(cmd, palette.GHOST_COLOR), *bond) == 5
    assert not len(dashes(cmd, palette.DASH_COLOR))
    cmd.phisical_suggest(apply=1)
    np.testing.assert_allclose(cmd.get_coords("resi 2 and name ND2")[0], bond[0], atol=1e-4)
    assert dashes_between(dashes(cmd, palette.DASH_COLOR), *bond) == 5
    assert not len(dashes(cmd, palette.GHOST_COLOR))
    cmd.phisical_undo()
    assert np.array_equal(cmd.get_coords(), before)


def test_the_b_factors_stay_in_place_however_often_it_is_saved(cmd, source):
    def atoms():
        return [(x.atom.name, x.atom.pos.tolist(), x.atom.b_iso) for x in gemmi.read_structure(str(source))[0].all()]

    before = atoms()
    cmd.phisical_suggest("resi 2", part="nqh", apply=1)
    for _ in range(2):
        cmd.phisical_save(source, "wrong", overwrite=1)
        assert [each[:2] for each in atoms()] == [(atom.name, list(atom.xyz)) for atom in RIGHT]
        assert sorted(each[1:] for each in atoms()) == sorted(each[1:] for each in before)


def test_the_panel_lists_the_hydrogen_bonds(cmd, window, source):
    from phisical_pymol.commands import viewer

    cmd.phisical_inspect("resi 2")
    panel = viewer().dock.panel
    assert run_until(panel.apply.isEnabled)
    assert "ND2 to OD1 of ASP B 11 (2.9 A)" in panel.suggestions.bonds.toPlainText()
    assert "H-bonds 0 → 2" in panel.advice.text()
    panel.parts.reveal("Suggestions")
    table = panel.suggestions.table
    assert run_until(lambda: table.viewport().height() >= table.rowHeight(0) + table.rowHeight(1), 2)
