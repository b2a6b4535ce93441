"""The inspector panel: a plain Qt widget, in whichever binding (PyQt5, PyQt6, PySide) the viewer has loaded."""

from .. import plots  # noqa: F401  (says how to get matplotlib where it is missing)
from .qt import box
from .widget import Panel

__all__ = ["Panel", "box"]
