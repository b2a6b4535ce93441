"""The heavy atoms near any points, symmetry mates included, in a model whose coordinates keep changing a little.

The atoms are sorted into a grid once. Those that have moved since are tried one by one, until they are too many.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ..geometry import RigidMotion, distances
from .elements import HYDROGEN
from .neighbours import FARTHEST, CellList, close_pairs, grid_of
from .symmetry import Copies, Packing, box_around, find_packing, is_inside
from .topology import Topology

_MOST_MOVED = 1000  # atoms; to try so many takes as long as the rest of a search
_NARROWEST = 5.0  # Å: nine columns of this width serve all the searches for links
_MOST_RINGS = 5  # of columns about a centre; a longer reach gets a wider grid
# Repairs leave the mates as they are. They are found anew when this share of the atoms has moved by so many Å.
_DISPLACED_SHARE, _DISPLACED_FROM = 0.1, 1.0


class Neighbours(NamedTuple):
    """Pairs of a centre and an atom near it, in no order."""

    centre: NDArray  # index into the centres
    atom: NDArray  # index into the structure; for a symmetry mate, that of the original
    xyz: NDArray  # (pairs, 3) float32: where the atom, or its mate, is
    copy: NDArray  # index into `operators`; 0 is the model itself
    operators: NDArray  # (copies, 4, 4)

    def of(self, centre: int) -> "Neighbours":
        own = np.flatnonzero(self.centre == centre)
        return Neighbours(self.centre[own], self.atom[own], self.xyz[own], self.copy[own], self.operators)


class _Images(NamedTuple):
    """Of some points in one contact group. What lies near an image is, in a mate, near its point."""

    packing: Packing
    copies: Copies
    copy: NDArray  # index into those, for each image
    point: NDArray
    xyz: NDArray


class _Packings(NamedTuple):
    xyz: NDArray  # the coordinates that they hold for
    by_group: dict[int, Packing | None]  # filled when first asked for


@dataclass(eq=False)
class _Index:
    xyz: NDArray  # a copy of the coordinates in the grid
    grid: CellList  # of the heavy atoms, by contact group
    box: NDArray
    packings: _Packings
    # The last coordinates that cannot change, such as a conformation's, and which of their atoms have moved.
    latest: tuple[NDArray, NDArray] | None = None


_indices: WeakKeyDictionary[Topology, _Index] = WeakKeyDictionary()


def neighbours_of(topology: Topology, xyz: NDArray, centres: NDArray, reach: float, groups: NDArray) -> Neighbours:
    """The heavy atoms within `reach` Å of `centres` (n, 3), each in its own one of the contact `groups` (n,)."""
    xyz, centres = np.ascontiguousarray(xyz, np.float32), centres.astype(np.float32)
    index, moved = _index_for(topology, xyz, reach)

    def search(points: NDArray, group: NDArray) -> tuple[NDArray, NDArray]:
        counts, places, _, _ = index.grid.near(points, reach, group)
        point, atom = np.arange(len(points)).repeat(counts), index.grid.given.take(places)
        if not len(moved):
            return point, atom
        stayed = moved.take(moved.searchsorted(atom), mode="clip") != atom
        i, j, _ = close_pairs(points, xyz[moved], reach, group, topology.atom_contact_group[moved])
        return np.append(point[stayed], i), np.append(atom[stayed], moved[j])

    centre, atom = search(centres, groups)
    parts, operators = [(centre, atom, xyz[atom], np.zeros(len(atom), int))], np.eye(4)[None]
    for packing, copies, copy, centre, there in _images(topology, index, xyz[moved], centres, reach, groups):
        point, atom = search(there, groups[centre])
        new = packing.is_new(copies, copy[point], atom)
        copy, centre, atom = copy[point[new]], centre[point[new]], atom[new]
        points = np.einsum("nij,nj->ni", copies.operators[copy, :3, :3], xyz[atom]) + copies.operators[copy, :3, 3]
        parts.append((centre, atom, points.astype(np.float32), copy + len(operators)))
        operators = np.concatenate([operators, copies.operators])
    centre, atom, points, copy = map(np.concatenate, zip(*parts, strict=True))
    return Neighbours(centre, atom, points, copy, operators)


def with_images(
    topology: Topology, xyz: NDArray, points: NDArray, reach: float, groups: NDArray
) -> tuple[NDArray, NDArray]:
    """The points (n, 3), then their symmetry images that may be within `reach` Å of the model; and each one's group."""
    if not topology.given.has_symmetry:
        return points, groups
    index, moved = _index_for(topology, xyz, reach)
    images = list(_images(topology, index, xyz[moved], points, reach, groups))
    return (
        np.concatenate([points, *(each.xyz for each in images)]),
        np.concatenate([groups, *(groups[each.point] for each in images)]),
    )


def motions_near(topology: Topology, xyz: NDArray, atom: int, centre: NDArray, reach: float) -> RigidMotion:
    """Those that make the mates of an `atom`, and take a `centre` to within `reach` Å of itself."""
    operators, group = np.empty((0, 4, 4)), topology.atom_contact_group[[atom]]
    if topology.given.has_symmetry:
        index, _ = _index_for(topology, xyz, 0)
        for packing, copies, copy, _, there in _images(topology, index, centre[None], centre[None], reach, group):
            new = packing.is_new(copies, copy, np.full(len(copy), atom))
            operators = copies.operators[copy[new & (distances(there, centre) < reach)]]
    return RigidMotion(operators[:, :3, :3].swapaxes(1, 2), operators[:, :3, 3])


def _images(
    topology: Topology, index: _Index, moved_xyz: NDArray, points: NDArray, reach: float, groups: NDArray
) -> Iterator[_Images]:
    """For each contact group, those that lie within reach of the box around the model."""
    if not topology.given.has_symmetry:
        return
    box, placed = box_around(np.vstack([index.box, moved_xyz[_is_placed(moved_xyz)]]), reach), _is_placed(points)
    for group in np.unique(groups[placed]).tolist():
        if not (packing := _packing_of(topology, index.packings, group)):
            continue
        # Stray atoms among many points would make a search of all the cells between.
        mine = np.flatnonzero((groups == group) & placed & (is_inside(points, packing.bounds) | (len(points) == 1)))
        if not len(mine):
            continue
        extent = box.clip(*(packing.bounds + np.array([[-reach], [reach]])))
        copies = packing.copies(extent, box_around(points[mine]))
        copy, point, there = copies.seen_from_model(points[mine], extent)
        if len(copy):
            yield _Images(packing, copies, copy, mine[point], there)


def _index_for(topology: Topology, xyz: NDArray, reach: float) -> tuple[_Index, NDArray]:
    """An index that serves, and the heavy atoms that are not where it has them, in rising order."""
    index, packings = _indices.get(topology), None
    if index is not None:
        if reach <= _MOST_RINGS * index.grid.width and (moved := _moved_since(index, topology, xyz)) is not None:
            return index, moved
        if np.mean(distances(xyz, index.packings.xyz) > _DISPLACED_FROM) < _DISPLACED_SHARE:
            packings = index.packings
    xyz = xyz.copy()
    heavy = np.flatnonzero(topology.element > HYDROGEN)
    grid = grid_of(xyz[heavy], max(2 * reach / _MOST_RINGS, _NARROWEST), topology.atom_contact_group[heavy])
    grid = grid._replace(given=heavy[grid.given])
    box = box_around(grid.points.T) if len(grid.given) else np.zeros((2, 3))
    _indices[topology] = index = _Index(xyz, grid, box, packings or _Packings(xyz, {}))
    return index, heavy[:0]


def _moved_since(index: _Index, topology: Topology, xyz: NDArray) -> NDArray | None:
    """None if too many atoms have."""
    if index.latest and index.latest[0] is xyz:
        return index.latest[1]
    # Bit for bit, so that NaN stays put.
    changed = np.flatnonzero(xyz.view(np.uint32) != index.xyz.view(np.uint32))
    if len(changed) > 3 * min(_MOST_MOVED, _DISPLACED_SHARE * len(xyz)):
        return None
    moved = np.unique(changed // 3)
    moved = moved[topology.element[moved] > HYDROGEN]
    if not xyz.flags.writeable:
        index.latest = xyz, moved
    return moved


def _packing_of(topology: Topology, packings: _Packings, group: int) -> Packing | None:
    if group not in packings.by_group:
        heavy = np.flatnonzero(topology.atom_contact_group == group)
        heavy = heavy[(topology.element[heavy] > HYDROGEN) & _is_placed(packings.xyz[heavy])]
        packings.by_group[group] = find_packing(topology, packings.xyz, heavy) if len(heavy) else None
    return packings.by_group[group]


def _is_placed(points: NDArray) -> NDArray:
    return (np.abs(points) < FARTHEST).all(axis=1)
