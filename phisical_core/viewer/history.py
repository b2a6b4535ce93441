"""The repairs that have been applied in a viewer, and taking them back."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..structure import Edit, atoms_around
from .protocol import Molecule
from .tracking import Tracked
from .workspace import Workspace


@dataclass(eq=False)
class Repair:
    name: str  # of what was repaired
    edit: Edit
    state: int
    key: Hashable  # of its structure
    tracked: Tracked | None  # for as long as it is, to keep `key` up with a renaming
    refused: bool = False  # the user has been told that it cannot be undone


class History:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.applied: list[Repair] = []  # oldest first
        # Called with each new repair, for a viewer that has an undo of its own.
        self.listeners: list[Callable[[Repair], None]] = []
        workspace.listeners.append(self._follow)

    def apply(self, tracked: Tracked, atoms: NDArray, xyz: NDArray, name: str) -> None:
        """Move the atoms with these indices, of any number of residues, to `xyz` (atoms, 3), as one repair."""
        molecule = tracked.molecule
        around = atoms_around(molecule.atoms, atoms)
        indices = np.array(list(around.values()))
        before = molecule.stored(indices)
        molecule.move(atoms, xyz)
        edit = Edit(tuple(around), np.isin(indices, atoms), before, molecule.stored(indices))
        self.applied.append(repair := Repair(name, edit, molecule.state, molecule.key, tracked))
        for listener in self.listeners:
            listener(repair)
        self._workspace.refresh()

    def undo_last(self) -> Repair:
        """Take back the newest repair. One that is refused is kept, and from then on passed over while it still is."""
        refusals = []
        for repair in self.applied[::-1]:
            told = repair.refused
            try:
                self.undo(repair)
            except PhisicalError as refusal:
                refusals.append(refusal)
                if not told:
                    more = any(not other.refused for other in self.applied)
                    raise PhisicalError(f"{refusal}{'; undo again for the one before' if more else ''}") from None
            else:
                return repair
        raise refusals[0] if refusals else PhisicalError("no applied suggestion is left to undo")

    def undo(self, repair: Repair) -> None:
        """Take back one of `applied`, or raise `PhisicalError` and keep it."""
        try:
            self._take_back(repair, repair.edit)
        except PhisicalError as reason:
            repair.refused = True
            raise PhisicalError(f"the repair of {repair.name} cannot be undone: {reason}") from None
        self.applied.remove(repair)
        self._workspace.refresh()

    def redo(self, repair: Repair) -> None:
        """Apply an undone repair again, or raise `PhisicalError`."""
        try:
            self._take_back(repair, repair.edit.reversed())
        except PhisicalError as reason:
            raise PhisicalError(f"the repair of {repair.name} cannot be redone: {reason}") from None
        repair.refused = False
        self.applied.append(repair)
        self._workspace.refresh()

    def _take_back(self, repair: Repair, edit: Edit) -> None:
        self._workspace.refresh()
        molecule = self._holder(repair, edit)
        indices = edit.find(molecule.atoms)
        molecule.store(indices[edit.moved], edit.undone(molecule.stored(indices)))

    def _holder(self, repair: Repair, edit: Edit) -> Molecule:
        """A new reading of the repair's own structure; if that is gone, of the one that it was split or copied to."""
        molecules = [target.molecule for target in self._workspace.viewer.everything()]
        for molecule in molecules:
            if molecule.key == repair.key:
                return molecule.in_state(repair.state)
        copies = []
        for molecule in molecules:
            with suppress(PhisicalError):
                reading = molecule.in_state(repair.state)
                if edit.is_in(reading.stored(edit.find(reading.atoms))):
                    copies.append(reading)
        if len(copies) != 1:
            raise PhisicalError("its structure is closed" + (", and several copies of it are open" if copies else ""))
        repair.key = copies[0].key
        return copies[0]

    def _follow(self) -> None:
        for repair in self.applied:
            if repair.tracked:
                repair.key = repair.tracked.molecule.key
                if repair.tracked not in self._workspace.tracked:
                    repair.tracked = None
