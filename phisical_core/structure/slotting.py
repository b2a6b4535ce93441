"""Which template each residue has, and which slot each atom: by name where names can be trusted, else by bonds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..aliases import CAP_ATOMS
from .arrays import NAME, code_points, number_runs, row_keys
from .atoms import Atoms
from .elements import CARBON, HYDROGEN, NITROGEN, OXYGEN, elements_of
from .neighbours import close_pairs
from .templates import CA, NO_SLOT, C, N, O, Template, slots_by_name, template

# In Å. An amide's C-N is 1.33 and C=O 1.23, and atoms two bonds apart are beyond 2.2.
AMIDE_UNDER = 1.75
_CARBONYL_UNDER = 1.45


class Slotting(NamedTuple):
    """The *members* are the atoms of amino acids, and of whatever else is bonded into a chain."""

    templates: list[Template]
    template_of: NDArray  # (residue entries,) index into `templates`
    atom: NDArray  # (members,) index into the atoms
    slot: NDArray  # (members,)
    foreign: NDArray  # the atoms that were searched for bonds into a chain


def assign_slots(atoms: Atoms) -> Slotting:
    distinct, template_of = np.unique(atoms.residues.name.view(np.uint64), return_inverse=True)
    names = [name.decode(errors="replace") for name in distinct.view(NAME).tolist()]
    templates = [template(name) for name in names]
    template_of = template_of.astype(np.int32)

    atom = np.flatnonzero(_per_atom([each.named or each.foreign for each in templates], template_of, atoms.residue))
    entry, atom_names = atoms.residue.take(atom), atoms.name.take(atom)
    slot = slots_by_name(templates, template_of.take(entry), atom_names)

    if len(misfits := _misfits(atoms, templates, template_of, atom, slot)):
        template_of[misfits] += len(names)
        templates += [template(name, fits=False) for name in names]
        slot = slots_by_name(templates, template_of.take(entry), atom_names)

    foreign = np.array([each.foreign for each in templates])[template_of]
    searched = np.empty(0, np.intp)
    if foreign.any():
        # Names are evidence only where all three of the backbone's are there: N and C alone are any ligand's.
        kept = np.array([each.named for each in templates])[template_of]
        own = np.flatnonzero(foreign.take(entry))
        searched = atom[own]
        has = np.zeros((len(foreign), C + 1), bool)
        backbone = own[(slot[own] >= N) & (slot[own] <= C)]
        has[entry[backbone], slot[backbone]] = True
        kept |= has[:, N:].all(axis=1)
        slot[own[~kept[entry[own]]]] = NO_SLOT
        for claimants, claimed in _slots_by_bonds(atoms, atom, slot, own):
            _hand_over(slot, own, row_keys(entry[own], code_points(atoms.altloc[searched])), claimants, claimed)
            kept[entry[claimants]] = True
        member = kept.take(entry)
        atom, slot = atom[member], slot[member]
    return Slotting(templates, template_of, atom, slot, searched)


def _per_atom(by_template: list[bool], template_of: NDArray, entry: NDArray) -> NDArray:
    return np.array(by_template).take(template_of).take(entry)


def _misfits(atoms: Atoms, templates: list[Template], template_of: NDArray, atom: NDArray, slot: NDArray) -> NDArray:
    """The entries that have a variant's name and a heavy atom that its parent lacks."""
    variant = [each.identity.variant for each in templates]
    if not any(variant):
        return np.empty(0, np.intp)
    extra = atom[(slot == NO_SLOT) & _per_atom(variant, template_of, atoms.residue.take(atom))]
    extra = extra[(elements_of(atoms, extra) > HYDROGEN) & ~np.isin(atoms.name[extra], np.array(CAP_ATOMS, NAME))]
    return np.unique(atoms.residue[extra])


def _slots_by_bonds(atoms: Atoms, atom: NDArray, slot: NDArray, foreign: NDArray) -> list[tuple[NDArray, int]]:
    """The foreign members in an amide bond between two residues of a chain, in groups with the slot of each."""
    element = elements_of(atoms, atom[foreign])
    is_foreign = np.zeros(len(atom), bool)
    is_foreign[foreign] = True

    chain = number_runs(atoms.residues.model, atoms.residues.chain)

    def bonds(first: NDArray, second: NDArray, under: float, within_residue: bool) -> tuple[NDArray, NDArray]:
        entries = atoms.residue[atom[first]], atoms.residue[atom[second]]
        groups = entries if within_residue else (chain[entries[0]], chain[entries[1]])
        i, j, _ = close_pairs(atoms.xyz[atom[first]], atoms.xyz[atom[second]], under, *groups)
        wanted = first[i] != second[j] if within_residue else entries[0][i] != entries[1][j]
        return first[i[wanted]], second[j[wanted]]

    carbons, nitrogens = foreign[element == CARBON], foreign[element == NITROGEN]
    if not len(carbons) + len(nitrogens):
        return []
    oxygens, carbonyls = bonds(foreign[element == OXYGEN], carbons, _CARBONYL_UNDER, within_residue=True)
    ends = {end: np.flatnonzero((slot == end) & ~is_foreign) for end in (N, C)}
    amide_n, _ = bonds(nitrogens, np.append(ends[C], carbonyls), AMIDE_UNDER, within_residue=False)
    amide_c, _ = bonds(carbonyls, np.append(ends[N], nitrogens), AMIDE_UNDER, within_residue=False)
    if not len(amide_c):
        return [(amide_n, N)] if len(amide_n) else []
    _, alphas = bonds(amide_c, carbons, AMIDE_UNDER, within_residue=True)
    return [(amide_n, N), (amide_c, C), (alphas, CA), (oxygens[np.isin(carbonyls, amide_c)], O)]


def _hand_over(slot: NDArray, foreign: NDArray, conformer: NDArray, claimants: NDArray, claimed: int) -> None:
    """Give a slot to one claimant in each conformer that has any; to the one that holds it by name, if it is one."""
    places = foreign.searchsorted(claimants)
    places = places[np.argsort(slot[claimants] != claimed, kind="stable")]
    conformers, first = np.unique(conformer[places], return_index=True)
    slot[foreign[(slot[foreign] == claimed) & np.isin(conformer, conformers)]] = NO_SLOT
    slot[foreign[places[first]]] = claimed
