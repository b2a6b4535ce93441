"""Why a residue is not favored, in one sentence."""

import numpy as np
from numpy.typing import NDArray

from ..chemistry import TERMS
from ..mixtures.landscape import landscape
from ..mixtures.model import Angles, Model, wrap
from ..mixtures.query import Query
from ..result import Result
from ..verdicts.categories import FAVORED, FAVORED_FROM
from .rotamers import staggered_terms

# In degrees. The first two are MolProbity's limits for cis and twisted peptides.
CIS_WITHIN = 30
TRANS_WITHIN = 30
ECLIPSED_WITHIN = 25
FLAT_WITHIN = 15

_SCAN = np.arange(-179.0, 181.0)


def blame(model: Model, query: Query, angles: Angles) -> dict[str, NDArray]:
    """The bits of each scored term given all the other terms of the query: the fewest mark the term most to blame."""
    terms = [term for term in query.scored if term in model.terms]
    others = {term: tuple(other for other in (*terms, *query.given) if other != term) for term in terms}
    return {term: model.compression(angles, Query((term,), others[term])) for term in terms}


def explain(result: Result, rows: NDArray) -> list[str]:
    """A sentence for each row that is an outlier or only allowed; the others get an empty string."""
    sentences = [""] * len(rows)
    queries = list(result.criteria.checks.values())
    places = np.flatnonzero(result.verdicts.category[rows] < FAVORED)
    groups = result.topology.kind[rows[places]].astype(int) * len(queries) + result.verdicts.deciding[rows[places]]
    for group in set(groups.tolist()):
        alike = places[groups == group]
        model, query = result.model(rows[alike[0]]), queries[group % len(queries)]
        bits = blame(model, query, result.angles(rows[alike]))
        culprits = np.nanargmin(list(bits.values()), axis=0)
        for index, term in enumerate(bits):
            if len(blamed := alike[culprits == index]):
                moves, suffice = _best_moves(model, query, result.angles(rows[blamed]), term)
                for place, move, enough in zip(blamed.tolist(), moves.tolist(), suffice.tolist(), strict=True):
                    sentences[place] = _sentence(result, rows[place], query, term, move, enough)
    return sentences


def _best_moves(model: Model, query: Query, angles: Angles, term: str) -> tuple[NDArray, NDArray]:
    """The smallest change of one term that makes the query favored, and whether there is one; if not, the best."""
    moves, bits = wrap(_SCAN - angles[term][:, None]), landscape(model, query, angles, {term: _SCAN})
    best = bits.max(axis=1, keepdims=True)
    # A term of period 180° has two equal peaks, so "best" allows for rounding.
    wanted = bits >= np.where(best >= FAVORED_FROM, FAVORED_FROM, best - 1e-3)
    return moves[np.arange(len(moves)), np.where(wanted, np.abs(moves), np.inf).argmin(axis=1)], best[
        :, 0
    ] >= FAVORED_FROM


def _sentence(result: Result, row: int, query: Query, term: str, move: float, enough: bool) -> str:
    # Told as the row reports it: by the atoms' own names, and not mirrored.
    index, sign = TERMS.index(term), int(result.topology.hand[row])
    angles = result.torsions.scored[:, row].tolist()
    value = float(result.torsions.measured[index, row])
    value = value if value == value else sign * angles[index]
    finding = _finding(result.model(row).residue, query, term, angles, f"{term} = {round(value)} deg")
    distance, target = round(abs(move)), round(wrap(value + sign * move))
    if enough:
        return f"{finding}; the nearest favored {term} is {max(distance, 1)} deg away, at {target} deg."
    return (
        f"{finding}; its best value, {distance} deg away at {target} deg, is not favored unless other angles move too."
    )


def _finding(amino_acid: str, query: Query, term: str, angles: list[float], stated: str) -> str:
    value = angles[TERMS.index(term)]
    if term == "omega" and abs(value) <= CIS_WITHIN:
        return f"A cis peptide{'' if amino_acid == 'PRO' else ' before a non-proline'}, {stated}"
    if term == "omega" and abs(value) < 180 - TRANS_WITHIN:
        return f"A twisted peptide, {stated}"
    if term == "omega":
        return f"A peptide strained out of plane, {stated}"
    if term == "chi5":
        return f"A guanidinium group strained out of plane, {stated}"
    if amino_acid == "PRO" and term.startswith("chi") and abs(angles[TERMS.index("chi2")]) < FLAT_WITHIN:
        return f"A flat proline ring, {stated}"
    if term in staggered_terms(amino_acid) and abs(wrap(value, 120)) <= ECLIPSED_WITHIN:
        return f"An eclipsed {stated}"
    return f"An unlikely {stated}" + (" for the other angles" if len(query.scored + query.given) > 1 else "")
