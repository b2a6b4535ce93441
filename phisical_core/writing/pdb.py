"""A PDB file with its changed atoms written in. Every other line, and every other column, stays byte for byte."""

import re
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..reading import ELEMENTS, Lines, pdb_atoms
from .changes import FIELDS, LABELS, Changes, is_polymer, record_name, reference_to
from .pairing import Columns, columns_of
from .pdb_header import follow_in_header
from .pdb_text import PdbText, fitted, hybrid_36, put, residue_columns

_NUMBER = r"(-?(?:\d*\.\d+(?:e[-+]\d+)?|nan|inf))"
_LOOSE_XYZ = re.compile(r"\s*".join([_NUMBER] * 3), re.IGNORECASE)
_COMPANIONS = ("ANISOU", "SIGATM", "SIGUIJ")  # lines that belong to the atom before them


class PdbFile:
    def __init__(self, data: bytes, text: str) -> None:
        self._data, self._lines = data, Lines.of(text)
        self.columns = columns_of(pdb_atoms(self._lines))

    def rewritten(self, changes: Changes) -> tuple[bytes, list[str]]:
        """The new file, and a note on each thing that its header could not follow."""
        text = PdbText(self._data, self._lines)
        places = np.flatnonzero(self._lines.is_atom)
        companions = np.flatnonzero(self._lines.begin_with(*_COMPANIONS))
        owners = places.searchsorted(companions) - 1
        companions, owners = companions[owners >= 0], owners[owners >= 0]

        for atom in np.flatnonzero(changes.any_of(*FIELDS)).tolist():
            text[places[atom]] = _edited(text[places[atom]], changes, atom)
        stale = changes.stale_anisotropy[owners]
        if changes.exchanged.any():
            stale |= _exchange_companions(text, companions, owners, changes)
            _reconnect(text, places, changes)
        relabelled = changes.any_of(*LABELS, "element")[owners] & ~stale
        for index, atom in zip(companions[relabelled].tolist(), owners[relabelled].tolist(), strict=True):
            line = text[places[atom]].ljust(80)
            text[index] = put(put(text[index], 12, line[12:27]), 72, line[72:78])
        last_lines = places.copy()
        np.maximum.at(last_lines, owners, companions)
        _add_atoms(text, changes, places, last_lines)
        if not changes.kept.all():
            _disconnect(text, places, changes.kept)
        for index in (*places[~changes.kept].tolist(), *companions[stale].tolist()):
            text.drop(index)
        if changes.alters_atoms or len(changes.added["name"]):
            _end_chains(text, places)
        notes = follow_in_header(text, changes)
        return text.joined(), notes


def _edited(line: str, changes: Changes, atom: int) -> str:
    new, differs = changes.new, {name for name in FIELDS if changes.differs[name][atom]}
    shift = _shift(line, changes.old["xyz"][atom].tolist())
    if shift is None and differs == {"xyz"} and (found := _LOOSE_XYZ.search(line)):
        for group, value in zip((3, 2, 1), new["xyz"][atom, ::-1].tolist(), strict=True):
            start, end = found.span(group)
            before = line[:start].rstrip()
            decimals = max(len(found[group].partition(".")[2]), 3)
            line = f"{before} {value:{end - len(before) - 1}.{decimals}f}{line[end:]}"
        return line
    if shift is None:
        record, serial = re.match(r"(ATOM|HETATM)\s*(\S*)", line.upper()).groups()  # type: ignore[union-attr]
        return _line(new, atom, record, serial[-5:])
    if "residue" in differs and is_polymer(changes.old["residue"][atom].decode()) and not shift:
        line = put(line, 0, "ATOM  " if record_name(new["residue"][atom].decode()) == "ATOM" else line[:6])
    if differs & {"name", "element"}:
        differs |= {"name"}
    for start, value in _fields(new, atom, differs).values():
        line = put(line, start + shift, value)
    return line


def _shift(line: str, xyz: list[float]) -> int | None:
    """By how many columns a long serial number has pushed the rest. None for a line that is not in columns."""
    for shift in range(9):
        with suppress(ValueError):
            fields = [line[start + shift : start + shift + 8] for start in (30, 38, 46)]
            if all(f[-1:].isdigit() and abs(float(f) - value) < 0.002 for f, value in zip(fields, xyz, strict=True)):
                return shift if not shift or line[11 : 11 + shift].isdigit() else None
    return None


def _fields(columns: Columns, atom: int, names: set[str]) -> dict[str, tuple[int, str]]:
    """The first column and the text of those that are named."""
    found = {}
    if "xyz" in names:
        x, y, z = columns["xyz"][atom].tolist()
        if len(text := f"{x:8.3f}{y:8.3f}{z:8.3f}") > 24 or "n" in text:
            raise PhisicalError(f"a PDB file has no room for an atom at {x:g} {y:g} {z:g}: save the model as mmCIF")
        found["xyz"] = 30, text
    if names == {"xyz"}:
        return found
    own, element = reference_to(columns, atom), ELEMENTS[min(columns["element"][atom], len(ELEMENTS) - 1)]
    if "name" in names:
        is_early = len(own.name) > 3 or len(element) > 1 or own.name[:1].isdigit()
        found["name"] = 12, fitted(own.name if is_early else f" {own.name}", 4, "atom name").ljust(4)
    if "altloc" in names:
        found["altloc"] = 16, own.altloc.ljust(1)
    if names & {"residue", "chain", "number", "icode"}:
        found["residue"] = 17, residue_columns(own) + "   "
    for name, start in (("occupancy", 54), ("b_factor", 60)):
        if name in names:
            found[name] = start, f"{np.nan_to_num(columns[name][atom]):6.2f}"[:6]
    if "segment" in names:
        found["segment"] = 72, fitted(columns["segment"][atom], 4, "segment").ljust(4)
    if "element" in names:
        found["element"] = 76, element.replace("X", "").rjust(2) if len(element) == 1 else element
    return found


def _line(columns: Columns, atom: int, record: str, serial: str) -> str:
    line = f"{record:6}{serial:>5}".ljust(80)
    for start, value in _fields(columns, atom, set(FIELDS)).values():
        line = put(line, start, value)
    return line


def _add_atoms(text: PdbText, changes: Changes, places: NDArray, last_lines: NDArray) -> None:
    """They are numbered on from the highest serial, so that no other atom and no CONECT record changes."""
    if not len(changes.added["name"]):
        return
    ends = text.find("TER")
    serials = text.serials(np.append(places, ends).astype(int))
    highest = max((int(each) for each in serials if each.isdigit()), default=0)
    serial = highest if highest < 99_999 else max(len(serials), highest)
    for atom, (anchor, ahead, joins) in changes.additions():
        serial += 1
        record = record_name(changes.added["residue"][atom].decode())
        if joins == "residue":
            record = "HETATM" if text[places[anchor]][:1] in "Hh" else "ATOM"
        line = _line(changes.added, atom, record, hybrid_36(serial, 5))
        after = places[anchor] - 1 if ahead else last_lines[anchor]
        text.insert(after + (not joins and after + 1 in ends), line)


def _exchange_companions(text: PdbText, companions: NDArray, owners: NDArray, changes: Changes) -> NDArray:
    """Each exchanged atom gets the values of its opposite. Returns a mask of the lines for which that has none."""
    own, alone = np.flatnonzero(changes.exchanged[owners]).tolist(), np.zeros(len(owners), bool)
    lines = {(owners[each], text[companions[each]][:6]): text[companions[each]].ljust(70) for each in own}
    for each in own:
        line = text[companions[each]]
        if theirs := lines.get((changes.opposite[owners[each]], line[:6])):
            text[companions[each]] = put(line, 28, theirs[28:70])
        alone[each] = not theirs
    return alone


def _reconnect(text: PdbText, places: NDArray, changes: Changes) -> None:
    records = text.find("CONECT")
    atoms = {serial: atom for atom, serial in reversed(list(enumerate(text.serials(places) if records else ())))}
    for index in records:
        starts = [start for start in range(6, len(text[index]), 5) if text[index][start : start + 5].strip() in atoms]
        named = [atoms[text[index][start : start + 5].strip()] for start in starts]
        for place, atom in enumerate(named):
            for partner in named[:1] if place else named[1:]:
                if (ligand := changes.metal_ligand(atom, partner)) != atom:
                    text[index] = put(text[index], starts[place], text[places[ligand]][6:11])


def _disconnect(text: PdbText, places: NDArray, kept: NDArray) -> None:
    if not (records := text.find("CONECT")):
        return
    gone = set(text.serials(places[~kept])) - set(text.serials(places[kept]))
    for index in records:
        line = text[index]
        own, *partners = [each for start in range(6, len(line), 5) if (each := line[start : start + 5].strip())] or [""]
        left = [each for each in partners if each not in gone]
        if own in gone or (partners and not left):
            text.drop(index)
        elif left != partners:
            text[index] = ("CONECT" + "".join(f"{each:>5}" for each in (own, *left))).ljust(len(line))


def _end_chains(text: PdbText, places: NDArray) -> None:
    """A TER record names the residue before it, and goes with its chain."""
    start = 0
    for index in text.find("TER"):
        first, end = places.searchsorted([start, index])
        start = index
        if end == first:
            continue
        last = text.last_atom(places[first], index)
        if last is None:
            text.drop(index)
        elif text[index][17:27].strip() and (last != text.original(places[end - 1])):
            text[index] = put(text[index], 17, last[17:27])
