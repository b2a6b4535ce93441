"""Queries: which terms are scored, and which are given."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from ..chemistry import CHI_TERMS, SYMBOLS, TERMS
from ..errors import PhisicalError

PREPRO = "prepro"
VARIABLES = (*TERMS, PREPRO)

NAMED_QUERIES = {
    "peptide": "omega",
    "backbone": "phi,psi|omega,prepro",
    "sidechain": "chi1,chi2,chi3,chi4|phi,psi",
    "guanidinium": "chi5",
}

_WORDS = {
    **{name: (name,) for name in VARIABLES},
    **{symbol: (term,) for term, symbol in SYMBOLS.items()},
    "chi": CHI_TERMS,
    "χ": CHI_TERMS,
    "joint": TERMS,
}
_SUBSCRIPTS = str.maketrans("₁₂₃₄₅", "12345")


@dataclass(frozen=True)
class Query:
    """The density of the `scored` terms, conditional on the `given` ones, with all others marginalised out."""

    scored: tuple[str, ...]
    given: tuple[str, ...] = ()

    def __str__(self) -> str:
        return "|".join(",".join(side) for side in (self.scored, self.given) if side)

    @cached_property
    def roles(self) -> NDArray:
        """Masks over `TERMS`, shape (2, terms, 1): the terms scored or given, and those given."""
        return np.array([[[term in side] for term in TERMS] for side in (self.scored + self.given, self.given)])

    @cached_property
    def span(self) -> int:
        """How many of the leading `TERMS` it takes to cover this query."""
        return 1 + int(np.flatnonzero(self.roles[0]).max())


@lru_cache(maxsize=256)
def parse_query(text: "str | Query") -> Query:
    """Read `TERMS` or `TERMS|GIVEN`, or one of `NAMED_QUERIES`."""
    if isinstance(text, Query):
        return text
    spelled = str(text).casefold().translate(_SUBSCRIPTS).strip()
    sides = NAMED_QUERIES.get(spelled, spelled).split("|")
    if len(sides) > 2:
        raise PhisicalError(f"query {text!r} has more than one '|': write TERMS or TERMS|GIVEN")
    scored, given = (_terms(side, text) for side in (*sides, "")[:2])
    if not scored:
        raise PhisicalError(f"query {text!r} has no term to score")
    if PREPRO in scored:
        raise PhisicalError(f"query {text!r}: prepro can only be given, as in 'phi,psi|prepro'")
    if both := [term for term in scored if term in given]:
        raise PhisicalError(f"query {text!r}: {both[0]} is both scored and given")
    return Query(scored, given)


def _terms(side: str, text: str) -> tuple[str, ...]:
    named: set[str] = set()
    for word in re.findall(r"[^\s,+]+", side):
        if word not in _WORDS:
            raise PhisicalError(
                f"unknown term {word!r} in query {text!r}: use omega, phi, psi, chi1 to chi5, chi, joint or prepro, "
                f"or one name ({', '.join(NAMED_QUERIES)})"
            )
        named.update(_WORDS[word])
    return tuple(name for name in VARIABLES if name in named)
