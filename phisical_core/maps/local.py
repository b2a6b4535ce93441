"""The density that the atoms around a repair leave unexplained, and how strongly it supports each way to build it.

Near one residue, a map is taken to be a Gaussian peak on every atom, a background and noise. These are fitted to the
atoms that stay, so the resolution need not be known. Taking those atoms' peaks away keeps a side chain from sinking
into the main chain's density, which at low resolution is the strongest in reach.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..geometry import distances, squared_distances
from ..structure import Surroundings
from .fit import PEAK_HEIGHTS
from .map import Map

_WIDTHS = np.array([0.6, 0.72, 0.86, 1.03, 1.25, 1.5, 1.8], np.float32)  # Å: standard deviations of a peak
_SAMPLED_ATOMS = 70  # the nearest
# The fit is made at each of those atoms, and at these offsets from it, in Å.
_OFFSETS = 0.9 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]], np.float32)
# A water is often built into the density that a misplaced side chain has left empty.
_WATER_WEIGHT = 0.5
_LEAST_NOISE = 0.3  # in peak heights: no map is explained better than this by equal, round peaks
_LEAST_OCCUPANCY = 0.2  # what is weaker than this is noise


@dataclass(frozen=True, eq=False)
class LocalDensity:
    """A piece of a map, with its description in terms of the atoms that stay."""

    map: Map
    xyz: NDArray  # (atoms, 3)
    weights: NDArray  # the relative height of each one's peak
    width: float  # Å
    height: float
    background: float
    noise: float  # in peak heights

    def support(self, poses: NDArray, element: NDArray) -> NDArray:
        """For heavy atoms in n poses (n, atoms, 3): the log-likelihood of the map with them there, over that without.

        The noise is as smooth as the peaks are, and so only the values at the atoms matter. The atoms are given the
        occupancy that suits them best: where there is no density, every pose has 0.
        """
        gain, cost = self._gain_and_cost(poses, element)
        return np.maximum(gain, 0) ** 2 / (2 * cost * self.noise**2)

    def shows(self, poses: NDArray, element: NDArray) -> bool:
        """Whether there is unexplained density for any of the poses."""
        gain, cost = self._gain_and_cost(poses, element)
        return bool((gain / cost >= _LEAST_OCCUPANCY).any())

    def _gain_and_cost(self, poses: NDArray, element: NDArray) -> tuple[NDArray, NDArray]:
        """Summed over a pose's atoms: the unexplained density, and their own. The ratio is their best occupancy."""
        weights = PEAK_HEIGHTS[element]
        explained = _peaks(squared_distances(poses, self.xyz), self.width) @ self.weights
        unexplained = np.nan_to_num((self.map.at(poses) - self.background) / self.height - explained)
        own = _peaks(_own_squares(poses), self.width) @ weights
        # An atom gets no credit for more than it would explain, such as the peak of an ion that is not modelled.
        return np.minimum(unexplained, own) @ weights, own @ weights


def local_density(map: Map, fixed: Surroundings, centre: NDArray, reach: float) -> LocalDensity | None:
    """For atoms that will move within `reach` Å of `centre`, among `fixed` ones. None if the map lacks those."""
    weights = PEAK_HEIGHTS[fixed.element] * np.where(fixed.water, _WATER_WEIGHT, 1).astype(np.float32)
    apart = distances(fixed.xyz, centre)
    nearest = np.argsort(np.where(fixed.water, np.inf, apart))[: min(_SAMPLED_ATOMS, np.count_nonzero(apart < 7.0))]
    points = np.concatenate([fixed.xyz[nearest], (fixed.xyz[nearest, None] + _OFFSETS).reshape(-1, 3)])
    piece = map.around(centre, max(reach, 8.5))
    values = piece.at(points)
    points, values = points[np.isfinite(values)], values[np.isfinite(values)]
    if len(values) < 10:
        return None
    calculated = _peaks(squared_distances(points, fixed.xyz), _WIDTHS[:, None, None]) @ weights
    x, y = calculated - calculated.mean(axis=1, keepdims=True), values - values.mean()
    heights = x @ y / (x * x).sum(axis=1)
    errors = (y - heights[:, None] * x).std(axis=1)
    if not heights[best := errors.argmin()] > 0:
        return None
    height, near = float(heights[best]), apart < reach + 2.5 * _WIDTHS[best]
    background = float(values.mean() - height * calculated[best].mean())
    noise = float(np.hypot(errors[best] / height, _LEAST_NOISE))
    return LocalDensity(piece, fixed.xyz[near], weights[near], float(_WIDTHS[best]), height, background, noise)


def _own_squares(poses: NDArray) -> NDArray:
    """The squared distances within each pose (n, atoms, 3), from one matrix product each: shape (n, atoms, atoms)."""
    arms = (poses - poses[:, :1]).astype(np.float32)
    lengths = np.einsum("nak,nak->na", arms, arms)
    return lengths[:, :, None] + lengths[:, None] - 2 * arms @ arms.swapaxes(1, 2)


def _peaks(squares: NDArray, width: float | NDArray) -> NDArray:
    # The cut-off avoids denormal numbers, which are very slow.
    exponents = squares * np.float32(-0.5 / width**2)
    return np.exp(np.maximum(exponents, np.float32(-20), out=exponents), out=exponents)
