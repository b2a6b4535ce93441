"""Which template each residue has, and which slot each atom: by name where names can be trusted, else by bonds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..aliases import CAP_ATOMS
from ..geometry import distances
from .arrays import NAME, code_points, number_runs, row_keys, run_starts
from .atoms import Atoms, coexist
from .elements import CARBON, HYDROGEN, NITROGEN, OXYGEN, elements_of
from .neighbours import close_pairs
from .templates import CA, NO_SLOT, C, N, O, Template, slots_by_name, template

# In Å. An amide's C-N is 1.33 and C=O 1.23, and atoms two bonds apart are beyond 2.2.
AMIDE_UNDER = 1.75
_CARBONYL_UNDER = 1.45
_SHORTEST_BOND = 1.15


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

    foreign = np.flatnonzero(_per_atom([each.foreign for each in templates], template_of, entry))
    searched = atom[foreign]
    if len(foreign):
        member = _per_atom([each.named for each in templates], template_of, entry)
        member[foreign] |= _slot_foreign_atoms(atoms, atom, slot, foreign, member[foreign])
        atom, slot = atom[member], slot[member]
    return Slotting(templates, template_of, atom, slot, searched)


def may_form_amide(atoms: Atoms, xyz: NDArray, foreign: tuple[NDArray, NDArray], ends: tuple[NDArray, NDArray]) -> bool:
    """Whether a foreign N is within an amide's length of another residue's C, or a foreign C of its N.

    `foreign` and the `ends` of amino acids are each the indices of nitrogens, and those of carbons.
    """
    asking, partners = np.concatenate(foreign), np.concatenate([foreign[0], *ends])
    if not len(asking):
        return False
    i, j, _ = close_pairs(xyz.take(asking, axis=0), xyz.take(partners, axis=0), AMIDE_UNDER)
    asker_is_nitrogen, partner_is_nitrogen = i < len(foreign[0]), j < len(foreign[0]) + len(ends[0])
    apart = atoms.residue[asking[i]] != atoms.residue[partners[j]]
    return bool((apart & (asker_is_nitrogen != partner_is_nitrogen)).any())


def _slot_foreign_atoms(atoms: Atoms, atom: NDArray, slot: NDArray, foreign: NDArray, named: NDArray) -> NDArray:
    """Mend `slot` at the `foreign` places in `atom`, of which `named` masks those of a known amino acid, such as AIB.

    Returns a mask of those places: whether their residue has a backbone, or an amide bond to another.
    """
    labels = atoms.residues
    # A segment name on some of its atoms makes several entries of one residue.
    residue_of = run_starts(labels.model, labels.chain, labels.number, labels.icode, labels.name).cumsum() - 1
    residue = residue_of.take(atoms.residue.take(atom))
    # Names are evidence only where all three of the backbone's are there: N and C alone are any ligand's.
    has = np.zeros((len(residue_of), C + 1), bool)
    backbone = foreign[(slot[foreign] >= N) & (slot[foreign] <= C)]
    has[residue[backbone], slot[backbone]] = True
    kept = np.logical_and.reduce(has[:, N:], axis=1)
    slot[foreign[~kept[residue[foreign]] & ~named]] = NO_SLOT
    if claims := _slots_by_bonds(atoms, atom, slot, foreign, residue):
        conformer = _conformer_keys(atoms, atom[foreign], residue[foreign])
        for claimants, claimed in claims:
            _give_slot(slot, foreign, conformer, claimants, claimed)
            kept[residue[claimants]] = True
    return kept[residue[foreign]]


def _conformer_keys(atoms: Atoms, atom: NDArray, residue: NDArray) -> NDArray:
    """Equal within one conformer or copy of a residue. Where labels fail, the nth atoms of each name go together."""
    labelled = row_keys(residue, code_points(atoms.altloc[atom]))
    namesakes = row_keys(labelled, np.unique(atoms.name[atom].view(np.uint64), return_inverse=True)[1])
    order, nth = np.argsort(namesakes, kind="stable"), np.empty(len(atom), np.intp)
    nth[order] = np.arange(len(atom)) - namesakes[order].searchsorted(namesakes[order])
    return row_keys(labelled, nth)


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


def _slots_by_bonds(
    atoms: Atoms, atom: NDArray, slot: NDArray, foreign: NDArray, residue: NDArray
) -> list[tuple[NDArray, int]]:
    """The foreign members in an amide bond between two residues of a chain, in groups with the slot of each."""
    element = elements_of(atoms, atom[foreign])
    is_foreign = np.zeros(len(atom), bool)
    is_foreign[foreign] = True

    chain = number_runs(atoms.residues.model, atoms.residues.chain)

    def bonds(first: NDArray, second: NDArray, under: float, within_residue: bool) -> tuple[NDArray, NDArray]:
        one, other = atom[first], atom[second]
        groups = (
            (residue[first], residue[second])
            if within_residue
            else (chain[atoms.residue[one]], chain[atoms.residue[other]])
        )
        i, j, _ = close_pairs(atoms.xyz[one], atoms.xyz[other], under, *groups)
        wanted = _are_two_atoms(atoms, one[i], other[j]) if within_residue else residue[first[i]] != residue[second[j]]
        return first[i[wanted]], second[j[wanted]]

    carbons, nitrogens = foreign[element == CARBON], foreign[element == NITROGEN]
    ends = {end: np.flatnonzero((slot == end) & ~is_foreign) for end in (N, C)}
    if not may_form_amide(atoms, atoms.xyz, (atom[nitrogens], atom[carbons]), (atom[ends[N]], atom[ends[C]])):
        return []
    oxygens, with_oxygen = bonds(foreign[element == OXYGEN], carbons, _CARBONYL_UNDER, within_residue=True)
    carbonyls = np.append(with_oxygen, carbons[slot[carbons] == C])  # one that is named so may have lost its O
    # Where two poses of a ligand overlap, each one's own amide would seem to join it to the other.
    own_n, own_c = bonds(nitrogens, carbonyls, AMIDE_UNDER, within_residue=True)
    amide_n, their_c = bonds(nitrogens, np.append(ends[C], carbonyls), AMIDE_UNDER, within_residue=False)
    amide_c, their_n = bonds(carbonyls, np.append(ends[N], nitrogens), AMIDE_UNDER, within_residue=False)
    if len(own_n):
        amide_n = amide_n[~(np.isin(amide_n, own_n) & np.isin(their_c, own_c))]
        amide_c = amide_c[~(np.isin(amide_c, own_c) & np.isin(their_n, own_n))]
    if not len(amide_c):
        return [(amide_n, N)] if len(amide_n) else []
    _, alphas = bonds(amide_c, carbons, AMIDE_UNDER, within_residue=True)
    return [(amide_n, N), (amide_c, C), (alphas, CA), (oxygens[np.isin(with_oxygen, amide_c)], O)]


def _are_two_atoms(atoms: Atoms, one: NDArray, other: NDArray) -> NDArray:
    """For pairs of atoms of one residue: whether they are two atoms of one conformer."""
    # Namesakes are one atom's conformers, unless every atom is just called by its element.
    namesakes = (atoms.name[one] == atoms.name[other]) & (distances(atoms.xyz[one], atoms.xyz[other]) < _SHORTEST_BOND)
    return ~namesakes & coexist(atoms.altloc[one], atoms.altloc[other])


def _give_slot(slot: NDArray, foreign: NDArray, conformer: NDArray, claimants: NDArray, claimed: int) -> None:
    """Give a slot to one claimant in each conformer that has any; to the one that holds it by name, if it is one."""
    places = foreign.searchsorted(claimants)
    places = places[np.argsort(slot[claimants] != claimed, kind="stable")]
    conformers, first = np.unique(conformer[places], return_index=True)
    slot[foreign[(slot[foreign] == claimed) & np.isin(conformer, conformers)]] = NO_SLOT
    slot[foreign[places[first]]] = claimed
