"""`phisical pymol` starts PyMOL with the plugin; `phisical install pymol` makes it load the plugin at every start."""

import argparse
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from ..errors import PhisicalError
from ..files import replacing

# The plugin loads after PyMOL has read its options, and before any script that they name.
_LOAD = "_ /import phisical_pymol; phisical_pymol.__init_plugin__()"
_START = f"import sys, pymol; sys.exit(pymol.launch(['pymol', '-d', {_LOAD!r}, *sys.argv[1:]]))"


def launch(arguments: list[str]) -> int:
    """The arguments are PyMOL's, so they are not parsed here."""
    if not find_spec("pymol"):
        raise PhisicalError(
            "PyMOL is not installed in this Python: run 'conda env create -f environment.yml' in PhiSiCal's folder, "
            "or give the plugin zip to the Plugin Manager of your own PyMOL"
        )
    return subprocess.call([sys.executable, "-c", _START, *arguments])


_HEADING = '# Loads PhiSiCal. Written by "phisical install pymol"; "phisical install pymol --undo" removes it.\n'
# By their folders and not through sys.path, so that a PyMOL with a Python of its own keeps its own libraries.
_LOADER = """\
def {opening}packages={packages}):
    import importlib.util, os, sys

    for name, path in packages.items():
        if not os.path.isfile(path):
            return print(" PhiSiCal has been moved or removed: install it again, or delete {name}")
        if name not in sys.modules:
            spec = importlib.util.spec_from_file_location(name, path)
            sys.modules[name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])
    sys.modules["phisical_pymol"].__init_plugin__()
"""
# PyMOL looks in the user's plugin folder only if its Plugin Manager's settings name it. It rewrites those itself, and
# then keeps the folder.
_MARK = b'  # from "phisical install pymol"'
_SEARCH = (
    "import pymol.plugins as p; p.set_startup_path(list(dict.fromkeys([*p.get_startup_path(True), {folder!a}])), False)"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("viewer", choices=["pymol"], help="(ChimeraX installs its bundle with `toolshed install`)")
    parser.add_argument("--undo", action="store_true", help="stop loading the plugin")


def run(args: argparse.Namespace) -> int:
    appdata = os.environ.get("APPDATA")
    plugin = (Path(appdata, "pymol") if appdata else Path.home() / ".pymol") / "startup" / "phisical.py"
    try:
        ours = plugin.is_file() and plugin.read_bytes().startswith(_HEADING.strip().encode())
        if args.undo:
            _uninstall(plugin if ours else None)
        elif plugin.with_suffix("").exists() or (plugin.exists() and not ours):
            raise PhisicalError(
                f"{plugin.parent} has a plugin named phisical: uninstall it in the Plugin Manager first"
            )
        else:
            _install(plugin)
    except OSError as error:
        raise PhisicalError(f"{error.filename}: {error.strerror}") from None
    return 0


def _install(plugin: Path) -> None:
    packages = {name: spec.origin for name in ("phisical_core", "phisical_pymol") if (spec := find_spec(name))}
    if len(packages) < 2:
        raise PhisicalError("the PyMOL plugin is missing from this Python: install PhiSiCal with pip first")
    loader = _LOADER.format(opening="__init_plugin__(app=None, ", packages=ascii(packages), name="its plugin")
    plugin.parent.mkdir(parents=True, exist_ok=True)
    _write(plugin, (_HEADING + loader).encode())
    _set_search_line(_SEARCH.format(folder=str(plugin.parent)).encode() + _MARK + b"\n")
    _remove_start_up_files()
    print(f"PyMOL's window will load PhiSiCal at every start, through {plugin}")
    print('Without the window (pymol -c), begin a script with "import pymol.plugins" and "plugin_load phisical".')


def _uninstall(plugin: Path | None) -> None:
    _set_search_line(b"")
    found = _remove_start_up_files()
    if plugin:
        plugin.unlink()
        print(f"Removed {plugin}")
    elif not found:
        print("The plugin was not installed.")


def _set_search_line(line: bytes) -> None:
    """In the Plugin Manager's settings, in place of our earlier one."""
    settings = Path.home() / ".pymolpluginsrc.py"
    before = settings.read_bytes() if settings.exists() else b""
    others = b"".join(each for each in before.splitlines(keepends=True) if _MARK not in each)
    after = others + (b"\n" if line and others and not others.endswith(b"\n") else b"") + line
    if after != before:
        _write(settings, after)


def _remove_start_up_files() -> bool:
    """Release 1.0.0 wrote one that PyMOL took for a pymolrc, so it may hold the user's own lines, which stay."""
    home = Path.home()
    folders = home, Path(os.environ.get("XDG_CONFIG_HOME", home / ".config"), "pymol")
    places = [folder / f"{dot}pymolrc-phisical.py" for folder in folders for dot in (".", "")]
    written = _LOADER.format(opening="_load_phisical(", packages="ANY", name="ANY")
    written += "\n\n_load_phisical()\ndel _load_phisical"
    pattern = f"({re.escape(_HEADING)})?{re.escape(written)}".replace("ANY", ".*").replace("\\\n", r"\r?\n")
    found = [place for place in places if place.is_file()]
    for place in found:
        rest, count = re.subn(pattern.encode(), b"", place.read_bytes())
        if not rest.strip():
            place.unlink()
            print(f"Removed {place}")
        elif count:
            _write(place, rest)
            print(f"Took PhiSiCal's lines out of {place}. Yours are still there, and PyMOL still reads them.")
        elif b"_load_phisical" in rest:
            print(f"{place} has been edited, and is left as it is: take _load_phisical out of it yourself.")
    return bool(found)


def _write(path: Path, content: bytes) -> None:
    if not content:
        path.unlink()
        return
    with replacing(path) as scratch:
        scratch.write_bytes(content)
