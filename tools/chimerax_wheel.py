"""Making the makers' PyPI wheel of ChimeraX 1.7.1 importable: it has no working top-level package."""

import builtins
import collections
import collections.abc
import importlib.util
import site
import sys
import types
from pathlib import Path


def make_importable(home: Path | str) -> None:
    """Stand in for the top-level package, with all of ChimeraX's folders under `home`."""
    package = importlib.util.module_from_spec(importlib.util.find_spec("chimerax"))
    folders = {
        f"{who}_{what}_dir": Path(home, who, what)
        for who in ("user", "site")
        for what in ("data", "config", "cache", "log")
    }
    for folder in folders.values():
        folder.mkdir(parents=True, exist_ok=True)
    named = {name: str(folder) for name, folder in folders.items()}
    package.app_dirs = types.SimpleNamespace(appname="ChimeraX", appauthor="UCSF", version="1.7", **named)
    package.app_dirs_unversioned = package.app_dirs
    package.app_data_dir = package.app_bin_dir = package.app_lib_dir = str(home)
    sys.modules["chimerax"] = package
    site.USER_SITE = str(Path(home, "site-packages"))
    builtins.line_profile = lambda function: function
    # The parser of atom specs is older than Python 3.10.
    collections.Mapping, collections.MutableMapping = collections.abc.Mapping, collections.abc.MutableMapping
