"""Training of the side-chain network: on simulated mistakes first, then on real ones."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..chemistry import AMINO_ACIDS
from ..mistakes import CELLS, SIDE_CHAIN_SIZES, UNCLEAR, WRONG, Layers, cell_scores
from .sidechain_examples import Cases, joined
from .training import initial_layers, minibatches, train

Networks = dict[str, Layers]

_PRETRAINING_STEPS, _TUNING_STEPS = 26_000, 500
# These pieces give scores, and start near 0. The others feed further layers.
_SCORING = ("fit", "fit_of_kind", "truth")
_GAINS = {"backbone": 1, "shape_of_kind": 2}


def pretrained(simulated: Cases, rng: np.random.Generator, effort: float) -> Networks:
    networks: Networks = {}
    for name, sizes in SIDE_CHAIN_SIZES.items():
        gain = 1 if name in _SCORING else _GAINS.get(name, 3)
        networks[name] = [(gain * weights, bias) for weights, bias in initial_layers(sizes, rng)]
    steps = max(1, round(effort * _PRETRAINING_STEPS))
    return train(networks, _loss, minibatches(simulated, 256, rng), steps, rate=4e-3, decay=0.04, orthogonal=_is_dense)


def tuned(networks: Networks, real: Cases, simulated: Cases, rng: np.random.Generator, effort: float) -> Networks:
    """Simulated cases stay in the mix. Only they have exposed side chains, and mistakes that nothing has refined."""
    draws = minibatches(real, 128, rng), minibatches(simulated, 64, rng)
    steps = max(1, round(effort * _TUNING_STEPS))

    def batch() -> Cases:
        return joined([Cases(*draw()) for draw in draws])

    return train(networks, _loss, batch, steps, rate=1.5e-3, decay=0.02, orthogonal=_is_dense)


def averaged(many: list[Networks]) -> Networks:
    """Networks that were tuned from one start lie close together, and their mean is better than any of them."""
    return jax.tree.map(lambda *arrays: np.mean(arrays, axis=0), *many)


def _is_dense(array: Any) -> bool:
    """Whether it is a hidden layer's matrix: no bias, table by kind or last layer."""
    return array.ndim == 2 and len(array) != len(AMINO_ACIDS) and array.shape[1] > 1 + CELLS


def _loss(networks: Networks, *columns: Any) -> Any:
    cases = Cases(*columns)
    fit, truth = cell_scores(networks, cases.features())
    true_cell = jax.nn.one_hot(cases.truth, CELLS)
    told = jnp.where(cases.verdict == WRONG, (truth[:, 1:] * true_cell).sum(axis=1), truth[:, 0])
    return -jnp.mean(0.5 * (fit * true_cell).sum(axis=1) + told * (cases.verdict != UNCLEAR))
