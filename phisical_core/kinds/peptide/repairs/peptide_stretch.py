"""The atoms that take part when a peptide is rebuilt: which may move, how freely, and how they are bonded."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ....chemistry import RESTYPES
from ....repair import refuse
from ....structure import HYDROGEN, SULFUR, Conformation, Topology
from .peptide_geometry import Names, standard_bonds
from .peptide_hydrogens import Hydrogens, attach

_BACKBONE = ("N", "CA", "C", "O", "CB")
_BONDED_UNDER, _SULFUR_EXTRA = 1.8, 0.35  # Å
# How far an atom may stray for the same cost, in Å. Sulfur is held tightly, for it may be in a disulfide.
_PEPTIDE_SLACK, _NEAR_SLACK, _FAR_SLACK, _SULFUR_SLACK = 1.0, 0.4, 0.3, 0.05


@dataclass(frozen=True, eq=False)
class Stretch:
    """The heavy atoms of a few residues in a row, with all their conformers. Indices count within `atoms`."""

    atoms: NDArray  # indices into the structure
    xyz: NDArray
    slack: NDArray  # Å; 0 for an atom that stays
    bonded: NDArray  # (atoms, atoms)
    together: NDArray  # (atoms, atoms): they can belong to one conformer
    residues: list[Names]
    rebuilt: Names  # the one of `residues` that follows the peptide
    on_nitrogen: list[int]  # a proline's CD, or an N-methyl
    hydrogens: Hydrogens

    def sticks(self, xyz: NDArray) -> NDArray:
        """The bonds (n, 2, 3) that a preview shows: those of the peptide's own atoms, its CAs and a proline's ring."""
        shown = np.zeros(len(xyz), bool)
        shown[[self.rebuilt[name] for name in ("-CA", "-C", "N", "CA", "CG") if name in self.rebuilt]] = True
        own = self.together[self.rebuilt["-O"]]
        return xyz[np.argwhere(np.triu(self.bonded & (shown | shown[:, None]) & own & own[:, None]))].astype(np.float32)


def stretch_around(conformation: Conformation, row: int, wide: bool) -> Stretch:
    """Two residues give way, with the peptides on either side; or four, if `wide`. One more at each end holds them."""
    topology, reach = conformation.topology, 1 + wide
    before, after = _walk(topology.previous, row, reach + 1), _walk(topology.following, row, reach)
    loose = np.isin(topology.residue, topology.residue[[*before[:reach], row, *after[: reach - 1]]])
    rows = np.flatnonzero(np.isin(topology.residue, topology.residue[[*before, row, *after]]))
    member, residue, _ = topology.members
    mine = np.isin(residue, topology.residue[rows])
    member, residue = member[mine], residue[mine]
    real = np.isfinite(conformation.xyz[member]).all(axis=1)
    heavy = real & (topology.element[member] != HYDROGEN)
    atoms, xyz = member[heavy], conformation.xyz[member[heavy]].astype(float)

    place = {atom: index for index, atom in enumerate(atoms.tolist())}
    by_row = {each: _names(topology, each, place) for each in rows.tolist()}
    residues, rebuilt = list(by_row.values()), by_row[row]
    altloc = topology.atoms.altloc[atoms]
    together = (altloc == altloc[:, None]) | (altloc == "") | (altloc == "")[:, None]
    bonded = _bonds(xyz, topology.element[atoms], residue[heavy], residues) & together
    on_nitrogen = [
        atom
        for atom in np.flatnonzero(bonded[rebuilt["N"]] & (residue[heavy] == topology.residue[row])).tolist()
        if not any(atom == names.get("CA") for names in residues)
    ]

    slack = np.where(np.isin(residue[heavy], topology.residue[loose]), _NEAR_SLACK, 0.0)
    for each, names in by_row.items():
        if loose[each] != loose[topology.previous[each]] and topology.previous[each] in by_row:
            slack[[names[name] for name in ("-C", "-O", "N") if name in names]] = _FAR_SLACK
    slack[(slack > 0) & (topology.element[atoms] >= SULFUR)] = _SULFUR_SLACK
    peptide = [rebuilt[name] for name in ("-C", "-O", "N")]
    slack[[*peptide, *on_nitrogen]] = _PEPTIDE_SLACK
    if labels := set(altloc[peptide].tolist()) - {""}:
        # One conformer's own peptide: whatever another conformer uses must stay.
        slack[~np.isin(altloc, list(labels))] = 0
        if not slack[peptide].all():
            refuse(topology, row, "its peptide shares atoms with another conformer")
    light = real & ~heavy
    hydrogens = attach(conformation, member[light], residue[light], atoms, residue[heavy], bonded, slack > 0)
    return Stretch(atoms, xyz, slack, bonded, together, residues, rebuilt, on_nitrogen, hydrogens)


def _walk(step: NDArray, row: int, count: int) -> list[int]:
    rows = [row]
    while len(rows) <= count and step[rows[-1]] >= 0:
        rows.append(int(step[rows[-1]]))
    return rows[1:]


def _names(topology: Topology, row: int, place: dict[int, int]) -> Names:
    """The backbone atoms of a row and of the one before, a proline's ring, and the hand."""
    found = dict(zip(_BACKBONE, topology.heavy[row].tolist(), strict=False))
    if topology.restype[row] == RESTYPES["PRO"]:
        own = topology.atoms_of(row)
        ring = {name.decode(): atom for name, atom in zip(topology.atoms.name[own], own.tolist(), strict=True)}
        found |= {name: ring[name] for name in ("CG", "CD") if name in ring}
    if (before := topology.previous[row]) >= 0:
        found |= zip(("-CA", "-C", "-O"), topology.heavy[before, 1:4].tolist(), strict=True)
    return {name: place[atom] for name, atom in found.items() if atom in place} | {"hand": int(topology.chirality[row])}


def _bonds(xyz: NDArray, element: NDArray, residue: NDArray, residues: list[Names]) -> NDArray:
    """Known bonds along the backbone, and the others within each residue by distance."""
    large = element >= SULFUR - 1
    limit = _BONDED_UNDER + _SULFUR_EXTRA * (large | large[:, None])
    bonded = (np.linalg.norm(xyz[:, None] - xyz, axis=2) < limit) & (residue == residue[:, None])
    known = np.zeros(len(xyz), bool)
    known[[index for names in residues for name, index in names.items() if name != "hand"]] = True
    bonded &= ~(known & known[:, None])
    oxygens = [names["O"] for names in residues if "O" in names]
    bonded[oxygens] = bonded[:, oxygens] = False
    bonded[tuple(np.transpose(standard_bonds(residues)))] = True
    np.fill_diagonal(bonded, False)
    return bonded | bonded.T
