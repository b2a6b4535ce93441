"""How well each residue sits in a map, on one scale for every kind of map.

A fit is the density at the weaker half of a group's atoms. It is 0 in the empty space beside the main chain nearby,
and 1 at the level of that main chain. No σ enters, so a mask, an offset or a weak domain does not move it.
"""

from copy import copy
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..structure import Topology, moved_atoms
from .map import Map

FITTED_GROUPS = ("peptide", "sidechain", "backbone")  # each is a property of `MapFit`
NO_DENSITY_BELOW = 0.15
IN_DENSITY_FROM = 0.4  # a residue's mesh is drawn at this fit
LEAST_CONTOUR_SIGMAS = 0.7  # unless that is so near the background that a mesh would show the noise
# A mesh is drawn through smoother values than a fit is read from. So an atom is surely outside it only under the first
# of these fits, and inside only this much above its level.
_CLEAR_OF_MESH, _WITHIN_MESH = 0.3, 0.03

_NEIGHBOURS = 3  # residues on each side that set the local level
# That level is at least this share of the whole model's, or a stretch built into nothing would be its own standard.
_FLOOR = 0.4
# Å from CA, outwards in the plane of N, CA and C and out of that plane. Some hit atoms: the weaker half do not.
_PROBES = 2.8 * np.array([[1, 0], [0, 1], [0, -1], [-1, 0]], np.float32)
_C, _O, _CB = 2, 3, 4  # in `Topology.heavy`

# The height of an atom's peak, by atomic number, where carbon, nitrogen and oxygen have 1. Heavier atoms scatter
# X-rays more strongly than they do electrons, so this lies between the two.
PEAK_HEIGHTS = np.maximum(np.arange(256, dtype=np.float32) / 8, 1) ** 0.8


class Support(IntEnum):
    """What the map shows of a group of atoms. The fit and the mesh both bear it out."""

    UNKNOWN = 0  # outside the map, or there are no such atoms
    NONE = 1
    PART_MISSING = 2
    WEAK = 3
    MOST = 4
    ALL = 5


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
        density, rows = self.earlier.density.copy(), np.unique(self._shifted[0])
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
        masked = (main_chain == self.map.grid.mask).any(axis=1)
        usable = np.isfinite(height) & ~masked
        window = _window(self.topology)
        counts = np.append(usable, False)[window].sum(axis=0) * ~masked
        empty, local = (
            np.append(np.where(usable, each, 0), 0)[window].sum(axis=0) / np.where(counts, counts, np.nan)
            for each in (empty, height)
        )
        floor = _FLOOR * np.quantile(height[usable], 0.75) if usable.any() else np.nan
        return empty, np.maximum(local, floor if floor > 0 else np.nan)

    @cached_property
    def backbone(self) -> NDArray:
        """Of N, CA, C and O."""
        return self._of_rows("backbone")

    @cached_property
    def sidechain(self) -> NDArray:
        """Of the atoms beyond CB, which would be in the main chain's own density. NaN where there are none."""
        return self._of_rows("sidechain")

    @cached_property
    def peptide(self) -> NDArray:
        """Of the C=O of the peptide before each row: that of its weaker atom."""
        rows = np.arange(len(self.topology))
        return self._fit(rows, *self._group("peptide", rows))

    def contour(self, rows: NDArray | int) -> NDArray:
        """The level, in the map's units, at which the mesh around each of these rows is drawn."""
        empty, height = (each[rows] for each in self.scale)
        return np.maximum(empty + IN_DENSITY_FROM * height, self.map.background + LEAST_CONTOUR_SIGMAS * self.map.rms)

    def support(self, part: str, rows: NDArray) -> NDArray:
        """The `Support` of the "backbone", "sidechain" or "peptide" of each of these rows."""
        atoms, density = self._group(part, rows)
        fit, count = self._fit(rows, atoms, density), (atoms >= 0).sum(axis=1)
        empty, height = (each[rows, None] for each in self.scale)
        inside = (density >= self.contour(rows)[:, None] + _WITHIN_MESH * height).sum(axis=1)
        clear = (density < empty + _CLEAR_OF_MESH * height).sum(axis=1)
        poor, good = fit < NO_DENSITY_BELOW, fit >= IN_DENSITY_FROM
        cases = {
            Support.UNKNOWN: np.isnan(fit),
            Support.NONE: poor & (clear == count),
            Support.PART_MISSING: poor & (clear > 0),
            Support.ALL: good & (inside == count),
            Support.MOST: good & (2 * inside > count),
        }
        return np.select(list(cases.values()), list(cases), Support.WEAK)

    def of_poses(self, row: int, atoms: NDArray, poses: NDArray) -> NDArray:
        """The fit that heavy atoms in or beside a row would have in each of n poses (n, atoms, 3)."""
        return self._fit(np.array([row]), atoms, self.map.at(poses.astype(np.float32)))

    @cached_property
    def _shifted(self) -> tuple[NDArray, NDArray]:
        """The row, and the place in `Topology.heavy`, of each atom that has moved since the `earlier` fit."""
        assert self.earlier
        return self.topology.places_in_heavy(np.flatnonzero(moved_atoms(self.earlier.xyz, self.xyz)))

    def _group(self, part: str, rows: NDArray | slice) -> tuple[NDArray, NDArray]:
        """The atoms of a part of each row, -1 where there is none, and the density at them."""
        heavy = self.topology.heavy
        if part != "peptide":
            columns = slice(_CB) if part == "backbone" else slice(_CB + 1, heavy.shape[1])
            return heavy[rows, columns], self.density[rows, columns]
        before = self.topology.previous[rows]
        linked = before[:, None] >= 0
        return np.where(linked, heavy[before, _C:_CB], -1), np.where(linked, self.density[before, _C:_CB], np.nan)

    def _of_rows(self, name: str) -> NDArray:
        atoms, density = self._group(name, slice(None))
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


def density_sentences(fit: MapFit, rows: NDArray, doubted: NDArray, mistaken: NDArray) -> list[str]:
    """What the map says of each row. `doubted` names the part of each that is in doubt, or is "".

    Of that part, all is told. Of the rest only a lack of density is, and of the main chain before the side chain.
    Density does not clear a row that is `mistaken`: refinement has pulled its atoms there, and biased the map.
    """
    own, other = np.full((2, len(rows)), "", object)
    supports = {part: fit.support(part, rows) for part in FITTED_GROUPS}
    # φ rests on the C=O before it, so a main chain is not cleared while that is in poor density.
    poorer = (supports["peptide"] > Support.UNKNOWN) & (supports["peptide"] < supports["backbone"])
    doubted = np.where((doubted == "backbone") & poorer, "peptide", doubted)
    for part, support in supports.items():
        words = np.array(_sentences(part), object)
        hedged = np.array([each.replace("in density.", "in density, as refined mistakes often do.") for each in words])
        own = np.where(doubted == part, np.where(mistaken, hedged[support], words[support]), own)
        if part != "peptide":
            lacking = (doubted != part) & np.isin(support, (Support.NONE, Support.PART_MISSING))
            other = np.where(lacking, words[support], other)
    return [" ".join(filter(None, pair)) for pair in zip(own, other, strict=True)]


def _sentences(part: str) -> list[str]:
    """One for each `Support`."""
    name, subject, weak = {
        "sidechain": ("this side chain", "it", "Its density is weak."),
        "backbone": ("this main chain", "its main chain", "Its density is weak."),
        "peptide": ("this peptide's C=O", "the peptide's C=O", "The density of the peptide's C=O is weak."),
    }[part]
    return [
        "",
        f"There is no density for {name}.",
        f"There is no density for part of {name}.",
        weak,
        f"Most of {subject} sits in density.",
        f"{subject[0].upper()}{subject[1:]} sits in density.",
    ]
