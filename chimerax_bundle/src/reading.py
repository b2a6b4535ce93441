"""A ChimeraX structure's atoms, as `Atoms`: with all its alternate locations, and in each of its frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from chimerax.atomic import Structure
from numpy.typing import NDArray

from phisical_core.structure import Atoms, Residues, as_names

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
    with switching_altlocs(structure):  # ChimeraX tells only the shown location's occupancy and B-factor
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


@contextmanager
def switching_altlocs(structure: Any) -> Iterator[None]:
    """The block may show other alternate locations. The user's then come back, and no change is reported."""
    atoms = structure.atoms
    atoms = atoms[atoms.num_alt_locs > 0]
    shown, notify = atoms.alt_locs, structure.alt_loc_change_notify
    structure.alt_loc_change_notify = False
    try:
        yield
    finally:
        # Switching an atom switches its residue and their bonded neighbours, so with mixed labels one pass is too few.
        for _ in set(shown):
            for index in np.flatnonzero(atoms.alt_locs != shown).tolist():
                atoms[index].alt_loc = shown[index]
        structure.alt_loc_change_notify = notify


def frames_of(structure: Any, reading: Reading) -> Iterator[NDArray]:
    """The coordinates of the reading's atoms in each frame or submodel; NaN where a submodel lacks one.

    An ensemble opens as the frames of one structure, or as the submodels of a group that is named after it.
    """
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
