"""A chain that goes on through the side chain of Asp, Asn, Glu or Gln, as in glutathione, lassos and cell walls."""

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS, CHI_PATHS
from .neighbours import close_pairs
from .slotting import AMIDE_UNDER
from .templates import C_BEFORE, CB, N
from .topology import Topology

# By residue type, and last for none: the slot of the side chain's carbonyl carbon, or 0. Its two end atoms come next.
_CARBONYL = np.array(
    [CB + len(CHI_PATHS[name]) - 1 if name in ("ASN", "ASP", "GLN", "GLU") else 0 for name in AMINO_ACIDS] + [0]
)


def isopeptides(topology: Topology, xyz: NDArray) -> NDArray:
    """The rows whose free N stands in place of a missing end atom of such a side chain."""
    slots, donor = topology.slots, np.flatnonzero(_CARBONYL[topology.restype])
    carbon, one, other = slots[donor, _CARBONYL[topology.restype[donor]] + np.arange(3)[:, None]]
    is_open = (carbon >= 0) & ((one < 0) != (other < 0))
    if not is_open.any():
        return donor[:0]
    donor, free = donor[is_open], np.flatnonzero((slots[:, C_BEFORE] < 0) & (slots[:, N] >= 0))
    model = topology.model
    i, j, _ = close_pairs(xyz[slots[free, N]], xyz[carbon[is_open]], AMIDE_UNDER, model[free], model[donor])
    return free[i[topology.residue[free[i]] != topology.residue[donor[j]]]]
