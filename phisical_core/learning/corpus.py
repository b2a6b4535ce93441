"""The structures to learn from: a folder of sound ones, and a folder of labelled ones with their table."""

import hashlib
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..mistakes import Kind
from ..reading import find_structures, read_atoms
from ..structure import Conformation, conformation_of
from ..workers import in_parallel
from .labels import LabelledStructure, Labels, read_labels

Outcome = TypeVar("Outcome")


class Example(NamedTuple):
    """One structure."""

    name: str
    family: str
    conformation: Conformation
    labels: Labels | None  # over its rows; None for a sound structure


@dataclass(frozen=True, eq=False)
class Corpus:
    """Files are read one at a time, and only what `work` makes of each is kept. `work` must be picklable."""

    sound_folder: Path
    labelled_folder: Path
    table: Path
    kinds: Sequence[Kind]  # whose labels are read
    jobs: int = 1
    report: Callable[[str], None] = print

    def sound(self, work: Callable[[Example], Outcome], most: int | None = None) -> list[Outcome]:
        """`work` on each sound structure, or on `most` of them, evenly spread."""
        paths = self._sound_paths
        if most is not None and most < len(paths):
            paths = [paths[index * len(paths) // most] for index in range(most)]
        return self._map(work, [(path, None) for path in paths], self.sound_folder)

    def labelled(self, work: Callable[[Example], Outcome]) -> list[Outcome]:
        """`work` on each structure that the table has lines for."""
        return self._map(work, self._labelled, self.labelled_folder)

    @cached_property
    def provenance(self) -> dict[str, Any]:
        """What identifies the data. Both folders and the table are checked on the way."""
        sets = {"sound": self._sound_paths, "labelled": [path for path, _ in self._labelled], "table": [self.table]}
        return {name: {"files": len(paths), "sha256": _digest(paths)} for name, paths in sets.items()}

    @cached_property
    def _sound_paths(self) -> list[Path]:
        return _structures_in(self.sound_folder)

    @cached_property
    def _labelled(self) -> list[tuple[Path, LabelledStructure]]:
        table = read_labels(self.table, self.kinds)
        found = [(path, table[_name(path)]) for path in _structures_in(self.labelled_folder) if _name(path) in table]
        if not found:
            raise PhisicalError(f"{self.table} names none of the structures in {self.labelled_folder}")
        if absent := sorted(set(table) - {_name(path) for path, _ in found}):
            self.report(f"left out {len(absent):,} labelled structures that have no file, such as {absent[0]}")
        return found

    def _map(self, work: Callable[[Example], Outcome], items: Sequence[Any], folder: Path) -> list[Outcome]:
        outcomes = []
        for outcome in in_parallel(partial(_work_on_file, work), items, self.jobs):
            if isinstance(outcome, PhisicalError):
                self.report(f"left out {outcome}")
            else:
                outcomes.append(outcome)
        if not outcomes:
            raise PhisicalError(f"{folder}: no structure to learn from")
        self.report(f"read {len(outcomes):,} structures from {folder}")
        return outcomes


def family_folds(families: Sequence[str] | NDArray, folds: int = 5) -> NDArray:
    """A fold from 0 to `folds` - 1 for each item. It depends on the family's name alone, so relatives stay together."""
    names, index = np.unique(np.asarray(families, str), return_inverse=True)
    return np.array([zlib.crc32(name.encode()) % folds for name in names.tolist()])[index]


def _work_on_file(
    work: Callable[[Example], Outcome], item: tuple[Path, LabelledStructure | None]
) -> Outcome | PhisicalError:
    path, known = item
    try:
        conformation = conformation_of(read_atoms(path))
    except PhisicalError as error:
        return error
    if not len(conformation.topology):
        return PhisicalError(f"{path}: no amino-acid residues")
    if known is None:
        return work(Example(_name(path), _name(path), conformation, None))
    return work(Example(_name(path), known.family, conformation, known.of_rows(conformation.topology)))


def _structures_in(folder: Path) -> list[Path]:
    paths = [Path(path) for path in find_structures([folder])]
    if not folder.is_dir() or paths == [folder]:
        raise PhisicalError(f"{folder}: not a folder with structure files")
    return paths


def _name(path: Path) -> str:
    return path.name.split(".")[0]


def _digest(paths: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        try:
            digest.update(path.read_bytes())
        except OSError as error:
            raise PhisicalError(f"cannot read {path}: {error.strerror}") from None
    return digest.hexdigest()
