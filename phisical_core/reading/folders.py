"""Finding the structure files in folders."""

import glob
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..files import STRUCTURE_SUFFIX, PathLike

STRUCTURE_NAME = re.compile(r"[^.].*\.(pdb\d*|ent|cif|mmcif)(\.gz)?", re.IGNORECASE | re.DOTALL)
_OTHER_FORMAT = re.compile(
    rf"[^.].*?(\.(?:{STRUCTURE_SUFFIX})(?:\.(?:gz|bz2|xz|zst|z|zip))?|\.zip|\.tgz|\.tar(?:\.\w+)?)", re.IGNORECASE
)


def find_structures(paths: Iterable[PathLike], report: Callable[[str], None] = lambda line: None) -> list[str]:
    """The paths, with each folder replaced by the structure files in and below it.

    Links are followed, and what they lead to is listed once. `report` gets a line on what was skipped. A folder that
    has no structure, or cannot be opened, stays on the list, to be refused like any other unreadable path.
    """
    found: list[str] = []
    listed: set[str] = set()
    for path in (match for given in paths for match in _expanded(os.path.expanduser(given))):
        if not os.path.isdir(path):
            found.append(path)
            continue
        entries = list(_walk(path))
        wanted = [(name, real) for name, real, closed in entries if closed or STRUCTURE_NAME.fullmatch(name.name)]
        new = []
        for name, real in wanted:
            if real not in listed:
                listed.add(real)
                new.append(name)
        found += map(str, sorted(new)) if wanted else [path]
        for line in _skipped(path, sorted({name for name, _, _ in entries} - {name for name, _ in wanted})):
            report(line)
    return found


def _expanded(path: str) -> list[str]:
    """Windows leaves wildcards to the program."""
    return ([] if os.path.lexists(path) else sorted(glob.glob(path))) or [path]


def _walk(root: str) -> Iterator[tuple[Path, str, bool]]:
    """Each file, and each folder that cannot be opened: its name, its real path, and whether it is such a folder.

    Links come last, so that a file is met under its own name first.
    """
    # A link to a folder above the root is a loop too.
    seen = set(map(str, Path(os.path.realpath(root)).parents))
    folders, links = [Path(root)], list[Path]()
    while folders or links:
        path = (folders or links).pop()
        real = os.path.realpath(path)
        if not os.path.isdir(path) and os.path.islink(path):
            yield path, real, False
        elif real not in seen:
            seen.add(real)
            try:
                entries = sorted(os.scandir(path), key=lambda entry: entry.name, reverse=True)
            except OSError:
                yield path, real, True
                continue
            for entry in entries:
                if entry.is_symlink():
                    links.append(path / entry.name)
                elif entry.is_dir():
                    folders.append(path / entry.name)
                else:
                    yield path / entry.name, os.path.join(real, entry.name), False


def _skipped(folder: str, names: list[Path]) -> Iterator[str]:
    others = {name: match[1].lower() for name in names if (match := _OTHER_FORMAT.fullmatch(name.name))}
    if others:
        counts = ", ".join(f"{count:,} {suffix}" for suffix, count in Counter(others.values()).most_common())
        yield f"{folder}: skipped files in formats that a folder search does not read ({counts}), such as {min(others)}"
    for name in names:
        if os.path.islink(name) and not os.path.exists(name) and not name.name.startswith("."):
            yield f"{name}: skipped a link that leads nowhere"
