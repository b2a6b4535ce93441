"""Which plots there are for a residue."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..chemistry import SYMBOLS, TERMS
from ..errors import PhisicalError
from ..mixtures.query import PREPRO, Query, parse_query
from ..result import Result
from ..verdicts.categories import FAVORED, categorise
from ..verdicts.explain import blame


class View(NamedTuple):
    """A query's compression over one or two of its terms, with the others held at the residue's values."""

    title: str
    terms: tuple[str, ...]
    query: Query


def known_terms(result: Result, row: int) -> tuple[str, ...]:
    if result.torsions.kind[row] < 0:
        return ()
    return tuple(term for term, angle in zip(TERMS, result.torsions.scored[:, row], strict=True) if np.isfinite(angle))


def check_view(result: Result, row: int, name: str) -> View:
    """A slice of the check itself, along the two terms most to blame: at the residue it shows the check's own bits."""
    query = result.criteria.checks[name]
    terms = [term for term in known_terms(result, row) if term in query.scored]
    if len(terms) > 2:
        bits = blame(result.model(row), query, result.angles(row))
        terms = sorted(sorted(terms, key=bits.__getitem__)[:2], key=TERMS.index)
    return View(name, tuple(terms), query)


def scored_checks(result: Result, row: int) -> dict[str, float]:
    """The bits of each check that scored the residue, the deciding one first."""
    bits = dict(zip(result.criteria.checks, result.verdicts.scores[0, :, row].tolist(), strict=True))
    return {
        name: bits[name] for name in sorted((name for name in bits if np.isfinite(bits[name])), key=bits.__getitem__)
    }


def explaining_views(result: Result, row: int) -> list[View]:
    """The deciding check, then any other that is just as bad. A favored residue always gets its φ/ψ plot."""
    checks, category = scored_checks(result, row), result.verdicts.category[row]
    deciding, *others = checks
    others = [
        name for name in others if (name == "backbone" if category == FAVORED else categorise(checks[name]) == category)
    ]
    return [check_view(result, row, name) for name in (deciding, *others)]


def pair_view(result: Result, row: int, pair: tuple[str, ...], conditional: bool) -> View:
    """A pair marginally, as in the paper, or given all of the residue's other angles."""
    others = (*(term for term in known_terms(result, row) if term not in pair), PREPRO)
    title = ", ".join(SYMBOLS[term] for term in pair) + " given the rest" * conditional
    return View(title, pair, Query(pair, others if conditional else ()))


def all_pairs(result: Result, row: int) -> list[tuple[str, ...]]:
    return list(combinations(known_terms(result, row), 2))


def choose_views(result: Result, row: int, choice: str = "why", conditional: bool = False) -> list[View]:
    """`choice` is "why", "all", the name of a check, or one or two terms such as "chi1,chi2"."""
    label, checks = result.label(row), scored_checks(result, row)
    if not checks:
        raise PhisicalError(f"nothing to plot for {label}: {result.records([row])[0]['note']}")
    choice = choice.strip().lower()
    if choice == "why":
        return explaining_views(result, row)
    if choice in checks:
        return [check_view(result, row, choice)]
    terms = known_terms(result, row)
    pairs = (all_pairs(result, row) or [terms]) if choice == "all" else [parse_query(choice).scored]
    if len(pairs[0]) > 2 or not set(pairs[0]) <= set(terms):
        raise PhisicalError(f"{label} can be plotted along one or two of {', '.join(terms)}, not {choice!r}")
    return [pair_view(result, row, pair, conditional) for pair in pairs]
