"""Each staggered chi on its own. In the score of a long side chain, good ones would pay for an eclipsed one."""

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS, TERMS
from ..mixtures import Query, read_curves
from .explain import sentences_by_blame
from .rotamers import staggered_terms
from .subjects import Subjects, View

# One chi may be this many bits below angles picked at random. Demanding 0 of each would fail two in five sound lysines,
# which have four chances to miss; the highest barrier-top, that of Lys chi4, is at about −2.3.
ALLOWANCE = 2.0

# (terms, residue types), with a last column for `NO_RESTYPE`.
_STAGGERED = np.array([[term in staggered_terms(name) for name in AMINO_ACIDS] + [False] for term in TERMS])


def score(subjects: Subjects) -> NDArray:
    """The least marginal compression of a staggered chi, plus the allowance: shape (3, n) as bits, low, high."""
    scores = np.full((3, len(TERMS), len(subjects)), np.nan)
    term, place = np.nonzero(_STAGGERED.take(subjects.restypes, axis=1))
    scores[:, term, place] = read_curves(
        subjects.models, term, subjects.restypes[place], subjects.angles[term, place], subjects.step
    )
    return np.fmin.reduce(scores, axis=1) + ALLOWANCE


def sentences(subjects: Subjects) -> list[str]:
    return sentences_by_blame(subjects, _each_chi(subjects), ALLOWANCE)


def view(subject: Subjects) -> View:
    each = _each_chi(subject)
    term = list(each)[np.nanargmin([bits[0] for _, bits in each.values()])]
    return View("eclipse", (term,), each[term][0], ALLOWANCE)


def _each_chi(subjects: Subjects) -> dict[str, tuple[Query, NDArray]]:
    queries = {term: Query((term,)) for term in staggered_terms(subjects.model.residue)}
    return {term: (query, subjects.model.compression(subjects.by_term, query)) for term, query in queries.items()}
