"""A unit cell with its symmetry."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Crystal:
    """In the frame of the coordinates that it comes with: `a` lies along x, and `b` in the xy plane."""

    cell: tuple[float, ...]  # a, b, c in Å, then α, β, γ in degrees
    operators: NDArray  # (n, 3, 4): rotation and translation in fractional coordinates, centring included

    @cached_property
    def axes(self) -> NDArray:
        """The cell's edges as columns, shape (3, 3): it takes fractional coordinates to Å."""
        lengths, (cos_alpha, cos_beta, cos_gamma) = np.array(self.cell[:3]), np.cos(np.radians(self.cell[3:]))
        cosines = np.array([[1, cos_gamma, cos_beta], [cos_gamma, 1, cos_alpha], [cos_beta, cos_alpha, 1]])
        return np.linalg.cholesky(cosines).T * lengths
