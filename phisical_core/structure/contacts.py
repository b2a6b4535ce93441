"""What surrounds a residue, symmetry mates included, and the one test of whether two heavy atoms clash."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..chemistry import CLASH_UNDER
from ..geometry import squared_distances
from .conformers import COINCIDENT_UNDER
from .elements import NITROGEN, OXYGEN, is_donor, is_metal
from .search import Neighbours, neighbours_of
from .topology import Topology

_COORDINATION = 1.5  # Å: a metal's ligands come this near
# The same for Na, K, Ca, Rb, Sr, Cs, Ba and the lanthanides, by atomic number: 0.4 Å short of a usual bond to oxygen.
_TO_LARGE_ION = {11: 2.0, 19: 2.4, 20: 2.0, 37: 2.55, 38: 2.2, 55: 2.7, 56: 2.4} | dict.fromkeys(range(57, 72), 2.0)
# Strain is counted from this much further out than a clash, where the atoms begin to touch.
_SOFTNESS = 0.5  # Å
_REACH = 12.0  # Å from CA: the longest side chain, and a contact


def _clash_distances() -> NDArray:
    elements = np.arange(256)
    polar, metal = np.isin(elements, (NITROGEN, OXYGEN)).astype(int), is_metal(elements)
    table = np.take(CLASH_UNDER, polar[:, None] + polar).astype(np.float32)
    nearest = np.array([[_TO_LARGE_ION.get(each, _COORDINATION)] for each in elements[metal].tolist()])
    table[metal] = np.where(is_donor(elements), nearest, nearest.clip(min=min(CLASH_UNDER)))
    return np.minimum(table, table.T)


_CLASH_DISTANCES = _clash_distances()


def overlap(apart: NDArray, first: NDArray, second: NDArray) -> NDArray:
    """By how many Å two heavy atoms are too near each other: they clash where this is positive.

    `apart` is their distance, and `first` and `second` are their atomic numbers. The three broadcast.
    """
    return _CLASH_DISTANCES[first, second] - apart


@dataclass(frozen=True, eq=False)
class Surroundings:
    """The heavy atoms near a row, its own included: the model's in its order, then the mates'. It takes a mask."""

    atom: NDArray  # index into the structure; for a symmetry mate, that of the original
    xyz: NDArray
    element: NDArray
    mate: NDArray  # it belongs to a symmetry mate
    own: NDArray  # it belongs to the row's own residue
    water: NDArray
    copy: NDArray  # 0 in the model, and another number in each mate
    operator: NDArray  # (atoms, 3, 4): `xyz` is this times the original's (x, y, z, 1)

    def __getitem__(self, keep: NDArray) -> "Surroundings":
        return Surroundings(*(getattr(self, column.name)[keep] for column in fields(self)))

    def clashes(self, poses: NDArray, element: NDArray) -> tuple[NDArray, NDArray]:
        """For heavy atoms in n poses (n, atoms, 3): each pose's clashes, and its strain, the squared overlaps in Å²."""
        depth = overlap(np.sqrt(squared_distances(poses, self.xyz)), element[:, None], self.element)
        touch = np.maximum(depth + _SOFTNESS, 0)
        return (depth > 0).sum(axis=(1, 2)), np.einsum("nij,nij->n", touch, touch)


def surroundings(
    topology: Topology, xyz: NDArray, row: int, reach: float = _REACH, centre: ArrayLike | None = None
) -> Surroundings:
    """What lies within `reach` Å of a row's CA, or of any `centre`, in the row's contact group and conformer.

    `xyz` is (atoms, 3), and may differ from one call to the next. The search is quickest if few atoms have moved.
    """
    rows = np.array([row])
    centres = xyz[topology.anchors(rows)] if centre is None else np.reshape(centre, (1, 3))
    return as_seen_by(topology, row, neighbours_of(topology, xyz, centres, reach, topology.contact_group[rows]))


def as_seen_by(topology: Topology, row: int, found: Neighbours) -> Surroundings:
    """The neighbours of one centre, without the conformers that a row does not see."""
    atom, mate = found.atom, found.copy > 0
    own, their_row = topology.atom_site[atom] == topology.site[row], topology.atom_row[atom]
    keep = ~own | (their_row == row) | (their_row < 0)
    if label := topology.altloc[row]:
        theirs = topology.atoms.altloc[atom]
        keep &= (theirs == "") | (theirs == label)
    element = topology.element[atom]
    if mate.any() and len(free := np.flatnonzero(keep & (topology.atom_site[atom] >= len(topology.sites)))):
        # On a symmetry axis, an ion, a water or a ligand is its own mate.
        same = squared_distances(found.xyz[free], found.xyz[free]) < COINCIDENT_UNDER**2
        same &= (element[free, None] == element[free]) & (found.copy[free, None] > found.copy[free])
        keep[free[same.any(axis=1)]] = False
    kept = np.flatnonzero(keep)
    kept = kept[np.lexsort((atom[kept], found.copy[kept]))]
    atom, copy, mate = atom[kept], found.copy[kept], mate[kept]
    water, operator = topology.is_water[atom], found.operators[copy, :3]
    return Surroundings(atom, found.xyz[kept], element[kept], mate, own[kept] & ~mate, water, copy, operator)
