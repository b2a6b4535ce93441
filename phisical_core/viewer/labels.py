"""Where the labels of a close-up go, so that as it is first seen they cover neither the fault nor each other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .focus import Focus

# Half of a letter's width and of its height, as shares of the radius in view: text of 14 pixels, in a view of 600.
_LETTER = np.array([0.018, 0.048])
_GAP = 0.3  # Å from its atom
_IN_VIEW = 0.92  # of that radius
_DEPTHS = -2.3, 1.0  # Å towards the eye: every viewer's slab has these
_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (0.7, 0.9), (-0.7, 0.9), (0.7, -0.9), (-0.7, -0.9)])
_OVER_FAULT, _OFF_CONTACT = 8.0, 4.0  # each costs as much as so many points of a thin stick


class Label(NamedTuple):
    text: str
    xyz: tuple[float, ...]  # of its middle, in the frame of a molecule's `Atoms.xyz`


class Wanted(NamedTuple):
    text: str
    beside: NDArray  # (n, 3): any of these
    matters: NDArray  # a mask of those that are in the slab however deep they lie, and are preferred


def placed_labels(
    wanted: Sequence[Wanted], focus: Focus, kept_clear: NDArray, thin: NDArray
) -> list[tuple[int, NDArray] | None]:
    """For each in turn, which point it is beside, and its middle; None if it has no room. Sticks are (n, 2, 3)."""
    first, second = ((_along(each) - focus.centre) @ focus.axes.T for each in (kept_clear, thin))
    second = second[np.abs(second[:, 2]) < -2 * _DEPTHS[0]]
    points, costs = np.vstack([first, second])[:, :2], np.repeat([_OVER_FAULT, 1.0], [len(first), len(second)])
    taken = np.empty((0, 2, 2))  # the middle and the half size of each
    found: list[tuple[int, NDArray] | None] = []
    for text, beside, matters in wanted:
        seen, half = (beside - focus.centre) @ focus.axes.T, _LETTER * (len(text), 1) * focus.in_view
        middles = seen[:, None, :2] + _SIDES * (half + _GAP)
        in_slab = matters | (seen[:, 2] > _DEPTHS[0]) & (seen[:, 2] < _DEPTHS[1])
        is_free = ~(np.abs(middles[:, :, None] - taken[:, 0]) < half + taken[:, 1]).all(axis=3).any(axis=2)
        in_view = (np.abs(middles) + half < _IN_VIEW * focus.in_view).all(axis=2)
        atom, side = np.nonzero(in_slab[:, None] & in_view & is_free)
        if not len(atom):
            found.append(None)
            continue
        x, y = middles[atom, side].T[..., None]
        cost = ((np.abs(x - points[:, 0]) < half[0] + 0.2) & (np.abs(y - points[:, 1]) < half[1] + 0.2)) @ costs
        best = (cost + _OFF_CONTACT * ~matters[atom]).argmin()
        middle = middles[atom[best], side[best]]
        taken = np.vstack([taken, [[middle, half]]])
        found.append((int(atom[best]), focus.centre + [*middle, np.clip(seen[atom[best], 2], *_DEPTHS)] @ focus.axes))
    return found


def _along(ends: NDArray) -> NDArray:
    """Three points on each stick."""
    return (ends[:, 0] + np.array([0.15, 0.5, 0.85])[:, None, None] * (ends[:, 1] - ends[:, 0])).reshape(-1, 3)
