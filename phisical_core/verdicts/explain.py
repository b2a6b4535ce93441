"""Why a query finds a residue unlikely: the term to blame, a sentence, and a plot."""

import numpy as np
from numpy.typing import NDArray

from ..chemistry import TERMS
from ..geometry import wrap
from ..mixtures import Query, landscape
from .rotamers import staggered_terms
from .subjects import FAVORED_FROM, Subjects, View

# In degrees. The first two are MolProbity's limits for cis and twisted peptides.
CIS_WITHIN = 30
TRANS_WITHIN = 30
ECLIPSED_WITHIN = 25
FLAT_WITHIN = 15

_TRANS_FROM = 180 - TRANS_WITHIN
_SCAN = np.arange(-179.0, 181.0)


def is_cis_or_twisted(omega: NDArray) -> NDArray:
    return np.abs(omega) < _TRANS_FROM


def isomers(omega: NDArray) -> NDArray:
    """ "cis", "twisted" or "trans" for each angle, in degrees; empty where it is unknown."""
    limits = [np.nextafter(CIS_WITHIN, np.inf), _TRANS_FROM, np.inf]
    return np.array(["cis", "twisted", "trans", ""], object)[np.searchsorted(limits, np.abs(omega), side="right")]


def peptide_finding(isomer: str, amino_acid: str, omega: float) -> str:
    """How a builder names a peptide that is out of the ordinary."""
    cis = f"A cis peptide before {'a proline' if amino_acid == 'PRO' else 'a residue that is not proline'}"
    opening = {"cis": cis, "twisted": "A twisted peptide"}.get(isomer, "A peptide strained out of plane")
    return f"{opening}, omega = {round(omega)} deg"


def blame(query: Query, subjects: Subjects) -> dict[str, NDArray]:
    """The bits of each scored term given all the other terms of the query: the fewest mark the term most to blame."""
    terms = [term for term in query.scored if term in subjects.model.terms]
    others = {term: tuple(other for other in (*terms, *query.given) if other != term) for term in terms}
    return {term: subjects.model.compression(subjects.by_term, Query((term,), others[term])) for term in terms}


def query_sentences(query: Query, subjects: Subjects) -> list[str]:
    """For subjects of one residue type."""
    return sentences_by_blame(subjects, {term: (query, bits) for term, bits in blame(query, subjects).items()})


def query_view(name: str, query: Query, subject: Subjects) -> View:
    """A slice of the query itself, along the two terms most to blame: at the residue it shows the query's own bits."""
    terms = [term for term in query.scored if np.isfinite(subject.by_term[term][0])]
    if len(terms) > 2:
        bits = blame(query, subject)
        terms = sorted(sorted(terms, key=lambda term: bits[term][0])[:2], key=TERMS.index)
    return View(name, tuple(terms), query)


def sentences_by_blame(subjects: Subjects, blamed: dict[str, tuple[Query, NDArray]], allowance: float = 0) -> list[str]:
    """For each subject, a sentence on its term with the fewest bits, and on how far it is from making a query favored.

    `blamed` maps each term to that query and those bits. The subjects are of one residue type.
    """
    sentences = [""] * len(subjects)
    culprits = np.nanargmin([bits for _, bits in blamed.values()], axis=0)
    for index, (term, (query, _)) in enumerate(blamed.items()):
        if not len(places := np.flatnonzero(culprits == index)):
            continue
        alike = subjects.take(places)
        moves, suffice = _best_moves(query, alike, term, FAVORED_FROM - allowance)
        values, signs = alike.as_reported(term)
        columns = places, alike.angles.T, isomers(values), values, moves, wrap(values + signs * moves), suffice
        for place, angles, isomer, value, *remedy in zip(*(each.tolist() for each in columns), strict=True):
            if term == "omega":
                finding = peptide_finding(isomer, alike.model.residue, value)
            else:
                finding = _finding(alike.model.residue, query, term, angles, f"{term} = {round(value)} deg")
            sentences[place] = f"{finding}; {_remedy(term, *remedy)}." if subjects.remedies else f"{finding}."
    return sentences


def _best_moves(query: Query, subjects: Subjects, term: str, wanted_bits: float) -> tuple[NDArray, NDArray]:
    """The smallest change of one term that earns the wanted bits, and whether there is one; if not, the best."""
    moves = wrap(_SCAN - subjects.by_term[term][:, None])
    bits = landscape(subjects.model, query, subjects.by_term, {term: _SCAN})
    best = bits.max(axis=1)
    # A term of period 180° has two equal peaks, so "best" allows for rounding.
    good_enough = bits >= np.where(best >= wanted_bits, wanted_bits, best - 1e-3)[:, None]
    nearest = np.where(good_enough, np.abs(moves), np.inf).argmin(axis=1)
    return moves[np.arange(len(moves)), nearest], best >= wanted_bits


def _remedy(term: str, move: float, end: float, enough: bool) -> str:
    distance, target = round(abs(move)), round(end)
    if enough:
        return f"the nearest favored {term} is {max(distance, 1)} deg away, at {target} deg"
    return f"its best value, {distance} deg away at {target} deg, is not favored unless other angles move too"


def _finding(amino_acid: str, query: Query, term: str, angles: list[float], stated: str) -> str:
    if term == "chi5":
        return f"A guanidinium group strained out of plane, {stated}"
    if amino_acid == "PRO" and term.startswith("chi") and abs(angles[TERMS.index("chi2")]) < FLAT_WITHIN:
        return f"A flat proline ring, {stated}"
    if term in staggered_terms(amino_acid) and abs(wrap(angles[TERMS.index(term)], 120)) <= ECLIPSED_WITHIN:
        return f"An eclipsed {stated}"
    return f"An unlikely {stated}" + (" for the other angles" if len(query.scored + query.given) > 1 else "")
