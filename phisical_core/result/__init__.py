"""The façade: `check`, and the `Result` that all layers above read from. None of those sees the arrays behind it."""

from .checking import Job, check, check_atoms, check_together
from .comparison import CHANGES, COMPARISON_FIELDS, REMOVED, Comparison, compare
from .fields import FIELDS
from .result import Result, Score
from .summary import FIGURES, figures

__all__ = [
    "CHANGES",
    "COMPARISON_FIELDS",
    "FIELDS",
    "FIGURES",
    "REMOVED",
    "Comparison",
    "Job",
    "Result",
    "Score",
    "check",
    "check_atoms",
    "check_together",
    "compare",
    "figures",
]
