"""Atom lines that are out of their columns, read by the blanks between their values. PQR files are the usual case."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from .faults import LineError
from .pdb_labels import KNOWN_NAMES

_COORDINATE = r"(-?(?:\d*\.\d+(?:e[-+]\d+)?|nan|inf))"
_XYZ = r"(?:[ \t]+|(?=-))".join([_COORDINATE] * 3) + r"(?![^\s-])"
_ATOM = re.compile(
    r"^(?:(?:ATOM|HETATM)[ \t]*[\w*]+"
    # An alternate location touches its neighbours, so only its distance from the serial number tells it.
    r"(?: ( \S\S\S| \S\S | \S  |\S{4})(\S)(?=\S{3}| \S\S |  \S )|[ \t]+(\S{1,4})[ \t])"
    rf"([^.\n]*[^.\s])(?:[ \t]+|(?=-)){_XYZ}(?!.*(?:ATOM|HETATM)))?(.*)$",
    re.MULTILINE | re.IGNORECASE,
)
_IN_COLUMNS = re.compile(r"[ \d]{2}\d\.\d\d[ \d-]{2}\d\.\d\d(?: {6}.*| *)")
_WORDS = re.compile(r"\s+(\d\.\d\d?)\s*(-?\d+\.\d\d?)(?:\s+(\w{1,4}))??(?:\s+([A-Za-z]{1,2})(?:\d[-+])?)?\s*")


@dataclass(frozen=True, eq=False)
class LooseAtoms:
    """One value for each line."""

    name: NDArray
    altloc: NDArray
    residue: NDArray
    chain: NDArray
    number: NDArray
    icode: NDArray
    xyz: NDArray
    tail: NDArray  # (26, lines): what follows the coordinates, as columns 55 to 80 would have it


def read_loose(lines: list[str], indices: NDArray, chains: Iterable[str]) -> LooseAtoms:
    """Read `lines`, or raise for the first that has no certain reading.

    `indices` are their places in the file, and `chains` the chains of its other lines.
    """
    padded, altlocs, bare, labels, x, y, z, tails = zip(*_ATOM.findall("\n".join(lines)), strict=True)
    keys = list(zip(altlocs, labels, strict=True))
    readings = {key: _readings(*key) for key in set(keys)}
    certain = {*chains, *(options[0][2] for options in readings.values() if len(options) == 1)}
    for key, options in readings.items():
        readings[key] = [option for option in options if option[2] in certain] or options
    xyz = np.array([x, y, z])
    uneven = _differ_in_decimals(xyz)
    if (unread := uneven | [len(readings[key]) != 1 for key in keys]).any():
        first = int(unread.argmax())
        label, options = ("", []) if uneven[first] else (labels[first], readings[keys[first]])
        raise LineError(indices[first], _cause(lines[first], label, options))
    altloc, residue, chain, number, icode = zip(*(readings[key][0] for key in keys), strict=True)
    return LooseAtoms(
        np.char.strip(np.char.add(padded, bare)),
        np.array(altloc, "S1"),
        np.array(residue),
        np.array(chain),
        np.array(number),
        np.array(icode),
        xyz.astype(float).T,
        np.array(list(map(cache(_tail), tails)), "S26").view(np.uint8).reshape(-1, 26).T,
    )


def _differ_in_decimals(xyz: NDArray) -> NDArray:
    """Programs write x, y and z alike. Where they differ, one is cut, or is absent and the occupancy has its place."""
    point = np.char.find(xyz, ".")
    return (point >= 0).all(0) & (np.ptp(np.char.str_len(xyz) - point, axis=0) > 0)


def _readings(altloc: str, label: str) -> list[tuple[str, str, str, int, str]]:
    """Each way to read the text between an atom's name and its x: altloc, residue, chain, number and insertion code."""
    name, *rest = label.split() or [""]
    if name not in KNOWN_NAMES:
        if altloc + name in KNOWN_NAMES:
            altloc, name = "", altloc + name
        elif not altloc and len(name) == 4 and name[1:] in KNOWN_NAMES:
            altloc, name = name[0], name[1:]
        elif width := next((width for width in (4, 3) if name[:width] in KNOWN_NAMES), 0 if rest else 4):
            name, rest = name[:width], [name[width:], *rest]
    if not (match := re.fullmatch(r"(?:(\w{1,8}) )?(\w{0,4}?)(-?\d{1,9})([A-Za-z]?)", " ".join(rest))):
        return []
    chain, touching, digits, icode = match.groups("")
    if chain:
        return [] if touching else [(altloc, name, chain, int(digits), icode)]
    # A chain touches a number that fills its four columns, and may itself end in digits.
    cuts = [0, *(cut for cut in range(1, len(digits) - 3) if digits.isdigit() and digits[cut] != "0")]
    return [(altloc, name, touching + digits[:cut], int(digits[cut:]), icode) for cut in cuts]


def _tail(text: str) -> str:
    """Occupancy, B-factor, segment and element in their columns. A PQR file's charge and radius are left out."""
    if _IN_COLUMNS.fullmatch(text):
        return text.ljust(26)
    occupancy, b_factor, segment, element = match.groups("") if (match := _WORDS.fullmatch(text)) else [""] * 4
    return f"{occupancy:>6}{b_factor[:6]:>6}      {segment:4}{element:>2}  "


def _cause(line: str, label: str, options: list[tuple[str, str, str, int, str]]) -> str:
    if options:
        choices = " or ".join(f"{number} of chain {chain!r}" for _, _, chain, number, _ in options)
        return f"the columns are shifted, and the residue could be {choices}: save the model as mmCIF"
    if re.search("ATOM|HETATM", line[4:]):
        return "two atoms are on this line: a line break is missing"
    if label:
        return f"cannot read {label.strip()!r} as a residue's name, chain and number"
    if len(line.rstrip()) < 54 and (line.count(".") < 3 or line[34:51:8] == "..."):
        return "truncated or damaged: the line ends before the atom's three coordinates do"
    if (found := re.search(_XYZ, line)) and not _differ_in_decimals(np.array(found.groups())):
        return f"cannot read {line[: found.start()].strip()!r} as an atom's number and names"
    return f"cannot read {line[30:54].strip()!r} as the atom's three coordinates"
