"""The façade: `check`, and the `Result` that all layers above read from. None of those sees the arrays behind it."""

from .fields import FIELDS
from .result import Result, Score, check, check_atoms

__all__ = ["FIELDS", "Result", "Score", "check", "check_atoms"]
