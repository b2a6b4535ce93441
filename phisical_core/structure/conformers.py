"""Sites to conformers, and the peptide bonds between those."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..geometry import distances
from .arrays import run_starts
from .neighbours import close_pairs
from .sites import Sites
from .templates import CA, SLOTS, C, N
from .untangling import PEPTIDE_BOND_UNDER

COINCIDENT_UNDER = 0.5  # Å
_CODE_POINTS = 0x110000


def conformer_keys(site: NDArray, label: NDArray | int) -> NDArray:
    """Integers that sort conformers by site, then by label."""
    return site.astype(np.int64) * _CODE_POINTS + label


@dataclass(frozen=True, eq=False)
class Conformers:
    """Each alternate location of each site, completed with the site's shared atoms; in the order of their keys."""

    site: NDArray
    label: NDArray  # a code point, or 0
    entry: NDArray  # index into the residues: the type belongs to the conformer
    slots: NDArray  # (conformers, SLOTS) atom indices, -1 where empty
    own: NDArray  # (conformers, SLOTS) whether the atom has the conformer's label, and so is not shared
    model: NDArray
    molecule: NDArray

    def find(self, site: NDArray, label: NDArray) -> NDArray:
        """The conformer with each of these sites and labels, or -1."""
        wanted = conformer_keys(site, label)
        found = self._keys.searchsorted(wanted).clip(max=len(self._keys) - 1)
        return np.where(self._keys[found] == wanted, found, -1)

    @cached_property
    def _keys(self) -> NDArray:
        return conformer_keys(self.site, self.label)


@dataclass(frozen=True, eq=False)
class Links:
    """For each conformer, the one bonded to its N and the one bonded to its C, or -1."""

    before: NDArray
    after: NDArray
    inherited: NDArray  # keys of conformers that are missing: those that differ only in a neighbour's atoms

    def equals(self, other: "Links") -> bool:
        return all(np.array_equal(getattr(self, name), getattr(other, name)) for name in vars(self))


def find_conformers(sites: Sites, entry_of: NDArray, model_of: NDArray, xyz: NDArray) -> tuple[Conformers, Links]:
    """`entry_of` gives each atom's residue entry, and `model_of` each entry's model."""
    conformers = _assemble(sites, entry_of, model_of, np.empty(0, np.int64))
    links = link(conformers, xyz)
    if len(links.inherited):
        conformers = _assemble(sites, entry_of, model_of, links.inherited)
        links = link(conformers, xyz)
    return conformers, links


def _assemble(sites: Sites, entry_of: NDArray, model_of: NDArray, inherited: NDArray) -> Conformers:
    # `NO_SLOT` indexes a spare last column, which takes the atoms that have none.
    slots = np.full((len(sites), SLOTS + 1), -1, np.int32)
    alternate = np.flatnonzero(sites.label)
    shared = sites.label == 0 if len(alternate) else slice(None)
    slots[sites.site[shared], sites.slot[shared]] = sites.atom[shared]
    site, label, entry = np.arange(len(sites)), np.zeros(len(sites), np.int64), sites.entry
    own = np.zeros(slots.shape, bool)

    if len(alternate):
        atom, slot = sites.atom[alternate], sites.slot[alternate]
        their_keys = conformer_keys(sites.site[alternate], sites.label[alternate])
        labelled = np.concatenate([their_keys, inherited])
        single = np.ones(len(sites), bool)
        single[labelled // _CODE_POINTS] = False
        keys = np.unique(np.concatenate([labelled, conformer_keys(site[single], 0)]))
        site, label = np.divmod(keys, _CODE_POINTS)
        slots, own, entry = slots[site], own[site], entry[site]
        conformer = keys.searchsorted(their_keys)
        slots[conformer, slot], own[conformer, slot] = atom, True
        # The type belongs to the conformer. The segment is its site's, unless the type differs.
        retyped = sites.template_of[entry_of[atom]] != sites.template_of[entry[conformer]]
        entry[conformer[retyped]] = entry_of[atom[retyped]]
    return Conformers(site, label, entry, slots[:, :SLOTS], own[:, :SLOTS], model_of[entry], sites.molecule[site])


def link(conformers: Conformers, xyz: NDArray) -> Links:
    """Find the peptide bonds from the coordinates alone, shape (atoms, 3)."""
    site, label, molecule = conformers.site, conformers.label, conformers.molecule
    ends = conformers.slots[:, N : C + 1].T
    nitrogen, alpha, carbon = points = xyz.take(ends, axis=0)
    points[ends < 0] = np.nan
    # Placeholder coordinates, such as all zeros, would bond everything to everything.
    for end in (nitrogen, carbon):
        end[distances(end, alpha) < COINCIDENT_UNDER] = np.nan

    # Nearly every bond joins two plain residues that follow each other in their molecule. Only the rest need a search.
    before, after = np.full((2, len(site)), -1)
    order = np.argsort(molecule, kind="stable")
    first, second = order[:-1], order[1:]
    plain = (label[first] == 0) & (label[second] == 0) & (molecule[first] == molecule[second])
    easy = plain & (distances(carbon.take(first, axis=0), nitrogen.take(second, axis=0)) < PEPTIDE_BOND_UNDER)
    after[first[easy]], before[second[easy]] = second[easy], first[easy]

    # Within molecules first where they share a frame, so that superposed copies do not all try each other.
    inherited = [np.empty(0, np.int64)]
    open_after, open_before = np.flatnonzero(after < 0), np.flatnonzero(before < 0)
    for group in (molecule, conformers.model) if label.any() else (conformers.model,):
        i, j, length = close_pairs(
            carbon[open_after], nitrogen[open_before], PEPTIDE_BOND_UNDER, group[open_after], group[open_before]
        )
        apart = site[open_after[i]] != site[open_before[j]]
        first, second, length = open_after[i][apart], open_before[j][apart], length[apart]
        if len(first):
            inherited.append(_choose(conformers, before, second, first, [C, CA], length))
            inherited.append(_choose(conformers, after, first, second, [N], length))
            open_after, open_before = np.flatnonzero(after < 0), np.flatnonzero(before < 0)
    return Links(before, after, np.concatenate(inherited))


def _choose(
    conformers: Conformers, chosen: NDArray, me: NDArray, other: NDArray, borrowed: list[int], length: NDArray
) -> NDArray:
    """Of the candidate bonds from `me` to `other`, put each conformer's best into `chosen`.

    `borrowed` are the slots of `other` that the torsions of `me` use. Returns the keys of the conformers that a residue
    without any should be split into, because those atoms have alternate locations.
    """
    site, label, molecule = conformers.site, conformers.label, conformers.molecule
    labelled = conformers.own[other][:, borrowed].any(axis=1)
    # A is never mixed with B, but two conformers that both lack a namesake have no right answer, only a nearest.
    unmatched = (conformers.find(site[other], label[me]) < 0) & (conformers.find(site[me], label[other]) < 0)
    allowed = (label[me] == label[other]) | (label[me] == 0) | ~labelled | unmatched
    me, other, labelled, length = me[allowed], other[allowed], labelled[allowed], length[allowed]

    order = np.lexsort((other, length, label[other] != label[me], molecule[other] != molecule[me], me))
    best = order[run_starts(me[order])]
    chosen[me[best]] = other[best]

    split = labelled & (label[me] == 0) & (np.bincount(site)[site[other]] > 1) & (site[other] == site[chosen[me]])
    return conformer_keys(site[me[split]], label[other[split]])
