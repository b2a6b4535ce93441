"""Saving a model: its source file, with only what changed. NumPy alone does it, unless the format changes."""

from .edited import Sighting
from .saving import Saved, likeliest_source, save_edited, save_moved, wants_mmcif

__all__ = ["Saved", "Sighting", "likeliest_source", "save_edited", "save_moved", "wants_mmcif"]
