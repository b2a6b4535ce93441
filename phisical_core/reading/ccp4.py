"""CCP4/MRC maps. gemmi's reader is not used: it garbles big-endian integers, and refuses many cryo-EM headers."""

import math
import re
from typing import NamedTuple, Protocol

import gemmi
import numpy as np
from numpy.typing import NDArray

from ..structure import Crystal

HEADER_BYTES = 1024
MAX_NODES = 1024**3  # 4 GiB in memory

# Words of the header, counted from 0. The skew is CCP4's; in its place, an MRC file may have IMOD's stamp and flags.
_SHAPE, _MODE, _START, _SAMPLING = slice(3), 3, slice(4, 7), slice(7, 10)
_EDGES, _ANGLES, _AXES, _SPACE_GROUP, _EXTENDED_BYTES = slice(10, 13), slice(13, 16), slice(16, 19), 22, 23
_LOWEST, _HIGHEST = 19, 20
_SKEWED, _SKEW, _SKEW_SHIFT, _IMOD, _IMOD_FLAGS, _ORIGIN = 24, slice(25, 34), slice(34, 37), 38, 39, slice(49, 52)
_IMOD_STAMP = int.from_bytes(b"IMOD", "little")
_TYPES = {0: "i1", 1: "i2", 2: "f4", 6: "u2", 12: "f2"}  # by mode
_ORIGIN_FROM, _ORIGIN_UP_TO = 1e-6, 1e6  # Å: beyond these, it is memory that the writer never set
_RECORD_BYTES = 80  # of the symmetry operators, which follow the header
_TESTED_NODES = 16  # along each axis, to tell the setting of a space group
_MOST_OPERATORS = 192  # of any space group
_OPERATOR = re.compile(rb"[-+/.\dxyz]+(,[-+/.\dxyz]+){2}", re.IGNORECASE)


class Stream(Protocol):
    def read(self, size: int, /) -> bytes: ...
    def seek(self, offset: int, /) -> int: ...


class GridData(NamedTuple):
    """What a `Map` is made from."""

    values: NDArray
    placement: NDArray  # (3, 4): from an index of `values` to Å
    crystal: Crystal | None
    cell: tuple[float, ...] | None = None  # as the header states it, be it a crystal's or a microscope's box


def is_ccp4(start: bytes) -> bool:
    """By the word MAP; or, as headers from before 2000 lack it, by the order of the axes."""
    if start.startswith(b"MTZ ") or b"\0" not in start[:16] or len(start) < 4 * _AXES.stop:
        return False
    axes = np.frombuffer(start, _byte_order(start) + "i4", _AXES.stop)[_AXES]
    return start[208:211] == b"MAP" or sorted(axes) == [1, 2, 3]


def check_size(shape: list[int]) -> None:
    if min(shape) < 2 or math.prod(shape) > MAX_NODES:
        raise ValueError(f"a grid of {' x '.join(map(str, shape))} points is flat, or over the limit of 1024 cubed")


def read_ccp4(header: bytes, stream: Stream) -> GridData:
    """Raises `ValueError` for a file that is not whole, or cannot be placed."""
    if len(header) < HEADER_BYTES:
        raise ValueError("the map is truncated")
    order = _byte_order(header)
    integers, reals = (np.frombuffer(header, order + kind) for kind in ("i4", "f4"))
    if sorted(integers[_AXES]) != [1, 2, 3]:
        raise ValueError("its header gives no order of axes, so the map cannot be placed")
    check_size(integers[_SHAPE].tolist())
    cell = _cell(integers, reals)
    placement = _placement(cell, integers, reals)
    if integers[_EXTENDED_BYTES] < 0:
        raise ValueError("its header is damaged")
    extended = stream.read(min(int(integers[_EXTENDED_BYTES]), _MOST_OPERATORS * _RECORD_BYTES))
    values = _values(stream, integers, reals, order)
    operators = _listed_operators(extended) or _numbered_operators(int(integers[_SPACE_GROUP]), cell, values, placement)
    return GridData(values, placement, Crystal.of(cell.parameters, operators), cell.parameters)


def _byte_order(header: bytes) -> str:
    # The machine stamp is often zero or wrong. The axis of the columns is 1, 2 or 3, so its low byte tells the order.
    return "<" if header[4 * _AXES.start] else ">"


def _listed_operators(extended: bytes) -> list:
    records = (extended[at : at + _RECORD_BYTES] for at in range(0, len(extended), _RECORD_BYTES))
    listed = [each for record in records for each in record.translate(None, b" \0\n").split(b"*") if each]
    if len(listed) < 2 or not all(map(_OPERATOR.fullmatch, listed)):
        return []
    return [gemmi.Op(each.decode()).float_seitz() for each in listed]


def _numbered_operators(number: int, cell: gemmi.UnitCell, values: NDArray, placement: NDArray) -> list:
    """Coot and cctbx give all the settings of a space group, such as C2 and I2, one number. The values tell which."""
    if number < 1 or not (standard := gemmi.find_spacegroup_by_number(number)):
        return []
    others = (each for each in gemmi.spacegroup_table() if each.number == number and each is not standard)
    settings = [standard, *filter(cell.is_compatible_with_spacegroup, others)]
    operators = [[each.float_seitz() for each in setting.operations()] for setting in settings]
    if number == 1 or len(settings) == 1:
        return operators[0]
    to_cell = np.vstack([np.array(cell.frac.mat) @ placement, [0, 0, 0, 1]])
    return min(operators, key=lambda each: _asymmetry(values, to_cell, each))


def _asymmetry(values: NDArray, to_cell: NDArray, operators: list) -> float:
    """The mean difference between nodes and their images, which the identity, the first operator, is spared.

    An asymmetric unit holds no images of its own nodes. It does of the layer around it, which must be like its faces.
    """
    shape = np.array(values.shape)[:, None]
    nodes = np.reshape(np.meshgrid(*np.linspace(-1, shape[:, 0], _TESTED_NODES).T.round()), (3, -1)).astype(int)
    to_index = np.linalg.inv(to_cell)
    periods = np.abs(to_index[:3, :3]).max(axis=1, keepdims=True).round().astype(int).clip(1)
    own, differences = values[tuple(nodes.clip(0, shape - 1))], [np.zeros(0)]
    for operator in to_index @ operators[1:] @ to_cell:
        images = (operator[:3, :3] @ nodes + operator[:3, 3:]).round().astype(int) % periods
        inside = (images < shape).all(axis=0)
        differences.append(np.abs(values[tuple(images[:, inside])] - own[inside]))
    found = np.concatenate(differences)
    # With no images inside, a setting is neither borne out nor belied: unrelated nodes differ by about one σ.
    return float(np.nanmean(found) if np.isfinite(found).sum() >= _TESTED_NODES else np.nanstd(own) / 2)


def _cell(integers: NDArray, reals: NDArray) -> gemmi.UnitCell:
    edges, angles = reals[_EDGES], reals[_ANGLES] if reals[_ANGLES].any() else np.full(3, 90)
    if (edges > 0).all() and (angles > 0).all():
        cell = gemmi.UnitCell(*(round(float(each), 5) for each in (*edges, *angles)))
        if 0 < cell.volume < math.inf:
            return cell
    raise ValueError("its header gives no cell, so the map cannot be placed")


def _placement(cell: gemmi.UnitCell, integers: NDArray, reals: NDArray) -> NDArray:
    # Where the sampling is not set, the cell is the box.
    sampling = np.where(integers[_SAMPLING] > 0, integers[_SAMPLING], integers[_SHAPE][np.argsort(integers[_AXES])])
    steps = (np.array(cell.orth.mat) / sampling)[:, integers[_AXES] - 1]
    # ORIGIN, where it is set, takes the place of the start: some files give both, and mean the same by them.
    has_origin = _ORIGIN_FROM < np.abs(reals[_ORIGIN]).max() < _ORIGIN_UP_TO
    placement = np.column_stack([steps, reals[_ORIGIN] if has_origin else steps @ integers[_START]])
    # A skew is a rotation. MRC files keep other things in its place.
    skew = reals[_SKEW].astype(float).reshape(3, 3)
    if integers[_SKEWED] == 1 and np.isfinite(skew).all() and np.allclose(skew @ skew.T, np.eye(3), atol=0.01):
        placement = np.linalg.solve(skew, placement)
        placement[:, 3] += reals[_SKEW_SHIFT]
    return placement


def _values(stream: Stream, integers: NDArray, reals: NDArray, order: str) -> NDArray:
    """By column, row and section."""
    if (mode := int(integers[_MODE])) not in _TYPES:
        raise ValueError(f"mode {mode} is not one of a density map ({', '.join(map(str, _TYPES))})")
    # Bytes are signed by the standard of 2014, and were unsigned in many programs before it.
    by_imod, beyond_signed = integers[_IMOD] == _IMOD_STAMP, reals[_LOWEST] >= 0 and reals[_HIGHEST] > 127
    unsigned = not integers[_IMOD_FLAGS] & 1 if by_imod else beyond_signed
    kind = np.dtype("u1" if mode == 0 and unsigned else order + _TYPES[mode])
    stream.seek(HEADER_BYTES + int(integers[_EXTENDED_BYTES]))
    values = np.empty(integers[_SHAPE][::-1], np.float32)
    for section in values:
        if len(data := stream.read(section.size * kind.itemsize)) < section.size * kind.itemsize:
            raise ValueError("the map is truncated")
        section[:] = np.frombuffer(data, kind).reshape(section.shape)
    stream.read(1)  # at its end, gzip data is held against its checksum
    return values.T
