"""The checks. The default verdict is the worst of them: in a joint score, good angles would pay for a bad one.

A new check is one more entry in `CHECKS`. Its row field, viewer attribute, help and plot follow from that.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS, TERMS
from ..errors import PhisicalError
from ..files import PathLike
from ..mixtures import DEFAULT_STEP, ModelSet, Query, load_models, parse_query, read_curves
from .explain import query_sentences, query_view, sentences_by_blame
from .rotamers import staggered_terms
from .subjects import Subjects, View

# Each staggered chi is checked on its own: in the score of a long side chain, good ones would pay for an eclipsed one.
# One chi may be this many bits below angles picked at random. Demanding 0 of each would fail two in five sound lysines,
# which have four chances to miss; the highest barrier-top, that of Lys chi4, is at about −2.3.
ALLOWANCE = 2.0

# (terms, residue types), with a last column for `NO_RESTYPE`.
_STAGGERED = np.array([[term in staggered_terms(name) for name in AMINO_ACIDS] + [False] for term in TERMS])


def _eclipse_score(subjects: Subjects) -> NDArray:
    """The least marginal compression of a staggered chi, plus the allowance: shape (3, n) as bits, low, high."""
    scores = np.full((3, len(TERMS), len(subjects)), np.nan)
    term, place = np.nonzero(_STAGGERED.take(subjects.restypes, axis=1))
    scores[:, term, place] = read_curves(
        subjects.models, term, subjects.restypes[place], subjects.angles[term, place], subjects.step
    )
    return np.fmin.reduce(scores, axis=1) + ALLOWANCE


def _eclipse_sentences(subjects: Subjects) -> list[str]:
    return sentences_by_blame(subjects, _each_chi(subjects), ALLOWANCE)


def _eclipse_view(subject: Subjects) -> View:
    each = _each_chi(subject)
    term = list(each)[np.nanargmin([bits[0] for _, bits in each.values()])]
    return View("eclipse", (term,), each[term][0], ALLOWANCE)


def _each_chi(subjects: Subjects) -> dict[str, tuple[Query, NDArray]]:
    queries = {term: Query((term,)) for term in staggered_terms(subjects.model.residue)}
    return {term: (query, subjects.model.compression(subjects.by_term, query)) for term, query in queries.items()}


# No torsion can see an inverted centre. No sound residue has one, so its density is nil.
# This stands for minus infinity, which JSON and viewers cannot hold.
INVERTED_BITS = -999.0


def _chirality_score(subjects: Subjects) -> NDArray:
    """Shape (3, n). A centre of the right chirality has no score, and so leaves the verdict to the other checks."""
    scores = np.full((3, len(subjects)), np.nan)
    if subjects.conformation:
        torsions = subjects.conformation.torsions
        scores[:, torsions.inverted_ca[subjects.rows] | torsions.inverted_cb[subjects.rows]] = INVERTED_BITS
    return np.where(subjects.restypes >= 0, scores, np.nan)


def _chirality_sentences(subjects: Subjects) -> list[str]:
    assert subjects.conformation is not None
    torsions, rows = subjects.conformation.torsions, subjects.rows
    columns = torsions.inverted_ca[rows], torsions.inverted_cb[rows], subjects.conformation.topology.chirality[rows]
    return [_inversion(*each) for each in zip(*(column.tolist() for column in columns), strict=True)]


def _inversion(ca: bool, cb: bool, chirality: int) -> str:
    built, named = ("a D", "L") if chirality > 0 else ("an L", "D")
    if ca:
        also = ", and at CB too" * cb
        return f"Inverted chirality at CA{also}: {built} centre, but the residue's name is that of the {named} form."
    return "Inverted chirality at CB: its two branches have changed places, which makes the allo form."


@dataclass(frozen=True, eq=False)
class Check:
    name: str
    judges: str  # for help texts
    # A query; or a function from n subjects to their bits, low and high, shape (3, n), NaN where it has nothing to say.
    score: Query | Callable[[Subjects], NDArray]
    sentences: Callable[[Subjects], list[str]]  # for subjects of one residue type that it does not favor
    plot: Callable[[Subjects], View] | None  # for one subject
    reach: int = 0  # how many residues either way it looks, beyond the atoms of the residue's own torsions
    graded: bool = True  # false if it only ever fails a residue, and so has no bits worth a column or a query

    @property
    def query(self) -> Query | None:
        return self.score if isinstance(self.score, Query) else None


def query_check(name: str, query: Query, judges: str = "") -> Check:
    return Check(name, judges, query, partial(query_sentences, query), partial(query_view, name, query))


CHECKS = (
    query_check("peptide", parse_query("peptide"), "omega"),
    query_check("backbone", parse_query("backbone"), "phi and psi, given omega and whether a proline follows"),
    query_check("sidechain", parse_query("sidechain"), "chi1 to chi4, given phi and psi"),
    query_check("guanidinium", parse_query("guanidinium"), "chi5 of Arg"),
    Check("eclipse", "each staggered chi on its own", _eclipse_score, _eclipse_sentences, _eclipse_view),
    Check(
        "chirality",
        "the chirality of CA, and of CB in Thr and Ile",
        _chirality_score,
        _chirality_sentences,
        None,
        graded=False,
    ),
)
# Those that judge a side chain's angles.
SIDE_CHAIN_CHECKS = ("sidechain", "eclipse", "guanidinium")


MAX_STEP = 30.0


@dataclass(frozen=True)
class Criteria:
    checks: dict[str, Check] = field(compare=False)  # by name; they follow from the query
    step: float  # the perturbation, in degrees
    models: ModelSet
    query: str | None = None  # what the user asked for, spelled in full; None under the default checks


def make_criteria(
    query: str | Query | None = None, step: float | str = DEFAULT_STEP, models: PathLike | ModelSet | None = None
) -> Criteria:
    """Validate a user's choices. `query` is a query or the name of a check; without one, all the checks apply."""
    try:
        degrees = float(step)
    except (TypeError, ValueError):
        degrees = math.nan
    if not 0 <= degrees <= MAX_STEP:
        raise PhisicalError(f"step must be from 0 to {MAX_STEP:g} degrees, not {step!r}")
    if not query:
        return Criteria({check.name: check for check in CHECKS}, degrees, load_models(models))
    check = next((each for each in CHECKS if each.graded and each.name == str(query).strip().lower()), None)
    if check is None:
        asked = parse_query(query)
        check = next((each for each in CHECKS if each.query == asked), None) or query_check(str(asked), asked)
    return Criteria({check.name: check}, degrees, load_models(models), str(check.query or check.name))
