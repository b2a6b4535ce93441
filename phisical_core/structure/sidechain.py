"""One conformer's side chain as a linkage: which atoms each chi turns, and where they go."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..aliases import ATOM_ALIASES
from ..chemistry import AMINO_ACIDS, CHI_PATHS, CHIRAL_BRANCHES, periods_of
from ..geometry import dihedral, distances, rotate, wrap
from .conformation import Conformation
from .elements import HYDROGEN
from .hydrogens import TO_HYDROGEN_UNDER, parents_of, remoteness


@dataclass(frozen=True, eq=False)
class SideChain:
    """All the atoms of a conformer; arrays run over them. Angles are as scored: mirrored for a D-amino acid."""

    amino_acid: str
    chirality: int
    chi: NDArray  # every chi as it is now, in degrees
    atoms: NDArray  # indices into the structure
    names: list[str]  # standard ones, where the file has an alias
    element: NDArray
    xyz: NDArray
    depth: NDArray  # 0 for the backbone, 1 for CB, and so on; a hydrogen has that of the atom it is on
    parent: NDArray  # the atom that a hydrogen is on; a heavy atom is its own

    @cached_property
    def heavy(self) -> NDArray:
        return self.element != HYDROGEN

    @cached_property
    def axes(self) -> list[tuple[int, int]]:
        """The bond of each chi."""
        return list(pairwise(self.names.index(name) for name in ("CA", "CB", *CHI_PATHS[self.amino_acid][:-1])))

    @cached_property
    def turned_by(self) -> NDArray:
        """Which atoms move with each chi, shape (chi, atoms)."""
        return np.array([(self.depth > self.depth[end]) | (self.parent == end) & ~self.heavy for _, end in self.axes])

    def turn(self, degrees: NDArray) -> NDArray:
        """Coordinates (n, atoms, 3) after adding each row of `degrees` (n, chi) to the torsions."""
        xyz = np.tile(self.xyz.astype(float), (len(degrees), 1, 1))
        for (start, end), turned, angle in zip(self.axes, self.turned_by, degrees.T, strict=True):
            xyz[:, turned] = rotate(xyz[:, turned], xyz[:, start], xyz[:, end], angle)
        return xyz

    def build(self, chi: NDArray) -> NDArray:
        """Coordinates (n, atoms, 3) with the torsions `chi` (n, chi), reached by the shortest turns."""
        return self.turn(self.chirality * wrap(chi - self.chi, np.array(periods_of(self.amino_acid)[3:])))

    def bonds(self) -> NDArray:
        """The pairs of heavy atoms that are bonded, from CA outwards: shape (bonds, 2)."""
        ends = ("CA", "N") if self.amino_acid == "PRO" else ("CA",)
        drawn = self.heavy & ((self.depth > 0) | np.isin(self.names, ends))
        adjacent = (np.abs(self.depth[:, None] - self.depth) <= 1) | (self.amino_acid == "PRO")
        bonded = (distances(self.xyz[:, None], self.xyz) < 2.05) & adjacent & drawn & drawn[:, None]
        return np.argwhere(np.triu(bonded, 1))

    def with_branch_mirrored(self) -> "SideChain":
        """Thr or Ile with the other chirality at CB: CG2 and the hydrogen change sides, and the chi stay."""
        names = ("CA", "CB", CHI_PATHS[self.amino_acid][0], CHIRAL_BRANCHES[self.amino_acid])
        alpha, beta, first, second = map(self.names.index, names)
        xyz = self.xyz.astype(float)
        for leader in (second, *np.flatnonzero((self.parent == beta) & ~self.heavy)):
            group = (self.parent == leader) | (np.arange(len(xyz)) == leader)
            angle = -2 * dihedral(xyz[[first, beta, alpha, leader]])
            xyz[group] = rotate(xyz[None, group], xyz[None, beta], xyz[None, alpha], angle[None])[0]
        return replace(self, xyz=xyz)


def side_chain(conformation: Conformation, row: int) -> SideChain:
    """For a row with all its chi atoms. It goes by names, as a spoilt side chain may touch itself."""
    topology = conformation.topology
    amino_acid = AMINO_ACIDS[topology.restype[row]]
    atoms = _with_shared_hydrogens(conformation, row)
    aliases = ATOM_ALIASES.get(amino_acid, {})
    names = [aliases.get(name, name) for name in topology.atoms.name[atoms].astype(str).tolist()]
    xyz, element = conformation.xyz[atoms], topology.element[atoms]
    depth, parent, light = remoteness(names), np.arange(len(atoms)), element == HYDROGEN
    if light.any():
        found = parents_of(topology.atoms, conformation.xyz, topology.atom_site, atoms[light], atoms[~light])
        parent[light] = parent[~light][found.clip(min=0)]
    chi = conformation.torsions.scored[3 : 3 + len(CHI_PATHS[amino_acid]), row].astype(float)
    return SideChain(amino_acid, int(topology.chirality[row]), chi, atoms, names, element, xyz, depth[parent], parent)


def _with_shared_hydrogens(conformation: Conformation, row: int) -> NDArray:
    """A conformer's atoms, and the other conformers' hydrogens on those that it shares: H and D, in a neutron model."""
    topology, xyz = conformation.topology, conformation.xyz
    own = topology.atoms_of(row)
    others = np.setdiff1d(topology.atoms_in(topology.site[row : row + 1]), own)
    others, shared = others[topology.element[others] == HYDROGEN], own[topology.atoms.altloc[own] == ""]
    bonded = (distances(xyz[others, None], xyz[shared]) < TO_HYDROGEN_UNDER).any(axis=1)
    return np.concatenate([own, others[bonded]])
