"""Whether a map belongs to a model. It is judged from the values alone, never from a name or a header."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..structure import Crystal, Topology
from .fit import LEAST_CONTOUR_SIGMAS
from .map import Map

_SAMPLED_ROWS = 400
_FEWEST_ATOMS = 6
# The main chain's density is compared with that at the corners of a cube around each atom, 3 Å away.
_CONTROLS = 3**0.5 * (2 * np.indices((2, 2, 2)).reshape(3, -1).T - 1)
# In standard deviations of the controls. A model's own map gives 1.3 (at 4 Å) to 3, and a foreign one under 0.2.
# A difference map can reach 0.7, so a map whose values are nearly as even as one's is held to more.
_LEAST_CONTRAST, _LEAST_CONTRAST_IF_EVEN = 0.5, 1.0
# How much higher the peaks are than the troughs are deep: up to 1.15 in a difference map, and from 1.3 in any other.
_DIFFERENCE_UNDER, _EVEN_UNDER = 1.22, 1.5
# `_roughness` is up to 0.54 in crystals cut to 6 Å, and from 0.62 in their difference maps at 4.5 Å.
_COARSE_UNDER, _ROUGHNESS_STEP = 0.58, 1.5
_LEAST_CONTRAST_IF_COARSE = 0.3  # those crystals give 0.46 to 0.84 at 7 Å
_LEAST_SHARE_REPEATED = 0.6  # of the contrast inside a box, that the model must have beyond it if it is a cell
_WHOLE = 0.98
# Where a mesh is drawn between the background and the main chain's density: near 1.3 σ in a typical crystal.
_CONTOUR_SHARE = 0.4
DIFFERENCE_SIGMAS = 3.0
# The search for a better register, in Å: its steps, how far it goes, and the least that is told.
_SHIFT_STEPS, _FARTHEST_SHIFT, _LEAST_SHIFT = (0.4, 0.2, 0.1, 0.05), 3.0, 0.45
_CLEAR_CONTRAST = 1.2
_LEAST_GAIN = 4.0  # in standard errors over the residues, so that a few in poor density cannot pull the map along
_AXES = np.vstack([np.eye(3), -np.eye(3)])


@dataclass(frozen=True, eq=False)
class Match:
    """How one map stands to one model."""

    map: Map  # with the symmetry that shows the model best
    coverage: float  # the share of the residues that are inside the map, and not masked out
    contrast: float  # how far their main chain stands out from its surroundings, in standard deviations of those
    main_chain: float  # its median density
    points: NDArray = field(repr=False)  # (residues, 3, 3): N, CA and C of a sample of them

    @property
    def belongs(self) -> bool:
        """Whether the map shows the model, or the part of it that it covers."""
        return self.contrast >= (_LEAST_CONTRAST_IF_EVEN if _lopsidedness(self.map) < _EVEN_UNDER else _LEAST_CONTRAST)

    @property
    def is_difference(self) -> bool:
        """Whether it lies over the model without showing it, and has troughs as deep as its peaks are high."""
        is_even = self.coverage > 0 and not self.belongs and _lopsidedness(self.map) < _DIFFERENCE_UNDER
        return is_even and not self._is_coarse and self.shift is None

    @cached_property
    def shift(self) -> NDArray | None:
        """The vector, in Å, that would move the map onto the model. None if it is in register, or no shift helps."""
        if not self.coverage:
            return None
        offset, gains = _climb(self.map, self.points)
        is_clear = len(gains) > 2 and gains.mean() > _LEAST_GAIN * gains.std(ddof=1) / len(gains) ** 0.5
        if not (is_clear and _LEAST_SHIFT <= np.linalg.norm(offset) < _FARTHEST_SHIFT):
            return None
        # A strand or a helix also finds some density one repeat away from its own.
        return -offset if self.belongs or _compare(self.map, self.points + offset).contrast > _CLEAR_CONTRAST else None

    @property
    def level(self) -> float:
        """A level to contour it at, in its own units. A difference map is contoured at plus and minus this."""
        if not self.belongs:
            return DIFFERENCE_SIGMAS * self.map.rms
        above = _CONTOUR_SHARE * (self.main_chain - self.map.background)
        return self.map.background + max(above, LEAST_CONTOUR_SIGMAS * self.map.rms)

    @property
    def message(self) -> str:
        """What a user should know, in one line; nothing if the map shows the whole model, in register."""
        faults = []
        if self.shift is not None:
            vector = ", ".join(f"{each + 0:.1f}" for each in self.shift.round(1))
            faults.append(f"is {np.linalg.norm(self.shift):.1f} A out of register: move it by ({vector}) A")
        elif not self.belongs:
            faults.append(self._why_not)
        if self.belongs and self.coverage < _WHOLE:
            share = f"about {self.coverage:.0%}" if self.coverage >= 0.01 else "under 1%"
            faults.append(f"covers {share} of the model; the rest gets no fit")
        return f"{self.map.name} {'. It '.join(faults)}" if faults else ""

    def accepted(self) -> Map:
        """The map, to fit the model in. Raises `PhisicalError` with the message if it does not belong."""
        if not self.belongs:
            raise PhisicalError(self.message)
        return self.map

    @property
    def _is_coarse(self) -> bool:
        return self.coverage > 0 and _roughness(self.map, self.points) < _COARSE_UNDER

    @property
    def _why_not(self) -> str:
        if self.is_difference:
            return "is a difference map, by its values: give the 2mFo-DFc or cryo-EM map"
        if self._is_coarse:
            doubt = ", or does not belong to this model" * (self.contrast < _LEAST_CONTRAST_IF_COARSE)
            return f"is too coarse to show a main chain{doubt}"
        if len(self.points) and not self.coverage:
            return "covers too little of the main chain to be judged"
        cause = "the main chain is not in its density" if self.coverage else "the model lies outside it"
        return f"does not belong to this model, or is not aligned with it: {cause}"


def match(map: Map, topology: Topology, xyz: NDArray) -> Match:
    """Compare a map with a model's main chain. It takes milliseconds, whatever their sizes."""
    atoms = topology.heavy[:, :3]
    points = np.where(atoms[..., None] >= 0, xyz[atoms], np.float32("nan"))
    found = _compare(map, points)
    # A header may give no symmetry, or the right space group in the wrong setting.
    if (by_model := map.in_crystal(topology.atoms.crystal)) is not map:
        other = _compare(by_model, points)
        if _shows_more(other, found, points, _LEAST_CONTRAST) or not (found.belongs or other.coverage < found.coverage):
            return other
    # Nor can it tell a rectangular P1 crystal from a microscope's box.
    if map.crystal is None and map.cell is not None and min(map.cell) > 0:
        repeated = map.in_crystal(Crystal(tuple(map.cell), np.eye(3, 4)[None]))
        least = max(_LEAST_CONTRAST, _LEAST_SHARE_REPEATED * found.contrast)
        if repeated.grid.runs_on() and _shows_more(other := _compare(repeated, points), found, points, least):
            return other
    return found


def _shows_more(new: Match, old: Match, points: NDArray, least_contrast: float) -> bool:
    """Whether another symmetry is the better one, judged on the residues that the two disagree about."""
    ours, theirs = (each.map.at(points[:, 1]) for each in (new, old))
    differing = points[~np.isclose(ours, theirs, atol=0.01 * old.map.rms, equal_nan=True)]
    if not len(differing):
        sizes = [len(each.map.crystal.operators) if each.map.crystal else 0 for each in (new, old)]
        return sizes[0] >= sizes[1]
    new, old = (_compare(each.map, differing) for each in (new, old))
    return new.contrast >= least_contrast and new.coverage * new.contrast > old.coverage * old.contrast


def _spread(points: NDArray) -> NDArray:
    return points[:: max(1, -(-len(points) // _SAMPLED_ROWS))]


def _compare(map: Map, points: NDArray) -> Match:
    """`points` has N, CA and C of each residue. The sample is drawn from those in the map, which may be few."""
    present = points[np.isfinite(points[:, 1, 0])]
    at_alpha = map.at(present[:, 1])
    covered = np.isfinite(at_alpha) & (at_alpha != map.grid.mask)
    sample = _spread(present[covered])
    values = map.at(sample)
    usable = np.isfinite(values) & (values != map.grid.mask)
    controls = map.at(sample[usable][:, None] + _CONTROLS)
    controls = controls[np.isfinite(controls)]
    if usable.sum() < min(_FEWEST_ATOMS, np.isfinite(present[..., 0]).sum()) or not len(controls):
        return Match(map, 0.0, 0.0, 0.0, sample)
    contrast = (values[usable].mean() - controls.mean()) / max(controls.std(), 1e-30)
    return Match(map, float(covered.mean()), float(contrast), float(np.median(values[usable])), sample)


def _climb(map: Map, points: NDArray) -> tuple[NDArray, NDArray]:
    """The nearby offset of the points that puts them in the most density, and what each residue gains by it."""
    offset, start = np.zeros(3), map.at(points)
    here = start
    for step in _SHIFT_STEPS:
        while np.linalg.norm(offset) < _FARTHEST_SHIFT:
            there = map.at(points + (offset + step * _AXES)[:, None, None])
            gains = np.nansum(there - here, axis=(1, 2), where=np.isfinite(start))
            if not gains[best := gains.argmax()] > 0:
                break
            # An atom that leaves the map keeps its last value, so that the sum can only rise.
            offset, here = offset + step * _AXES[best], np.where(np.isfinite(there[best]), there[best], here)
        if not offset.any():
            break
    return offset, np.nansum(here - start, axis=1)


def _roughness(map: Map, points: NDArray) -> float:
    """The map's second differences over its first, beside the main chain. It falls as the resolution does."""
    beside = points.reshape(-1, 1, 3) + _CONTROLS[0]
    before, here, after = (map.at(beside + side * _ROUGHNESS_STEP * np.eye(3)) for side in (-1, 0, 1))
    usable = np.isfinite(before + here + after)
    bend, slope = np.linalg.norm((before + after - 2 * here)[usable]), np.linalg.norm((after - before)[usable])
    return float(bend / slope) if slope else np.inf


def _lopsidedness(map: Map) -> float:
    """The height of the top hundredth of the values over the depth of the bottom one. A mask's zeros do not count."""
    values = map.grid.sample[map.grid.sample != map.grid.mask]
    if not len(values):
        return np.inf
    depth, height = map.background - values[len(values) // 100], values[-1 - len(values) // 100] - map.background
    return float(height / depth) if depth > 0 else np.inf
