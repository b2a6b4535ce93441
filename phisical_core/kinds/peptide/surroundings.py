"""What lies around a peptide: the hydrogen bonds that it could make, the room that it has, and its own side chains.

Each type of neighbour gives a *moment* of four numbers: how many there are, and the sum of the directions to them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...chemistry import AMINO_ACIDS, MOST_HEAVY_ATOMS, RESTYPES, heavy_atoms_of
from ...mistakes import Backbone, dot, remembered, unit
from ...structure import Conformation, Topology, close_pairs, run_starts

PEPTIDE_REACH, POLAR_REACH = 7.5, 6.4  # Å from a peptide's middle to another's, and to a side chain's N or O
BACKBONE_MOMENTS, OWN_MOMENTS = slice(0, 6), slice(12, 16)  # those of polar atoms lie between

# The distances from the middle, in Å, at which are counted: others' donors, oxygens and middles; and polar atoms.
_BACKBONE_SHELLS = np.array([[2.4, 4.0], [3.3, 4.8], [4.7, 6.3]], np.float32)
_POLAR_SHELLS = np.array([[3.0, 4.1, 5.2]] * 2, np.float32)
_SHELL_WIDTH = np.float32(1.2)
_DONOR_OUT = np.float32(1.9)  # Å from N along its N-H: between the hydrogen and the oxygen that it would bind
_OWN_WITHIN = 20.0  # Å: an atom that is further, or is not a number, counts as missing
_OWN_SCALE = np.float32(1 / 3)  # per Å


def _slots(wanted: str, letter: int) -> NDArray:
    """By residue type, and last for none: the side-chain places of `Topology.heavy` whose names have such a letter."""
    table = np.zeros((len(AMINO_ACIDS) + 1, MOST_HEAVY_ATOMS), bool)
    for restype, amino_acid in enumerate(AMINO_ACIDS):
        names = heavy_atoms_of(amino_acid)[4:]
        table[restype, 4 : 4 + len(names)] = [name[letter] in wanted for name in names]
    return table


POLAR, _OXYGEN = _slots("NO", 0), _slots("O", 0)
_GAMMA, _BEYOND_BETA = _slots("G", 1), _slots("GDEZH", 1)
_GAMMA[RESTYPES["PRO"]] = _BEYOND_BETA[RESTYPES["PRO"]] = False  # its ring would tell where its N is
_OWN_GROUPS = np.stack([_GAMMA, _BEYOND_BETA], axis=1)


class PolarAtoms(NamedTuple):
    """The side chains' nitrogens and oxygens, once for each conformer that has them."""

    atom: NDArray
    row: NDArray
    is_oxygen: NDArray
    contact_group: NDArray


@remembered
def polar_atoms(topology: Topology) -> PolarAtoms:
    row, slot = np.divmod(np.flatnonzero(POLAR[topology.restype] & (topology.heavy >= 0)), MOST_HEAVY_ATOMS)
    return PolarAtoms(topology.heavy[row, slot], row, _OXYGEN[topology.restype[row], slot], topology.contact_group[row])


@remembered
def _shares(topology: Topology) -> NDArray:
    """The conformers of one residue count as one between them."""
    return 1 / np.bincount(topology.residue)[topology.residue].astype(np.float32)


def surroundings(conformation: Conformation, backbone: Backbone, rows: NDArray) -> NDArray:
    """The moments of the peptide before each row, shape (4, 16, n)."""
    topology, middles = conformation.topology, backbone.middles[:, :-1]
    share = _shares(topology)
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
    residue = topology.residue
    chain = np.array([rows, backbone.previous[rows], backbone.following[rows]])
    apart = (np.where(chain < 0, -1, residue.take(chain)).take(mine, axis=1) != residue.take(other)).all(axis=0)
    mine, other = mine[apart], other[apart]
    own = rows.take(mine)

    nitrogen, alpha = backbone.atoms[:2].take(other, axis=2)
    carbon, oxygen = backbone.atoms[2:].take(backbone.previous[other], axis=2)
    donor = nitrogen + _DONOR_OUT * unit(unit(nitrogen - alpha) + unit(nitrogen - carbon))
    donor[:, backbone.restype[other] == RESTYPES["PRO"]] = np.nan
    offset = np.stack([donor, oxygen, backbone.middles.take(other, axis=1)], axis=1)
    offset -= backbone.middles.take(own, axis=1)[:, None]
    return _in_shells(offset, _BACKBONE_SHELLS, share[other], mine, len(rows))


def _polar_neighbours(conformation: Conformation, middles: NDArray, share: NDArray, rows: NDArray) -> NDArray:
    group, polar = conformation.topology.contact_group, polar_atoms(conformation.topology)
    points, centres = conformation.xyz.take(polar.atom, axis=0), middles.T[rows]
    mine, other, _ = close_pairs(centres, points, POLAR_REACH, group[rows], polar.contact_group)
    offset = np.ascontiguousarray((points.take(other, axis=0) - centres.take(mine, axis=0)).T)[:, None]
    counts = share[polar.row[other]] * (polar.is_oxygen[other] == [[[False]], [[True]]])
    return _in_shells(offset, _POLAR_SHELLS, counts, mine, len(rows))


def _own_side_chains(conformation: Conformation, middles: NDArray, rows: NDArray) -> NDArray:
    """Where the gamma atoms lie, and all beyond CB, on either side. Unlike CB, they hardly follow a flip."""
    topology = conformation.topology
    both = np.array([topology.previous[rows], rows])
    atoms, restype = topology.heavy[both], topology.restype[both]
    offset = conformation.xyz.take(atoms, axis=0) - middles.T[:, None]
    there = (atoms >= 0) & (np.einsum("...k,...k->...", offset, offset) < _OWN_WITHIN**2)
    offset[~there] = 0
    chosen = (_OWN_GROUPS.take(restype, axis=0) & there[:, :, None]).astype(np.float32)
    count = chosen.sum(axis=3, keepdims=True)
    moments = np.concatenate([np.minimum(count, 1), _OWN_SCALE * (chosen @ offset) / np.maximum(count, 1)], axis=3)
    return moments.transpose(3, 0, 2, 1).reshape(4, 4, len(rows))


def _in_shells(offset: NDArray, shells: NDArray, counts: NDArray, place: NDArray, places: int) -> NDArray:
    """Moments (4, shells, places) of neighbours at offsets (3, types, pairs). `place` rises along the pairs."""
    distance = np.sqrt(dot(offset, offset) + np.float32(1e-6))
    beyond = (distance[:, None] - shells[..., None]) / _SHELL_WIDTH
    beyond[:, 0] = np.maximum(beyond[:, 0], 0)  # the inner shell is solid
    each = np.concatenate([np.ones_like(distance)[None], offset / distance])
    each[np.isnan(each)] = 0
    each = (each[:, :, None] * (np.fmax(1 - np.abs(beyond), 0) * counts)).reshape(4, shells.size, len(place))
    sums = np.zeros((4, shells.size, places), np.float32)
    starts = run_starts(place).nonzero()[0]
    sums[..., place[starts]] = np.add.reduceat(each, starts, axis=-1)
    return sums
