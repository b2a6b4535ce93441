"""What a viewer's results are seen in the light of, beyond their atoms: the open maps, and the session's marks."""

from collections.abc import Hashable

import numpy as np

from ..result import FullResult
from ..rounds import Marks
from ..structure import ResidueKey
from .density import Placements
from .protocol import Molecule, Viewer


class Context:
    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self.maps = Placements(viewer)
        self._text: str | None = None
        self._marks = Marks()
        self.filed_marks = Marks()  # as last saved to a marks file, or loaded from one
        self._shares: dict[Hashable, dict[ResidueKey, float]] = {}

    @property
    def marks(self) -> Marks:
        """One set serves every structure, so a mark reaches the next round as soon as that is opened."""
        if (text := self._viewer.recall_marks()) != self._text:
            self._text, self._marks = text, Marks.from_text(text, "this session's marks") if text else Marks()
        return self._marks

    @marks.setter
    def marks(self, marks: Marks) -> None:
        self._text, self._marks = marks.to_text() if marks != Marks() else None, marks
        self._viewer.remember_marks(self._text)

    def shares(self, molecule: Molecule, result: FullResult) -> dict[ResidueKey, float]:
        """Each residue's share of the frames in which it is a problem. One count serves all models of an ensemble."""
        which = molecule.ensemble, result.criteria.query, result.criteria.models
        keys, known = result.keys(np.arange(len(result.bits))), self._shares.setdefault(which, {})
        if not known.keys() >= set(keys):
            known.update(zip(keys, result.over_frames(molecule.frames()).flagged.tolist(), strict=True))
        return known

    def forget_shares(self) -> None:
        self._shares.clear()

    def applied(self, molecule: Molecule, result: FullResult, match_again: bool) -> FullResult:
        """The result in its map and with the marks; the very same object if it already is."""
        main, marks = self.maps.place(molecule, result, match_again).main, self.marks
        if result.map is not (main.map if main else None):
            result = result.with_map(main)
        return result.with_marks(marks) if result.marks is not marks and (marks or result.marks) else result
