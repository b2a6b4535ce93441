"""One structure in a viewer, with its result and its colours kept in step with it."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..errors import NoProteinError, PhisicalError
from ..geometry import wrap
from ..result import FullResult, check_atoms
from ..structure import Atoms, ResidueKey
from ..verdicts import Criteria
from .context import Context
from .markup import Markup
from .protocol import Change, Molecule
from .style import Style

_REBUILT_FROM = 30.0  # degrees in phi or psi: more than a residue gives way to a repair beside it


class Tracked:
    def __init__(self, molecule: Molecule, result: FullResult, style: Style, context: Context) -> None:
        self.molecule, self._context = molecule, context
        # The residues whose problems are new, once it has been compared with an earlier round.
        self.new_problems: frozenset[ResidueKey] | None = None
        self.mended: frozenset[ResidueKey] = frozenset()  # those that the last mend changed or declined
        # In the `ensemble` mode, each row's share of the frames in which it is an outlier or a named mistake.
        self.shares: NDArray | None = None
        self._share_of: dict[ResidueKey, float] = {}
        self._close_up: NDArray | None = None
        self.restart(molecule, result, style)

    @property
    def urgency(self) -> NDArray:
        """What stepping sorts the rows by."""
        return self.result.urgency if self.shares is None else -np.nan_to_num(self.shares)

    def restart(self, molecule: Molecule, result: FullResult, style: Style, recount: bool = True) -> None:
        """Paint a new reading of the same structure: `annotate` does the rest.

        Without `recount`, the frames are not read again.
        """
        if molecule is not self.molecule:
            self.molecule.release()
        self.molecule, self.style = molecule, style
        self.markup: Markup | None = None
        self._annotated: Markup | None = None
        self._in_hand: int | None = None
        # By the row at which it was said: a stretch that needs rebuilding, and its phi and psi then.
        self._stretches: dict[int, tuple[NDArray, NDArray]] = {}
        result = style.heeded_in(result)
        molecule.hold()
        molecule.remember(style.to_note())
        rows = np.arange(len(result.bits))
        self.shares = None
        if style.mode == "ensemble":
            keys = result.keys(rows)
            if recount:
                self._share_of = self._context.shares(molecule, result)
            self.shares = np.array([self._share_of.get(key, np.nan) for key in keys])
        if style.scope is not None:
            rows = rows[[key in style.scope for key in result.keys(rows)]]
        self._show(self._context.applied(molecule, result.reporting(rows), False), None)

    @property
    def is_annotated(self) -> bool:
        return self.markup is self._annotated

    def annotate(self) -> None:
        """Bring the markers and selections into step with the colours."""
        if self.markup and not self.is_annotated:
            self.molecule.annotate(self.markup, self._annotated)
            self._annotated = self.markup

    def refresh(self, check_labels: bool) -> Change:
        """Catch up with the viewer, scoring only what moved."""
        change = self.molecule.changes()
        if check_labels and change in (Change.NONE, Change.MOVED):
            now = self.molecule.again()
            if now.title != self.molecule.title or not _differ_only_in_place(now.atoms, self.molecule.atoms):
                change = Change.REBUILT
        if change is Change.MOVED and (moved := self._moved()):
            # After a superposition, it may have left its map or come into one.
            shifted = moved.layout.xyz[::64] != self.result.layout.xyz[::64]
            self._show(self._context.applied(self.molecule, moved, shifted.mean() > 0.5), self.markup)
        elif change in (Change.MOVED, Change.REBUILT):
            try:
                self.reread(self.style)
            except NoProteinError:
                return Change.GONE
        elif (
            change is Change.NONE
            and (result := self._context.applied(self.molecule, self.result, False)) is not self.result
        ):
            self._show(result, self.markup)
            return Change.MOVED
        return change

    def reread(self, style: Style) -> None:
        molecule = self.molecule.again()
        result = check_atoms(molecule.atoms, style.criteria, molecule.title)
        self.restart(molecule, self._context.applied(molecule, result, True), style, recount=style is not self.style)

    def result_for(self, molecule: Molecule, criteria: Criteria) -> FullResult | None:
        """Ours, for all rows, if a new reading has the same atoms: another mode or query then costs no chances."""
        result = self.result
        same = (
            result.source == molecule.title
            and np.array_equal(result.layout.xyz, molecule.atoms.xyz)
            and _differ_only_in_place(molecule.atoms, self.molecule.atoms)
        )
        return result.judged_by(criteria).reporting(np.arange(len(result.bits))) if same else None

    def look_closely_at(self, points: NDArray | None) -> None:
        """Tell the markers where the close-up is, if it is on this structure."""
        self._close_up = points
        self._show(self.result, self.markup)

    def take_in_hand(self, row: int | None) -> None:
        """Tell the markers which row has a list of repairs or a ghost, which they must not contradict."""
        if (row := row if row is not None and self.result.named[row] else None) != self._in_hand:
            self._in_hand = row
            self._show(self.result, self.markup)

    def note_stretch(self, row: int, stretch: tuple[int, ...]) -> None:
        """The user has been told at this row that the stretch needs rebuilding; or, with none, nothing of the kind."""
        self._stretches.pop(row, None)
        if stretch:
            self._stretches[row] = np.array(stretch), self._main_chain(np.array(stretch))

    def without_repeats(self, rows: NDArray) -> NDArray:
        """These rows, with one alone for each stretch that is known to need rebuilding, until it has been rebuilt."""
        for row, (stretch, angles) in self._stretches.items():
            if row in rows and not (np.abs(wrap(self._main_chain(stretch) - angles)) > _REBUILT_FROM).any():
                rows = rows[(rows == row) | ~np.isin(rows, stretch)]
        return rows

    def _main_chain(self, rows: NDArray) -> NDArray:
        return np.array([self.result.angles(rows)[term] for term in ("phi", "psi")])

    def row_of(self, earlier: FullResult, row: int) -> int | None:
        """The row that now stands where a row of an earlier result did, whatever its residue type."""
        if earlier.has_rows_of(self.result):
            return row
        label = earlier.label(row)
        for altloc in (label.altloc, None):
            try:
                return self.result.find(label.chain, label.number, label.icode, altloc, label.segment)
            except PhisicalError:
                continue
        return None

    def _moved(self) -> FullResult | None:
        """None if a bond has formed or broken, so that the rows are other ones."""
        with suppress(NoProteinError):
            if (moved := self.result.moved(self.molecule.coordinates())).has_rows_of(self.result):
                return replace(moved, source=self.molecule.title)
        return None

    def _show(self, result: FullResult, previous: Markup | None) -> None:
        self.result = result
        if self.style.mode:
            self.markup = Markup(result, self.style.mode, self.shares, self._close_up, self._in_hand)
            self.molecule.paint(self.markup, previous)
            if previous:
                self.annotate()


def _differ_only_in_place(first: Atoms, second: Atoms) -> bool:
    mine, theirs = (
        (
            atoms.element,
            atoms.occupancy,
            atoms.b_factor,
            atoms.ncs,
            *((atoms.crystal.cell, atoms.crystal.operators) if atoms.crystal else ((), ())),
            atoms.crystal.frame if atoms.crystal and atoms.crystal.frame is not None else (),
        )
        for atoms in (first, second)
    )
    same = (np.array_equal(one, other, equal_nan=True) for one, other in zip(mine, theirs, strict=True))
    return first.has_labels_of(second) and all(same)
