"""All that the viewers share, written against `protocol`. An adapter reads atoms and draws; it holds no science."""

from . import shapes
from .actions import set_filter, switch_mesh, use_map
from .advice import Advice, advise, comparison, is_problem
from .dragging import DragFollower
from .filters import FILTERS, RowFilter, chain_names
from .focus import Focus
from .history import History, Repair
from .inspector import Inspector, Place, Preview
from .map_choice import AUTO, NONE
from .markup import SELECTIONS, Markup
from .protocol import Change, Mesh, Molecule, OpenMap, Target, Viewer
from .rounds import compare, manage_marks, mark
from .shapes import Shapes, joined, sticks
from .style import Style
from .tracking import Tracked
from .workspace import Workspace

__all__ = [
    "AUTO",
    "FILTERS",
    "NONE",
    "SELECTIONS",
    "Advice",
    "Change",
    "DragFollower",
    "Focus",
    "History",
    "Inspector",
    "Markup",
    "Mesh",
    "Molecule",
    "OpenMap",
    "Place",
    "Preview",
    "Repair",
    "RowFilter",
    "Shapes",
    "Style",
    "Target",
    "Tracked",
    "Viewer",
    "Workspace",
    "advise",
    "chain_names",
    "compare",
    "comparison",
    "is_problem",
    "joined",
    "manage_marks",
    "mark",
    "set_filter",
    "shapes",
    "sticks",
    "switch_mesh",
    "use_map",
]
