"""A result as what a viewer draws: a colour for each atom, markers, and three selections."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..palette import MARKER_RADII, shades
from ..result import Result
from ..verdicts import ALLOWED, OUTLIER

SELECTIONS = ("phisical_outlier", "phisical_allowed", "phisical_borderline")


@dataclass(frozen=True, eq=False)
class Markup:
    """Covers the reported residues of a result. A conformer's own atoms follow its row, and shared atoms the worst."""

    result: Result
    mode: str

    @cached_property
    def _members(self) -> tuple[NDArray, NDArray]:
        result = self.result
        atom, residue, own_row = result.topology.members
        row = np.where(own_row < 0, result.worst_rows[residue], own_row)
        if len(result.rows) == len(result.topology):
            return atom, row
        covered = np.zeros(len(result.topology), bool)
        covered[result.rows] = True
        return atom[covered[row]], row[covered[row]]

    @property
    def atoms(self) -> NDArray:
        return self._members[0]

    @cached_property
    def row_shades(self) -> NDArray:
        """For each row of the topology, an index into `palette.SHADES`."""
        return shades(self.result.verdicts.bits, self.mode)

    @cached_property
    def shades(self) -> NDArray:
        """The same for each of `atoms`."""
        return self.row_shades[self._members[1]]

    @cached_property
    def selections(self) -> dict[str, NDArray]:
        """The atoms in each of `SELECTIONS`."""
        verdicts = self.result.verdicts
        masks = verdicts.category == OUTLIER, verdicts.category == ALLOWED, verdicts.borderline > 0
        return {name: self.atoms[mask[self._members[1]]] for name, mask in zip(SELECTIONS, masks, strict=True)}

    @cached_property
    def markers(self) -> NDArray:
        """A ball on the CA of each borderline conformer, shape (n, 4) as x, y, z and radius."""
        result = self.result
        rows = result.rows[result.verdicts.borderline[result.rows] > 0]
        return np.column_stack(
            [result.xyz[result.topology.anchors(rows)], MARKER_RADII[result.verdicts.borderline[rows]]]
        )

    def rescored(self, previous: "Markup | None") -> NDArray:
        """The worst row of each residue with a score that differs from that in an earlier markup of the same atoms."""
        result, rows = self.result, self.result.residue_rows
        if previous is None:
            return rows
        now, before = (each.verdicts.scores.view(np.int64) for each in (result, previous.result))
        residue = result.topology.residue
        return rows[np.isin(residue[rows], residue[(now != before).any(axis=(0, 1))])]

    def repainted(self, previous: "Markup | None") -> NDArray | slice:
        """The places in `atoms` whose colour differs from that in an earlier markup of the same atoms."""
        return slice(None) if previous is None else np.flatnonzero(self.shades != previous.shades)
