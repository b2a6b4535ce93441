"""The toolbar's buttons. Each runs a command, so that the log shows how to script it."""

from typing import Any

from chimerax.atomic import selected_atoms
from chimerax.core.commands import run

from phisical_core.palette import MODES

from .viewer import viewer_of


def press_button(session: Any, name: str) -> None:
    """Colouring and clearing act on the selected structures, or on all of them."""
    chosen = "".join(f"#{structure.id_string}" for structure in selected_atoms(session).unique_structures)
    workspace = viewer_of(session).workspace
    words = {
        **{mode: ["color", chosen, f"mode {mode}"] for mode in MODES},
        "category": ["color", chosen],
        "clear": ["clear", chosen],
        "live": ["live", "off" if workspace.live else "on"],
        "mesh": ["mesh", "off" if workspace.context.maps.mesh else "on"],
    }
    run(session, " ".join(filter(None, ["phisical", *words.get(name, [name])])))
