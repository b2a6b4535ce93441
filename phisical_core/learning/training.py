"""The one training loop: AdamW or Muon on minibatches, by jax and optax."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import jax
import numpy as np
import optax
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..mistakes import Layers

Parameters = TypeVar("Parameters")


def initial_layers(sizes: Sequence[int], rng: np.random.Generator) -> Layers:
    """Random layers (He's scale) for a network with these numbers of inputs, hidden units and outputs."""
    gains = [2.0] * (len(sizes) - 2) + [0.1]
    return [
        (rng.normal(0, (gain / inputs) ** 0.5, (inputs, outputs)).astype(np.float32), np.zeros(outputs, np.float32))
        for gain, (inputs, outputs) in zip(gains, pairwise(sizes), strict=True)
    ]


def train(
    parameters: Parameters,
    loss: Callable[..., Any],
    batch: Callable[[], tuple[NDArray, ...]],
    steps: int,
    rate: float = 3e-3,
    decay: float = 1e-2,
    orthogonal: Callable[[Any], bool] | None = None,
) -> Parameters:
    """Minimise `loss(parameters, *batch())`, and return the parameters as NumPy arrays.

    `parameters` is `Layers`, or any nest of lists, tuples and dicts of arrays. Batches should all have one shape.
    The learning rate rises to `rate` and falls to 0 along a cosine. `decay` shrinks the matrices, not the biases.
    The matrices for which `orthogonal` holds take the steps of Muon, which learns more from each batch than Adam.
    """
    schedule = optax.warmup_cosine_decay_schedule(0, rate, steps // 30 + 1, steps + 2)
    matrices = jax.tree.map(lambda array: array.ndim > 1, parameters)
    optimiser = optax.adamw(schedule, weight_decay=decay, mask=matrices)
    if orthogonal:
        muon = optax.chain(optax.trace(0.95, nesterov=True), optax.stateless_with_tree_map(_orthogonalised))
        rules = jax.tree.map(lambda array: "muon" if orthogonal(array) else "adam", parameters)
        optimiser = optax.chain(
            optax.multi_transform({"adam": optax.scale_by_adam(), "muon": muon}, rules),
            optax.add_decayed_weights(decay, matrices),
            optax.scale_by_learning_rate(schedule),
        )

    @jax.jit
    def step(parameters: Any, state: Any, *data: Any) -> tuple[Any, Any]:
        updates, state = optimiser.update(jax.grad(loss)(parameters, *data), state, parameters)
        return optax.apply_updates(parameters, updates), state

    state = optimiser.init(parameters)
    for _ in range(steps):
        parameters, state = step(parameters, state, *batch())
    trained = jax.tree.map(np.asarray, parameters)
    if not all(np.isfinite(array).all() for array in jax.tree.leaves(trained)):
        raise PhisicalError("training diverged: the structures hold too little to learn from")
    return trained


def _orthogonalised(step: Any, _: Any) -> Any:
    """With all its singular values brought near 1 by Newton-Schulz iterations, then scaled to the size of Adam's."""
    tall = step.shape[0] > step.shape[1]
    wide = (step.T if tall else step) / ((step * step).sum() ** 0.5 + 1e-9)
    for _ in range(4):
        gram = wide @ wide.T
        wide = 3.4445 * wide + (2.0315 * gram @ gram - 4.775 * gram) @ wide
    return (wide.T if tall else wide) * 0.2 * max(step.shape) ** 0.5


def minibatches(arrays: Sequence[NDArray], size: int, rng: np.random.Generator) -> Callable[[], tuple[NDArray, ...]]:
    """A `batch` for `train`: the same random lines of each array."""

    def batch() -> tuple[NDArray, ...]:
        chosen = rng.integers(len(arrays[0]), size=size)
        return tuple(array[chosen] for array in arrays)

    return batch


def with_standardising(layers: Layers, mean: NDArray, deviation: NDArray) -> Layers:
    """The network that gives for raw features what `layers` gives for (features - mean) / deviation."""
    (weights, bias), *rest = layers
    # Rounded as on disk first, so that the bias cancels the mean exactly.
    scaled = (weights / deviation[:, None]).astype(np.float16).astype(np.float32)
    return [(scaled, (bias - mean @ scaled).astype(np.float32)), *rest]
