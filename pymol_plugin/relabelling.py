"""Whether any atom can have been given new labels. Reading a large object again to find out would slow every click."""

import functools
from collections.abc import Callable
from typing import Any

from pymol import _cmd

from . import batches

# The calls into PyMOL's core that can change an atom's labels or occupancy and leave it in place.
_RELABELLING = ("alter", "alter_list", "alter_state", "create", "load", "load_object", "rename", "undo", "update")

_calls = 0


def chances() -> int:
    """A count that rises with each of those calls, but for our own."""
    _start_counting()
    return _calls


@functools.cache
def _start_counting() -> None:
    for name in _RELABELLING:
        setattr(_cmd, name, _counted(getattr(_cmd, name)))


def _counted(function: Callable[..., Any]) -> Callable[..., Any]:
    def counted(*args: Any) -> Any:
        global _calls
        _calls += not batches.is_open()
        return function(*args)

    return counted
