"""One structure in a viewer, with its result and its colours kept in step with it."""

from dataclasses import replace

import numpy as np

from ..errors import NoProteinError, PhisicalError
from ..result import Result, check_atoms
from .markup import Markup
from .protocol import Change, Molecule
from .style import Style, positions

# Up to this many atoms, reading them again to look for new names takes no noticeable time.
_QUICK_TO_READ = 25_000


class Tracked:
    def __init__(self, molecule: Molecule, result: Result, style: Style) -> None:
        self.markup: Markup | None = None
        self.molecule = molecule
        self.restart(molecule, result, style)

    def restart(self, molecule: Molecule, result: Result, style: Style) -> None:
        """Carry on from a new reading of the same structure."""
        if molecule is not self.molecule:
            self.molecule.release()
        self.molecule, self.style = molecule, style
        molecule.hold()
        molecule.remember(style.to_note())
        rows = np.arange(len(result.topology))
        if style.scope is not None:
            rows = rows[[position in style.scope for position in positions(result, rows)]]
        self._show(replace(result, rows=rows), None)

    def refresh(self, check_labels: bool) -> Change:
        """Catch up with the viewer, scoring only what moved."""
        change, atoms = self.molecule.changes(), self.molecule.atoms
        same_atoms = change in (Change.NONE, Change.MOVED)
        if check_labels and same_atoms and len(atoms) <= _QUICK_TO_READ:
            now = self.molecule.again()
            change = change if now.title == self.molecule.title and now.atoms.has_labels_of(atoms) else Change.REBUILT
        if change is Change.MOVED and self.result.topology.links_hold(self.molecule.coordinates()):
            self._show(replace(self.result.moved(self.molecule.coordinates()), source=self.molecule.title), self.markup)
        elif change in (Change.MOVED, Change.REBUILT):
            try:
                self.reread(self.style)
            except NoProteinError:
                return Change.GONE
        return change

    def reread(self, style: Style) -> None:
        molecule = self.molecule.again()
        self.restart(molecule, check_atoms(molecule.atoms, style.criteria, molecule.title), style)

    def row_of(self, earlier: Result, row: int) -> int | None:
        """The row that now stands where a row of an earlier result did, whatever its residue type."""
        if earlier.topology is self.result.topology:
            return row
        label = earlier.label(row)
        for altloc in (label.altloc, None):
            try:
                return self.result.find(label.chain, label.number, label.icode, altloc, label.segment)
            except PhisicalError:
                continue
        return None

    def _show(self, result: Result, previous: Markup | None) -> None:
        self.result = result
        if self.style.mode:
            self.markup = Markup(result, self.style.mode)
            self.molecule.draw(self.markup, previous)
