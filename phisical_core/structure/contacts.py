"""What surrounds a residue, symmetry mates included, and the one test of whether two heavy atoms clash."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from ..aliases import WATERS
from ..chemistry import CLASH_UNDER
from ..geometry import squared_distances
from .atoms import as_names
from .elements import HYDROGEN, NITROGEN, OXYGEN, SELENIUM, SULFUR, is_metal
from .neighbours import within
from .topology import Topology

_COORDINATION = 1.5  # Å: a metal's ligands come this near
# Strain is counted from this much further out than a clash, where the atoms begin to touch.
_SOFTNESS = 0.5  # Å
_REACH = 12.0  # Å from CA: the longest side chain, and a contact
# A copy with more atoms than this on top of the model's own is no real mate: the model has left its cell's frame.
_MOST_BURIED, _BURIED_UNDER = 8, 2.0


def _clash_distances() -> NDArray:
    elements = np.arange(256)
    polar, metal = np.isin(elements, (NITROGEN, OXYGEN)).astype(int), is_metal(elements)
    table = np.take(CLASH_UNDER, polar[:, None] + polar).astype(np.float32)
    ligand = np.isin(elements, (NITROGEN, OXYGEN, SULFUR, SELENIUM))
    table[metal] = np.where(ligand, _COORDINATION, min(CLASH_UNDER))
    return np.minimum(table, table.T)


_CLASH_DISTANCES = _clash_distances()


def overlap(apart: NDArray, first: NDArray, second: NDArray) -> NDArray:
    """By how many Å two heavy atoms are too near each other: they clash where this is positive.

    `apart` is their distance, and `first` and `second` are their atomic numbers. The three broadcast.
    """
    return _CLASH_DISTANCES[first, second] - apart


@dataclass(frozen=True, eq=False)
class Surroundings:
    """The heavy atoms near a row, its own included. Index it with a mask to keep some."""

    atom: NDArray  # index into the structure; for a symmetry mate, that of the original
    xyz: NDArray
    element: NDArray
    mate: NDArray  # it belongs to a symmetry mate
    own: NDArray  # it belongs to the row's own residue
    water: NDArray

    def __getitem__(self, keep: NDArray) -> "Surroundings":
        return Surroundings(*(getattr(self, column.name)[keep] for column in fields(self)))

    def clashes(self, poses: NDArray, element: NDArray) -> tuple[NDArray, NDArray]:
        """For heavy atoms in n poses (n, atoms, 3): each pose's clashes, and its strain, the squared overlaps in Å²."""
        depth = overlap(np.sqrt(squared_distances(poses, self.xyz)), element[:, None], self.element)
        touch = np.maximum(depth + _SOFTNESS, 0)
        return (depth > 0).sum(axis=(1, 2)), np.einsum("nij,nij->n", touch, touch)


def surroundings(topology: Topology, xyz: NDArray, row: int, reach: float = _REACH, mates: bool = True) -> Surroundings:
    """What lies within `reach` Å of a row's CA, in the same contact group and conformer. `xyz` is (atoms, 3)."""
    atoms, label = topology.atoms, topology.label(row)
    centre = xyz[topology.anchors(np.array([row]))[0]]
    member, residue, _ = topology.members
    own = member[residue == topology.residue[row]]
    other_conformers = np.setdiff1d(own, topology.atoms_of(row))

    def counts(near: NDArray) -> NDArray:
        keep = (topology.atom_contact_group[near] == topology.contact_group[row]) & (topology.element[near] > HYDROGEN)
        keep &= ~np.isin(near, other_conformers)
        return keep & np.isin(atoms.altloc[near], ("", label.altloc)) if label.altloc else keep

    near = within(xyz, centre, reach)
    near = near[counts(near)]
    copies = [(near, xyz[near])]
    for index, points in atoms.crystal.mates(xyz, centre, reach) if mates and atoms.crystal else ():
        keep = counts(index)
        buried = (squared_distances(points[keep], xyz[near]) < _BURIED_UNDER**2).any(axis=1)
        # On a symmetry axis, a ligand or a water is its own mate.
        if np.count_nonzero(buried & np.isin(index[keep], member)) <= _MOST_BURIED:
            copies.append((index[keep], points[keep]))

    index, points = (np.concatenate(column) for column in zip(*copies, strict=True))
    mate = np.arange(len(index)) >= len(near)
    water = np.isin(atoms.residues.name[atoms.residue[index]], as_names(list(WATERS)))
    return Surroundings(
        index, points.astype(np.float32), topology.element[index], mate, np.isin(index, own) & ~mate, water
    )
