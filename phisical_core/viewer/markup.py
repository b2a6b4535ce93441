"""A result as what a viewer draws: a colour for each atom, markers, and selections."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import palette
from ..geometry import distances
from ..kinds import KINDS
from ..mistakes import Kind
from ..result import FullResult
from ..verdicts import ALLOWED, OUTLIER

SELECTIONS = ("phisical_outlier", "phisical_allowed", "phisical_borderline", "phisical_mistake")
_CLOSE_UP_REACH, _SHRUNK = 11.0, 0.2  # Å, and the share of its radius that a halo keeps there


class Shapes(NamedTuple):
    """What we add to a scene. An adapter draws these balls and sticks, and need not know what they mean.

    They are in Å, in the frame of a molecule's `Atoms.xyz`. Colours are RGBA, from 0 to 255.
    """

    balls: NDArray = np.empty((0, 4), np.float32)  # x, y, z and radius
    ball_colors: NDArray = np.empty((0, 4), np.uint8)
    ball_atoms: NDArray = np.empty(0, np.intp)  # the atom that a click on each ball should pick
    sticks: NDArray = np.empty((0, 2, 3), np.float32)
    stick_radii: NDArray = np.empty(0, np.float32)
    stick_colors: NDArray = np.empty((0, 4), np.uint8)

    @property
    def empty(self) -> bool:
        return not len(self.balls) and not len(self.sticks)

    def equals(self, other: "Shapes") -> bool:
        return all(map(np.array_equal, self, other))


def balls(centres: NDArray, radii: ArrayLike, color: str, atoms: NDArray) -> Shapes:
    """`centres` is (n, 3), and `color` is "#rrggbb" or "#rrggbbaa"."""
    table = np.column_stack([centres, np.broadcast_to(radii, len(centres))]).astype(np.float32)
    return Shapes(table, _repeated(color, len(centres)), np.asarray(atoms, np.intp))


def sticks(ends: NDArray, radius: float, color: str) -> Shapes:
    """`ends` is (n, 2, 3)."""
    radii = np.full(len(ends), radius, np.float32)
    return Shapes(sticks=ends.astype(np.float32), stick_radii=radii, stick_colors=_repeated(color, len(ends)))


def joined(*parts: Shapes) -> Shapes:
    return Shapes(*map(np.concatenate, zip(Shapes(), *parts, strict=True)))


def _repeated(color: str, count: int) -> NDArray:
    return np.tile(np.array(palette.rgba(color), np.uint8), (count, 1))


class _Selected(NamedTuple):
    rows: NDArray  # a mask
    order: NDArray  # over the rows: least for the conformer that shared atoms follow
    shared: NDArray  # a mask over the residues, for those atoms

    def equals(self, other: "_Selected") -> bool:
        return np.array_equal(self.rows, other.rows) and np.array_equal(self.shared, other.shared)


@dataclass(frozen=True, eq=False)
class Markup:
    """Covers the reported residues of a result. A conformer's own atoms follow its row, and shared atoms the worst."""

    result: FullResult
    mode: str
    shares: NDArray | None = None  # for the `ensemble` mode: each row's share of frames
    close_up: NDArray | None = None  # (n, 3), its centres: near them the markers shrink, so as not to hide the atoms
    in_hand: int | None = None  # a row whose list of repairs says where its atoms belong, and so no marker does

    @property
    def atoms(self) -> NDArray:
        return self._members[0]

    @cached_property
    def row_shades(self) -> NDArray:
        """For each row, an index into `palette.SHADES`: that of its residue's worst conformer."""
        layout, every_row = self.result.layout, np.arange(len(self._values))
        return self._own_shades[layout.least_conformers(self._order)[layout.residues(every_row)]]

    @cached_property
    def shades(self) -> NDArray:
        """For each of `atoms`, its own conformer's."""
        return self._own_shades.take(self._members[1])

    def reselected(self, previous: "Markup | None") -> dict[str, NDArray]:
        """The atoms in each of those `SELECTIONS` that differ from an earlier markup of the same atoms."""
        return {
            name: self.atoms[each.rows[self._covered(each.order)[1]]]
            for name, each in self._selected.items()
            if previous is None or not each.equals(previous._selected[name])
        }

    @cached_property
    def markers(self) -> Shapes:
        """The marker of each named mistake that Next visits, and a bead beside each borderline CA.

        A reviewed residue has none.
        """
        result, layout = self.result, self.result.layout
        rows = result.rows[~result.reviewed[result.rows]]
        borderline = rows[result.borderline[rows] > 0]
        beads = layout.xyz[layout.anchors(borderline)] + palette.MARKER_OFFSET * layout.outwards(borderline)
        radii = palette.MARKER_RADII[result.borderline[borderline]] * np.where(self._is_close(beads), 0.5, 1)
        shapes = balls(beads, radii, palette.MARKER_COLOR, layout.anchors(borderline))
        marked = [
            self._marked(kind, rows) for kind in KINDS if len(rows := result.chances.rows_of(kind, result.problem_rows))
        ]
        # The halos last, as what is seen through them has to be drawn before them.
        return joined(shapes, *(solid for solid, _ in marked), *(halos for _, halos in marked))

    def _marked(self, kind: Kind, rows: NDArray) -> tuple[Shapes, Shapes]:
        """The solid shapes of the mistakes in these rows, and their halos."""
        (halos, stalks, cures), atoms = kind.marker(self.result.chances, rows), self.result.layout.anchors(rows)
        residues = self.result.layout.residues
        drawn = ~np.isin(residues(rows), () if self.in_hand is None else residues(np.array([self.in_hand])))
        cures, owners = cures[drawn[: len(cures)]], atoms[: len(cures)][drawn[: len(cures)]]
        solid = joined(
            balls(cures[:, 1], 2.4 * palette.GHOST_RADIUS, palette.MISTAKE_COLOR, owners),
            sticks(cures, 0.6 * palette.GHOST_RADIUS, palette.MISTAKE_COLOR),
            sticks(stalks[~self._is_close(stalks[:, 1])], palette.GHOST_RADIUS, palette.MISTAKE_COLOR),
        )
        radii = palette.HALO_RADIUS * np.where(self._is_close(halos), _SHRUNK, 1)
        return solid, balls(halos, radii, palette.HALO_COLOR, atoms)

    def rescored(self, previous: "Markup | None") -> NDArray:
        """The worst row of each residue of which something differs from an earlier markup of the same atoms."""
        layout, rows = self.result.layout, self.result.residue_rows
        if previous is None:
            return rows
        changed = np.flatnonzero(self.result.changed_since(previous.result) | (self.row_shades != previous.row_shades))
        touched = np.zeros(len(self.row_shades), bool)
        touched[layout.residues(changed)] = True
        return rows[touched[layout.residues(rows)]]

    def repainted(self, previous: "Markup | None") -> NDArray | slice:
        """The places in `atoms` whose colour differs from that in an earlier markup of the same atoms."""
        if previous is None:
            return slice(None)
        mine, theirs = ((each._own_shades, each.row_shades) for each in (self, previous))
        return slice(0) if all(map(np.array_equal, mine, theirs)) else np.flatnonzero(self.shades != previous.shades)

    @cached_property
    def _own_shades(self) -> NDArray:
        return palette.shades(self._values, self.mode).astype(np.int16)

    @cached_property
    def _selected(self) -> dict[str, _Selected]:
        result = self.result
        chance = result.chances.highest
        masks = result.category == OUTLIER, result.category == ALLOWED, result.borderline > 0, result.named
        orders = result.bits, result.bits, result.bits, -chance
        return {
            name: _Selected(mask, order, mask[result.layout.least_conformers(order)])
            for name, mask, order in zip(SELECTIONS, masks, orders, strict=True)
        }

    def _is_close(self, points: NDArray) -> NDArray:
        centres = np.empty((0, 3)) if self.close_up is None else self.close_up
        return distances(points[:, None], centres).min(axis=1, initial=np.inf) < _CLOSE_UP_REACH

    @property
    def _values(self) -> NDArray:
        if self.shares is not None:
            return self.shares
        return self.result.chances.highest if self.mode == "mistakes" else self.result.bits

    @property
    def _order(self) -> NDArray:
        """Least for the worst conformer."""
        return -self._values if self.mode in ("mistakes", "ensemble") else self._values

    @cached_property
    def _members(self) -> tuple[NDArray, NDArray]:
        return self._covered(self._order)

    def _covered(self, order: NDArray) -> tuple[NDArray, NDArray]:
        """The atoms of the reported rows, and the row of each."""
        atom, row = self.result.layout.members(order)
        if len(self.result) == len(order):
            return atom, row
        covered = np.zeros(len(order), bool)
        covered[self.result.rows] = True
        return atom[covered[row]], row[covered[row]]
