"""The topology: one row per amino-acid conformer, with the atoms of each of its torsions. It is resolved once."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..chemistry import KINDS
from .atoms import Atoms, run_starts
from .conformers import Conformers, Links, conformer_keys, find_conformers, link
from .sites import Sites, find_sites
from .templates import C_BEFORE, CA, CA_BEFORE, N_AFTER, SLOTS, C, N, Template


class ResidueKey(NamedTuple):
    """A place in a chain. It outlasts a mutation, a change of conformer or state, and a reload."""

    segment: str
    chain: str
    number: int
    icode: str


class Label(NamedTuple):
    """What identifies a row to a user."""

    model: int
    segment: str
    chain: str
    number: int
    icode: str
    altloc: str
    residue: str

    @property
    def key(self) -> ResidueKey:
        return ResidueKey(self.segment, self.chain, self.number, self.icode)

    def __str__(self) -> str:
        return self._text(":".join(part for part in (self.segment, self.chain) if part))

    def _text(self, molecule: str) -> str:
        place = " ".join(part for part in (self.residue, molecule, f"{self.number}{self.icode}") if part)
        return f"{place} alt {self.altloc}" if self.altloc else place


class _ChainLabel(Label):
    """In a structure whose chains say it all, the segment goes unspoken."""

    def __str__(self) -> str:
        return self._text(self.chain)


@dataclass(frozen=True, eq=False)
class Topology:
    """Arrays run over the rows. Atom indices are -1 where an atom is missing."""

    atoms: Atoms
    sites: Sites
    conformers: Conformers
    links: Links
    conformer: NDArray  # index into `conformers`
    slots: NDArray  # (rows, SLOTS) atom indices, the neighbours' included
    walk: NDArray  # (WALK, rows) atom indices
    template_index: NDArray  # index into `sites.templates`
    kind: NDArray
    hand: NDArray  # −1 for a D-amino acid, whose angles are negated to be scored; else 1
    last_chi: NDArray
    methyls: NDArray
    prepro: NDArray  # 1, 0, or NaN where no residue follows

    def __len__(self) -> int:
        return len(self.conformer)

    def template(self, row: int) -> Template:
        return self.sites.templates[self.template_index[row]]

    @cached_property
    def site(self) -> NDArray:
        """Rises along the rows. The conformers of one residue share it."""
        return self.conformers.site[self.conformer]

    @cached_property
    def entry(self) -> NDArray:
        """Each row's index into `atoms.residues`."""
        return self.conformers.entry[self.conformer]

    @cached_property
    def model(self) -> NDArray:
        return self.conformers.model[self.conformer]

    @cached_property
    def first_rows(self) -> NDArray:
        """The first row of each residue."""
        return np.flatnonzero(run_starts(self.site))

    @cached_property
    def residue(self) -> NDArray:
        """The residue that each row is a conformer of, as an index into `first_rows`."""
        return run_starts(self.site).cumsum() - 1

    @cached_property
    def members(self) -> tuple[NDArray, NDArray, NDArray]:
        """The atoms of the residues that have rows: their indices, their residue, and their row (-1 if shared)."""
        sites = self.sites
        residue_of_site = np.full(len(sites), -1)
        residue_of_site[self.site] = self.residue
        residue = residue_of_site[sites.site]
        member = np.flatnonzero(residue >= 0)
        row = np.full(len(member), -1)
        own = np.flatnonzero(sites.label[member])
        keys = conformer_keys(self.site, self.conformers.label[self.conformer])
        wanted = conformer_keys(sites.site[member[own]], sites.label[member[own]])
        found = keys.searchsorted(wanted).clip(max=len(keys) - 1)
        row[own] = np.where(keys[found] == wanted, found, -1)
        return sites.atom[member], residue[member], row

    def anchors(self, rows: NDArray) -> NDArray:
        """An atom that stands for each of these scored rows: its CA, if it has one."""
        slots = self.slots[rows]
        return np.where(slots[:, CA] >= 0, slots[:, CA], slots[:, N:].max(axis=1))

    def atoms_of(self, row: int) -> NDArray:
        """The atoms of one conformer, shared ones included."""
        atom, residue, own_row = self.members
        mine = np.flatnonzero(residue == self.residue[row])
        return atom[mine[(own_row[mine] == row) | (own_row[mine] < 0)]]

    def label_columns(self, rows: NDArray | slice = slice(None)) -> list[list]:
        """The fields of `Label`, as one list each."""
        conformer = self.conformer[rows]
        residues, entry = self.atoms.residues, self.entry[rows]
        altloc = self.conformers.label[conformer].astype(np.uint32).view("U1")
        place = residues.model, residues.segment, residues.chain, residues.number, residues.icode
        names = [name.decode(errors="replace") for name in residues.name[entry].tolist()]
        return [*(column[entry].tolist() for column in place), altloc.tolist(), names]

    def label(self, row: int) -> Label:
        kind = Label if self._needs_segments else _ChainLabel
        return kind(*(column[0] for column in self.label_columns(np.array([row]))))

    @cached_property
    def _needs_segments(self) -> bool:
        segment, chain = self.atoms.residues.segment[self.entry], self.atoms.residues.chain[self.entry]
        starts = run_starts(segment, chain)
        return len(set(zip(segment[starts], chain[starts], strict=True))) > len(set(chain[starts]))

    def links_hold(self, xyz: NDArray) -> bool:
        """Whether these coordinates have the same peptide bonds as those that the topology was resolved on."""
        links = link(replace(self.atoms, xyz=xyz), self.conformers)
        return np.array_equal(links.before, self.links.before) and np.array_equal(links.after, self.links.after)


def build_topology(atoms: Atoms) -> Topology:
    sites = find_sites(atoms)
    conformers, links = find_conformers(atoms, sites)
    templates = sites.templates
    template_index = sites.template_of[conformers.entry]
    named, standard, kind, mirrored, last_chi, methyls = np.array(
        [
            (t.named, t.kind >= 0 and not t.identity.note, t.kind, t.identity.mirrored, t.last_chi, t.methyls)
            for t in templates
        ],
        np.int8,
    ).T.take(template_index, axis=1)

    slots = conformers.slots.copy()
    has_n, has_ca, has_c = slots[:, N : C + 1].T >= 0
    bonded_before, bonded_after = links.before >= 0, links.after >= 0
    for slot, source, neighbour, bonded in (
        (CA_BEFORE, CA, links.before, bonded_before),
        (C_BEFORE, C, links.before, bonded_before),
        (N_AFTER, N, links.after, bonded_after),
    ):
        np.copyto(slots[:, slot], slots[:, source].take(neighbour), where=bonded)
    prepro = np.where(slots[:, N_AFTER] >= 0, bonded_after & (kind.take(links.after) == KINDS["PRO"]), np.nan)

    # A name that is not standard may also be a ligand's, and an unknown one counts only as part of a chain.
    rows = np.flatnonzero(standard | named & has_ca | has_n & has_ca & has_c & (bonded_before | bonded_after))
    walks = np.array([each.walk for each in templates]).T.take(template_index[rows], axis=1)
    return Topology(
        atoms,
        sites,
        conformers,
        links,
        conformer=rows,
        slots=slots[rows],
        walk=slots.take(walks + rows * SLOTS),
        template_index=template_index[rows],
        kind=kind[rows],
        hand=1 - 2 * mirrored[rows],
        last_chi=last_chi[rows],
        methyls=methyls[rows] > 0,
        prepro=prepro[rows].astype(np.float32),
    )
