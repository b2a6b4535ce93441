"""Training of the side-chain network: on simulated mistakes first, then on real ones."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ....learning import initial_layers, minibatches, train
from ....mistakes import Layers
from ..cells import CELLS, UNCLEAR, WRONG
from ..network import SIDE_CHAIN_SIZES, cell_scores
from .examples import Cases, joined

Networks = dict[str, Layers]

_PRETRAINING_STEPS, _TUNING_STEPS = 14_000, 700
# These pieces give scores, and start near 0. The others feed further layers.
_SCORING = ("fit", "fit_in_context", "truth")


def pretrained(simulated: Cases, rng: np.random.Generator, effort: float) -> Networks:
    networks: Networks = {}
    for name, sizes in SIDE_CHAIN_SIZES.items():
        gain = 1 if name in _SCORING else 3
        networks[name] = [(gain * weights, bias) for weights, bias in initial_layers(sizes, rng)]
    steps = max(1, round(effort * _PRETRAINING_STEPS))
    return train(networks, _loss, minibatches(simulated, 256, rng), steps, rate=3e-3, decay=0.04)


def tuned(networks: Networks, real: Cases, simulated: Cases, rng: np.random.Generator, effort: float) -> Networks:
    """Simulated cases stay in the mix. Only they have exposed side chains, and mistakes that nothing has refined."""
    draws = minibatches(real, 128, rng), minibatches(simulated, 64, rng)
    steps = max(1, round(effort * _TUNING_STEPS))
    return train(networks, _loss, lambda: joined([Cases(*draw()) for draw in draws]), steps, rate=1e-3, decay=0.02)


def averaged(many: list[Networks]) -> Networks:
    """Networks that were tuned from one start lie close together, and their mean is better than any of them."""
    return jax.tree.map(lambda *arrays: np.mean(arrays, axis=0), *many)


def _loss(networks: Networks, *columns: Any) -> Any:
    cases = Cases(*columns)
    fit, truth = cell_scores(networks, cases.features())
    true_cell = jax.nn.one_hot(cases.truth, CELLS)
    told = jnp.where(cases.verdict == WRONG, (truth[:, 1:] * true_cell).sum(axis=1), truth[:, 0])
    return -jnp.mean(0.5 * (fit * true_cell).sum(axis=1) + told * (cases.verdict != UNCLEAR))
