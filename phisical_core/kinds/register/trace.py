"""The chains as one line of *places*, each with a CA: all that the network sees, so no residue gives its type away.

Each run of bonded residues is laid out from N to C, with empty places between runs. So the residue k further on is k
places further on, and nothing reaches across a break. Vectors have their coordinates first.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...chemistry import NO_RESTYPE
from ...mistakes import cross, remembered, unit
from ...structure import CA, Conformation, Topology, run_starts

LONGEST_SHIFT = 10  # residues, either way
BLOCK = 32  # places. Each run starts a block, so that its chances do not depend on what comes before it in the file.
WINDOW = 4  # residues on either side of a place, whose CAs the network sees
_SHORTEST_RUN = 3  # residues: fewer make no frame
_SHORTEST_JUDGED, _SMALLEST_MODEL = 8, 30  # residues in a run, and in all that can touch it
_SITE_FROM_CA = 2.0  # Å: about where the centre of a side chain is
_FARTHEST = 1e6  # Å


class Line(NamedTuple):
    """What no movement changes. The arrays but `place` run over the places, and hold -1 at an empty one."""

    place: NDArray  # of each row; the conformers of a residue share one. 0, which is empty, if it has none.
    row: NDArray  # the residue's first conformer
    alpha: NDArray  # its CA among the atoms
    side_chain: NDArray  # (places, 10): its atoms from CB on, with CB again for any that it lacks
    shares: NDArray  # (places, 1, 10): of each in their centre; NaN without a CB
    restype: NDArray  # `NO_RESTYPE` too for a D-amino acid
    group: NDArray  # its contact group
    judged: NDArray  # whether the network can speak of it


class Trace(NamedTuple):
    """Arrays run over the places, and coordinates are NaN where there are none."""

    alpha: NDArray  # (3, places)
    frame: NDArray  # (3 axes, 3, places): out of the chain's bend, along the chain, and square to both
    centre: NDArray  # (3, places): of the side chain
    restype: NDArray

    def sites(self, places: NDArray | slice = slice(None)) -> NDArray:
        """Where any side chain would be, shape (3, places)."""
        return self.alpha[:, places] + _SITE_FROM_CA * self.frame[0][:, places]


@remembered
def line_of(topology: Topology) -> Line:
    rows = topology.first_rows
    head, depth = _runs(np.append(topology.residue, -1)[topology.previous[rows]])
    order = np.lexsort((depth, head))
    run = run_starts(head[order]).cumsum() - 1
    lengths = np.bincount(run)
    room = np.where(lengths >= _SHORTEST_RUN, (lengths + LONGEST_SHIFT + BLOCK - 1) // BLOCK * BLOCK, 0)
    kept = room[run] > 0
    order, run = order[kept], run[kept]
    places = (BLOCK + room.cumsum() - room)[run] + depth[order]
    place, row = np.zeros(len(rows), np.intp), np.full(2 * BLOCK + room.sum(), -1)
    place[order], row[places] = places, rows[order]

    def laid_out(values: NDArray) -> NDArray:
        padded = np.concatenate([values, np.full((1, *values.shape[1:]), -1, values.dtype)])
        return padded[row]

    group, mirrored = laid_out(topology.contact_group), (row >= 0) & (laid_out(topology.chirality) < 0)
    restype = np.where(mirrored, NO_RESTYPE, laid_out(topology.restype))
    judged = (restype >= 0) & (np.convolve(mirrored, np.ones(2 * WINDOW + 1), "same") == 0)
    _, member, size = np.unique(group[places], return_inverse=True, return_counts=True)
    judged[places] &= (lengths[run] >= _SHORTEST_JUDGED) & (size[member] >= _SMALLEST_MODEL)
    alpha, side_chain = laid_out(topology.slots[:, CA]), laid_out(topology.heavy[:, 4:])
    present = side_chain >= 0
    shares = (present / np.where(present[:, 0], present.sum(axis=1), np.nan)[:, None]).astype(np.float32)[:, None]
    side_chain = np.where(present, side_chain, side_chain[:, :1])
    return Line(place[topology.residue], row, alpha, side_chain, shares, restype, group, judged)


@remembered
def trace_of(conformation: Conformation) -> Trace:
    line = line_of(conformation.topology)
    with np.errstate(invalid="ignore", over="ignore"):
        centre = (line.shares @ conformation.xyz.take(line.side_chain, axis=0))[:, 0]
    alpha = np.where(line.alpha[:, None] >= 0, conformation.xyz.take(line.alpha, axis=0), np.float32(np.nan))
    return trace_through(_if_placed(alpha), _if_placed(centre), line.restype)


def trace_through(alpha: NDArray, centre: NDArray, restype: NDArray) -> Trace:
    bonds = np.full((3, alpha.shape[1] + 1), np.nan, np.float32)
    bonds[:, 1:-1] = unit(alpha[:, 1:] - alpha[:, :-1])
    out, along = unit(bonds[:, :-1] - bonds[:, 1:]), unit(bonds[:, :-1] + bonds[:, 1:])
    return Trace(alpha, np.array([out, along, cross(out, along)]), centre, restype)


def _if_placed(points: NDArray) -> NDArray:
    """From shape (n, 3) to (3, n)."""
    points = points.T.copy()
    return np.where((np.abs(points) < _FARTHEST).all(axis=0), points, np.float32(np.nan))


def _runs(previous: NDArray) -> tuple[NDArray, NDArray]:
    """The first residue of each residue's run, and how far on from that it is. A ring is cut before its first."""
    own = np.arange(len(previous))
    # Of two residues that are bonded to one C, the later keeps the bond.
    following = np.full(len(own) + 1, -1)
    following[previous] = own
    previous = np.where(following[previous] == own, previous, -1)
    while True:
        head, lowest, depth = np.where(previous < 0, own, previous), own, (previous >= 0).astype(np.intp)
        for _ in range(len(own).bit_length()):
            head, lowest, depth = head[head], np.minimum(lowest, lowest[head]), depth + depth[head]
        if not (in_ring := previous[head] >= 0).any():
            return head, depth
        previous[lowest[in_ring]] = -1
