"""Whole-model scores: how far the mean bits lie from those of sound structures, in their standard deviations.

They are a fixed standard, so they come from the shipped models and the default checks, whatever judges the residues.
`tools/zscores.py` makes the table of what sound structures score.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS, TERMS, terms_of
from ..geometry import distances
from ..mixtures import load_models, parse_query, score_residues
from ..structure import CA, Conformation, row_keys
from ..verdicts import Assessment

Z_CHECKS = {"backbone": ("phi", "psi"), "sidechain": ("chi1", "chi2", "chi3", "chi4")}  # with the terms that they score
TABLE = Path(__file__).with_name("zscores.json")
LEAST_RESIDUES = 10
LEAST_BITS = -8.0  # so that one wild residue cannot outweigh many
# Helices earn more bits than strands and loops do. The fold is told by the span from CA i-2 to CA i+2, in Å, which a
# flipped peptide hardly changes. The first class is helix, and a last one is for residues near an end.
SPANS = (6.6, 8.5, 10.5, 12.3, np.inf)
_WINDOW = 3  # residues either way that must be the same for one residue to be a copy of another
_SMALLEST_FITTED = 40  # residues


class ZScore(NamedTuple):
    z: float
    error: float  # from having only so many residues, in the same units


class Evidence(NamedTuple):
    """Arrays over the rows."""

    bits: dict[str, NDArray]  # by part; NaN unless all its angles are there
    restype: NDArray
    fold: NDArray  # the class by `SPANS`
    window: NDArray  # equal for copies of a residue, in an oligomer or an ensemble
    molecule: NDArray


class Sample(NamedTuple):
    """The residues that one part of one structure is judged by."""

    bits: NDArray
    restype: NDArray
    fold: NDArray
    size: int  # how many are independent: copies count once
    helix: float  # the share of the structure

    @property
    def mean_terms(self) -> NDArray:
        """What the mean of a sound structure depends on, beyond the type and fold of each residue."""
        return np.array([1, self.helix, self.helix**2, 1 / max(self.size, _SMALLEST_FITTED)])

    @property
    def variance_terms(self) -> NDArray:
        return np.array([1, 1 / self.size, self.helix**2])


def gather_evidence(assessment: Assessment) -> Evidence:
    topology = assessment.topology
    neighbours = _neighbours(assessment.conformation)
    atom = np.append(topology.slots[:, CA], -1)[neighbours[[_WINDOW - 2, _WINDOW + 2]]]
    span = np.where((atom >= 0).all(axis=0), distances(*assessment.xyz[atom]), np.nan)
    window = row_keys(*np.append(topology.restype, -2)[neighbours])
    bits = {part: _whole_bits(assessment, part) for part in Z_CHECKS}
    return Evidence(bits, topology.restype, np.searchsorted(SPANS, span, side="right"), window, topology.molecule)


def sample_of(evidence: Evidence, part: str, rows: NDArray) -> Sample | None:
    """None if there are too few residues. `rows` holds one row of each."""
    used = rows[np.isfinite(evidence.bits[part][rows])]
    if len(used) < LEAST_RESIDUES:
        return None
    # A chain of repeats, as in collagen, is not made of copies.
    size = max(len(np.unique(evidence.window[used])), np.unique(evidence.molecule[used], return_counts=True)[1].max())
    helix = float(np.mean(evidence.fold[rows] == 0))
    return Sample(evidence.bits[part][used], evidence.restype[used], evidence.fold[used], int(size), helix)


def z_score(sample: Sample, sound: dict[str, Any]) -> ZScore:
    """`sound` is a part's entry in the table."""
    excess = sample.bits - np.asarray(sound["bits"])[sample.restype, sample.fold]
    spread = np.sqrt(sample.variance_terms @ sound["variance"])
    z = (excess.mean() - sample.mean_terms @ sound["mean"]) / spread
    return ZScore(float(z), float(excess.std() / np.sqrt(sample.size) / spread))


def z_scores(evidence: Evidence, rows: NDArray) -> dict[str, ZScore | None]:
    """By part, for the residues of these rows."""
    samples = {part: sample_of(evidence, part, rows) for part in Z_CHECKS}
    return {part: sample and z_score(sample, _table()[part]) for part, sample in samples.items()}


def _neighbours(conformation: Conformation) -> NDArray:
    """The rows along the chain around each row, shape (2 * _WINDOW + 1, rows); -1 beyond an end."""
    topology = conformation.topology
    previous, following = np.append(topology.previous, -1), np.append(topology.following, -1)
    rows = [np.arange(len(topology))]
    for _ in range(_WINDOW):
        rows = [previous[rows[0]], *rows, following[rows[-1]]]
    return np.array(rows)


def _whole_bits(assessment: Assessment, part: str) -> NDArray:
    criteria, torsions = assessment.criteria, assessment.torsions
    if criteria.models.shipped and part in criteria.checks:
        bits = assessment.verdicts.scores[0, list(criteria.checks).index(part)]
    else:
        prepro = assessment.topology.prepro
        bits = score_residues(load_models(), torsions.restype, torsions.scored, prepro, [parse_query(part)])[0, 0]
    known = np.isfinite(torsions.scored[[TERMS.index(term) for term in Z_CHECKS[part]]]).sum(axis=0)
    return np.where(known == _term_counts(part)[torsions.restype], np.maximum(bits, LEAST_BITS), np.nan)


@cache
def _term_counts(part: str) -> NDArray:
    return np.array([len(set(Z_CHECKS[part]) & set(terms_of(name))) for name in AMINO_ACIDS])


@cache
def _table() -> dict[str, Any]:
    table = json.loads(TABLE.read_bytes())
    return {part: {name: np.array(values) for name, values in table[part].items()} for part in Z_CHECKS}
