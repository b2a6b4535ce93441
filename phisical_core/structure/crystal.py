"""A unit cell with its symmetry, and the symmetry mates that it makes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .neighbours import within

# Models from NMR, cryo-EM and prediction state a cell of 1 Å. No protein crystal has an edge as short as this.
_SHORTEST_EDGE = 4.0  # Å
_IDENTITY = np.eye(3, 4)


@dataclass(frozen=True, eq=False)
class Crystal:
    """In its own frame, `a` lies along x and `b` in the xy plane."""

    cell: tuple[float, ...]  # a, b, c in Å, then α, β, γ in degrees
    operators: NDArray  # (n, 3, 4): rotation and translation in fractional coordinates, centring included
    frame: NDArray | None = None  # (4, 4): takes its own frame to that of a model that has been moved as a whole

    @classmethod
    def of(cls, cell: Sequence[float], operators: ArrayLike = (_IDENTITY,)) -> "Crystal | None":
        """The crystal that a file or a viewer states, or None if that is no crystal.

        `cell` is a, b, c, α, β, γ, and `operators` are fractional, of shape (n, 3, 4) or (n, 4, 4). A placeholder
        cell is no crystal. Nor is a rectangular one without symmetry: that is the box of a cryo-EM map or a simulation.
        """
        matrices = np.asarray(operators, float)
        if not len(matrices) or not np.isfinite(cell).all() or min(cell[:3]) < _SHORTEST_EDGE:
            return None
        if np.linalg.det(_cosines(cell)) < 1e-6 or (len(matrices) == 1 and np.allclose(cell[3:], 90)):
            return None
        return cls(tuple(map(float, cell)), matrices[:, :3])

    @cached_property
    def axes(self) -> NDArray:
        """The cell's edges as columns, shape (3, 3): it takes fractional coordinates to Å."""
        return np.linalg.cholesky(_cosines(self.cell)).T * self.cell[:3]

    def mates(self, xyz: NDArray, centre: NDArray, radius: float) -> Iterator[tuple[NDArray, NDArray]]:
        """For each other copy of `xyz` (atoms, 3) that comes within `radius` of `centre`: which atoms do, and where."""
        if self.frame is not None:
            turn, offset = self.frame[:3, :3], self.frame[:3, 3]
            at_home = replace(self, frame=None).mates((xyz - offset) @ turn, (centre - offset) @ turn, radius)
            yield from ((atoms, points @ turn.T + offset) for atoms, points in at_home)
            return
        to_cell = np.linalg.inv(self.axes)
        fractional = to_cell @ xyz.T
        margin = radius * np.linalg.norm(to_cell, axis=1)
        low, high = np.fmin.reduce(fractional, axis=1) - margin, np.fmax.reduce(fractional, axis=1) + margin
        # A model that spans many cells is not in this cell's frame, or has stray atoms.
        if not np.prod(high - low) < 1000:
            return
        # Moving the one centre to the model is cheaper than moving the model to the centre.
        for operator in self.operators:
            image = operator[:, :3] @ to_cell @ centre + operator[:, 3]
            rotation = self.axes @ operator[:, :3] @ to_cell
            ranges = map(range, np.ceil(low - image).astype(int), np.floor(high - image).astype(int) + 1)
            for shift in product(*ranges):
                there = self.axes @ (image + shift)
                is_self = np.allclose(there, centre, atol=1e-3) and np.array_equal(operator[:, :3], np.eye(3))
                if not is_self and len(atoms := within(xyz, there, radius)):
                    yield atoms, centre + (xyz[atoms] - there) @ rotation


def _cosines(cell: Sequence[float]) -> NDArray:
    alpha, beta, gamma = np.cos(np.radians(cell[3:]))
    return np.array([[1, gamma, beta], [gamma, 1, alpha], [beta, alpha, 1]])
