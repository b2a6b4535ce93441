"""From subjects to their scores under each check, and to the verdict that those add up to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..mixtures import Query, score_residues
from .categories import OUTLIER, UNSCORED, categorise
from .criteria import Criteria
from .subjects import Subjects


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
