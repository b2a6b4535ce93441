"""The heavy atoms that take part in one refinement: those that may move, then those that hold and hem them in."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..chemistry import RESTYPES
from ..geometry import RigidMotion, distances, squared_distances
from ..structure import (
    HYDROGEN,
    METAL,
    OXT,
    SULFUR,
    C,
    Conformation,
    Surroundings,
    Topology,
    coexist,
    find_links,
    is_metal,
    motions_near,
    surroundings,
)
from .targets import targets, template_atoms

# Å around every place that a free atom starts from: a contact, and room for the atom to move.
_MARGIN = 5.5
_BONDED_UNDER, _SULFUR_EXTRA = 1.8, 0.35  # Å, for atoms that no template knows


@dataclass(frozen=True, eq=False)
class Region:
    """Indices count within `atoms`, of which the first `free` may move."""

    conformation: Conformation
    atoms: Surroundings
    free: int
    rows: NDArray  # those with a torsion or a bond that a free atom is in

    @property
    def built(self) -> NDArray:
        """Where the conformation has the atoms."""
        return self.atoms.xyz

    @property
    def topology(self) -> Topology:
        return self.conformation.topology

    @property
    def moving(self) -> NDArray:
        """The free atoms, as indices into the structure."""
        return self.atoms.atom[: self.free]

    def index(self, atoms: NDArray) -> NDArray:
        """Where these atoms of the structure are in the region; -1 for one that is not, or that is -1."""
        return self._index[atoms]

    def placed(self, atoms: NDArray, poses: NDArray) -> NDArray:
        """The free atoms (n, free, 3) as built, but for some `atoms` of the structure, which have these poses."""
        xyz, index = np.tile(self.built[: self.free], (len(poses), 1, 1)), self.index(atoms)
        free = (index >= 0) & (index < self.free)
        xyz[:, index[free]] = poses[:, free]
        return xyz

    def completed(self, free: NDArray) -> NDArray:
        """All atoms (n, atoms, 3), given the free ones. Their symmetry mates go with them."""
        xyz = np.empty((len(free), *self.built.shape), np.float32)
        xyz[:, : self.free], xyz[:, self.free :] = free, self.built[self.free :]
        if len(images := self.images):
            operator, originals = self.atoms.operator[images], free[:, self.index(self.atoms.atom[images])]
            xyz[:, images] = np.einsum("aij,naj->nai", operator[..., :3], originals) + operator[..., 3]
        return xyz

    def with_images(self, motions: RigidMotion, copy: NDArray, free: NDArray, instead: NDArray) -> "Region":
        """With some `free` atoms as mates, each by the motion of its `copy`, `instead` of the atoms in a mask."""
        (rotation, shift), atoms = motions.some(copy), self.atoms
        images = replace(
            atoms[free],
            xyz=(np.einsum("ni,nij->nj", atoms.xyz[free], rotation) + shift).astype(np.float32),
            mate=np.ones(len(free), bool),
            copy=atoms.copy.max() + 1 + copy,
            operator=np.concatenate([rotation.swapaxes(1, 2), shift[..., None]], axis=2),
        )
        return replace(self, atoms=atoms[~instead] + images)

    @cached_property
    def images(self) -> NDArray:
        """The symmetry mates of free atoms."""
        index = self.index(self.atoms.atom)
        return np.flatnonzero(self.atoms.mate & (index >= 0) & (index < self.free))

    @cached_property
    def templates(self) -> NDArray:
        """The atom at each place of each of `rows`, or -1."""
        return self.index(template_atoms(self.topology, self.rows))

    @cached_property
    def coexist(self) -> NDArray:
        """(atoms, atoms): false for two that belong to different conformers."""
        label = self.topology.atoms.altloc[self.atoms.atom]
        return coexist(label[:, None], label)

    @cached_property
    def links(self) -> NDArray:
        """The free atoms' bonds to other residues as built, but for peptide bonds: (n, 3), both ends and if metal."""
        found = find_links(self.topology, self.moving, self.atoms)
        return np.array([(own, partner, kind == METAL) for own, partner, kind in found], int).reshape(-1, 3)

    @cached_property
    def bonded(self) -> NDArray:
        """(atoms, atoms). The templates decide, however badly a residue was built; elsewhere the distances do."""
        atoms, count = self.atoms, len(self.built)
        site = self.topology.atom_site[atoms.atom] + (atoms.copy << 32)
        extra = _SULFUR_EXTRA * (atoms.element >= SULFUR - 1)
        limit = _BONDED_UNDER + np.maximum(extra, extra[:, None])
        bonded = np.zeros((count + 1, count + 1), bool)  # the last is for index -1
        bonded[:-1, :-1] = (squared_distances(self.built, self.built) < limit**2) & (site == site[:, None])
        bonded[:-1, :-1] &= self.coexist & ~is_metal(atoms.element) & ~is_metal(atoms.element)[:, None]
        first, second = self.templates[:, :, None], self.templates[:, None]
        bonded[first, second] = targets().bonded[self.topology.restype[self.rows]]
        carbon, oxygen = self.index(self.topology.slots[self.rows][:, [C, OXT]]).T
        bonded[carbon, oxygen] = bonded[oxygen, carbon] = True
        own, partner, _ = self.links.T
        bonded[own, partner] = bonded[partner, own] = True
        np.fill_diagonal(bonded, False)
        return bonded[:-1, :-1]

    @cached_property
    def separation(self) -> NDArray:
        """(free, atoms): how many bonds apart they are, up to 4, which stands for any more."""
        reached = np.eye(self.free, len(self.built), dtype=bool)
        separation = np.int8(4) - reached
        for _ in range(3):
            ends = np.flatnonzero(reached.any(axis=0))  # few of the region's atoms are so near in bonds
            reached |= reached[:, ends].astype(np.float32) @ self.bonded[ends].astype(np.float32) > 0
            separation -= reached
        return np.where(self.coexist[: self.free], separation, 4)

    @cached_property
    def touching(self) -> NDArray:
        """(free, atoms): the pairs that can clash, being over three bonds apart and there at once."""
        return (self.separation > 3) & self.coexist[: self.free]

    @cached_property
    def in_side_chain(self) -> NDArray:
        """A mask of the atoms beyond CB of an amino acid whose side chain can turn."""
        topology, atom = self.topology, self.atoms.atom
        row = row_of_atoms(topology, atom)
        known = (topology.heavy[row, 5:] == atom[:, None]).any(axis=1)
        return known & (row >= 0) & (topology.restype[row] != RESTYPES["PRO"])

    @cached_property
    def _index(self) -> NDArray:
        index, own = np.full(len(self.conformation.xyz) + 1, -1, np.int32), np.flatnonzero(~self.atoms.mate)
        index[self.atoms.atom[own]] = own
        return index


def row_of_atoms(topology: Topology, atoms: NDArray) -> NDArray:
    """The row of each atom: its own conformer, or its residue's first. -1 outside the amino acids."""
    site, own = topology.atom_site[atoms], topology.atom_row[atoms]
    first = topology.site.searchsorted(site).clip(max=len(topology) - 1)
    return np.where(topology.site[first] != site, -1, np.where(own >= 0, own, first))


def conformers_of(topology: Topology, rows: NDArray) -> NDArray:
    """All the rows of the residues of these rows. -1 is passed over."""
    sites = np.unique(topology.site[rows[rows >= 0]])
    return np.concatenate([*map(np.arange, topology.site.searchsorted(sites), topology.site.searchsorted(sites + 1))])


def heavy_atoms_in(conformation: Conformation, rows: NDArray) -> NDArray:
    """Those of the residues of these rows, in all their conformers."""
    topology = conformation.topology
    atoms = topology.atoms_in(topology.site[rows])
    return atoms[(topology.element[atoms] > HYDROGEN) & np.isfinite(conformation.xyz[atoms]).all(axis=1)]


def region_of(conformation: Conformation, row: int, free: NDArray, places: NDArray) -> Region:
    """Around the `free` atoms, which are in a `row`'s contact group, and the `places` (n, 3) they may start at."""
    topology, xyz = conformation.topology, conformation.xyz
    loose = conformers_of(topology, row_of_atoms(topology, free))
    rows = conformers_of(topology, np.concatenate([loose, topology.previous[loose], topology.following[loose]]))
    chain = np.setdiff1d(np.concatenate([topology.slots[rows].ravel(), free]), [-1])
    chain = np.concatenate([free, np.setdiff1d(chain[np.isfinite(xyz[chain]).all(axis=1)], free)])

    places = np.concatenate([xyz[free], places])
    centre = (places.min(axis=0) + places.max(axis=0)) / 2
    radius = float(distances(places, centre).max())
    around = surroundings(topology, xyz, row, radius + _MARGIN, centre)
    near = squared_distances(places, around.xyz).min(axis=0) < _MARGIN**2
    around = around[near & (around.mate | ~np.isin(around.atom, chain))]
    no, identity = np.zeros(len(chain), bool), np.broadcast_to(np.eye(3, 4), (len(chain), 3, 4))
    columns = chain, xyz[chain], topology.element[chain], no, topology.is_water[chain], no.astype(int), identity
    region = Region(conformation, Surroundings(*columns) + around, len(free), rows)

    # Near an axis a side chain can swing into its own image, though that is far off as they are built.
    motions = motions_near(topology, xyz, free[0], centre, 2 * radius + _MARGIN)
    if not len(met := meeting(motions, region, places)):
        return region
    dry = ~topology.is_water[free]
    copy, own = np.nonzero(np.tile(dry, (len(met), 1)))
    return region.with_images(motions.some(met), copy, own, region.atoms.mate & np.isin(region.atoms.atom, free[dry]))


def meeting(motions: RigidMotion, region: Region, places: NDArray) -> NDArray:
    """Which of several motions bring the free atoms within reach of themselves, as built or at some `places`."""
    places = np.vstack([region.built[: region.free], places])
    centre = places.mean(axis=0, keepdims=True)
    apart = distances(motions.apply(centre)[:, 0], centre)
    near = np.flatnonzero(apart < 2 * distances(places, centre).max() + _MARGIN)
    return near[squared_distances(motions.some(near).apply(places), places).min(axis=(1, 2)) < _MARGIN**2]
