"""A unit cell with its symmetry."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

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

        >>> Crystal.of((40, 50, 60, 90, 105, 90), [np.eye(3, 4), [[-1, 0, 0, 0], [0, 1, 0, 0.5], [0, 0, -1, 0]]])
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

    @cached_property
    def lattice(self) -> NDArray:
        """`axes` in the model's frame."""
        return self._to_model[:3, :3]

    @cached_property
    def in_space(self) -> NDArray:
        """The operators in Å, in the model's frame: shape (n, 4, 4)."""
        return self._to_model @ as_operators(self.operators) @ np.linalg.inv(self._to_model)

    @cached_property
    def _to_model(self) -> NDArray:
        own = as_operators(self.axes @ _IDENTITY)[0]
        return own if self.frame is None else self.frame @ own


def as_operators(matrices: ArrayLike) -> NDArray:
    """Rotations with their translations, shape (..., 3, 4), as (n, 4, 4)."""
    rows = np.reshape(np.asarray(matrices, float), (-1, 3, 4))
    return np.concatenate([rows, np.broadcast_to([0, 0, 0, 1], (len(rows), 1, 4))], axis=1)


def _cosines(cell: Sequence[float]) -> NDArray:
    alpha, beta, gamma = np.cos(np.radians(cell[3:]))
    return np.array([[1, gamma, beta], [gamma, 1, alpha], [beta, alpha, 1]])
