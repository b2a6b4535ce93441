"""From a model and the file that it came from to a new file, without losing either."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..errors import PhisicalError
from ..files import PathLike, is_same_file, suffix_of, writing
from ..reading import StructureFile, is_mmcif, naming_faults
from ..structure import Atoms, from_gemmi
from ..wording import counted
from .changes import LABELS, Changes
from .converting import as_bytes, converted, to_gemmi
from .edited import Edited, Sighting
from .mmcif import MmcifFile
from .pairing import UNMOVED_WITHIN, columns_of, pair
from .pdb import PdbFile

# The share of atoms that agree. Edits leave nearly all, and another model or round of refinement nearly none.
_SAME_MODEL_FROM = 0.5
# What a source has been replaced with from here. That is no change by someone else.
_last_written: WeakKeyDictionary[StructureFile, bytes] = WeakKeyDictionary()


class Saved(NamedTuple):
    """What was written. The counts are of atoms, and `str` gives it all as a sentence."""

    path: str
    source: str  # the file that it is a copy of; empty if there is none
    moved: int
    added: int
    deleted: int
    altered: int  # in a label, the occupancy or the B-factor
    notes: tuple[str, ...]

    def __str__(self) -> str:
        counts = {name: getattr(self, name) for name in ("moved", "added", "deleted", "altered")}
        changes = ", ".join(f"{counted(count, 'atom')} {name}" for name, count in counts.items() if count)
        origin = f": {self.source} with {changes or 'nothing changed'}" if self.source else ""
        return "\n".join([f"saved {self.path}{origin}", *self.notes])


def save_moved(path: PathLike, atoms: Atoms, origin: Any, overwrite: bool = False) -> Saved:
    """Save the atoms of `origin` at new coordinates. It is a `StructureFile`, a `gemmi.Structure`, or None."""
    to_mmcif, notes = wants_mmcif(path), []
    if isinstance(origin, StructureFile):
        source, seen = origin, origin.atoms()
        if not overwrite and is_same_file(path, source.location):
            raise PhisicalError(f"{path} is the model's source: save under another name, or with overwrite=True")
        if change := _change_since(source):
            if is_same_file(path, source.location):
                raise PhisicalError(f"{source.name} has changed since it was read: save under another name")
            notes.append(f"{source.name} {change} since it was read: this is a copy of it as it was then")
    else:
        seen = atoms if origin is None else from_gemmi(origin)
        source = StructureFile("", "", as_bytes(to_gemmi(atoms) if origin is None else origin, to_mmcif))
    file, before = _opened(source), columns_of(seen)
    now, each = before | {"xyz": atoms.xyz}, np.arange(len(atoms))
    changes = Changes.between(file.columns, before, pair(before, file.columns), now, each, UNMOVED_WITHIN)
    return _write(path, source, file, replace(changes, lists_all_cis=origin is None), notes)


def save_edited(path: PathLike, model: Sighting, like: PathLike, is_certain: bool = False) -> Saved:
    """Save a viewer's model as a copy of the file `like`, in that file's frame. `path` may be that file.

    Unless the viewer `is_certain` that the model came from there, their coordinates or B-factors have to bear it out.
    """
    wants_mmcif(path)
    file = _opened(source := StructureFile.read(like))
    edited = Edited(model, source, file.columns, isinstance(file, MmcifFile))
    if edited.agreement(by_names=is_certain)[0] < _SAME_MODEL_FROM:
        raise PhisicalError(f"{like} is another model: most of its atoms differ from those that are to be saved")
    notes = ["the model has been moved as a whole: it is saved in the frame of its file"] * edited.is_carried
    return _write(path, source, file, edited.changes(), notes)


def likeliest_source(model: Sighting, paths: Iterable[PathLike]) -> str:
    """Of the files that could be the model's source, the one with the most atoms in place; empty if none could."""
    shares = {}
    for path in paths:
        with suppress(PhisicalError):
            file = _opened(source := StructureFile.read(path))
            agreeing, in_place = Edited(model, source, file.columns, isinstance(file, MmcifFile)).agreement()
            if agreeing >= _SAME_MODEL_FROM:
                shares[os.fspath(path)] = in_place
    return max(shares, key=shares.__getitem__, default="")


def _opened(source: StructureFile) -> PdbFile | MmcifFile:
    with naming_faults(source.name):
        text = source.text()
        return MmcifFile(source.data) if is_mmcif(text) else PdbFile(source.data, text)


def wants_mmcif(path: PathLike) -> bool:
    """Raises `PhisicalError` if its name is not that of a model."""
    suffix = suffix_of(path)
    if not re.fullmatch(r"\.(cif|mmcif|pdb\d*|ent|pqr|pdbqt)", suffix):
        raise PhisicalError(f"cannot tell a format from the name {path}: end it in .pdb or .cif, with or without .gz")
    return suffix.endswith("cif")


def _change_since(source: StructureFile) -> str:
    if not os.path.isfile(source.location):
        return "" if os.path.exists(source.location) else "has gone"
    try:
        is_same = StructureFile.read(source.location).data in (source.data, _last_written.get(source))
    except PhisicalError:
        is_same = False
    return "" if is_same else "has changed"


def _rewritten(
    source: StructureFile, file: PdbFile | MmcifFile, changes: Changes, to_mmcif: bool
) -> tuple[bytes, list[str]]:
    """Where the format changes, the edits are made in mmCIF, which has room for any."""
    if to_mmcif == isinstance(file, MmcifFile):
        return file.rewritten(changes)
    try:
        if to_mmcif:
            file = MmcifFile(converted(source, to_mmcif))
            return file.rewritten(changes.carried_to(file.columns))
        data, notes = file.rewritten(changes)
        return converted(replace(source, data=data), to_mmcif), notes
    except ImportError:
        suffix = ".pdb" if to_mmcif else ".cif"
        raise PhisicalError(f"changing the format needs gemmi in this Python: save it as {suffix}") from None


def _write(path: PathLike, source: StructureFile, file: PdbFile | MmcifFile, changes: Changes, notes: list) -> Saved:
    with naming_faults(f"cannot write {path}"):
        data, own_notes = _rewritten(source, file, changes, wants_mmcif(path))
    with writing(path, is_model=True) as output:
        output.write(data)
    if is_same_file(path, source.location):
        _last_written[source] = data
    if changes.any_of("chain", "number").any() and re.search(rb"TLS GROUP|_pdbx_refine_tls_group", data):
        own_notes.append("the selections of the TLS groups are as they were: check them against the new labels")
    altered = changes.any_of(*LABELS, "element", "occupancy", "b_factor")
    counts = changes.differs["xyz"].sum(), len(changes.added["name"]), (~changes.kept).sum(), altered.sum()
    moved, added, deleted, others = map(int, counts)
    return Saved(os.fspath(path), source.name, moved, added, deleted, others, (*notes, *own_notes))
