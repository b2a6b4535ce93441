"""The objects that we make, each for a role such as "ghost", all in one group. No other object is ever touched.

Ours are known by two signatures that show nowhere, and that PyMOL saves in sessions: their origin of rotation and their
object colour. Either is enough, since `reset` wipes the one and `color` the other. A name that the user has taken is
passed over, for our selections too: `phisical_x`, then `phisical2_x`.
"""

import itertools
import re
import uuid
from collections.abc import Callable, Container
from functools import cached_property

from pymol import cmd

# A leading underscore hides a name from the object list, and the hexadecimal part keeps it from being anyone else's.
HIDDEN_NAME = re.compile(r"_phisical_[0-9a-f]{32}(_.+)?")
_PUBLIC_NAME = re.compile(r"phisical\d*(?:_(.+))?")
GROUP = ""
_ORIGIN = (0.203125, 0.109375, 0.296875)
_COLOR = 0xA64DFE


def hidden_name(purpose: str) -> str:
    """A name that every session has in common."""
    return f"_phisical_5d0c7e41b9a2463f8e17c3a6f40b92d8_{purpose}"


def unique_name() -> str:
    return f"_phisical_{uuid.uuid4().hex}"


def free_name(role: str, taken: Container[str]) -> str:
    """The first public name for a role that is not among `taken`. Those are in lower case, as PyMOL ignores it."""
    candidates = (f"phisical{number if number > 1 else ''}{role and '_'}{role}" for number in itertools.count(1))
    return next(name for name in candidates if name.lower() not in taken)


def role_of(name: str) -> str | None:
    """The role for which `free_name` could have given a name."""
    match = _PUBLIC_NAME.fullmatch(name)
    return match and (match[1] or "")


class _Roster:
    @cached_property
    def taken(self) -> set[str]:
        return {name.lower() for name in cmd.get_names("all")}

    @cached_property
    def ours(self) -> dict[str, str]:
        """Names by role."""
        roles = ((role_of(name), name) for name in cmd.get_names("objects"))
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
    name = free_name(role, _roster.taken)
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
    return cmd.get_object_color_index(name) == 0x40000000 + _COLOR or _origin(name) == _ORIGIN


def _origin(name: str) -> tuple[float, ...]:
    return tuple(-part for part in (cmd.get_object_ttt(name) or ())[12:15])


def session_data(name: str) -> list:
    """What a session would hold of an object: a passing copy of all its data."""
    entries = cmd.get_session(f"%{name}", partial=1, binary=1, version=0, compress=0, cache=0)["names"]
    return next((entry[5] for entry in entries if entry and entry[0] == name), None) or []
