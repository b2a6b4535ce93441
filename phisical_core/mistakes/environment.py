"""What surrounds a side chain: soft counts of each sort of atom, in shells about chosen points."""

from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..aliases import WATERS
from ..chemistry import AMINO_ACIDS, KINDS
from ..structure import Conformation, Topology, as_names, run_starts
from .remembering import remembered
from .sidechain_frames import ATOM_NAMES, directions

REACH = 8.0  # Å from a side chain's centre; an atom's weight fades to nothing on the way
_FADE = 12.0  # Å², the width of that fading in the squared distance
_RADII = np.array([2.1, 2.7, 3.2, 3.7, 4.3, 5.1, 6.2], np.float32)  # Å, the outer ends of the shells

# The sorts of atom. Of the backbone: N, C, O, CA or CB, and the amide hydrogen, which is always placed by geometry.
_MAIN_N, _MAIN_C, _MAIN_O, _ALPHA_BETA, _AMIDE_H, _CARBON, _AROMATIC, _DONOR, _ACCEPTOR, _SULFUR = range(10)
_SORTS = 10
COUNTS = len(_RADII) * _SORTS  # for each point

_BY_ELEMENT = np.full(256, _DONOR, np.int8)  # a metal ion binds what a donor binds
_BY_ELEMENT[6], _BY_ELEMENT[[8, 9, 17, 35, 53]], _BY_ELEMENT[[15, 16, 34]] = _CARBON, _ACCEPTOR, _SULFUR

_STRIDES = np.array([1 << 28, 1 << 14, 1], np.int64)  # a cell's key is linear in its place
_GROUP_STRIDE = 1 << 44
_COLUMNS = np.array([(x, y, -1) for x in range(-1, 3) for y in range(-1, 3)]) @ _STRIDES
_AT_ONCE = 8  # side chains whose distances stay in the cache together


def _sort_of(amino_acid: str, atom: str) -> int:
    if atom in ("N", "C", "O"):
        return _MAIN_C if (amino_acid, atom) == ("PRO", "N") else "NCO".index(atom)
    if atom in ("CA", "CB"):
        return _ALPHA_BETA
    carbon = _AROMATIC if amino_acid in ("HIS", "PHE", "TRP", "TYR") else _CARBON
    return {"C": carbon, "N": _DONOR, "O": _ACCEPTOR, "S": _SULFUR}[atom[0]]


# By kind and heavy atom. The last line, for `NO_KIND`, is alanine's.
_BY_SLOT = np.array(
    [np.resize([_sort_of(AMINO_ACIDS[kind], atom) for atom in ATOM_NAMES[kind]], 14) for kind in (*range(20), 0)]
)


def _sums_to_shells() -> NDArray:
    """Each atom adds max(r² - d², 0) to the *ramp* of radius r. Second differences of ramps are soft shells.

    That height is r² - min(d², r²), so the shells follow from the `_capped_sums`, by this matrix (radii, radii + 1).
    """
    squares = _SQUARES.astype(float)
    within = np.diff(np.eye(len(squares)), axis=0, prepend=0) / np.append(2.0, np.diff(squares))[:, None]
    of_ramps = np.vstack([within[:2], np.diff(within[1:], axis=0)])
    return np.column_stack([-of_ramps, of_ramps @ squares]).astype(np.float32)


_SQUARES = _RADII**2
_SUMS_TO_SHELLS = _sums_to_shells()


class _Members(NamedTuple):
    """The part of an environment that no movement changes. Arrays run over the heavy atoms, then the amide H."""

    atom: NDArray  # index into the structure; for a hydrogen, its nitrogen
    sort: NDArray
    owner: NDArray  # the residue that does not count it as its environment, or -1
    contact_group: NDArray
    altloc: NDArray  # a code point, or 0
    share: NDArray  # of a conformer's atom, for a side chain that has no conformers
    amide: NDArray  # (2, hydrogens): the CA and the C before, which end the arrays above


@dataclass(frozen=True, eq=False)
class Environment:
    """The atoms about some side chains, sorted into cubic cells. Waters and the source's hydrogens are left out."""

    topology: Topology
    members: _Members
    member: NDArray  # (atoms,) index into `members`
    points: NDArray  # (atoms, 3)
    squared: NDArray  # (atoms, 4) the same in double precision, and the square of that
    keys: NDArray  # (atoms,) rising

    def shells(self, rows: NDArray, centres: NDArray, places: NDArray) -> NDArray:
        """Counts (n, places, COUNTS), square-rooted, about `places` (n, places, 3) relative to `centres` (n, 3)."""
        mine, other = self._pairs(centres, self.topology.contact_group[rows])
        member = self.member.take(other)
        # One more pair, of no weight, pads the shorter lists.
        terms, weights = np.ones((len(mine) + 1, 5), np.float32), np.zeros((len(mine) + 1, _SORTS), np.float32)
        terms[:-1, :3] = offsets = self.points.take(other, axis=0) - centres.take(mine, axis=0)
        terms[:-1, 3] = squares = np.square(offsets) @ np.ones(3, np.float32)
        weight = ((REACH**2 - squares) / _FADE).clip(0, 1) * self._presence(rows, mine, member)
        weights.ravel()[np.arange(len(mine)) * _SORTS + self.members.sort.take(member)] = weight

        order, sums = _capped_sums(places, terms, weights, mine)
        shells = _SUMS_TO_SHELLS @ sums
        shells += 0.25
        np.sqrt(shells, out=shells)
        shells -= 0.5
        # Whole lines of sorts are moved, which is several times faster than transposing number by number.
        lines = np.arange(shells.size // _SORTS).reshape(len(rows), len(_RADII), -1).transpose(0, 2, 1)
        return shells.reshape(-1, _SORTS).take(lines[np.argsort(order)], axis=0).reshape(*places.shape[:2], COUNTS)

    def _presence(self, rows: NDArray, mine: NDArray, member: NDArray) -> NDArray:
        """A side chain sees neither itself nor other conformers. With no conformer of its own, it sees their mean."""
        members, topology = self.members, self.topology
        present = members.owner.take(member) != topology.residue[rows].take(mine)
        theirs = members.altloc.take(member)
        if not theirs.any():
            return present
        own = topology.conformers.label[topology.conformer[rows]].take(mine)
        return present * np.where(own == 0, members.share.take(member), (theirs == 0) | (theirs == own))

    def _pairs(self, centres: NDArray, groups: NDArray) -> tuple[NDArray, NDArray]:
        """Indices of centres and of the points within reach. Each centre's pairs are adjacent, in the cells' order.

        Centres are grouped by cubes of 2³ cells, which share the 4³ cells about them: a matrix product then finds
        their pairs several times faster than `close_pairs` does.
        """
        corners = _keys(centres, groups, 2)
        order = np.argsort(corners, kind="stable")
        firsts = np.flatnonzero(run_starts(corners[order]))
        columns = corners[order[firsts], None] + _COLUMNS
        starts = self.keys.searchsorted(columns)
        counts = self.keys.searchsorted(columns + 4) - starts
        ends = counts.cumsum()
        candidates = np.arange(ends[-1]) + (starts.ravel() - ends + counts.ravel()).repeat(counts.ravel())
        bounds = pairwise([0, *ends.reshape(counts.shape)[:, -1].tolist()])
        # |c - p|² = -2c·p + |p|² + |c|², for which single precision would not do.
        asking = np.column_stack([-2.0 * centres[order], np.ones(len(order))])
        limits = REACH**2 - np.square(centres[order], dtype=float).sum(axis=1, keepdims=True)
        mine, other = [], []
        for (first, last), (start, end) in zip(pairwise([*firsts.tolist(), len(order)]), bounds, strict=True):
            near = candidates[start:end]
            close = asking[first:last] @ self.squared.take(near, axis=0).T < limits[first:last]
            found = np.flatnonzero(close)
            asker = found // max(len(near), 1)
            mine.append(asker + first)
            other.append(near.take(found - asker * len(near)))
        return order.take(np.concatenate(mine)), np.concatenate(other)


def environment_of(conformation: Conformation, centres: NDArray) -> Environment:
    """The atoms within reach of the box that holds these finite centres (n, 3)."""
    topology, xyz = conformation.topology, conformation.xyz
    members = _members(topology)
    boxed = in_box(xyz, centres, REACH + 1.1)  # a hydrogen lies 1 Å from its nitrogen
    member = np.flatnonzero(boxed.take(members.atom))
    points = xyz.take(members.atom[member], axis=0)
    first_hydrogen = len(members.atom) - members.amide.shape[1]
    hydrogens = slice(member.searchsorted(first_hydrogen), None)
    bonds = points[hydrogens] - xyz.take(members.amide[:, member[hydrogens] - first_hydrogen], axis=0)
    with np.errstate(invalid="ignore", over="ignore"):
        points[hydrogens] += np.nan_to_num(directions(directions(bonds).sum(axis=0)))
    keys = _keys(points, members.contact_group[member])
    order = np.argsort(keys, kind="stable")
    points = points.take(order, axis=0)
    squared = np.column_stack([points, np.square(points, dtype=float) @ np.ones(3)])
    return Environment(topology, members, member[order], points, squared, keys[order])


def is_within_bond(shells: NDArray) -> NDArray:
    """For counts (..., COUNTS): whether a heavy atom lies within about 1.95 Å, or a sulfur within 2.65 Å."""
    innermost = reduce(np.maximum, (shells[..., sort] for sort in range(_SORTS) if sort != _AMIDE_H))
    return (innermost > 0.24) | (shells[..., _SORTS + _SULFUR] > 0.05)


def in_box(xyz: NDArray, centres: NDArray, margin: float) -> NDArray:
    """A mask of the points (n, 3) that lie in the box about some centres, widened by `margin` Å."""
    low, high = centres.min(axis=0) - margin, centres.max(axis=0) + margin
    across = np.ascontiguousarray(xyz[:, 0])
    inside = (across > low[0]) & (across < high[0])
    slab = np.flatnonzero(inside)  # after an edit, a small share of them
    _, y, z = xyz.take(slab, axis=0).T
    inside[slab] = (y > low[1]) & (y < high[1]) & (z > low[2]) & (z < high[2])
    return inside


def nearby_first(centres: NDArray, groups: NDArray) -> NDArray:
    """An order of centres in which those that share their search for neighbours follow each other."""
    return np.argsort(_keys(centres, groups, 2), kind="stable")


def _keys(points: NDArray, groups: NDArray, cells: int = 1) -> NDArray:
    """The key of the lowest cell of each point's cube, which is so many cells wide."""
    place = np.floor(points / np.float32(REACH)).astype(np.int64)
    return (place & -cells) @ _STRIDES + groups.astype(np.int64) * _GROUP_STRIDE


def _capped_sums(places: NDArray, terms: NDArray, weights: NDArray, mine: NDArray) -> tuple[NDArray, NDArray]:
    """An order of the side chains; and in it, Σ weight·min(d², r²) and last Σ weight: (n, radii + 1, places · sorts).

    A pair's `terms` are its offset, the square of that, and 1, so d² to every place is one matrix product, and the
    sums by sort are another. Side chains with about as many neighbours go together, which keeps the padding small.
    """
    count, start = np.bincount(mine, minlength=len(places)), np.zeros(len(places), np.intp)
    firsts = np.flatnonzero(run_starts(mine))
    start[mine[firsts]] = firsts
    factors = np.ones((*places.shape[:2], 5), np.float32)
    factors[..., :3], factors[..., 4] = -2 * places, np.einsum("npk,npk->np", places, places)
    order, width, slots = np.argsort(count), places.shape[1], np.arange(count.max())
    padded = np.where(slots < count[order, None], start[order, None] + slots, len(mine))
    caps = _SQUARES[:, None].repeat(width * len(slots), axis=1)  # NumPy compares with a scalar more slowly
    sums = np.empty((len(places), (len(_RADII) + 1) * width, _SORTS), np.float32)
    factors, longest = factors[order], count[order].tolist()
    for first in range(0, len(order), _AT_ONCE):
        chosen = slice(first, first + _AT_ONCE)
        pairs = padded[chosen, : longest[chosen][-1]]
        squares = factors[chosen] @ terms.take(pairs, axis=0).transpose(0, 2, 1)
        capped = np.empty((len(pairs), len(_RADII) * width + 1, pairs.shape[1]), np.float32)
        by_radius = capped[:, :-1].reshape(len(pairs), len(_RADII), -1)
        np.minimum(squares.reshape(len(pairs), 1, -1), caps[:, : squares[0].size], out=by_radius)
        capped[:, -1] = 1
        np.matmul(capped, weights.take(pairs, axis=0), out=sums[chosen, : capped.shape[1]])
    sums[:, -width:] = sums[:, -width, None].repeat(width, axis=1)
    return order, sums.reshape(len(places), len(_RADII) + 1, -1)


@remembered
def _members(topology: Topology) -> _Members:
    atoms, heavy = topology.atoms, topology.heavy
    # Both have a spare last place, which takes what is written for the missing atoms.
    sort, owner = np.append(_BY_ELEMENT.take(topology.element), np.int8(0)), np.full(len(atoms.name) + 1, -1, np.int32)
    sort[heavy] = _BY_SLOT[topology.kind]
    owner[np.delete(heavy, 3, axis=1)] = topology.residue[:, None]  # its own carbonyl can bind a side chain
    water = np.isin(atoms.residues.name, as_names(list(WATERS)))
    kept = np.flatnonzero((topology.element > 1) & ~water[atoms.residue])
    altloc = np.ascontiguousarray(atoms.altloc[kept]).view(np.uint32)
    # The alternatives of an atom have its name and residue.
    share, alternative = np.ones(len(kept), np.float32), kept[altloc > 0]
    name = np.unique(atoms.name[alternative], return_inverse=True)[1]
    place = np.unique(atoms.residue[alternative].astype(np.int64) * len(name) + name, return_inverse=True)[1]
    share[altloc > 0] = 1 / np.bincount(place)[place]

    before = heavy[topology.previous, 2]
    donors = np.flatnonzero((topology.previous >= 0) & (topology.kind != KINDS["PRO"]) & (heavy[:, 1] >= 0))
    atom = np.append(kept, heavy[donors, 0])
    return _Members(
        atom,
        np.append(sort[kept], np.full(len(donors), _AMIDE_H, np.int8)),
        np.append(owner[kept], np.full(len(donors), -1, np.int32)),
        topology.atom_contact_group[atom],
        np.append(altloc, topology.conformers.label[topology.conformer[donors]].astype(np.uint32)),
        np.append(share, 1 / np.bincount(topology.residue)[topology.residue[donors]].astype(np.float32)),
        np.stack([heavy[donors, 1], before[donors]]),
    )
