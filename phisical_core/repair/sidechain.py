"""One conformer's side chain as a linkage: which atoms each chi turns, and where they go."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..aliases import ATOM_ALIASES
from ..chemistry import CHI_PATHS
from ..structure import distances, is_hydrogen
from ..verdicts import Assessment, rotatable_terms

# The letter in an atom's name that says how many bonds it is from CA, which is at depth 0.
_REMOTENESS = "BGDEZH"
_TO_HYDROGEN = 1.4  # Å, at most


@dataclass(frozen=True, eq=False)
class SideChain:
    """All the atoms of a conformer; arrays run over them."""

    amino_acid: str
    atoms: NDArray  # indices into the structure
    names: list[str]  # standard ones, where the file has an alias
    xyz: NDArray
    depth: NDArray  # 0 for the backbone, 1 for CB, and so on; a hydrogen has that of the atom it is on
    heavy: NDArray
    axes: list[tuple[int, int]]  # the bond of each rotatable chi
    turned_by: NDArray  # (rotatable chi, atoms)

    def turn(self, degrees: NDArray) -> NDArray:
        """Coordinates (n, atoms, 3) after adding each row of `degrees` (n, rotatable chi) to the torsions."""
        xyz = np.tile(self.xyz.astype(float), (len(degrees), 1, 1))
        for (start, end), turned, angle in zip(self.axes, self.turned_by, np.radians(degrees).T, strict=True):
            pivot = xyz[:, end, None]
            axis = pivot - xyz[:, start, None]
            axis /= np.linalg.norm(axis, axis=2, keepdims=True)
            arm = xyz[:, turned] - pivot
            along = axis * (arm * axis).sum(axis=2, keepdims=True)
            cos, sin = np.cos(angle)[:, None, None], np.sin(angle)[:, None, None]
            xyz[:, turned] = pivot + along + (arm - along) * cos + np.cross(axis, arm) * sin
        return xyz

    def bonds(self) -> NDArray:
        """The pairs of heavy atoms that are bonded, from CA outwards: shape (bonds, 2)."""
        drawn = self.heavy & ((self.depth > 0) | (np.array(self.names) == "CA"))
        adjacent = np.abs(self.depth[:, None] - self.depth) <= 1
        bonded = (distances(self.xyz[:, None], self.xyz) < 2.05) & adjacent & drawn & drawn[:, None]
        return np.argwhere(np.triu(bonded, 1))


def side_chain(result: Assessment, row: int) -> SideChain:
    """For a row with all its chi atoms. It goes by names, as a spoilt side chain may touch itself."""
    amino_acid = result.subjects([row]).model.residue
    atoms = _with_shared_hydrogens(result, row)
    aliases = ATOM_ALIASES.get(amino_acid, {})
    names = [aliases.get(name, name) for name in result.topology.atoms.name[atoms].astype(str).tolist()]
    xyz = result.xyz[atoms]
    heavy = ~is_hydrogen(result.topology.atoms.name[atoms])
    depth = np.array([1 + _REMOTENESS.find(name.lstrip("123")[1:2] or "A") for name in names])

    # A hydrogen is on the nearest heavy atom, for preference one with the same letter.
    apart = distances(xyz[:, None], xyz) + 0.5 * (depth[:, None] != depth)
    parent = np.where(heavy, np.arange(len(atoms)), np.where(heavy, apart, np.inf).argmin(axis=1))
    depth = depth[parent]

    path = [names.index(name) for name in ("CA", "CB", *CHI_PATHS[amino_acid])]
    axes = [(path[chi], path[chi + 1]) for chi in range(len(rotatable_terms(amino_acid)))]
    turned_by = np.array([(depth > depth[end]) | (parent == end) & ~heavy for _, end in axes])
    return SideChain(amino_acid, atoms, names, xyz, depth, heavy, axes, turned_by)


def _with_shared_hydrogens(result: Assessment, row: int) -> NDArray:
    """A conformer's atoms, and the other conformers' hydrogens on those that it shares: H and D, in a neutron model."""
    topology, atoms = result.topology, result.topology.atoms
    own = topology.atoms_of(row)
    member, residue, _ = topology.members
    others = np.setdiff1d(member[residue == topology.residue[row]], own)
    others, shared = others[is_hydrogen(atoms.name[others])], own[atoms.altloc[own] == ""]
    bonded = (distances(result.xyz[others, None], result.xyz[shared]) < _TO_HYDROGEN).any(axis=1)
    return np.concatenate([own, others[bonded]])
