"""`Map`: a grid of density, placed in the frame of a model."""

import copy
import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import PhisicalError
from ..files import PathLike
from ..structure import Crystal
from .grid import Borrowed, DensityGrid

# How far from a whole number of nodes a cell edge or a symmetry operator may come out, as headers round the cell.
_ON_GRID = 0.05


class Box(NamedTuple):
    """A small cubic grid along the model's own axes: `values[i, j, k]` is at `origin + spacing * (i, j, k)`."""

    values: NDArray  # float32, C-contiguous
    origin: NDArray  # Å
    spacing: float  # Å


class Map:
    """A crystallographic or cryo-EM map. `read_map` makes one from a file.

    `values` is any three-dimensional array of numbers; it is kept, not copied. `placement`, of shape (3, 4) or (4, 4),
    takes an index (i, j, k, 1) of that array to Å. With a `crystal` whose cell the grid divides, the map continues
    beyond the array by symmetry. `cell` (a, b, c in Å, then α, β, γ in degrees) is one that may be only a box: the map
    is repeated by it if its values and the model bear that out. `name` stands for the map in messages.

    Example, with steps of 0.8 Å and the first value at (-5, -5, -5)::

        density = Map(values, [[0.8, 0, 0, -5], [0, 0.8, 0, -5], [0, 0, 0.8, -5]])
    """

    def __init__(
        self,
        values: ArrayLike | Borrowed,
        placement: ArrayLike,
        crystal: Crystal | None = None,
        name: str = "map",
        cell: Sequence[float] | None = None,
    ):
        array = values if isinstance(values, Borrowed) else np.asarray(values)
        if array.ndim != 3 or min(array.shape) < 2 or array.dtype.kind not in "fiu":
            raise PhisicalError(f"{name}: a map is a 3-D grid of numbers, not {array.dtype} {array.shape}")
        self.name, self.cell = name, cell
        self._own_placement = self.placement = _affine(placement, name)
        self._to_index = np.linalg.inv(self.placement)
        self.grid = DensityGrid(array, *_symmetry_on_grid(self.placement, crystal))
        self.crystal = None if self.grid.periods is None else crystal

    def __repr__(self) -> str:
        return f"<Map {self.name!r}: {' x '.join(map(str, self.grid.values.shape))}>"

    def placed(self, transform: ArrayLike) -> "Map":
        """This map, for a model in another frame. It replaces any earlier transform.

        `transform`, of shape (3, 4) or (4, 4), takes the map's own Å to the model's. For a model moved 2 Å along x::

            density.placed([[1, 0, 0, 2], [0, 1, 0, 0], [0, 0, 1, 0]])
        """
        return self._with_placement(_affine(transform, self.name) @ self._own_placement)

    def in_crystal(self, crystal: Crystal | None) -> "Map":
        """This map with another symmetry; or as it is, if it has that already or its grid does not divide that cell."""
        if crystal is None or crystal is self.crystal:
            return self
        other = Map(self.grid.values, self._own_placement, crystal, self.name, self.cell)
        return self if other.crystal is None else other._with_placement(self.placement)

    @property
    def background(self) -> float:
        """The level of the solvent, or of the mask: the median value."""
        return float(self.grid.sample[len(self.grid.sample) // 2])

    @property
    def rms(self) -> float:
        """The standard deviation of the values: the σ of a crystallographic map."""
        return float(self.grid.sample.std())

    def at(self, xyz: ArrayLike) -> NDArray:
        """The density at points of shape (..., 3), in Å, by trilinear interpolation. NaN outside the map.

        Example: ``density.at(result.xyz)`` has a value for each atom.
        """
        points = np.asarray(xyz, float)
        with np.errstate(invalid="ignore"):
            indices = self._to_index[:3, :3] @ points.reshape(-1, 3).T + self._to_index[:3, 3:]
        return self.grid.interpolate(indices).reshape(points.shape[:-1])

    def around(self, centre: ArrayLike, radius: float, spacing: float = 0.5) -> "Map":
        """A small, smooth copy that covers a sphere, with its symmetry expanded and steps of about `spacing` Å."""
        middle = (self._to_index @ [*np.asarray(centre, float), 1])[:3]
        reach = radius * np.linalg.norm(self._to_index[:3, :3], axis=1)
        first, last = np.floor(middle - reach).astype(int), np.ceil(middle + reach).astype(int)
        refinement = max(1, round(np.linalg.norm(self.placement[:3, :3], axis=0).max() / spacing))
        to_grid = np.column_stack([np.eye(4, 3) / refinement, [*first, 1]])
        return Map(self.grid.block(first, last, refinement), self.placement @ to_grid, name=self.name)

    def box(self, centre: ArrayLike, radius: float = 7.0, spacing: float = 0.5) -> Box:
        """The cube within `radius` Å of `centre`, in steps of `spacing` Å, to contour. Outside the map is background.

        Example: ``values, origin, spacing = density.box([12.0, 3.5, 40.1], radius=5)``.
        """
        count = int(np.ceil(radius / spacing))
        origin = np.asarray(centre, float) - count * spacing
        points = origin + spacing * np.moveaxis(np.indices([2 * count + 1] * 3), 0, -1)
        values = self.around(centre, 1.75 * (count + 1) * spacing, spacing).at(points)
        return Box(np.nan_to_num(values, nan=self.background), origin, spacing)

    def _with_placement(self, placement: NDArray) -> "Map":
        other = copy.copy(self)
        other.placement, other._to_index = placement, np.linalg.inv(placement)
        return other


def read_map(path: PathLike, labels: str | None = None) -> Map:
    """Read a CCP4/MRC map, gzipped or not, or compute one from the coefficients in an MTZ or mmCIF file.

    `labels` names the columns as "AMPLITUDE,PHASE" or "AMPLITUDE,PHASE,WEIGHT". By default they are the 2mFo-DFc
    coefficients of REFMAC, Phenix, BUSTER or the wwPDB, or else the file's only amplitude and phase.

    Example: ``read_map("refined.mtz", "FP,PHIB,FOM")``.
    """
    from ..reading import read_grid

    values, placement, crystal, cell = read_grid(path, labels)
    return Map(values, placement, crystal, os.fspath(path), cell)


def read_difference_map(path: PathLike) -> Map | None:
    """The mFo-DFc map of an MTZ or mmCIF file, or None if the file has none."""
    from ..reading import read_difference_grid

    found = read_difference_grid(path)
    return Map(found.values, found.placement, found.crystal, f"{os.fspath(path)} (difference)") if found else None


def _affine(matrix: ArrayLike, name: str) -> NDArray:
    """As a 4 x 4 matrix."""
    rows = np.asarray(matrix, float)
    if rows.shape not in ((3, 4), (4, 4)) or not np.isfinite(rows).all() or abs(np.linalg.det(rows[:3, :3])) < 1e-9:
        raise PhisicalError(f"{name}: a map's placement must be a 3 x 4 or 4 x 4 matrix that can be inverted")
    return np.vstack([rows[:3], [0, 0, 0, 1]])


def _symmetry_on_grid(placement: NDArray, crystal: Crystal | None) -> tuple[NDArray | None, NDArray | None]:
    """The cell's periods and operators in units of nodes, or None if the grid does not divide the cell."""
    if crystal is None:
        return None, None
    to_index = np.linalg.inv(placement) @ _affine(np.column_stack([crystal.axes, np.zeros(3)]), "cell")
    edges = to_index[:3, :3]
    if np.abs(edges - edges.round()).max() > _ON_GRID or np.count_nonzero(edges.round()) != 3:
        return None, None
    operators = (to_index @ [_affine(each, "symmetry") for each in crystal.operators] @ np.linalg.inv(to_index))[:, :3]
    on_grid = np.abs(operators - operators.round()).max(axis=(1, 2)) < _ON_GRID
    return np.abs(edges.round()).sum(axis=1).astype(np.intp), operators[on_grid].round().astype(np.intp)
