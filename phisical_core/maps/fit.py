"""How well each residue sits in a map, on one scale for every kind of map.

A fit is the density at the weaker half of a group's atoms. It is 0 in the empty space beside the main chain nearby,
and 1 at the level of that main chain. No σ enters, so a mask, an offset or a weak domain does not move it.
"""

from copy import copy
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..structure import Topology, distinct, moved_atoms
from .map import Map

NO_DENSITY_BELOW = 0.15
IN_DENSITY_FROM = 0.4

_NEIGHBOURS = 3  # residues on each side that set the local level
# That level is at least this share of the whole model's, or a stretch built into nothing would be its own standard.
_FLOOR = 0.4
# Å from CA, outwards in the plane of N, CA and C and out of that plane. Some hit atoms: the weaker half do not.
_PROBES = 2.8 * np.array([[1, 0], [0, 1], [0, -1], [-1, 0]], np.float32)
_O, _CB = 3, 4  # in `Topology.heavy`

# The height of an atom's peak, by atomic number, where carbon, nitrogen and oxygen have 1. Heavier atoms scatter
# X-rays more strongly than they do electrons, so this lies between the two.
PEAK_HEIGHTS = np.maximum(np.arange(256, dtype=np.float32) / 8, 1) ** 0.8


@dataclass(frozen=True, eq=False)
class MapFit:
    """One conformation in one map. Arrays run over the rows, are NaN outside the map, and are made on first use."""

    map: Map
    topology: Topology
    xyz: NDArray
    # The fit of earlier coordinates of the same rows: only what has changed since is worked out again.
    earlier: "MapFit | None" = field(default=None, repr=False)

    def moved(self, topology: Topology, xyz: NDArray) -> "MapFit":
        """The fit of new coordinates of the same atoms."""
        earlier = self.earlier
        if "density" in vars(self):
            earlier = copy(self)  # with all that it has worked out
            vars(earlier)["earlier"] = None  # or every conformation would be kept alive
        same_rows = topology is self.topology or np.array_equal(topology.heavy, self.topology.heavy)
        return MapFit(self.map, topology, xyz, earlier if same_rows else None)

    @cached_property
    def density(self) -> NDArray:
        """The map's values at each row's `Topology.heavy`, and then at its probes of empty space."""
        if not self.earlier:
            return self._look_up(self.topology.heavy)
        density, rows = self.earlier.density.copy(), distinct(self._shifted[0])
        density[rows] = self._look_up(self.topology.heavy[rows])
        return density

    @cached_property
    def scale(self) -> tuple[NDArray, NDArray]:
        """For each row, the density that is a fit of 0, and how much more is a fit of 1."""
        if self.earlier and self.earlier.topology is self.topology and not (self._shifted[1] < _O).any():
            return self.earlier.scale
        main_chain, probes = self.density[:, :_O], self.density[:, -len(_PROBES) :]
        empty = _weaker_half(probes, np.isfinite(probes))
        height = main_chain.mean(axis=1) - empty
        # Where a map is masked, it has no more to say than beyond its edge.
        usable = np.isfinite(height) & (main_chain != self.map.background).any(axis=1)
        window = _window(self.topology)
        counts = np.append(usable, False)[window].sum(axis=0)
        empty, local = (
            np.append(np.where(usable, each, 0), 0)[window].sum(axis=0) / np.where(counts, counts, np.nan)
            for each in (empty, height)
        )
        floor = _FLOOR * np.quantile(height[usable], 0.75) if usable.any() else np.nan
        return empty, np.maximum(local, floor if floor > 0 else np.nan)

    @cached_property
    def backbone(self) -> NDArray:
        """Of N, CA, C and O."""
        return self._of_columns("backbone", slice(_CB))

    @cached_property
    def sidechain(self) -> NDArray:
        """Of the atoms beyond CB, which would be in the main chain's own density. NaN where there are none."""
        return self._of_columns("sidechain", slice(_CB + 1, self.topology.heavy.shape[1]))

    def of_poses(self, row: int, atoms: NDArray, poses: NDArray) -> NDArray:
        """The fit that heavy atoms in or beside a row would have in each of n poses (n, atoms, 3)."""
        return self._fit(np.array([row]), atoms, self.map.at(poses.astype(np.float32)))

    @cached_property
    def _shifted(self) -> tuple[NDArray, NDArray]:
        """The row, and the place in `Topology.heavy`, of each atom that has moved since the `earlier` fit."""
        assert self.earlier
        return self.topology.places_in_heavy(np.flatnonzero(moved_atoms(self.earlier.xyz, self.xyz)))

    def _of_columns(self, name: str, columns: slice) -> NDArray:
        atoms, density = self.topology.heavy[:, columns], self.density[:, columns]
        if not self.earlier or name not in vars(self.earlier):
            return self._fit(slice(None), atoms, density)
        now, before = (np.array(each.scale, float).view(np.int64) for each in (self, self.earlier))  # NaN equals NaN
        stale = (now != before).any(axis=0)
        stale[self._shifted[0]] = True
        fits, rows = getattr(self.earlier, name).copy(), np.flatnonzero(stale)
        fits[rows] = self._fit(rows, atoms[rows], density[rows])
        return fits

    def _fit(self, rows: NDArray | slice, atoms: NDArray, density: NDArray) -> NDArray:
        empty, height = (each[rows, None] for each in self.scale)
        shares = (density - empty) / (height * PEAK_HEIGHTS[self.topology.element[atoms]])
        return _weaker_half(shares, np.broadcast_to(atoms >= 0, shares.shape))

    def _look_up(self, heavy: NDArray) -> NDArray:
        points = np.where(heavy[..., None] >= 0, self.xyz[heavy], np.float32("nan"))
        points = np.concatenate([points, _probes(*points[:, :3].swapaxes(0, 1))], axis=1)
        density, present = np.full(points.shape[:2], np.nan, np.float32), np.isfinite(points[..., 0])
        density[present] = self.map.at(points[present])
        return density


def _probes(n: NDArray, alpha: NDArray, c: NDArray) -> NDArray:
    """Points around each CA, across the line of the chain: shape (rows, probes, 3)."""
    with np.errstate(invalid="ignore"):
        axes = np.stack([2 * alpha - n - c, np.cross(n - alpha, c - alpha)], axis=1)
        return alpha[:, None] + _PROBES @ (axes / np.linalg.norm(axes, axis=2, keepdims=True))


def _window(topology: Topology) -> NDArray:
    """Each row and its neighbours along the chain, shape (window, rows); -1 beyond an end."""
    rows = [np.arange(len(topology))]
    for links in (topology.previous, topology.following):
        links, reached = np.append(links, -1), rows[0]
        for _ in range(_NEIGHBOURS):
            rows.append(reached := links[reached])
    return np.array(rows)


def _weaker_half(density: NDArray, present: NDArray) -> NDArray:
    """Along the last axis, the mean of the lower half of the present values. NaN if one is, or there is none."""
    half = (present.sum(axis=-1) + 1) // 2
    rising = np.sort(np.where(present, np.nan_to_num(density, nan=-np.inf), np.inf), axis=-1)
    total = np.where(np.arange(density.shape[-1]) < half[..., None], rising, 0).sum(axis=-1)
    return np.where((half > 0) & np.isfinite(total), total / np.maximum(half, 1), np.nan)


def density_sentences(fit: MapFit, rows: NDArray, doubted: NDArray, side_chain: NDArray) -> list[str]:
    """What the map says of each row. A lack of density is always told; good density only of a row that is `doubted`.

    `side_chain` marks the rows whose doubt is about the side chain, and not the main chain.
    """
    backbone, sidechain = fit.backbone[rows], fit.sidechain[rows]
    # The C=O of a doubted peptide belongs to the row before.
    before = np.append(fit.backbone, np.nan)[fit.topology.previous[rows]]
    backbone = np.where(doubted & ~side_chain & (before < backbone), before, backbone)
    return np.select(
        [
            backbone < NO_DENSITY_BELOW,
            sidechain < NO_DENSITY_BELOW,
            doubted & side_chain & (sidechain >= IN_DENSITY_FROM),
            doubted & ~side_chain & (backbone >= IN_DENSITY_FROM),
            doubted & np.isfinite(np.where(side_chain, sidechain, backbone)),
        ],
        [
            "There is no density for part of this main chain.",
            "There is no density for this side chain.",
            "It sits in density.",
            "Its main chain sits in density.",
            "Its density is weak.",
        ],
        "",
    ).tolist()
