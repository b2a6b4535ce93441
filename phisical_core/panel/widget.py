"""The panel as a whole."""

import time
from collections.abc import Callable
from dataclasses import replace
from html import escape
from pathlib import PurePath
from typing import Any

from ..errors import PhisicalError
from ..viewer import DragFollower, Hint, Inspector, Place, RowFilter, Tracked
from ..wording import printable, with_symbols
from .arrangement import PANES, Arrangement, Bars
from .heading import Explanation, heading_html
from .keys import CommentBox, Keys, stays_in_panel
from .level_box import LevelBox
from .plot_pane import PlotPane
from .qt import Line, Paragraph, Qt, QtCore, QtWidgets, Theme, box, button, colored, holder
from .residue_table import ResidueTable
from .save_dialog import ask_where_to_save
from .suggestion_list import SuggestionList

# During a drag only the dots and the words follow. The contours and lists catch up after this pause, in ms.
_PAUSE = 150
_BETWEEN_REWORDINGS = 0.25  # s: nobody reads faster
_HEADING_LINES = 3.6  # are kept free, so that the plots seldom move; it takes more where it needs them


class Panel(QtWidgets.QWidget):
    """Shows the inspector's residue. Its buttons run the viewer's commands. Call `detach` when it closes."""

    def __init__(self, inspector: Inspector, hint: str) -> None:
        super().__init__()
        self._inspector, self._hint = inspector, hint
        self._shown: Place | None = None
        self._reworded_at = 0.0
        self._answers: list[str] = []  # the parts whose lists of repairs the words take into account
        self._closed_hints: set[str] = set()
        self._to_comment = False  # whether a mark has been asked for, whose comment box is to get the focus
        self.explanation, self.plots = Explanation(), PlotPane(self._attempt)
        self.why = self.explanation.sentence
        self.residues = ResidueTable(
            lambda row: self._attempt(lambda: self._pick(row)), self._set_filter, inspector.set_order
        )
        self.suggestions = SuggestionList(inspector, self._run, self._take_answer)
        self.parts = Arrangement(
            dict(zip(PANES, (self.explanation, self.plots, self.suggestions, self.residues), strict=True)),
            Bars(*map(holder, (self._buttons(), self._heading(), self._switches(), self._files()))),
        )
        self.setLayout(box("column", self.parts))
        self._keys = Keys(self, (self.previous, self.next, self.apply, self.undo, self.mark, self.later))

        self._pause = QtCore.QTimer(self, singleShot=True, interval=_PAUSE)
        self._pause.timeout.connect(lambda: self._attempt(self._catch_up))
        # Suggestions take longest, so they are worked out once all else has been drawn.
        self._suggesting = QtCore.QTimer(self, singleShot=True, interval=10)
        self._suggesting.timeout.connect(self._suggest)
        self._follower = DragFollower(inspector)
        inspector.has_panel = True
        if not inspector.current:
            inspector.choose(inspector.viewer.selected())
        inspector.listeners.append(self._changed)
        inspector.changed()

    def _buttons(self) -> Any:
        self.previous = button("◀", "Go to the previous problem", lambda: self._run("previous"))
        self.next = button("Next ▶", "Go to the next problem, in the table's order", lambda: self._run("next"))
        self.apply = button("Apply", "Move the atoms to the ghost", self.suggestions.apply)
        self.revert = button("Revert", "Take back this one change: the brown ghost is what it was", self._revert)
        self.revert.hide()
        self.undo = button("Undo", "", lambda: self._run("undo"))
        self.mark: Any = button("Real", "", lambda: self._toggle_mark(self.mark))
        self.later: Any = button("Later", "", lambda: self._toggle_mark(self.later))
        for each in (self.mark, self.later):
            each.setCheckable(True)
        self.mend = button("Mend", "Make every clear repair, and list them to review", lambda: self._run("mend"))
        return box(
            "row", self.previous, self.next, self.apply, self.revert, self.undo, self.mark, self.later, None, self.mend
        )

    def _heading(self) -> Any:
        self.heading, self.advice, self.hints = Paragraph(rich=True), Paragraph(), Paragraph(rich=True)
        self.hints.linkActivated.connect(lambda link: self._attempt(lambda: self._follow_hint(link)))
        self.count = QtWidgets.QLabel(
            toolTip="Its place among the stops of Next. Those that you have seen to still count"
        )
        self.all_copies = QtWidgets.QCheckBox(visible=False)
        self.all_copies.setToolTip("<p>Apply and the marks go to every copy that is built alike. Untick it for one</p>")
        self.all_copies.clicked.connect(self._inspector.choose_copies)
        self.comment = CommentBox(self._keep_comment)
        rows = box("row", self.heading, self.count), box("row", self.all_copies, self.comment, None)
        rows[0].setAlignment(self.count, Qt.AlignmentFlag.AlignTop)
        rows[0].setStretch(0, 1)
        rows[0].setSpacing(8)
        rows[1].setStretch(1, 1)
        layout = box("row", box("column", rows[0], self.advice, rows[1], self.hints, None))
        layout.addStrut(round(_HEADING_LINES * self.fontMetrics().lineSpacing()))
        return layout

    def _switches(self) -> Any:
        self.mesh = QtWidgets.QCheckBox("Mesh", toolTip="Draw the map around the residue that you go to")
        self.mesh.clicked.connect(lambda on: self._run("mesh", on=on))
        self.live = QtWidgets.QCheckBox("Live", toolTip="Score again as atoms move, and follow what you drag")
        self.live.clicked.connect(lambda on: self._run("live", on=on))
        self.level = LevelBox(
            lambda level: self._attempt(lambda: self._inspector.set_contour(level)),
            lambda level: self._run("mesh", level=level, on=self.mesh.isChecked()),
        )
        layout = box("row", self.live, self.mesh, self.level, None)
        layout.setSpacing(2)
        return layout

    def _files(self) -> Any:
        self.source = Line()
        self.save = button(
            "Save…", "Save the model: its own file, with only what changed", lambda: self._attempt(self._save)
        )
        layout = box("row", self.source, self.save)
        layout.insertSpacing(0, 4)
        layout.setStretch(1, 1)
        return layout

    def sizeHint(self) -> "QtCore.QSize":
        return QtCore.QSize(400, 820)

    def detach(self) -> None:
        """Leave no listener, timer, filter or ghost behind. Live scoring ends with the panel."""
        if self._changed not in self._inspector.listeners:
            return
        self._keep_comment()
        self._inspector.listeners.remove(self._changed)
        self._pause.stop()
        self._suggesting.stop()
        self._follower.stop()
        self._keys.stop()
        self.level.stop()
        self._inspector.filter = RowFilter()
        self._inspector.has_panel = self._inspector.is_stale = False
        self._inspector.preview(None)
        self._inspector.changed()
        if self._inspector.workspace.live:
            self._inspector.workspace.set_live(False)

    def showEvent(self, event: Any) -> None:
        self._suggesting.start()

    def keyPressEvent(self, event: Any) -> None:
        event.setAccepted(stays_in_panel(event))

    def changeEvent(self, event: Any) -> None:
        if event.type() == QtCore.QEvent.Type.PaletteChange and self.isVisible():
            self.residues.repaint_all()
            self.suggestions.clear(same_residue=True)
            self._pause.start()

    def _changed(self) -> None:
        place, shown = self._inspector.current, self._shown
        self._shown = place
        if place is not None and place == shown:
            if not self._pause.isActive():
                self._describe()
                self._list()
                self._suggesting.start()
        elif place and shown and place.row == shown.row and place.result.has_rows_of(shown.result):
            self._follow(place, shown)
        else:
            self.comment.show_comment(None, "")  # it must never reach another residue
            self._to_comment = False
            self.suggestions.clear(same_residue=False)
            self._attempt(lambda: self._catch_up(same_residue=False))
        self._show_state()

    def _follow(self, place: Place, earlier: Place) -> None:
        """Keep to the residue in a new result: after a move, or with another map or other marks."""
        reword = not self._pause.isActive() or time.monotonic() > self._reworded_at + _BETWEEN_REWORDINGS
        self._suggesting.stop()
        self._pause.start()
        self.suggestions.clear(same_residue=True)
        # Its C=O can turn with no change in its own angles.
        now, before = (each.result.chances.peptide[each.row] for each in (place, earlier))
        if place.differs_from(earlier) or abs(now - before) > 1e-3:
            self.plots.follow(place, reword)
        if reword:
            self._describe()

    def _catch_up(self, same_residue: bool = True) -> None:
        self._pause.stop()
        self._describe()
        self._list()
        if self._shown:
            self.residues.model.reword(self._shown.row)
        self.plots.show_place(self._shown, same_residue)
        self._suggesting.start()

    def _list(self) -> None:
        self.residues.show_result(self._tracked(), self._shown.row if self._shown else None, self._inspector.filter)

    def _suggest(self) -> None:
        if self._shown and self.isVisible() and not self._pause.isActive():
            self.suggestions.show_place(self._shown)

    def _take_answer(self) -> None:
        """A list of repairs has the last word: in the heading, the scores, the plots and the table."""
        if self._shown and self._shown.result.parts_answered(self._shown.row) != self._answers:
            self._describe()
            self.residues.model.reword(self._shown.row)
            self.plots.follow(self._shown, retitle=True)
        self._show_state()

    def _describe(self) -> None:
        if self._shown is None:
            self.heading.show_text(escape(self._hint))
            self.explanation.clear()
            self.all_copies.hide()
            return
        (_, result, row), theme, entry = self._shown, Theme.of(self), self._inspector.change_in_hand
        record, self._answers = result.answered(row), result.parts_answered(row)
        self.heading.show_text(heading_html(result, row, record, theme))
        self.heading.setToolTip(record["sentence"] and f"<p>{escape(printable(with_symbols(record['sentence'])))}</p>")
        self.explanation.show_row(self._shown, record, entry.change.why if entry else "", theme)
        count = len(result.copies(row))
        self.all_copies.setText(f"All {1 + count:,} copies")
        self.all_copies.setVisible(bool(count))
        self._reworded_at = time.monotonic()

    def _show_state(self) -> None:
        """The buttons, the line of advice and the footer."""
        inspector, tracked = self._inspector, self._tracked()
        self.count.setText(inspector.position and colored(inspector.position, Theme.of(self).faint))
        self.all_copies.setChecked(inspector.all_copies)
        self.live.setChecked(inspector.workspace.live)
        self.mesh.setChecked(inspector.workspace.context.maps.mesh)
        in_use = tracked.result.map if tracked else None
        self.mesh.setVisible(in_use is not None)
        self.level.show_contour(inspector.contour if in_use else None)
        where = f" in {PurePath(in_use.name).name}" if in_use else ", no map"
        self.source.show_text(printable(f"{tracked.result.source}{where}") if tracked else "")
        reverting = bool(inspector.change_in_hand and not inspector.previewed)
        # After a move, the list's numbers may stand for other repairs than those that are shown.
        self.apply.setEnabled(self.suggestions.picked is not None and not inspector.is_stale)
        (self.apply if reverting else self.revert).hide()
        (self.revert if reverting else self.apply).show()
        self.save.setEnabled(tracked is not None)
        steps = inspector.history.applied
        self.undo.setEnabled(bool(steps))
        last = escape(printable(str(steps[-1]))) if steps else "the last repair"
        self._keys.set_tip(self.undo, f"Take back {last}")
        self._show_mark()
        self._show_advice()
        self._show_hints()

    def _show_mark(self) -> None:
        place = self._shown
        mark = place.result.review.marks[place.row] if place and place.result.review.marked[place.row] else None
        tips = {
            self.mark: "Looked at, and real: Next will pass it by",
            self.later: "Wrong, to be fixed elsewhere: Next will pass it by, but every report keeps it",
        }
        for each, tip in tips.items():
            each.setEnabled(place is not None)
            each.setChecked(mark is not None and mark.later == (each is self.later))
            self._keys.set_tip(each, "Take the mark off" if each.isChecked() else tip)
        prompt = "To fix later. What is wrong?" if self.later.isChecked() else "Looked at, and real. Add a comment?"
        self.comment.show_comment(mark.comment if mark else None, prompt)
        if mark and self._to_comment:
            self._to_comment = False
            self.comment.enter()

    def _show_advice(self) -> None:
        inspector, place, theme = self._inspector, self._shown, Theme.of(self)
        if inspector.refusal:
            self._advise(printable(_capitalised(inspector.refusal)), theme.warning)
            return
        picked, text = self.suggestions.picked, self.suggestions.advice
        if inspector.entry:
            evidence = inspector.entry.evidence(bool(inspector.change_in_hand))
            # Where nothing is offered, the list would only repeat why it was declined.
            text = f"{evidence}. {text}" if picked else evidence
        elif inspector.notice and not picked and self.suggestions.is_likeliest_as_built:
            text = ""  # after what was done, "Nothing is offered" would read as a failure
        if inspector.is_stale or (self.mark.isChecked() and not (picked or inspector.change_in_hand)):
            text = ""
        lapsed = "Mark lapsed. " * bool(place and place.row in place.result.review.lapsed)
        notice = printable(f"{_capitalised(inspector.notice)}. ") * bool(inspector.notice)
        color = theme.mistake if picked and picked.suggestion.harm else theme.good if picked or notice else theme.ink
        self._advise(notice + lapsed + printable(with_symbols(text)).replace(" -> ", " → "), color)

    def _advise(self, text: str, color: str) -> None:
        if (style := f"QLabel {{ color: {color} }}") != self.advice.styleSheet():
            self.advice.setStyleSheet(style)
        self.advice.show_text(text)

    def _hints(self) -> list[Hint]:
        inspector, tracked = self._inspector, self._tracked()
        if inspector.is_stale:
            return [Hint("Atoms have moved since they were scored.", "Score again", inspector.workspace.refresh)]
        no_map = inspector.workspace.context.maps.why_no_map(tracked.molecule) if tracked else ""
        hints = *inspector.hints.values(), Hint(no_map)
        return [hint for hint in hints if hint.text and hint.text not in self._closed_hints]

    def _show_hints(self) -> None:
        theme, lines = Theme.of(self), []
        for place, hint in enumerate(self._hints()):
            links = {"follow": escape(hint.link), "close": "✕" * (not self._inspector.is_stale)}
            lines.append(
                colored(escape(printable(_capitalised(hint.text))), theme.warning)
                + "".join(
                    f" &nbsp;<a href='{what} {place}' style='color: {theme.ink}'><nobr>{text}</nobr></a>"
                    for what, text in links.items()
                    if text
                )
            )
        self.hints.show_text("<br>".join(lines))

    def _follow_hint(self, link: str) -> None:
        what, place = link.split()
        for hint in self._hints()[int(place) :][:1]:
            if what == "follow" and hint.follow:
                hint.follow()
            else:
                self._closed_hints.add(hint.text)
        self._inspector.look_for_moves()
        self._show_state()

    def _tracked(self) -> Tracked | None:
        """The structure in the table: the inspected one, else the first."""
        return self._shown.tracked if self._shown else next(iter(self._inspector.workspace.tracked), None)

    def _set_filter(self, name: str, chain: str | None, b_factor: tuple[float, float]) -> None:
        self._inspector.filter = replace(self._inspector.filter, name=name, chain=chain, b_factor=b_factor)
        self._list()
        self._show_state()

    def _pick(self, row: int) -> None:
        listed, tracked = self.residues.model.result, self._tracked()
        self._keep_comment()
        self._inspector.workspace.refresh()
        found = tracked.row_of(listed, row) if listed and tracked else None
        if found is not None and tracked in self._inspector.workspace.tracked:
            self._inspector.go(tracked, found, focus=True)

    def _revert(self) -> None:
        if entry := self._inspector.change_in_hand:
            self._run("undo", change=entry.number)

    def _save(self) -> None:
        if options := ask_where_to_save(self, self._inspector):
            self._run("save", **options)

    def _toggle_mark(self, pressed: Any) -> None:
        remove = not pressed.isChecked()
        pressed.setChecked(remove)  # it changes once the command has done so
        self._keep_comment()
        self._to_comment = not remove
        if remove:
            self._mark(False, remove=True)
        else:
            self._mark(pressed is self.later)

    def _mark(self, later: bool, **options: bool | str) -> None:
        options |= ({"later": True} if later else {}) | ({} if self._inspector.all_copies else {"copies": False})
        self._run("mark", **options)

    def _keep_comment(self) -> None:
        if self.comment.isModified():
            self.comment.setModified(False)
            self._mark(self.later.isChecked(), comment=self.comment.text())

    def _run(self, command: str, **options: float | str) -> None:
        self._keep_comment()  # a button does not take the focus, so the editing has not finished
        self._inspector.viewer.pass_over_selection()  # a button means the residue that the panel shows
        self._inspector.viewer.run(command, **options)

    def _attempt(self, action: Callable[[], object]) -> None:
        """No command stands between these actions and Qt to report a mistake, so the panel does."""
        try:
            action()
        except PhisicalError as error:
            self._inspector.viewer.say(str(error))
            self._inspector.refusal = str(error)
            self._show_state()


def _capitalised(text: str) -> str:
    """But for a name at its start, such as "round1.pdb"."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].rstrip(":,").isalpha() else text
