"""Which amino acid suits a place, from the CAs along its chain and from the residues around its side chain's site.

One small network describes each neighbour, and a second turns their sum into a score for each amino acid. Neither is
told the type of a residue near in the chain, which would be out of register too.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...chemistry import AMINO_ACIDS
from ...mistakes import Layers, dot, forward, rectified, unit
from ...structure import CellList, grid_of, maybe_near
from .trace import WINDOW, Trace

NEIGHBOURS = 20
REACH = 12.0  # Å from a site to a neighbour's CA
HIDDEN_WITHIN = 6  # residues along the chain

_STEPS = np.array([step for step in range(-WINDOW, WINDOW + 1) if step])
_TYPES = np.arange(len(AMINO_ACIDS))
# Å: a distance is given as its nearness to each of these, which are evenly spaced.
_TO_CA, _TO_SITE, _TO_CENTRE = np.arange(4, 11, 2.0), np.arange(2, 10, 1.5), np.arange(2, 10, 1.5)


class Features(NamedTuple):
    """What the networks are given for n places."""

    own: NDArray  # (n, columns)
    pairs: NDArray  # (n * NEIGHBOURS, columns)
    shares: NDArray  # (n, NEIGHBOURS): how much each neighbour counts


def grid_around(trace: Trace, group: NDArray, places: NDArray) -> CellList:
    """The CAs that may be neighbours of these places."""
    near = maybe_near(trace.sites(places).T, trace.alpha.T, REACH)
    grid = grid_of(trace.alpha.T[near], REACH, group[near])
    return grid._replace(given=near[grid.given])


def nearest(trace: Trace, grid: CellList, group: NDArray, places: NDArray) -> tuple[NDArray, NDArray]:
    """The places nearest to each one's site, or 0, and their shares; both (n, NEIGHBOURS).

    A share falls to nothing as a neighbour gives way to the next, so that a chance never jumps as atoms move.
    """
    counts, found, _, squares = grid.near(trace.sites(places).T, REACH, group[places])
    centre, other, distance = np.arange(len(places)).repeat(counts), grid.given[found], np.sqrt(squares)
    distance[other == places[centre]] = REACH  # its own
    order = np.append(np.argsort(centre * 2 * REACH + distance), -1)
    rank = np.arange(NEIGHBOURS + 1)
    chosen = order[np.where(rank < counts[:, None], (counts.cumsum() - counts)[:, None] + rank, -1)]
    distance = np.append(distance, np.float32(REACH))[chosen]
    return np.append(other, 0)[chosen[:, :-1]], (distance[:, -1:] - distance[:, :-1]).clip(0, 1)


def features(trace: Trace, places: NDArray, others: NDArray, shares: NDArray) -> Features:
    alpha, frame = trace.alpha.take(places, axis=1)[..., None], trace.frame.take(places, axis=2)[..., None]

    def seen(vectors: NDArray) -> NDArray:
        return frame[:, 0] * vectors[0] + frame[:, 1] * vectors[1] + frame[:, 2] * vectors[2]

    along = seen(trace.alpha.take(places[:, None] + _STEPS, axis=1) - alpha)
    length = np.sqrt(dot(along, along))
    own = np.concatenate([2 * unit(along), [length / 2 - 3, np.isnan(length)]]).transpose(1, 0, 2)

    apart = others - places[:, None]
    shown = np.abs(apart) > HIDDEN_WITHIN
    site = trace.sites(places)[..., None]
    there, out = seen(trace.alpha.take(others, axis=1) - site), seen(trace.frame[0].take(others, axis=1))
    centre = seen(np.where(shown, trace.centre.take(others, axis=1), np.float32(np.nan)) - site)
    columns = [
        there / 4,
        out,
        seen(trace.frame[1].take(others, axis=1)),
        (centre - there) / 2,
        _nearness(there, _TO_CA),
        _nearness(there + 2 * out, _TO_SITE),
        _nearness(centre, _TO_CENTRE),
        apart == _STEPS[:, None, None],
        shown[None],
        np.where(shown, trace.restype.take(others), -1) == _TYPES[:, None, None],
    ]
    pairs = np.concatenate(columns, dtype=np.float32)
    return Features(_known(own.reshape(len(places), -1)), _known(pairs).reshape(len(pairs), -1).T, shares)


def scores(networks: Mapping[str, Layers], own: NDArray, pairs: NDArray, shares: NDArray) -> NDArray:
    """Shape (n, 20), whose softmax is the chance of each amino acid. It serves NumPy, and jax in training."""
    described = rectified(forward(networks["pair"], pairs)).reshape(*shares.shape, -1)
    around = (shares[:, None] @ described)[:, 0] / 4
    return forward(networks["type"], rectified(forward(networks["own"], own) + forward(networks["around"], around)))


def _nearness(offsets: NDArray, marks: NDArray) -> NDArray:
    steps = (np.sqrt(dot(offsets, offsets)) - marks.astype(np.float32)[:, None, None]) / float(marks[1] - marks[0])
    return np.maximum(1 - np.abs(steps), 0)


def _known(table: NDArray) -> NDArray:
    table[np.isnan(table)] = 0
    return table
