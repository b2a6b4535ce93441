"""PDB and mmCIF files, as users really save them. Every atom line is read, or the file is refused by its number."""

from .folders import STRUCTURE_NAME, find_structures
from .maps import read_difference_grid, read_grid
from .reader import read_atoms

__all__ = ["STRUCTURE_NAME", "find_structures", "read_atoms", "read_difference_grid", "read_grid"]
