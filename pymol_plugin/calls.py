"""Whether any atom can have been changed in place. Reading a large object again to find out would slow every click."""

import functools
from collections import Counter
from collections.abc import Callable
from typing import Any

from pymol import _cmd

from . import batches

# The calls into PyMOL's core that can change an atom's labels or occupancy; and those that can replace it.
_RELABELLING = ("alter", "alter_list", "alter_state", "create", "load", "load_object", "rename", "undo", "update")
_REARRANGING = (*_RELABELLING, "copy", "delete", "remove", "set", "set_name", "sort")

_calls: Counter[str] = Counter()


def relabellings() -> int:
    """A count that rises with each such call, but for our own."""
    return _count(_RELABELLING)


def rearrangements() -> int:
    """The same for any change to an object that may leave its coordinates as they were."""
    return _count(_REARRANGING)


def _count(names: tuple[str, ...]) -> int:
    _start_counting()
    return sum(_calls[name] for name in names)


@functools.cache
def _start_counting() -> None:
    for name in _REARRANGING:
        setattr(_cmd, name, _counted(name, getattr(_cmd, name)))


def _counted(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def counted(*args: Any) -> Any:
        _calls[name] += not batches.is_open()
        return function(*args)

    return counted
