"""What saving a structure takes: all of its ensemble, its file, and what ChimeraX makes of a file."""

import functools
from dataclasses import replace
from typing import Any

from chimerax.atomic import Structure
from chimerax.core.logger import StringPlainTextLog

from phisical_core.structure import Atoms, as_models
from phisical_core.viewer import Provenance

from .frames import frames_of
from .reading import is_submodel, read_atoms


def provenance_of(structure: Any) -> Provenance:
    file = getattr(structure, "filename", None) or ""
    return Provenance(
        functools.cache(functools.partial(_read, structure)),
        functools.partial(_reread, structure.session),
        structure.name,
        file,
    )


def _read(structure: Any, most: int) -> Atoms:
    if is_submodel(structure):
        members = [each for each in structure.parent.child_models() if isinstance(each, Structure)]
        if len(members) <= most:
            return as_models([read_atoms(each).atoms for each in sorted(members, key=lambda each: each.id)])[0]
    reading = read_atoms(structure)
    if not 1 < structure.num_coordsets <= most:
        return reading.atoms
    return as_models([replace(reading.atoms, xyz=xyz.astype("f4")) for xyz in frames_of(structure, reading)])[0]


def _reread(session: Any, path: str) -> Atoms:
    with StringPlainTextLog(session.logger):  # the user has had its warnings
        models, _ = session.open_command.open_data(path, auto_style=False, log_info=False)
    try:
        return (
            as_models([read_atoms(each).atoms for each in models])[0] if models else Atoms.from_columns([], [], [], [])
        )
    finally:
        for each in models:
            each.delete()
