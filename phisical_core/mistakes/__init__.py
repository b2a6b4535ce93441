"""Whether a peptide or a side chain is built wrongly: calibrated chances, which never alter the verdicts."""

from .chances import NAMED_FROM, Chances, estimate_chances
from .network import Layers, forward, sigmoid, softmax
from .phrases import in_ten
from .store import FOLDER_VARIABLE, Weights, load_weights, read_weights, save_weights, weights_path

__all__ = [
    "FOLDER_VARIABLE",
    "NAMED_FROM",
    "Chances",
    "Layers",
    "Weights",
    "estimate_chances",
    "forward",
    "in_ten",
    "load_weights",
    "read_weights",
    "save_weights",
    "sigmoid",
    "softmax",
    "weights_path",
]
