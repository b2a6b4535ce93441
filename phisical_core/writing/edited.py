"""A model in a viewer, set against a file: whether it came from there, and what its user has done to it since."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..files import suffix_of
from ..reading import StructureFile
from ..structure import HYDROGEN, Atoms
from .changes import Changes, differ
from .pairing import (
    CARRIED_WITHIN,
    UNMOVED_WITHIN,
    Columns,
    columns_of,
    in_files_frame,
    models_in_file,
    namesakes,
    pair,
    taken,
)


class Sighting(NamedTuple):
    """A model as a viewer has it."""

    # Given how many models the file has: all its states or frames, or if there are more, the one that is shown.
    read: Callable[[int], Atoms]
    reread: Callable[[str], Atoms]  # what the viewer makes of a plain file
    from_file: NDArray  # 4 x 4: how the viewer says that it has been moved as a whole


@dataclass(frozen=True, eq=False)
class Edited:
    model: Sighting
    source: StructureFile
    old: Columns  # the file's atoms
    is_mmcif: bool

    @property
    def is_carried(self) -> bool:
        """Whether the model has been moved as a whole."""
        return self._framed[1]

    def agreement(self, by_names: bool = False) -> tuple[float, float]:
        """The shares of heavy atoms that have their place or their B-factor in the file, and that have their place.

        The first is of the smaller of the two models, as whole chains may have been added or deleted.
        """
        now, old = self._framed[0], self.old
        mine = np.flatnonzero((self._in_file >= 0) & (now["element"] != HYDROGEN))
        theirs = self._in_file[mine]
        in_place = ~differ(now["xyz"][mine], old["xyz"][theirs], CARRIED_WITHIN)
        has_other_b = np.abs(now["b_factor"][mine] - old["b_factor"][theirs]) > 0.005
        agrees = in_place | (now["residue"][mine] == old["residue"][theirs]) & (by_names | ~has_other_b)
        counts = [max(np.count_nonzero(each["element"] != HYDROGEN), 1) for each in (now, old)]
        return agrees.sum() / min(counts), in_place.sum() / max(counts)

    def changes(self) -> Changes:
        old, now = self.old, self._with_segments(self._framed[0], self._in_file)
        within = CARRIED_WITHIN if self.is_carried else UNMOVED_WITHIN
        # The models that the viewer does not hold stay as they are.
        models = np.flatnonzero(np.bincount(now["model"]))
        held = np.where(np.isin(old["model"], models), np.arange(len(old["model"])), -1)
        changes = Changes.between(old, old, held, now, self._in_file, within)
        if not changes.alters_atoms and not changes.any_of("element", "occupancy", "b_factor").any():
            return changes
        # Viewers rename some atoms as they read them, and leave others out. Those are not the user's edits.
        seen = self._seen | {"xyz": self._unstretched(self._seen["xyz"])}
        seen = taken(seen, np.flatnonzero(np.isin(seen["model"], models)))
        seen = self._with_segments(seen, in_old := pair(seen, old))
        return Changes.between(old, seen, in_old, now, pair(now, seen), within)

    @cached_property
    def _framed(self) -> tuple[Columns, bool]:
        """The model's atoms in the file's frame and models, and whether their frame was another."""
        now = columns_of(self.model.read(int(self.old["model"].max())))
        if not len(now["name"]):
            raise PhisicalError("there are no atoms to save")
        xyz, is_carried, is_found = in_files_frame(now, self.old, self.model.from_file)
        if not is_found and self._stretch is not None:
            xyz, is_carried, _ = in_files_frame(now, self._seen, self.model.from_file)
            xyz = self._unstretched(xyz)
        return models_in_file(now | {"xyz": xyz}, self.old), is_carried

    @cached_property
    def _in_file(self) -> NDArray:
        return pair(self._framed[0], self.old)

    @cached_property
    def _seen(self) -> Columns:
        """What the viewer makes of the file."""
        dialect = suffix if (suffix := suffix_of(self.source.name)) in (".pqr", ".pdbqt") else ".pdb"
        with TemporaryDirectory() as folder:
            copy = Path(folder, "source").with_suffix(".cif" if self.is_mmcif else dialect)
            copy.write_bytes(self.source.data)
            atoms = self.model.reread(str(copy))
        if not len(atoms):
            raise PhisicalError(f"{self.source.name} is another model: this program finds no atoms in it")
        return models_in_file(columns_of(atoms), self.old)

    @cached_property
    def _stretch(self) -> NDArray | None:
        """PyMOL fits a model into its cell if SCALE and CRYST1 disagree. This (4, 3) matrix takes that back."""
        target = namesakes(self._seen, self.old)
        usable = np.isfinite(target + self._seen["xyz"]).all(1)
        read, target = np.column_stack([self._seen["xyz"][usable], np.ones(usable.sum())]), target[usable]
        if len(read) < 4 or np.median(np.abs(read[:, :3] - target).max(1)) <= UNMOVED_WITHIN:
            return None
        matrix = np.linalg.lstsq(read, target, rcond=None)[0]
        return matrix if np.abs(read @ matrix - target).max() <= UNMOVED_WITHIN else None

    def _unstretched(self, xyz: NDArray) -> NDArray:
        return xyz if self._stretch is None else (xyz @ self._stretch[:3] + self._stretch[3]).astype(np.float32)

    def _with_segments(self, columns: Columns, in_file: NDArray) -> Columns:
        """ChimeraX keeps no segments, and mmCIF has none: then they are the file's."""
        if not self.is_mmcif and (self._framed[0]["segment"] != "").any():
            return columns
        return columns | {"segment": np.append(self.old["segment"], "")[in_file]}
