"""What we add to a scene, as balls and sticks. An adapter draws them, and need not know what they mean."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..palette import rgba


class Shapes(NamedTuple):
    """In Å, in the frame of a molecule's `Atoms.xyz`. Colours are RGBA, from 0 to 255."""

    balls: NDArray = np.empty((0, 4), np.float32)  # x, y, z and radius
    ball_colors: NDArray = np.empty((0, 4), np.uint8)
    ball_atoms: NDArray = np.empty(0, np.intp)  # the atom that a click on each ball should pick
    sticks: NDArray = np.empty((0, 2, 3), np.float32)
    stick_radii: NDArray = np.empty(0, np.float32)
    stick_colors: NDArray = np.empty((0, 4), np.uint8)

    @property
    def empty(self) -> bool:
        return not len(self.balls) and not len(self.sticks)

    def equals(self, other: "Shapes") -> bool:
        return all(map(np.array_equal, self, other))


def balls(centres: NDArray, radii: ArrayLike, color: str, atoms: NDArray) -> Shapes:
    """`centres` is (n, 3), and `color` is "#rrggbb" or "#rrggbbaa"."""
    table = np.column_stack([centres, np.broadcast_to(radii, len(centres))]).astype(np.float32)
    return Shapes(table, _repeated(color, len(centres)), np.asarray(atoms, np.intp))


def sticks(ends: NDArray, radius: float, color: str) -> Shapes:
    """`ends` is (n, 2, 3)."""
    radii = np.full(len(ends), radius, np.float32)
    return Shapes(sticks=ends.astype(np.float32), stick_radii=radii, stick_colors=_repeated(color, len(ends)))


def joined(*parts: Shapes) -> Shapes:
    return Shapes(*map(np.concatenate, zip(Shapes(), *parts, strict=True)))


def _repeated(color: str, count: int) -> NDArray:
    return np.tile(np.array(rgba(color), np.uint8), (count, 1))
