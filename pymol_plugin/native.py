"""PyMOL's own commands, where they have to know of us."""

import functools
from collections.abc import Callable
from typing import Any

from pymol import cmd

from . import batches, census, objects


def replace_command(name: str, function: Callable[..., Any]) -> None:
    """Both when it is typed, and in the API."""
    setattr(cmd, name, function)
    cmd.keyword[name][0] = function


def keep_alignto_working() -> None:
    """Given no selection, it takes every object that is shown, and fails on any that has no atoms, as ours have not."""
    original = cmd.alignto

    @functools.wraps(original)
    def alignto(target: str = "", method: str = "cealign", selection: str = "", *args: Any, **kwargs: Any) -> Any:
        with batches.batch():
            if not selection and objects.roles():
                shown = (name for name in cmd.get_names("public_objects", 1) if name in census.now().molecules)
                selection = " ".join(f"%{name}" for name in shown)
        return original(target, method, selection, *args, **kwargs)

    replace_command("alignto", alignto)
