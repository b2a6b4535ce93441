"""Colouring atoms, and giving the user's own colours back. Both are gathered, and done at `flush`.

An atom's colour is the one thing that PyMOL carries through every renaming, sorting, edit, merge, copy, scene and
session. So we give an atom a *keeper*: a named colour that looks like ours, and has in its name the atom's own colour
and, if it had any, its own values of `_ATOM_SETTINGS`. There is no record to fall out of step. Names with digits are in
none of PyMOL's lists and menus.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import chain, product, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pymol import cmd
from pymol.setting import index_dict

from phisical_core.palette import SHADES

from . import census

_SUFFIX = "|phisical"
# These hide an atom's colour, so they are lifted while ours are shown.
_ATOM_SETTINGS = ("cartoon_color", "ribbon_color")
_OBJECT_SETTINGS = (*_ATOM_SETTINGS, "stick_color", "line_color")
# Has no effect on a molecule. We set it to a colour that keeps the object's own values of it and of the above.
_HOLDER = "mesh_negative_color"
BY_ATOM = -1  # the value of a colour setting that lets the atom's colour through

RGB: list[int] = (SHADES.astype(int) @ (1 << 16, 1 << 8, 1)).tolist()
_AS_IT_IS = -1  # in place of a shade
_ONE_BY_ONE = 300  # up to this many atoms are quicker to alter singly than by a pass over their object

_to_restore: set[str] = set()
_to_paint: dict[str, tuple[Any, Any]] = {}  # atom indices and their shades, by object
_to_uncover: set[str] = set()


class Keeper(NamedTuple):
    rgb: int  # 0xRRGGBB, how it looks
    kept: tuple[int | None, ...]  # colours as PyMOL numbers them; None for a setting that was not set


class Keepers:
    """Those that are defined in PyMOL. It can neither delete a colour nor, without starting afresh, renumber one."""

    def __init__(self) -> None:
        self._last = "", -2
        self.by_color: dict[int, Keeper] = {}

    def are_current(self) -> bool:
        return self._last[1] >= 0 and cmd.get_color_index(self._last[0]) == self._last[1]

    def read(self) -> "Keepers":
        listed = cmd.get_color_indices(all=1)
        self._last, self._numbers = listed[-1], dict(listed)
        self._names = {number: name for name, number in listed}
        self.by_color = {number: self._parse(name) for name, number in listed if name.endswith(_SUFFIX)}
        self._colors = {keeper: number for number, keeper in self.by_color.items()}
        return self

    def color(self, keeper: Keeper) -> int:
        """Its number, after defining it if need be."""
        if keeper not in self._colors:
            name = "|".join([*map(self._spell, keeper.kept), f"{keeper.rgb:06x}"]) + _SUFFIX
            cmd.set_color(name, [part / 255 for part in keeper.rgb.to_bytes(3, "big")])
            number = self._colors[keeper] = cmd.get_color_index(name)
            self.by_color[number], self._last = keeper, (name, number)
        return self._colors[keeper]

    def _spell(self, color: int | None) -> str:
        """By name where it has one, as a session that is loaded into another has its colours renumbered."""
        if color is not None and 0 <= color < 0x40000000 and color not in self._names:
            self._names = {number: name for name, number in cmd.get_color_indices(all=1)}  # the user has made it since
        name = self._names.get(color, "")
        return "" if color is None else name if name.isidentifier() and len(name) <= 40 else str(color)

    def _parse(self, name: str) -> Keeper:
        *words, rgb = name.removesuffix(_SUFFIX).split("|")
        kept = (
            None if not word else self._numbers.get(word, 0) if word.isidentifier() else int(word) for word in words
        )
        return Keeper(int(rgb, 16), tuple(kept))


_keepers = Keepers()


def keepers() -> Keepers:
    return _keepers if _keepers.are_current() else _keepers.read()


def forget() -> None:
    """After a session has been loaded."""
    global _keepers
    _keepers = Keepers()


class _Memo(dict):
    """A function as a dict, which `alter` looks up faster than it calls."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function

    def __missing__(self, key: Any) -> Any:
        self[key] = value = self._function(key)
        return value


def paint(name: str, indices: NDArray, shades: NDArray) -> None:
    """Give the atoms of an object that have these PyMOL indices each a shade of `palette.SHADES`."""
    if name in _to_paint:  # of two for the same atom, the later wins
        indices, shades = map(np.concatenate, zip(_to_paint[name], (indices, shades), strict=True))
    _to_paint[name] = indices, shades


def uncover(name: str) -> None:
    """Lift the settings that would hide our colours."""
    _to_uncover.add(name)


def restore(name: str) -> None:
    """Atoms that the user has coloured since are left as they are."""
    _to_paint.pop(name, None)
    _to_uncover.discard(name)
    _to_restore.add(name)


def flush() -> None:
    changed = {*_to_restore, *_to_paint, *_to_uncover}
    try:
        for step, names in ((_restore, _to_restore), (_paint, _to_paint), (_uncover, _to_uncover)):
            if names:
                step(keepers(), names)
        if changed:
            cmd.recolor(census.covering(changed))
    finally:
        for pending in (_to_restore, _to_paint, _to_uncover):
            pending.clear()


@contextmanager
def lifted() -> Iterator[None]:
    """Every atom has the user's colours for a moment, in which nothing is drawn."""
    flush()
    known = Keepers().read()  # afresh, as no command may have run since a session was loaded
    ours: dict[tuple[str, int], tuple[int, list[str]]] = {}

    def lift(atom: tuple[str, int], color: int, settings: Any) -> int:
        own, given = _give_back(known.by_color[color], settings)
        ours[atom] = color, given
        return own

    def put_back(atom: tuple[str, int], settings: Any) -> int:
        color, given = ours[atom]
        for setting in given:
            settings[setting] = None
        return color

    space = {"keepers": known.by_color, "ours": ours, "lift": lift, "put_back": put_back}
    held = {name: own for name in census.now().molecules if index_dict[_HOLDER] in (own := own_settings(name))}
    try:
        for name in held:
            _put_back_object_settings(known, name)
        cmd.alter("all", "color = lift((model, index), color, s) if color in keepers else color", space=space)
        yield
    finally:
        cmd.alter("all", "color = put_back((model, index), s) if (model, index) in ours else color", space=space)
        for (name, own), setting in product(held.items(), (_HOLDER, *_OBJECT_SETTINGS)):
            if index_dict[setting] in own:
                cmd.set(setting, own[index_dict[setting]], name)


def own_settings(name: str) -> dict[int, Any]:
    """Those that an object does not merely inherit, by their index."""
    return {index: value for index, _, value in cmd.get_object_settings(name) or ()}


def take(settings: Any, name: str) -> int | None:
    """Remove an atom's own value of a setting, and return it; None if it only inherits one."""
    if index_dict[name] not in list(settings):
        return None
    value, settings[name] = settings[name], None
    return BY_ATOM if value is None else value


def _paint(known: Keepers, names: Collection[str]) -> None:
    def recoloring(shade: int) -> _Memo:
        def new(color: int) -> int:
            kept = known.by_color[color].kept if color in known.by_color else (color,)
            return color if shade == _AS_IT_IS else known.color(Keeper(RGB[shade], kept))

        return _Memo(new)

    space: dict[str, Any] = {"recoloring": _Memo(recoloring)}
    if sum(len(indices) for indices, _ in _to_paint.values()) <= _ONE_BY_ONE:
        for name, (indices, shades) in _to_paint.items():
            steps = [[int(i), f"color = recoloring[{shade}][color]"] for i, shade in zip(indices, shades, strict=True)]
            cmd.alter_list(name, steps, space=space)
        return

    def in_turn(name: str) -> Callable[[], _Memo]:
        """Gives the recolouring of each of an object's atoms in turn."""
        indices, shades = _to_paint.get(name, np.empty((2, 0), int))
        by_atom = np.full(np.max(indices, initial=0), _AS_IT_IS)
        by_atom[indices - 1] = shades
        return map(space["recoloring"].__getitem__, chain(by_atom.tolist(), repeat(_AS_IT_IS))).__next__

    cmd.alter(census.covering(names), "color = next_atom[model]()[color]", space={"next_atom": _Memo(in_turn)})


def _uncover(known: Keepers, names: Collection[str]) -> None:
    def lift(name: str, color: int, settings: Any) -> int:
        if name not in names or color not in known.by_color:
            return color
        rgb, (own, *earlier) = known.by_color[color]
        values = [take(settings, setting) for setting in _ATOM_SETTINGS]
        values = [old if new is None else new for new, old in zip(values, earlier or values, strict=True)]
        return known.color(Keeper(rgb, (own, *values))) if set(values) != {None} else color

    cmd.alter(
        f"{census.covering(names)} and guide", "color = lift(model, color, s) if [*s] else color", space={"lift": lift}
    )
    for name in names:
        hiding = [setting for setting in _OBJECT_SETTINGS if cmd.get_setting_int(setting, name) != BY_ATOM]
        if hiding:
            _put_back_object_settings(known, name)
            own = own_settings(name)
            kept = tuple(own.get(index_dict[setting]) for setting in (_HOLDER, *_OBJECT_SETTINGS))
            cmd.set(_HOLDER, known.color(Keeper(0, kept)), name)
            for setting in _OBJECT_SETTINGS:
                cmd.set(setting, BY_ATOM, name)


def _give_back(keeper: Keeper, settings: Any) -> tuple[int, list[str]]:
    """Restore an atom's settings, but for any that it has been given since. Returns its colour, and those restored."""
    own, *values = keeper.kept
    given = []
    for setting, value in zip(_ATOM_SETTINGS, values, strict=False):
        if value is not None and index_dict[setting] not in list(settings):
            settings[setting] = value
            given.append(setting)
    return own or 0, given


def _restore(known: Keepers, names: Collection[str]) -> None:
    space = {"names": names, "ours": known.by_color, "give_back": _give_back}
    expression = "color = give_back(ours[color], s)[0] if color in ours and model in names else color"
    cmd.alter(census.covering(names), expression, space=space)
    for name in names:
        _put_back_object_settings(known, name)


def _put_back_object_settings(known: Keepers, name: str) -> None:
    """But for those that the user has set since."""
    own = own_settings(name)
    if keeper := known.by_color.get(own.get(index_dict[_HOLDER], BY_ATOM)):
        for setting, value in zip((_HOLDER, *_OBJECT_SETTINGS), keeper.kept, strict=True):
            if setting == _HOLDER or own.get(index_dict[setting]) == BY_ATOM:
                cmd.unset(setting, name) if value is None else cmd.set(setting, value, name)
