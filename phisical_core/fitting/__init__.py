"""Inferring the mixtures by minimum message length. Scoring never imports this package."""

from .structures import read_structures
from .table import TrainingSet, read_table
from .training import Settings, train

__all__ = ["Settings", "TrainingSet", "read_structures", "read_table", "train"]
