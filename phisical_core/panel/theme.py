"""Colours that can be read on the viewer's own background, be it light or dark."""

from typing import Any, NamedTuple

from ..palette import CHANCE_SCALE
from .qt import QtGui


class Theme(NamedTuple):
    paper: str
    ink: str
    faint: str
    mistake: str
    good: str

    @classmethod
    def of(cls, widget: Any) -> "Theme":
        palette, role = widget.palette(), QtGui.QPalette.ColorRole
        paper, ink = (palette.color(QtGui.QPalette.ColorGroup.Active, each) for each in (role.Window, role.WindowText))
        accents = (
            ("#a5abb3", "#ff7ee1", "#4fdcb8") if ink.lightness() > 128 else ("#5f666e", CHANCE_SCALE[1], "#00705a")
        )
        return cls(paper.name(), ink.name(), *accents)


def colored(html: str, color: str) -> str:
    return f"<font color='{color}'>{html}</font>"
