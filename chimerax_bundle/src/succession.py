"""Coloured structures that leave the session and come back: whole under another model, or as the parts of a `split`.

Clipper and ISOLDE remove a structure and add it again. `split` builds new ones, with our colours but none of our
attributes. Either can happen in a reopened session before any of our commands, so this listens from the start, and
loads nothing more until a coloured structure leaves.
"""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary, WeakSet

from chimerax.atomic import Structure
from chimerax.core.models import ADD_MODELS, MODEL_ID_CHANGED, REMOVE_MODELS

from . import attributes, picking

if TYPE_CHECKING:
    from .colors import OwnColors


class Succession:
    def __init__(self, session: Any) -> None:
        self._session = session
        self.ended_live = False  # live scoring ended because the last coloured structure left
        self.on_return: list[Callable[[bool], None]] = []  # called with `ended_live` when coloured ones are back
        self.on_stop: list[Callable[[], None]] = []
        self._ids: WeakKeyDictionary[Any, tuple] = WeakKeyDictionary()  # a removed model has lost its own
        self._removed: WeakSet[Any] = WeakSet()
        # By model number, until that is taken again: `split` gives it to the group of the parts.
        self._left: dict[tuple, tuple[str | None, OwnColors]] = {}
        self._own_marks: str | None = None  # while another session is being opened
        self._note_ids()
        callbacks: dict[str, Any] = {
            ADD_MODELS: self._on_added,
            MODEL_ID_CHANGED: self._note_ids,
            REMOVE_MODELS: self._on_removed,
            "begin restore session": self._before_session,
            "end restore session": self._after_session,
        }
        self._handlers = [session.triggers.add_handler(name, callback) for name, callback in callbacks.items()]

    def stop(self) -> None:
        for listener in self.on_stop:
            listener()
        for handler in self._handlers:
            handler.remove()

    def _before_session(self, *_: Any) -> None:
        self._own_marks = self._session.metadata.get(attributes.MARKS)

    def _after_session(self, *_: Any) -> None:
        """Its marks have taken the place of ours, which may be saved nowhere. Of a close-up it has only the sticks."""
        if self._own_marks:
            from phisical_core.rounds import joined_texts

            metadata, warn = self._session.metadata, self._session.logger.warning
            metadata[attributes.MARKS] = joined_texts(self._own_marks, metadata.get(attributes.MARKS), warn)
        if any(hasattr(model, attributes.OWN_DISPLAY) for model in self._session.models.list(type=Structure)):
            for listener in self.on_return:
                listener(False)

    def _note_ids(self, _: str = "", model: Any = None) -> None:
        models = self._session.models.list() if model is None else model.all_models()
        self._ids.update((each, each.id) for each in models if isinstance(each, Structure) and each.id)

    def _on_removed(self, _: str, models: list) -> None:
        for structure in models:
            if structure in self._ids and attributes.has_own_colors(structure):
                from .colors import OwnColors

                self._left[self._ids[structure]] = attributes.get_note(structure), OwnColors(structure)
            if attributes.get_note(structure):
                self._removed.add(structure)

    def _on_added(self, _: str, models: list) -> None:
        structures = [model for model in models if isinstance(model, Structure) and model.id]
        self._ids.update((structure, structure.id) for structure in structures)
        back = [structure for structure in structures if structure in self._removed or self._inherits(structure)]
        for model in models:
            self._left.pop(model.id, None)
            self._removed.discard(model)
            picking.resume_picking(model)
        if any(map(attributes.get_note, back)):
            for listener in self.on_return:
                listener(self.ended_live)
        self.ended_live &= not structures

    def _inherits(self, part: Any) -> bool:
        note, own_colors = self._left.get(part.id[:-1], (None, None))
        if own_colors is None or attributes.has_own_colors(part) or not own_colors.hand_to(part):
            return False
        attributes.set_note(part, note)
        return True


# One for each session.
succession_of = cache(Succession)
