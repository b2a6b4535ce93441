"""One restrained minimiser for every repair: a few residues give way, in a map if there is one."""

from .density import LocalDensity, envelope, local_density
from .hydrogens import riding_hydrogens
from .minimiser import DAMPING, Energy, Minimiser
from .region import Region, conformers_of, heavy_atoms_in, meeting, region_of, row_of_atoms
from .restraints import Restraints, contact_distances, restraints_of

__all__ = [
    "DAMPING",
    "Energy",
    "LocalDensity",
    "Minimiser",
    "Region",
    "Restraints",
    "conformers_of",
    "contact_distances",
    "envelope",
    "heavy_atoms_in",
    "local_density",
    "meeting",
    "region_of",
    "restraints_of",
    "riding_hydrogens",
    "row_of_atoms",
]
