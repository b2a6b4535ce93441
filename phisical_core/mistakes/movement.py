"""Which residues an edit touched, found without a pass over all the atoms."""

import numpy as np
from numpy.typing import NDArray

from ..structure import Topology
from .remembering import remembered


def moved_slots(topology: Topology, moved: NDArray) -> tuple[NDArray, ...]:
    """The rows and columns of `topology.heavy` that hold some atoms, whose indices rise."""
    lowest, highest = _spans(topology)
    rows = ((lowest <= moved[-1]) & (highest >= moved[0])).nonzero()[0]
    heavy = topology.heavy[rows]
    place, slot = (moved.take(moved.searchsorted(heavy), mode="clip") == heavy).nonzero()
    return rows[place], slot


@remembered
def _spans(topology: Topology) -> tuple[NDArray, NDArray]:
    """The lowest and the highest index of each row's heavy atoms."""
    heavy = topology.heavy.T.copy()
    return np.where(heavy < 0, len(topology.given), heavy).min(axis=0), heavy.max(axis=0)
