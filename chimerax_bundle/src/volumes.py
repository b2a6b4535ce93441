"""ChimeraX's volumes, as the core's `OpenMap`s."""

import os
import sys
from collections.abc import Hashable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from phisical_core.maps import Map
from phisical_core.structure import Crystal

# ChimeraX shows a large map from a sample of its file. Reading more than this many bytes of it would be felt.
_READ_UP_TO = 2**27
_read: WeakKeyDictionary[Any, tuple[Hashable, Map]] = WeakKeyDictionary()  # by volume


class ChimeraxMap:
    def __init__(self, volume: Any) -> None:
        self.key = self._volume = volume
        self.label = f"{volume.name} #{volume.id_string}"

    @property
    def stamp(self) -> Hashable:
        data = self._volume.data
        return self.label, self._volume._matrix_id, data.ijk_to_xyz_transform.matrix.tobytes(), _file_stamp(data)

    def read(self) -> Map:
        if _read.get(self._volume, (None,))[0] != self.stamp:
            data = self._volume.data
            # ChimeraX indexes a grid by z, y and x.
            found = Map(_values(data).T, data.ijk_to_xyz_transform.matrix, _crystal(data), self.label)
            _read[self._volume] = self.stamp, found
        return _read[self._volume][1]

    def to_scene(self) -> NDArray:
        return as_matrix(self._volume.scene_position)


def open_maps(session: Any) -> list[ChimeraxMap]:
    if "chimerax.map" not in sys.modules:  # no volume has been opened, and loading it is slow
        return []
    from chimerax.map import Volume

    return [ChimeraxMap(volume) for volume in session.models.list(type=Volume) if _is_usable(volume)]


def solid_volumes(session: Any) -> list:
    """Those that are shown as an opaque surface, as ChimeraX opens them."""
    surfaces = (surface for each in open_maps(session) for surface in each.key.surfaces)
    return [each.volume for each in surfaces if each.visible and not each.show_mesh and each.color[3] == 255]


def as_matrix(place: Any) -> NDArray:
    return np.vstack([place.matrix, [0, 0, 0, 1]])


def _is_usable(volume: Any) -> bool:
    """Not a flat image, a hidden member of a series, or a map that is neither in memory nor on disk."""
    data = volume.data
    if min(data.size) < 2 or (getattr(volume, "series", None) is not None and not volume.display):
        return False
    # Looking beyond the end of a file that another program is rewriting would kill the process.
    if (stamp := _file_stamp(data)) and stamp[0] < data.mrc_data.data_offset + _size(data):
        return False
    on_disk = not isinstance(data.path, str) or not data.path or os.path.exists(data.path)
    return on_disk or volume in _read or data.matrix(from_cache_only=True) is not None


def _size(data: Any) -> int:
    """In its file. ChimeraX's `value_type` is twice as wide for a map in half precision."""
    return data.voxel_count() * np.dtype(data.mrc_data.element_type).itemsize


def _file_stamp(data: Any) -> tuple[int, int] | None:
    """The size and age of the file that a large map is looked up in. None for any other map."""
    if not hasattr(data, "mrc_data") or _size(data) <= _READ_UP_TO or data.matrix(from_cache_only=True) is not None:
        return None
    try:
        status = os.stat(data.mrc_data.path)
    except OSError:
        return 0, 0
    return status.st_size, status.st_mtime_ns


def _values(data: Any) -> NDArray:
    """ChimeraX's own array; or, of a large CCP4/MRC map that it has not read whole, a view of the file."""
    if (held := data.matrix(from_cache_only=True)) is not None:
        return held
    if not _file_stamp(data):
        return data.matrix()
    mrc = data.mrc_data
    kind = np.dtype(mrc.element_type).newbyteorder("S" if mrc.swap_bytes else "=")
    view = np.memmap(mrc.path, kind, "r", mrc.data_offset, tuple(mrc.matrix_size[::-1]))
    return mrc.permute_matrix_to_xyz_axis_order(view)


def _crystal(data: Any) -> Crystal | None:
    """The cell and the operators that a CCP4/MRC file lists. Without them, the core tries the model's."""
    if not hasattr(data, "mrc_data") or not len(operators := data.mrc_data.symmetry_matrices()):
        return None
    cell = (*np.multiply(data.step, data.unit_cell_size).tolist(), *data.cell_angles)
    axes = Crystal(cell, np.eye(3, 4)[None]).axes
    to_cartesian = np.block([[axes, np.zeros((3, 1))], [np.eye(4)[3]]])
    return Crystal.of(cell, (np.linalg.inv(axes) @ operators.array() @ to_cartesian).round(6))
