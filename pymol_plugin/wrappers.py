"""The public commands of PyMOL's that have to know of us. Each wrapper calls whatever was in force before it.

This module is imported at PyMOL's start, so what needs NumPy is imported where it is used.
"""

import contextlib
import functools
import inspect
from collections.abc import Callable
from typing import Any

from pymol import cmd, exporting

from phisical_core.errors import PhisicalError

from . import ncs
from .threads import in_window_thread

_RENDERING = ("png", "ray", "draw", "save")
_FORMATS_WITH_COLORS = ("mmtf", "mae")

Command = Callable[..., Any]


def precede(name: str, action: Callable[[], None]) -> None:
    """Do something before each use of a command but our own."""
    from . import batches

    def preceded(command: Command, /, *args: Any, **kwargs: Any) -> Any:
        if not batches.is_open():
            action()
        return command(*args, **kwargs)

    _wrap(name, preceded)


def before_rendering(catch_up: Callable[[], None]) -> None:
    """PyMOL has no event for a moved, hidden or deleted object, and a script renders with no repaint between."""

    def in_window() -> None:
        with contextlib.suppress(PhisicalError):  # out of the window's reach, it waits for the repaint
            in_window_thread(catch_up)

    for name in _RENDERING:
        precede(name, in_window)


@functools.cache
def keep_ncs() -> None:
    """From PyMOL's start, as a file is loaded before any command of ours is run."""
    _wrap("load", ncs.load)


def keep_alignto_working() -> None:
    """Given no selection, it takes every object that is shown, and fails on any that has no atoms, as ours have not."""
    from . import batches, census, objects

    def alignto(
        command: Command, /, target: str = "", method: str = "cealign", selection: str = "", *args: Any, **kwargs: Any
    ) -> Any:
        with batches.batch():
            if not selection and objects.roles():
                shown = (name for name in cmd.get_names("public_objects", 1) if name in census.now().molecules)
                selection = " ".join(f"%{name}" for name in shown)
        return command(target, method, selection, *args, **kwargs)

    _wrap("alignto", alignto)


@functools.cache
def export_own_colors() -> None:
    """A file cannot hold the names in which we keep the user's colours, so it is given the colours themselves."""
    from . import batches, colors

    def export(command: Command, /, *args: Any, **kwargs: Any) -> Any:
        def uncolored() -> Any:
            with batches.batch(), colors.lifted():
                return command(*args, **kwargs)

        has_colors = (args[0] if args else kwargs.get("format")) in _FORMATS_WITH_COLORS
        return in_window_thread(uncolored) if has_colors else command(*args, **kwargs)

    _wrap("get_bytes", export)
    # Every export ends in that but this one. `save` gives a writer the arguments that its own signature names.
    write = exporting.savefunctions["mmtf"]
    exporting.savefunctions["mmtf"] = writer = _around(write, export)
    writer.__signature__ = inspect.signature(write)  # type: ignore[attr-defined]


def _wrap(name: str, wrapper: Command) -> None:
    """In the API and as it is typed, which differ where another plugin has extended the command."""
    setattr(cmd, name, _around(getattr(cmd, name), wrapper))
    if name in cmd.keyword:
        cmd.keyword[name][0] = _around(cmd.keyword[name][0], wrapper)


def _around(command: Command, wrapper: Command) -> Command:
    @functools.wraps(command)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(command, *args, **kwargs)

    return wrapped
