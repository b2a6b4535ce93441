"""The backbone as the peptide networks see it: the CA trace, where each C=O points, and what lies around it.

Vectors have their coordinates first, shape (3, ...), so that all arithmetic runs along the rows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..chemistry import KINDS
from ..structure import Conformation, close_pairs

# A window runs from the fifth residue before a row to the fourth after it: five on either side of its peptide.
WINDOW, BEFORE, OWN = 10, 4, 5
CARBONYLS = [2, 3, 4, 6, 7, 8]  # the places in a window whose peptides' directions are seen
REACH = 7.5  # Å between the middles of two peptides, within which one is part of the other's surroundings
# The distances from a peptide's middle, in Å, at which others' donors, oxygens and middles are counted.
_SHELLS = np.array([[2.4, 4.0], [3.3, 4.8], [4.7, 6.3]], np.float32)
_SHELL_WIDTH = np.float32(1.2)
_DONOR_OUT = np.float32(1.9)  # Å from N along its N-H: between the hydrogen and the oxygen that it would bind
_LONGEST_CARBONYL = 2.0  # Å


class Backbone(NamedTuple):
    """Arrays run over the rows, and have a last place for index -1, which is NaN or -1."""

    atoms: NDArray  # (4, 3, rows + 1): N, CA, C and O
    carbonyl: NDArray  # (3, rows + 1): the unit vector of the C=O before the row, square to the line from CA to CA
    kind: NDArray
    hand: NDArray  # 1 for L, -1 for D, 0 for glycine and the unknown
    previous: NDArray
    following: NDArray

    def windows(self, rows: NDArray) -> NDArray:
        """The rows around each of these, shape (WINDOW, n); -1 beyond the end of a chain."""
        window = np.empty((WINDOW, len(rows)), np.intp)
        window[OWN] = rows
        for place in range(OWN, 0, -1):
            window[place - 1] = self.previous.take(window[place])
        for place in range(OWN, WINDOW - 1):
            window[place + 1] = self.following.take(window[place])
        return window

    def middles(self) -> NDArray:
        """Halfway between the CAs of each peptide, shape (3, rows + 1)."""
        return (self.atoms[1] + self.atoms[1].take(self.previous, axis=1)) / 2


def backbone_of(conformation: Conformation, xyz: NDArray | None = None) -> Backbone:
    """Of a conformation, or of its topology at other coordinates."""
    topology = conformation.topology
    index = np.append(topology.heavy[:, :4], [[-1] * 4], axis=0).T
    points = (conformation.xyz if xyz is None else xyz).take(index, axis=0).transpose(0, 2, 1)
    atoms = np.where((index[:, None] >= 0) & (np.abs(points) < 1e6), points, np.float32("nan")).copy()
    previous, following, kind, hand = (
        np.append(column, -1) for column in (topology.previous, topology.following, topology.kind, topology.hand)
    )
    bond = (atoms[3] - atoms[2]).take(previous, axis=1)
    bond[:, dot(bond, bond) > _LONGEST_CARBONYL**2] = np.nan
    carbonyl = square_to(bond, unit(atoms[1] - atoms[1].take(previous, axis=1)))
    return Backbone(atoms, carbonyl, kind, hand * ((kind >= 0) & (kind != KINDS["GLY"])), previous, following)


def surroundings(conformation: Conformation, backbone: Backbone, rows: NDArray) -> NDArray:
    """The other peptides around each row's: the hydrogen bonds that it could make, and the room that it has.

    Shape (4, shells, n): how many donors, oxygens or middles lie in each shell, and the sum of the directions to them.
    """
    topology, middles = conformation.topology, backbone.middles()[:, :-1]
    mine, other, _ = close_pairs(middles.T[rows], middles.T, REACH, topology.model[rows], topology.model)
    residue = np.append(topology.residue, -1)
    own, theirs = rows[mine], residue[other]
    apart = (theirs != residue[own]) & (theirs != residue[backbone.previous[own]])
    apart &= theirs != residue[backbone.following[own]]
    mine, own, other = mine[apart], own[apart], other[apart]

    nitrogen, alpha = backbone.atoms[:2].take(other, axis=2)
    carbon, oxygen = backbone.atoms[2:].take(backbone.previous[other], axis=2)
    donor = nitrogen + _DONOR_OUT * unit(unit(nitrogen - alpha) + unit(nitrogen - carbon))
    donor[:, backbone.kind[other] == KINDS["PRO"]] = np.nan
    offset = np.stack([donor, oxygen, middles[:, other]], axis=1) - middles[:, None, own]
    distance = np.sqrt(dot(offset, offset) + np.float32(1e-6))
    beyond = (distance[:, None] - _SHELLS[..., None]) / _SHELL_WIDTH
    beyond[:, 0] = beyond[:, 0].clip(min=0)  # the inner shell is solid
    # The conformers of one residue count as one between them.
    weight = np.fmax(1 - np.abs(beyond), 0) / np.bincount(topology.residue)[residue[other]].astype(np.float32)
    moments = np.concatenate([np.ones_like(distance)[None], offset / distance])
    moments[np.isnan(moments)] = 0
    return _sum_by_row((moments[:, :, None] * weight).reshape(4, _SHELLS.size, -1), mine, len(rows))


def dot(first: NDArray, second: NDArray) -> NDArray:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


def cross(a: NDArray, b: NDArray) -> NDArray:
    """For the arrays of NumPy and of jax alike."""
    library = np if isinstance(a, np.ndarray) else a.__array_namespace__()
    return library.stack([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def unit(vectors: NDArray) -> NDArray:
    return vectors * (dot(vectors, vectors) + 1e-12) ** -0.5


def square_to(vectors: NDArray, axis: NDArray) -> NDArray:
    """The unit vectors along the part of each that is square to a unit axis."""
    return unit(vectors - axis * dot(vectors, axis))


def _sum_by_row(values: NDArray, row: NDArray, rows: int) -> NDArray:
    """Sums along the last axis, by rising `row`."""
    sums = np.zeros((*values.shape[:-1], rows), np.float32)
    starts = np.flatnonzero(np.diff(row, prepend=-1))
    sums[..., row[starts]] = np.add.reduceat(values, starts, axis=-1)
    return sums
