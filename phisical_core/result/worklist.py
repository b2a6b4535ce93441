"""The order of work: one row for each problem, named mistakes first. Neighbours that share a cause are one problem."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..mistakes import NAMED_FROM, Chances
from ..structure import C_BEFORE, N, run_starts
from ..verdicts import FAVORED, FAVORED_FROM, Assessment, is_cis_or_twisted

_MAIN_CHAIN_CHECKS = ("peptide", "backbone")
_BEFORE_ANY_BITS = -10_000.0  # so large that it needs float64, or close chances would tie


class Causes(NamedTuple):
    """Arrays over the rows."""

    problem: NDArray  # it is named as a mistake, or is not favored
    lead: NDArray  # the row that stands for its problem: itself, or the one whose peptide is the cause
    urgency: NDArray  # sorts named mistakes first, the likeliest first, and then all else by rising bits
    peptide: NDArray  # the peptide before it is more in need of repair than its side chain is


def find_causes(assessment: Assessment, chances: Chances) -> Causes:
    topology, verdicts = assessment.topology, assessment.verdicts
    named, named_peptide = chances.highest >= NAMED_FROM, chances.peptide >= NAMED_FROM
    unlikely = verdicts.category < FAVORED
    of_main_chain = np.array([name in _MAIN_CHAIN_CHECKS for name in assessment.criteria.checks])
    is_backbone = np.array([name == "backbone" for name in assessment.criteria.checks])
    failed = verdicts.scores[0] < FAVORED_FROM

    # A wrong peptide spoils psi of the residue before it, as well as phi of its own.
    wrong = named_peptide | unlikely & is_cis_or_twisted(assessment.torsions.measured[0])
    lead = np.arange(len(topology))
    only_backbone = unlikely & ~named & ~wrong & ~failed[~is_backbone].any(axis=0)
    explained = only_backbone & np.append(wrong, False)[topology.following]
    lead[explained] = topology.following[explained]

    # Conformers that differ only in their side chains have one peptide.
    rows = np.flatnonzero(named_peptide & ~(chances.sidechain >= NAMED_FROM) & ~failed[~of_main_chain].any(axis=0))
    first = run_starts(topology.slots[rows, C_BEFORE], topology.slots[rows, N])
    lead[rows] = rows[first][first.cumsum() - 1]

    by_chance = named_peptide & ~(chances.sidechain > chances.peptide)
    return Causes(
        problem=named | unlikely,
        lead=lead[lead],
        urgency=np.where(
            named, _BEFORE_ANY_BITS - chances.highest.astype(float), np.nan_to_num(verdicts.bits, nan=np.inf)
        ),
        peptide=np.where(named, by_chance, unlikely & of_main_chain[verdicts.deciding]),
    )


def order_work(causes: Causes, rows: NDArray, reviewed: NDArray) -> NDArray:
    """Of these rows, one for each problem that has not been reviewed, the most urgent first."""
    listed = np.zeros(len(reviewed), bool)
    listed[rows] = True
    # A row whose cause is not reported stands for itself.
    stands_alone = (causes.lead[rows] == rows) | ~listed[causes.lead[rows]]
    rows = rows[causes.problem[rows] & stands_alone & ~reviewed[rows]]
    return rows[np.argsort(causes.urgency[rows], kind="stable")]
