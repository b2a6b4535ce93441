"""The map and the contour levels that the user has chosen. They are saved with the session, and go with it."""

import json
from collections.abc import Hashable
from pathlib import Path
from typing import NamedTuple

from ..errors import PhisicalError
from ..files import PathLike
from ..maps import Map, read_difference_map, read_map
from .protocol import OpenMap, Viewer

AUTO, NONE = "auto", "none"


class MapFile(NamedTuple):
    main: Map
    difference: Map | None

    @classmethod
    def read(cls, path: PathLike, labels: str | None) -> "MapFile":
        try:
            return cls(read_map(path, labels), read_difference_map(path))
        except ImportError:
            remedy = "install it there, or open a CCP4/MRC map in the viewer itself"
            raise PhisicalError(f"reading {path} needs gemmi in this program's Python: {remedy}") from None


class MapChoice:
    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._choice: Hashable = AUTO
        self._note: str | None = None  # the same, as the session keeps it

    def choose(self, choice: OpenMap | str) -> None:
        if isinstance(choice, str):
            self._keep(choice, {} if choice == AUTO else {"open": None})
        else:
            self._keep(choice.key, {"open": choice.label})

    def choose_file(self, path: PathLike, labels: str | None) -> None:
        self._keep(MapFile.read(path, labels), {"file": str(Path(path).expanduser().absolute()), "labels": labels})

    def now(self) -> Hashable:
        """`AUTO`, `NONE`, the key of an open map, or a `MapFile`."""
        earlier, self._note = self._note, self._viewer.recall_map()
        if self._note != earlier:  # another session has been opened
            self._choice = AUTO
        match json.loads(self._note or "{}"):
            case {"open": None}:
                return NONE
            case {"open": label}:
                return self._find(label)
            case {"file": path, "labels": labels} if self._note != earlier:
                try:
                    self._choice = MapFile.read(path, labels)
                except PhisicalError as reason:
                    self._viewer.say(f"the map of this session is not used: {reason}")
        return self._choice

    @property
    def levels(self) -> dict[str, float]:
        return json.loads(self._viewer.recall_map() or "{}").get("levels", {})

    def set_level(self, name: str, level: float | None) -> None:
        """None forgets it."""
        self.now()
        levels = {each: value for each, value in (self.levels | {name: level}).items() if value is not None}
        self._remember(json.loads(self._note or "{}") | {"levels": levels})

    def _find(self, label: str) -> Hashable:
        """The chosen map under any name; or else one that has taken its place, as when a session is opened again."""
        maps = self._viewer.maps()
        found = [each for each in maps if each.key == self._choice] or [each for each in maps if each.label == label]
        if found and (found[0].key, found[0].label) != (self._choice, label):
            self.choose(found[0])
        return self._choice if found else AUTO

    def _keep(self, choice: Hashable, note: dict[str, str | None]) -> None:
        self._choice = choice
        self._remember({**note, "levels": self.levels})

    def _remember(self, note: dict[str, object]) -> None:
        note = {name: value for name, value in note.items() if value != {}}
        self._note = json.dumps(note) if note else None
        self._viewer.remember_map(self._note)
