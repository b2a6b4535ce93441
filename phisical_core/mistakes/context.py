"""What every kind takes from beyond a row: what is remembered of its structure, and sums over its model."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

Owner = TypeVar("Owner")
Value = TypeVar("Value")


def remembered(work: Callable[[Owner], Value]) -> Callable[[Owner], Value]:
    """Like `functools.cache`, but it keeps no argument alive. The value must not refer to the argument."""
    known: WeakKeyDictionary[Owner, Value] = WeakKeyDictionary()

    @wraps(work)
    def recall(owner: Owner) -> Value:
        if owner not in known:
            known[owner] = work(owner)
        return known[owner]

    return recall


def model_sums(values: NDArray, model: NDArray) -> NDArray:
    """For each row, the sum of the values of its model's rows, in single precision. One number for a lone model."""
    if (model == model[:1]).all():
        return values.sum(dtype=np.float32)
    return np.bincount(model, values).astype(np.float32).take(model)
