"""The structures to learn from: sound ones, and sets of labelled ones, each with its table."""

import hashlib
import lzma
import tarfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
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
TABLE = "labels.csv"
_CALIBRATING = 300  # sound structures


class Example(NamedTuple):
    """One structure."""

    name: str
    family: str
    conformation: Conformation
    labels: Labels | None  # over its rows; None for a sound structure
    weight: float = 1.0  # higher in a small labelled set, which a large one would otherwise drown
    source: str = ""  # the name of its labelled set


class Source(NamedTuple):
    """Structures as the user named them, and the folder that they are in."""

    given: Path
    folder: Path
    table: Path | None = None  # of their labels


@dataclass(frozen=True, eq=False)
class Corpus:
    """Files are read one at a time, and only what `work` makes of each is kept. `work` must be picklable."""

    sound_source: Source
    labelled_sources: Sequence[Source]
    kinds: Sequence[Kind]  # whose labels are read
    jobs: int = 1
    report: Callable[[str], None] = print

    @property
    def sound_folder(self) -> str:
        """For messages."""
        return str(self.sound_source.given)

    @property
    def table(self) -> str:
        """Where the labels are from, for messages."""
        return ", ".join(str(source.given) for source in self.labelled_sources)

    def sound(self, work: Callable[[Example], Outcome], most: int | None = None) -> list[Outcome]:
        """`work` on each sound structure, or on `most` of them, evenly spread."""
        return self._on_sound(work, _spread(self._sound_paths, most))

    def sound_for_calibration(self, work: Callable[[Example], Outcome]) -> list[Outcome]:
        return self.sound(work, _CALIBRATING)

    def sound_for_training(self, work: Callable[[Example], Outcome]) -> list[Outcome]:
        """Where there are plenty, not those that calibrate: a network is too sure of what it has seen."""
        paths = self._sound_paths
        unseen = set(_spread(paths, _CALIBRATING)) if len(paths) > 4 * _CALIBRATING else set()
        return self._on_sound(work, [path for path in paths if path not in unseen])

    def labelled(self, work: Callable[[Example], Outcome]) -> list[Outcome]:
        """`work` on each structure that a table has lines for."""
        return self._map(work, self._labelled, self.table)

    def has_labels_of(self, kind: Kind) -> bool:
        """Whether any table has a value in the first of a kind's columns, if it needs any."""
        if not kind.labels:
            return True
        name, words = next(iter(kind.labels.items()))
        columns = (known.labels[name] for _, known, *_ in self._labelled)
        return any((column != "" if words else np.isfinite(column)).any() for column in columns)

    @cached_property
    def provenance(self) -> dict[str, Any]:
        """What identifies the data. All folders and tables are checked on the way."""
        tables = [_table_of(source) for source in self.labelled_sources]
        sets = {"sound": self._sound_paths, "labelled": [path for path, *_ in self._labelled], "table": tables}
        return {name: {"files": len(paths), "sha256": _digest(paths)} for name, paths in sets.items()}

    @cached_property
    def _sound_paths(self) -> list[Path]:
        return _structures_in(self.sound_source)

    @cached_property
    def _labelled(self) -> list[tuple[Path, LabelledStructure, float, str]]:
        """With their weights: a set counts by the square root of its number of structures."""
        sets = [self._labelled_in(source) for source in self.labelled_sources]
        largest = max(map(len, sets))
        return [
            (path, known, (largest / len(found)) ** 0.5, _name(source.given.absolute()))
            for source, found in zip(self.labelled_sources, sets, strict=True)
            for path, known in found
        ]

    def _labelled_in(self, source: Source) -> list[tuple[Path, LabelledStructure]]:
        table = read_labels(_table_of(source), self.kinds)
        found = [(path, table[_name(path)]) for path in _structures_in(source) if _name(path) in table]
        if not found:
            raise PhisicalError(f"{source.table or TABLE} names none of the structures in {source.given}")
        if absent := sorted(set(table) - {_name(path) for path, _ in found}):
            self.report(f"left out {len(absent):,} labelled structures that have no file, such as {absent[0]}")
        return found

    def _on_sound(self, work: Callable[[Example], Outcome], paths: Sequence[Path]) -> list[Outcome]:
        return self._map(work, [(path, None, 1.0, "") for path in paths], self.sound_folder)

    def _map(self, work: Callable[[Example], Outcome], items: Sequence[Any], folder: str) -> list[Outcome]:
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


@contextmanager
def opened(paths: Sequence[Path]) -> Iterator[list[Source]]:
    """Each path is a folder, a tar archive, or the table of labels of the one before it. Archives are unpacked."""
    sources: list[Source] = []
    with ExitStack() as stack:
        for path in paths:
            if path.is_dir():
                sources.append(Source(path, path))
            elif not path.is_file():
                raise PhisicalError(f"{path}: no such file or folder")
            elif {".tar", ".tgz"} & set(path.suffixes):
                sources.append(Source(path, _unpacked(path, Path(stack.enter_context(TemporaryDirectory())))))
            elif sources and not sources[-1].table:
                sources[-1] = sources[-1]._replace(table=path)
            else:
                raise PhisicalError(f"{path}: not a folder or a tar archive, nor a table that follows one")
        yield sources


def family_folds(families: Sequence[str] | NDArray, folds: int = 5) -> NDArray:
    """A fold from 0 to `folds` - 1 for each item. It depends on the family's name alone, so relatives stay together."""
    names, index = np.unique(np.asarray(families, str), return_inverse=True)
    return np.array([zlib.crc32(name.encode()) % folds for name in names.tolist()])[index]


def _spread(paths: list[Path], most: int | None) -> list[Path]:
    return paths if most is None or most >= len(paths) else [paths[index * len(paths) // most] for index in range(most)]


def _work_on_file(
    work: Callable[[Example], Outcome], item: tuple[Path, LabelledStructure | None, float, str]
) -> Outcome | PhisicalError:
    path, known, weight, source = item
    try:
        conformation = conformation_of(read_atoms(path))
    except PhisicalError as error:
        return error
    if not len(conformation.topology):
        return PhisicalError(f"{path}: no amino-acid residues")
    if known is None:
        return work(Example(_name(path), _name(path), conformation, None))
    return work(Example(_name(path), known.family, conformation, known.of_rows(conformation.topology), weight, source))


def _unpacked(archive: Path, folder: Path) -> Path:
    try:
        with tarfile.open(archive) as content:
            content.extractall(folder, filter="data")
    except (OSError, EOFError, tarfile.TarError, lzma.LZMAError, zlib.error) as error:
        raise PhisicalError(f"cannot unpack {archive}: {str(error).splitlines()[0].rstrip(':')}") from None
    return folder


def _table_of(source: Source) -> Path:
    tables = [source.table] if source.table else list(source.folder.rglob(TABLE))
    if len(tables) != 1:
        raise PhisicalError(f"{source.given} has {len(tables)} files called {TABLE}: name its table of labels after it")
    return tables[0]


def _structures_in(source: Source) -> list[Path]:
    paths = [Path(path) for path in find_structures([source.folder])]
    if paths == [source.folder]:
        raise PhisicalError(f"{source.given}: no structure files in it")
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
