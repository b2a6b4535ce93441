"""The network that says which amino acid suits a place. It learns from sound chains, blurred as by a poor map."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import NDArray

from ....chemistry import AMINO_ACIDS, NO_RESTYPE
from ....learning import Example, initial_layers, train
from ....mistakes import Layers, dot
from ..network import features, grid_around, nearest, scores
from ..trace import Trace, line_of, trace_of, trace_through

STEPS = 54000
_PAIR, _HIDDEN = (96, 96), (256, 192)  # units in each layer
_BATCH = 256
_NOISE = 0.05, 0.55  # Å along each axis: the least and the most, of which each stretch of chain has its own
_SIDE_CHAIN_NOISE = 0.5  # Å along each axis, beside that of its CA
_UNKNOWN_TYPES, _UNBUILT_SIDE_CHAINS = 0.05, 0.3  # shares of the neighbours


class Chains(NamedTuple):
    """Sound chains, end to end."""

    alpha: NDArray
    centre: NDArray
    restype: NDArray
    places: NDArray  # those to learn from
    apart: NDArray  # (places, NEIGHBOURS): how many places on from each its neighbours are
    shares: NDArray


def chains_of(example: Example) -> Chains:
    line, trace = line_of(example.conformation.topology), trace_of(example.conformation)
    places = np.flatnonzero(line.judged & np.isfinite(trace.frame[0, 0]))
    others, shares = nearest(trace, grid_around(trace, line.group, places), line.group, places)
    apart = (others - places[:, None]).astype(np.int32)
    return Chains(trace.alpha, trace.centre, trace.restype, places, apart, shares.astype(np.float16))


def joined(parts: Sequence[Chains]) -> Chains:
    alpha, centre, restype, places, apart, shares = zip(*parts, strict=True)
    starts = np.cumsum([0, *map(len, restype[:-1])])
    moved = [each + start for each, start in zip(places, starts, strict=True)]
    return Chains._make([*map(np.hstack, (alpha, centre, restype, moved)), np.vstack(apart), np.vstack(shares)])


def learn_types(chains: Chains, rng: np.random.Generator, effort: float) -> dict[str, Layers]:
    def loss(networks: dict[str, Layers], restype: Any, *tables: Any) -> Any:
        truth = jax.nn.one_hot(restype, len(AMINO_ACIDS))
        return -(truth * jax.nn.log_softmax(scores(networks, *tables))).sum(axis=1).mean()

    batches = _batches(chains, rng)
    _, own, pairs, _ = next(batches)
    # The last layer of a network starts small, which suits only that of the whole.
    networks = {
        "pair": initial_layers([pairs.shape[1], *_PAIR, 1], rng)[:-1],
        "own": initial_layers([own.shape[1], _HIDDEN[0]], rng),
        "around": initial_layers([_PAIR[-1], _HIDDEN[0]], rng),
        "type": initial_layers([*_HIDDEN, len(AMINO_ACIDS)], rng),
    }
    return train(networks, loss, batches.__next__, max(1, round(effort * STEPS)), rate=4e-3, decay=0.03)


def _batches(chains: Chains, rng: np.random.Generator) -> Iterator[tuple[NDArray, ...]]:
    while True:
        trace = _blurred(chains, rng)
        order = np.resize(rng.permutation(len(chains.places)), (len(chains.places) // _BATCH + 1, _BATCH))
        for chosen in order:
            places, shares = chains.places[chosen], chains.shares[chosen].astype(np.float32)
            yield chains.restype[places], *features(trace, places, places[:, None] + chains.apart[chosen], shares)


def _blurred(chains: Chains, rng: np.random.Generator) -> Trace:
    """With errors that run along the chain and keep the CAs as far apart as they were, like those of refinement."""
    count = len(chains.restype)

    def noise() -> NDArray:
        return rng.standard_normal((3, count), np.float32)

    slow = noise()
    for _ in range(4):
        slow = slow + np.roll(slow, 1, axis=1)
    size = rng.uniform(*_NOISE, count // 16 + 1).astype(np.float32).repeat(16)[:count]
    alpha = chains.alpha + size * (noise() + slow / slow.std())
    bond = np.diff(chains.alpha)
    squares = dot(bond, bond)
    for _ in range(6):
        bond = np.diff(alpha)
        excess = np.nan_to_num(bond * (1 - np.sqrt(squares / dot(bond, bond))) / 2)
        alpha[:, :-1] += excess
        alpha[:, 1:] -= excess
    centre = chains.centre + (alpha - chains.alpha) + _SIDE_CHAIN_NOISE * noise()
    draw = rng.random(count)
    centre[:, draw < _UNBUILT_SIDE_CHAINS] = np.nan
    return trace_through(alpha, centre, np.where(draw < _UNKNOWN_TYPES, NO_RESTYPE, chains.restype))
