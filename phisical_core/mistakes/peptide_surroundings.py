"""What lies around a peptide: the hydrogen bonds that it could make, the room that it has, and its own side chains.

Each kind of neighbour gives a *moment* of four numbers: how many there are, and the sum of the directions to them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS, KINDS, MOST_HEAVY_ATOMS, heavy_atoms_of
from ..structure import Conformation, Topology, close_pairs, is_metal
from .backbone import Backbone, dot, unit
from .remembering import remembered

PEPTIDE_REACH, POLAR_REACH = 7.5, 6.4  # Å from a peptide's middle to another's, and to a side chain's N or O
BACKBONE_MOMENTS, OWN_MOMENTS = slice(0, 6), slice(12, 16)  # those of polar atoms lie between

# The distances from the middle, in Å, at which are counted: others' donors, oxygens and middles; and polar atoms.
_BACKBONE_SHELLS = np.array([[2.4, 4.0], [3.3, 4.8], [4.7, 6.3]], np.float32)
_POLAR_SHELLS = np.array([[3.0, 4.1, 5.2]] * 2, np.float32)
_SHELL_WIDTH = np.float32(1.2)
_DONOR_OUT = np.float32(1.9)  # Å from N along its N-H: between the hydrogen and the oxygen that it would bind
_METAL_BOND_UNDER = 3.0  # Å; potassium's are the longest
_OWN_WITHIN = 20.0  # Å: an atom that is further, or is not a number, counts as missing
_OWN_SCALE = np.float32(1 / 3)  # per Å


def _slots(wanted: str, letter: int) -> NDArray:
    """By kind, with a last line for none: the side-chain places of `Topology.heavy` whose names have such a letter."""
    table = np.zeros((len(AMINO_ACIDS) + 1, MOST_HEAVY_ATOMS), bool)
    for kind, amino_acid in enumerate(AMINO_ACIDS):
        names = heavy_atoms_of(amino_acid)[4:]
        table[kind, 4 : 4 + len(names)] = [name[letter] in wanted for name in names]
    return table


_POLAR, _OXYGEN = _slots("NO", 0), _slots("O", 0)
_GAMMA, _BEYOND_BETA = _slots("G", 1), _slots("GDEZH", 1)
_GAMMA[KINDS["PRO"]] = _BEYOND_BETA[KINDS["PRO"]] = False  # its ring would tell where its N is


class PolarAtoms(NamedTuple):
    """The side chains' nitrogens and oxygens, once for each conformer that has them."""

    atom: NDArray
    row: NDArray
    is_oxygen: NDArray


@remembered
def polar_atoms(topology: Topology) -> PolarAtoms:
    row, slot = np.divmod(np.flatnonzero(_POLAR[topology.kind] & (topology.heavy >= 0)), MOST_HEAVY_ATOMS)
    return PolarAtoms(topology.heavy[row, slot], row, _OXYGEN[topology.kind[row], slot])


@remembered
def metals(topology: Topology) -> NDArray:
    return np.flatnonzero(is_metal(topology.element))


def binds_metal(conformation: Conformation, rows: NDArray) -> NDArray:
    """Whether the C=O before each row does."""
    topology, xyz, ions = conformation.topology, conformation.xyz, metals(conformation.topology)
    bound = np.zeros(len(rows), bool)
    if len(rows) and len(ions):
        groups = topology.contact_group[rows], topology.atom_contact_group[ions]
        oxygens = xyz[topology.heavy[topology.previous[rows], 3]]
        bound[close_pairs(oxygens, xyz[ions], _METAL_BOND_UNDER, *groups)[0]] = True
    return bound


def surroundings(conformation: Conformation, backbone: Backbone, rows: NDArray) -> NDArray:
    """The moments of the peptide before each row, shape (4, 16, n)."""
    topology, middles = conformation.topology, backbone.middles()[:, :-1]
    # The conformers of one residue count as one between them.
    share = 1 / np.bincount(topology.residue)[topology.residue].astype(np.float32)
    moments = [
        _other_peptides(topology, backbone, middles, share, rows),
        _polar_neighbours(conformation, middles, share, rows),
        _own_side_chains(conformation, middles[:, rows], rows),
    ]
    return np.concatenate(moments, axis=1)


def _other_peptides(topology: Topology, backbone: Backbone, middles: NDArray, share: NDArray, rows: NDArray) -> NDArray:
    mine, other, _ = close_pairs(
        middles.T[rows], middles.T, PEPTIDE_REACH, topology.contact_group[rows], topology.contact_group
    )
    residue = np.append(topology.residue, -1)
    own, theirs = rows[mine], residue[other]
    apart = (theirs != residue[own]) & (theirs != residue[backbone.previous[own]])
    apart &= theirs != residue[backbone.following[own]]
    mine, own, other = mine[apart], own[apart], other[apart]

    nitrogen, alpha = backbone.atoms[:2].take(other, axis=2)
    carbon, oxygen = backbone.atoms[2:].take(backbone.previous[other], axis=2)
    donor = nitrogen + _DONOR_OUT * unit(unit(nitrogen - alpha) + unit(nitrogen - carbon))
    donor[:, backbone.kind[other] == KINDS["PRO"]] = np.nan
    offset = np.stack([donor, oxygen, middles.take(other, axis=1)], axis=1) - middles.take(own, axis=1)[:, None]
    return _in_shells(offset, _BACKBONE_SHELLS, share[other], mine, len(rows))


def _polar_neighbours(conformation: Conformation, middles: NDArray, share: NDArray, rows: NDArray) -> NDArray:
    group, polar = conformation.topology.contact_group, polar_atoms(conformation.topology)
    points, centres = conformation.xyz.take(polar.atom, axis=0), middles.T[rows]
    mine, other, _ = close_pairs(centres, points, POLAR_REACH, group[rows], group[polar.row])
    offset = np.ascontiguousarray((points[other] - centres[mine]).T)[:, None]
    counts = share[polar.row[other]] * (polar.is_oxygen[other] == [[[False]], [[True]]])
    return _in_shells(offset, _POLAR_SHELLS, counts, mine, len(rows))


def _own_side_chains(conformation: Conformation, middles: NDArray, rows: NDArray) -> NDArray:
    """Where the gamma atoms lie, and all beyond CB, on either side. Unlike CB, they hardly follow a flip."""
    topology = conformation.topology
    both = np.stack([topology.previous[rows], rows])
    atoms, kind = topology.heavy[both], topology.kind[both]
    offset = conformation.xyz.take(atoms, axis=0) - middles.T[:, None]
    there = (atoms >= 0) & (np.einsum("...k,...k->...", offset, offset) < _OWN_WITHIN**2)
    offset[~there] = 0
    chosen = (np.stack([_GAMMA[kind], _BEYOND_BETA[kind]], axis=2) & there[:, :, None]).astype(np.float32)
    count = chosen.sum(axis=3, keepdims=True)
    moments = np.concatenate([count.clip(max=1), _OWN_SCALE * (chosen @ offset) / count.clip(min=1)], axis=3)
    return moments.transpose(3, 0, 2, 1).reshape(4, 4, len(rows))


def _in_shells(offset: NDArray, shells: NDArray, counts: NDArray, place: NDArray, places: int) -> NDArray:
    """Moments (4, shells, places) of neighbours at offsets (3, kinds, pairs). `place` rises along the pairs."""
    distance = np.sqrt(dot(offset, offset) + np.float32(1e-6))
    beyond = (distance[:, None] - shells[..., None]) / _SHELL_WIDTH
    beyond[:, 0] = beyond[:, 0].clip(min=0)  # the inner shell is solid
    each = np.concatenate([np.ones_like(distance)[None], offset / distance])
    each[np.isnan(each)] = 0
    each = (each[:, :, None] * (np.fmax(1 - np.abs(beyond), 0) * counts)).reshape(4, shells.size, len(place))
    sums = np.zeros((4, shells.size, places), np.float32)
    starts = np.flatnonzero(np.diff(place, prepend=-1))
    sums[..., place[starts]] = np.add.reduceat(each, starts, axis=-1)
    return sums
