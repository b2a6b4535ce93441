"""Moving conformations to the nearest peak of their merit, all at once."""

from collections.abc import Callable
from functools import cache
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray


def settle(
    angles: NDArray, free: NDArray, merit: Callable[[NDArray], NDArray], steps: tuple[float, ...]
) -> tuple[NDArray, NDArray]:
    """A pattern search from each row of `angles` (n, k) that changes only those that are `free` (n, k).

    `merit` takes trials of shape (n, moves, k) and gives (n, moves). Its walls and kinks rule out following a gradient.
    Each of `steps`, in degrees, makes one move. Returns the angles reached, and their merit.
    """
    turning = np.flatnonzero(free.any(axis=0))
    moves = _moves(len(turning)) @ np.eye(angles.shape[1])[turning] * free[:, None]
    for step in steps:
        trials = angles[:, None] + step * moves
        merits = merit(trials)
        angles = trials[np.arange(len(trials)), merits.argmax(axis=1)]
    return angles, merits.max(axis=1)


@cache
def _moves(count: int) -> NDArray:
    """Shape (moves, count), staying first. A round costs much the same however many there are, up to a few dozen."""
    if count < 3:
        reach = 5 if count == 1 else 2
        return np.array(list(product(sorted(range(-reach, reach + 1), key=abs), repeat=count)), float)
    # Each angle alone, and two together as they must turn to keep the end of a chain in its place.
    single = np.eye(count)
    forward = np.vstack([single, *(first - second for first, second in pairwise(single)), single[:-2] - single[2:]])
    return np.vstack([np.zeros(count), forward, -forward])
