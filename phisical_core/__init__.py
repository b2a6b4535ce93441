"""PhiSiCal: which residues of a protein model have an unlikely conformation, how sure that is, and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import PhisicalError
    from .maps import Map, read_map
    from .mixtures import Model, load_model, load_models, score
    from .result import Comparison, Mended, Result, check, compare, mend
    from .rounds import Marks
    from .structure import Atoms, Crystal

__version__ = "3.0.0"
__all__ = [
    "Atoms",
    "Comparison",
    "Crystal",
    "Map",
    "Marks",
    "Mended",
    "Model",
    "PhisicalError",
    "Result",
    "check",
    "compare",
    "load_model",
    "load_models",
    "mend",
    "read_map",
    "score",
]

# Imported on first use, so that a viewer starts no slower, and the command line can set BLAS up before NumPy loads.
_HOMES = {
    "Atoms": ".structure",
    "Comparison": ".result",
    "Crystal": ".structure",
    "Map": ".maps",
    "Marks": ".rounds",
    "Mended": ".result",
    "Model": ".mixtures",
    "PhisicalError": ".errors",
    "Result": ".result",
    "check": ".result",
    "compare": ".result",
    "load_model": ".mixtures",
    "load_models": ".mixtures",
    "mend": ".result",
    "read_map": ".maps",
    "score": ".mixtures",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(_HOMES[name], __name__), name)
    return value


def __dir__() -> "list[str]":  # quoted, as a PyMOL with too old a Python reads this file before it is refused
    return sorted({*globals(), *__all__})
