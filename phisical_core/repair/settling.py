"""Moving conformations to the nearest peak of their merit, all at once."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray


def settle(angles: NDArray, free: NDArray, merit: Callable[[NDArray], NDArray], steps: tuple[float, ...]) -> NDArray:
    """A pattern search from each row of `angles` (n, k) that changes only those that are `free` (n, k).

    `merit` takes trials of shape (n, moves, k) and gives (n, moves). Its walls and kinks rule out following a gradient.
    Each of `steps`, in degrees, makes one move.
    """
    moves = _moves(np.flatnonzero(free.any(axis=0)), angles.shape[1]) * free[:, None]
    for step in steps:
        trials = angles[:, None] + step * moves
        angles = trials[np.arange(len(trials)), merit(trials).argmax(axis=1)]
    return angles


def _moves(turning: NDArray, count: int) -> NDArray:
    """Staying; each angle alone; and two together, as they must turn to keep the end of a chain in its place."""
    single = np.eye(count)[turning]
    neighbours = [first + sign * second for first, second in pairwise(single) for sign in (1, -1)]
    forward = np.vstack([single, *neighbours, single[:-2] - single[2:]])
    return np.vstack([np.zeros(count), forward, -forward])
