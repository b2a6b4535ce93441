"""Better conformations for a side chain or a peptide. Nothing here moves an atom."""

from .suggest import side_chain_repairs
from .suggestion import CAUTION, PARTS, PEPTIDE, SIDECHAIN, Repairs, Suggestion

__all__ = ["CAUTION", "PARTS", "PEPTIDE", "SIDECHAIN", "Repairs", "Suggestion", "side_chain_repairs"]
