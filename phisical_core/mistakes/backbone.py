"""The backbone as the peptide networks see it: the CA trace, and where each C=O points.

Vectors have their coordinates first, shape (3, ...), so that all arithmetic runs along the rows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..chemistry import KINDS
from ..structure import Conformation, Topology
from .network import library_of
from .remembering import remembered

# A window runs from the fifth residue before a row to the fourth after it: five on either side of its peptide.
WINDOW, BEFORE, OWN = 10, 4, 5
CARBONYLS = [2, 3, 4, 6, 7, 8]  # the places in a window whose peptides' directions are seen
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


@remembered
def backbone_of(conformation: Conformation) -> Backbone:
    index, kind, hand, previous, following = _layout(conformation.topology)
    atoms = conformation.xyz.take(index, axis=0).transpose(0, 2, 1).copy()
    atoms[(index[:, None] < 0) | (np.abs(atoms) > 1e6)] = np.nan
    bond = (atoms[3] - atoms[2]).take(previous, axis=1)
    bond[:, dot(bond, bond) > _LONGEST_CARBONYL**2] = np.nan
    carbonyl = square_to(bond, unit(atoms[1] - atoms[1].take(previous, axis=1)))
    return Backbone(atoms, carbonyl, kind, hand, previous, following)


@remembered
def _layout(topology: Topology) -> tuple[NDArray, ...]:
    """The indices (4, rows + 1) of the atoms, and the other columns of a `Backbone`."""
    kind, hand, previous, following = (
        np.append(column, -1) for column in (topology.kind, topology.hand, topology.previous, topology.following)
    )
    index = np.append(topology.heavy[:, :4], [[-1] * 4], axis=0).T.copy()
    return index, kind, hand * ((kind >= 0) & (kind != KINDS["GLY"])), previous, following


def dot(first: NDArray, second: NDArray) -> NDArray:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


def cross(a: NDArray, b: NDArray) -> NDArray:
    return library_of(a).asarray([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def unit(vectors: NDArray) -> NDArray:
    return vectors / library_of(vectors).sqrt(dot(vectors, vectors) + 1e-12)


def square_to(vectors: NDArray, axis: NDArray) -> NDArray:
    """The unit vectors along the part of each that is square to a unit axis."""
    return unit(vectors - axis * dot(vectors, axis))
