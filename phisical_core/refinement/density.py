"""The density that the atoms around a repair leave unexplained, as a restraint on those that move.

Near one residue, a map is taken to be a Gaussian peak on every atom, a background and noise. These are fitted to the
atoms that stay, so the resolution need not be known. Taking those atoms' peaks away keeps a side chain from sinking
into the main chain's density, which at low resolution is the strongest in reach.

Without a map, the atoms as they were built stand in for one: a builder put them where the density was.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..geometry import distances, squared_distances
from ..maps import PEAK_HEIGHTS, Map
from ..structure import Surroundings

_WIDTHS = np.array([0.6, 0.72, 0.86, 1.03, 1.25, 1.5, 1.8], np.float32)  # Å: standard deviations of a peak
_SAMPLED_ATOMS, _SAMPLED_WITHIN = 70, 7.0  # the nearest, and Å
_CORNERS = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]], np.float32)
# Å along each axis to the corners of a tetrahedron about an atom: for fitting the peaks, and for the map's slope.
_FIT_STEP, _SLOPE_STEP = np.float32(0.9), np.float32(0.15)
# A water is often built into the density that a misplaced side chain has left empty.
_WATER_WEIGHT = 0.5
_LEAST_NOISE = 0.3  # in peak heights: no map is explained better than this by equal, round peaks
# What a map at 3 Å is usually fitted with. From half to twice this noise, repairs come as near to rebuilt models.
_ENVELOPE_WIDTH, _ENVELOPE_NOISE = 1.2, 0.5
# An atom gets no credit for more than this times what it would explain, such as the peak of an unmodelled ion.
_MOST_CREDIT = 1.5


@dataclass(frozen=True, eq=False)
class LocalDensity:
    """In units of a peak's height, what is unexplained at a point is the map there, less the peaks of `xyz`."""

    map: Map | None
    xyz: NDArray  # (peaks, 3)
    heights: NDArray  # (peaks,)
    width: float  # Å
    noise: float
    weights: NDArray  # (atoms,) the peak heights of the atoms that are restrained

    def restraint(self, poses: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """For poses (n, atoms, 3): the negative log-likelihood (n,), its gradient, and each atom's stiffness.

        The noise is as smooth as the peaks are, and so only the values at the atoms matter.
        """
        unexplained, slope = self._unexplained(poses)
        own, own_slope = self._own(poses)
        scale = self.weights / np.float32(self.noise**2)
        slope *= (unexplained < _MOST_CREDIT * own)[..., None]
        energy = (own / 2 - np.minimum(unexplained, _MOST_CREDIT * own)) @ scale
        return energy, (own_slope - slope) * scale[:, None], scale * self.weights / np.float32(self.width**2)

    def _unexplained(self, poses: NDArray) -> tuple[NDArray, NDArray]:
        peaks = _peaks(squared_distances(poses, self.xyz), self.width) * self.heights
        total = peaks.sum(axis=2)
        slope = (total[..., None] * poses - peaks @ self.xyz) / np.float32(self.width**2)
        if self.map is None:
            return -total, slope
        corners = self.map.at(poses[:, :, None] + _SLOPE_STEP * _CORNERS)
        values, inside = corners.mean(axis=2), np.isfinite(corners).all(axis=2)
        slope += corners @ _CORNERS / (4 * _SLOPE_STEP)
        return np.where(inside, values - total, 0), np.where(inside[..., None], slope, 0)

    def _own(self, poses: NDArray) -> tuple[NDArray, NDArray]:
        """The density of each pose's own peaks at its atoms, and the slope of that."""
        arms = poses - poses[:, :1]
        products = arms @ arms.swapaxes(1, 2)
        squares = products.diagonal(axis1=1, axis2=2)
        peaks = _peaks(squares[:, :, None] + squares[:, None] - 2 * products, self.width) * self.weights
        total = peaks.sum(axis=2)
        return total, (peaks @ arms - total[..., None] * arms) / np.float32(self.width**2)


def envelope(built: NDArray, element: NDArray) -> LocalDensity:
    """The space that some atoms (atoms, 3) fill as they were built, as if it were their density."""
    heights = PEAK_HEIGHTS[element]
    return LocalDensity(None, built, -heights, _ENVELOPE_WIDTH, _ENVELOPE_NOISE, heights)


def local_density(map: Map, around: Surroundings, moving: int, part: NDArray, places: NDArray) -> LocalDensity | None:
    """For the first `moving` atoms of `around`, which may go to any of `places` (n, 3). None if the map lacks them.

    The peaks are fitted without the atoms in the mask `part`, which are in doubt.
    """
    heights = PEAK_HEIGHTS[around.element] * np.where(around.water, _WATER_WEIGHT, 1).astype(np.float32)
    sure, centre = around[~part], around.xyz[:moving].mean(axis=0)
    apart = np.where(sure.water, np.inf, distances(sure.xyz, centre))
    nearest = sure.xyz[np.argsort(apart)[: min(_SAMPLED_ATOMS, np.count_nonzero(apart < _SAMPLED_WITHIN))]]
    points = np.concatenate([nearest, (nearest[:, None] + _FIT_STEP * _CORNERS).reshape(-1, 3)])
    low, high = (each(np.vstack([points, places]), axis=0) for each in (np.min, np.max))
    piece = map.around((low + high) / 2, float(distances(np.vstack([points, places]), (low + high) / 2).max()) + 1)
    values = piece.at(points)
    points, values = points[np.isfinite(values)], values[np.isfinite(values)]
    if len(values) < 10:
        return None
    calculated = _peaks(squared_distances(points, sure.xyz), _WIDTHS[:, None, None]) @ heights[~part]
    x, y = calculated - calculated.mean(axis=1, keepdims=True), values - values.mean()
    scales = x @ y / (x * x).sum(axis=1)
    errors = (y - scales[:, None] * x).std(axis=1)
    if not scales[best := errors.argmin()] > 0:
        return None
    scale, width = scales[best], float(_WIDTHS[best])
    background = values.mean() - scale * calculated[best].mean()
    scaled = Map((piece.grid.values - background) / scale, piece.placement, name=map.name)
    fixed = np.flatnonzero(squared_distances(places, around.xyz[moving:]).min(axis=0) < (1 + 3 * width) ** 2) + moving
    noise = float(np.hypot(errors[best] / scale, _LEAST_NOISE))
    # An atom that the map does not show, being disordered or misplaced, explains none of it.
    expected = _peaks(squared_distances(around.xyz[fixed], around.xyz), width) @ heights
    shown = np.nan_to_num(scaled.at(around.xyz[fixed]) / expected, nan=1).clip(0, 1)
    return LocalDensity(scaled, around.xyz[fixed], heights[fixed] * shown, width, noise, heights[:moving])


def _peaks(squares: NDArray, width: float | NDArray) -> NDArray:
    # The cut-off avoids denormal numbers, which are very slow.
    exponents = squares * np.float32(-0.5 / width**2)
    return np.exp(np.maximum(exponents, np.float32(-20), out=exponents), out=exponents)
