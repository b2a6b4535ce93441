"""A result in a few numbers. Each residue counts once, by its worst conformer."""

from collections import Counter
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..mixtures.model import DEFAULT_STEP, Model
from ..mixtures.query import Query
from ..result import Result
from .categories import CATEGORIES, UNSCORED, Verdicts, shares
from .notes import reason_unscored

SHARES = (*CATEGORIES[:UNSCORED], "borderline")
_SAMPLES = 2000


def summarise(result: Result) -> dict[str, Any]:
    rows, query = result.residue_rows, result.criteria.query
    whole = _count(result, rows)
    model = result.topology.model[rows]
    numbers = sorted(set(model.tolist()))
    each = [whole] if len(numbers) == 1 else [_count(result, rows[model == number]) for number in numbers]
    return {
        "query": str(query) if query else None,
        "step": result.criteria.step,
        **whole,
        "models": [{"model": number, **counts} for number, counts in zip(numbers, each, strict=True)],
    }


def _count(result: Result, rows: NDArray) -> dict[str, Any]:
    unscored = result.unscored[rows]
    scored = rows[~unscored]
    counts = dict(zip(CATEGORIES, np.bincount(result.verdicts.category[rows], minlength=4).tolist(), strict=True))
    counts["borderline"] = int(np.count_nonzero(result.verdicts.borderline[scored]))
    reasons = Counter(reason_unscored(result.topology, result.torsions, row) for row in rows[unscored].tolist())
    return {
        "residues": len(rows),
        "scored": len(scored),
        **counts,
        "unscored_reasons": dict(reasons.most_common()),
        # A share of no residues is not zero.
        "percent": {name: round(100 * counts[name] / len(scored), 2) if len(scored) else None for name in SHARES},
        "expected_percent": _expected(result, scored),
    }


def _expected(result: Result, scored: NDArray) -> dict[str, float | None]:
    """The shares in a sound structure of the same composition."""
    criteria = result.criteria
    total = np.zeros(len(SHARES))
    for kind, count in enumerate(np.bincount(result.topology.kind[scored]).tolist()):
        if count:
            model = criteria.models.models[kind]
            found = _sampled(model, criteria.query, criteria.step) if criteria.query else model.expected
            total += count * np.array([found.get(name, np.nan) for name in SHARES])
    percent = {
        name: 100 * share / len(scored) for name, share in zip(SHARES, total.tolist(), strict=True) if len(scored)
    }
    # The models record the borderline share for the default step only.
    if not criteria.query and criteria.step != DEFAULT_STEP:
        percent.pop("borderline", None)
    return {name: round(percent[name], 2) if np.isfinite(percent.get(name, np.nan)) else None for name in SHARES}


@lru_cache(maxsize=256)
def _sampled(model: Model, query: Query, step: float) -> dict[str, float]:
    """The shares under a user's query, among residues drawn from the model."""
    return shares(Verdicts(np.array(model.sensitivity(model.sample(_SAMPLES, seed=0), query, step))[:, None]))
