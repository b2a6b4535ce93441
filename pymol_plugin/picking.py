"""The residue that the user has clicked or selected. PyMOL tells of neither, so we compare with what we saw last."""

import time
from collections.abc import Callable
from typing import Any

from pymol import cmd

from phisical_core.viewer import Inspector, Target

from . import selections
from .threads import has_window, view_widget

_PICKED = "?pk1 or ?pk2 or ?pk3 or ?pk4"
# PyMOL acts on a click only once it cannot be half of a double click.
_CLICK_WAIT = 0.8  # s
_MOST_CONFORMERS = 4  # more CA atoms than this are not one residue's

# Atoms by their object, ID and residue type, which outlast added and removed atoms; each with a selection of itself.
_Atoms = dict[tuple[str, int, str], str]


class Picking:
    def __init__(self, inspector: Inspector, targets: Callable[[str], list[Target]]) -> None:
        self._inspector, self._targets = inspector, targets
        self._picked: _Atoms = {}  # in editing mode
        self._selected: _Atoms = {}  # the CA atoms of the active selection's residues
        if has_window():
            self._watch_clicks()

    def selected(self) -> list[Target]:
        active = [name for name in selections.active() if cmd.count_atoms(name)]
        picked = "pk1" if selections.exists("pk1") else next(iter(active), "")
        return self._targets(picked) if picked and cmd.count_atoms(f"{picked} and polymer.protein") else []

    def follow(self, clicked: bool = False) -> bool:
        """Tell the inspector of a new pick or selection, and say whether there was one."""
        if not self._inspector.follows_selection:
            return False
        picked, selected = self._picked, self._selected
        self._picked, self._selected = _atoms(_PICKED), _in_active_selection()
        if not {name for name, _, _ in picked | selected} <= set(cmd.get_names("objects")):
            # An object that has a new name has the same atoms selected.
            same = {key[1:] for key in picked | selected}
            picked, selected = (
                {k: v for k, v in now.items() if k[1:] in same} for now in (self._picked, self._selected)
            )
        new = _without(self._picked, picked) or _without(self._selected, selected)
        if clicked and not new and selections.active():  # a click on a selected residue deselects it
            new = _without(selected, self._selected)
        if new:
            with self._inspector.viewer.batch():
                self._inspector.choose(self._targets(" or ".join(new)) if len(new) <= _MOST_CONFORMERS else [])
        return bool(new)

    def pass_over(self) -> None:
        self._picked = _atoms(_PICKED)
        if selections.active():  # within a batch, our own selections may have turned it off for a moment
            self._selected = _in_active_selection()

    def _watch_clicks(self) -> None:
        """They are only watched, never taken."""
        from pymol.Qt import QtCore, QtWidgets

        from .live import FRAME

        picking = self

        class Clicks(QtCore.QTimer):
            pressed_at, give_up_at = QtCore.QPoint(), 0.0

            def eventFilter(self, watched: Any, event: Any) -> bool:
                if event.type() == QtCore.QEvent.Type.MouseButtonPress:
                    picking.follow(self.isActive())
                    self.pressed_at = event.pos()
                elif event.type() == QtCore.QEvent.Type.MouseButtonRelease:
                    slack = QtWidgets.QApplication.startDragDistance()
                    if (event.pos() - self.pressed_at).manhattanLength() <= slack:
                        self.give_up_at = time.monotonic() + _CLICK_WAIT
                        self.start()
                return False

            def timerEvent(self, event: Any) -> None:
                if time.monotonic() > self.give_up_at or picking.follow(clicked=True):
                    self.stop()

        view = view_widget()
        view.installEventFilter(Clicks(view, interval=FRAME))


def _atoms(selection: str) -> _Atoms:
    found: _Atoms = {}
    cmd.iterate(
        selection, "found[model, ID if ID > 0 else -index, resn] = '%s`%d' % (model, index)", space={"found": found}
    )
    return found


def _in_active_selection() -> _Atoms:
    active = selections.active()
    return _atoms(f"(byres ({' or '.join(active)})) and name CA") if active else {}


def _without(atoms: _Atoms, others: _Atoms) -> list[str]:
    return [selection for key, selection in atoms.items() if key not in others]
