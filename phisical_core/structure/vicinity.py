"""The whole residues about some atoms, symmetry mates included, with their bonds: what a close-up is drawn from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..geometry import squared_distances
from .atoms import coexist
from .contacts import Surroundings, overlap
from .elements import HYDROGEN, OXYGEN, is_metal
from .links import LINK_REACH, METAL, find_links
from .search import neighbours_of
from .topology import Topology

# Å. Nothing that is two bonds apart is nearer; the second is for a bond to S, P or Se.
_BOND_UNDER, _LONG_BOND_UNDER = 1.9, 2.15


@dataclass(frozen=True, eq=False)
class Vicinity:
    """Its own indices are places in `atoms`, which has every conformer."""

    _topology: Topology
    atoms: Surroundings

    @cached_property
    def residue(self) -> NDArray:
        """Equal for the atoms of one residue of one copy."""
        return self._topology.atom_site[self.atoms.atom] * (self.atoms.copy.max(initial=0) + 1) + self.atoms.copy

    @cached_property
    def bonds(self) -> NDArray:
        """The covalent ones, shape (bonds, 2)."""
        topology, atoms = self._topology, self.atoms
        limit = np.where(atoms.element > OXYGEN + 1, _LONG_BOND_UNDER, _BOND_UNDER)
        near = squared_distances(atoms.xyz, atoms.xyz) < np.maximum(limit[:, None], limit) ** 2
        one, other = np.nonzero(np.triu(near & self._coexist & (atoms.copy[:, None] == atoms.copy), 1))
        first, second = atoms.atom[one], atoms.atom[other]
        # Between amino acids, atoms that near may only overlap.
        bonded = (self.residue[one] == self.residue[other]) | ~(self._in_chain[one] | self._in_chain[other])
        bonded |= topology.is_peptide_bond(first, second) | topology.is_peptide_bond(second, first)
        unbonded = is_metal(atoms.element) | atoms.water
        links = [pair for *pair, kind in self._links if kind != METAL]
        pairs = np.column_stack([one, other])[bonded & ~unbonded[one] & ~unbonded[other]]
        return np.unique(np.sort(np.vstack([pairs, np.reshape(links, (-1, 2))]).astype(np.intp)), axis=0)

    def name(self, place: int) -> str:
        """Of an atom's residue."""
        return self._topology.residue_name(self.atoms.atom[place])

    def placed(self, xyz: NDArray) -> NDArray:
        """Where the atoms are, if their originals are at `xyz` (atoms, 3)."""
        return np.einsum("nij,nj->ni", self.atoms.operator[..., :3], xyz) + self.atoms.operator[..., 3]

    def clashes(self, xyz: NDArray, asked: NDArray) -> NDArray:
        """With the atoms at `xyz`: the clashes (n, 2) of those in a mask with any over three bonds away."""
        element, own = self.atoms.element, np.flatnonzero(asked)
        clashing = overlap(np.sqrt(squared_distances(xyz[own], xyz)), element[own, None], element) > 0
        pairs = np.vstack([self.bonds, np.reshape([link[:2] for link in self._links], (-1, 2))]).astype(np.intp)
        step = np.eye(len(xyz), dtype=np.float32)
        step[pairs[:, 0], pairs[:, 1]] = step[pairs[:, 1], pairs[:, 0]] = 1
        one, other = np.nonzero(clashing & self._coexist[own] & (step[own] @ step @ step == 0))
        return np.column_stack([own[one], other])[~asked[other] | (own[one] < other)]

    @cached_property
    def _coexist(self) -> NDArray:
        label = self._topology.atoms.altloc[self.atoms.atom]
        return coexist(label[:, None], label)

    @cached_property
    def _in_chain(self) -> NDArray:
        return self._topology.atom_site[self.atoms.atom] < len(self._topology.sites)

    @cached_property
    def _links(self) -> list:
        return find_links(self._topology, self.atoms.atom[self._in_chain], self.atoms)


def vicinity_of(topology: Topology, xyz: NDArray, atoms: NDArray, points: NDArray) -> Vicinity:
    """Heavy `atoms` of one contact group, and then each residue of its symmetry mates that comes near the `points`."""
    groups = topology.atom_contact_group[atoms[:1]].repeat(len(points))
    parts, operators = [(atoms, np.zeros(len(atoms), int))], np.eye(4)[None]
    if topology.given.has_symmetry and len(groups):
        near = neighbours_of(topology, xyz, points, LINK_REACH, groups)
        operators = near.operators
        for copy in np.unique(near.copy[near.copy > 0]).tolist():
            touched = np.zeros(len(topology.given.residues.model), bool)
            touched[topology.given.residue[near.atom[near.copy == copy]]] = True
            found = np.flatnonzero(touched[topology.given.residue])
            found = found[(topology.element[found] > HYDROGEN) & np.isfinite(xyz[found]).all(axis=1)]
            parts.append((found, np.full(len(found), copy)))
    atom, copies = map(np.concatenate, zip(*parts, strict=True))
    operator = operators[copies, :3]
    placed = (np.einsum("nij,nj->ni", operator[..., :3], xyz[atom]) + operator[..., 3]).astype(np.float32)
    columns = topology.element[atom], copies > 0, topology.is_water[atom], copies, operator
    return Vicinity(topology, Surroundings(atom, placed, *columns))
