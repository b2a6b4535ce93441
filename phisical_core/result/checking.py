"""`check`: from any source to a result."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..errors import NoProteinError
from ..files import PathLike
from ..maps import Map
from ..mixtures import DEFAULT_STEP, ModelSet, Query
from ..rounds import Marks
from ..structure import Atoms, Conformation, as_models, conformation_of, to_atoms
from ..verdicts import Assessment, Criteria, Verdicts, assess, make_criteria
from .findings import Findings
from .full import FullResult
from .result import Result

_SMALL_UP_TO = 500  # residues


def check(
    source: Any,
    query: str | Query | None = None,
    step: float = DEFAULT_STEP,
    models: PathLike | ModelSet | None = None,
    map: Map | PathLike | None = None,
    marks: Marks | PathLike | None = None,
    predicted: bool | None = None,
) -> Result:
    """Score every amino-acid residue of a path, a `gemmi.Structure`, a Bio.PDB entity or `Atoms`.

    The verdict is the worst of the default checks, or that of `query` alone. `step` is the perturbation, in degrees,
    that decides whether it is borderline. `models` is a folder to use in place of the shipped models.
    `map` is a `Map`, or a file for `read_map`: it gives each row its fit, and suggestions are refined in it.
    `marks` are those of this round or an earlier one, or their file.
    `predicted` says whether the B column is pLDDT; by default that is told from its values.

    >>> result = check("model.pdb", map="model.mtz")
    >>> result.summary()["mistakes"]
    """
    full = full_check(source, query, step, models, map, marks).with_prediction(predicted)
    return Result(full.source, full.findings, full.rows, _origin=full._origin)


def full_check(
    source: Any,
    query: str | Query | None = None,
    step: float = DEFAULT_STEP,
    models: PathLike | ModelSet | None = None,
    map: Map | PathLike | None = None,
    marks: Marks | PathLike | None = None,
) -> FullResult:
    """`check`, for viewers and reports."""
    if marks is not None:
        return full_check(source, query, step, models, map).with_marks(marks)
    criteria = make_criteria(query, step, models)
    if isinstance(source, str | os.PathLike):
        from ..reading import StructureFile  # a viewer reads no file, and starts sooner

        origin: Any = StructureFile.read(source)
        atoms, name = origin.atoms(), os.fspath(source)
    else:
        atoms = to_atoms(source)
        atoms = replace(atoms, xyz=atoms.xyz.copy())  # the caller may go on to edit its own
        origin = source.clone() if hasattr(source, "make_mmcif_document") else None
        name = "atoms" if isinstance(source, Atoms) else str(getattr(source, "id", getattr(source, "name", "")))
    return replace(check_atoms(atoms, criteria, name), _origin=origin).with_map(map)


def check_atoms(atoms: Atoms, criteria: Criteria, source: str) -> FullResult:
    """`check`, for validated input. The result keeps `atoms.xyz`, which must not change afterwards."""
    (result,) = check_together([Job(atoms, criteria, source)])
    if result is None:
        raise NoProteinError(f"{source}: no amino-acid residues to score")
    return result


class Job(NamedTuple):
    atoms: Atoms
    criteria: Criteria
    source: str


def check_together(jobs: Sequence[Job]) -> list[FullResult | None]:
    """The result of each, or None for one with no amino acid.

    Alone, a small structure spends most of its time on the overhead of NumPy's calls. So several are scored as the
    models of one, which never see each other, and each is handed its own rows.
    """
    proteins = {
        index: conformation
        for index, job in enumerate(jobs)
        if len(job.atoms) and (conformation := conformation_of(job.atoms)).topology
    }
    alike = defaultdict(list)
    for index, conformation in proteins.items():
        joins = len(conformation.topology) <= _SMALL_UP_TO and not jobs[index].atoms.has_symmetry
        alike[jobs[index].criteria if joins else index].append(index)
    results: list[FullResult | None] = [None] * len(jobs)
    for group in alike.values():
        shares = _findings([proteins[index] for index in group], jobs[group[0]].criteria)
        for index, findings in zip(group, shares, strict=True):
            results[index] = FullResult(jobs[index].source, findings, np.arange(len(proteins[index].topology)))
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
