"""Which of the viewer's maps each structure is judged in, and the mesh around the residue in focus."""

import json
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..files import PathLike
from ..maps import Map, Match, read_difference_map, read_map
from ..palette import DIFFERENCE_COLORS, MESH_COLOR
from ..result import Result
from .protocol import Mesh, Molecule, OpenMap, Viewer

AUTO, NONE = "auto", "none"
_MESH_SPACING = 0.6  # Å


@dataclass(frozen=True, eq=False)
class Placement:
    """The maps that one structure is in."""

    scene: object = None  # the maps that were open, and where they and the structure stood
    main: Match | None = None
    difference: Match | None = None
    message: str = ""  # what the user has been told of it


class _File(NamedTuple):
    main: Map
    difference: Map | None

    @classmethod
    def read(cls, path: PathLike, labels: str | None) -> "_File":
        try:
            return cls(read_map(path, labels), read_difference_map(path))
        except ImportError:
            raise PhisicalError(f"reading {path} needs gemmi in this program's Python: open it as a map") from None


class MapChoice:
    """The choice belongs to the session: it is saved with it, and goes when that is closed."""

    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._choice: Hashable = AUTO  # or `NONE`, the key of an open map, or a `_File`
        self._note: str | None = None  # the same, as the session keeps it
        self.mesh = True  # whether going to a residue draws one
        self._placements: dict[Hashable, Placement] = {}  # by the molecule's key
        self._told: set[str] = set()

    def choose(self, choice: OpenMap | str) -> None:
        """One of the open maps, `AUTO` or `NONE`."""
        if isinstance(choice, str):
            self._adopt(choice, None if choice == AUTO else {"open": None})
        else:
            self._adopt(choice.key, {"open": choice.label})

    def choose_file(self, path: PathLike, labels: str | None = None) -> None:
        """A file that the viewer need not be able to open. It stands in the frame of each structure's own file."""
        self._adopt(_File.read(path, labels), {"file": str(Path(path).expanduser().absolute()), "labels": labels})

    def _adopt(self, choice: Hashable, note: dict[str, str | None] | None) -> None:
        self.keep_only(())
        self._choice, self._note = choice, None if note is None else json.dumps(note)
        self._viewer.remember_map(self._note)

    def _follow_session(self) -> None:
        if (note := self._viewer.recall_map()) == self._note:
            return
        self._choice, self._note = AUTO, note
        match json.loads(note or "{}"):
            case {"open": None}:
                self._choice = NONE
            case {"open": label}:
                self._choice = next((each.key for each in self._viewer.maps() if each.label == label), AUTO)
            case {"file": path, "labels": labels}:
                try:
                    self._choice = _File.read(path, labels)
                except PhisicalError as reason:
                    self._viewer.say(f"the map of this session is not used: {reason}")

    def keep_only(self, keys: Iterable[Hashable]) -> None:
        """Let go of the maps of all other molecules."""
        self._placements = {key: self._placements[key] for key in keys if key in self._placements}
        if not self._placements:
            self._told.clear()

    def place(self, molecule: Molecule, result: Result, again: bool) -> Placement:
        """Match the maps to a structure, and tell what is new. Unless `again`, only if a map has changed or moved."""
        self._follow_session()
        earlier = self._placements.get(molecule.key, Placement())
        self._placements[molecule.key] = now = self._placed(molecule, result, earlier, again)
        # That a map does not fit is told once, not for each of many structures.
        if now.message and now.message != earlier.message and (now.main or now.message not in self._told):
            self._viewer.say(f"{molecule.title}: {now.message}")
            self._told.add(now.message)
        return now

    def _placed(self, molecule: Molecule, result: Result, earlier: Placement, again: bool) -> Placement:
        from_file = isinstance(self._choice, _File)
        open_maps = [] if from_file or self._choice == NONE else self._viewer.maps()
        to_model = molecule.from_scene() if open_maps else np.eye(4)
        transforms = [molecule.from_file()] if from_file else [to_model @ each.to_scene() for each in open_maps]
        scene = (
            self._choice,
            [(each.key, each.stamp) for each in open_maps],
            [each.round(5).tobytes() for each in transforms],
        )
        if not again and scene == earlier.scene:
            return earlier

        if isinstance(self._choice, _File):
            main, *others = (result.match_map(each.placed(transforms[0])) for each in self._choice if each)
            return _decide(scene, [main], others)
        pairs = zip(open_maps, transforms, strict=True)
        matches = {each.key: result.match_map(each.read().placed(transform)) for each, transform in pairs}
        everything = list(matches.values())
        return _decide(scene, [matches[self._choice]] if self._choice in matches else everything, everything)

    def meshes(self, molecule: Molecule, centre: NDArray, radius: float) -> list[Mesh]:
        placement = self._placements.get(molecule.key, Placement())
        main, difference = placement.main, placement.difference
        if not (main and self.mesh):
            return []
        found = [Mesh(main.map.box(centre, radius, _MESH_SPACING), main.level, MESH_COLOR)]
        if difference:
            box = difference.map.box(centre, radius, _MESH_SPACING)
            found += [Mesh(box, sign * difference.level, color) for sign, color in DIFFERENCE_COLORS.items()]
        return found


def _decide(scene: object, candidates: list[Match], others: list[Match]) -> Placement:
    showing = [each for each in candidates if each.belongs]
    if len(showing) > 1:
        names = ", ".join(each.map.name for each in showing)
        return Placement(scene, message=f"several maps fit ({names}): choose one with the map command")
    if not showing:
        reasons = "; ".join(each.message for each in candidates)
        return Placement(scene, message=f"no map is used: {reasons}" * bool(reasons))
    (main,) = showing
    difference = next((each for each in others if each.is_difference), None)
    also = f", with the difference map {difference.map.name}" if difference else ""
    return Placement(
        scene, main, difference, "; ".join(filter(None, [f"using the map {main.map.name}{also}", main.message]))
    )
