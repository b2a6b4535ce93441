"""A stretch of our own work in PyMOL. What it reads is asked once, and what it draws is done together at its end."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext

from pymol import cmd

from . import census, colors, objects, selections

# Called as the outermost batch starts, and as it ends.
at_start: list[Callable[[], None]] = []
at_end: list[Callable[[], None]] = []

_turn = threading.RLock()
_undo_paused = ExitStack()
_depth = 0


@contextmanager
def batch() -> Iterator[None]:
    global _depth
    # With PyMOL's lock no other thread can change anything. Held by any but its own thread, it would stall its queue.
    with _turn, cmd.lock_api if cmd.is_gui_thread() else nullcontext():
        _depth += 1
        try:
            with _outermost() if _depth == 1 else nullcontext():
                yield
        finally:
            _depth -= 1


def is_open() -> bool:
    return _depth > 0


@contextmanager
def editing() -> Iterator[None]:
    """Within a batch: a change to the user's atoms, which is a step for PyMOL's own undo."""
    _undo_paused.close()
    try:
        yield
    finally:
        _pause_undo()
        census.retake()


@contextmanager
def _outermost() -> Iterator[None]:
    census.retake()
    objects.look_again()
    with _undo_paused, ExitStack() as ending:
        # Each call of `cmd` would otherwise run whatever commands are queued, in the midst of our work.
        ending.callback(setattr, cmd, "lock_api_allow_flush", cmd.lock_api_allow_flush)
        cmd.lock_api_allow_flush = 0
        _pause_undo()
        steps = colors.flush, selections.flush, *at_end, objects.remove_empty_group, census.retake
        ending.callback(_keep_active, selections.active())
        for step in reversed(steps):
            ending.callback(step)
        for step in at_start:
            step()
        yield


def _pause_undo() -> None:
    """In commercial PyMOL, even `select` is an undo step."""
    _undo_paused.enter_context(getattr(cmd, "UndoPauseCM", nullcontext)())


def _keep_active(before: list[str]) -> None:
    """Any new selection or object turns the user's active selection off."""
    for name in set(before).difference(selections.active()):
        if selections.exists(name):
            cmd.enable(name)
