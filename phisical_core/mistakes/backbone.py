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
_LONGEST_CARBONYL, _FARTHEST = 2.0, 1e6  # Å


class Layout(NamedTuple):
    """The part of a `Backbone` that no movement changes."""

    coordinates: NDArray  # where those of its atoms are among all the structure's, flattened
    missing: NDArray  # the places in that, flattened too, of the atoms that the structure lacks
    kind: NDArray
    hand: NDArray
    previous: NDArray
    following: NDArray
    window: NDArray


class Backbone(NamedTuple):
    """Arrays run over the rows, and have a last place for index -1, which is NaN or -1."""

    atoms: NDArray  # (4, 3, rows + 1): N, CA, C and O
    carbonyl: NDArray  # (3, rows + 1): the unit vector of the C=O before the row, square to the line from CA to CA
    middles: NDArray  # (3, rows + 1): halfway between those two CAs
    kind: NDArray
    hand: NDArray  # 1 for L, -1 for D, 0 for glycine and the unknown
    previous: NDArray
    following: NDArray
    window: NDArray  # (WINDOW, rows + 1): the rows around each; -1 beyond the end of a chain

    def windows(self, rows: NDArray) -> NDArray:
        return self.window.take(rows, axis=1)


@remembered
def backbone_of(conformation: Conformation) -> Backbone:
    index, missing, kind, hand, previous, following, window = layout_of(conformation.topology)
    atoms = conformation.xyz.take(index)
    atoms.put(missing, 0)
    if not -_FARTHEST < atoms.min() <= atoms.max() < _FARTHEST:
        atoms[np.abs(atoms) > _FARTHEST] = np.nan
    atoms.put(missing, np.nan)
    bond, before = (atoms[3] - atoms[2]).take(previous, axis=1), atoms[1].take(previous, axis=1)
    bond[:, (dot(bond, bond) > _LONGEST_CARBONYL**2).nonzero()[0]] = np.nan
    carbonyl = square_to(bond, unit(atoms[1] - before))
    return Backbone(atoms, carbonyl, (atoms[1] + before) / 2, kind, hand, previous, following, window)


@remembered
def layout_of(topology: Topology) -> Layout:
    kind, hand, previous, following = (
        np.append(column, -1) for column in (topology.kind, topology.hand, topology.previous, topology.following)
    )
    window = np.empty((WINDOW, len(kind)), np.intp)
    window[OWN] = np.append(np.arange(len(topology)), -1)
    for place in range(OWN, 0, -1):
        window[place - 1] = previous.take(window[place])
    for place in range(OWN, WINDOW - 1):
        window[place + 1] = following.take(window[place])
    atoms = np.append(topology.heavy[:, :4], [[-1] * 4], axis=0).T.copy()
    index, hand = 3 * atoms[:, None] + np.arange(3)[:, None], hand * ((kind >= 0) & (kind != KINDS["GLY"]))
    return Layout(index, np.flatnonzero(index < 0), kind, hand, previous, following, window)


def dot(first: NDArray, second: NDArray) -> NDArray:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


def cross(a: NDArray, b: NDArray) -> NDArray:
    (x, y, z), (u, v, w) = (a[0], a[1], a[2]), (b[0], b[1], b[2])
    return library_of(a).asarray([y * w - z * v, z * u - x * w, x * v - y * u])


def unit(vectors: NDArray) -> NDArray:
    return vectors / library_of(vectors).sqrt(dot(vectors, vectors) + 1e-12)


def square_to(vectors: NDArray, axis: NDArray) -> NDArray:
    """The unit vectors along the part of each that is square to a unit axis."""
    return unit(vectors - axis * dot(vectors, axis))
