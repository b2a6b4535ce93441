"""From a source to angles: atoms, then residues and conformers, their links, the topology and its torsions."""

from .angles import BOND_UNDER, Torsions, measure
from .arrays import NAME, code_points, number_by_appearance, number_runs, row_keys, run_starts
from .atoms import Atoms, Label, ResidueKey, Residues, as_models, as_names, coexist
from .conformation import Conformation, conformation_of, move, moved_atoms, read_only
from .contacts import Surroundings, overlap, surroundings
from .crystal import Crystal
from .edits import Draft, Edit
from .elements import CARBON, HYDROGEN, NITROGEN, OXYGEN, SELENIUM, SULFUR, elements_of, is_donor, is_metal
from .hydrogens import TO_HYDROGEN_UNDER, USUAL_TO_HYDROGEN, parents_of, remoteness
from .layout import Layout
from .links import COVALENT, DISULFIDE, LINK_REACH, METAL, Link, are_linked, describe_link, find_links, rows_facing
from .ncs import MATRIX_COLUMNS, MATRIX_ITEMS, ncs_of_records, ncs_of_table, ncs_of_text
from .neighbours import CellList, close_pairs, grid_of, maybe_near
from .search import motions_near, neighbours_of, with_images
from .sidechain import SideChain, side_chain
from .sources import from_gemmi, gemmi_crystal, to_atoms
from .templates import BRANCH, C_BEFORE, CA, CB, N_AFTER, OXT, SIDE_CHAIN, TORSION_STARTS, Branch, C, N
from .topology import Topology, build_topology
from .vicinity import Vicinity

__all__ = [
    "BOND_UNDER",
    "BRANCH",
    "CA",
    "CARBON",
    "CB",
    "COVALENT",
    "C_BEFORE",
    "DISULFIDE",
    "HYDROGEN",
    "LINK_REACH",
    "MATRIX_COLUMNS",
    "MATRIX_ITEMS",
    "METAL",
    "NAME",
    "NITROGEN",
    "N_AFTER",
    "OXT",
    "OXYGEN",
    "SELENIUM",
    "SIDE_CHAIN",
    "SULFUR",
    "TORSION_STARTS",
    "TO_HYDROGEN_UNDER",
    "USUAL_TO_HYDROGEN",
    "Atoms",
    "Branch",
    "C",
    "CellList",
    "Conformation",
    "Crystal",
    "Draft",
    "Edit",
    "Label",
    "Layout",
    "Link",
    "N",
    "ResidueKey",
    "Residues",
    "SideChain",
    "Surroundings",
    "Topology",
    "Torsions",
    "Vicinity",
    "are_linked",
    "as_models",
    "as_names",
    "build_topology",
    "close_pairs",
    "code_points",
    "coexist",
    "conformation_of",
    "describe_link",
    "elements_of",
    "find_links",
    "from_gemmi",
    "gemmi_crystal",
    "grid_of",
    "is_donor",
    "is_metal",
    "maybe_near",
    "measure",
    "motions_near",
    "move",
    "moved_atoms",
    "ncs_of_records",
    "ncs_of_table",
    "ncs_of_text",
    "neighbours_of",
    "number_by_appearance",
    "number_runs",
    "overlap",
    "parents_of",
    "read_only",
    "remoteness",
    "row_keys",
    "rows_facing",
    "run_starts",
    "side_chain",
    "surroundings",
    "to_atoms",
    "with_images",
]
