"""Better conformations for a side chain or a peptide. Nothing here moves an atom."""

from .peptide import peptide_repairs
from .peptide_builder import peptide_builder
from .suggest import side_chain_repairs
from .suggestion import Repairs, Suggestion

__all__ = [
    "Repairs",
    "Suggestion",
    "peptide_builder",
    "peptide_repairs",
    "side_chain_repairs",
]
