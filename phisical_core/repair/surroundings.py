"""What a side chain could bump into, and what it is bonded to."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..aliases import WATERS, identify
from ..chemistry import CLASH_UNDER
from ..structure import CA, C, N, distances, elements, is_hydrogen
from ..verdicts import Assessment
from .sidechain import SideChain

# An ion's ligands come this near.
_COORDINATION = 1.5
# Strain is counted from this much further out, where the atoms begin to touch.
_SOFTNESS = 0.5
_METALS = ("FE", "MG", "MN", "MO", "CO", "NI", "CU", "ZN")  # as named in haems and clusters
_REACH = 12.0  # from CA: the longest side chain, and a contact

# Cross-links between amino acids, by atom names: disulfide, isopeptide, lactam, ester, thioether.
_CROSS_LINKS = {
    frozenset(pair.split("-"))
    for pair in ("SG-SG", "SE-SE", "SG-SE", "NZ-CG", "NZ-CD", "SG-CE1", "SG-CE2", "SG-CD", "NE2-CE2", "NE2-CE1")
}


@dataclass(frozen=True, eq=False)
class Surroundings:
    """The heavy atoms near a residue, but for waters, other conformers and the residue itself."""

    xyz: NDArray
    names: NDArray
    residue_names: NDArray
    ion: NDArray
    in_mid_chain: NDArray  # belongs to an unmodified amino acid, and is not a free N or C


def surroundings(result: Assessment, row: int) -> Surroundings:
    topology, atoms = result.topology, result.topology.atoms
    centre = result.xyz[topology.slots[row, CA]]
    near = np.flatnonzero(np.abs(result.xyz[:, 0] - centre[0]) < _REACH)
    near = near[distances(result.xyz[near], centre) < _REACH]
    label, entry = result.topology.label(row), atoms.residue[near]
    residue_names = atoms.residues.name[entry].astype(str)
    names = np.char.strip(atoms.name[near].astype(str), "+-0123456789")
    # A lone ion is named after its atom, which keeps mercury from passing for hydrogen.
    ion = (names == np.char.strip(residue_names, "+-123")) & (np.bincount(entry)[entry] == 1) | np.isin(names, _METALS)

    member, residue, _ = topology.members
    keep = (atoms.residues.model[entry] == label.model) & (ion | ~is_hydrogen(atoms.name[near]))
    keep &= ~np.isin(residue_names, list(WATERS)) & ~np.isin(near, member[residue == topology.residue[row]])
    if label.altloc:
        keep &= np.isin(atoms.altloc[near], ("", label.altloc))
    near, residue_names = near[keep], residue_names[keep]

    slots, links = topology.conformers.slots, topology.links
    free_ends = np.concatenate([slots[links.before < 0, N], slots[links.after < 0, C]])
    plain = np.array([identify(name).side_chain for name in residue_names.tolist()], bool)
    return Surroundings(result.xyz[near], atoms.name[near], residue_names, ion[keep], plain & ~np.isin(near, free_ends))


def contacts(chain: SideChain, poses: NDArray, around: Surroundings) -> tuple[NDArray, NDArray]:
    """For each pose (n, atoms, 3): its number of clashes, and its strain, the sum of squared overlaps in Å²."""
    mobile = chain.heavy & (chain.depth > 1)
    polar = _is_polar(np.array(chain.names, "S8")[mobile])[:, None]
    limit = np.take(CLASH_UNDER, polar.astype(int) + _is_polar(around.names))
    limit[:, around.ion] = np.where(polar | (chain.amino_acid in ("CYS", "MET")), _COORDINATION, CLASH_UNDER[2])
    overlap = limit - distances(poses[:, mobile, None], around.xyz)
    return (overlap > 0).sum(axis=(1, 2)), (np.maximum(overlap + _SOFTNESS, 0) ** 2).sum(axis=(1, 2))


def covalent_link(chain: SideChain, around: Surroundings) -> str:
    """What the side chain is bonded to, in words, or nothing.

    A misplaced side chain comes as near to its neighbours as a bonded one, so distance is not enough: the two atoms
    must be of kinds that do bond, and no second atom may crowd them.
    """
    for index in np.flatnonzero(chain.heavy & (chain.depth > 1)):
        apart = distances(chain.xyz[index], around.xyz)
        for other in np.flatnonzero((apart < 2.5) & ~around.ion):
            mine, theirs = chain.names[index], around.names[other].decode(errors="replace")
            sulfurs = mine.startswith("S") + theirs.startswith("S")
            shortest, longest = ((1.2, 1.75), (1.55, 2.2), (1.7, 2.5))[sulfurs]
            if around.in_mid_chain[other]:
                plausible = frozenset((mine, theirs)) in _CROSS_LINKS
            else:
                plausible = bool(sulfurs) or mine.startswith(("N", "O")) != theirs.startswith(("N", "O"))
            if plausible and shortest < apart[other] < longest and np.count_nonzero(apart < 2.0) <= 1:
                kind = "a disulfide" if sulfurs == 2 else "a covalent link"
                return f"{kind} to {around.residue_names[other]} {theirs}"
    return ""


def _is_polar(names: NDArray) -> NDArray:
    return np.isin(elements(names), (b"N", b"O"))
