"""An ensemble opens as the frames of one structure, or as the submodels of a group that is named after it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from chimerax.atomic import Structure
from numpy.typing import NDArray

from phisical_core.structure import Atoms

from .reading import Reading, is_submodel, read_atoms


def frames_of(structure: Any, reading: Reading) -> Iterator[NDArray]:
    """The coordinates of the reading's atoms in each frame or submodel; NaN where a submodel lacks one."""
    own = reading.atoms
    if structure.num_coordsets > 1 or not is_submodel(structure):
        indices = structure.atoms.coord_indices[reading.source]
        for frame in structure.coordset_ids:
            # ChimeraX keeps alternate locations apart from the frames.
            yield np.where(own.altloc[:, None] == "", structure.coordset(frame).xyzs[indices], own.xyz)
        return
    names = _names(own)
    for member in structure.parent.child_models():
        if isinstance(member, Structure) and is_submodel(member):
            theirs = read_atoms(member).atoms
            place = {name: index for index, name in enumerate(_names(theirs))}
            yield np.vstack([theirs.xyz, [np.nan] * 3])[[place.get(name, -1) for name in names]]


def _names(atoms: Atoms) -> list[tuple]:
    residues = atoms.residues
    columns = [each[atoms.residue] for each in (residues.chain, residues.number, residues.icode, residues.name)]
    return list(zip(*(each.tolist() for each in (*columns, atoms.name, atoms.altloc)), strict=True))
