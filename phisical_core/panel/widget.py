"""The panel as a whole."""

import time
from collections.abc import Callable
from html import escape
from pathlib import PurePath
from typing import Any

import numpy as np

from ..errors import PhisicalError
from ..viewer import DragFollower, Inspector, Place, RowFilter, Tracked
from ..wording import printable, with_symbols
from .arrangement import PANES, Arrangement
from .heading import Explanation, heading_html
from .plot_pane import PlotPane
from .qt import Line, QtCore, QtGui, QtWidgets, Theme, box, button, lines, paragraph
from .residue_table import ResidueTable
from .save_dialog import ask_where_to_save
from .suggestion_list import SuggestionList

# During a drag only the dots and the words follow. The contours and lists catch up after this pause, in ms.
_PAUSE = 150
_BETWEEN_REWORDINGS = 0.25  # s: nobody reads faster
_ADVICE_LINES = 2  # are kept free, so that the plots seldom move; it takes more where it needs them


class Panel(QtWidgets.QWidget):
    """Shows the inspector's residue. Its buttons run the viewer's commands. Call `detach` when it closes."""

    def __init__(self, inspector: Inspector, hint: str) -> None:
        super().__init__()
        self._inspector, self._hint = inspector, hint
        self._shown: Place | None = None
        self._reworded_at = 0.0
        self._answers: list[str] = []  # the parts whose lists of repairs the words take into account
        self.explanation, self.plots = Explanation(), PlotPane(self._attempt)
        self.why, self.heading = self.explanation.sentence, lines(2.3)
        self.residues = ResidueTable(lambda row: self._attempt(lambda: self._pick(row)), self._set_filter)
        self.suggestions = SuggestionList(inspector, self._run, self._take_answer)
        self.parts = Arrangement(
            dict(zip(PANES, (self.explanation, self.plots, self.suggestions, self.residues), strict=True))
        )
        layout = box(
            "column",
            self._buttons(),
            self.heading,
            self._copies_row(),
            self._advice_row(),
            self.parts,
            self._footer(),
            margin=4,
        )
        layout.setStretchFactor(self.parts, 1)
        self.setLayout(layout)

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
        self.next = button("Next ▶", "Go to the next problem: named mistakes first", lambda: self._run("next"))
        self.apply = button("Apply", "Move the atoms to the ghost", self.suggestions.apply)
        self.revert = button("Revert", "Take back this one change: the brown ghost is what it was", self._revert)
        self.revert.hide()
        self.mend = button("Mend", "Make every clear repair, and list them to review", lambda: self._run("mend"))
        self.undo = button("Undo", "", lambda: self._run("undo"))
        self.mark = button("✓ Real", "", self._toggle_mark)
        self.mark.setCheckable(True)
        layout = box("row", self.previous, self.next, self.apply, self.revert, self.undo, self.mend, None, self.mark)
        layout.insertSpacing(2, 4)
        return layout

    def _copies_row(self) -> Any:
        self.all_copies = QtWidgets.QCheckBox(visible=False)
        self.all_copies.setToolTip("<p>Apply and Mark go to every copy that is built alike. Untick it for this one</p>")
        self.all_copies.clicked.connect(self._inspector.choose_copies)
        self.copies = paragraph()
        self.copies.hide()
        row = box("row", self.all_copies, self.copies)
        row.setStretch(1, 1)
        return row

    def _advice_row(self) -> Any:
        self.advice = paragraph()
        self.comment = QtWidgets.QLineEdit(placeholderText="Looked at, and real. Add a comment?", visible=False)
        self.comment.editingFinished.connect(self._keep_comment)
        row = box("row", self.advice, self.comment)
        row.addStrut(_ADVICE_LINES * self.fontMetrics().lineSpacing() + 2)
        return row

    def _footer(self) -> Any:
        self.source = Line()
        self.mesh = QtWidgets.QCheckBox("Mesh", toolTip="Draw the map around the residue that you go to")
        self.mesh.clicked.connect(lambda on: self._run("mesh", on=on))
        self.live = QtWidgets.QCheckBox("Live", toolTip="Score again as atoms move, and follow what you drag")
        self.live.clicked.connect(lambda on: self._run("live", on=on))
        self.save = button(
            "Save…", "Save the model: its own file, with only what changed", lambda: self._attempt(self._save)
        )
        layout = box("row", self.source, self.mesh, self.live, self.save)
        layout.setStretch(0, 1)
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
        self._inspector.filter = RowFilter()
        self._inspector.has_panel = False
        self._inspector.preview(None)
        self._inspector.changed()
        if self._inspector.workspace.live:
            self._inspector.workspace.set_live(False)

    def showEvent(self, event: Any) -> None:
        self._suggesting.start()

    def resizeEvent(self, event: Any) -> None:
        roomy = self.width() >= 56 * self.fontMetrics().horizontalAdvance("0")
        self.previous.setText("◀ Previous" if roomy else "◀")
        self.mark.setText("✓ Looked at, and real" if roomy else "✓ Real")
        self._describe()
        self._fit_advice()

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
            self.comment.setModified(False)  # it must never reach another residue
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
        self.residues.model.reword()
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
            self.residues.model.reword()
            self.plots.follow(self._shown, retitle=True)
        self._show_state()

    def _describe(self) -> None:
        self._show_copies()
        if self._shown is None:
            self.heading.setText(escape(self._hint))
            self.explanation.clear()
            return
        (tracked, result, row), theme = self._shown, Theme.of(self)
        record, self._answers = result.answered(row), result.parts_answered(row)
        self.heading.setText(heading_html(result, row, record, theme))
        share = np.nan if tracked.shares is None else tracked.shares[row]
        self.explanation.show_row(result, row, record, share, theme)
        if entry := self._inspector.change_in_hand:
            self.why.setText(f"Before: {printable(with_symbols(entry.change.why))}.\nNow: {self.why.text()}")
        self._reworded_at = time.monotonic()

    def _show_copies(self) -> None:
        place, count, text = self._shown, 0, ""
        if place:
            count, (text,) = len(place.result.copies(place.row)), place.result.copy_sentences([place.row])
        self.all_copies.setText(f"All {1 + count:,} copies")
        self.all_copies.setVisible(bool(count))
        self.copies.setText(printable(text))
        self.copies.setVisible(bool(text))
        width = self.width() - 14 - self.all_copies.sizeHint().width() * bool(count)
        self.copies.setMinimumHeight(0)
        self.copies.setFixedHeight(max(self.copies.heightForWidth(width), 0))

    def _show_state(self) -> None:
        """The buttons, the line of advice and the footer."""
        inspector, place, tracked = self._inspector, self._shown, self._tracked()
        self.all_copies.setChecked(inspector.all_copies)
        self.live.setChecked(inspector.workspace.live)
        self.mesh.setChecked(inspector.workspace.context.maps.mesh)
        in_use = tracked.result.map if tracked else None
        self.mesh.setVisible(in_use is not None)
        where = f"in the map {PurePath(in_use.name).name}" if in_use else "with no map"
        self.source.show_text(printable(f"{tracked.result.source} {where}") if tracked else "")
        picked, entry = self.suggestions.picked, inspector.entry
        reverting = bool(inspector.change_in_hand and not inspector.previewed)
        self.apply.setEnabled(picked is not None)
        (self.apply if reverting else self.revert).hide()
        (self.revert if reverting else self.apply).show()
        self.save.setEnabled(tracked is not None)
        steps = inspector.history.applied
        self.undo.setEnabled(bool(steps))
        self.undo.setToolTip(f"<p>Take back {escape(printable(str(steps[-1]))) if steps else 'the last repair'}</p>")

        reviewed = bool(place and place.result.reviewed[place.row])
        self.mark.setEnabled(place is not None)
        self.mark.setChecked(reviewed)
        self.mark.setToolTip("Take the mark off" if reviewed else "Looked at, and real: Next will pass it by")
        commenting = reviewed and not (picked or reverting or inspector.notice)
        if not (commenting and self.comment.isModified()):
            self.comment.setText(place.result.review.marks[place.row].comment if place and reviewed else "")
        (self.advice if commenting else self.comment).hide()
        (self.comment if commenting else self.advice).show()
        text = self.suggestions.advice
        if entry:
            evidence = entry.evidence(bool(inspector.change_in_hand))
            # Where nothing is offered, the list would only repeat why it was declined.
            text = f"{evidence}. {text}" if picked else evidence
        lapsed = "Mark lapsed. " * bool(place and place.row in place.result.review.lapsed)
        notice = printable(f"{inspector.notice[:1].upper()}{inspector.notice[1:]}. ") * bool(inspector.notice)
        theme = Theme.of(self)
        color = theme.mistake if picked and picked.suggestion.harm else theme.good if picked or notice else theme.ink
        self._advise(notice + lapsed + printable(with_symbols(text)).replace(" -> ", " → "), color)

    def _advise(self, text: str, color: str) -> None:
        palette = self.advice.palette()
        palette.setColor(QtGui.QPalette.ColorRole.WindowText, QtGui.QColor(color))
        self.advice.setPalette(palette)
        self.advice.setText(text)
        self._fit_advice()

    def _fit_advice(self) -> None:
        """A reason is never cut short. A wrapped label does not get its height from a dock's layout."""
        self.advice.setMinimumHeight(0)
        self.advice.setFixedHeight(max(self.advice.heightForWidth(self.width() - 8), 0))

    def _tracked(self) -> Tracked | None:
        """The structure in the table: the inspected one, else the first."""
        return self._shown.tracked if self._shown else next(iter(self._inspector.workspace.tracked), None)

    def _set_filter(self, chosen: RowFilter) -> None:
        self._inspector.filter = chosen
        self._list()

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

    def _toggle_mark(self) -> None:
        remove = not self.mark.isChecked()
        self.mark.setChecked(remove)  # it changes once the command has done so
        options = {"remove": True} if remove else {}
        self._run("mark", **options | ({} if self._inspector.all_copies else {"copies": False}))

    def _keep_comment(self) -> None:
        if self.comment.isModified():
            self.comment.setModified(False)
            self._inspector.viewer.pass_over_selection()
            self._inspector.viewer.run("mark", comment=self.comment.text())

    def _run(self, command: str, **options: int | bool | str) -> None:
        self._keep_comment()  # a button does not take the focus, so the editing has not finished
        self._inspector.viewer.pass_over_selection()  # a button means the residue that the panel shows
        self._inspector.viewer.run(command, **options)

    def _attempt(self, action: Callable[[], object]) -> None:
        """No command stands between these actions and Qt to report a mistake, so the panel does."""
        try:
            action()
        except PhisicalError as error:
            self._inspector.viewer.say(str(error))
            self._advise(str(error), Theme.of(self).mistake)
