"""A result as rows of plain values: the same in Python, JSON and CSV."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..chemistry import TERMS
from ..mixtures.query import CHECKS
from ..result import Result
from ..structure.topology import Label
from ..verdicts.explain import explain
from ..verdicts.rotamers import rotamer_names
from .categories import CATEGORIES
from .notes import notes

FIELDS = (
    *Label._fields,
    "prepro",
    *TERMS,
    *("bits", "bits_low", "bits_high", "category", "borderline", "check"),
    *("peptide_bits", "backbone_bits", "sidechain_bits", "note", "guanidinium_bits", "rotamer", "why"),
)


def make_records(result: Result, rows: NDArray) -> list[dict[str, Any]]:
    topology, torsions = result.topology, result.torsions
    columns = {
        **dict(zip(Label._fields, topology.label_columns(rows), strict=True)),
        **dict(zip(TERMS, _numbers(torsions.measured[:, rows].astype(float).round(3)), strict=True)),
        **verdict_columns(result, rows),
        "prepro": [None if value != value else value == 1 for value in topology.prepro[rows].tolist()],
        "note": notes(topology, torsions, result.unscored, rows),
        "rotamer": rotamer_names(torsions.kind[rows], torsions.scored[:, rows]),
        "why": explain(result, rows),
    }
    return [dict(zip(FIELDS, row, strict=True)) for row in zip(*(columns[name] for name in FIELDS), strict=True)]


def verdict_columns(result: Result, rows: NDArray) -> dict[str, list]:
    """The fields that follow from the scores alone."""
    verdicts, checks = result.verdicts, list(result.criteria.checks)
    by_check = dict(zip(checks, _bits(verdicts.scores[0][:, rows]), strict=True))
    return {
        **dict(zip(("bits", "bits_low", "bits_high"), _bits(verdicts.worst[:, rows]), strict=True)),
        **{f"{name}_bits": by_check.get(name, [None] * len(rows)) for name in CHECKS},
        "category": np.array(CATEGORIES, object)[verdicts.category[rows]].tolist(),
        "borderline": (verdicts.borderline[rows] > 0).tolist(),
        "check": np.where(result.unscored[rows], "", np.array(checks, object)[verdicts.deciding[rows]]).tolist(),
    }


def _bits(bits: NDArray) -> list[list]:
    """Rounded down, so that a printed value never falls in another category than the exact one."""
    return _numbers(np.floor(bits * 1e4) / 1e4)


def _numbers(values: NDArray) -> list[list]:
    return np.where(np.isnan(values), None, values).tolist()  # type: ignore[call-overload]
