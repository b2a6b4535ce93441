"""A structure in a few numbers. Each residue counts once, by its worst conformer."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import __version__
from ..chemistry import RESTYPES
from ..kinds import KINDS
from ..maps import match
from ..mistakes import weights_digest
from ..rounds import Z_CHECKS, z_scores
from ..structure import run_starts
from ..verdicts import (
    CATEGORIES,
    OUTLIER,
    SHARES,
    UNSCORED,
    Assessment,
    categorise,
    expected_shares,
    isomers,
    reason_unscored,
    unoccupied,
)
from .findings import Findings
from .omissions import CysteinePair, cut_side_chains, unbonded_cysteines
from .prediction import CONFIDENT_FROM, looks_predicted

# Each figure's name, with its title.
FIGURES = {
    "residues": "residues",
    "scored": "scored",
    "mistakes": "residues with a named mistake",
    "expected_mistakes": "expected mistakes",
    "outlier": "outliers",
    "outlier_percent": "outliers (%)",
    "allowed_percent": "allowed (%)",
    "favored_percent": "favored (%)",
    "backbone_z": "backbone Z",
    "backbone_z_error": "error of backbone Z",
    "backbone_outlier_percent": "backbone outliers (%)",
    "backbone_allowed_percent": "backbone allowed (%)",
    "backbone_favored_percent": "backbone favored (%)",
    "sidechain_z": "side-chain Z",
    "sidechain_z_error": "error of side-chain Z",
    "sidechain_outlier_percent": "side-chain outliers (%)",
    "sidechain_allowed_percent": "side-chain allowed (%)",
    "sidechain_favored_percent": "side-chain favored (%)",
    "cis_proline": "cis peptides before Pro",
    "cis_other": "other cis peptides",
    "twisted": "twisted peptides",
    "chain_breaks": "chain breaks",
    "inverted": "inverted centres",
    "reviewed": "reviewed",
    "lapsed_marks": "lapsed marks",
    "b_factor": "mean B-factor or pLDDT",
}
# Of a table's columns these come last, after the versions: programs count columns.
LATER_FIGURES = {
    "cut_side_chains": "cut side chains",
    "unbonded_cysteines": "unbonded pairs of cysteines",
    "unconfident": "unconfident residues",
    "later": "marked for later",
}

FIGURES |= LATER_FIGURES


class _Residues(NamedTuple):
    """What is counted, as arrays over the residues."""

    sums: dict[str, NDArray]
    category: dict[str, NDArray]  # by part
    cysteines: list[CysteinePair]


def summarise(findings: Findings, rows: NDArray) -> dict[str, Any]:
    """`rows` holds one row of each residue to be counted."""
    assessment, criteria = findings.assessment, findings.assessment.criteria
    residues = _residues(findings)
    whole = _count(findings, residues, rows)
    by_model = rows[np.argsort(assessment.topology.model[rows], kind="stable")]
    numbers, starts = np.unique(assessment.topology.model[by_model], return_index=True)
    groups = np.split(by_model, starts)[1:]
    each = [whole] if len(numbers) == 1 else [_count(findings, residues, group) for group in groups]
    return {
        "query": criteria.query,
        "step": criteria.step,
        **whole,
        "left_out": len(findings.worst_rows) - len(rows),
        "marks": _marks(findings, rows),
        "map": _map(findings),
        "prediction": _prediction(findings, rows),
        "version": {
            "program": __version__,
            "models": criteria.models.digest,
            "shipped_models": criteria.models.shipped,
            "mistakes": weights_digest(KINDS),
        },
        "models": [{"model": number, **counts} for number, counts in zip(numbers.tolist(), each, strict=True)],
    }


def _residues(findings: Findings) -> _Residues:
    assessment, reviewed = findings.assessment, findings.review.reviewed
    torsions, first_rows, checks = assessment.torsions, assessment.topology.first_rows, list(assessment.criteria.checks)

    def in_any(flags: NDArray) -> NDArray:
        return np.logical_or.reduceat(flags, first_rows)

    def all_reviewed(problem: NDArray) -> NDArray:
        return in_any(problem) & ~in_any(problem & ~reviewed)

    isomer, proline = isomers(torsions.measured[0]), assessment.topology.restype == RESTYPES["PRO"]
    chances = np.nan_to_num(findings.chances.values) * ~findings.unconfident
    begins = findings.chances.first_rows == np.arange(len(reviewed))  # so that a stretch counts once
    sums = {
        "mistakes": in_any(findings.named),
        **{f"{kind.name}_mistakes": in_any(each) for kind, each in zip(KINDS, begins, strict=True)},
        "expected_mistakes": np.maximum.reduceat(chances, first_rows, axis=1).sum(axis=0),
        "reviewed_mistakes": all_reviewed(findings.named),
        "reviewed_outliers": all_reviewed(assessment.verdicts.category == OUTLIER),
        "reviewed": in_any(reviewed),
        "later": in_any(findings.review.later),
        "cis_proline": in_any((isomer == "cis") & proline),
        "cis_other": in_any((isomer == "cis") & ~proline),
        "twisted": in_any(isomer == "twisted"),
        "inverted": in_any(torsions.inverted_ca).astype(int) + in_any(torsions.inverted_cb),
        "cut_side_chains": in_any(cut_side_chains(assessment.topology)),
        "unconfident": in_any(findings.unconfident),
    }
    unscored = np.full(len(reviewed), np.nan)
    bits = {
        part: assessment.verdicts.scores[0, checks.index(part)] if part in checks else unscored for part in Z_CHECKS
    }
    category = {part: categorise(np.fmin.reduceat(each, first_rows)) for part, each in bits.items()}
    return _Residues(sums, category, unbonded_cysteines(assessment.conformation))


def _count(findings: Findings, residues: _Residues, rows: NDArray) -> dict[str, Any]:
    assessment = findings.assessment
    verdicts, topology = assessment.verdicts, assessment.topology
    scored, chosen = rows[~verdicts.unscored[rows]], topology.residue[rows]
    counts = dict(zip(CATEGORIES, np.bincount(verdicts.category[rows], minlength=4).tolist(), strict=True))
    counts["borderline"] = int(np.count_nonzero(verdicts.borderline[scored]))
    reasons = Counter(reason_unscored(assessment, row) for row in rows[verdicts.unscored[rows]].tolist())
    expected = dict.fromkeys(SHARES)
    if len(scored):
        shares = expected_shares(assessment.criteria, topology.restype[scored])
        expected = dict(zip(SHARES, (100 * shares).round(2).tolist(), strict=True))
    breaks, b_factor = _breaks(assessment, rows), findings.b_factor[rows]
    b_factor = b_factor[np.isfinite(b_factor)]
    cysteines = _cysteines(assessment, residues.cysteines, rows)
    return {
        "residues": len(rows),
        "scored": len(scored),
        **counts,
        "unscored_reasons": dict(reasons.most_common()),
        "percent": {name: _percent(counts[name], len(scored)) for name in SHARES},
        "expected_percent": expected,
        **{part: _part(category[chosen]) for part, category in residues.category.items()},
        **_z_scores(findings, rows),
        **{name: round(each[chosen].sum().item(), 1) for name, each in residues.sums.items()},
        "chain_breaks": len(breaks),
        "breaks": breaks,
        "unbonded_cysteines": len(cysteines),
        "cysteine_pairs": cysteines,
        "zero_occupancy": int(unoccupied(topology, rows).any(axis=1).sum()),
        "b_factor": round(float(b_factor.mean()), 2) if len(b_factor) else None,
    }


def _percent(count: int, total: int) -> float | None:
    """A share of no residues is not zero."""
    return round(100 * count / total, 2) if total else None


def _part(category: NDArray) -> dict[str, Any]:
    counts = dict(zip(CATEGORIES[:UNSCORED], np.bincount(category, minlength=4).tolist(), strict=False))
    scored = sum(counts.values())
    return {"scored": scored, **counts, "percent": {name: _percent(count, scored) for name, count in counts.items()}}


def _z_scores(findings: Findings, rows: NDArray) -> dict[str, float | None]:
    # By its first conformer, as the table of sound structures has them: the worst of several would score lower.
    topology, found = findings.assessment.topology, {}
    for part, score in z_scores(findings.evidence, topology.first_rows[topology.residue[rows]]).items():
        found[f"{part}_z"] = round(score.z, 2) + 0.0 if score else None
        found[f"{part}_z_error"] = round(score.error, 2) if score else None
    return found


def _breaks(assessment: Assessment, rows: NDArray) -> list[dict[str, Any]]:
    topology, breaks = assessment.topology, assessment.conformation.breaks
    if not len(breaks.before):
        return []
    counted = np.isin(topology.residue[np.stack([breaks.before, breaks.after])], topology.residue[rows]).any(axis=0)
    before, after = (topology.labels(side[counted]) for side in (breaks.before, breaks.after))
    return [
        {"before": str(first._replace(altloc="")), "after": str(second._replace(altloc="")), "length": round(length, 2)}
        for first, second, length in zip(before, after, breaks.length[counted].tolist(), strict=True)
    ]


def _cysteines(assessment: Assessment, pairs: list[CysteinePair], rows: NDArray) -> list[dict[str, Any]]:
    topology, found = assessment.topology, []
    counted = set(topology.residue[rows].tolist()) if pairs else set()
    for *ends, distance, mate in pairs:
        if not counted.isdisjoint(topology.residue[ends].tolist()):
            first, second = (str(label._replace(altloc="")) for label in topology.labels(np.array(ends)))
            found.append({"first": first, "second": second, "distance": round(distance, 2), "symmetry": mate})
    return found


def _prediction(findings: Findings, rows: NDArray) -> dict[str, Any] | None:
    """None for a model that neither seems to be one, nor was said to be."""
    topology = findings.assessment.topology
    if not (findings.predicted or looks_predicted(topology)):
        return None
    low = np.sort(rows[findings.unconfident[rows]])
    starts = run_starts(topology.molecule[low], topology.residue[low] - np.arange(len(low)))
    firsts, lasts = topology.labels(low[starts]), topology.labels(low[np.roll(starts, -1)])
    stretches = (
        f"{first.chain or first.segment} {first.number}{first.icode}".strip()
        + f"-{last.number}{last.icode}" * (last != first)
        for first, last in zip(firsts, lasts, strict=True)
    )
    return {
        "predicted": findings.predicted,
        "recognised": looks_predicted(topology),
        "confident_from": CONFIDENT_FROM,
        "stretches": list(dict.fromkeys(stretches)),
    }


def _marks(findings: Findings, rows: NDArray) -> dict[str, list[str]]:
    """The residues whose mark has lapsed in any conformer, or is for later; and the marks that are not found."""
    topology, review = findings.assessment.topology, findings.review

    def names(marked: NDArray) -> list[str]:
        labels = topology.labels(marked[np.isin(topology.residue[marked], topology.residue[rows])])
        return list(dict.fromkeys(str(label._replace(altloc="")) for label in labels))

    return {
        "lapsed": names(np.array(sorted(review.lapsed), np.intp)),
        "not_found": list(map(str, review.lost)),
        "later": names(np.flatnonzero(review.later)),
    }


def _map(findings: Findings) -> dict[str, Any] | None:
    if not (fit := findings.fit):
        return None
    found = match(fit.map, fit.topology, fit.xyz)
    return {"name": fit.map.name, "coverage": round(found.coverage, 2), "message": found.message}


def figures(summary: dict[str, Any]) -> dict[str, float | None]:
    """A summary as one flat line, by the names of `FIGURES`: what a triage sorts, and a comparison subtracts."""
    flat = summary | {"lapsed_marks": len(summary["marks"]["lapsed"])}
    for prefix, counts in (("", summary), ("backbone_", summary["backbone"]), ("sidechain_", summary["sidechain"])):
        flat |= {f"{prefix}{name}_percent": share for name, share in counts["percent"].items()}
    return {name: flat[name] for name in FIGURES}
