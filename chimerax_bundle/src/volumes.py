"""ChimeraX's volumes, as the core's `OpenMap`s."""

import os
import sys
from collections.abc import Hashable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from phisical_core.errors import PhisicalError
from phisical_core.maps import Map
from phisical_core.structure import Crystal

from . import clipper

# ChimeraX shows a large map from a sample of its file. Reading more than this many bytes of it would be felt.
_READ_UP_TO = 2**27
_read: WeakKeyDictionary[Any, tuple[Hashable, Map]] = WeakKeyDictionary()  # by volume


class ChimeraxMap:
    def __init__(self, volume: Any) -> None:
        self.key = self._volume = volume
        self.label = f"{volume.name} #{volume.id_string}"

    @property
    def is_spare(self) -> bool:
        return clipper.is_window(self._volume) and clipper.is_spare(self._volume)

    @property
    def stamp(self) -> Hashable:
        if clipper.is_window(self._volume):
            earlier = _read.get(self._volume)
            # A simulation has the maps worked out anew all the time, and reading a whole cell would make it stutter.
            is_kept = earlier and clipper.is_simulating(self._volume.session)
            return earlier[0] if earlier and is_kept else (self.label, clipper.stamp(self._volume))
        data = self._volume.data
        return self.label, self._volume._matrix_id, data.ijk_to_xyz_transform.matrix.tobytes(), _file_stamp(data)

    def read(self) -> Map:
        if _read.get(self._volume, (None,))[0] != self.stamp:
            found = clipper.whole_cell(self._volume, self.label) if clipper.is_window(self._volume) else self._map()
            _read[self._volume] = self.stamp, found
        return _read[self._volume][1]

    def to_scene(self) -> NDArray:
        return as_matrix(self._volume.scene_position)

    def _map(self) -> Map:
        data = self._volume.data
        values, placement = _values(data).T, data.ijk_to_xyz_transform.matrix  # ChimeraX indexes by z, y and x
        if not hasattr(data, "mrc_data"):
            return Map(values, placement, name=self.label)
        mrc = data.mrc_data
        if min(mrc.unit_cell_size) <= 0:
            self._check_steps()
        # ChimeraX takes bytes as signed, whatever range the header states.
        if values.dtype == np.int8 and mrc.min_intensity >= 0 and mrc.max_intensity > 127:
            values = values.view(np.uint8)
        cell = (*np.multiply(data.step, mrc.unit_cell_size).tolist(), *data.cell_angles)
        return Map(values, placement, _crystal(mrc, cell), self.label, cell)

    def _check_steps(self) -> None:
        """Where a header gives no sampling, ChimeraX takes steps of 1 Å."""
        data = self._volume.data
        steps = np.divide([data.mrc_data.header[axis + "len"] for axis in "xyz"], data.size)
        if tuple(data.step) == (1, 1, 1) and steps.min() > 0 and not np.allclose(steps, 1):
            cure = f"volume #{self._volume.id_string} voxelSize {','.join(f'{each:.5g}' for each in steps)}"
            origin = np.array([data.mrc_data.header.get(axis + "origin", 0) for axis in "xyz"])
            if origin.any():  # it is in Å, and ChimeraX would scale it with the steps
                cure += f" originIndex {','.join(f'{each:.6g}' for each in -origin / steps)}"
            raise PhisicalError(f"{self.label} has no sampling (MX) in its header, so it is the wrong size: run {cure}")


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
    if clipper.is_window(volume):
        return volume.xmap is not None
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


def _crystal(mrc: Any, cell: tuple[float, ...]) -> Crystal | None:
    """By the operators that a CCP4/MRC file lists. Without them, the core tries the model's."""
    if min(cell) <= 0 or not len(operators := mrc.symmetry_matrices()):
        return None
    axes = Crystal(cell, np.eye(3, 4)[None]).axes
    to_cartesian = np.block([[axes, np.zeros((3, 1))], [np.eye(4)[3]]])
    return Crystal.of(cell, (np.linalg.inv(axes) @ operators.array() @ to_cartesian).round(6))
