"""What saving a structure takes: all of its ensemble, its file, and what ChimeraX makes of a file."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from chimerax.atomic import Structure
from chimerax.core.logger import StringPlainTextLog

from phisical_core.structure import Atoms, as_models
from phisical_core.viewer import Provenance

from .molecule import ChimeraxMolecule
from .reading import is_submodel, read_atoms


def provenance_of(molecule: ChimeraxMolecule) -> Provenance:
    structure = molecule.structure
    file = getattr(structure, "filename", None) or ""
    return Provenance(cache(partial(_read, molecule)), partial(_reread, structure.session), structure.name, file)


def _read(molecule: ChimeraxMolecule, most: int) -> Atoms:
    structure = molecule.structure
    if is_submodel(structure):
        members = [each for each in structure.parent.child_models() if isinstance(each, Structure)]
        if len(members) <= most:
            return as_models([read_atoms(each).atoms for each in sorted(members, key=lambda each: each.id)])[0]
    if structure.num_coordsets == 1:
        return molecule.atoms
    frames = structure.coordset_ids if structure.num_coordsets <= most else [molecule.state]
    return as_models([_without_defaults(molecule.in_state(int(frame)).atoms) for frame in frames])[0]


def _without_defaults(frame: Atoms) -> Atoms:
    """ChimeraX gives the later frames of a trajectory no B-factors or occupancies, and reports 0 and 1 for them."""
    unknown = np.full(len(frame), np.nan, np.float32)
    return frame if frame.b_factor.any() else replace(frame, b_factor=unknown, occupancy=unknown)


def _reread(session: Any, path: str) -> Atoms:
    with StringPlainTextLog(session.logger):  # the user has had its warnings
        models, _ = session.open_command.open_data(path, auto_style=False, log_info=False)
    try:
        tables = [read_atoms(each).atoms for each in models]
    finally:
        for each in models:
            each.delete()
    return as_models(tables)[0] if tables else Atoms.from_columns([], [], [], [])
