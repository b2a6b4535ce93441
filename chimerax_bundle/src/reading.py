"""A ChimeraX structure's atoms, as `Atoms`."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from phisical_core.structure import Atoms, Residues, as_names

from . import altlocs
from .crystal import read_crystal, read_ncs


class Reading(NamedTuple):
    """ChimeraX has one atom for all its alternate locations. Here the shown ones come first, then the others."""

    atoms: Atoms
    source: NDArray  # each row's index in the structure's own atoms


def read_atoms(structure: Any) -> Reading:
    atoms, residues = structure.atoms, structure.residues
    source, altloc = np.arange(len(atoms)), np.zeros(len(atoms), "U1")
    xyz, occupancy, b_factor = atoms.coords, atoms.occupancies, atoms.bfactors
    if len(alternates := np.flatnonzero(atoms.num_alt_locs)):
        altloc[alternates] = np.char.strip(atoms[alternates].alt_locs.astype(str))
        shown = source, altloc, xyz, occupancy, b_factor
        columns = zip(shown, *_hidden_locations(structure, alternates), strict=True)
        source, altloc, xyz, occupancy, b_factor = map(np.concatenate, columns)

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
            occupancy,
            b_factor,
            read_crystal(structure),
            read_ncs(structure),
        ),
        source,
    )


def _hidden_locations(structure: Any, alternates: NDArray) -> list[tuple]:
    """For each label, the atoms that have it but show another: their indices, label, place, occupancy and B-factor."""
    atoms = structure.atoms[alternates]
    shown, found = atoms.alt_locs, []
    with altlocs.switching(structure):  # ChimeraX tells only the shown location's occupancy and B-factor
        for label in sorted({label for atom in atoms for label in atom.alt_locs}):
            hidden = atoms.have_alt_loc(label) & (shown != label)
            holders = atoms[hidden]
            for atom in holders:
                atom.alt_loc = label
            labels = np.full(len(holders), label.strip(), "U1")
            found.append((alternates[hidden], labels, holders.coords, holders.occupancies, holders.bfactors))
    return found


def is_submodel(structure: Any) -> bool:
    """Whether it is one model of an ensemble that was opened as a group."""
    return len(structure.id or ()) > 1 and structure.parent.name == f"{structure.name} group"


def _model_number(structure: Any) -> int:
    if is_submodel(structure):
        return structure.id[-1]
    return int(np.searchsorted(structure.coordset_ids, structure.active_coordset_id)) + 1
