"""An edit of the coordinates of any residues, and taking it back after the structure has changed in other ways."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..geometry import distances, superpose
from .angles import BOND_UNDER
from .atoms import Atoms, ResidueKey, coexist
from .elements import HYDROGEN, elements_of
from .hydrogens import TO_HYDROGEN_UNDER, parents_of

# Å by which an atom may stray from a rigid motion. It covers the rounding of a PDB file, and no edit by hand.
_RIGID_WITHIN = 0.01

_AtomName = tuple[bytes, str, int]  # its name, its alternate location, and how many before it have both


class EditedResidue(NamedTuple):
    """What finds a residue's atoms again after a structure has been sorted, added to or copied."""

    key: ResidueKey
    name: bytes
    atoms: dict[_AtomName, int]  # with their places in the edit's arrays
    whole: bool  # otherwise it is only bonded to an atom that moved, and may go


@dataclass(frozen=True, eq=False)
class Edit:
    """Arrays run over all the atoms of the edited residues, moved or not, and over those that hold them in place.

    Coordinates are in Å, in whatever frame and precision their owner stores them, so that they go back bit for bit.
    """

    residues: tuple[EditedResidue, ...]
    chains: frozenset[tuple[str, str]]  # every segment and chain that the structure had
    heavy: NDArray  # bool
    moved: NDArray  # bool
    subject: NDArray  # bool: the atoms for whose sake it was made
    before: NDArray  # (atoms, 3)
    after: NDArray  # (atoms, 3)

    def reversed(self) -> "Edit":
        """The edit whose undoing makes this one again."""
        return replace(self, before=self.after, after=self.before)


class Draft:
    """A reading of a structure, with coordinates (atoms, 3) on which edits are tried before any is made in earnest."""

    def __init__(self, atoms: Atoms, xyz: NDArray) -> None:
        self.xyz = np.array(xyz, float)
        self._atoms, self._heavy = atoms, elements_of(atoms) != HYDROGEN
        table = atoms.residues
        columns = (column.tolist() for column in (table.segment, table.chain, table.number, table.icode))
        self._labels = list(zip(map(ResidueKey, *columns), table.name.tolist(), strict=True))
        self._chains = frozenset(key[:2] for key, _ in self._labels)
        self._entries: defaultdict[tuple[ResidueKey, bytes], list[int]] = defaultdict(list)
        for entry, label in enumerate(self._labels):
            self._entries[label].append(entry)
        self._order = np.argsort(atoms.residue, kind="stable")
        self._starts = np.searchsorted(atoms.residue[self._order], np.arange(len(self._labels) + 1))

    def move(self, moved: NDArray, xyz: NDArray, subject: NDArray) -> tuple[Edit, NDArray]:
        """Put the atoms with the indices `moved` at `xyz`. Returns the edit, and the indices of its atoms."""
        own = self._labels_of(np.append(moved, subject))
        outside = self._holding(moved, xyz)
        residues: list[EditedResidue] = []
        order: list[int] = []
        for label in {**own, **self._labels_of(outside)}:
            # With the hydrogens of a residue that only holds them, lest those be taken for new ones, and ride.
            atoms = self._named(label).items()
            named = {name: atom for name, atom in atoms if label in own or atom in outside or not self._heavy[atom]}
            residues.append(EditedResidue(*label, {name: len(order) + k for k, name in enumerate(named)}, label in own))
            order += named.values()
        indices = np.array(order)
        before = self.xyz[indices]
        self.xyz[moved] = xyz
        masks = self._heavy[indices], np.isin(indices, moved), np.isin(indices, subject)
        return Edit(tuple(residues), self._chains, *masks, before, self.xyz[indices]), indices

    def find(self, edit: Edit) -> NDArray:
        """Its atoms' indices, with -1 for a hydrogen or an atom of a neighbour that has gone.

        Raises `PhisicalError` if an edited residue has gained or lost a heavy atom.
        """
        indices = np.full(len(edit.heavy), -1)
        for residue in edit.residues:
            if named := self._counterpart(edit, residue):
                indices[list(residue.atoms.values())] = [named.get(name, -1) for name in residue.atoms]
            elif residue.whole:
                raise PhisicalError("its atoms have been added to, removed or renamed since")
        return indices

    def holds(self, edit: Edit) -> bool:
        """Whether the heavy atoms are as the edit left them, but for a rigid motion."""
        try:
            indices = self.find(edit)
        except PhisicalError:
            return False
        known = edit.heavy & (indices >= 0)
        return _carried(edit.after, edit.after[known], self.xyz[indices[known]]) is not None

    def undo(self, edit: Edit, indices: NDArray) -> None:
        """Take back an edit whose atoms `find` has given. Hydrogens that it did not place ride with their atoms.

        The atoms follow a rigid motion of the rest. Raises `PhisicalError` after any other, as that would tear bonds.
        """
        now, known = self.xyz[indices], edit.heavy & (indices >= 0)
        stayed, both = known & ~edit.moved, np.stack([edit.before, edit.after])
        carried = _carried(both, edit.after[known], now[known])
        if carried is None and _spans_a_plane(edit.after[stayed]):  # the moved atoms have been moved on, by hand
            carried = _carried(both, edit.after[stayed], now[stayed])
        if carried is None:
            raise PhisicalError("the atoms that it is bonded to have changed shape since")
        before, after = carried
        own_hydrogens = ~edit.heavy & (indices >= 0) & (distances(after, now) <= _RIGID_WITHIN)
        back = np.where(edit.moved[:, None], before, now)
        around = np.concatenate([self._indices(label) for label in self._labels_of(indices[known])])
        riders = np.setdiff1d(around[~self._heavy[around]], indices[own_hydrogens])
        self._ride(riders, indices[known], back[known])
        self.xyz[indices[known | own_hydrogens]] = back[known | own_hydrogens]

    def _ride(self, hydrogens: NDArray, heavy: NDArray, goal: NDArray) -> None:
        """Move each hydrogen with its own atom and that atom's neighbours, which are on their way to `goal`."""
        now, altloc = self.xyz[heavy], self._atoms.altloc
        bonded = self._bonded(heavy, now, heavy) & (distances(goal[:, None], goal) < BOND_UNDER)
        parents = parents_of(self._atoms, self.xyz, self._atoms.residue, hydrogens, heavy)
        riding = (parents >= 0) & (distances(self.xyz[hydrogens], now[parents]) < TO_HYDROGEN_UNDER)
        for atom, parent in zip(hydrogens[riding].tolist(), parents[riding].tolist(), strict=True):
            fits = coexist(altloc[heavy], altloc[atom])
            frame = bonded[parent] & fits
            if frame.sum() < 3:
                frame = bonded[frame].any(axis=0) & fits
            if not np.array_equal(now[frame], goal[frame]):
                motion = superpose(now[frame], goal[frame])
                self.xyz[atom] = motion.apply(self.xyz[atom]) - motion.apply(now[parent]) + goal[parent]

    def _holding(self, moved: NDArray, xyz: NDArray) -> NDArray:
        """The heavy atoms that are bonded to a moved one, with their own neighbours: those fix the bond's angles."""
        moved, xyz = moved[self._heavy[moved]], xyz[self._heavy[moved]]
        low, high = xyz.min(axis=0, initial=np.inf), xyz.max(axis=0, initial=-np.inf)
        inside = (self.xyz > low - 2 * BOND_UNDER) & (self.xyz < high + 2 * BOND_UNDER)
        near = np.flatnonzero(inside.all(axis=1) & self._heavy)
        # What is close only before, or only after, is a clash.
        bonds = self._bonded(moved, self.xyz[moved], near) & self._bonded(moved, xyz, near)
        first = near[bonds.any(axis=0)]
        same_residue = self._atoms.residue[first, None] == self._atoms.residue[near]
        return near[(self._bonded(first, self.xyz[first], near) & same_residue).any(axis=0)]

    def _bonded(self, atoms: NDArray, xyz: NDArray, others: NDArray) -> NDArray:
        """Shape (atoms, others), with `atoms` at `xyz`."""
        altloc = self._atoms.altloc
        close = distances(xyz[:, None], self.xyz[others]) < BOND_UNDER
        return close & coexist(altloc[atoms, None], altloc[others])

    def _counterpart(self, edit: Edit, residue: EditedResidue) -> dict[_AtomName, int] | None:
        """The residue that lies where it did; else the one with its labels; else its like in a chain of a new name."""
        heavy = {name: place for name, place in residue.atoms.items() if edit.heavy[place]}
        if not heavy:
            return None
        then = edit.after[list(heavy.values())]

        def matching(key: ResidueKey) -> list[dict[_AtomName, int]]:
            named = self._named((key, residue.name))
            theirs = {name for name, atom in named.items() if self._heavy[atom]}
            return [named] if (theirs == heavy.keys() if residue.whole else theirs >= heavy.keys()) else []

        def now(named: dict[_AtomName, int]) -> NDArray:
            return self.xyz[[named[name] for name in heavy]]

        def in_place(named: dict[_AtomName, int]) -> bool:
            return bool((now(named) == then).all(axis=1).any())

        labelled = matching(residue.key)
        if labelled and in_place(labelled[0]):
            return labelled[0]
        there = self._labels_of(np.flatnonzero(np.isin(self.xyz[:, 0], then[:, 0])))
        if found := [named for key, _ in there for named in matching(key) if in_place(named)] or labelled:
            return found[0]
        new_chains = sorted(self._chains - edit.chains)
        renamed = [named for chain in new_chains for named in matching(ResidueKey(*chain, *residue.key[2:]))]
        return min(renamed, key=lambda named: _misfit(then, now(named)), default=None)

    def _labels_of(self, atoms: NDArray) -> dict[tuple[ResidueKey, bytes], None]:
        return dict.fromkeys(self._labels[entry] for entry in np.unique(self._atoms.residue[atoms]).tolist())

    def _indices(self, label: tuple[ResidueKey, bytes]) -> NDArray:
        runs = (self._order[self._starts[entry] : self._starts[entry + 1]] for entry in self._entries.get(label, ()))
        return np.concatenate([self._order[:0], *runs])

    def _named(self, label: tuple[ResidueKey, bytes]) -> dict[_AtomName, int]:
        indices, named = self._indices(label), {}
        seen: Counter[tuple[bytes, str]] = Counter()
        names = zip(self._atoms.name[indices].tolist(), self._atoms.altloc[indices].tolist(), strict=True)
        for atom, name in zip(indices.tolist(), names, strict=True):
            named[(*name, seen[name])] = atom
            seen[name] += 1
        return named


def _spans_a_plane(xyz: NDArray) -> bool:
    """Fewer points, or points in a line, do not fix a rotation."""
    return len(xyz) >= 3 and np.linalg.matrix_rank(xyz - xyz[0], tol=0.1) >= 2


def _misfit(start: NDArray, end: NDArray) -> float:
    """The furthest that a point strays from the best rigid motion, in Å."""
    if not np.isfinite([start, end]).all():
        return np.inf
    return float(distances(superpose(start, end).apply(start), end).max())


def _carried(xyz: NDArray, start: NDArray, end: NDArray) -> NDArray | None:
    """`xyz` under the rigid motion that takes `start` to `end`, or None if there is none."""
    if np.array_equal(start, end, equal_nan=True):
        return xyz
    return superpose(start, end).apply(xyz) if _misfit(start, end) <= _RIGID_WITHIN else None
