"""The shared panel, following the selected residue."""

import contextlib
from typing import Any

import Qt.QtWidgets  # noqa: F401  (so that matplotlib picks ChimeraX's Qt)
from chimerax.atomic import selected_atoms
from chimerax.core.selection import SELECTION_CHANGED

from phisical_core.errors import PhisicalError
from phisical_core.panel import Panel


class SelectionPanel(Panel):
    def __init__(self, viewer: Any) -> None:
        self._viewer = viewer
        super().__init__(self._viewer.inspector, "Ctrl-click a residue, or press Next.")
        self._handler = viewer.session.triggers.add_handler(SELECTION_CHANGED, self._on_selection)
        self._on_selection()

    def detach(self) -> None:
        self._handler.remove()
        super().detach()

    def _on_selection(self, *_: Any) -> None:
        atoms = selected_atoms(self._viewer.session)
        if len(atoms.unique_residues) == 1:
            with contextlib.suppress(PhisicalError):  # a ligand or a water
                self._viewer.inspector.inspect(self._viewer.targets(atoms))
