"""Training the side-chain network: on simulated mistakes, on real ones, and on what other networks say."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from ....learning import initial_layers, minibatches, train
from ....mistakes import Layers
from ..cells import CELLS, UNCLEAR, WRONG
from ..network import SIDE_CHAIN_SIZES, cell_scores
from .examples import Cases, blurring, joined

Networks = dict[str, Layers]

_PRETRAINING_STEPS, _TUNING_STEPS, _DISTILLING_STEPS = 12_000, 600, 4000
_BLOCK = 256
_FIT_SHARE = 0.5  # of the loss for the cell that would fit, against that for the truth
# These pieces give scores, and start near 0. The others feed further layers.
_SCORING = ("fit", "fit_in_context", "truth")


def pretrained(simulated: Sequence[Cases], rng: np.random.Generator, effort: float) -> Networks:
    """Each of these sets has an equal share of every batch."""
    networks: Networks = {}
    for name, sizes in SIDE_CHAIN_SIZES.items():
        gain = 1 if name in _SCORING else 3
        networks[name] = [(gain * weights, bias) for weights, bias in initial_layers(sizes, rng)]
    draws = [minibatches(each, _BLOCK // len(simulated), rng) for each in simulated]
    batch = blurring(lambda: joined([Cases(*draw()) for draw in draws]), 0.4, rng)
    return train(networks, _loss_on_labels, batch, max(1, round(effort * _PRETRAINING_STEPS)), rate=3e-3, decay=0.04)


def tuned(networks: Networks, real: Cases, simulated: Cases, rng: np.random.Generator, effort: float) -> Networks:
    """Simulated cases stay in the mix. Only they have exposed side chains, and mistakes that nothing has refined."""
    draws = minibatches(real, 160, rng), minibatches(simulated, 48, rng)
    batch = blurring(lambda: joined([Cases(*draw()) for draw in draws]), 1.0, rng)
    return train(networks, _loss_on_labels, batch, max(1, round(effort * _TUNING_STEPS)), rate=1.3e-3, decay=0.02)


def distilled(teachers: Sequence[Networks], cases: Cases, rng: np.random.Generator, effort: float) -> Networks:
    """One that gives these cases, labelled or not, the teachers' `consensus`. It starts as the last of them."""
    batch = minibatches([*map(np.exp, consensus(teachers, cases)), *cases], _BLOCK, rng)
    return train(teachers[-1], _loss, batch, max(1, round(effort * _DISTILLING_STEPS)), rate=1e-3, decay=0.01)


def consensus(many: Sequence[Networks], cases: Cases) -> tuple[NDArray, NDArray]:
    """As `cell_scores`, from the mean of the probabilities that these networks give."""
    blocks = []
    for start in range(0, len(cases.cell), _BLOCK):
        features = cases.take(slice(start, start + _BLOCK)).features()
        scores = zip(*(cell_scores(networks, features) for networks in many), strict=True)
        blocks.append([np.logaddexp.reduce(own) - np.float32(np.log(len(many))) for own in scores])
    fit, truth = map(np.concatenate, zip(*blocks, strict=True))
    return fit, truth


def _loss(networks: Networks, true_cell: Any, true_verdict: Any, *columns: Any) -> Any:
    """The cross-entropy of both halves of `cell_scores`."""
    fit, truth = cell_scores(networks, Cases(*columns).features())
    return -jnp.mean(_FIT_SHARE * (fit * true_cell).sum(axis=1) + (truth * true_verdict).sum(axis=1))


def _loss_on_labels(networks: Networks, *columns: Any) -> Any:
    cases = Cases(*columns)
    verdict = jax.nn.one_hot((cases.verdict == WRONG) * (1 + cases.truth), 1 + CELLS)
    return _loss(networks, jax.nn.one_hot(cases.truth, CELLS), verdict * (cases.verdict != UNCLEAR)[:, None], *columns)
