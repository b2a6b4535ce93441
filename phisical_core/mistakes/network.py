"""A small neural network. Its forward pass is written once, and serves NumPy at run time and jax in training."""

from collections.abc import Sequence
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

# Each layer is (weights of shape (inputs, outputs), bias of shape (outputs,)).
Layers = Sequence[tuple[NDArray, NDArray]]


def library_of(array: NDArray) -> ModuleType:
    """NumPy, or in training jax's copy of it."""
    return np if isinstance(array, np.ndarray) else array.__array_namespace__()


def forward(layers: Layers, features: NDArray) -> NDArray:
    """Outputs (..., outputs) for features (..., inputs), with a rectifier between layers.

    It uses only operators and methods that the arrays of NumPy and jax share.
    """
    for weights, bias in layers[:-1]:
        features = features @ weights
        features += bias
        features *= features > 0
    weights, bias = layers[-1]
    features = features @ weights
    features += bias
    return features


def sigmoid(log_odds: NDArray) -> NDArray:
    """Log-odds (natural) to chances. NaN stays NaN, and nothing overflows."""
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def softmax(scores: NDArray) -> NDArray:
    """Scores to probabilities that sum to 1 along the last axis."""
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)
