"""Whether a map belongs to a model. It is judged from the values alone, never from a name or a header."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..structure import Topology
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
_WHOLE = 0.98
# Where a mesh is drawn between the background and the main chain's density: near 1.3 σ in a typical crystal.
_CONTOUR_SHARE = 0.4
_LEAST_SIGMAS = 0.7  # for a model of which half is out of its density
_DIFFERENCE_SIGMAS = 3.0


@dataclass(frozen=True, eq=False)
class Match:
    """How one map stands to one model."""

    map: Map  # with the model's symmetry, if it needs that to cover the model
    coverage: float  # the share of the main chain that is inside the map, and not masked out
    contrast: float  # how far that part stands out from its surroundings, in their standard deviations
    main_chain: float  # its median density

    @property
    def belongs(self) -> bool:
        """Whether the map shows the model, or the part of it that it covers."""
        return self.contrast >= (_LEAST_CONTRAST_IF_EVEN if _lopsidedness(self.map) < _EVEN_UNDER else _LEAST_CONTRAST)

    @property
    def is_difference(self) -> bool:
        """Whether it lies over the model without showing it, and has troughs as deep as its peaks are high."""
        return self.coverage > 0 and not self.belongs and _lopsidedness(self.map) < _DIFFERENCE_UNDER

    @property
    def level(self) -> float:
        """A level to contour it at, in its own units. A difference map is contoured at plus and minus this."""
        if not self.belongs:
            return _DIFFERENCE_SIGMAS * self.map.rms
        above = _CONTOUR_SHARE * (self.main_chain - self.map.background)
        return self.map.background + max(above, _LEAST_SIGMAS * self.map.rms)

    @property
    def message(self) -> str:
        """What a user should know, in one line; nothing if the map shows the whole model."""
        if self.belongs:
            part = f"covers about {self.coverage:.0%} of the model; the rest gets no fit"
            return f"{self.map.name} {part}" if self.coverage < _WHOLE else ""
        if self.is_difference:
            return f"{self.map.name} is a difference map, by its values: give the 2mFo-DFc or cryo-EM map"
        cause = "the main chain is not in its density" if self.coverage else "the model lies outside it"
        return f"{self.map.name} does not belong to this model, or is not aligned with it: {cause}"

    def accepted(self) -> Map:
        """The map, to fit the model in. Raises `PhisicalError` with the message if it does not belong."""
        if not self.belongs:
            raise PhisicalError(self.message)
        return self.map


def match(map: Map, topology: Topology, xyz: NDArray) -> Match:
    """Compare a map with a sample of a model's main chain. It takes a few milliseconds, whatever their sizes."""
    atoms = topology.heavy[:: -(-len(topology) // _SAMPLED_ROWS), :3]
    points = xyz[atoms[atoms >= 0]]
    found = _compare(map, points)
    # A viewer's map, or a whole cell written as P1, does not say that it repeats.
    if found.coverage < 1 and (extended := map.in_crystal(topology.atoms.crystal)) is not map:
        wider = _compare(extended, points)
        if wider.coverage > found.coverage and not wider.contrast < 0.8 * found.contrast:
            return wider
    return found


def choose(maps: Iterable[Map], topology: Topology, xyz: NDArray) -> tuple[list[Match], list[Match]]:
    """Of several maps, those that show the model, the clearest first; and the difference maps that lie over it."""
    matches = [match(each, topology, xyz) for each in maps]
    showing = sorted((each for each in matches if each.belongs), key=lambda each: -each.coverage * each.contrast)
    return showing, [each for each in matches if each.is_difference]


def _compare(map: Map, points: NDArray) -> Match:
    values = map.at(points)
    covered = np.isfinite(values) & (values != map.background)
    controls = map.at(points[covered, None] + _CONTROLS)
    controls = controls[np.isfinite(controls)]
    if np.count_nonzero(covered) < min(_FEWEST_ATOMS, len(points)) or not len(controls):
        return Match(map, 0.0, 0.0, 0.0)
    contrast = (values[covered].mean() - controls.mean()) / max(controls.std(), 1e-30)
    return Match(map, float(covered.mean()), float(contrast), float(np.median(values[covered])))


def _lopsidedness(map: Map) -> float:
    """The height of the top hundredth of the values over the depth of the bottom one. A mask's zeros do not count."""
    values = map.grid.sample[map.grid.sample != map.background]
    if not len(values):
        return np.inf
    depth, height = map.background - values[len(values) // 100], values[-1 - len(values) // 100] - map.background
    return float(height / depth) if depth > 0 else np.inf
