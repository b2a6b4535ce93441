"""From atoms to results. Alone, a small structure spends most of its time on the overhead of NumPy's calls.

So several are scored as the models of one, which never see each other, and each is handed its own rows.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..structure import Atoms, Conformation, as_models, conformation_of
from ..verdicts import Assessment, Criteria, Verdicts, assess
from .findings import Findings
from .result import Result

_SMALL_UP_TO = 500  # residues


class Job(NamedTuple):
    atoms: Atoms
    criteria: Criteria
    source: str


def check_together(jobs: Sequence[Job]) -> list[Result | None]:
    """The result of each, or None for one with no amino acid."""
    proteins = {
        index: conformation
        for index, job in enumerate(jobs)
        if len(job.atoms) and (conformation := conformation_of(job.atoms)).topology
    }
    alike = defaultdict(list)
    for index, conformation in proteins.items():
        joins = len(conformation.topology) <= _SMALL_UP_TO and not jobs[index].atoms.has_symmetry
        alike[jobs[index].criteria if joins else index].append(index)
    results: list[Result | None] = [None] * len(jobs)
    for group in alike.values():
        shares = _findings([proteins[index] for index in group], jobs[group[0]].criteria)
        for index, findings in zip(group, shares, strict=True):
            results[index] = Result(jobs[index].source, findings, np.arange(len(proteins[index].topology)))
    return results


def _findings(parts: list[Conformation], criteria: Criteria) -> Iterator[Findings]:
    if len(parts) == 1:
        yield Findings(assess(parts[0], criteria))
        return
    atoms, first_models = as_models([part.topology.given for part in parts])
    whole = Findings(assess(conformation_of(atoms), criteria))
    bounds = whole.assessment.topology.model.searchsorted([*first_models, np.inf]).tolist()
    for part, rows in zip(parts, map(slice, bounds, bounds[1:]), strict=True):
        # How a tangled structure is resolved can depend on what else is in the table.
        if np.array_equal(whole.assessment.torsions.scored[:, rows], part.torsions.scored, equal_nan=True):
            verdicts = Verdicts(whole.assessment.verdicts.scores[..., rows].copy())
            yield Findings(Assessment(part, criteria, verdicts), part_of=(whole, rows))
        else:
            yield Findings(assess(part, criteria))
