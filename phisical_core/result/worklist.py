"""The order of work: one row for each problem, named mistakes first. Neighbours that share a cause are one problem."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kinds import DEFAULT_KIND, KINDS
from ..mistakes import Chances
from ..rounds import Review
from ..verdicts import FAVORED, Assessment

_BEFORE_ANY_BITS = -10_000.0  # so large that it needs float64, or close chances would tie


class Causes(NamedTuple):
    """Arrays over the rows."""

    problem: NDArray  # it is named as a mistake, or is not favored; never where a prediction is unconfident
    lead: NDArray  # the row that stands for its problem: itself, the first of its stretch, or the one that is the cause
    urgency: NDArray  # sorts named mistakes first, by precedence and chance, and then all else by rising bits
    at_fault: NDArray  # the index in `KINDS` of what is most in need of repair
    blamed: NDArray  # the index in `KINDS` of the mistake in another row that accounts for its problem, or -1

    @property
    def main_chain(self) -> NDArray:
        """Whether it is the main chain that is at fault, and not the side chain."""
        return np.array([kind.main_chain for kind in KINDS])[self.at_fault]


def find_causes(assessment: Assessment, chances: Chances, unconfident: NDArray) -> Causes:
    verdicts, named, every_row = assessment.verdicts, chances.named, np.arange(len(assessment.topology))
    unlikely = verdicts.category < FAVORED
    pointed_to = {check: index for index, kind in enumerate(KINDS) for check in kind.checks}
    default = KINDS.index(DEFAULT_KIND)
    by_check = np.array([pointed_to.get(name, default) for name in assessment.criteria.checks])
    at_fault = np.where(unlikely, by_check[verdicts.deciding], default)
    urgency = np.nan_to_num(verdicts.bits, nan=np.inf).astype(float)
    rows = np.flatnonzero(named)
    at_fault[rows] = chances.priority[:, rows].argmax(axis=0)
    urgency[rows] = _BEFORE_ANY_BITS - chances.priority[at_fault[rows], rows]

    lead, blamed = every_row.copy(), np.full(len(every_row), -1)
    for index, kind in enumerate(KINDS):
        if kind.causes:
            cause = kind.causes(assessment, chances)
            elsewhere = cause != every_row
            lead[elsewhere], blamed[elsewhere] = cause[elsewhere], index
    first = chances.first_rows[at_fault[rows], rows]
    lead[rows[first != rows]] = first[first != rows]
    return Causes(named | unlikely & ~unconfident, lead[lead], urgency, at_fault, blamed)


def order_work(causes: Causes, rows: NDArray, review: Review, residue: NDArray) -> NDArray:
    """Of these rows, one for each problem that has not been reviewed, the most urgent first.

    A residue that is marked for later is a problem on the builder's word. `residue` is that of each row.
    """
    later, rows = rows[review.later[rows]], rows[causes.problem[rows]]
    lead = causes.lead[rows]
    # Where the row that stands for a problem is not reported, the first that is takes its place.
    leaders_first = np.argsort(lead != rows, kind="stable")
    rows = rows[leaders_first[np.unique(lead[leaders_first], return_index=True)[1]]]
    rows = rows[~review.reviewed[rows]]
    listed = rows[review.later[rows]]
    later = later[~np.isin(residue[later], residue[listed]) & ~np.isin(causes.lead[later], listed)]
    rows = np.union1d(rows, later[np.unique(residue[later], return_index=True)[1]])
    return rows[np.argsort(causes.urgency[rows], kind="stable")]
