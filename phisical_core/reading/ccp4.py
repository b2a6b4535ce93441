"""CCP4/MRC maps. gemmi's reader is not used: it garbles big-endian integers, and refuses many cryo-EM headers."""

import math
from typing import NamedTuple, Protocol

import gemmi
import numpy as np
from numpy.typing import NDArray

from ..structure import Crystal, gemmi_crystal

HEADER_BYTES = 1024
MAX_NODES = 1024**3  # 4 GiB in memory

# Words of the header, counted from 0. The skew is CCP4's; in its place, an MRC file may have IMOD's stamp and flags.
_SHAPE, _MODE, _START, _SAMPLING = slice(3), 3, slice(4, 7), slice(7, 10)
_EDGES, _ANGLES, _AXES, _SPACE_GROUP, _EXTENDED_BYTES = slice(10, 13), slice(13, 16), slice(16, 19), 22, 23
_SKEWED, _SKEW, _SKEW_SHIFT, _IMOD, _IMOD_FLAGS, _ORIGIN = 24, slice(25, 34), slice(34, 37), 38, 39, slice(49, 52)
_IMOD_STAMP = int.from_bytes(b"IMOD", "little")
_TYPES = {0: "i1", 1: "i2", 2: "f4", 6: "u2", 12: "f2"}  # by mode
_ORIGIN_FROM, _ORIGIN_UP_TO = 1e-6, 1e6  # Å: beyond these, it is memory that the writer never set


class Stream(Protocol):
    def read(self, size: int, /) -> bytes: ...
    def seek(self, offset: int, /) -> int: ...


class GridData(NamedTuple):
    """What a `Map` is made from."""

    values: NDArray
    placement: NDArray  # (3, 4): from an index of `values` to Å
    crystal: Crystal | None


def is_ccp4(start: bytes) -> bool:
    return start[208:211] == b"MAP" and b"\0" in start[:16] and not start.startswith(b"MTZ ")


def check_size(shape: list[int]) -> None:
    if min(shape) < 2 or math.prod(shape) > MAX_NODES:
        raise ValueError(f"a grid of {' x '.join(map(str, shape))} points is flat, or over the limit of 1024 cubed")


def read_ccp4(header: bytes, stream: Stream) -> GridData:
    """Raises `ValueError` for a file that is not whole, or cannot be placed."""
    if len(header) < HEADER_BYTES:
        raise ValueError("the map is truncated")
    # The machine stamp is often zero or wrong. The axis of the columns is 1, 2 or 3, so its low byte tells the order.
    order = "<" if header[4 * _AXES.start] else ">"
    integers, reals = (np.frombuffer(header, order + kind) for kind in ("i4", "f4"))
    if sorted(integers[_AXES]) != [1, 2, 3]:
        raise ValueError("its header gives no order of axes, so the map cannot be placed")
    check_size(integers[_SHAPE].tolist())
    cell = _cell(integers, reals)
    placement = _placement(cell, integers, reals)
    number = int(integers[_SPACE_GROUP])
    crystal = gemmi_crystal(cell, gemmi.find_spacegroup_by_number(number) if number else None)
    return GridData(_values(stream, integers, order), placement, crystal)


def _cell(integers: NDArray, reals: NDArray) -> gemmi.UnitCell:
    edges, angles = reals[_EDGES], reals[_ANGLES] if reals[_ANGLES].any() else np.full(3, 90)
    if integers[_SAMPLING].min() > 0 and (edges > 0).all() and (angles > 0).all():
        cell = gemmi.UnitCell(*(round(float(each), 5) for each in (*edges, *angles)))
        if 0 < cell.volume < math.inf:
            return cell
    raise ValueError("its header gives no cell, so the map cannot be placed")


def _placement(cell: gemmi.UnitCell, integers: NDArray, reals: NDArray) -> NDArray:
    steps = (np.array(cell.orth.mat) / integers[_SAMPLING])[:, integers[_AXES] - 1]
    # ORIGIN, where it is set, takes the place of the start: some files give both, and mean the same by them.
    has_origin = _ORIGIN_FROM < np.abs(reals[_ORIGIN]).max() < _ORIGIN_UP_TO
    placement = np.column_stack([steps, reals[_ORIGIN] if has_origin else steps @ integers[_START]])
    if integers[_SKEWED] == 1 and reals[_SKEW].any():
        placement = np.linalg.solve(reals[_SKEW].astype(float).reshape(3, 3), placement)
        placement[:, 3] += reals[_SKEW_SHIFT]
    return placement


def _values(stream: Stream, integers: NDArray, order: str) -> NDArray:
    """By column, row and section."""
    if (mode := int(integers[_MODE])) not in _TYPES:
        raise ValueError(f"mode {mode} is not one of a density map ({', '.join(map(str, _TYPES))})")
    if integers[_EXTENDED_BYTES] < 0:
        raise ValueError("its header is damaged")
    unsigned = mode == 0 and integers[_IMOD] == _IMOD_STAMP and not integers[_IMOD_FLAGS] & 1
    kind = np.dtype("u1" if unsigned else order + _TYPES[mode])
    stream.seek(HEADER_BYTES + int(integers[_EXTENDED_BYTES]))
    values = np.empty(integers[_SHAPE][::-1], np.float32)
    for section in values:
        if len(data := stream.read(section.size * kind.itemsize)) < section.size * kind.itemsize:
            raise ValueError("the map is truncated")
        section[:] = np.frombuffer(data, kind).reshape(section.shape)
    stream.read(1)  # at its end, gzip data is held against its checksum
    return values.T
