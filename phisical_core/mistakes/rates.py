"""Each model of an ensemble has its own rate of mistakes, which a row takes from the other rows of that model."""

import numpy as np
from numpy.typing import NDArray


def model_sums(values: NDArray, model: NDArray) -> NDArray:
    """For each row, the sum of the values of its model's rows, in single precision. One number for a lone model."""
    if (model == model[:1]).all():
        return values.sum(dtype=np.float32)
    return np.bincount(model, values).astype(np.float32).take(model)
