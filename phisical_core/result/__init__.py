"""The façade: `check`, the `Result` that users get, and the `FullResult` that all layers above read from."""

from .checking import Job, check, check_atoms, check_together, full_check
from .comparison import CHANGES, COMPARISON_FIELDS, REMOVED, Comparison, compare
from .fields import FIELDS
from .full import FullResult, Score
from .mending import CHANGE_FIELDS, Change, Mended, mend
from .prediction import CONFIDENT_FROM
from .result import Result
from .summary import FIGURES, LATER_FIGURES, figures

__all__ = [
    "CHANGES",
    "CHANGE_FIELDS",
    "COMPARISON_FIELDS",
    "CONFIDENT_FROM",
    "FIELDS",
    "FIGURES",
    "LATER_FIGURES",
    "REMOVED",
    "Change",
    "Comparison",
    "FullResult",
    "Job",
    "Mended",
    "Result",
    "Score",
    "check",
    "check_atoms",
    "check_together",
    "compare",
    "figures",
    "full_check",
    "mend",
]
