"""The backbone as the peptide networks see it: the CA trace, and where each C=O points.

Vectors have their coordinates first, shape (3, ...), so that all arithmetic runs along the rows.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import geometry
from ..chemistry import RESTYPES
from ..structure import Conformation, Topology
from .kind import remembered

# A window runs from the fifth residue before a row to the fourth after it: five on either side of its peptide.
WINDOW, BEFORE, OWN = 10, 4, 5
CARBONYLS = [2, 3, 4, 6, 7, 8]  # the places in a window whose peptides' directions are seen
_LONGEST_CARBONYL, _FARTHEST = 2.0, 1e6  # Å

dot, cross, unit = (partial(each, axis=0) for each in (geometry.dot, geometry.cross, geometry.unit))


class Connectivity(NamedTuple):
    """The part of a `Backbone` that no movement changes."""

    coordinates: NDArray  # where those of its atoms are among all the structure's, flattened
    missing: NDArray  # the places in that, flattened too, of the atoms that the structure lacks
    restype: NDArray
    chirality: NDArray
    previous: NDArray
    following: NDArray
    window: NDArray


class Backbone(NamedTuple):
    """Arrays run over the rows, and have a last place for index -1, which is NaN or -1."""

    atoms: NDArray  # (4, 3, rows + 1): N, CA, C and O
    carbonyl: NDArray  # (3, rows + 1): the unit vector of the C=O before the row, square to the line from CA to CA
    middles: NDArray  # (3, rows + 1): halfway between those two CAs
    restype: NDArray
    chirality: NDArray  # 1 for L, -1 for D, 0 for glycine and the unknown
    previous: NDArray
    following: NDArray
    window: NDArray  # (WINDOW, rows + 1): the rows around each; -1 beyond the end of a chain

    def windows(self, rows: NDArray) -> NDArray:
        return self.window.take(rows, axis=1)


@remembered
def backbone_of(conformation: Conformation) -> Backbone:
    index, missing, restype, chirality, previous, following, window = connectivity_of(conformation.topology)
    atoms = conformation.xyz.take(index)
    atoms.put(missing, 0)
    if not -_FARTHEST < atoms.min() <= atoms.max() < _FARTHEST:
        atoms[np.abs(atoms) > _FARTHEST] = np.nan
    atoms.put(missing, np.nan)
    bond, before = (atoms[3] - atoms[2]).take(previous, axis=1), atoms[1].take(previous, axis=1)
    bond[:, (dot(bond, bond) > _LONGEST_CARBONYL**2).nonzero()[0]] = np.nan
    carbonyl = square_to(bond, unit(atoms[1] - before))
    return Backbone(atoms, carbonyl, (atoms[1] + before) / 2, restype, chirality, previous, following, window)


@remembered
def connectivity_of(topology: Topology) -> Connectivity:
    restype, chirality, previous, following = (
        np.append(column, -1)
        for column in (topology.restype, topology.chirality, topology.previous, topology.following)
    )
    window = np.empty((WINDOW, len(restype)), np.intp)
    window[OWN] = np.append(np.arange(len(topology)), -1)
    for place in range(OWN, 0, -1):
        window[place - 1] = previous.take(window[place])
    for place in range(OWN, WINDOW - 1):
        window[place + 1] = following.take(window[place])
    atoms = np.append(topology.heavy[:, :4], [[-1] * 4], axis=0).T.copy()
    index, chirality = (
        3 * atoms[:, None] + np.arange(3)[:, None],
        chirality * ((restype >= 0) & (restype != RESTYPES["GLY"])),
    )
    return Connectivity(index, np.flatnonzero(index < 0), restype, chirality, previous, following, window)


def square_to(vectors: NDArray, axis: NDArray) -> NDArray:
    """The unit vectors along the part of each that is square to a unit axis."""
    return unit(vectors - axis * dot(vectors, axis))
