"""From a model and the file that it came from to a new file, without losing either."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..files import PathLike, is_same_file, suffix_of, writing
from ..reading import StructureFile, is_mmcif, naming_faults
from ..structure import HYDROGEN, Atoms, from_gemmi
from ..wording import counted
from .changes import LABELS, Changes
from .converting import as_bytes, converted, to_gemmi
from .mmcif import MmcifFile
from .pairing import CARRIED_WITHIN, UNMOVED_WITHIN, Columns, columns_of, in_files_frame, models_in_file, pair, taken
from .pdb import PdbFile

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


class Sighting(NamedTuple):
    """A model as a viewer has it."""

    atoms: Atoms  # of all its states
    shown: int  # the model that is saved if the file has fewer than the viewer
    from_file: NDArray  # 4 x 4: how the viewer says that it has been moved as a whole
    reread: Callable[[str], Atoms]  # what the viewer makes of a file


def save_moved(path: PathLike, atoms: Atoms, origin: Any, overwrite: bool = False) -> Saved:
    """Save the atoms of `origin` at new coordinates. It is a `StructureFile`, a `gemmi.Structure`, or None."""
    to_mmcif, notes = _wants_mmcif(path), []
    if isinstance(origin, StructureFile):
        source, seen = origin, origin.atoms()
        _guard(path, source, overwrite, "overwrite=True")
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


def save_edited(path: PathLike, model: Sighting, like: PathLike, overwrite: str, is_certain: bool = False) -> Saved:
    """Save a viewer's model as a copy of the file `like`, in that file's frame.

    `overwrite` is empty if that file may be replaced, and else says how to ask for it. Unless the viewer `is_certain`
    that the model came from there, their coordinates or B-factors have to bear that out.
    """
    _wants_mmcif(path)
    source = StructureFile.read(like)
    _guard(path, source, not overwrite, overwrite)
    file = _opened(source)
    old, now, is_carried = _comparable(model, file.columns)
    within, in_file = CARRIED_WITHIN if is_carried else UNMOVED_WITHIN, pair(now, old)
    if _agreement(now, old, in_file, within, is_certain) < 0.5:
        raise PhisicalError(f"{like} is another model: most of its atoms differ from those that are to be saved")
    # The models that the viewer does not hold stay as they are.
    held = np.flatnonzero(np.isin(old["model"], now["model"]))
    seen = old if len(held) == len(old["name"]) else taken(old, held)
    in_seen = np.where(in_file < 0, -1, held.searchsorted(in_file))
    has_segments = isinstance(file, PdbFile) and (now["segment"] != "").any()
    if not has_segments:  # PyMOL shows an mmCIF file's label_asym_id as one, and ChimeraX shows none
        now["segment"] = np.append(old["segment"], "")[in_file]
    changes = Changes.between(old, seen, held, now, in_seen, within)
    if changes.alters_atoms or changes.any_of("element", "occupancy", "b_factor").any():
        # Viewers rename some atoms as they read them, and leave others out. Those are not the user's edits.
        seen = models_in_file(columns_of(model.reread(source.location)), old, 1)
        seen = taken(seen, np.flatnonzero(np.isin(seen["model"], now["model"])))
        in_old = pair(seen, old)
        if not has_segments:
            seen["segment"] = np.append(old["segment"], "")[in_old]
        changes = Changes.between(old, seen, in_old, now, pair(now, seen), within)
    notes = ["the model has been moved as a whole: it is saved in the frame of its file"] * is_carried
    return _write(path, source, file, changes, notes)


def resemblance(model: Sighting, path: PathLike) -> float:
    """The share of atoms by which a file bears out that it is the model's source; 0 if it cannot be read."""
    try:
        old, now, _ = _comparable(model, _opened(StructureFile.read(path)).columns)
    except PhisicalError:
        return 0
    return _agreement(now, old, pair(now, old), CARRIED_WITHIN, False)


def _opened(source: StructureFile) -> PdbFile | MmcifFile:
    with naming_faults(source.name):
        text = source.text()
        return MmcifFile(source.data) if is_mmcif(text) else PdbFile(source.data, text)


def _comparable(model: Sighting, old: Columns) -> tuple[Columns, Columns, bool]:
    """The file's atoms; the model's, in the file's frame and models; and whether the frame was another."""
    now = columns_of(model.atoms)
    if not len(now["name"]):
        raise PhisicalError("there are no atoms to save")
    xyz, is_carried = in_files_frame(now, old, model.from_file)
    return old, models_in_file(now | {"xyz": xyz}, old, model.shown), is_carried


def _agreement(now: Columns, old: Columns, in_file: NDArray, within: float, is_certain: bool) -> float:
    """The share of the smaller one's heavy atoms that are in both, and in the same place or with the same B-factor."""
    mine = np.flatnonzero((in_file >= 0) & (now["element"] != HYDROGEN))
    theirs = in_file[mine]
    with np.errstate(invalid="ignore"):
        in_place = (np.abs(now["xyz"][mine] - old["xyz"][theirs]) <= within).all(1)
        has_other_b = np.abs(now["b_factor"][mine] - old["b_factor"][theirs]) > 0.005
    agrees = in_place | (now["residue"][mine] == old["residue"][theirs]) & (is_certain | ~has_other_b)
    return agrees.sum() / max(min((each["element"] != HYDROGEN).sum() for each in (now, old)), 1)


def _wants_mmcif(path: PathLike) -> bool:
    suffix = suffix_of(path)
    if not re.fullmatch(r"\.(cif|mmcif|pdb\d*|ent|pqr|pdbqt)", suffix):
        raise PhisicalError(f"cannot tell a format from the name {path}: end it in .pdb or .cif, with or without .gz")
    return suffix.endswith("cif")


def _guard(path: PathLike, source: StructureFile, overwrite: bool, how: str) -> None:
    if not overwrite and is_same_file(path, source.location):
        raise PhisicalError(f"{path} is the model's own source: save under another name, or replace it with {how}")


def _change_since(source: StructureFile) -> str:
    if not os.path.isfile(source.location):
        return "" if os.path.exists(source.location) else "has gone"
    try:
        is_same = StructureFile.read(source.location).data in (source.data, _last_written.get(source))
    except PhisicalError:
        is_same = False
    return "" if is_same else "has changed"


def _write(path: PathLike, source: StructureFile, file: PdbFile | MmcifFile, changes: Changes, notes: list) -> Saved:
    with naming_faults(f"cannot write {path}"):
        data, own_notes = file.rewritten(changes)
        if (to_mmcif := _wants_mmcif(path)) != isinstance(file, MmcifFile):
            try:
                data = converted(replace(source, data=data), to_mmcif)
            except ImportError:
                suffix = ".pdb" if to_mmcif else ".cif"
                raise PhisicalError(f"changing the format needs gemmi in this Python: save it as {suffix}") from None
    with writing(path, is_model=True) as output:
        output.write(data)
    if is_same_file(path, source.location):
        _last_written[source] = data
    if changes.any_of("chain", "number").any() and re.search(rb"TLS GROUP|_pdbx_refine_tls_group", data):
        own_notes.append("the TLS groups still name the old chains and numbers")
    altered = changes.any_of(*LABELS, "element", "occupancy", "b_factor")
    counts = changes.differs["xyz"].sum(), len(changes.added["name"]), (~changes.kept).sum(), altered.sum()
    moved, added, deleted, others = map(int, counts)
    return Saved(os.fspath(path), source.name, moved, added, deleted, others, (*notes, *own_notes))
