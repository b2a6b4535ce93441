"""A structure in a few numbers. Each residue counts once, by its worst conformer."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..maps import match
from ..verdicts import CATEGORIES, SHARES, Assessment, expected_shares, reason_unscored, unoccupied
from .findings import Findings


def summarise(findings: Findings, rows: NDArray) -> dict[str, Any]:
    """`rows` holds one row of each residue to be counted."""
    assessment = findings.assessment
    whole = _count(findings, rows)
    model = assessment.topology.model[rows]
    numbers = sorted(set(model.tolist()))
    each = [whole] if len(numbers) == 1 else [_count(findings, rows[model == number]) for number in numbers]
    return {
        "query": assessment.criteria.query,
        "step": assessment.criteria.step,
        **whole,
        "map": _map(findings),
        "models": [{"model": number, **counts} for number, counts in zip(numbers, each, strict=True)],
    }


def _map(findings: Findings) -> dict[str, Any] | None:
    if not (fit := findings.fit):
        return None
    found = match(fit.map, fit.topology, fit.xyz)
    return {"name": fit.map.name, "coverage": round(found.coverage, 2), "message": found.message}


def _count(findings: Findings, rows: NDArray) -> dict[str, Any]:
    assessment = findings.assessment
    verdicts, topology = assessment.verdicts, assessment.topology
    scored = rows[~verdicts.unscored[rows]]
    counts = dict(zip(CATEGORIES, np.bincount(verdicts.category[rows], minlength=4).tolist(), strict=True))
    counts["borderline"] = int(np.count_nonzero(verdicts.borderline[scored]))
    reasons = Counter(reason_unscored(assessment, row) for row in rows[verdicts.unscored[rows]].tolist())
    # A share of no residues is not zero.
    percent = expected = dict.fromkeys(SHARES)
    if len(scored):
        percent = {name: round(100 * counts[name] / len(scored), 2) for name in SHARES}
        shares = expected_shares(assessment.criteria, topology.kind[scored])
        expected = dict(zip(SHARES, (100 * shares).round(2).tolist(), strict=True))
    return {
        "residues": len(rows),
        "scored": len(scored),
        **counts,
        "unscored_reasons": dict(reasons.most_common()),
        "percent": percent,
        "expected_percent": expected,
        "breaks": _breaks(assessment, rows),
        "zero_occupancy": int(unoccupied(topology, rows).any(axis=1).sum()),
    }


def _breaks(assessment: Assessment, rows: NDArray) -> list[dict[str, Any]]:
    topology, breaks = assessment.topology, assessment.conformation.breaks
    counted = np.isin(topology.residue[np.stack([breaks.before, breaks.after])], topology.residue[rows]).any(axis=0)
    before, after = (topology.labels(side[counted]) for side in (breaks.before, breaks.after))
    return [
        {"before": str(first._replace(altloc="")), "after": str(second._replace(altloc="")), "length": round(length, 2)}
        for first, second, length in zip(before, after, breaks.length[counted].tolist(), strict=True)
    ]
