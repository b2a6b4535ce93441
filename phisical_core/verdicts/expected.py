"""The share of sound residues in each category, among residues drawn from the mixtures.

For the shipped models under the default checks, `tools/expected_shares.py` tabulates them from a large sample, so that
a first summary need not wait for one.
"""

import json
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS, TERMS
from ..mixtures import DEFAULT_STEP, PREPRO, ModelSet
from .categories import CATEGORIES, UNSCORED
from .criteria import Criteria, make_criteria
from .judging import judge

SHARES = (*CATEGORIES[:UNSCORED], "borderline")
TABLE = Path(__file__).with_name("expected.json")
_SAMPLES = 2000


def expected_shares(criteria: Criteria, restypes: NDArray) -> NDArray:
    """The fractions under `SHARES` in a sound structure with residues of these types."""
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
