"""Saving a viewer's structure as a copy of the file that it came from, and finding that file."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import PhisicalError
from ..files import PathLike, is_same_file, suffix_of
from ..reading import STRUCTURE_NAME
from ..wording import printable
from ..writing import Saved, Sighting, likeliest_source, save_edited
from .inspector import Inspector
from .protocol import Molecule, Provenance, Target

# Real paths. A source is looked for among the earlier ones too, and an output of ours is free to be saved again.
_sources: dict[str, None] = {}
_outputs: dict[str, int] = {}  # with the time of writing


def save(
    inspector: Inspector,
    path: PathLike,
    structure: Sequence[Target] | PathLike = (),
    like: PathLike = "",
    overwrite: bool = False,
) -> Saved:
    """Write the structure's source file, or the file `like`, with only what has changed."""
    molecule = _chosen(inspector, structure)
    provenance = inspector.viewer.provenance(molecule)
    model = _sighting(molecule, provenance)
    source = like or _find(model, provenance, path)
    if not source:
        raise PhisicalError(f"cannot find the file that {molecule.title} came from: name it with the option like")
    if not overwrite and (is_same_file(path, source) or _may_be_source(model, provenance, path)):
        raise PhisicalError(f"{path} is the model's source: save under another name, or use the option overwrite")
    saved = save_edited(path, model, source, is_certain=is_same_file(source, provenance.file))
    _sources[_real(source)] = None
    if os.path.isfile(output := _real(path)) and output not in _sources:
        _outputs[output] = os.stat(output).st_mtime_ns
    inspector.viewer.say("\n".join(map(printable, str(saved).split("\n"))))
    inspector.notice = f"saved {os.path.basename(path)}" + ", with a note in the log" * bool(saved.notes)
    context = inspector.workspace.context
    if len(context.marks) and context.marks != context.filed_marks:
        inspector.viewer.say("marks are not saved in a model: keep them with the command marks, or save the session")
        inspector.notice += ". Your marks are not in it: see the log"
    inspector.changed()
    return saved


def find_source(inspector: Inspector) -> str:
    """The file that `save` would start from by default; empty if there is none to be found."""
    molecule = _chosen(inspector, ())
    provenance = inspector.viewer.provenance(molecule)
    return _find(_sighting(molecule, provenance), provenance, "")


def is_named_after(provenance: Provenance, path: PathLike) -> bool:
    return _stem(os.path.basename(path)) == _stem(provenance.name)


def _chosen(inspector: Inspector, structure: Sequence[Target] | PathLike) -> Molecule:
    if isinstance(structure, str | os.PathLike):
        raise PhisicalError(f"{structure} is a file and not an open structure: give it with the option like")
    molecules = {each.molecule.ensemble: each.molecule for each in structure or inspector.in_view()}
    if not structure and inspector.current and (key := inspector.current.tracked.molecule.ensemble) in molecules:
        return molecules[key]
    if len(molecules) != 1:
        titles = ", ".join(each.title for each in molecules.values())
        raise PhisicalError(f"name the one structure to save: {titles}" if titles else "no structure is open")
    for molecule, selection in structure:
        if selection is not None and molecule.selected(selection) is not None:
            raise PhisicalError(f"that is only a part of {molecule.title}: name all of it, after deleting what must go")
    return molecules.popitem()[1]


def _sighting(molecule: Molecule, provenance: Provenance) -> Sighting:
    return Sighting(provenance.read, provenance.reread, molecule.from_file())


def _find(model: Sighting, provenance: Provenance, output: PathLike) -> str:
    if os.path.isfile(provenance.file):
        return provenance.file
    named, others = _candidates(provenance, output)
    if len(named) == 1 and not others:
        return named[0]  # it is checked as it is used
    named, others = (
        sorted(paths, key=lambda path: suffix_of(path).endswith("cif") != provenance.is_mmcif)
        for paths in (named, others)
    )
    # What we wrote resembles the model most, and is its source only if it has been opened since.
    groups = [[each for each in paths if _is_ours(each) == ours] for ours in (False, True) for paths in (named, others)]
    return next(filter(None, (likeliest_source(model, paths) for paths in groups)), "")


def _candidates(provenance: Provenance, output: PathLike) -> tuple[list[str], list[str]]:
    """The files that bear the structure's name, and the others that the viewer has had to do with."""
    known = [*provenance.opened, *_sources]
    folders = ["", os.path.dirname(os.path.expanduser(output)), *provenance.folders, *map(os.path.dirname, known)]
    named: dict[str, str] = {}
    for folder in dict.fromkeys(folders):
        with suppress(OSError):
            for name in sorted(filter(STRUCTURE_NAME.fullmatch, os.listdir(folder or "."))):
                if is_named_after(provenance, name):
                    named.setdefault(_real(path := os.path.join(folder, name)), path)
    others = {_real(each): each for each in known if os.path.isfile(each) and STRUCTURE_NAME.fullmatch(Path(each).name)}
    return list(named.values()), [path for real, path in others.items() if real not in named]


def _may_be_source(model: Sighting, provenance: Provenance, output: PathLike) -> bool:
    """Where the viewer cannot tell which of several files it read, none of them is replaced."""
    if os.path.isfile(provenance.file):
        return is_same_file(output, provenance.file)
    if _is_ours(output) or not os.path.isfile(os.path.expanduser(output)):
        return False
    named, others = _candidates(provenance, output)
    return any(is_same_file(output, each) for each in named + others) and bool(likeliest_source(model, [output]))


def _is_ours(path: PathLike) -> bool:
    return os.path.isfile(real := _real(path)) and _outputs.get(real) == os.stat(real).st_mtime_ns


def _real(path: PathLike) -> str:
    return os.path.realpath(os.path.expanduser(path))


def _stem(name: str) -> str:
    """As far as it outlasts a viewer's rules for names."""
    if found := STRUCTURE_NAME.fullmatch(name):
        name = name[: found.start(1) - 1]
    return re.sub(r"[^a-z\d]+", "_", name.lower()).strip("_")
