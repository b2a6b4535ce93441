"""A flipped Asn in ChimeraX: its hydrogen bonds, the flip, and saving it."""

import numpy as np

from support.amides import bonded, dashes_between, flipped
from support.peptides import write, xyz_of

RIGHT = bonded("ASN")


def test_it_is_visited_shown_flipped_saved_and_undone(cx, tmp_path):
    def dashes(name):
        sticks = cx.drawn(name).get("sticks")
        return dashes_between(sticks.positions.array()[:, None, :, 3], *bond) if sticks else 0

    cx(f'open "{write(tmp_path / "wrong.pdb", flipped(RIGHT, 2))}"')
    cx("phisical color; phisical next")
    before, bond = cx.atoms("#1").coords, (*xyz_of(RIGHT, 2, "ND2"), *xyz_of(RIGHT, 11, "OD1"))
    assert "The amide of Asn 2 is probably flipped" in cx.said()
    cx("phisical suggest preview 1")
    assert (dashes("close-up"), dashes("suggestion")) == (0, 5)
    cx("phisical suggest apply 1")
    assert dashes("close-up") == 5

    cx(f'phisical save "{tmp_path / "mended.pdb"}"')
    cx("undo")
    assert np.array_equal(cx.atoms("#1").coords, before)
    (saved,) = cx(f'open "{tmp_path / "mended.pdb"}"')
    np.testing.assert_allclose(saved.atoms.coords, [atom.xyz for atom in RIGHT], atol=1e-4)
    assert list(cx.atoms("#2:2@OD1,ND2").bfactors) == list(cx.atoms("#1:2@OD1,ND2").bfactors)[::-1]


def test_in_a_mends_review_the_old_end_group_does_not_cover_the_new(cx, tmp_path):
    cx(f'open "{write(tmp_path / "wrong.pdb", flipped(RIGHT, 2))}"')
    cx("phisical mend :2; phisical next")
    assert cx.viewer.inspector.change_in_hand.change.kind.name == "nqh"
    assert not cx.drawn("suggestion")
