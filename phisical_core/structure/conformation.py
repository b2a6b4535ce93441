"""A topology with one set of coordinates."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..chemistry import AMINO_ACIDS, CHI_PATHS
from ..errors import PhisicalError
from ..geometry import distances
from .angles import Torsions, measure
from .atoms import Atoms, as_coordinates
from .neighbours import close_pairs
from .slotting import AMIDE_UNDER
from .templates import C_BEFORE, CB, N_AFTER, OXT, SLOTS, C, N
from .topology import Topology, build_topology

# By residue type, and last for none: the slot of the side chain's carbonyl carbon, or 0. Its two end atoms come next.
_CARBONYL = np.array(
    [CB + len(CHI_PATHS[name]) - 1 if name in ("ASN", "ASP", "GLN", "GLU") else 0 for name in AMINO_ACIDS] + [0]
)


class Breaks(NamedTuple):
    """Where a residue is not bonded to the next one of its chain. Arrays run over the breaks, in the file's order."""

    before: NDArray  # the row that has no bond at its C
    after: NDArray  # the row that has none at its N
    length: NDArray  # Å between those two atoms


@dataclass(frozen=True, eq=False)
class Conformation:
    """Plain data: `xyz` is (atoms, 3) float32 in Å, and `torsions` are those of every row."""

    topology: Topology
    xyz: NDArray
    torsions: Torsions

    @cached_property
    def isopeptides(self) -> NDArray:
        """The rows whose N is bonded to a side chain. That is no break, nor a peptide that the mixtures know."""
        return _isopeptides(self.topology, self.xyz)

    @cached_property
    def breaks(self) -> Breaks:
        """Gaps in the model count too. A free amino acid, or a chain that follows a C terminus, makes none."""
        topology = self.topology
        slots, rows = topology.slots, topology.first_rows
        rows = rows[np.argsort(topology.molecule[rows], kind="stable")]
        open_before, open_after = slots[:, C_BEFORE] < 0, slots[:, N_AFTER] < 0
        open_before[self.isopeptides] = False
        before, after = rows[:-1], rows[1:]
        number = topology.given.residues.number[topology.entry]
        ahead = number[after] - number[before]
        in_chain = (ahead == 1) | (ahead >= 0) & ~open_before[before] & ~open_after[after]
        found = open_after[before] & open_before[after] & (topology.molecule[before] == topology.molecule[after])
        found &= in_chain & (slots[before, OXT] < 0) & (slots[before, C] >= 0) & (slots[after, N] >= 0)
        before, after = before[found], after[found]
        length = distances(self.xyz[slots[before, C]], self.xyz[slots[after, N]])
        real = np.isfinite(length) & ~self.torsions.broken[before] & ~self.torsions.broken[after]
        return Breaks(before[real], after[real], length[real])


def _isopeptides(topology: Topology, xyz: NDArray) -> NDArray:
    """The rows whose free N stands in place of a missing end atom of Asp, Asn, Glu or Gln, as in glutathione."""
    slots, donor = topology.slots, np.flatnonzero(_CARBONYL[topology.restype])
    carbon, one, other = slots[donor, _CARBONYL[topology.restype[donor]] + np.arange(3)[:, None]]
    is_open = (carbon >= 0) & ((one < 0) != (other < 0))
    if not is_open.any():
        return donor[:0]
    donor, free = donor[is_open], np.flatnonzero((slots[:, C_BEFORE] < 0) & (slots[:, N] >= 0))
    model = topology.model
    i, j, _ = close_pairs(xyz[slots[free, N]], xyz[carbon[is_open]], AMIDE_UNDER, model[free], model[donor])
    return free[i[topology.residue[free[i]] != topology.residue[donor[j]]]]


def conformation_of(atoms: Atoms) -> Conformation:
    topology = build_topology(atoms)
    return Conformation(topology, read_only(atoms.xyz), measure(topology, atoms.xyz))


def read_only(array: NDArray) -> NDArray:
    """A view that refuses to be written to, for handing out what later answers depend on."""
    view = array.view()
    view.flags.writeable = False
    return view


def moved_atoms(before: NDArray, after: NDArray) -> NDArray:
    """A mask of the atoms whose coordinates differ, of two (atoms, 3) float32 arrays. Bit for bit, so NaN stays put."""
    differs = before.view(np.uint32) != after.view(np.uint32)
    if np.count_nonzero(differs) > len(before) // 8:
        return differs[:, 0] | differs[:, 1] | differs[:, 2]
    moved = np.zeros(len(before), bool)
    moved[np.flatnonzero(differs) // 3] = True  # for a few, three times as fast
    return moved


def move(conformation: Conformation, xyz: ArrayLike) -> tuple[Conformation, NDArray | None]:
    """Its atoms at new coordinates, which are copied; and a mask of the rows that have an atom which moved.

    The mask is None if all was measured anew: after most atoms have moved, or a bond has formed or broken.
    """
    topology = conformation.topology
    try:
        xyz = read_only(as_coordinates(xyz))
    except (TypeError, ValueError) as error:
        raise PhisicalError(f"the coordinates must be numbers: {error}") from None
    if xyz.shape != conformation.xyz.shape:
        raise PhisicalError(f"expected coordinates of shape {conformation.xyz.shape}, not {xyz.shape}")
    moved = moved_atoms(conformation.xyz, xyz)
    if not topology.holds_for(xyz, moved):
        return conformation_of(replace(topology.given, xyz=xyz)), None
    if np.count_nonzero(moved) > len(moved) // 2:
        return Conformation(topology, xyz, measure(topology, xyz)), None
    changed = np.zeros(len(topology), bool)
    changed[np.flatnonzero(np.append(moved, False).take(topology.slots)) // SLOTS] = True  # the last is for index -1
    rows = np.flatnonzero(changed)
    torsions = Torsions(*(column.copy() for column in conformation.torsions))
    for whole, part in zip(torsions, measure(topology, xyz, rows), strict=True):
        whole[..., rows] = part
    return Conformation(topology, xyz, torsions), changed
