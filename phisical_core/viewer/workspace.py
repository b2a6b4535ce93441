"""The state of PhiSiCal in one viewer: which structures are coloured, and whether they are followed live."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from ..errors import NoProteinError
from ..files import PathLike
from ..mixtures.model import DEFAULT_STEP
from ..mixtures.store import ModelSet, load_models
from ..palette import parse_mode
from ..result import Result, check_atoms
from ..verdicts.categories import Criteria, make_criteria
from .protocol import Change, Molecule, Target, Viewer
from .style import Style, positions, style_from_note
from .tracking import Tracked


class Workspace:
    def __init__(self, viewer: Viewer) -> None:
        self.viewer = viewer
        self.tracked: list[Tracked] = []
        self.live = False
        self.models: ModelSet | None = None
        # Called after anything has changed.
        self.listeners: list[Callable[[], None]] = []

    def color(
        self,
        targets: Sequence[Target],
        mode: str = "category",
        query: str | None = None,
        step: float | str = DEFAULT_STEP,
    ) -> list[tuple[Molecule, Result]]:
        """Colour the targets, and return their results. A mistake raises before anything has changed.

        Residues of the same structure that were coloured earlier stay coloured, in the new style, so that one legend
        holds for all of it.
        """
        mode, criteria = parse_mode(mode), make_criteria(query, step, self.models)
        scored = self.score(targets, lambda _: criteria)
        self.refresh()
        for molecule, result in scored:
            earlier = self.style_of(molecule)
            before = earlier.scope if earlier.mode else frozenset()
            whole = before is None or len(result.rows) == len(result.topology)
            scope = None if whole else frozenset(positions(result, result.rows)).union(before or ())
            self._track(molecule, result, Style(criteria, mode, scope))
        self.viewer.show_legend(mode)
        self._changed()
        return scored

    def report(
        self, targets: Sequence[Target], query: str | None = None, step: float | str | None = None
    ) -> list[tuple[Molecule, Result]]:
        """Fresh results, judged as each structure is coloured unless `query` or `step` says otherwise."""

        def criteria(molecule: Molecule) -> Criteria:
            current = self.style_of(molecule).criteria
            return make_criteria(query or current.query, current.step if step is None else step, self.models)

        return self.score(targets, criteria)

    def score(
        self, targets: Sequence[Target], criteria: Callable[[Molecule], Criteria]
    ) -> list[tuple[Molecule, Result]]:
        """The results of those targets that have protein in them."""
        scored = []
        for molecule, selection in targets:
            try:
                result = check_atoms(molecule.atoms, criteria(molecule), molecule.title)
            except NoProteinError:
                continue
            # The whole structure is scored, so a selected residue has its neighbours whether or not they are selected.
            if selection is not None and (mask := molecule.selected(selection)) is not None:
                result = result.restricted(mask)
            if len(result):
                scored.append((molecule, result))
        if not scored:
            names = ", ".join(molecule.title for molecule, _ in targets)
            raise NoProteinError(f"no amino-acid residues are selected in {names}" if names else "no structure is open")
        return scored

    def follow(self, targets: Sequence[Target]) -> list[tuple[Tracked, Any]]:
        """Keep track of the targets that have protein, and return each with its selection.

        Of the new ones, only those that a session brought along coloured are coloured.
        """
        new = [Target(molecule) for molecule, _ in targets if not self.find(molecule)]
        try:
            for molecule, result in self.score(new, lambda molecule: self.style_of(molecule).criteria):
                self._track(molecule, result, self.style_of(molecule))
            self._settle()
        except NoProteinError:
            if len(new) == len(targets):
                raise
        return [(tracked, selection) for molecule, selection in targets if (tracked := self.find(molecule))]

    def coloured(self) -> list[Target]:
        """The structures that bear our colours. From now on they are tracked."""
        if targets := [target for target in self.viewer.everything() if self.style_of(target.molecule).mode]:
            self.follow(targets)
        return targets

    def clear(self, molecules: Iterable[Molecule]) -> None:
        """Restore their colours, even those that a saved session brought along."""
        self.refresh()
        for molecule in molecules:
            if tracked := self.find(molecule):
                self._drop(tracked)
            else:
                molecule.erase()
                molecule.remember(None)
        self._settle()

    def restyle(self, styles: Iterable[tuple[Molecule, Style]]) -> None:
        """Put structures back into styles that `style_of` gave."""
        for molecule, style in styles:
            self.clear([molecule])
            if style.mode:
                self._track(molecule, check_atoms(molecule.atoms, style.criteria, molecule.title), style)
        self._settle()

    def forget(self) -> None:
        """Stop tracking, and touch nothing: the viewer has replaced its whole scene."""
        self.tracked.clear()
        if self.live:
            self.set_live(False)
        self._changed()

    def use_models(self, folder: PathLike | None) -> None:
        """Score from now on, and score again, with a folder of models; None is the shipped ones."""
        self.models = load_models(folder)
        self.refresh()
        for tracked in self.tracked:
            tracked.reread(replace(tracked.style, criteria=replace(tracked.style.criteria, models=self.models)))
        self.viewer.say(f"using the models in {self.models.folder}" if folder else "using the shipped models")
        self._changed()

    def set_live(self, on: bool) -> None:
        """With nothing coloured yet, turning it on colours everything."""
        if on:
            self.refresh(check_labels=True)
            if not self.coloured():
                self.color(self.viewer.everything())
        if on != self.live:
            self.live = on
            self.viewer.watch(on)
        self.viewer.say(f"live scoring is {'on' if on else 'off'}")
        self._changed()

    def refresh(self, check_labels: bool = False) -> None:
        """Bring every result, and all that shows it, up to date with the viewer.

        Looking for renamed atoms and residues as well is for commands: it is too slow for every frame.
        """
        changes = {tracked: tracked.refresh(check_labels) for tracked in self.tracked}
        gone = [tracked for tracked, change in changes.items() if change is Change.GONE]
        for tracked in gone:
            self._drop(tracked)
        if gone:
            self._settle()
        elif any(change is not Change.NONE for change in changes.values()):
            self._changed()

    def find(self, molecule: Molecule) -> Tracked | None:
        return next((tracked for tracked in self.tracked if tracked.molecule.key == molecule.key), None)

    def style_of(self, molecule: Molecule) -> Style:
        if tracked := self.find(molecule):
            return tracked.style
        return style_from_note(molecule.recall(), self.models) or Style(make_criteria(models=self.models))

    def _track(self, molecule: Molecule, result: Result, style: Style) -> None:
        if tracked := self.find(molecule):
            tracked.restart(molecule, result, style)
        else:
            self.tracked.append(Tracked(molecule, result, style))

    def _drop(self, tracked: Tracked) -> None:
        self.tracked.remove(tracked)
        tracked.molecule.erase()
        tracked.molecule.remember(None)
        tracked.molecule.release()

    def _settle(self) -> None:
        """After structures have come or gone. The legend and the watching go with the last coloured one."""
        modes = [tracked.style.mode for tracked in self.tracked if tracked.style.mode]
        self.viewer.show_legend(modes[-1] if modes else None)
        if self.live and not modes:
            self.set_live(False)
        self._changed()

    def _changed(self) -> None:
        for listener in list(self.listeners):
            listener()
