"""The docked tool. This is all the code that needs ChimeraX's main window."""

from typing import Any

from chimerax.core.tools import ToolInstance, get_singleton
from chimerax.ui import MainToolWindow

from .panel import SelectionPanel  # isort: split

from phisical_core.panel import box


class PhisicalTool(ToolInstance):
    SESSION_SAVE = False
    help = "help:user/commands/phisical.html#inspect"

    def __init__(self, session: Any, tool_name: str, viewer: Any) -> None:
        super().__init__(session, tool_name)
        self.panel = SelectionPanel(viewer)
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


def show_tool(viewer: Any) -> PhisicalTool:
    return get_singleton(viewer.session, PhisicalTool, "PhiSiCal", display=True, viewer=viewer)
