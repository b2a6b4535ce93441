"""The repairs that have been applied in a viewer, and taking them back."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..geometry import superpose
from ..structure import Draft, Edit
from ..wording import counted
from .protocol import Molecule, Target
from .tracking import Tracked
from .workspace import Workspace

if TYPE_CHECKING:
    from ..repair import Suggestion

_MOST_NAMED = 3


class Move(NamedTuple):
    """One repair to make. It may move atoms of any residues, besides the one that it is for."""

    tracked: Tracked
    row: int  # of `tracked.result`: what is repaired
    atoms: NDArray  # indices
    xyz: NDArray  # (atoms, 3), in Å, in the frame of `Atoms.xyz`
    part: str = ""  # the kind of mistake that it mends


def moves_of(tracked: Tracked, row: int, suggestion: "Suggestion") -> list[Move]:
    """That of the row, and then one for each of its copies."""
    parts = [(row, suggestion.atoms, suggestion.xyz), *suggestion.copies]
    return [Move(tracked, *each, suggestion.part) for each in parts]


@dataclass(eq=False)
class Repair:
    name: str  # of what was repaired
    edit: Edit
    state: int
    key: Hashable  # of its structure
    tracked: Tracked | None  # for as long as it is, to keep `key` up with a renaming
    part: str  # as in `Move`
    reverses: "Repair | None" = None  # the one that this has put back, from under later ones


@dataclass(eq=False)
class Step:
    """What one command has applied, and one undo takes back."""

    command: str
    repairs: list[Repair]  # in the order in which they were made
    refused: bool = False  # the user has been told that it cannot be undone
    exact: bool = True  # of what has been taken back: otherwise it was refined into its old place

    def __str__(self) -> str:
        if not (repairs := _standing(self.repairs) or [each for each in self.repairs if not each.reverses]):
            return f"the taking back of {self.repairs[0].name}"
        if len(repairs) == 1:
            return f"the repair of {repairs[0].name}"
        names = ", ".join(repair.name for repair in repairs[:_MOST_NAMED])
        return f"{counted(len(repairs), 'repair')} ({names}{', ...' * (len(repairs) > _MOST_NAMED)})"


class _OverlapError(PhisicalError):
    """A later repair that stays is in the way of an exact undo."""


def _standing(repairs: list[Repair]) -> list[Repair]:
    gone = {repair.reverses for repair in repairs}
    return [repair for repair in repairs if not repair.reverses and repair not in gone]


class History:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.applied: list[Step] = []  # oldest first
        # Called with each new step, for a viewer that has an undo of its own.
        self.listeners: list[Callable[[Step], None]] = []
        workspace.listeners.append(self._follow)

    @property
    def repairs(self) -> list[Repair]:
        return [repair for step in self.applied for repair in step.repairs]

    def stands(self, repair: Repair | None) -> bool:
        """Whether it has been applied, and not taken back in any way."""
        return repair in _standing(self.repairs)

    def apply(self, moves: Sequence[Move], command: str, reverses: Repair | None = None) -> Step:
        """Make the moves, in order, as one step with one refresh. After an error or an interrupt, none is made.

        The structures must be as the last `Workspace.refresh` found them. A move that `reverses` a repair of the
        newest step joins that step, so that one undo still takes all of it back.
        """
        step = Step(command, [])
        edits: dict[int, Edit] = {}
        with self._workspace.viewer.batch():
            with ExitStack() as on_error:
                for tracked in dict.fromkeys(move.tracked for move in moves):
                    own = {place: move for place, move in enumerate(moves) if move.tracked is tracked}
                    edits.update(zip(own, _make(tracked, list(own.values()), on_error), strict=True))
                for place, (tracked, row, _, _, part) in enumerate(moves):
                    molecule, edit = tracked.molecule, edits[place]
                    name = f"{tracked.result.label(row)} in {molecule.title}"
                    step.repairs.append(Repair(name, edit, molecule.state, molecule.key, tracked, part, reverses))
                on_error.pop_all()
            if reverses and reverses in self.applied[-1].repairs:
                self.applied[-1].repairs += step.repairs
            elif moves:
                self.applied.append(step)
                for listener in self.listeners:
                    listener(step)
            self._workspace.refresh()
        return step

    def undo_last(self) -> Step:
        """Take back the newest step, and return what was undone.

        A step that is refused is kept. From then on, those of its repairs are undone that can be; and if none can, it
        is passed over.
        """
        refusals = []
        for step in self.applied[::-1]:
            told = step.refused
            try:
                return self.undo(step, partly=told)
            except PhisicalError as refusal:
                refusals.append(refusal)
                if not told:
                    others = "the others" if len(step.repairs) > 1 else "the one before"
                    more = len(step.repairs) > 1 or any(not other.refused for other in self.applied)
                    raise PhisicalError(f"{refusal}{f'; undo again for {others}' * more}") from None
        raise refusals[0] if refusals else PhisicalError("no applied suggestion is left to undo")

    def undo(self, step: Step, partly: bool = False) -> Step:
        """Take back one of `applied`; or raise `PhisicalError`, and keep all of it."""
        try:
            return self._take_back(step, step.repairs, self._drafts(), partly)
        except PhisicalError:
            step.refused = True
            raise

    def undo_in(self, targets: Sequence[Target]) -> Step:
        """Take back the repairs of these residues alone, from the newest step that has any."""
        drafts, chosen = self._drafts(), {}
        for molecule, selection in targets:
            mask = None if selection is None else molecule.selected(selection)
            chosen[molecule.key, molecule.state] = mask

        def is_chosen(repair: Repair) -> bool:
            with suppress(PhisicalError):
                draft = drafts.holder(repair, repair.edit)
                if (repair.key, repair.state) in chosen:
                    mask, subject = chosen[repair.key, repair.state], draft.find(repair.edit)[repair.edit.subject]
                    return mask is None or bool(mask[subject[subject >= 0]].any())
            return False

        standing = set(_standing(self.repairs))
        for step in self.applied[::-1]:
            if wanted := [repair for repair in step.repairs if repair in standing and is_chosen(repair)]:
                return self.undo_some(wanted)
        raise PhisicalError("no repair of the selected residues is left to undo")

    def undo_some(self, wanted: list[Repair]) -> Step:
        """Take back some repairs of one step: exactly, or from under later ones by refining them into place."""
        step = next(step for step in self.applied if wanted[0] in step.repairs)
        try:
            return self._take_back(step, wanted, self._drafts())
        except _OverlapError:
            if not all(repair.part for repair in wanted):
                raise
        for repair in wanted[::-1]:
            self.apply([self._put_back(repair)], "undo", reverses=repair)
        return Step(step.command, wanted, exact=False)

    def _put_back(self, repair: Repair) -> Move:
        """Its part's old place is found by undoing all since on a draft, which follows a superposition."""
        drafts, repairs = self._drafts(), self.repairs
        draft = drafts.holder(repair, repair.edit)
        stored, indices = draft.xyz.copy(), draft.find(repair.edit)
        ((tracked, _),) = self._workspace.follow([Target(drafts.molecule(repair.key))])
        if tracked.molecule.state != repair.state:
            raise PhisicalError(f"the repair of {repair.name} lies under later ones: show its state to take it back")
        for later in repairs[: repairs.index(repair) : -1]:
            if (later.key, later.state) == (repair.key, repair.state):
                with suppress(PhisicalError):  # if that matters here, this one cannot be undone either
                    draft.undo(later.edit, draft.find(later.edit))
        result, subject = tracked.result, indices[repair.edit.subject]
        known = np.isfinite(stored + result.xyz).all(axis=1)
        motion, repaired = superpose(stored[known], result.xyz[known].astype(float)), draft.xyz.copy()
        rows = result.restricted(np.isin(np.arange(len(stored)), subject)).rows.tolist()
        row = max(rows, key=lambda row: np.isin(result.layout.atoms_of(row), subject).sum())  # its own conformer
        try:
            draft.undo(repair.edit, indices)
            return Move(tracked, row, *result.put_back(row, repair.part, *map(motion.apply, (draft.xyz, repaired))))
        except PhisicalError as reason:
            raise PhisicalError(f"the repair of {repair.name} cannot be undone: {reason}") from None

    def redo(self, step: Step) -> None:
        """Apply what was undone again, all of it, or raise `PhisicalError`."""
        drafts = self._drafts()
        for repair in step.repairs:
            try:
                draft = drafts.holder(repair, edit := repair.edit.reversed())
                draft.undo(edit, draft.find(edit))
            except PhisicalError as reason:
                raise PhisicalError(f"the repair of {repair.name} cannot be redone: {reason}") from None
        drafts.store()
        step.refused = False
        self.applied.append(step)
        self._workspace.refresh()

    def _take_back(self, step: Step, wanted: list[Repair], drafts: "_Drafts", partly: bool = False) -> Step:
        """Newest first. A repair that stays pins its atoms, so that none is undone from under it."""
        repairs, chosen = self.repairs, set(wanted)
        structures = {repair.key for repair in wanted}
        pinned, undone, refusals = _Pinned(), set(), []
        for repair in repairs[repairs.index(wanted[0]) :][::-1]:
            if repair.key not in structures:
                continue
            try:
                draft = drafts.holder(repair, repair.edit)
                indices = draft.find(repair.edit)
                with ExitStack() as unless_undone:
                    unless_undone.callback(pinned.add, draft, repair, indices)
                    if repair in chosen:
                        pinned.check(draft, repair, indices)
                        draft.undo(repair.edit, indices)
                        undone.add(repair)
                        unless_undone.pop_all()
            except PhisicalError as reason:
                if repair in chosen:
                    refusals.append(type(reason)(f"the repair of {repair.name} cannot be undone: {reason}"))
        if refusals and not (partly and undone):
            raise refusals[0]
        drafts.store()
        if len(undone) == len(step.repairs):
            self.applied.remove(taken := step)
        else:
            taken = Step(step.command, [repair for repair in step.repairs if repair in undone])
            step.repairs = [repair for repair in step.repairs if repair not in undone]
        self._workspace.refresh()
        return taken

    def _drafts(self) -> "_Drafts":
        self._workspace.refresh()
        return _Drafts(target.molecule for target in self._workspace.viewer.everything())

    def _follow(self) -> None:
        for repair in self.repairs:
            if repair.tracked:
                repair.key = repair.tracked.molecule.key
                if repair.tracked not in self._workspace.tracked:
                    repair.tracked = None


def _make(tracked: Tracked, moves: list[Move], on_error: ExitStack) -> list[Edit]:
    """Move the atoms of one structure. Moves that share no atom go to the viewer together, as each call is slow."""
    molecule, layout = tracked.molecule, tracked.result.layout
    draft = Draft(molecule.atoms, molecule.coordinates())
    planned, waves = [], defaultdict(list)
    first_free = np.zeros(len(draft.xyz), int)  # the wave from which each atom is not needed by an earlier move
    for place, (_, row, atoms, xyz, _) in enumerate(moves):
        edit, indices = draft.move(atoms, xyz, layout.atoms_of(row))
        planned.append((edit, indices))
        waves[wave := first_free[indices].max()].append(place)
        first_free[indices] = wave + 1

    involved = np.flatnonzero(first_free)
    stored = np.empty_like(draft.xyz)
    stored[involved] = molecule.stored(involved)
    on_error.callback(molecule.store, involved, stored[involved])
    edits = {}
    for _, places in sorted(waves.items()):
        before = stored.copy()
        atoms = np.concatenate([moves[place].atoms for place in places])
        molecule.move(atoms, np.concatenate([moves[place].xyz for place in places]))
        stored[atoms] = molecule.stored(atoms)
        for place in places:
            edit, indices = planned[place]
            edits[place] = replace(edit, before=before[indices], after=stored[indices])
    return [edits[place] for place in range(len(moves))]


class _Drafts:
    """New readings of the open structures. The viewer's atoms are left alone until `store`."""

    def __init__(self, molecules: Iterable[Molecule]) -> None:
        self._molecules = {molecule.key: molecule for molecule in molecules}
        self._read: dict[tuple[Hashable, int], tuple[Molecule, NDArray, Draft]] = {}

    def holder(self, repair: Repair, edit: Edit) -> Draft:
        """Of the repair's own structure; if that is gone, of the one that it was split or copied to."""
        if repair.key not in self._molecules:
            copies = []
            for key in self._molecules:
                with suppress(PhisicalError):
                    copies += [key] * self._draft(key, repair.state).holds(edit)
            if len(copies) != 1:
                raise PhisicalError("its structure is closed" + ", and several copies of it are open" * bool(copies))
            repair.key = copies[0]
        return self._draft(repair.key, repair.state)

    def molecule(self, key: Hashable) -> Molecule:
        return self._molecules[key]

    def store(self) -> None:
        with ExitStack() as on_error:
            for molecule, stored, draft in self._read.values():
                if len(atoms := np.flatnonzero((np.abs(draft.xyz - stored) > 0).any(axis=1))):
                    on_error.callback(molecule.store, atoms, stored[atoms])
                    molecule.store(atoms, draft.xyz[atoms])
            on_error.pop_all()

    def _draft(self, key: Hashable, state: int) -> Draft:
        if (key, state) not in self._read:
            molecule = self._molecules[key].in_state(state)
            stored = molecule.stored(np.arange(len(molecule.atoms))).reshape(-1, 3)
            self._read[key, state] = molecule, stored, Draft(molecule.atoms, stored)
        return self._read[key, state][2]


class _Pinned:
    """The atoms of the later repairs that stay. Two repairs overlap if either moves an atom that the other needs."""

    def __init__(self) -> None:
        self._moved: dict[tuple[Draft, int], Repair] = {}
        self._needed: dict[tuple[Draft, int], Repair] = {}

    def add(self, draft: Draft, repair: Repair, indices: NDArray) -> None:
        for known, atoms in zip((self._needed, self._moved), self._atoms(draft, repair.edit, indices), strict=True):
            known.update(dict.fromkeys(atoms, repair))

    def check(self, draft: Draft, repair: Repair, indices: NDArray) -> None:
        for known, atoms in zip((self._moved, self._needed), self._atoms(draft, repair.edit, indices), strict=True):
            if later := next(filter(None, map(known.get, atoms)), None):
                raise _OverlapError(f"the later repair of {later.name} overlaps it, and must be undone first")

    @staticmethod
    def _atoms(draft: Draft, edit: Edit, indices: NDArray) -> list[list[tuple[Draft, int]]]:
        """Those that it needs, and those that it moves."""
        needed = edit.heavy & (indices >= 0)
        return [[(draft, atom) for atom in indices[mask].tolist()] for mask in (needed, needed & edit.moved)]
