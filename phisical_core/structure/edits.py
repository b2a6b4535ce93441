"""An edit of one or more residues' coordinates, and whether it can still be taken back."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..geometry import distances, superpose
from .atoms import Atoms, ResidueKey

# Å by which an atom may stray from a rigid motion. It covers the rounding of a PDB file, and no edit by hand.
_RIGID_WITHIN = 0.01


class AtomKey(NamedTuple):
    """What finds an atom again after a structure has been sorted, added to or copied."""

    residue: ResidueKey
    residue_name: bytes
    name: bytes
    altloc: str
    repeat: int  # how many earlier atoms have the same labels


@dataclass(frozen=True, eq=False)
class Edit:
    """Arrays run over all the atoms of the edited residues, moved or not.

    Coordinates are in Å, in whatever frame and precision their owner stores them, so that they go back bit for bit.
    """

    keys: tuple[AtomKey, ...]
    moved: NDArray  # bool
    before: NDArray  # (atoms, 3)
    after: NDArray  # (atoms, 3)

    def reversed(self) -> "Edit":
        """The edit whose undoing makes this one again."""
        return replace(self, before=self.after, after=self.before)

    def find(self, atoms: Atoms) -> NDArray:
        """Its atoms' indices in a later reading. Raises `PhisicalError` if its residues have gained or lost any."""
        found = _atoms_in(atoms, {key.residue for key in self.keys})
        if found.keys() != set(self.keys):
            raise PhisicalError("its atoms have been added to, removed or renamed since")
        return np.array([found[key] for key in self.keys])

    def is_in(self, now: NDArray) -> bool:
        """Whether coordinates of its atoms, shape (atoms, 3), are those that it left, but for a rigid motion."""
        return _carried(self.after, self.after, now) is not None

    def undone(self, now: NDArray) -> NDArray:
        """Where the moved atoms go back to, shape (moved, 3), given where all its atoms are `now`.

        They follow a rigid motion of the rest. Raises `PhisicalError` after any other, as going back would tear bonds.
        """
        anchors = ~self.moved if _spans_a_plane(self.after[~self.moved]) else np.ones_like(self.moved)
        xyz = _carried(self.before[self.moved], self.after[anchors], now[anchors])
        if xyz is None:
            raise PhisicalError("the atoms that it is bonded to have changed shape since")
        return xyz


def atoms_around(atoms: Atoms, moved: NDArray) -> dict[AtomKey, int]:
    """The key and index of every atom of the residues that the atoms with the indices `moved` are in."""
    return _atoms_in(atoms, {_residue_key(atoms, entry) for entry in atoms.residue[moved].tolist()})


def _atoms_in(atoms: Atoms, residues: set[ResidueKey]) -> dict[AtomKey, int]:
    numbered_alike = np.flatnonzero(np.isin(atoms.residues.number, [key.number for key in residues])).tolist()
    entries = [entry for entry in numbered_alike if _residue_key(atoms, entry) in residues]
    found: dict[AtomKey, int] = {}
    seen: Counter[tuple] = Counter()
    for index in np.flatnonzero(np.isin(atoms.residue, entries)).tolist():
        entry = atoms.residue[index]
        labels = _residue_key(atoms, entry), atoms.residues.name[entry], atoms.name[index], atoms.altloc[index]
        found[AtomKey(*labels, seen[labels])] = index
        seen[labels] += 1
    return found


def _residue_key(atoms: Atoms, entry: int) -> ResidueKey:
    table = atoms.residues
    return ResidueKey(*(column[entry].item() for column in (table.segment, table.chain, table.number, table.icode)))


def _spans_a_plane(xyz: NDArray) -> bool:
    """Fewer points, or points in a line, do not fix a rotation."""
    return len(xyz) >= 3 and np.linalg.matrix_rank(xyz - xyz[0], tol=0.1) >= 2


def _carried(xyz: NDArray, start: NDArray, end: NDArray) -> NDArray | None:
    """`xyz` under the rigid motion that takes `start` to `end`, or None if there is none."""
    if np.array_equal(start, end, equal_nan=True):
        return xyz
    if not np.isfinite([start, end]).all():
        return None
    motion = superpose(start, end)
    return motion.apply(xyz) if distances(motion.apply(start), end).max() <= _RIGID_WITHIN else None
