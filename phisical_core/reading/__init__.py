"""PDB and mmCIF files, as users really save them. Every atom line is read, or the file is refused by its number."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .columns import as_numbers
from .faults import naming_faults
from .folders import STRUCTURE_NAME, find_structures
from .pdb import ATOMIC_NUMBERS, ELEMENTS, pdb_atoms
from .pdb_labels import residue_number
from .pdb_lines import Lines
from .reader import StructureFile, is_mmcif, read_atoms

if TYPE_CHECKING:
    from .maps import read_difference_grid, read_grid

__all__ = [
    "ATOMIC_NUMBERS",
    "ELEMENTS",
    "STRUCTURE_NAME",
    "Lines",
    "StructureFile",
    "as_numbers",
    "find_structures",
    "is_mmcif",
    "naming_faults",
    "pdb_atoms",
    "read_atoms",
    "read_difference_grid",
    "read_grid",
    "residue_number",
]


def __getattr__(name: str) -> Any:
    """The readers of maps load on first use: they need gemmi, which saving from a viewer does without."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".maps", __name__), name)
