"""Categories, and the verdict that a residue's checks add up to."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..files import PathLike
from ..mixtures.model import DEFAULT_STEP
from ..mixtures.query import CHECKS, Query, parse_query
from ..mixtures.scoring import score_residues
from ..mixtures.store import ModelSet, load_models

OUTLIER_BELOW = -4.0
FAVORED_FROM = 0.0
MAX_STEP = 30.0

# Worst first: arrays hold a category as its index here.
CATEGORIES = ("outlier", "allowed", "favored", "unscored")
OUTLIER, ALLOWED, FAVORED, UNSCORED = range(4)


def categorise(bits: Any) -> Any:
    """The index in `CATEGORIES` of each score. NaN sorts last, and so is unscored."""
    return np.searchsorted([OUTLIER_BELOW, FAVORED_FROM, np.inf], bits, side="right")


@dataclass(frozen=True, eq=False)
class Criteria:
    """What residues are judged by: named queries, the perturbation in degrees, and the models."""

    checks: dict[str, Query]
    step: float
    models: ModelSet

    @property
    def query(self) -> Query | None:
        """The user's query, or None under the default checks."""
        return None if self.checks.keys() == CHECKS.keys() else next(iter(self.checks.values()))


def make_criteria(
    query: str | Query | None = None, step: float | str = DEFAULT_STEP, models: PathLike | ModelSet | None = None
) -> Criteria:
    """Validate a user's choices. With no query, the default checks apply."""
    try:
        degrees = float(step)
    except (TypeError, ValueError):
        degrees = math.nan
    if not 0 <= degrees <= MAX_STEP:
        raise PhisicalError(f"step must be from 0 to {MAX_STEP:g} degrees, not {step!r}")
    checks = {name: parse_query(name) for name in CHECKS}
    if query:
        asked = parse_query(query)
        checks = {name: check for name, check in checks.items() if check == asked} or {str(asked): asked}
    return Criteria(checks, degrees, load_models(models))


@dataclass(frozen=True, eq=False)
class Verdicts:
    """The scores of n residues under each check, and what follows from them."""

    scores: NDArray  # (3, checks, n): bits, low, high; NaN where a check has nothing to score

    @cached_property
    def worst(self) -> NDArray:
        """Bits, low and high, each the minimum over the checks, shape (3, n)."""
        return np.fmin.reduce(self.scores, axis=1)

    @property
    def bits(self) -> NDArray:
        return self.worst[0]

    @cached_property
    def category(self) -> NDArray:
        return categorise(self.bits)

    @cached_property
    def deciding(self) -> NDArray:
        """The index of the check with the fewest bits."""
        return (self.scores[0] == self.bits).argmax(axis=0)

    @cached_property
    def borderline(self) -> NDArray:
        """0 where the category is stable, 1 where it flips at the favored line, 2 where it crosses the outlier line."""
        low, high = categorise(self.worst[1:])
        return (low != high) * (1 + (low == OUTLIER))


def judge(criteria: Criteria, kinds: NDArray, angles: NDArray, prepro: NDArray) -> Verdicts:
    """Score residues: `kinds` and `prepro` are (n,), `angles` (terms, n) in degrees."""
    queries = list(criteria.checks.values())
    return Verdicts(score_residues(criteria.models, kinds, angles, prepro, queries, criteria.step))


def shares(verdicts: Verdicts) -> dict[str, float]:
    """The fraction of the scored residues that is in each category, and that is borderline."""
    scored = verdicts.category != UNSCORED
    found = {name: verdicts.category == index for index, name in enumerate(CATEGORIES[:UNSCORED])}
    return {name: float(mask[scored].mean()) for name, mask in {**found, "borderline": verdicts.borderline > 0}.items()}
