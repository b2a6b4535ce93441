"""Where a conformation's rows are: their atoms and coordinates, for whatever draws them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..geometry import distances, squared_distances
from .conformation import Conformation
from .elements import HYDROGEN
from .templates import C_BEFORE, CB, C, N
from .vicinity import Vicinity, vicinity_of

_FIRST_BEYOND_CB = CB - N + 1  # in `Topology.heavy`


@dataclass(frozen=True, eq=False)
class Layout:
    """Atom indices are those of the source, and coordinates are in Å."""

    _conformation: Conformation

    @property
    def xyz(self) -> NDArray:
        """Of every atom, shape (atoms, 3)."""
        return self._conformation.xyz

    def elements(self, atoms: NDArray) -> NDArray:
        return self._conformation.topology.element[atoms]

    def members(self, values: NDArray) -> tuple[NDArray, NDArray]:
        """The atoms of all rows, and the row of each. A shared one goes to the conformer with the least value."""
        atom, residue, own_row = self._conformation.topology.members
        if len(least := self.least_conformers(values)) == len(values):
            return atom, residue  # each residue is one row
        return atom, np.where(own_row < 0, least[residue], own_row)

    def least_conformers(self, values: NDArray) -> NDArray:
        """For each residue, the row with the least of these values, which run over the rows."""
        return self._conformation.topology.least_conformers(values)

    def residues(self, rows: NDArray) -> NDArray:
        """A number for each row that its conformers share, rising along the rows."""
        return self._conformation.topology.residue[rows]

    def molecules(self, rows: NDArray) -> NDArray:
        """A number for each row that is equal within one copy of a model's segment's chain."""
        return self._conformation.topology.molecule[rows]

    def entries(self, rows: NDArray) -> NDArray:
        """Each row's index into `Atoms.residues`."""
        return self._conformation.topology.entry[rows]

    def atoms_of(self, row: int) -> NDArray:
        """Those of one conformer, shared ones included."""
        return self._conformation.topology.atoms_of(row)

    def conformers_in(self, atom_mask: NDArray) -> NDArray:
        """The rows that have an atom of their own in the mask, as against one that they share."""
        atom, _, own_row = self._conformation.topology.members
        return np.setdiff1d(own_row[atom_mask[atom]], -1)

    def anchors(self, rows: NDArray) -> NDArray:
        """An atom that stands for each row: its CA, if it has one."""
        return self._conformation.topology.anchors(rows)

    def bonded_rows(self, row: int) -> tuple[int, int]:
        """The rows before and after it in its chain, or -1."""
        topology = self._conformation.topology
        return int(topology.previous[row]), int(topology.following[row])

    def outwards(self, rows: NDArray) -> NDArray:
        """A unit vector from each row's CA into the space beside it, where its hydrogen is; zero if there is none."""
        total, count = self._sums(self._slots(rows, N, C, CB))
        arms = count * self.xyz.take(self.anchors(rows), axis=0) - total
        return np.nan_to_num(arms / np.maximum(distances(arms, 0 * arms), 1e-3)[:, None])

    def peptide_centres(self, rows: NDArray) -> NDArray:
        """The middle of the bond before each row, shape (rows, 3)."""
        return self._centres(rows, self._slots(rows, C_BEFORE, N))

    def side_chain_centres(self, rows: NDArray) -> NDArray:
        """The middle of each row's atoms beyond CB, shape (rows, 3)."""
        return self._centres(rows, self._conformation.topology.heavy[rows, _FIRST_BEYOND_CB:].T)

    def side_chain_roots(self, rows: NDArray) -> NDArray:
        """Each row's CB, which all its rotamers share, shape (rows, 3)."""
        return self._centres(rows, self._slots(rows, CB))

    def part_atoms(self, row: int, peptide: bool) -> NDArray:
        """The heavy atoms of the peptide before a row, from CA to CA; or else of its side chain."""
        topology = self._conformation.topology
        heavy, before = topology.heavy, topology.previous[row]
        atoms = np.append(heavy[before, 1:4] if before >= 0 else -1, heavy[row, :2]) if peptide else heavy[row, 4:]
        return atoms[atoms >= 0]

    def residues_near(self, points: NDArray, within: NDArray, row: int) -> tuple[NDArray, NDArray]:
        """The atoms of every residue of a row's model, of any kind, that comes within so many Å of any of the points.

        First those that the row can touch, and then those of the molecules that are superposed on it.
        """
        topology, table, reach = self._conformation.topology, self._conformation.topology.given, within.max()
        low, high = points.min(axis=0) - reach, points.max(axis=0) + reach
        boxed = np.flatnonzero((self.xyz[:, 0] > low[0]) & (self.xyz[:, 0] < high[0]))
        boxed = boxed[((self.xyz[boxed] > low) & (self.xyz[boxed] < high)).all(axis=1)]
        boxed = boxed[self.elements(boxed) != HYDROGEN]
        touched = np.zeros(len(table.residues.model), bool)
        touched[table.residue[boxed[(squared_distances(self.xyz[boxed], points) < within**2).any(axis=1)]]] = True
        found = np.flatnonzero((touched & (table.residues.model == topology.model[row]))[table.residue])
        own = topology.atom_contact_group[found] == topology.contact_group[row]
        return found[own], found[~own]

    def vicinity(self, atoms: NDArray, points: NDArray) -> Vicinity:
        """These heavy atoms, and the residues of symmetry mates that come near the points."""
        return vicinity_of(self._conformation.topology, self.xyz, atoms, points)

    def _slots(self, rows: NDArray, *slots: int) -> NDArray:
        return self._conformation.topology.slots.take(rows, axis=0).T[list(slots)]

    def _centres(self, rows: NDArray, atoms: NDArray) -> NDArray:
        """The mean of each row's atoms (n, rows) that are present; without any, its anchor."""
        total, count = self._sums(atoms)
        return np.where(count > 0, total / np.maximum(count, 1), self.xyz.take(self.anchors(rows), axis=0))

    def _sums(self, atoms: NDArray) -> tuple[NDArray, NDArray]:
        """Of each row's atoms (n, rows) that are present: their coordinates (rows, 3), and their number (rows, 1)."""
        points, absent = self.xyz.take(atoms, axis=0), atoms < 0
        points[absent] = 0
        return points.sum(axis=0), (~absent).sum(axis=0, dtype=np.float32)[:, None]
