"""Rows from two interfaces, compared."""

import pytest

NUMBERS = ("omega", "phi", "psi", *(f"chi{n}" for n in range(1, 6)), "bits", "bits_low", "bits_high")
NUMBERS += ("peptide_bits", "backbone_bits", "sidechain_bits", "guanidinium_bits", "eclipse_bits")
VERDICTS = ("note", "prepro", "category", "borderline", "check", "rotamer", "isomer", "inverted")
LABELS = ("model", "segment", "chain", "number", "icode", "altloc", "residue")


def assert_same_scores(found, expected, tolerance=0.02):
    """Row by row, whatever their labels."""
    assert len(found) == len(expected) > 0
    for mine, theirs in zip(found, expected, strict=True):
        for name in NUMBERS:
            value = mine[name]
            if not name.count("bits") and None not in (value, theirs[name]):
                value = theirs[name] + (value - theirs[name] + 180) % 360 - 180
            assert value == pytest.approx(theirs[name], abs=tolerance), (name, mine, theirs)


def assert_same_rows(found, expected, but=()):
    """In any order."""

    def key(row):
        return [row[name] for name in LABELS if name not in but]

    found, expected = sorted(found, key=key), sorted(expected, key=key)
    assert [*map(key, found)] == [*map(key, expected)]
    assert_same_scores(found, expected)
    for name in VERDICTS:
        assert [row[name] for row in found] == [row[name] for row in expected], name
