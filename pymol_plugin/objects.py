"""The objects that we make, each for a role such as "ghost", all in one group. No other object is ever touched.

Ours are known by two signatures that show nowhere, and that PyMOL saves in sessions: their origin of rotation and their
object colour. Either is enough, since `reset` wipes the one and `color` the other.
"""

from collections.abc import Callable
from functools import cached_property

from pymol import cmd

from . import names

GROUP = ""
_ORIGIN = (0.203125, 0.109375, 0.296875)
_COLOR = 0xA64DFE


class _Roster:
    @cached_property
    def taken(self) -> set[str]:
        return {name.lower() for name in cmd.get_names("all")}

    @cached_property
    def ours(self) -> dict[str, str]:
        """Names by role."""
        roles = ((names.role_of(name), name) for name in cmd.get_names("objects"))
        return {role: name for role, name in roles if role is not None and _is_signed(name)}


_roster = _Roster()


def look_again() -> None:
    """After the user has had a turn."""
    vars(_roster).clear()


def find(role: str) -> str | None:
    return _roster.ours.get(role)


def roles() -> list[str]:
    return [role for role in _roster.ours if role != GROUP]


def make(role: str, create: Callable[[str], object]) -> str:
    """Have `create` make an object under the name that it is given, in place of our earlier one. Returns the name."""
    remove(role)
    name = names.free(role, _roster.taken)
    create(name)
    adopt(name, role)
    return name


def adopt(name: str, role: str) -> None:
    _roster.taken.add(name.lower())
    _roster.ours[role] = name
    cmd.origin(object=name, position=_ORIGIN)
    cmd.set_object_color(name, f"0x{_COLOR:06x}")
    if role != GROUP:
        cmd.group(find(GROUP) or make(GROUP, cmd.group), name, "add")


def remove(role: str) -> None:
    if name := _roster.ours.pop(role, None):
        _roster.taken.discard(name.lower())
        if role == GROUP:
            cmd.group(name, action="excise")  # spares whatever the user has put in it
        else:
            cmd.delete(name)


def remove_empty_group() -> None:
    if not roles():
        remove(GROUP)


def _is_signed(name: str) -> bool:
    if cmd.get_type(name) == "object:molecule":
        return False
    shift = tuple(-part for part in (cmd.get_object_ttt(name) or ())[12:15])
    return shift == _ORIGIN or cmd.get_object_color_index(name) == 0x40000000 + _COLOR
