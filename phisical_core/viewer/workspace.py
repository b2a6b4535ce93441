"""The state of PhiSiCal in one viewer: which structures are coloured, and whether they are followed live."""

import functools
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar, cast

from ..errors import NoProteinError, PhisicalError
from ..files import PathLike
from ..mixtures import DEFAULT_STEP, ModelSet, load_models
from ..palette import parse_mode
from ..result import FullResult, Job, check_atoms, check_together
from ..verdicts import Criteria, make_criteria
from .context import Context
from .protocol import Change, Molecule, Target, Viewer
from .style import NamedModels, Style, name_models, style_from_note
from .tracking import Tracked

_QUICK_TO_ANNOTATE = 500  # residues
_Method = TypeVar("_Method", bound=Callable[..., Any])


def _batched(method: _Method) -> _Method:
    """Run a method of the workspace in one `Viewer.batch`."""

    @functools.wraps(method)
    def batched(self: "Workspace", *args: Any, **kwargs: Any) -> Any:
        with self.viewer.batch():
            return method(self, *args, **kwargs)

    return cast(_Method, batched)


class Workspace:
    def __init__(self, viewer: Viewer) -> None:
        self.viewer = viewer
        self.tracked: list[Tracked] = []
        self.context = Context(viewer)
        self.live = False
        self.models: ModelSet | None = None  # for structures that are not coloured yet; None if none were chosen
        self._noted_models: dict[NamedModels, ModelSet | None] = {}
        self._by_key: dict[Hashable, Tracked] = {}
        # Called after anything has changed.
        self.listeners: list[Callable[[], None]] = []

    @_batched
    def color(
        self,
        targets: Sequence[Target],
        mode: str = "category",
        query: str | None = None,
        step: float | str = DEFAULT_STEP,
    ) -> list[tuple[Molecule, FullResult]]:
        """Colour the targets, and return their results. A mistake raises before any is coloured.

        Residues of the same structure that were coloured earlier stay coloured, in the new style, so that one legend
        holds for all of it.
        """
        mode, criteria = parse_mode(mode), make_criteria(query, step)
        self.refresh()
        scored = self.score(targets, lambda molecule: replace(criteria, models=self.style_of(molecule).criteria.models))
        self.context.forget_shares()
        for molecule, result in scored:
            earlier = self.style_of(molecule)
            before = earlier.scope if earlier.mode else frozenset()
            whole = before is None or len(result.rows) == len(result.bits)
            scope = None if whole else frozenset(result.keys(result.rows)).union(before or ())
            self._track(molecule, result, Style(result.criteria, mode, scope, earlier.predicted))
        self.viewer.show_legend(mode)
        self._changed()
        return scored

    @_batched
    def report(
        self, targets: Sequence[Target], query: str | None = None, step: float | str | None = None
    ) -> list[tuple[Molecule, FullResult]]:
        """Fresh results, judged as each structure is coloured unless `query` or `step` says otherwise.

        The colours are brought up to date too, so that they agree with the report.
        """

        def criteria(molecule: Molecule) -> Criteria:
            current = self.style_of(molecule).criteria
            return make_criteria(query or current.query, current.step if step is None else step, current.models)

        self.refresh(check_labels=True)
        self.coloured()
        return self.score(targets, criteria)

    @_batched
    def score(
        self, targets: Sequence[Target], criteria: Callable[[Molecule], Criteria]
    ) -> list[tuple[Molecule, FullResult]]:
        """The results of those targets that have protein in them."""
        if self.models is None:  # a reopened session may have chosen some
            for molecule, _ in self.viewer.everything():
                self.style_of(molecule)
        known: dict[Hashable, FullResult | None] = {}
        fresh: dict[Hashable, Job] = {}
        for molecule, _ in targets:
            wanted, tracked = criteria(molecule), self.find(molecule)
            known[molecule.key] = tracked.result_for(molecule, wanted) if tracked else None
            if known[molecule.key] is None:
                fresh[molecule.key] = Job(molecule.atoms, wanted, molecule.title)
        known.update(zip(fresh, check_together(list(fresh.values())), strict=True))
        scored = []
        for molecule, selection in targets:
            if (result := known[molecule.key]) is None:
                continue
            # The whole structure is scored, so a selected residue has its neighbours whether or not they are selected.
            if selection is not None and (mask := molecule.selected(selection)) is not None:
                result = result.restricted(mask)
            if len(result):
                result = self.style_of(molecule).heeded_in(result)
                scored.append((molecule, self.context.applied(molecule, result, True)))
        if not scored:
            names = ", ".join(molecule.title for molecule, _ in targets)
            raise NoProteinError(f"no amino-acid residues are selected in {names}" if names else "no structure is open")
        return scored

    @_batched
    def follow(self, targets: Sequence[Target]) -> list[tuple[Tracked, Any]]:
        """Keep track of the targets that have protein, and return each with its selection.

        Of the new ones, only those that a session brought along coloured are coloured.
        """
        new = [Target(molecule) for molecule, _ in targets if not self.find(molecule)]
        try:
            for molecule, result in self.score(new, lambda molecule: self.style_of(molecule).criteria):
                self._track(molecule, result, self.style_of(molecule))
            self._take_stock()
        except NoProteinError:
            if len(new) == len(targets):
                raise
        return [(tracked, selection) for molecule, selection in targets if (tracked := self.find(molecule))]

    @_batched
    def coloured(self) -> list[Target]:
        """The structures that bear our colours. From now on they are tracked."""
        if targets := [target for target in self.viewer.everything() if self.style_of(target.molecule).mode]:
            self.follow(targets)
        return targets

    @_batched
    def clear(self, molecules: Iterable[Molecule]) -> None:
        """Restore their colours, even those that a saved session brought along."""
        self.refresh()
        for molecule in molecules:
            self._clear(molecule)
        self._take_stock()

    @_batched
    def restyle(self, styles: Iterable[tuple[Molecule, Style]]) -> None:
        """Put structures back into styles that `style_of` gave."""
        self.refresh()
        for molecule, style in styles:
            self._clear(molecule)
            if style.mode:
                self._track(molecule, check_atoms(molecule.atoms, style.criteria, molecule.title), style)
        self._take_stock()

    def forget(self) -> None:
        """Stop tracking, and touch nothing: the viewer has replaced its whole scene."""
        self.tracked.clear()
        self._by_key.clear()
        self._noted_models.clear()
        self.context = Context(self.viewer)
        if self.live:
            self.set_live(False)
        self._changed()

    @_batched
    def use_models(self, folder: PathLike | None) -> None:
        """Score from now on, and score again, with a folder of models; None is the shipped ones."""
        self.models = load_models(folder)
        self.refresh()
        self.coloured()
        for tracked in self.tracked:
            tracked.reread(replace(tracked.style, criteria=replace(tracked.style.criteria, models=self.models)))
        self.viewer.say(f"using {_describe(self.models)}")
        self._changed()

    @_batched
    def take_for_predictions(self, targets: Sequence[Target], predicted: bool | None) -> list[Tracked]:
        """Say whether their B column is pLDDT; None leaves it to their values. A mistake raises before any changes."""
        self.refresh(check_labels=True)
        followed = [tracked for tracked, _ in self.follow(targets)]
        for tracked in followed:
            tracked.result.with_prediction(predicted)
        self.context.forget_shares()
        for tracked in followed:
            tracked.reread(replace(tracked.style, predicted=predicted))
        self._changed()
        return followed

    @_batched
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

    @_batched
    def refresh(self, check_labels: bool = False) -> None:
        """Bring every result, and all that shows it, up to date with the viewer.

        Looking for new names, occupancies and the like as well is for commands: it is too slow for every frame.
        """
        changes = {tracked: tracked.refresh(check_labels) for tracked in self.tracked}
        self._by_key = {each.molecule.key: each for each, change in changes.items() if change is not Change.GONE}
        gone = [tracked for tracked, change in changes.items() if change is Change.GONE]
        for tracked in gone:
            self._drop(tracked)
        if gone:
            self._take_stock()
        elif any(change is not Change.NONE or not tracked.is_annotated for tracked, change in changes.items()):
            self._changed()

    def find(self, molecule: Molecule) -> Tracked | None:
        return self._by_key.get(molecule.key)

    def style_of(self, molecule: Molecule) -> Style:
        if tracked := self.find(molecule):
            return tracked.style
        return style_from_note(molecule.recall(), self._find_models) or Style(make_criteria(models=self.models))

    def _find_models(self, named: NamedModels | None) -> ModelSet | None:
        """Those that a session's note names, if they are still to be had. The user is told once of any switch."""
        if named is None or named == name_models(load_models(self.models)):
            return self.models
        if named not in self._noted_models:
            try:
                self._noted_models[named] = models = named.load()
            except PhisicalError as reason:
                self._noted_models[named] = None
                self.viewer.say(
                    f"this session was coloured with the models in {named.folder}, which cannot be used ({reason}): "
                    f"scoring and colouring it afresh with {_describe(self.models)}"
                )
            else:
                self.models = self.models or models
                self.viewer.say(f"using {_describe(models)} for what this session coloured with them")
        return self._noted_models[named] or self.models

    def _track(self, molecule: Molecule, result: FullResult, style: Style) -> None:
        if tracked := self.find(molecule):
            tracked.restart(molecule, result, style)
        else:
            self.tracked.append(tracked := Tracked(molecule, result, style, self.context))
            self._by_key[molecule.key] = tracked

    def _clear(self, molecule: Molecule) -> None:
        if tracked := self._by_key.pop(molecule.key, None):
            self._drop(tracked)
        else:
            molecule.erase()
            molecule.remember(None)

    def _drop(self, tracked: Tracked) -> None:
        self.tracked.remove(tracked)
        tracked.molecule.erase()
        tracked.molecule.remember(None)
        tracked.molecule.release()

    def _take_stock(self) -> None:
        """After structures have come or gone. The legend and the watching go with the last coloured one."""
        self.context.maps.keep_only(self._by_key)
        self.context.forget_shares()
        modes = [tracked.style.mode for tracked in self.tracked if tracked.style.mode]
        if not self.tracked:
            self._noted_models.clear()
        self.viewer.show_legend(modes[-1] if modes else None)
        if self.live and not modes:
            self.set_live(False)
        self._changed()

    def _changed(self) -> None:
        waiting = [tracked for tracked in self.tracked if not tracked.is_annotated]
        if sum(len(tracked.result) for tracked in waiting if not tracked.result.has_chances) > _QUICK_TO_ANNOTATE:
            self.viewer.draw_now()  # the colours need not wait
        for tracked in waiting:
            tracked.annotate()
        for listener in list(self.listeners):
            listener()


def _describe(models: ModelSet | None) -> str:
    folder = models and name_models(models).folder
    return f"the models in {folder}" if folder else "the shipped models"
