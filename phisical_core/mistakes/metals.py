"""Atoms that bind a metal. The networks know no metals, so what one holds in place can look wrong to them."""

import numpy as np
from numpy.typing import NDArray

from ..structure import Conformation, Topology, close_pairs, is_metal
from .remembering import remembered


@remembered
def metals(topology: Topology) -> NDArray:
    return is_metal(topology.element).nonzero()[0]


def binds_metal(conformation: Conformation, atoms: NDArray, shortest: float, longest: float) -> NDArray:
    """Which of these atoms have a metal at a distance between these two, in Å."""
    topology, xyz, bound = conformation.topology, conformation.xyz, np.zeros(len(atoms), bool)
    if len(atoms) and len(ions := metals(topology)):
        group = topology.atom_contact_group
        ligand, _, apart = close_pairs(xyz[atoms], xyz[ions], longest, group[atoms], group[ions])
        bound[ligand[apart >= shortest]] = True
    return bound
