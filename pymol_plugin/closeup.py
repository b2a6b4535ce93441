"""Showing the residue that the user has gone to, and giving the display back.

What we have changed is kept in hidden selections, which follow the atoms through edits, renamings and sessions.
"""

import numpy as np
import pymol
from numpy.typing import NDArray
from pymol import cmd

from phisical_core.viewer import Focus

from . import objects, selections

# With no cartoon or ribbon on a residue, the side-chain helpers leave its backbone alone.
_IN_THE_WAY = ("cartoon", "ribbon", "spheres")
# For each change, the selection of the atoms that it was made to.
SHOWN = {"sticks": objects.hidden_name("sticks"), "lines": objects.hidden_name("lines")}
_HIDDEN = {each: objects.hidden_name(f"no_{each}") for each in (*_IN_THE_WAY, "sticks")}
_FOCUS, _SURROUNDINGS = objects.hidden_name("focus"), objects.hidden_name("surroundings")
_CLIPPING = "phisical_clipping"  # in `pymol.session`: the user's planes, in Å from the centre towards the back

_FRONT, _BACK = 2.5, 5.0  # Å: the least room before the centre, and behind it
_MARGIN = 1.0  # Å between the atoms in focus and the planes


def show(residue: str, surroundings: str) -> None:
    """Both are selections: the one is shown in sticks, and the rest of the other in lines, for clicks to land on."""
    _give_back_atoms()
    selections.select(_FOCUS, residue)
    selections.select(_SURROUNDINGS, surroundings)
    neighbours = f"({surroundings} and not {residue})"
    for representation, kept in _HIDDEN.items():
        atoms = {"sticks": neighbours, "spheres": f"{surroundings} and polymer"}.get(representation, surroundings)
        if selections.select(kept, f"{atoms} and rep {representation}"):
            cmd.hide(representation, kept)
    for (representation, kept), atoms in zip(SHOWN.items(), (residue, surroundings), strict=True):
        if selections.select(kept, f"{atoms} and not rep {representation}"):
            cmd.show(representation, kept)


def neighbours_bonds(state: int) -> NDArray:
    """As PyMOL's indices, shape (bonds, 2). We draw their thin sticks: a radius set on a bond can crash PyMOL."""
    if not selections.exists(_SURROUNDINGS):
        return np.empty((0, 2), np.intp)
    found: list[int] = []
    cmd.iterate_state(state, _SURROUNDINGS, "add(index)", space={"add": found.append})
    pairs = np.array([bond[:2] for bond in cmd.get_bonds(_SURROUNDINGS, state)], np.intp).reshape(-1, 2)
    bonds = np.array(found, np.intp)[pairs]
    return bonds[~np.isin(bonds, [index for _, index in cmd.index(_FOCUS)]).all(axis=1)]


def look_at(focus: Focus, xyz: NDArray) -> None:
    """See the part at fault face on, and clip closely around its atoms, `xyz`."""
    view, centre, axes = list(cmd.get_view()), focus.centre, focus.axes
    if not _is_our_slab(view):
        vars(pymol.session)[_CLIPPING] = {"own": [view[15] + view[11], view[16] + view[11]]}
    width, height = cmd.get_viewport()
    offsets = np.nan_to_num((xyz - centre) @ axes.T)
    reach = np.maximum(np.abs(offsets[:, :2]).max(axis=0) + _MARGIN, focus.radius) * (height / max(width, 1), 1)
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
        return
    _give_back_atoms()
    view = list(cmd.get_view())
    if _is_our_slab(view):
        view[15:17] = (plane - view[11] for plane in vars(pymol.session)[_CLIPPING]["own"])
        cmd.set_view(view, animate=0)
    vars(pymol.session).pop(_CLIPPING, None)


def _is_our_slab(view: list[float]) -> bool:
    """Turning, moving and zooming by mouse keep its thickness; `zoom`, `orient` and `clip` make it the user's."""
    return abs(view[16] - view[15] - vars(pymol.session).get(_CLIPPING, {}).get("slab", np.inf)) < 0.01


def _give_back_atoms() -> None:
    present = set(cmd.get_names("selections"))
    for change, kept in ((cmd.hide, SHOWN), (cmd.show, _HIDDEN)):
        for representation, selection in kept.items():
            if selection in present:
                change(representation, selection)
                cmd.delete(selection)
    for selection in present & {_FOCUS, _SURROUNDINGS}:
        cmd.delete(selection)
