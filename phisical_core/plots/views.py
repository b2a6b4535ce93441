"""Which plots there are for a residue."""

from itertools import combinations

import numpy as np

from ..chemistry import SYMBOLS, TERMS
from ..errors import PhisicalError
from ..kinds import PEPTIDE, kind_named
from ..mixtures import PREPRO, Query, parse_query
from ..result import FullResult
from ..verdicts import FAVORED, View, categorise

# The rose of a peptide's likely directions. It is no slice of a mixture, and so has no terms.
CARBONYL = View("carbonyl", (), parse_query("peptide"))


def has_carbonyl(result: FullResult, row: int) -> bool:
    """Whether the peptide before the row can be judged."""
    return bool(np.isfinite(result.chances[PEPTIDE.name][row]))


def known_terms(result: FullResult, row: int) -> tuple[str, ...]:
    angles = result.angles(row)
    return tuple(term for term in TERMS if np.isfinite(angles[term]))


def scored_checks(result: FullResult, row: int) -> dict[str, float]:
    """The bits of each check that scored the residue and has a plot, the worst first."""
    bits = {name: score.bits for name, score in result.scores(row).items() if result.criteria.checks[name].plot}
    return {name: bits[name] for name in sorted(bits, key=bits.__getitem__)}


def explaining_views(result: FullResult, row: int) -> list[View]:
    """The deciding check, then any other that is just as bad. A favored residue always gets its φ/ψ plot."""
    checks = scored_checks(result, row)
    categories = categorise(list(checks.values())).tolist()
    wanted = [
        name
        for place, (name, category) in enumerate(zip(checks, categories, strict=True))
        if not place or (name == "backbone" if categories[0] == FAVORED else category == categories[0])
    ]
    return [result.view(row, name) for name in wanted]


def _of_main_chain(result: FullResult, row: int, views: list[View]) -> list[View]:
    """Those of the main chain first. A favored residue's deciding check explains nothing: φ/ψ is enough."""
    backbone = [view for view in views if view.title == "backbone"]
    if backbone and result.category[row] == FAVORED:
        return backbone
    return sorted(views, key=lambda view: view.terms[0].startswith("chi"))


def pair_view(result: FullResult, row: int, pair: tuple[str, ...], conditional: bool) -> View:
    """A pair marginally, as in the paper, or given all of the residue's other angles."""
    others = (*(term for term in known_terms(result, row) if term not in pair), PREPRO)
    title = ", ".join(SYMBOLS[term] for term in pair) + " given the rest" * conditional
    return View(title, pair, Query(pair, others if conditional else ()))


def all_pairs(result: FullResult, row: int) -> list[tuple[str, ...]]:
    return list(combinations(known_terms(result, row), 2))


def choose_views(result: FullResult, row: int, choice: str = "why", conditional: bool = False) -> list[View]:
    """`choice` is "why", "all", "carbonyl", the name of a check, or one or two terms such as "chi1,chi2"."""
    label, checks, choice = result.label(row), scored_checks(result, row), choice.strip().lower()
    if choice == CARBONYL.title:
        if not has_carbonyl(result, row):
            raise PhisicalError(f"{label} has no peptide before it that can be judged")
        return [CARBONYL]
    if not checks:
        raise PhisicalError(f"nothing to plot for {label}: {result.records([row])[0]['note']}")
    if choice == "why":
        views = explaining_views(result, row)
        if (kind := kind_named(result.part_at_fault(row))).main_chain:
            return [CARBONYL] * (kind is PEPTIDE and has_carbonyl(result, row)) + _of_main_chain(result, row, views)
        # A named side chain may have angles that pass, and is still what the user has come to see.
        named = result.named[row] and "sidechain" in checks
        first = [result.view(row, "sidechain")] if named else []
        return first + [view for view in views if view not in first and not (named and result.category[row] == FAVORED)]
    if choice in checks:
        return [result.view(row, choice)]
    terms = known_terms(result, row)
    pairs = (all_pairs(result, row) or [terms]) if choice == "all" else [parse_query(choice).scored]
    if len(pairs[0]) > 2 or not set(pairs[0]) <= set(terms):
        raise PhisicalError(f"{label} can be plotted along one or two of {', '.join(terms)}, not {choice!r}")
    return [pair_view(result, row, pair, conditional) for pair in pairs]
