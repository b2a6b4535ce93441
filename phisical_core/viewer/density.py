"""Which of the viewer's maps each structure is judged in, and the mesh around the residue in focus."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from ..errors import PhisicalError
from ..files import PathLike
from ..maps import DIFFERENCE_SIGMAS, IN_DENSITY_FROM, Box, Map, Match
from ..palette import DIFFERENCE_COLORS, MESH_COLOR
from ..result import FullResult
from .focus import Focus
from .map_choice import AUTO, NONE, MapChoice, MapFile
from .protocol import Mesh, Molecule, OpenMap, Viewer

_MESH_SPACING = 0.5  # Å
_ALONG_STRETCH = 4.5  # Å from the root of a side chain: enough to tell a large one from a small
_STALE_SIGMAS = 0.05  # a smaller change of level cannot be seen
SIGMA = "σ"
_SIGMA_STEP = 0.1
_STEPS_TO_MAIN_CHAIN = 25  # at least, from the empty space beside it, in a map that has no σ
# The levels that the user has set are kept under these names, which serve every map; or else under the map's own.
_IN_SIGMAS, _OF_DIFFERENCE = "sigmas", "difference"


class Contour(NamedTuple):
    """The level of the mesh, as the user reads and sets it."""

    value: float
    unit: str  # `SIGMA` for a crystal's whole cell; else empty, and the value is the map's own
    step: float  # for one click of a control or the wheel
    is_auto: bool  # it follows the residue, and is the level that the residue's words are judged by

    @property
    def decimals(self) -> int:
        """Enough to show it with."""
        return max(0, 1 - int(np.floor(np.log10(self.step))))

    def __str__(self) -> str:
        return f"{self.value:.{self.decimals}f} {self.unit}".strip()


@dataclass(frozen=True, eq=False)
class Placement:
    """The maps that one structure is in."""

    scene: object = None  # the maps that were open, and where they and the structure stood
    main: Match | None = None
    difference: Match | None = None
    message: str = ""  # what the user has been told of it


class Placements:
    def __init__(self, viewer: Viewer) -> None:
        self._viewer, self._choice = viewer, MapChoice(viewer)
        self.mesh = True  # whether going to a residue draws one
        self._placements: dict[Hashable, Placement] = {}  # by the molecule's key
        self._told: set[str] = set()
        self._drawn_at = np.nan  # the level of the last mesh

    def choose(self, choice: OpenMap | str) -> None:
        """One of the open maps, `AUTO` or `NONE`."""
        self._choice.choose(choice)
        self.keep_only(())

    def choose_file(self, path: PathLike, labels: str | None = None) -> None:
        """A file that the viewer need not be able to open. It stands in the frame of each structure's own file."""
        self._choice.choose_file(path, labels)
        self.keep_only(())

    def keep_only(self, keys: Iterable[Hashable]) -> None:
        """Let go of the maps of all other molecules."""
        self._placements = {key: self._placements[key] for key in keys if key in self._placements}
        if not self._placements:
            self._told.clear()

    def place(self, molecule: Molecule, result: FullResult, again: bool) -> Placement:
        """Match the maps to a structure, and tell what is new. Unless `again`, only if a map has changed or moved."""
        earlier = self._placements.get(molecule.key, Placement())
        self._placements[molecule.key] = now = self._placed(molecule, result, earlier, again)
        # While a map is dragged, its figures change in every frame.
        is_new = now.message != earlier.message if again else _gist(now.message) != _gist(earlier.message)
        # That a map does not fit is told once, not for each of many structures.
        if now.message and is_new and (now.main or now.message not in self._told):
            self._viewer.say(f"{molecule.title}: {now.message}")
            self._told.add(now.message)
        return now

    def _placed(self, molecule: Molecule, result: FullResult, earlier: Placement, again: bool) -> Placement:
        choice = self._choice.now()
        from_file = isinstance(choice, MapFile)
        open_maps = [] if from_file or choice == NONE else self._viewer.maps()
        open_maps = [each for each in open_maps if each.key == choice or not each.is_spare]
        to_model = molecule.from_scene() if open_maps else np.eye(4)
        transforms = [molecule.from_file()] if from_file else [to_model @ each.to_scene() for each in open_maps]
        scene = (
            choice,
            [(each.key, each.stamp) for each in open_maps],
            [each.round(5).tobytes() for each in transforms],
        )
        if not again and scene == earlier.scene:
            return earlier

        if isinstance(choice, MapFile):
            main, *others = (result.match_map(each.placed(transforms[0])) for each in choice if each)
            return _decide(scene, [main], others)
        matches, unreadable = {}, {}
        for each, transform in zip(open_maps, transforms, strict=True):
            try:
                matches[each.key] = result.match_map(each.read().placed(transform))
            except PhisicalError as reason:
                unreadable[each.key] = str(reason)
        if choice in unreadable:
            return _decide(scene, [], [], [unreadable[choice]])
        everything = list(matches.values())
        if choice in matches:
            return _decide(scene, [matches[choice]], everything)
        return _decide(scene, everything, everything, unreadable.values())

    def why_no_map(self, molecule: Molecule) -> str:
        """What the user was told, if maps are open and none is used for this structure."""
        placement = self._placements.get(molecule.key, Placement())
        return "" if placement.main else placement.message

    def contour(self, result: FullResult, row: int) -> Contour | None:
        """The level of the mesh around a row, whether or not it is drawn. None without a map."""
        if not (result.map and result.fits):
            return None
        (zero, size), chosen = _scale(result.map), self._choice.levels.get(_level_name(result.map))
        value = (_fitting_level(result, row) - zero) / size if chosen is None else chosen
        if result.map.grid.cell_statistics:
            return Contour(value, SIGMA, _SIGMA_STEP, chosen is None)
        rough = _main_chain_scale(result)[1] / _STEPS_TO_MAIN_CHAIN
        steps = (float(f"{digit}e{np.floor(np.log10(rough)):.0f}") for digit in (5, 2, 1))
        return Contour(value, "", next((step for step in steps if step <= rough), rough), chosen is None)

    def set_contour(self, map: Map, level: float | str) -> None:
        """In the unit of `contour`, or `AUTO`. One in σ holds for every crystal's map, and any other for this map."""
        if level != AUTO:
            zero, size = _scale(map)
            low, high = (map.background - zero) / size, (float(map.grid.sample[-1]) - zero) / size
            unit = " sigma" if map.grid.cell_statistics else " (its own values: a box or a masked map has no sigma)"
            if not (low := 0 if map.grid.cell_statistics else low) < float(level) < high:
                raise PhisicalError(f"{map.name} has density from {low:.3g} to {high:.3g}{unit}, not at {level:g}")
        self._choice.set_level(_level_name(map), None if level == AUTO else float(level))

    def set_difference_contour(self, sigmas: float | str) -> None:
        """Either side of zero, or `AUTO`."""
        if sigmas != AUTO and not 0 < float(sigmas) < np.inf:
            raise PhisicalError(f"the level of a difference map must be above 0 sigma, not {sigmas:g}")
        self._choice.set_level(_OF_DIFFERENCE, None if sigmas == AUTO else float(sigmas))

    def meshes(self, molecule: Molecule, result: FullResult, row: int, focus: Focus) -> list[Mesh]:
        """Around a row. The values of each box are in the unit of its level."""
        placement = self._placements.get(molecule.key, Placement())
        main, difference = placement.main, placement.difference
        self._drawn_at = _fitting_level(result, row)
        if not (main and self.mesh and (contour := self.contour(result, row))):
            return []
        found = [Mesh(_box(main.map, focus, *_scale(main.map)), contour.value, MESH_COLOR)]
        if difference:
            size = (difference.map.grid.cell_statistics or (0, difference.map.rms))[1]
            box, level = (
                _box(difference.map, focus, 0, size),
                self._choice.levels.get(_OF_DIFFERENCE, DIFFERENCE_SIGMAS),
            )
            found += [Mesh(box, sign * level, color) for sign, color in DIFFERENCE_COLORS.items()]
        return found

    def is_mesh_stale(self, result: FullResult, row: int) -> bool:
        """Whether the main chain has moved so that the last mesh is at the wrong level for its row."""
        return bool(result.map and abs(_fitting_level(result, row) - self._drawn_at) > _STALE_SIGMAS * result.map.rms)


def _box(map: Map, focus: Focus, zero: float, size: float) -> Box:
    """Of a stretch, only the density along it: all that its box holds would hide it."""
    box = map.box(focus.centre, focus.radius, _MESH_SPACING)
    if len(focus.along):
        x, y, z = np.ix_(*(np.arange(size, dtype=np.float32) * _MESH_SPACING for size in box.values.shape))
        near = np.zeros(box.values.shape, bool)
        for u, v, w in (focus.along - box.origin).astype(np.float32):
            near |= (x - u) ** 2 + (y - v) ** 2 < _ALONG_STRETCH**2 - (z - w) ** 2
        box.values[~near] = map.background
    return box._replace(values=(box.values - zero) / size)


def _scale(map: Map) -> tuple[float, float]:
    """The map's value at a level of 0, and what a level of 1 adds."""
    return map.grid.cell_statistics or (0.0, 1.0)


def _level_name(map: Map) -> str:
    return _IN_SIGMAS if map.grid.cell_statistics else f"map {PurePath(map.name).name}"


def _fitting_level(result: FullResult, row: int) -> float:
    """In the map's own values. Beyond its edge, a row takes that of the rows within."""
    if not result.fits:
        return np.nan
    if np.isfinite(level := float(result.fits.contour(row))):
        return level
    empty, height = _main_chain_scale(result)
    return empty + IN_DENSITY_FROM * height


def _main_chain_scale(result: FullResult) -> tuple[float, float]:
    """The median level of the empty space beside the main chain, and the height of that above it."""
    assert result.fits is not None
    empty, height = (float(np.nanmedian(each)) for each in result.fits.scale)
    return empty, height


def _gist(message: str) -> str:
    return re.sub(r"-?\d+(\.\d+|%)", "", message)


def _decide(scene: object, candidates: list[Match], others: list[Match], unreadable: Iterable[str] = ()) -> Placement:
    showing = [each for each in candidates if each.belongs]
    if len(showing) > 1:
        names = ", ".join(each.map.name for each in showing)
        return Placement(scene, message=f"several maps fit ({names}): choose one with the map command")
    if not showing:
        reasons = "; ".join([*(each.message for each in candidates), *unreadable])
        return Placement(scene, message=f"no map is used: {reasons}" * bool(reasons))
    (main,) = showing
    difference = next((each for each in others if each.is_difference), None)
    if difference:  # it shows no model, so its own values cannot tell which symmetry is right
        difference = replace(difference, map=difference.map.in_crystal(main.map.crystal))
    also = f", with the difference map {difference.map.name}" if difference else ""
    return Placement(
        scene, main, difference, "; ".join(filter(None, [f"using the map {main.map.name}{also}", main.message]))
    )
