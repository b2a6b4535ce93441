"""Restrained least squares on a few dozen atoms: distances, angles, torsions, and a tether on each atom."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..mistakes import cross

_MOST_STEPS = 16
_LONGEST_STEP, _SETTLED_UNDER = 0.5, 0.02  # Å


class Terms(NamedTuple):
    """Restraints of one kind. Targets and deviations are in Å, or in radians."""

    atoms: NDArray  # (n, 2) for distances, (n, 3) for angles, (n, 4) for torsions
    target: NDArray
    sigma: NDArray


class Restraints(NamedTuple):
    distances: Terms
    angles: Terms
    torsions: Terms

    def deviations(self, xyz: NDArray) -> tuple[NDArray, NDArray]:
        """Of each restraint from its target, in sigmas; and their derivatives, shape (restraints, atoms, 3)."""
        scaled, jacobians = [], []
        for terms, measure in zip(self, (distances, angles, torsions), strict=True):
            values, slopes = measure(xyz[terms.atoms])
            offset = values - terms.target
            scaled.append(((offset + np.pi) % (2 * np.pi) - np.pi if measure is torsions else offset) / terms.sigma)
            jacobian = np.zeros((len(values), *xyz.shape))
            jacobian[np.arange(len(values))[:, None], terms.atoms] = slopes / terms.sigma[:, None, None]
            jacobians.append(jacobian)
        return np.concatenate(scaled), np.concatenate(jacobians)

    def worst(self, xyz: NDArray, free: NDArray) -> float:
        """The largest deviation, in sigmas, of the restraints that hold an atom of a mask."""
        ours = np.concatenate([free[terms.atoms].any(axis=1) for terms in self])
        return float(np.abs(self.deviations(xyz)[0][ours]).max())

    def settle(self, start: NDArray, anchors: NDArray, slack: NDArray) -> NDArray:
        """Gauss-Newton from `start` (atoms, 3). An atom is tied to its anchor with a sigma of `slack` Å; 0 fixes it."""
        xyz, free = start.copy(), slack > 0
        stiffness = slack[free].repeat(3) ** -2.0
        for _ in range(_MOST_STEPS):
            deviations, jacobian = self.deviations(xyz)
            jacobian = jacobian[:, free].reshape(len(deviations), -1)
            slope = deviations @ jacobian + stiffness * (xyz - anchors)[free].ravel()
            step = np.linalg.solve(jacobian.T @ jacobian + np.diag(2 * stiffness), -slope).reshape(-1, 3)
            longest = np.abs(step).max()
            xyz[free] += step * _LONGEST_STEP / max(longest, _LONGEST_STEP)
            if longest < _SETTLED_UNDER:
                break
        return xyz


def torsions(points: NDArray) -> tuple[NDArray, NDArray]:
    """The torsions of points (n, 4, 3) in radians, and their derivatives (n, 4, 3)."""
    bonds = np.diff(points, axis=1)
    first, axis, last = bonds.swapaxes(0, 1)
    normals = cross(bonds.T[:, :2], bonds.T[:, 1:]).T
    square = _dot(axis, axis) + 1e-9
    angle = np.arctan2(_dot(first, normals[:, 1]) * np.sqrt(square), _dot(normals[:, 0], normals[:, 1]))
    a, d = (normals * (np.sqrt(square)[:, None] / (_dot(normals, normals) + 1e-3))[..., None]).swapaxes(0, 1)
    shared = (_dot(first, axis) / square)[:, None] * a + (_dot(last, axis) / square)[:, None] * d
    return angle, np.stack([-a, a + shared, -d - shared, d], axis=1)


def angles(points: NDArray) -> tuple[NDArray, NDArray]:
    """The angles of points (n, 3, 3) in radians, and their derivatives."""
    arms = points[:, ::2] - points[:, 1:2]
    lengths = np.sqrt(_dot(arms, arms) + 1e-9)[..., None]
    arms /= lengths
    cosine = _dot(arms[:, 0], arms[:, 1]).clip(-0.9999, 0.9999)[:, None, None]
    first, last = ((cosine * arms - arms[:, ::-1]) / (lengths * np.sqrt(1 - cosine**2))).swapaxes(0, 1)
    return np.arccos(cosine[:, 0, 0]), np.stack([first, -first - last, last], axis=1)


def distances(points: NDArray) -> tuple[NDArray, NDArray]:
    """The distances of points (n, 2, 3), and their derivatives."""
    offset = points[:, 1] - points[:, 0]
    length = np.sqrt(_dot(offset, offset) + 1e-9)
    direction = offset / length[:, None]
    return length, np.stack([-direction, direction], axis=1)


def _dot(first: NDArray, second: NDArray) -> NDArray:
    return np.einsum("...k,...k->...", first, second)
