"""From subjects to their scores under each check and the verdict that those add up to; and the shares to expect."""

import json
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS, TERMS
from ..mixtures import DEFAULT_STEP, PREPRO, ModelSet, Query, score_residues
from .checks import Criteria, make_criteria
from .subjects import CATEGORIES, OUTLIER, UNSCORED, Subjects, categorise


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
    def unscored(self) -> NDArray:
        return self.category == UNSCORED

    @cached_property
    def deciding(self) -> NDArray:
        """The index of the check with the fewest bits."""
        return (self.scores[0] == self.bits).argmax(axis=0)

    @cached_property
    def borderline(self) -> NDArray:
        """0 where the category is stable, 1 where the range spans the favored line, 2 if the outlier line."""
        low, high = categorise(self.worst[1:])
        return (low != high) * (1 + (low == OUTLIER))


def judge(criteria: Criteria, restypes: NDArray, angles: NDArray, prepro: NDArray) -> Verdicts:
    """Judge mere angles: `restypes` and `prepro` are (n,), and `angles` is (terms, n) in degrees."""
    return Verdicts(score_subjects(criteria, Subjects(criteria.models, criteria.step, restypes, angles, prepro)))


def score_subjects(criteria: Criteria, subjects: Subjects) -> NDArray:
    """Shape (3, checks, n). The checks that are queries go through the mixtures together."""
    scores = np.empty((3, len(criteria.checks), len(subjects)))
    queries: dict[int, Query] = {}
    for index, check in enumerate(criteria.checks.values()):
        if isinstance(check.score, Query):
            queries[index] = check.score
        else:
            scores[:, index] = check.score(subjects)
    scores[:, list(queries)] = score_residues(
        criteria.models, subjects.restypes, subjects.angles, subjects.prepro, list(queries.values()), criteria.step
    )
    return scores


SHARES = (*CATEGORIES[:UNSCORED], "borderline")
TABLE = Path(__file__).with_name("expected.json")
_SAMPLES = 2000


def expected_shares(criteria: Criteria, restypes: NDArray) -> NDArray:
    """The fractions under `SHARES` in a sound structure with residues of these types.

    They are those of residues drawn from the mixtures. For the shipped models under the default checks,
    `tools/expected_shares.py` tabulates them from a large sample, so that a first summary need not wait for one.
    """
    tabulated = criteria.models.shipped and not criteria.query and criteria.step == DEFAULT_STEP
    total = np.zeros(len(SHARES))
    for restype, count in enumerate(np.bincount(restypes).tolist()):
        if count and tabulated:
            total += count * np.array(_table()[AMINO_ACIDS[restype]])
        elif count:
            total += count * sampled_shares(criteria.models, criteria.query, criteria.step, restype, _SAMPLES)
    return total / len(restypes)


@lru_cache(maxsize=256)
def sampled_shares(models: ModelSet, query: str | None, step: float, restype: int, count: int) -> NDArray:
    drawn = models.models[restype].sample(count, seed=0)
    angles = np.array([drawn.get(term, np.full(count, np.nan)) for term in TERMS])
    verdicts = judge(make_criteria(query, step, models), np.full(count, restype), angles, drawn[PREPRO])
    counts = [*np.bincount(verdicts.category, minlength=UNSCORED)[:UNSCORED], np.count_nonzero(verdicts.borderline)]
    return np.array(counts) / count


@cache
def _table() -> dict[str, list[float]]:
    return json.loads(TABLE.read_bytes())
