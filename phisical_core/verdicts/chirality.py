"""Inverted centres, which no torsion can see."""

import numpy as np
from numpy.typing import NDArray

from .subjects import Subjects

# No sound residue has one, so its density is nil. This stands for minus infinity, which JSON and viewers cannot hold.
INVERTED_BITS = -999.0


def score(subjects: Subjects) -> NDArray:
    """Shape (3, n). A centre of the right chirality has no score, and so leaves the verdict to the other checks."""
    scores = np.full((3, len(subjects)), np.nan)
    if subjects.conformation:
        torsions = subjects.conformation.torsions
        scores[:, torsions.inverted_ca[subjects.rows] | torsions.inverted_cb[subjects.rows]] = INVERTED_BITS
    return np.where(subjects.restypes >= 0, scores, np.nan)


def sentences(subjects: Subjects) -> list[str]:
    assert subjects.conformation is not None
    torsions, rows = subjects.conformation.torsions, subjects.rows
    columns = torsions.inverted_ca[rows], torsions.inverted_cb[rows], subjects.conformation.topology.chirality[rows]
    return [_sentence(*each) for each in zip(*(column.tolist() for column in columns), strict=True)]


def _sentence(ca: bool, cb: bool, chirality: int) -> str:
    built, named = ("a D", "L") if chirality > 0 else ("an L", "D")
    if ca:
        also = ", and at CB too" * cb
        return f"Inverted chirality at CA{also}: {built} centre, but the residue's name is that of the {named} form."
    return "Inverted chirality at CB: its two branches have changed places, which makes the allo form."
