"""All that the viewers share, written against `protocol`. An adapter reads atoms and draws; it holds no science."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .commands import COMMANDS, Argument, Command, ValueType

if TYPE_CHECKING:
    from .density import Contour
    from .dragging import DragFollower
    from .filters import FILTERS, RowFilter, chain_names, lowest_fit
    from .focus import Focus
    from .history import History, Move, Step
    from .inspector import Hint, Inspector, Place, Preview
    from .labels import Label
    from .map_choice import AUTO, NONE
    from .markup import SELECTIONS, Markup, Shapes, balls, joined, sticks
    from .mending import progress_dialog
    from .protocol import Change, Mesh, Molecule, OpenMap, Provenance, Target, Viewer
    from .saving import find_source
    from .style import Style
    from .tracking import Tracked
    from .workspace import Workspace

__all__ = [
    "AUTO",
    "COMMANDS",
    "FILTERS",
    "NONE",
    "SELECTIONS",
    "Argument",
    "Change",
    "Command",
    "Contour",
    "DragFollower",
    "Focus",
    "Hint",
    "History",
    "Inspector",
    "Label",
    "Markup",
    "Mesh",
    "Molecule",
    "Move",
    "OpenMap",
    "Place",
    "Preview",
    "Provenance",
    "RowFilter",
    "Shapes",
    "Step",
    "Style",
    "Target",
    "Tracked",
    "ValueType",
    "Viewer",
    "Workspace",
    "balls",
    "chain_names",
    "find_source",
    "joined",
    "lowest_fit",
    "progress_dialog",
    "sticks",
]

# All but the table of commands is imported on first use, so that PyMOL starts without NumPy.
_HOMES = (
    *("dragging", "filters", "focus", "history", "inspector", "map_choice"),
    *("markup", "protocol", "style", "tracking", "workspace", "saving", "mending", "density", "labels"),
)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    homes = (vars(import_module(f".{home}", __name__)) for home in _HOMES)
    globals()[name] = value = next(home[name] for home in homes if name in home)
    return value
