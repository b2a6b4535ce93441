"""What surrounds a side chain: soft counts of each atom type, in shells about chosen points.

An atom at distance d from a point adds max(r² - d², 0) to the point's *ramp* of radius r. Ramps cost less to sum than
shells do, and soft shells are their second differences.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...chemistry import AMINO_ACIDS, RESTYPES
from ...geometry import unit
from ...mistakes import rectified, remembered
from ...structure import HYDROGEN, CellList, Conformation, Topology, code_points, grid_of, maybe_near
from .frames import ATOM_NAMES, squared_lengths

REACH = 8.0  # Å from a side chain's centre; an atom's weight fades to nothing on the way
_FADE = np.float32(12)  # Å², the width of that fading in the squared distance

_RADII = np.array([2.1, 2.7, 3.2, 3.7, 4.3, 5.1, 6.2], np.float32)  # Å, the outer ends of the shells

# The atom types. Of the backbone: N, C, O, CA or CB, and the amide hydrogen, which is always placed by geometry.
_ATOM_TYPES = 10
_MAIN_N, _MAIN_C, _MAIN_O, _ALPHA_BETA, _AMIDE_H, _CARBON, _AROMATIC, _DONOR, _ACCEPTOR, _SULFUR = range(_ATOM_TYPES)
COUNTS = len(_RADII) * _ATOM_TYPES  # for each point

_BY_ELEMENT = np.full(256, _DONOR, np.int8)  # a metal ion binds what a donor binds
_BY_ELEMENT[6], _BY_ELEMENT[[8, 9, 17, 35, 53]], _BY_ELEMENT[[15, 16, 34]] = _CARBON, _ACCEPTOR, _SULFUR
_AT_ONCE = 8  # side chains whose distances stay in the cache together


def _atom_type_of(amino_acid: str, atom: str) -> int:
    if atom in ("N", "C", "O"):
        return _MAIN_C if (amino_acid, atom) == ("PRO", "N") else "NCO".index(atom)
    if atom in ("CA", "CB"):
        return _ALPHA_BETA
    carbon = _AROMATIC if amino_acid in ("HIS", "PHE", "TRP", "TYR") else _CARBON
    return {"C": carbon, "N": _DONOR, "O": _ACCEPTOR, "S": _SULFUR}[atom[0]]


# By residue type and heavy atom. The last line, for `NO_RESTYPE`, is alanine's.
_BY_SLOT = np.array(
    [
        ([_atom_type_of(AMINO_ACIDS[restype], atom) for atom in ATOM_NAMES[restype]] * 4)[:14]
        for restype in (*range(20), 0)
    ],
    np.int8,
)


def _ramps_to_shells() -> NDArray:
    """The matrix that turns a point's ramps (..., COUNTS) into its counts of atoms in soft shells."""
    within = np.diff(np.eye(len(_RADII)), axis=0, prepend=0) / np.append(2.0, np.diff(_RADII**2))[:, None]
    shells = np.vstack([within[:2], np.diff(within[1:], axis=0)])
    return np.kron(shells.T, np.eye(_ATOM_TYPES)).astype(np.float32)


_RAMPS_TO_SHELLS = _ramps_to_shells()


class _Members(NamedTuple):
    """The part of an environment that no movement changes. Arrays run over the atoms, then the amide hydrogens."""

    counts: NDArray  # waters and the source's hydrogens do not
    atom_type: NDArray
    owner: NDArray  # the residue that does not count it as its environment, or -1
    contact_group: NDArray
    altloc: NDArray  # a code point, or 0
    share: NDArray  # of a conformer's atom, for a side chain that has no conformers
    amide: NDArray  # (3, hydrogens): the N, the CA and the C before


@dataclass(frozen=True, eq=False)
class Environment:
    """The atoms about some side chains. Its columns run over the points of the grid."""

    topology: Topology
    grid: CellList
    atom_type: NDArray
    owner: NDArray
    altloc: NDArray
    share: NDArray

    def shells(self, rows: NDArray, centres: NDArray, places: NDArray) -> NDArray:
        """Counts (n, places, COUNTS), square-rooted, about `places` (n, places, 3) relative to `centres` (n, 3)."""
        counts, other, offsets, squares = self.grid.near(centres, REACH, self.topology.contact_group[rows])
        weight = ((REACH**2 - squares) / _FADE).clip(0, 1) * self._presence(rows, counts, other)
        # One more pair, of no weight, pads the shorter lists.
        terms, weights = np.ones((len(other) + 1, 5), np.float32), np.zeros((len(other) + 1, _ATOM_TYPES), np.float32)
        terms[:-1, :3], terms[:-1, 3] = offsets.T, squares
        weights.ravel()[np.arange(0, len(other) * _ATOM_TYPES, _ATOM_TYPES) + self.atom_type.take(other)] = weight

        factors = np.full((*places.shape[:2], 5), -1, np.float32)
        factors[..., :3], factors[..., 4] = 2 * places, -squared_lengths(places)
        factors = factors.repeat(len(_RADII), axis=1)
        factors[..., 4] += np.tile(_RADII**2, places.shape[1])
        shells = _rectified_sums(factors, terms, weights, counts).reshape(-1, COUNTS) @ _RAMPS_TO_SHELLS
        shells += 0.25
        np.sqrt(shells, out=shells)
        shells -= 0.5
        return shells.reshape(len(rows), -1, COUNTS)

    def _presence(self, rows: NDArray, counts: NDArray, other: NDArray) -> NDArray:
        """A side chain sees neither itself nor other conformers. With no conformer of its own, it sees their mean."""
        topology = self.topology
        present = self.owner.take(other) != topology.residue[rows].astype(np.int32).repeat(counts)
        if not len(self.altloc):
            return present
        own, theirs = topology.conformers.label[topology.conformer[rows]].repeat(counts), self.altloc.take(other)
        return present * np.where(own == 0, self.share.take(other), (theirs == 0) | (theirs == own))


def environment_of(conformation: Conformation, centres: NDArray) -> Environment:
    """The atoms that may be within reach of these centres (n, 3)."""
    topology, xyz = conformation.topology, conformation.xyz
    members = _members(topology)
    atoms = maybe_near(centres, xyz, REACH + 1.1)  # a hydrogen lies 1 Å from its nitrogen
    boxed = np.zeros(len(xyz), bool)
    boxed[atoms] = True
    atoms, amides = atoms[members.counts.take(atoms)], boxed.take(members.amide[0]).nonzero()[0]
    bonded = xyz.take(members.amide.take(amides, axis=1), axis=0)
    with np.errstate(invalid="ignore", over="ignore"):
        bonds = unit(bonded[0] - bonded[1:])
        hydrogens = bonded[0] + unit(bonds[0] + bonds[1])
    member = np.concatenate([atoms, amides + len(xyz)])
    grid = grid_of(np.concatenate([xyz.take(atoms, axis=0), hydrogens]), REACH, members.contact_group.take(member))
    member = member.take(grid.given)
    conformers = member if len(members.altloc) else member[:0]
    columns = members.atom_type.take(member), members.owner.take(member)
    return Environment(topology, grid, *columns, members.altloc.take(conformers), members.share.take(conformers))


def _rectified_sums(factors: NDArray, terms: NDArray, weights: NDArray, counts: NDArray) -> NDArray:
    """max(factors @ terms, 0) @ weights over each side chain's own pairs, of which it has `counts`.

    A pair's terms are its offset, the square of that, and 1, so r² - d² for every ramp is one matrix product, and the
    sums by type are another. Side chains with about as many neighbours go together, which keeps the padding small.
    """
    order, slots = counts.argsort(), np.arange(counts.max())
    starts, counts, factors = (counts.cumsum() - counts).take(order), counts.take(order), factors.take(order, axis=0)
    padded = np.where(slots < counts[:, None], starts[:, None] + slots, len(weights) - 1)
    sums, longest = np.empty((*factors.shape[:2], _ATOM_TYPES), np.float32), counts.tolist()
    for first in range(0, len(order), _AT_ONCE):
        chosen = slice(first, first + _AT_ONCE)
        pairs = padded[chosen, : longest[chosen][-1]].copy()
        heights = rectified(terms.take(pairs, axis=0) @ factors[chosen].transpose(0, 2, 1))
        sums[order[chosen]] = heights.transpose(0, 2, 1) @ weights.take(pairs, axis=0)  # BLAS is faster this way round
    return sums


@remembered
def _members(topology: Topology) -> _Members:
    heavy = topology.heavy
    donors = ((topology.previous >= 0) & (topology.restype != RESTYPES["PRO"]) & (heavy[:, 1] >= 0)).nonzero()[0]
    amide = np.stack([heavy[donors, 0], heavy[donors, 1], heavy[topology.previous[donors], 2]])
    # Both have a spare last place, which takes what is written for the missing atoms.
    atom_type = np.concatenate([_BY_ELEMENT.take(topology.element), np.full(len(donors) + 1, _AMIDE_H, np.int8)])
    owner = np.full(len(atom_type), -1, np.int32)
    atom_type[heavy] = _BY_SLOT[topology.restype]
    owner[np.delete(heavy, 3, axis=1)] = topology.residue[:, None]  # its own carbonyl can bind a side chain
    counts = (topology.element > HYDROGEN) & ~topology.is_water
    group = topology.atom_contact_group
    return _Members(
        counts, atom_type, owner, np.append(group, group[amide[0]]), *_conformers(topology, counts, donors), amide
    )


def _conformers(topology: Topology, counts: NDArray, donors: NDArray) -> tuple[NDArray, NDArray]:
    """The `altloc` and `share` of the members, both empty if none has an alternative."""
    atoms, labels = topology.atoms, topology.conformers.label[topology.conformer[donors]]
    altloc = code_points(atoms.altloc)
    alternative = ((altloc > 0) & counts).nonzero()[0]
    if not len(alternative) and not labels.any():
        return np.zeros(0, np.uint32), np.zeros(0, np.float32)
    # The alternatives of an atom have its name and residue.
    name = np.unique(atoms.name[alternative], return_inverse=True)[1]
    place = np.unique(atoms.residue[alternative].astype(np.int64) * len(name) + name, return_inverse=True)[1]
    share = np.ones(len(altloc) + len(donors), np.float32)
    share[alternative] = 1 / np.bincount(place)[place]
    share[len(altloc) :] = 1 / np.bincount(topology.residue)[topology.residue[donors]]
    return np.append(altloc, labels.astype(np.uint32)), share
