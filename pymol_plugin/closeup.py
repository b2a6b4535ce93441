"""Showing the residue that the user has gone to, and giving the display back.

What we have changed is kept in hidden selections, which follow the atoms through edits, renamings and sessions.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pymol
from numpy.typing import NDArray
from pymol import cmd
from pymol.setting import index_dict

from phisical_core.viewer import Focus

from . import census, colors, labels, objects, selections

# With no cartoon or ribbon on a residue, the side-chain helpers leave its backbone alone.
_IN_THE_WAY = ("cartoon", "ribbon", "spheres")
# For each change, the selection of the atoms that it was made to.
SHOWN = {each: objects.hidden_name(each) for each in ("sticks", "lines")}
_HIDDEN = {each: objects.hidden_name(f"no_{each}") for each in (*_IN_THE_WAY, "sticks", "lines")}
_FOCUS, SURROUNDINGS = objects.hidden_name("focus"), objects.hidden_name("surroundings")
_CLIPPING = "phisical_clipping"  # in `pymol.session`: the user's planes, in Å from the centre towards the back
_RECORD = "phisical_close_up"  # there too: the core's note, the object's own settings, and hidden members
_POLYMER = 1 << 27  # among an atom's flags
_BONDS = 1 << pymol.viewing.repres["sticks"] | 1 << pymol.viewing.repres["lines"]
# Of the object, meanwhile. Its sticks and lines stay within our sleeves. Each value is exact in float32.
_SETTINGS = {"all_states": 0, "stick_radius": 0.125, "line_width": 0.25, "valence": 0}
_SPLIT_STATE = re.compile(r"(.+)_\d{4}")  # as `split_states` names them

_FRONT, _BACK = 2.5, 5.0  # Å: the least room before the centre, and behind it
_MARGIN = 1.0  # Å between the atoms in focus and the planes


def show(name: str, residue: NDArray, neighbours: NDArray, hidden: NDArray, note: str) -> None:
    """By PyMOL's indices: the residue is shown in sticks, and its neighbours in lines, for clicks to land on.

    Each call that takes a selection goes through every atom, so none is made where there is nothing to change.
    """
    _give_back_atoms()
    surroundings = np.append(residue, neighbours)
    cmd.select_list(_FOCUS, name, residue.tolist(), mode="index")
    cmd.select_list(SURROUNDINGS, name, surroundings.tolist(), mode="index")
    every = np.append(surroundings, hidden)
    found: list[tuple[int, int]] = []
    cmd.alter_list(name, [[index, "add((reps, flags))"] for index in every.tolist()], space={"add": found.append})
    reps, flags = np.array(found, np.int64).reshape(-1, 2).T
    is_own, is_hidden = np.arange(len(every)) < len(residue), np.arange(len(every)) >= len(surroundings)
    to_hide = {"sticks": ~is_own, "spheres": is_hidden | (flags & _POLYMER > 0), "lines": is_hidden}
    for change, kept, chosen in (
        (cmd.hide, _HIDDEN, to_hide),
        (cmd.show, SHOWN, {"sticks": is_own, "lines": ~is_hidden}),
    ):
        for representation, selection in kept.items():
            is_on = reps & (1 << pymol.viewing.repres[representation]) > 0
            if len(atoms := every[chosen.get(representation, True) & (is_on if kept is _HIDDEN else ~is_on)]):
                cmd.select_list(selection, name, atoms.tolist(), mode="index")
                change(representation, selection)
    vars(pymol.session)[_RECORD] = {"note": note, **_show_alone(name)}


def recall() -> tuple[str, str] | None:
    """The object in focus, and the note."""
    return (names[0], note) if (note := _record().get("note")) and (names := cmd.get_object_list(_FOCUS)) else None


def has_hidden(name: str) -> bool:
    return name in vars(pymol.session).get(_RECORD, {}).get("members", ()) and selections.exists(_FOCUS)


def on_show(state: int) -> dict[int, tuple | None]:
    """By index, the coordinates of the atoms of the close-up, before any object matrix; None for one that is hidden."""
    found: dict[int, tuple | None] = {}
    if selections.exists(SURROUNDINGS):
        expression = f"found[index] = (x, y, z) if reps & {_BONDS} else None"
        cmd.iterate_state(state, SURROUNDINGS, expression, space={"found": found})
    return found


def look_at(focus: Focus, xyz: NDArray) -> None:
    """See the part at fault face on, and clip closely around its atoms, `xyz`."""
    view, centre, axes = list(cmd.get_view()), focus.centre, focus.axes
    if not _is_our_slab(view):
        vars(pymol.session)[_CLIPPING] = {"own": [view[15] + view[11], view[16] + view[11]]}
    width, height = cmd.get_viewport()
    offsets = np.nan_to_num((xyz - centre) @ axes.T)
    reach = np.maximum(np.abs(offsets[:, :2]).max(axis=0) + _MARGIN, focus.in_view) * (height / max(width, 1), 1)
    distance = reach.max() / np.tan(np.radians(cmd.get_setting_float("field_of_view") / 2))
    front, back = max(offsets[:, 2].max() + _MARGIN, _FRONT), max(_MARGIN - offsets[:, 2].min(), _BACK)
    view[:17] = *axes.T.ravel(), 0, 0, -distance, *centre, distance - front, distance + back
    cmd.set_view(list(map(float, view)), animate=0)
    vars(pymol.session)[_CLIPPING]["slab"] = float(front + back)


def make_room(xyz: NDArray) -> None:
    """Widen our slab to take in these points."""
    view = np.array(cmd.get_view())
    if _is_our_slab(view.tolist()):
        depths = -view[11] - np.nan_to_num(xyz - view[12:15]) @ view[:9].reshape(3, 3)[:, 2]
        view[15:17] = min(view[15], max(depths.min() - _MARGIN, _MARGIN)), max(view[16], depths.max() + _MARGIN)
        cmd.set_view(view.tolist(), animate=0)
        vars(pymol.session)[_CLIPPING]["slab"] = float(view[16] - view[15])


def give_back(name: str) -> None:
    """Unless the residue in focus is in another object. The view stays, but not our clipping."""
    if selections.exists(_FOCUS) and (cmd.get_object_list(_FOCUS) or [name]) != [name]:
        _clear_copy(name)
        return
    _give_back_atoms()
    _clear_copy(name)
    view = list(cmd.get_view())
    if _is_our_slab(view):
        view[15:17] = (plane - view[11] for plane in vars(pymol.session)[_CLIPPING]["own"])
        cmd.set_view(view, animate=0)
    vars(pymol.session).pop(_CLIPPING, None)


def _is_our_slab(view: list[float]) -> bool:
    """Turning, moving and zooming by mouse keep its thickness; `zoom`, `orient` and `clip` make it the user's."""
    return abs(view[16] - view[15] - vars(pymol.session).get(_CLIPPING, {}).get("slab", np.inf)) < 0.01


def _clear_copy(name: str) -> None:
    """One that was made during a close-up has its settings, and nothing that says what it had before."""
    own = colors.own_settings(name) if name in census.now().molecules else {}
    if all(own.get(index_dict[setting]) == value for setting, value in _SETTINGS.items()):
        for setting in _SETTINGS:
            cmd.unset(setting, name)


def _record() -> dict[str, Any]:
    """PyMOL's store for sessions outlasts `delete all`, and the selection does not."""
    return vars(pymol.session).get(_RECORD, {}) if selections.exists(_FOCUS) else {}


def _show_alone(name: str) -> dict[str, Any]:
    """Without its other states, or the objects that were split from the same one. Returns what to give back."""
    own = colors.own_settings(name)
    changed: dict[str, Any] = {"settings": {setting: own.get(index_dict[setting]) for setting in _SETTINGS}}
    for setting, value in _SETTINGS.items():
        cmd.set(setting, value, name)
    if split := _SPLIT_STATE.fullmatch(name):
        others = (_SPLIT_STATE.fullmatch(each) for each in census.now().shown - {name})
        changed["members"] = [other[0] for other in others if other and other[1] == split[1]]
        _switch(cmd.disable, changed["members"])
    return changed


def _switch(change: Any, names: Sequence[str]) -> None:
    if names := [name for name in names if name in census.now().molecules]:
        change(" ".join(names))
        census.retake()


def _give_back_atoms() -> None:
    labels.remove()
    record = _record()
    vars(pymol.session).pop(_RECORD, None)
    _switch(cmd.enable, record.get("members", ()))
    for name in (record and cmd.get_object_list(_FOCUS)) or ():
        now = colors.own_settings(name)
        for setting, own in record["settings"].items():
            if now.get(index_dict[setting]) == _SETTINGS[setting]:  # else the user has set it since
                cmd.unset(setting, name) if own is None else cmd.set(setting, own, name)
    present = set(cmd.get_names("selections"))
    for change, kept in ((cmd.hide, SHOWN), (cmd.show, _HIDDEN)):
        for representation, selection in kept.items():
            if selection in present:
                change(representation, selection)
                cmd.delete(selection)
    for selection in present & {_FOCUS, SURROUNDINGS}:
        cmd.delete(selection)
