"""Better conformations for a peptide. Nothing here moves an atom."""

from .peptide import peptide_repairs

__all__ = ["peptide_repairs"]
