"""What the repairs of all kinds share. Nothing here moves an atom."""

from .restraints import Restraints, Terms, angles, torsions
from .suggestion import Repairs, Suggestion, refuse

__all__ = ["Repairs", "Restraints", "Suggestion", "Terms", "angles", "refuse", "torsions"]
