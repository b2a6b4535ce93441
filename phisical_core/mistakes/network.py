"""A small neural network. Its forward pass is written once, and serves NumPy at run time and jax in training."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# Each layer is (weights of shape (inputs, outputs), bias of shape (outputs,)).
Layers = Sequence[tuple[NDArray, NDArray]]

_ZEROS = np.zeros(1 << 18, np.float32)  # never written to, so it takes no memory


def rectified(values: NDArray) -> NDArray:
    """max(values, 0), which overwrites an array of NumPy's."""
    if not isinstance(values, np.ndarray):
        return values * (values > 0)
    # NumPy compares with an array four times faster than with a scalar.
    zeros = _ZEROS[: values.size].reshape(values.shape) if values.size <= len(_ZEROS) else np.float32(0)
    return np.maximum(values, zeros, out=values)


def forward(layers: Layers, features: NDArray) -> NDArray:
    """Outputs (..., outputs) for features (..., inputs), with a rectifier between layers.

    It uses only operators and methods that the arrays of NumPy and jax share.
    """
    for depth, (weights, bias) in enumerate(layers):
        features = (rectified(features) if depth else features) @ weights
        features += bias
    return features


def sigmoid(log_odds: NDArray) -> NDArray:
    """Log-odds (natural) to chances. NaN stays NaN, and nothing overflows."""
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def softmax(scores: NDArray) -> NDArray:
    """Scores to probabilities that sum to 1 along the last axis."""
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)
