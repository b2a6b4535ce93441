"""`check`: from any source to a result."""

import os
from dataclasses import replace
from typing import Any

from ..errors import NoProteinError
from ..files import PathLike
from ..maps import Map
from ..mixtures import DEFAULT_STEP, ModelSet, Query
from ..rounds import Marks
from ..structure import Atoms, to_atoms
from ..verdicts import Criteria, make_criteria
from .result import Result
from .together import Job, check_together


def check(
    source: Any,
    query: str | Query | None = None,
    step: float = DEFAULT_STEP,
    models: PathLike | ModelSet | None = None,
    map: Map | PathLike | None = None,
    marks: Marks | PathLike | None = None,
) -> Result:
    """Score every amino-acid residue of a path, a `gemmi.Structure`, a Bio.PDB entity or `Atoms`.

    The verdict is the worst of the default checks, or that of `query` alone. `step` is the perturbation, in degrees,
    that decides whether it is borderline. `models` is a folder to use in place of the shipped models.
    `map` is a `Map`, or a file for `read_map`: it gives each row its fit, and suggestions are settled into it.
    `marks` are those of this round or an earlier one, or their file.
    """
    if marks is not None:
        return check(source, query, step, models, map).with_marks(marks)
    criteria = make_criteria(query, step, models)
    if isinstance(source, str | os.PathLike):
        from ..reading import StructureFile  # a viewer reads no file, and starts sooner

        origin: Any = StructureFile.read(source)
        atoms, name = origin.atoms(), os.fspath(source)
    else:
        atoms = to_atoms(source)
        origin = source.clone() if hasattr(source, "make_mmcif_document") else None
        name = "atoms" if isinstance(source, Atoms) else str(getattr(source, "id", getattr(source, "name", "")))
    return replace(check_atoms(atoms, criteria, name), origin=origin).with_map(map)


def check_atoms(atoms: Atoms, criteria: Criteria, source: str) -> Result:
    """`check`, for validated input. The result keeps `atoms.xyz`, which must not change afterwards."""
    (result,) = check_together([Job(atoms, criteria, source)])
    if result is None:
        raise NoProteinError(f"{source}: no amino-acid residues to score")
    return result
