"""The residue under inspection: choosing it, stepping through the problems, and trying its repairs."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..kinds import DEFAULT_KIND, kind_named
from ..reports import PRESENT, describe, gains, offer_text
from ..result import FullResult
from ..wording import counted, printable, share_of_frames
from .closeup import CloseUp
from .density import Contour
from .filters import CHANGES, EVERY_RESIDUE, FILTERS, LATER, NEW_PROBLEMS, ORDERS, PROBLEMS, SERIOUS, RowFilter
from .history import History, Step, moves_of
from .protocol import Target
from .review import Entry, Review
from .scene import Ghost
from .stepping import Tour
from .tracking import Tracked
from .workspace import Workspace

if TYPE_CHECKING:
    from ..repair import Repairs, Suggestion


class Place(NamedTuple):
    tracked: Tracked
    result: FullResult
    row: int

    def differs_from(self, other: "Place") -> bool:
        """Whether the residue's angles are not those of another place."""
        mine, theirs = ([*place.result.angles(place.row).values()] for place in (self, other))
        return not np.allclose(mine, theirs, rtol=0, atol=0.01, equal_nan=True)


class Preview(NamedTuple):
    """The suggestion that is shown as a ghost."""

    number: int  # 0 for what is built, tidied
    suggestion: "Suggestion"


class Hint(NamedTuple):
    """Something that the panel should tell, as the log may be out of sight; and a link that sees to it."""

    text: str
    link: str = ""
    follow: Callable[[], object] | None = None


class Inspector:
    """Keeps the one residue in hand, `current`: the user's latest choice. A close-up is never of another."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.viewer = workspace, workspace.viewer
        self.current: Place | None = None
        self.previewed: Preview | None = None
        self.all_copies = True  # whether a repair or a mark of that residue goes to the copies that are built alike
        self.review = Review()  # of the last mend
        self.entry: Entry | None = None  # of that, while the view has gone to its residue in the review
        self.history, self.close_up = History(workspace), CloseUp(workspace)
        # Called when the residue, or anything about it, has changed.
        self.listeners: list[Callable[[], None]] = []
        # What the table lists, and stepping visits.
        self.filter = RowFilter()
        self.has_panel = False
        self.notice = ""  # what a command has done out of sight, until the next choice or command
        self.refusal = ""  # why the last command failed, for as long
        self.hints: dict[str, Hint] = {}  # an adapter's, by their subject
        self.is_stale = False  # whether atoms of the structure in hand have moved since it was scored
        self._selection_is_newer = False  # than the residue in hand: it is of several residues, or of none
        self._tour: Tour | None = None
        self._position = ""
        self._compared: list[Tracked] = []  # the later round of the last comparison, while it is tracked
        workspace.listeners.append(self._follow)

    @property
    def follows_selection(self) -> bool:
        """Until then a click is none of our business, and the selection is only read by a command that needs it."""
        return self.has_panel or self.current is not None

    @property
    def position(self) -> str:
        """Of the residue in hand among the stops of Next, such as "12 of 40"; or nothing."""
        holds = self.current and not self.entry and self._tour and self._tour.filter == self.filter.for_stepping()
        return self._position if holds else ""

    @contextmanager
    def running_command(self) -> Iterator[None]:
        was_refused, self.notice, self.refusal = bool(self.refusal), "", ""
        self.viewer.follow_selection()
        with self.viewer.batch():
            if self.resume():
                self.choose(self.viewer.selected())  # which may be later than the session
            try:
                yield
            except PhisicalError as error:
                self.refusal = str(error)
                raise
            finally:
                if was_refused or self.refusal:
                    self.changed()

    def look_for_moves(self) -> None:
        """An adapter calls this when atoms may have moved. It scores nothing."""
        place = self.current if self.has_panel and not self.workspace.live else None
        if (is_stale := bool(place and place.tracked.molecule.has_moved())) != self.is_stale:
            self.is_stale = is_stale
            self.changed()

    def choose(self, targets: Sequence[Target]) -> None:
        """The user has clicked or selected these atoms. If they are of one residue, it is taken in hand."""
        self._selection_is_newer = True
        if targets:
            with suppress(PhisicalError):  # a ligand, a water or several residues
                self.inspect(targets, one_residue=True)

    def inspect(self, targets: Sequence[Target] = (), one_residue: bool = False, focus: bool = False) -> Place:
        """Go to the most urgent of the targets' residues. With `focus`, the view goes there too.

        With no targets, stay with the residue in hand; failing that take the selected ones, and failing that all.
        """
        if not targets and (not self.current or (self._selection_is_newer and not one_residue)):
            targets = self.viewer.selected()
        self.workspace.refresh(check_labels=True)
        if not targets and self.current:
            return self.go(self.current.tracked, self.current.row, focus) if focus else self.current
        if not targets and one_residue:
            raise PhisicalError("name a residue, or inspect one first")
        found = self.selected_rows(targets or self.in_view())
        count = sum(len(rows) for _, rows in found)
        if not count:
            raise PhisicalError("no amino-acid residue is selected")
        if one_residue and count > 1:
            raise PhisicalError(f"select one residue, not {count:,}")
        each = [(tracked, row) for tracked, rows in found for row in tracked.result.most_urgent_first(rows)[:1]]
        return self.go(*min(each, key=lambda pair: pair[0].result.urgency[pair[1]]), focus)

    def selected_rows(self, targets: Sequence[Target]) -> list[tuple[Tracked, NDArray]]:
        """The most urgent row of each selected residue; or the conformer, if only its own atoms are selected."""
        return [(tracked, self._rows(tracked, selection)) for tracked, selection in self.workspace.follow(targets)]

    def go(
        self,
        tracked: Tracked,
        row: int,
        focus: bool = False,
        part: str = "",
        entry: Entry | None = None,
        picked: Preview | None = None,
        tour: Tour | None = None,
        view: bool = True,
    ) -> Place:
        """With `focus` the view goes there, and a problem gets its closer look. The ghost is `picked`, or offered.

        Without `view`, the camera stays even so.
        """
        if focus and not part and self.filter.name == CHANGES and (entry := self.review.go_to(tracked, row)):
            part = entry.change.kind.name
        earlier, self.current = self.current, Place(tracked, tracked.result, int(row))
        if not earlier or earlier[::2] != self.current[::2]:
            self.all_copies = True
        if earlier != self.current or focus:
            self.entry = entry
        if earlier and earlier[::2] != self.current[::2] and earlier.tracked in self.workspace.tracked:
            earlier.tracked.take_in_hand(None)
        self.notice, self.refusal, self._selection_is_newer = "", "", False
        self.viewer.pass_over_selection()
        if not focus:
            self.close_up.move_to(tracked, int(row))
        else:
            part = part or tracked.result.part_to_mend(row)
            if not picked and (entry or tracked.result.is_problem(row)):
                with suppress(PhisicalError):
                    picked = self.offer(self.look_closer(part))
            self.close_up.show(tracked, int(row), part, view, self._ghost(picked))
            (tour or self._tour_from(tracked)).visit(tracked, int(row))
        self._position = self._tour.count(tracked, int(row)) if self._tour else ""
        self.preview(picked)
        self.changed()
        return self.current

    def step(self, forward: bool) -> Place:
        """Centre the next (or previous) problem that passes `filter`, in its order, and say what it is.

        The ends join up. Another model, state or filter starts again from the first.
        """
        self.workspace.refresh(check_labels=True)
        if self.filter.name == CHANGES and (reviewed := self._step_through_review(forward)):
            return reviewed
        visited = _one_of_each_ensemble([tracked for tracked, _ in self.workspace.follow(self.in_view())])
        if self.filter.name == NEW_PROBLEMS and self._compared:
            visited = self._compared  # coloured or not
        if not (tour := self._tour_of(visited)).left:
            raise PhisicalError(self._why_no_stops(visited))
        was_at_stop = bool(self._position)
        if is_over := not (stop := tour.beyond(forward)):
            self._tour = tour = Tour(visited, tour.filter) if forward else tour  # which counts only what is left
            tour.here = None
            stop = tour.beyond(forward)
        assert stop is not None
        place = self.go(*stop, focus=True, tour=tour)
        if is_over and forward and was_at_stop:
            self.notice = "that was the last, so Next starts again"
            self.changed()
        among = "" if str(tour.filter) == SERIOUS else f" ({tour.filter})"
        share = math.nan if place.tracked.shares is None else place.tracked.shares[place.row]
        often = "" if math.isnan(share) else f" A problem in {share_of_frames(share)} of the frames."
        self._say_stop(place, f"{self._position}{among}: {describe(place.result, place.row, often)}")
        return place

    def _tour_of(self, structures: list[Tracked]) -> Tour:
        """The present one, brought up to date; or a new one, if that is of another list."""
        wanted = self.filter.for_stepping()
        if self._tour and self._tour.holds_for(structures, wanted, self.workspace.live):
            self._tour.update(structures)
        else:
            self._tour = Tour(structures, wanted)
        return self._tour

    def _tour_from(self, tracked: Tracked) -> Tour:
        """For a residue that was gone to in another way than by stepping."""
        keys = {target.molecule.key for target in self.in_view()}
        others = (each for each in self.workspace.tracked if each is tracked or each.molecule.key in keys)
        return self._tour_of(list(dict.fromkeys([*_one_of_each_ensemble(list(others)), tracked])))

    def start_at(self, tracked: Tracked, row: int) -> None:
        """Go there. Without the panel nothing has been said of it, so Next is still to come to it."""
        self.go(tracked, row, focus=True)
        if not self.has_panel:
            self._tour = None

    def begin_review(self, review: Review) -> None:
        """From now on Next goes through what a mend has changed and declined."""
        self.review, self.entry = review, None
        for tracked in self.workspace.tracked:
            own = (
                key
                for entry in review.entries
                if entry.tracked is tracked
                for key in entry.result.keys(np.array([entry.change.row, *entry.change.copies]))
            )
            tracked.mended = frozenset(own)
        self.preview(None)
        self.filter = RowFilter(CHANGES, order=self.filter.order, descending=self.filter.descending)
        made = sum(entry.change.made for entry in review.entries)
        self.notice = f"{counted(made, 'repair')} made and {len(review.entries) - made:,} declined: Next reviews them"
        self.viewer.say(
            "Next goes through the changes, and then through what was declined; "
            'the filter "all" goes back to the problems'
        )
        self.changed()

    @property
    def change_in_hand(self) -> Entry | None:
        """The change of a mend that Next has gone to, unless it has been taken back."""
        return self.entry if self.entry and self.history.stands(self.entry.repair) else None

    def _step_through_review(self, forward: bool) -> Place | None:
        """After its last entry, the filter goes back to the problems."""
        if not self.review.entries:
            self.filter = replace(self.filter, name=EVERY_RESIDUE)
            raise PhisicalError("there are no changes to go through: mend the model first")
        if not (found := self.review.step(forward, self.workspace.tracked)):
            self.viewer.say("that was the last entry of the mend's list")
            self.set_filter(EVERY_RESIDUE)
            return None
        entry, row = found
        place = self.go(entry.tracked, row, True, entry.change.kind.name, entry)
        was = f". Before: {entry.change.why}" if self.change_in_hand else ""
        evidence = printable(f"{entry.evidence(bool(self.change_in_hand))}{was}.")
        self._say_stop(place, f"{evidence}\n{describe(place.result, row)}")
        return place

    def _say_stop(self, place: Place, text: str) -> None:
        if self.previewed:
            text += "\n" + offer_text(place.result.repairs(place.row, self.previewed.suggestion.part, self.all_copies))
        self.viewer.say(text)

    def set_filter(self, name: str) -> None:
        """Choose what the table lists and Next visits: one of `FILTERS`, or the start of just one."""
        wanted = name.strip().strip("'\"").lower().replace("_", " ")
        matches = [each for each in FILTERS if each.startswith(wanted)]
        matches = [EVERY_RESIDUE] if wanted == "all" else matches
        matches = [each for each in matches if each != SERIOUS] or matches  # "mis" is still "mistakes"
        if len(matches) != 1:
            raise PhisicalError(f"unknown filter {name!r}: use one of {', '.join(FILTERS)}")
        if matches[0] != self.filter.name:
            self.filter = replace(self.filter, name=matches[0])
            back = '; the filter "all" goes back to the mistakes and outliers' * (matches[0] != EVERY_RESIDUE)
            self.viewer.say(f"Next visits {self.filter.for_stepping()}{back}")
            self.changed()

    def set_order(self, name: str, descending: bool = False) -> None:
        """Choose one of `ORDERS`. Stepping goes on from the residue in hand, as the table then lists it."""
        if (order := name.strip().lower()) not in ORDERS:
            raise PhisicalError(f"unknown order {name!r}: use one of {', '.join(ORDERS)}")
        if (ordered := replace(self.filter, order=order, descending=descending)) != self.filter:
            self.filter = ordered
            if self.current:
                tracked, _, row = self.current
                (tour := self._tour_from(tracked)).visit(tracked, row)
                self._position = tour.count(tracked, row)
            self.changed()

    def choose_copies(self, all_copies: bool) -> None:
        """For the residue in hand. The list of repairs is then another, so its ghost goes."""
        if all_copies != self.all_copies:
            self.all_copies = all_copies
            self.preview(None)
            self.changed()

    def look_closer(self, part: str) -> "Repairs":
        """The list of repairs for a part of the residue in hand. Raises `PhisicalError`, with the reason, if none."""
        assert self.current is not None
        tracked, result, row = self.current
        repairs = result.repairs(row, part, self.all_copies)
        if kind_named(part).main_chain:
            tracked.take_in_hand(row)
            tracked.note_stretch(row, repairs.stretch)
        return repairs

    def offer(self, repairs: "Repairs") -> Preview | None:
        """What to show unasked: nothing for a marked residue, or in place of the ghost of a change."""
        place, offered = self.current, repairs.offered
        if not (place and offered) or place.result.reviewed[place.row] or self.change_in_hand:
            return None
        return Preview(0 if offered is repairs.tidied else repairs.suggestions.index(offered) + 1, offered)

    def suggest(
        self,
        targets: Sequence[Target] = (),
        preview: int | str = 0,
        apply: int | str = 0,
        part: str = "",
        copies: bool | None = None,
    ) -> "list[Suggestion]":
        """List a residue's suggestions, or show or apply the one with that number; "now" tidies what is built.

        Without a `part`, they are for the side chain of a residue that is named, and else for the part at fault.
        """
        tracked, result, row = self.inspect(targets, one_residue=True)
        if copies is not None:
            self.choose_copies(copies)
        at_fault = kind_named(result.part_at_fault(row) if part or targets else result.part_to_mend(row))
        if not at_fault.repairs:
            self.viewer.say(describe(result, row))  # as the refusal says little
        repairs = self.look_closer(part.strip().lower() or (DEFAULT_KIND if targets else at_fault).name)
        if not (number := apply or preview):
            self.viewer.show_repairs(tracked.molecule, result, row, repairs)
        if not part and at_fault.repairs and repairs.present.part != at_fault.name:
            self.viewer.say(
                f"the fault of {result.label(row)} is in the {at_fault.subject}: "
                f"for that, ask for the part {at_fault.name}"
            )
        if not number:
            self.changed()
            return repairs.suggestions
        picked = _pick(repairs, number, str(result.label(row)))
        picked = picked._replace(suggestion=(chosen := picked.suggestion.whole))
        if chosen.harm:
            self.viewer.say(printable(f'beware: "{chosen.name}" {chosen.harm}'))
        if apply:
            self.history.apply(moves_of(tracked, row, chosen), "suggest")
            self.entry = None
            _, result, row = self.inspect(one_residue=True)
            self.preview(None)
            if result.chances.named_as(chosen.part)[row]:  # the screen may name it again, and the list knows better
                with suppress(PhisicalError):
                    self.look_closer(chosen.part)
            self.viewer.say(f"applied {gains(repairs.present, chosen, past=True)}\n{describe(result, row)}")
            self.notice = f'applied "{"tidy" if chosen.current else chosen.name}"'
        elif self.close_up.is_on(tracked, row, chosen.part) and self.close_up.has_room_for(chosen):
            self.preview(picked)
        else:
            self.go(tracked, row, True, chosen.part, self.entry, picked)
        self.changed()
        return repairs.suggestions

    def preview(self, preview: Preview | None) -> None:
        """Show a suggestion for the current residue as a ghost; or none but that of a change. The view stays."""
        self.previewed, place = preview, self.current
        if place:
            self.close_up.show_ghost(place.tracked, place.row, self._ghost(preview))

    def _ghost(self, preview: Preview | None) -> Ghost | None:
        if preview:
            return Ghost(preview.suggestion)
        return entry.former() if (entry := self.change_in_hand) else None

    def resume(self) -> bool:
        """Take in hand the residue of a close-up that a session has brought, and say whether there was one."""
        with self.viewer.batch(), suppress(PhisicalError):
            if not self.current and (noted := self.close_up.noted()):
                tracked, row, part = noted
                self.go(tracked, row, True, part, view=False)
                return True
        return False

    @property
    def contour(self) -> Contour | None:
        """The level of the mesh: that of the residue in hand, or else of any structure in a map."""
        place = self._contoured()
        return self.workspace.context.maps.contour(place.result, place.row) if place else None

    def set_contour(self, level: float | str) -> None:
        """In the unit of `contour`, or "auto". It says nothing, so it serves a control that is being turned."""
        with self.viewer.batch():
            if not self._contoured():
                self.workspace.follow(self.in_view())
            if not (place := self._contoured()) or not place.result.map:
                raise PhisicalError("no map is in use, so there is no level to set")
            self.workspace.context.maps.set_contour(place.result.map, level)
            self.close_up.draw_meshes()
            self.changed()

    def turn_contour(self, clicks: int) -> Contour | None:
        """By so many steps, as far as the map has density. None if no mesh is drawn."""
        with self.viewer.batch():
            self.workspace.refresh()
            if not (self.close_up.has_mesh and (contour := self.contour)):
                return None
            with suppress(PhisicalError):
                if clicks:
                    self.set_contour(round((round(contour.value / contour.step) + clicks) * contour.step, 12))
            return self.contour

    def _contoured(self) -> Place | None:
        places = [self.current, *(Place(each, each.result, 0) for each in self.workspace.tracked)]
        return next((place for place in places if place and place.result.map), None)

    def note_comparison(self) -> None:
        """Once the compared structure has gone, so has the filter for its new problems."""
        compared = [tracked for tracked in self.workspace.tracked if tracked.new_problems is not None]
        if self._compared and not compared and self.filter.name == NEW_PROBLEMS:
            self.filter = replace(self.filter, name=EVERY_RESIDUE)
        self._compared = compared

    def tell(self, done: str, step: Step) -> None:
        """Say that a step has been "undone" or "redone". The panel says so too, as the atoms may be out of sight."""
        self.notice = f"{done}: {step}" + ", by refining it into its old place under later ones" * (not step.exact)
        if done == "undone" and step.command == "mend" and self.filter.name == CHANGES:
            made = {entry.repair for entry in self.review.entries}
            if len(step.repairs) > 1 and made.isdisjoint(self.history.repairs):
                self.filter, self.entry = replace(self.filter, name=EVERY_RESIDUE), None
        self.viewer.say(self.notice)
        self.changed()

    def in_view(self) -> list[Target]:
        """The coloured structures that are shown; failing that, those that are shown; failing that, all."""
        coloured, everything = self.workspace.coloured(), self.viewer.everything()
        shown = ([target for target in targets if target.molecule.shown] for targets in (coloured, everything))
        return next(filter(None, shown), everything)

    def _rows(self, tracked: Tracked, selection: object) -> NDArray:
        result = tracked.result
        mask = None if selection is None else tracked.molecule.selected(selection)
        residues = result.layout.residues((result if mask is None else result.restricted(mask)).residue_rows)
        if mask is not None and len(residues) == 1 and len(own := result.layout.conformers_in(mask)) == 1:
            return own
        return result.layout.least_conformers(result.urgency)[residues]

    def _why_no_stops(self, visited: list[Tracked]) -> str:
        if self.filter.name == NEW_PROBLEMS and all(tracked.new_problems is None for tracked in visited):
            return "compare this model with an earlier round first"
        serious, problems, later = (
            Tour(visited, RowFilter(name, stepping=True)).left for name in (SERIOUS, PROBLEMS, LATER)
        )
        if serious or (problems and str(self.filter.for_stepping()) != SERIOUS):
            return f"no residue passes the table's filter ({self.filter.for_stepping()})"
        if problems or later:
            others = [f'"{PROBLEMS}" visits {counted(problems, "allowed residue")}'] * bool(problems)
            others += [f'"{LATER}" visits {later:,} marked to fix later'] * bool(later)
            return f"no named mistake or outlier is left to visit: the filter {', and '.join(others)}"
        if any(tracked.result.unconfident[tracked.result.problems].any() for tracked in visited):
            return 'no problems are left where the prediction is confident: the filter "unconfident" visits the rest'
        if any(len(tracked.result.problems) + len(tracked.result.mistakes) for tracked in visited):
            return "no problems are left: all have been reviewed"
        scored = any(not tracked.result.unscored[tracked.result.rows].all() for tracked in visited)
        return "no problems: every scored residue is favored" if scored else "nothing could be scored"

    def _follow(self) -> None:
        """Keep to the same residue as its structure changes."""
        self.note_comparison()
        if self.review.entries and not any(tracked.mended for tracked in self.workspace.tracked):
            self.review = Review()  # its structures have gone
            if self.filter.name == CHANGES:
                self.filter = replace(self.filter, name=EVERY_RESIDUE)
        if self._tour and self._tour.here and self._tour.here.tracked not in self.workspace.tracked:
            self._tour = None
        if self.current:
            tracked, result, row = self.current
            found = tracked.row_of(result, row) if tracked in self.workspace.tracked else None
            self.current = None if found is None else Place(tracked, tracked.result, found)
            self.entry = self.entry if self.current else None
            if self.current is None or self.current.result is not result:
                self.preview(None)
        if self.is_stale:
            self.look_for_moves()
        self.changed()

    def changed(self) -> None:
        for listener in list(self.listeners):
            listener()


def _pick(repairs: "Repairs", number: int | str, name: str) -> Preview:
    if number == PRESENT:
        if not repairs.tidied:
            raise PhisicalError(f"{name} has nothing to gain from tidying, or that would do harm")
        return Preview(0, repairs.tidied)
    if not (isinstance(number, int) and 1 <= number <= len(repairs.suggestions)):
        raise PhisicalError(f"{name} has suggestions 1 to {len(repairs.suggestions)}, not {number}")
    return Preview(number, repairs.suggestions[number - 1])


def _one_of_each_ensemble(structures: list[Tracked]) -> list[Tracked]:
    """In the `ensemble` mode a residue is visited once, and not in each model."""
    first: dict[Hashable, Tracked] = {}
    for tracked in structures:
        first.setdefault(tracked if tracked.shares is None else tracked.molecule.ensemble, tracked)
    return list(first.values())
