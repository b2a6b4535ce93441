"""The copies of a row as one closer look sees them: where they lie, how they touch, and their mean density."""

from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..geometry import RigidMotion, distances, superpose
from ..maps import Map, MapFit
from ..mistakes import remembered
from ..refinement import Region, meeting, row_of_atoms
from ..structure import (
    TO_HYDROGEN_UNDER,
    Conformation,
    Topology,
    close_pairs,
    code_points,
    neighbours_of,
    row_keys,
)

_MOST_POOLED = 12  # maps: the noise of their mean is then under the error of the peaks that are fitted to it
_SAME_ATOM_WITHIN = 1.5  # Å from where a local superposition puts it
FRAME = [0, 1, 2, 4]  # N, CA, C and CB, in `Topology.heavy`


class Pool(NamedTuple):
    """The rows that are repaired together, the one that is looked at coming first."""

    rows: NDArray
    motions: RigidMotion  # (rows, ...): each takes the surroundings of the first to those of one row
    family: NDArray  # for every row of the topology: equal for copies, and -1 without any
    unlike: tuple[int, ...] = ()  # one row for each other way in which copies are built
    # A row, and the coordinates in which it has been repaired: that is then the only candidate.
    model: tuple[int, NDArray] | None = None

    def seen_from(self, place: int) -> "Pool":
        """With another of its rows first."""
        order, (rotation, shift) = np.roll(np.arange(len(self.rows)), -place), self.motions
        turns = rotation[place].T @ rotation[order]
        return self._replace(rows=self.rows[order], motions=RigidMotion(turns, shift[order] - shift[place] @ turns))

    def counterparts(self, conformation: Conformation, atoms: NDArray, places: NDArray) -> NDArray:
        """Shape (places, atoms): what these atoms around the first row are around the rows at some places, or -1."""
        topology, xyz = conformation.topology, conformation.xyz
        points = self.motions.some(places).apply(xyz[atoms]).reshape(-1, 3)
        groups = np.tile(topology.atom_contact_group[atoms], len(places))
        # A hydrogen is found by its residue's heavy atoms.
        near = neighbours_of(topology, xyz, points, _SAME_ATOM_WITHIN + TO_HYDROGEN_UNDER, groups)
        every = topology.atoms_in(topology.atom_site[near.atom[near.copy == 0]])
        both = np.append(atoms, every)
        family = np.append(self.family, -1)[row_of_atoms(topology, both)]
        kin = row_keys(topology.atom_contact_group[both], family, _names(topology)[both])
        mine, theirs = np.split(np.unique(kin, return_inverse=True)[1], [len(atoms)])
        point, other, apart = close_pairs(points, xyz[every], _SAME_ATOM_WITHIN, np.tile(mine, len(places)), theirs)
        found, nearest_last = np.full(len(points), -1), np.argsort(-apart)
        found[point[nearest_last]] = every[other[nearest_last]]
        return found.reshape(len(places), len(atoms))

    def with_images(self, region: Region, places: NDArray) -> Region:
        """Where copies touch, as on an axis, the free atoms' counterparts move with them like symmetry mates."""
        near = 1 + meeting(self.motions.some(np.arange(1, len(self.rows))), region, places)
        if not len(near):
            return region
        found = self.counterparts(region.conformation, region.moving, near)
        copy, own = np.nonzero(
            (found >= 0) & ~np.isin(found, np.append(region.moving, region.topology.slots[region.rows]))
        )
        counterparts = np.isin(region.atoms.atom, found[copy, own]) & ~region.atoms.mate
        return region.with_images(self.motions.some(near), copy, own, counterparts)

    def unrelated(self, topology: Topology, free: NDArray, more: NDArray) -> NDArray:
        """Those of `more` atoms that can be set free too: not a copy of a free residue, or of one bonded to that."""
        family, rows = np.append(self.family, -1), row_of_atoms(topology, more)
        freed = set(row_of_atoms(topology, free).tolist()) - {-1}
        for row in sorted(set(rows.tolist()) - freed - {-1}):
            beside = set(family[[topology.previous[row], row, topology.following[row]]].tolist()) - {-1}
            if not any(family[each] in beside and topology.molecule[each] != topology.molecule[row] for each in freed):
                freed.add(row)
        return more[np.isin(rows, [-1, *freed])]

    def fit(self, own: MapFit) -> MapFit:
        """For the first row, in the mean of the copies' maps."""
        chosen = np.arange(len(self.rows))[:: -(-len(self.rows) // _MOST_POOLED)]
        motions = self.motions.some(chosen)
        return _MeanFit(
            _MeanMap(own.map, motions), own.topology, own.xyz, own=own, rows=self.rows[chosen], motions=motions
        )


def pool_of(conformation: Conformation, rows: NDArray, family: NDArray, unlike: tuple[int, ...]) -> Pool:
    """Copies are superposed on the main chain of the row and its two neighbours."""
    topology = conformation.topology
    three = np.column_stack([topology.previous[rows], rows, topology.following[rows]])
    atoms = np.where(three[..., None] >= 0, topology.heavy[three][..., FRAME], -1).reshape(len(rows), -1)
    known = ((atoms >= 0) & np.isfinite(conformation.xyz[atoms]).all(axis=2)).all(axis=0)
    if np.count_nonzero(known) < 3:
        return Pool(rows[:1], RigidMotion(np.eye(3)[None], np.zeros((1, 3))), family)
    points = conformation.xyz[atoms[:, known]].astype(float)
    return Pool(rows, superpose(points[0], points), family, unlike)


@remembered
def _names(topology: Topology) -> NDArray:
    """A number for each atom's name, conformer and residue name."""
    atoms = topology.atoms
    name, residue = (
        np.unique(each.view(np.uint64), return_inverse=True)[1] for each in (atoms.name, atoms.residues.name)
    )
    return row_keys(name, residue[atoms.residue], code_points(atoms.altloc))


def _mean(values: NDArray) -> NDArray:
    """Along the first axis, of those that are known."""
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        return np.where(known, values, 0).sum(axis=0) / known.sum(axis=0, dtype=np.float32)


class _MeanMap(Map):
    """A map whose local pieces are averaged over some motions, of which the first is none."""

    def __init__(self, map: Map, motions: RigidMotion) -> None:
        vars(self).update(vars(map))
        self._map, self._motions = map, motions

    def around(self, centre: ArrayLike, radius: float, spacing: float = 0.5) -> Map:
        piece, middle = self._map.around(centre, radius, spacing), np.asarray(centre, float)
        values = np.array(piece.grid.values[...])
        nodes = np.moveaxis(np.indices(values.shape), 0, -1) @ piece.placement[:3, :3].T + piece.placement[:3, 3]
        inside = distances(nodes, middle) < radius
        others = (RigidMotion(*each) for each in islice(zip(*self._motions, strict=True), 1, None))
        found = [self._map.around(each.apply(middle), radius, spacing).at(each.apply(nodes[inside])) for each in others]
        values[inside] = _mean(np.array([values[inside], *found]))
        return Map(values, piece.placement, name=self.name)


@dataclass(frozen=True, eq=False, kw_only=True)
class _MeanFit(MapFit):
    own: MapFit
    rows: NDArray
    motions: RigidMotion

    @property
    def sidechain(self) -> NDArray:
        return self.own.sidechain

    def of_poses(self, row: int, atoms: NDArray, poses: NDArray) -> NDArray:
        each = zip(self.rows.tolist(), *self.motions, strict=True)
        return _mean(
            np.array([self.own.of_poses(row, atoms, RigidMotion(*motion).apply(poses)) for row, *motion in each])
        )
