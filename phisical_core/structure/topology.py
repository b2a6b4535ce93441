"""The topology: one row per amino-acid conformer, with the atoms of each of its torsions. It is resolved once."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..aliases import WATERS
from ..chemistry import RESTYPES
from .arrays import code_points, run_starts
from .atoms import Atoms, ChainLabel, Label, ResidueKey, as_names
from .conformers import Conformers, Links, find_conformers, link
from .elements import CARBON, NITROGEN, elements_of, is_metal
from .neighbours import find_contact_groups
from .sites import Sites, find_sites
from .slotting import may_form_amide
from .templates import C_BEFORE, CA, CA_BEFORE, HEAVY, N_AFTER, SLOTS, C, N, Template


@dataclass(frozen=True, eq=False)
class Topology:
    """Arrays run over the rows. Atom indices are -1 where an atom is missing."""

    given: Atoms  # as the source has them
    sites: Sites
    conformers: Conformers
    links: Links
    conformer: NDArray  # index into `conformers`
    slots: NDArray  # (rows, SLOTS) atom indices, the neighbours' included
    torsion_path: NDArray  # (PATH_LENGTH, rows) atom indices
    template_index: NDArray  # index into `sites.templates`
    restype: NDArray  # index into `AMINO_ACIDS`, or `NO_RESTYPE`
    chirality: NDArray  # −1 for a D-amino acid, whose angles are negated to be scored; else 1
    branch: NDArray  # its template's
    branch_term: NDArray
    prepro: NDArray  # 1, 0, or NaN where no residue follows

    def __len__(self) -> int:
        return len(self.conformer)

    def template(self, row: int) -> Template:
        return self.sites.templates[self.template_index[row]]

    @cached_property
    def atoms(self) -> Atoms:
        """Those given, with a label on each alternate location that lacked one."""
        if not len(self.sites.untangled):
            return self.given
        altloc = code_points(self.given.altloc).copy()
        altloc[self.sites.atom] = self.sites.label
        return replace(self.given, altloc=altloc.view("U1"))

    @cached_property
    def element(self) -> NDArray:
        """The atomic number of each atom of the structure."""
        return elements_of(self.given)

    @property
    def heavy(self) -> NDArray:
        """Each row's heavy atoms in the order of `heavy_atoms_of`, shape (rows, 14). A modified residue's end at CB."""
        return self.slots[:, HEAVY]

    @cached_property
    def previous(self) -> NDArray:
        """The row that is bonded to each row's N, or -1."""
        return self._row_of_conformer[self.links.before[self.conformer]]

    @cached_property
    def following(self) -> NDArray:
        """The row that is bonded to each row's C, or -1."""
        return self._row_of_conformer[self.links.after[self.conformer]]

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
    def molecule(self) -> NDArray:
        """Equal within one copy of a model's segment's chain."""
        return self.conformers.molecule[self.conformer]

    @cached_property
    def contact_group(self) -> NDArray:
        """Equal for rows that can touch each other: the model, unless molecules are superposed within one."""
        return self._contact_groups_at(self.given.xyz)[self.residue]

    @cached_property
    def atom_contact_group(self) -> NDArray:
        """Each atom's contact group. A ligand or a water goes with the amino acid before it in the source."""
        model = self.given.residues.model.take(self.given.residue)
        if np.array_equal(self.contact_group, self.model):
            return model
        atom, residue, _ = self.members
        before = (atom.searchsorted(np.arange(len(model)), side="right") - 1).clip(0)
        row = self.first_rows[residue[before]]
        return np.where(self.model[row] == model, self.contact_group[row], model)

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
        row[own] = self._row_of_conformer[self.conformers.find(sites.site[member[own]], sites.label[member[own]])]
        return sites.atom[member], residue[member], row

    @cached_property
    def atom_site(self) -> NDArray:
        """Equal for the atoms of one residue: its site, or for one that is in no chain a number beyond the sites'."""
        site = self.given.residue + len(self.sites)
        site[self.sites.atom] = self.sites.site
        return site

    @cached_property
    def atom_row(self) -> NDArray:
        """The row that each atom belongs to alone; -1 for one that conformers share, or that is in no amino acid."""
        atom, _, row = self.members
        rows = np.full(len(self.given), -1)
        rows[atom] = row
        return rows

    @cached_property
    def has_metal(self) -> bool:
        return bool(is_metal(self.element).any())

    @cached_property
    def is_water(self) -> NDArray:
        """For each atom."""
        return np.isin(self.given.residues.name, as_names(list(WATERS))).take(self.given.residue)

    @cached_property
    def unlabelled(self) -> NDArray:
        """The rows that have atoms of their own which the source gives no alternate location."""
        rows = np.zeros(len(self), bool)
        if len(self.sites.untangled):
            atom, _, row = self.members
            rows[row[(row >= 0) & (self.given.altloc[atom] == "")]] = True
        return rows

    def anchors(self, rows: NDArray) -> NDArray:
        """An atom that stands for each of these rows: its CA, if it has one."""
        return self._anchors[rows]

    def atoms_of(self, row: int) -> NDArray:
        """The atoms of one conformer, shared ones included."""
        atoms = self.atoms_in(self.site[row : row + 1])
        return atoms[(self.atom_row[atoms] == row) | (self.atom_row[atoms] < 0)]

    def atoms_in(self, sites: NDArray) -> NDArray:
        """The atoms, rising, that have one of these values of `atom_site`. Its time does not grow with the model."""
        order, starts = self._atoms_by_site
        runs = [order[starts[site] : starts[site + 1]] for site in set(sites.tolist())]
        return np.sort(np.concatenate([order[:0], *runs]))

    def is_peptide_bond(self, nitrogen: NDArray, carbon: NDArray) -> NDArray:
        """For pairs of atoms: whether they are the N of a row and the C of the row before it."""
        keys, wanted = self._peptide_bonds, nitrogen.astype(np.int64) * len(self.given) + carbon
        return keys[keys.searchsorted(wanted)] == wanted

    def places_in_heavy(self, atoms: NDArray) -> tuple[NDArray, NDArray]:
        """The rows and columns of `heavy` that hold these atoms, whose indices rise."""
        if not len(atoms):
            return atoms, atoms
        lowest, highest = self._heavy_spans
        rows = np.flatnonzero((lowest <= atoms[-1]) & (highest >= atoms[0]))
        heavy = self.heavy[rows]
        place, slot = np.nonzero(atoms.take(atoms.searchsorted(heavy), mode="clip") == heavy)
        return rows[place], slot

    def least_conformers(self, values: NDArray) -> NDArray:
        """For each residue, the row with the least of these values, which run over the rows.

        Of those that agree to three decimals it is the first, so that rounding errors do not choose among equals.
        """
        if len(self.first_rows) == len(self):
            return self.first_rows
        return np.lexsort((np.floor(1000 * values), self.residue))[self.first_rows]

    def within_reach(self, chosen: NDArray, reach: int) -> NDArray:
        """A mask over the rows, widened by `reach` residues either way along the chain."""
        for _ in range(reach):
            padded = np.append(chosen, False)  # for index -1
            chosen = chosen | padded[self.previous] | padded[self.following]
        return chosen

    def label_columns(self, rows: NDArray | slice = slice(None)) -> list[list]:
        """The fields of `Label`, as one list each."""
        residues, entry = self.given.residues, self.entry[rows]
        place = residues.model, residues.segment, residues.chain, residues.number, residues.icode
        names = [name.decode(errors="replace") for name in residues.name[entry].tolist()]
        return [*(column[entry].tolist() for column in place), self.altloc[rows].tolist(), names]

    def labels(self, rows: NDArray) -> list[Label]:
        return list(map(Label if self._needs_segments else ChainLabel, *self.label_columns(rows)))

    def label(self, row: int) -> Label:
        return self.labels(np.array([row]))[0]

    def residue_name(self, atom: int, mate: bool = False) -> str:
        """Of an atom's residue, which may be a ligand or a water, such as "HOH A 301"."""
        residues, entry = self.given.residues, self.given.residue[atom]
        name, number = residues.name[entry].decode(errors="replace"), f"{residues.number[entry]}{residues.icode[entry]}"
        return " ".join(filter(None, (name, residues.chain[entry], number))) + " of a symmetry mate" * bool(mate)

    def keys(self, rows: NDArray | slice = slice(None)) -> list[ResidueKey]:
        residues, entry = self.given.residues, self.entry[rows]
        return list(map(ResidueKey, *(getattr(residues, name)[entry].tolist() for name in ResidueKey._fields)))

    def holds_for(self, xyz: NDArray, moved: NDArray) -> bool:
        """Whether resolving it anew on `xyz` would give the same, if it held before the atoms in a mask moved."""
        sites, backbone = self.sites, self.conformers.slots[:, N : C + 1]
        shifted = np.append(moved, False).take(backbone)
        may_regroup, foreign_moved = moved[sites.untangled].any(), moved[sites.foreign].any()
        if not may_regroup and (foreign_moved or (len(sites.foreign) and shifted.any())):
            # An end may have come to a ligand, or have left a residue that only this bond made part of the chain.
            ends = backbone >= 0 if foreign_moved else shifted
            nitrogens, carbons = backbone[ends[:, 0], 0], backbone[ends[:, 2], 2]
            may_regroup = self._has_foreign_sites or may_form_amide(
                self.given, xyz, self._foreign, (nitrogens, carbons)
            )
        if may_regroup and not find_sites(replace(self.given, xyz=xyz)).equals(sites):
            return False
        if not shifted.any():
            return True
        same_groups = np.array_equal(self._contact_groups_at(xyz), self.contact_group[self.first_rows])
        return same_groups and link(self.conformers, xyz).equals(self.links)

    def _contact_groups_at(self, xyz: NDArray) -> NDArray:
        """The contact group of each residue."""
        rows = self.first_rows
        if self._has_lone_molecules:
            return self.model[rows]
        alpha = self.slots[rows, CA]
        alphas = np.where(alpha[:, None] >= 0, xyz.take(alpha, axis=0), np.nan)
        return find_contact_groups(alphas, self.molecule[rows], self.model[rows])

    @cached_property
    def _atoms_by_site(self) -> tuple[NDArray, NDArray]:
        """The atoms in the order of `atom_site`, and where each site starts in that."""
        return np.argsort(self.atom_site, kind="stable"), np.append(0, np.bincount(self.atom_site).cumsum())

    @cached_property
    def _heavy_spans(self) -> tuple[NDArray, NDArray]:
        """The lowest and the highest index of each row's heavy atoms, which spare an edit a pass over them all."""
        heavy = self.heavy.T.copy()
        return np.where(heavy < 0, len(self.given), heavy).min(axis=0), heavy.max(axis=0)

    @cached_property
    def _peptide_bonds(self) -> NDArray:
        """Rising keys of N and C, and last one that is beyond them all."""
        slots, count = self.slots.astype(np.int64), len(self.given)
        before, after = slots[self.previous >= 0], slots[self.following >= 0]
        keys = before[:, N] * count + before[:, C_BEFORE], after[:, N_AFTER] * count + after[:, C], [count**2]
        return np.sort(np.concatenate(keys))

    @cached_property
    def _anchors(self) -> NDArray:
        anchors = self.slots[:, CA].copy()
        anchors[anchors < 0] = self.slots[anchors < 0, N:].max(axis=1)
        return anchors

    @cached_property
    def _has_lone_molecules(self) -> bool:
        """Whether each model has just one, so that none can lie on another."""
        return len(np.unique(self.molecule)) == len(np.unique(self.model))

    @cached_property
    def _foreign(self) -> tuple[NDArray, NDArray]:
        """The nitrogens and the carbons that were searched for bonds into a chain."""
        element = elements_of(self.given, self.sites.foreign)
        return self.sites.foreign[element == NITROGEN], self.sites.foreign[element == CARBON]

    @cached_property
    def _has_foreign_sites(self) -> bool:
        return bool(np.isin(self.sites.foreign, self.sites.atom).any())

    @cached_property
    def _row_of_conformer(self) -> NDArray:
        """-1 for one that has no row, and in a last place for index -1."""
        rows = np.full(len(self.conformers.site) + 1, -1)
        rows[self.conformer] = np.arange(len(self))
        return rows

    @cached_property
    def altloc(self) -> NDArray:
        """Each row's label. A conformer without one stays without, where its siblings' labels tell it apart."""
        label = self.conformers.label[self.conformer].astype(np.uint32)
        label[self.unlabelled & (np.bincount(self.residue, self.unlabelled)[self.residue] == 1)] = 0
        return label.view("U1")

    @cached_property
    def _needs_segments(self) -> bool:
        segment, chain = self.given.residues.segment[self.entry], self.given.residues.chain[self.entry]
        starts = run_starts(segment, chain)
        return len(set(zip(segment[starts], chain[starts], strict=True))) > len(set(chain[starts]))


def build_topology(atoms: Atoms) -> Topology:
    """Resolve which atoms make each residue and torsion. The topology has no rows if there is no amino acid."""
    sites = find_sites(atoms)
    conformers, links = find_conformers(sites, atoms.residue, atoms.residues.model, atoms.xyz)
    template_index = sites.template_of[conformers.entry]
    named, standard, restype, mirrored, branch, branch_term = np.array(
        [(t.named, t.standard, t.restype, t.identity.mirrored, t.branch, t.branch_term) for t in sites.templates],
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
    prepro = np.where(slots[:, N_AFTER] >= 0, bonded_after & (restype.take(links.after) == RESTYPES["PRO"]), np.nan)

    # A name that is not standard may also be a ligand's, and an unknown one counts only as part of a chain, not a cap.
    bonded = bonded_before | bonded_after
    has_backbone = has_n & has_ca & has_c
    in_chain = (bonded_before & bonded_after) | (bonded & (named | has_backbone))
    rows = np.flatnonzero(standard | (named & has_ca) | in_chain)
    paths = np.array([each.torsion_path for each in sites.templates]).T.take(template_index[rows], axis=1)
    return Topology(
        atoms,
        sites,
        conformers,
        links,
        conformer=rows,
        slots=slots[rows],
        torsion_path=slots.take(paths + rows * SLOTS),
        template_index=template_index[rows],
        restype=restype[rows],
        chirality=1 - 2 * mirrored[rows],
        branch=branch[rows],
        branch_term=branch_term[rows],
        prepro=prepro[rows].astype(np.float32),
    )
