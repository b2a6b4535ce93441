"""A chain that goes on through the side chain of Asp, Asn, Glu or Gln, as in glutathione, lassos and cell walls."""

import numpy as np
from numpy.typing import NDArray

from ..chemistry import AMINO_ACIDS, CHI_PATHS
from .conformers import Conformers, Links
from .neighbours import close_pairs
from .slotting import AMIDE_UNDER
from .templates import CB, N

# By kind, and last for `NO_KIND`: the slot of the side chain's carbonyl carbon, or 0. Its two end atoms come next.
_CARBONYL = np.array(
    [CB + len(CHI_PATHS[name]) - 1 if name in ("ASN", "ASP", "GLN", "GLU") else 0 for name in AMINO_ACIDS] + [0]
)


def open_carbonyls(conformers: Conformers, kind: NDArray) -> NDArray:
    """The side-chain carbonyls that lack just one end atom, in whose place another residue's N could stand.

    Shape (3, n): the conformer, its carbonyl carbon, and the carbon before that.
    """
    donor = np.flatnonzero(_CARBONYL[kind])
    before, carbon, one, other = conformers.slots[donor, _CARBONYL[kind[donor]] + np.arange(-1, 3)[:, None]]
    return np.stack([donor, carbon, before])[:, (carbon >= 0) & ((one < 0) != (other < 0))]


def isopeptides(conformers: Conformers, links: Links, carbonyls: NDArray, xyz: NDArray) -> NDArray:
    """Shape (3, n): each conformer whose N is bonded to one of `carbonyls`, with those two carbons."""
    donor, carbon, before = carbonyls
    if not len(donor):
        return carbonyls
    free = np.flatnonzero((links.before < 0) & (conformers.slots[:, N] >= 0))
    model, label = conformers.model, conformers.label
    i, j, _ = close_pairs(xyz[conformers.slots[free, N]], xyz[carbon], AMIDE_UNDER, model[free], model[donor])
    mine, theirs = label[free[i]], label[donor[j]]
    bonded = (conformers.site[free[i]] != conformers.site[donor[j]]) & ((mine == theirs) | (mine == 0) | (theirs == 0))
    return np.stack([free[i], carbon[j], before[j]])[:, bonded]
