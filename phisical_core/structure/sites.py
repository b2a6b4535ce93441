"""Atoms to sites. A site is one position in a chain, with all its conformers and residue types."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .arrays import code_points, number_by_appearance, number_runs, row_keys
from .atoms import Atoms
from .slotting import Slotting, assign_slots
from .templates import CA, NO_SLOT, SLOTS, Template
from .untangling import untangle


@dataclass(frozen=True, eq=False)
class Sites:
    """The atoms of amino acids, and of whatever else is bonded into a chain, sorted into sites."""

    templates: list[Template]
    template_of: NDArray  # (residue entries,) index into `templates`
    atom: NDArray  # (members,) index into the atoms
    site: NDArray  # (members,)
    slot: NDArray  # (members,)
    label: NDArray  # (members,) the code point of the alternate location, given one if it needs one; else 0
    entry: NDArray  # (sites,) index into the residues
    molecule: NDArray  # (sites,) equal within one copy of a model's segment's chain
    foreign: NDArray  # the atoms that were searched for bonds into a chain
    untangled: NDArray  # the atoms whose coordinates had a say in which site they are of

    def __len__(self) -> int:
        return len(self.entry)

    def equals(self, other: "Sites") -> bool:
        columns = ("template_of", "atom", "site", "slot", "label", "entry", "molecule")
        return all(np.array_equal(getattr(self, name), getattr(other, name)) for name in columns)


def find_sites(atoms: Atoms) -> Sites:
    """Group atoms by their residue labels, wherever they stand in the file, and untangle those that labels fail."""
    slotting = templates, template_of, atom, slot, foreign = assign_slots(atoms)
    residues, entry = atoms.residues, atoms.residue.take(atom)
    label = code_points(atoms.altloc).take(atom)

    molecule = number_runs(residues.model, residues.segment, residues.chain)
    used = np.zeros(len(molecule), bool)
    used[entry] = True
    entries = np.flatnonzero(used)
    number, icode = residues.number[entries], code_points(residues.icode[entries])
    site_of_entry = np.zeros(len(molecule), np.intp)
    first, site_of_entry[entries] = number_by_appearance(row_keys(molecule[entries], number, icode))
    site, site_entry = site_of_entry.take(entry), entries[first]

    tangled, whole = _tangled(slotting, site, label, len(first))
    their_site = site_of_entry[entries]
    has_other_type = template_of[entries] != template_of[site_entry[their_site]]
    tangled[their_site[has_other_type]] = True
    position = np.arange(len(first))
    if (tangled.any() or not whole.all()) and (residues.segment[site_entry] != residues.segment[site_entry[0]]).any():
        # A site that lacks a CA of its own may be part of one in another segment.
        chain = number_runs(residues.model[site_entry], residues.chain[site_entry])
        _, position = number_by_appearance(row_keys(chain, number[first], icode[first]))
        may_be_split = ~whole & (np.bincount(position)[position] > 1)
        tangled = np.isin(position, position[tangled | may_be_split])
    if not tangled.any():
        return Sites(
            templates, template_of, atom, site, slot, label, site_entry, molecule[site_entry], foreign, atom[:0]
        )

    members = np.flatnonzero(tangled[site])
    head, copy = np.unique(site, return_index=True)[1][site], np.zeros(len(atom), np.int64)
    head[members], copy[members], label[members] = untangle(
        atoms, slotting, members, position[site[members]], _is_in_copies(slotting, site, label, molecule[site_entry])
    )
    first, site = number_by_appearance(head)
    site_entry = entry[head[first]]
    _, molecule = number_by_appearance(row_keys(molecule[site_entry], copy[first]))
    return Sites(templates, template_of, atom, site, slot, label, site_entry, molecule, foreign, atom[members])


def _tangled(slotting: Slotting, site: NDArray, label: NDArray, count: int) -> tuple[NDArray, NDArray]:
    """The sites in which one conformer fills a slot twice, and those that have a CA without an alternate location."""
    filled = slotting.slot != NO_SLOT
    place, label = (site * SLOTS + slotting.slot)[filled], label[filled]
    shared = np.bincount(place[label == 0], minlength=count * SLOTS)
    twice = shared > 1
    if label.any():
        place, label = place[label > 0], label[label > 0]
        _, first, counts = np.unique(row_keys(place, label), return_index=True, return_counts=True)
        twice[place[first[counts > 1]]] = twice[place[shared[place] > 0]] = True
    tangled = np.zeros(count, bool)
    tangled[np.flatnonzero(twice) // SLOTS] = True
    return tangled, shared[CA::SLOTS] > 0


def _is_in_copies(slotting: Slotting, site: NDArray, label: NDArray, molecule: NDArray) -> NDArray:
    """For each member: whether most residues of its molecule are there more than once, as in superposed copies."""
    repeated = np.bincount(site[(slotting.slot == CA) & (label == 0)], minlength=len(molecule)) > 1
    return (2 * np.bincount(molecule, repeated) > np.bincount(molecule))[molecule[site]]
