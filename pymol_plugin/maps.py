"""PyMOL's map objects, as the core's `OpenMap`s. Their values stay where PyMOL keeps them."""

from functools import cached_property, lru_cache
from itertools import product

import numpy as np
from numpy.typing import NDArray
from pymol import cmd

from phisical_core.errors import PhisicalError
from phisical_core.maps import Borrowed, Map
from phisical_core.structure import Crystal

from . import census, objects
from .reading import object_matrix, stated_crystal
from .watching import shown_state

_SAMPLED = 6  # values along each axis, by which a change is noticed
_SIGNS = np.array(list(product((1, -1), repeat=3)))
_WRAPPED_STEP = 192  # of 255
_WHOLE = 0.01  # how far from a whole number of steps a cell's edge may come out


class PymolMap:
    """The shown state of a map object, for the length of one batch."""

    is_spare = False

    def __init__(self, name: str) -> None:
        self.key = self.label = name
        self._state = shown_state(name)

    @cached_property
    def stamp(self) -> tuple:
        if (values := self.values()) is None:
            return ()
        sample = values[tuple(slice(size // (2 * _SAMPLED), None, -(-size // _SAMPLED)) for size in values.shape)]
        return self._state, values.ctypes.data, values.shape, sample.tobytes(), self._symmetry

    def to_scene(self) -> NDArray:
        return object_matrix(self.key, self._state)

    def read(self) -> Map:
        shape, from_file = self.stamp[2], "give the file to phisical_map"
        if np.isnan(np.frombuffer(self.stamp[3], np.float32)).all() and np.isnan(np.asarray(self.values())).all():
            cause = "its file has NaN, which PyMOL's normalising has spread over all of it"
            cure = f"set normalize_ccp4_maps to 0 and load it again, or {from_file}"
            raise PhisicalError(f"{self.key} has no values, as {cause}: {cure}")
        if not np.isfinite(cmd.get_extent(f"%{self.key}")).all():
            raise PhisicalError(f"{self.key} has no sampling (MX) in its header, so PyMOL cannot place it: {from_file}")
        if not abs(np.linalg.det(self.to_scene())) > 1e-9:
            raise PhisicalError(f"{self.key} is flat, as PyMOL took a word of its header for a skew: {from_file}")
        corner, edges = self._box_from_extent(shape) or _box_from_session(self.key, self.stamp)
        placement = np.column_stack([edges / np.subtract(shape, 1), corner])
        unsigned = _as_unsigned(self.key, self.stamp)
        values = Borrowed(self.values) if unsigned is None else unsigned
        return Map(values, placement, stated_crystal(self.key, self._state), self.key, self._symmetry[:6] or None)

    def values(self) -> NDArray | None:
        """PyMOL's own memory, which it frees without warning: it must not be kept. None if it is no map now."""
        if self.key not in cmd.get_names("objects") or cmd.get_type(self.key) != "object:map":
            return None
        values = cmd.get_volume_field(self.key, self._state, copy=0)
        return values if isinstance(values, np.ndarray) and min(values.shape) > 1 else None

    @cached_property
    def _symmetry(self) -> tuple:
        return tuple(cmd.get_symmetry(self.key, self._state) or ())

    def _box_from_extent(self, shape: tuple[int, ...]) -> tuple[NDArray, NDArray] | None:
        """The first node, and the three edges as columns, in the map's own frame; None if this cannot tell.

        Short of copying the values, PyMOL gives only the extent: the box between the first and the last node after the
        state's matrix, boxed again after the object's. Of the diagonals that give it, one fits the cell's grid.
        """
        total, inner = self.to_scene(), object_matrix(self.key, self._state, incl_ttt=0)
        outer = np.abs((total @ np.linalg.inv(inner))[:3, :3])
        if cmd.count_states(f"%{self.key}") > 1 or np.linalg.cond(outer) > 20:
            return None
        low, high = np.array(cmd.get_extent(f"%{self.key}"))
        centre = np.linalg.solve(total, [*(low + high) / 2, 1])[:3]
        diagonals = np.linalg.solve(inner[:3, :3], (_SIGNS * np.linalg.solve(outer, high - low)).T)
        has_cell = bool(self._symmetry) and min(self._symmetry[:3]) > 1
        axes, steps = Crystal(self._symmetry[:6], np.eye(3, 4)[None]).axes if has_cell else np.eye(3), np.add(shape, -1)
        spans = np.linalg.solve(axes, diagonals).T
        spans = spans[(spans > 0).all(axis=1)]
        if has_cell:
            divisions = steps / spans
            spans = steps / divisions.round()[(np.abs(divisions - divisions.round().clip(1)) < _WHOLE).all(axis=1)]
        return (centre - axes @ spans[0] / 2, axes * spans[0]) if len(spans) == 1 else None


@lru_cache(maxsize=16)
def _box_from_session(name: str, stamp: tuple) -> tuple[NDArray, NDArray]:
    """The first node and the edges, from a session's corners, at the cost of a passing copy of the values."""
    states = objects.session_data(name)[2]
    corners = np.reshape(states[stamp[0] - 1][6], (8, 3))
    return corners[0], (corners[[1, 2, 4]] - corners[0]).T


@lru_cache(maxsize=4)
def _as_unsigned(name: str, stamp: tuple) -> NDArray | None:
    """The bytes of a map whose peaks PyMOL has wrapped round into troughs, by taking them as signed; or None."""
    values = np.asarray(PymolMap(name).values())
    if len(np.unique(values[len(values) // 2])) > 256 or not (span := np.ptp(values)) > 0:
        return None
    # Where they wrap, both ends of the range are reached, and the step between neighbours is nearly all of it.
    signed = ((values - values.min()) * (255 / span)).round().astype(np.uint8)
    unsigned = signed + np.uint8(128)
    jumps = [np.count_nonzero(np.abs(np.diff(each.astype(np.int16))) > _WRAPPED_STEP) for each in (unsigned, signed)]
    return unsigned if 2 * jumps[0] < jumps[1] else None


def open_maps() -> list[PymolMap]:
    return _open_maps(census.now())


def named(name: str) -> PymolMap | None:
    """Raises `PhisicalError` for an object that is no map."""
    found = next((each for each in open_maps() if each.key.lower() == name.lower()), None)
    if not found and name in cmd.get_names("objects"):
        raise PhisicalError(f"{name} is not a map object of yours, but an {cmd.get_type(name)}")
    return found


@lru_cache(maxsize=1)
def _open_maps(now: census.Census) -> list[PymolMap]:
    others = now.molecules.union(map(objects.find, objects.roles()))
    names = (name for name in cmd.get_names("objects") if name not in others and cmd.get_type(name) == "object:map")
    return [each for each in map(PymolMap, names) if each.stamp]
