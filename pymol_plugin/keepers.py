"""Named colours that look like ours, and keep the user's colours in their names.

An atom's colour is the one thing that PyMOL carries through every renaming, sorting, edit, merge, copy, scene and
session. So the colour that we give an atom also says what to give back, and there is no record to fall out of step.
Names with digits are in none of PyMOL's lists and menus.
"""

from typing import NamedTuple

from pymol import cmd

_SUFFIX = "|phisical"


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
