"""The docked tool. This is all the code that needs ChimeraX's main window."""

from typing import Any

import Qt.QtWidgets  # noqa: F401  (so that matplotlib picks ChimeraX's Qt)
from chimerax.core.tools import ToolInstance, get_singleton
from chimerax.ui import MainToolWindow

from phisical_core.panel import Panel, box
from phisical_core.viewer import Inspector


class PhisicalTool(ToolInstance):
    SESSION_SAVE = False
    help = "help:user/commands/phisical.html#inspect"

    def __init__(self, session: Any, tool_name: str, inspector: Inspector) -> None:
        super().__init__(session, tool_name)
        self.panel = Panel(inspector, "Ctrl-click a residue, or press Next.")
        self.tool_window = MainToolWindow(self)
        self.tool_window.ui_area.setLayout(box("column", self.panel))
        # Stacked in the side dock, it would flatten the Log, and push the command line off a laptop's screen.
        self.tool_window.manage(_docked_log(session))
        self.tool_window.shown = True  # this raises its tab

    def delete(self) -> None:
        self.panel.detach()
        super().delete()


def _docked_log(session: Any) -> Any:
    """The window to share a tab bar with; None, to float."""
    windows = (tool.tool_window for tool in session.tools.list() if tool.tool_name == "Log")
    return next((window for window in windows if window.shown and not window.floating), None)


def show_tool(session: Any, inspector: Inspector) -> PhisicalTool:
    return get_singleton(session, PhisicalTool, "PhiSiCal", display=True, inspector=inspector)
