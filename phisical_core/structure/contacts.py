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
# The same for Na, K, Ca, Rb, Sr, Cd, Cs, Ba and the lanthanides, by atomic number: 0.4 Å short of a bond to oxygen.
_TO_LARGE_ION = {11: 2.0, 19: 2.4, 20: 2.0, 37: 2.55, 38: 2.2, 48: 1.9, 55: 2.7, 56: 2.4}
_TO_LARGE_ION |= dict.fromkeys(range(57, 72), 2.0)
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
    """Some heavy atoms, of any conformers: the model's in its order, then the mates'. It takes a mask."""

    atom: NDArray  # index into the structure; for a symmetry mate, that of the original
    xyz: NDArray
    element: NDArray
    mate: NDArray  # it belongs to a symmetry mate
    water: NDArray
    copy: NDArray  # 0 in the model, and another number in each mate
    operator: NDArray  # (atoms, 3, 4): `xyz` is this times the original's (x, y, z, 1)

    def __getitem__(self, keep: NDArray) -> "Surroundings":
        return Surroundings(*(getattr(self, column.name)[keep] for column in fields(self)))

    def __add__(self, other: "Surroundings") -> "Surroundings":
        return Surroundings(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))


def surroundings(
    topology: Topology, xyz: NDArray, row: int, reach: float = _REACH, centre: ArrayLike | None = None
) -> Surroundings:
    """What lies within `reach` Å of a row's CA, or of any `centre`, in the row's contact group, in all conformers.

    `xyz` is (atoms, 3), and may differ from one call to the next. The search is quickest if few atoms have moved.
    """
    rows = np.array([row])
    centres = xyz[topology.anchors(rows)] if centre is None else np.reshape(centre, (1, 3))
    return as_surroundings(topology, neighbours_of(topology, xyz, centres, reach, topology.contact_group[rows]))


def as_surroundings(topology: Topology, found: Neighbours) -> Surroundings:
    """The neighbours of one centre. On a symmetry axis, an ion, a water or a ligand is its own mate, and comes once."""
    order = np.lexsort((found.atom, found.copy))
    atom, xyz, copy = found.atom[order], found.xyz[order], found.copy[order]
    element, operator = topology.element[atom], found.operators[copy, :3]
    around = Surroundings(atom, xyz, element, copy > 0, topology.is_water[atom], copy, operator)
    if not around.mate.any():
        return around
    free = np.flatnonzero(topology.atom_site[atom] >= len(topology.sites))
    same = squared_distances(xyz[free], xyz[free]) < COINCIDENT_UNDER**2
    same &= (element[free, None] == element[free]) & (copy[free, None] > copy[free])
    return around[np.delete(np.arange(len(atom)), free[same.any(axis=1)])]
