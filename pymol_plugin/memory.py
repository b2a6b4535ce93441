"""What sessions carry for us, as plain data: marks, the map, and a note on each object, which follows a renaming."""

from collections import defaultdict
from functools import lru_cache
from typing import Any

import pymol
from pymol import cmd

from phisical_core.rounds import joined_texts

from . import census, objects, selections
from .watching import Watch

# An empty selection, which goes with `delete all` and `reinitialize`. PyMOL's own store for sessions outlasts those.
MAP_CHOSEN = objects.hidden_name("map")
_MARKS = "phisical_marks"
_latest: dict[str, str | None] = {}  # our own copy of what a loaded session would overwrite


def remember(name: str, watch: Watch | None, note: str | None) -> None:
    """A note goes with the sentinel of a watch, in place of any that a session brought along."""
    for selection in _from_sessions(census.now()).pop(name, []):
        del notes()[selection]
        cmd.delete(selection)
    if watch and note is not None:
        notes()[watch.sentinel] = note
    elif watch:
        notes().pop(watch.sentinel, None)


def recall(name: str) -> str | None:
    """The note that a session brought along."""
    return next((notes()[selection] for selection in _from_sessions(census.now()).get(name, ())), None)


def remember_marks(text: str | None) -> None:
    vars(pymol.session)[_MARKS] = _latest[_MARKS] = text
    if _keep_marks not in pymol._session_restore_tasks:
        pymol._session_restore_tasks.append(_keep_marks)


def recall_marks() -> str | None:
    return vars(pymol.session).get(_MARKS)


def _keep_marks(*_: Any, **__: Any) -> bool:
    """A session that was just loaded has replaced PyMOL's store, and with it marks that may be saved nowhere."""
    remember_marks(joined_texts(_latest[_MARKS], recall_marks(), lambda text: print(f" PhiSiCal: {text}")))
    return True


def remember_map(note: str | None) -> None:
    vars(pymol.session)["phisical_map"] = note
    if note:
        selections.select(MAP_CHOSEN, "none")
    else:
        selections.remove(MAP_CHOSEN)


def recall_map() -> str | None:
    note = vars(pymol.session).get("phisical_map")
    return note if note and selections.exists(MAP_CHOSEN) else None


def notes() -> dict[str, str]:
    """By the name of a hidden selection of the object's atoms."""
    return vars(pymol.session).setdefault("phisical_styles", {})


@lru_cache(maxsize=1)
def _from_sessions(_: census.Census) -> dict[str, list[str]]:
    """The selections of the notes that no watch has taken over, by object. Those of deleted objects are dropped."""
    found = defaultdict(list)
    for selection in notes().keys() - Watch.sentinels:
        if holders := selections.exists(selection) and cmd.get_object_list(selection):
            found[holders[0]].append(selection)
        else:
            del notes()[selection]
            selections.remove(selection)
    return found
