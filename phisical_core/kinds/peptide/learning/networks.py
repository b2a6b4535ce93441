"""The three peptide networks. They learn from sound chains alone, blurred and with simulated flips."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from ....chemistry import RESTYPES
from ....learning import Example, initial_layers, train
from ....mistakes import CARBONYLS, OWN, WINDOW, Backbone, Layers, backbone_of, dot, forward, unit
from .. import chance as peptide
from .. import features as peptide_features
from ..surroundings import BACKBONE_MOMENTS, OWN_MOMENTS, surroundings
from .flips import with_flips

HIDDEN = {"direction": (192, 128, 96), "as_built": (192, 128, 96), "screen": (96, 48)}
STEPS = {"direction": 14000, "as_built": 10000}
_BATCH, _BATCHES_AT_ONCE = 512, 8
_NOISE = {"direction": 0.4, "as_built": 0.2}  # Å, at most; the simulation has added its own to the second
_HELIX_SHARE = 0.15  # helices are a third of all peptides, and teach little
_FLIP_RATES = {"helix": 0.02, "proline": 0.04, "other": 0.14}
_TARGET_SHARPNESS = 25.0  # a von Mises kappa: the true direction is spread over about 11 degrees
_SIMULATIONS = 2


class Chains(NamedTuple):
    """Sound backbones, end to end."""

    backbone: Backbone
    around: NDArray  # the `surroundings` of every row
    cis: NDArray
    usable: NDArray


def chains_of(example: Example) -> Chains:
    conformation = example.conformation
    backbone, rows = backbone_of(conformation), np.arange(len(conformation.topology))
    cis = np.abs(conformation.torsions.measured[0]) < peptide.CIS_UNDER
    # The surroundings are costly, so they are blurred once and for all.
    rng = np.random.default_rng(len(conformation.xyz))
    noise = rng.uniform(0, _NOISE["direction"]) * rng.standard_normal(conformation.xyz.shape, np.float32)
    blurred = replace(conformation, xyz=conformation.xyz + noise)
    columns = surroundings(blurred, backbone, rows), cis, peptide.can_be_judged(conformation, backbone, rows)
    return Chains(backbone, *(np.concatenate([each, np.zeros_like(each[..., :1])], axis=-1) for each in columns))


def joined(parts: Sequence[Chains]) -> Chains:
    starts = np.cumsum([0, *(len(part.cis) for part in parts)])

    def shifted(backbone: Backbone, start: int) -> Backbone:
        rows = {name: getattr(backbone, name) for name in ("previous", "following", "window")}
        return backbone._replace(**{name: np.where(each < 0, -1, each + start) for name, each in rows.items()})

    backbones = [shifted(part.backbone, start) for part, start in zip(parts, starts, strict=False)]
    backbone = Backbone(*(np.concatenate(column, axis=-1) for column in zip(*backbones, strict=True)))
    return Chains(backbone, *(np.concatenate(column, axis=-1) for column in list(zip(*parts, strict=True))[1:]))


def learn_direction(chains: Chains, rng: np.random.Generator, effort: float) -> Layers:
    """The direction and isomer of a peptide, from all but the peptide itself."""
    rows = _thinned(chains, _in_helix(chains.backbone), rng)

    def loss(layers: Layers, table: Any, angle: Any, cis: Any) -> Any:
        spread = _spread(angle)
        target = jnp.hstack([spread * ~cis[:, None], spread * cis[:, None]])
        return -(target * jax.nn.log_softmax(forward(layers, table))).sum(axis=1).mean()

    batch = _batches(chains, [(chains.backbone, rows)], "direction", rng)
    layers = initial_layers([batch()[0].shape[1], *HIDDEN["direction"], 2 * peptide_features.BINS], rng)
    return train(layers, loss, batch, max(1, round(effort * STEPS["direction"])), rate=4e-3, decay=0.03)


def learn_as_built(chains: Chains, rng: np.random.Generator, effort: float) -> dict[str, Layers]:
    """How far a peptide is from its true direction, in chains that gave way to their flips; and the screen."""
    helix, sources = _in_helix(chains.backbone), []
    proline = chains.backbone.restype == RESTYPES["PRO"]
    rate = np.select([helix, proline], [_FLIP_RATES["helix"], _FLIP_RATES["proline"]], _FLIP_RATES["other"])
    for _ in range(_SIMULATIONS):
        flipped = chains.usable & (rng.random(len(rate)) < rate)
        flipped[1:] &= ~flipped[:-1] | (rng.random(len(rate) - 1) < 0.4)
        rows = np.concatenate([_thinned(chains, helix, rng), np.flatnonzero(flipped).repeat(2)])
        sources.append((with_flips(chains.backbone, flipped, rng), rows))

    def loss(networks: dict[str, Layers], table: Any, angle: Any, _: Any) -> Any:
        scores = jax.nn.log_softmax(forward(networks["as_built"], table))
        quick = forward(networks["screen"], table[:, : -peptide_features.SURROUNDINGS])[:, 0]
        return (jax.nn.softplus(quick) - quick * (jnp.cos(angle) < 0) - (_spread(angle) * scores).sum(axis=1)).mean()

    batch = _batches(chains, sources, "as_built", rng)
    inputs = batch()[0].shape[1]
    networks = {
        "as_built": initial_layers([inputs, *HIDDEN["as_built"], peptide_features.BINS], rng),
        "screen": initial_layers([inputs - peptide_features.SURROUNDINGS, *HIDDEN["screen"], 1], rng),
    }
    return train(networks, loss, batch, max(1, round(effort * STEPS["as_built"])), rate=4e-3, decay=0.03)


def _spread(angle: Any) -> Any:
    return jax.nn.softmax(_TARGET_SHARPNESS * jnp.cos(peptide_features.BIN_ANGLES - angle[:, None]))


def _in_helix(backbone: Backbone) -> NDArray:
    alpha = backbone.atoms[1].take(backbone.windows(np.arange(len(backbone.restype)))[2:9], axis=1)
    one_turn = alpha[:, 4:] - alpha[:, :3]
    return dot(one_turn, one_turn).max(axis=0) < 6.8**2


def _thinned(chains: Chains, helix: NDArray, rng: np.random.Generator) -> NDArray:
    return np.flatnonzero(chains.usable & (~helix | (rng.random(len(helix)) < _HELIX_SHARE)))


def _batches(
    chains: Chains, sources: Sequence[tuple[Backbone, NDArray]], network: str, rng: np.random.Generator
) -> Callable[[], tuple[NDArray, ...]]:
    """Features, true angles and isomers, with fresh noise each time. A source is a backbone and the rows to draw."""

    def generate() -> Iterator[tuple[NDArray, ...]]:
        while True:
            for backbone, pool in sources:
                rows = rng.choice(pool, _BATCH * _BATCHES_AT_ONCE)
                windows = peptide_features.windows_of(backbone, rows, chains.around.take(rows, axis=2))
                blurred = _blurred(windows, _NOISE[network], rng)
                table, frame = peptide_features.features(blurred, as_built=network == "as_built")
                angle = peptide_features.angle_in(frame, chains.backbone.carbonyl[:, rows] * windows.chirality)
                columns = np.ascontiguousarray(table), angle, chains.cis[rows]
                yield from zip(*(np.split(column, _BATCHES_AT_ONCE) for column in columns), strict=True)

    return generate().__next__


def _blurred(windows: peptide_features.Windows, most: float, rng: np.random.Generator) -> peptide_features.Windows:
    """As in a poor model: all a little off, a neighbour flipped now and then, chains cut short, surroundings absent."""
    count = len(windows.chirality)
    sigma = most * rng.random(count, np.float32)

    def shaken(vectors: NDArray) -> NDArray:
        return vectors + sigma * rng.standard_normal(vectors.shape, np.float32)

    place = np.arange(WINDOW)[:, None]
    first = np.where(rng.random(count) < 0.05, rng.integers(1, OWN, count), 0)
    last = np.where(rng.random(count) < 0.05, rng.integers(OWN, WINDOW - 1, count), WINDOW)
    gone = (place < first) | (place > last)
    alpha, others = shaken(windows.alpha), unit(shaken(windows.others))
    alpha[:, gone] = np.nan
    others[:, rng.random(others.shape[1:]) < 0.03] *= -1
    others[:, (gone | np.roll(gone, 1, axis=0))[CARBONYLS] | (rng.random(count) < 0.1)] = np.nan
    assert windows.around is not None
    around = windows.around * (rng.random(count) > 0.05)
    around[:, BACKBONE_MOMENTS.stop :] *= rng.random(count) > 0.1
    own = around[:, OWN_MOMENTS]
    # One side chain in ten is in a wrong rotamer, or is not built.
    astray = (rng.random((2, count)) < 0.1).repeat(2, axis=0)
    own[1:] += own[0] * np.where(astray, 0.4, sigma / 3) * rng.standard_normal(own[1:].shape, np.float32)
    own *= (rng.random((2, count)) > 0.05).repeat(2, axis=0)
    restype = np.where(gone, -1, windows.restype)
    return windows._replace(
        alpha=alpha, carbonyl=shaken(windows.carbonyl), others=others, restype=restype, around=around
    )
