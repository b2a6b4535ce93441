"""From a source to angles: atoms, then residues and conformers, their links, the topology and its torsions."""

from .angles import Torsions, measure, wrap
from .arrays import NAME, run_starts
from .atoms import Atoms, Residues, as_names, elements, is_hydrogen
from .conformation import Conformation, conformation_of, move
from .edits import Edit, atoms_around
from .elements import CARBON, NITROGEN, OXYGEN
from .labels import Label, ResidueKey
from .neighbours import close_pairs, distances
from .sources import from_gemmi, to_atoms
from .templates import BRANCH, C_BEFORE, CA, CB, N_AFTER, SIDE_CHAIN, C, N
from .topology import Topology, build_topology

__all__ = [
    "BRANCH",
    "CA",
    "CARBON",
    "CB",
    "C_BEFORE",
    "NAME",
    "NITROGEN",
    "N_AFTER",
    "OXYGEN",
    "SIDE_CHAIN",
    "Atoms",
    "C",
    "Conformation",
    "Edit",
    "Label",
    "N",
    "ResidueKey",
    "Residues",
    "Topology",
    "Torsions",
    "as_names",
    "atoms_around",
    "build_topology",
    "close_pairs",
    "conformation_of",
    "distances",
    "elements",
    "from_gemmi",
    "is_hydrogen",
    "measure",
    "move",
    "run_starts",
    "to_atoms",
    "wrap",
]
