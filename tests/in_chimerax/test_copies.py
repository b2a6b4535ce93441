"""Copies that are built alike: one stop, one repair and one undo."""

import pytest

from support.copies import ring, subunit
from support.peptides import write


@pytest.fixture
def moved(cx, tmp_path):
    """Whether any atom of each chain has."""
    cx(f"open {write(tmp_path / 'ring.pdb', ring([subunit()] * 3))}")
    before = cx.atoms("#1").coords
    return lambda: (cx.atoms("#1").coords != before).reshape(3, -1).any(axis=1).tolist()


def test_one_stop_and_one_undo_for_all_copies_or_for_one(cx, moved):
    cx("phisical next")
    assert ("1 of 1: " in (said := cx.said()), "Built alike in chains A, B and C." in said) == (True, True)
    cx("phisical suggest apply 1")
    assert moved() == [True] * 3
    cx("undo")
    assert moved() == [False] * 3
    cx("phisical suggest /B:5 apply 1 copies false")
    assert moved() == [False, True, False]
    cx("phisical mark /C:5")
    assert "LEU C 5 (also chain A)" in cx.said()


def test_a_change_of_a_mend_is_taken_back_in_all_its_copies(cx, moved):
    cx("phisical mend")
    assert moved() == [True] * 3
    cx("phisical undo change 1")
    assert moved() == [False] * 3
    cx("phisical mend /B,C")
    assert moved() == [False, True, True]
