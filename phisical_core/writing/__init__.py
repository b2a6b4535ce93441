"""Saving a model: its source file, with only what changed. NumPy alone does it, unless the format changes."""

from .saving import Saved, Sighting, resemblance, save_edited, save_moved

__all__ = ["Saved", "Sighting", "resemblance", "save_edited", "save_moved"]
