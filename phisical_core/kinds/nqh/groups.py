"""The end groups of Asn, Gln and His, as ideal sites that are the same whichever way round a group is built.

A group has two *sides*, and an amide has one site on each, His two. Turning it over exchanges the sides.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...chemistry import AMINO_ACIDS, RESTYPES, heavy_atoms_of
from ...geometry import cross, dihedral, distances, dot, unit
from ...structure import Conformation, Topology

# The two atoms before the group, the one that it hangs from, and the pairs that a flip exchanges.
ATOMS = {
    "ASN": ("CA", "CB", "CG", "OD1", "ND2"),
    "GLN": ("CB", "CG", "CD", "OE1", "NE2"),
    "HIS": ("CA", "CB", "CG", "ND1", "CD2", "CE1", "NE2"),
}
HIS = RESTYPES["HIS"]
PIVOT, ENDS = 2, slice(3, None)
SITES = 6  # two of an amide, then the two near and the two far ones of a ring
POLARITY = np.array([1, -1, 1, -1, -1, 1], np.float32)  # as built: 1 for an amide's O and a ring's N
MISFIT = 0.5  # Å: a group with an atom further than this from its site has no shape to judge

# In a group's frame: x runs from the pivot through the middle of the group, and y towards the first side. The places,
# in Å, are the means of the two sides'. Each site faces away from its bonds.
_SIDES = np.array([[1, 1, 1], [1, -1, 1]] * 3, np.float32)
_PLACES = np.array([[0.615, 1.123, 0], [0.823, 1.092, 0], [2.10, 0.66, 0]], np.float32).repeat(2, axis=0) * _SIDES
_FACING = [(0.48, 0.877), (-0.303, 0.953), (0.815, 0.58)]
_AXES = np.array([[[x, y, 0], [y, -x, 0], [0, 0, 1]] for x, y in _FACING], np.float32).repeat(2, axis=0)
_AXES *= _SIDES[:, None]

# By residue type, and last for none: columns of `Topology.heavy`. An amide's pair is listed twice.
_COLUMNS = np.zeros((len(AMINO_ACIDS) + 1, 7), int)
for _name, _atoms in ATOMS.items():
    _COLUMNS[RESTYPES[_name]] = [heavy_atoms_of(_name).index(atom) for atom in (*_atoms, *_atoms[ENDS])[:7]]


class Groups(NamedTuple):
    """Arrays run over the groups."""

    rows: NDArray
    atoms: NDArray  # as from `group_atoms`
    is_ring: NDArray
    origin: NDArray  # (n, 3): the pivot
    axes: NDArray  # (n, 3, 3)

    def sites(self) -> "Sites":
        group, site = np.nonzero(self.is_ring[:, None] == (np.arange(SITES) >= 2))
        axes = self.axes[group]
        xyz = self.origin[group] + (_PLACES[site, None] @ axes)[:, 0]
        return Sites(group, site, self.atoms[:, ENDS][group, site - 2 * (site >= 2)], xyz, _AXES[site] @ axes)


class Sites(NamedTuple):
    """Arrays run over the sites of some groups, group by group."""

    group: NDArray
    site: NDArray  # from 0 to `SITES` - 1
    atom: NDArray  # the one that is built there
    xyz: NDArray
    axes: NDArray  # (n, 3, 3): outwards, across that in the group's plane, and normal to the plane


def has_group(restype: NDArray) -> NDArray:
    return _COLUMNS[restype, PIVOT] > 0


def group_atoms(topology: Topology, rows: NDArray) -> NDArray:
    """Shape (rows, 7): those of `ATOMS` as indices into the structure, or -1."""
    return topology.heavy[rows[:, None], _COLUMNS[topology.restype[rows]]]


def groups_of(conformation: Conformation, rows: NDArray) -> Groups:
    """The groups of those rows that have a whole one, of about the right shape, which one conformer could turn."""
    topology = conformation.topology
    rows = rows[has_group(topology.restype[rows])]
    atoms = group_atoms(topology, rows)
    points, owner = conformation.xyz[atoms], topology.atom_row[atoms[:, ENDS]]
    with np.errstate(invalid="ignore", over="ignore"):
        ends = points[:, ENDS] - points[:, PIVOT, None]
        arms = unit(ends)  # the lengths of the bonds would betray which way round it is built
        along, across = unit(arms.sum(axis=1)), (arms[:, ::2] - arms[:, 1::2]).sum(axis=1)
        across = unit(across - dot(across, along)[:, None] * along)
        axes = np.stack([along, across, cross(along, across)], axis=1)
        is_ring = topology.restype[rows] == HIS
        ideal = np.where(is_ring[:, None, None], _PLACES[2:], _PLACES[[0, 1, 0, 1]]) @ axes
        sound = (distances(ideal, ends) < MISFIT).all(axis=1) & (atoms >= 0).all(axis=1)
    sound &= (owner == owner[:, :1]).all(axis=1) & ~conformation.torsions.torn_side_chain[rows]
    sound &= np.isfinite(points).all(axis=(1, 2)) & np.isfinite(conformation.torsions.scored[3, rows])
    return Groups(rows[sound], atoms[sound], is_ring[sound], points[sound, PIVOT], axes[sound])


def torsion_features(conformation: Conformation, groups: Groups) -> NDArray:
    """Shape (n, 13): the residue type, and the cosines and sines of φ, ψ and each χ. A flip negates the last two."""
    topology, rows = conformation.topology, groups.rows
    restype = topology.restype[rows, None] == [RESTYPES[name] for name in ATOMS]
    angles = np.radians(conformation.torsions.scored[1:5, rows].T)
    angles[~restype[:, 1], 3] = np.nan
    before, base = conformation.xyz[groups.atoms[:, :PIVOT].T]
    ends = np.stack([before, base, groups.origin, groups.origin + groups.axes[:, 1]], axis=1)
    last = np.radians(dihedral(ends)) * topology.chirality[rows]
    return np.column_stack(
        [restype, np.nan_to_num(np.hstack([np.cos(angles), np.sin(angles)])), np.cos(last), np.sin(last)]
    )
