"""Vectors, angles and rigid motions, on arrays that broadcast. Lengths are in Å.

Coordinates lie along the last axis; or with `axis=0` along the first, so that all arithmetic runs along long rows.
`dot`, `cross` and `unit` also serve jax in training.
"""

from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


def library_of(array: NDArray) -> ModuleType:
    """NumPy, or in training jax's copy of it."""
    return np if isinstance(array, np.ndarray | np.generic) else array.__array_namespace__()


def wrap(degrees: Any, period: Any = 360.0) -> Any:
    """Angles brought to within half a period of zero."""
    return degrees - period * np.round(degrees / period)


def dot(first: NDArray, second: NDArray, axis: int = -1) -> NDArray:
    (x, y, z), (u, v, w) = _components(first, axis), _components(second, axis)
    return x * u + y * v + z * w


def cross(first: NDArray, second: NDArray, axis: int = -1) -> NDArray:
    (x, y, z), (u, v, w) = _components(first, axis), _components(second, axis)
    product = library_of(x).asarray([y * w - z * v, z * u - x * w, x * v - y * u])
    return product if axis == 0 else product.transpose(*range(1, product.ndim), 0)


def unit(vectors: NDArray, axis: int = -1, softness: float = 1e-12) -> NDArray:
    """Vectors of length 1. `softness`, in Å², is added to the squared length, so one of no length stays zero."""
    length = library_of(vectors).sqrt(dot(vectors, vectors, axis) + softness)
    return vectors / (length if axis == 0 else length[..., None])


def distances(first: NDArray, second: NDArray) -> NDArray:
    """Between corresponding points."""
    with np.errstate(invalid="ignore", over="ignore"):
        offset = first - second
        return np.sqrt(dot(offset, offset))


def squared_distances(points: NDArray, others: NDArray) -> NDArray:
    """Between each of `points` (..., 3) and each of `others` (m, 3), all in one neighbourhood: shape (..., m).

    |p - q|² = |p|² - 2p·q + |q|² makes it one matrix product. About a nearby origin, single precision is enough.
    """
    origin = others[0] if len(others) else 0
    p, q = (points.reshape(-1, 3) - origin).astype(np.float32), (others - origin).astype(np.float32)
    left = np.column_stack([p, dot(p, p), np.ones(len(p), np.float32)])
    right = np.column_stack([-2 * q, np.ones(len(q), np.float32), dot(q, q)])
    return np.abs(left @ right.T).reshape(*points.shape[:-1], len(others))


def bond_angle(first: NDArray, apex: NDArray, last: NDArray) -> NDArray:
    """In degrees, at `apex`."""
    return np.degrees(np.arccos(dot(unit(first - apex), unit(last - apex)).clip(-1, 1)))


def dihedral(points: NDArray) -> NDArray:
    """The torsion of four points (..., 4, 3), bonded or not, in degrees."""
    first, middle, last = np.moveaxis(np.diff(points, axis=-2), -2, 0)
    return np.degrees(angle_between_planes(first, cross(first, middle), cross(middle, last), dot(middle, middle)))


def angle_between_planes(first: NDArray, near: NDArray, far: NDArray, square: NDArray, axis: int = -1) -> NDArray:
    """A torsion in radians, from its first bond, the normals of its two planes and its middle bond's squared length."""
    return np.arctan2(dot(first, far, axis) * np.sqrt(square), dot(near, far, axis))


def dihedral_and_slopes(points: NDArray) -> tuple[NDArray, NDArray]:
    """For four points (4, 3, ...), coordinates first: the torsion in radians, and its gradient (4, 3, ...)."""
    first, middle, last = np.diff(points, axis=0)
    near, far, square = cross(first, middle, 0), cross(middle, last, 0), dot(middle, middle, 0) + 1e-9
    start, end = (normal * (np.sqrt(square) / (dot(normal, normal, 0) + 1e-3)) for normal in (near, far))
    shared = (dot(first, middle, 0) * start + dot(last, middle, 0) * end) / square
    return angle_between_planes(first, near, far, square, 0), np.array([-start, start + shared, -end - shared, end])


def rotate(points: NDArray, start: NDArray, end: NDArray, degrees: NDArray) -> NDArray:
    """Points (n, atoms, 3) turned clockwise about the lines from `start` to `end` (n, 3), by `degrees` (n,)."""
    axis, angle = unit(end - start), np.radians(degrees)[:, None, None]
    across = cross(axis[:, None], np.eye(3))
    rotation = np.cos(angle) * np.eye(3) + np.sin(angle) * across
    rotation += (1 - np.cos(angle)) * axis[:, :, None] * axis[:, None]
    return (points - end[:, None]) @ rotation + end[:, None]


class RigidMotion(NamedTuple):
    """Takes points (..., 3) to `points @ rotation + shift`. Several motions take (n, 3) to (motions, n, 3)."""

    rotation: NDArray
    shift: NDArray

    def apply(self, points: NDArray) -> NDArray:
        return points @ self.rotation + (self.shift if self.shift.ndim == 1 else self.shift[:, None])

    def some(self, which: NDArray) -> "RigidMotion":
        """Of several."""
        return RigidMotion(self.rotation[which], self.shift[which])


def superpose(moving: NDArray, fixed: NDArray) -> RigidMotion:
    """The least-squares fit of points (n, 3) on others, or on several sets (m, n, 3); never a mirror (Kabsch, 1976)."""
    centre, target = moving.mean(axis=0), fixed.mean(axis=-2)
    left, _, right = np.linalg.svd((moving - centre).T @ (fixed - target[..., None, :]))
    left[..., -1] *= np.sign(np.linalg.det(left @ right))[..., None]
    rotation = left @ right
    return RigidMotion(rotation, target - centre @ rotation)


def _components(vectors: NDArray, axis: int) -> tuple[NDArray, NDArray, NDArray]:
    return (vectors[0], vectors[1], vectors[2]) if axis == 0 else (vectors[..., 0], vectors[..., 1], vectors[..., 2])
