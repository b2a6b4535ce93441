"""A ChimeraX structure's atoms, as `Atoms`."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from phisical_core.structure import Atoms, Residues, as_names


class Reading(NamedTuple):
    """ChimeraX has one atom for all its alternate locations. Here the shown ones come first, then the others."""

    atoms: Atoms
    source: NDArray  # each row's index in the structure's own atoms


def read_atoms(structure: Any) -> Reading:
    atoms, residues = structure.atoms, structure.residues
    count, xyz = len(atoms), atoms.coords
    altloc = np.zeros(count, "U1")
    others = []
    for index in np.flatnonzero(atoms.num_alt_locs).tolist():
        atom = atoms[index]
        altloc[index] = atom.alt_loc.strip()
        others += [(index, each, atom.get_alt_loc_coord(each)) for each in atom.alt_locs if each != atom.alt_loc]
    source = np.arange(count)
    if others:
        indices, labels, places = zip(*others, strict=True)
        source, xyz = np.append(source, indices), np.vstack([xyz, places])
        altloc = np.append(altloc, np.char.strip(labels))

    table = Residues(
        model=np.full(len(residues), _model_number(structure)),
        segment=np.zeros(len(residues), "U1"),  # ChimeraX keeps none
        chain=np.char.strip(residues.chain_ids.astype(str)),
        number=residues.numbers.astype(int),
        icode=residues.insertion_codes.astype("U1"),
        name=as_names(residues.names),
    )
    residue = residues.indices(atoms.residues)
    return Reading(
        Atoms(
            as_names(atoms.names)[source],
            altloc,
            xyz.astype(np.float32),
            residue[source],
            table,
            atoms.element_numbers[source],
            atoms.occupancies[source],
            atoms.bfactors[source],
        ),
        source,
    )


def _model_number(structure: Any) -> int:
    """An ensemble opens as submodels of a group named after it, or as the frames of one structure."""
    if len(structure.id) > 1 and structure.parent.name == f"{structure.name} group":
        return structure.id[-1]
    return int(np.searchsorted(structure.coordset_ids, structure.active_coordset_id)) + 1
