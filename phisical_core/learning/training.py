"""Training each kind of mistake, and the one loop that all use: AdamW on minibatches, by jax and optax."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import __version__
from ..errors import PhisicalError
from ..mistakes import Kind, Layers, save_weights
from .corpus import Corpus

Parameters = TypeVar("Parameters")


def learn(corpus: Corpus, folder: Path, kinds: Sequence[Kind], seed: int = 0, effort: float = 1.0) -> list[Path]:
    """Write the weights of these kinds into a folder, with their provenance. `effort` scales the number of steps."""
    if not (find_spec("jax") and find_spec("optax")):
        raise PhisicalError("learning needs jax and optax: in a clone, pip install '.[learn]'")
    shared = {"phisical": __version__, "seed": seed, "effort": effort, "data": corpus.provenance}
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PhisicalError(f"cannot write {folder}: {error.strerror}") from None
    written = []
    for trainer in filter(None, (kind.trainer for kind in kinds)):
        weights = import_module(trainer).learn(corpus, seed, effort)
        written.append(save_weights(replace(weights, provenance={**shared, **weights.provenance}), folder))
    return written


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
) -> Parameters:
    """Minimise `loss(parameters, *batch())`, and return the parameters as NumPy arrays.

    `parameters` is `Layers`, or any nest of lists, tuples and dicts of arrays. Batches should all have one shape.
    The learning rate rises to `rate` and falls to 0 along a cosine. `decay` shrinks the matrices, not the biases.
    """
    import jax  # late, so that `learn` can say that it is missing
    import optax

    schedule = optax.warmup_cosine_decay_schedule(0, rate, steps // 30 + 1, steps + 2)
    matrices = jax.tree.map(lambda array: array.ndim > 1, parameters)
    optimiser = optax.adamw(schedule, weight_decay=decay, mask=matrices)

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
