"""Sessions that release 1.0.0 saved. It coloured atoms in plain RGB, and kept the user's colours in settings."""

import json
from typing import Any

import pymol
from pymol import cmd
from pymol.setting import index_dict

from . import census, closeup, colors, memory, objects, selections
from .colors import BY_ATOM, Keeper, keepers

_NOTES = "phisical_notes"
_KEPT_COLOR = "label_connector_color"  # on each atom
_KEPT_CARTOON_COLOR = "cartoon_ring_color"  # on each CA
_KEPT_ON_OBJECT = {"stick_color": "dihedral_color", "line_color": "angle_color", "ribbon_color": "dash_color"}
_SELECTIONS = {"phisical_outlier", "phisical_allowed", "phisical_borderline"}
_OBJECTS = {"markers": "object:cgo", "ghost": "object:cgo", "legend": "object:ramp"}
_RGB = 0x40000000


def upgrade_session() -> None:
    """Do nothing unless such a session is open. Otherwise bring it to the present form, which looks the same."""
    stored = vars(pymol.session)
    if _NOTES not in stored:
        return
    notes = {name: note for name, note in stored[_NOTES].items() if selections.exists(name)}
    if notes:
        _adopt_names()
    memory.notes().update(notes)
    # A scene can bring the plain colours back at any time, so with scenes what was kept for them has to stay.
    for_scenes = bool(cmd.get_scene_list())
    wholly = [name for name, note in notes.items() if json.loads(note)["scope"] is None]
    for name in _convert_colors(for_scenes):
        _put_back_settings(name)
        colors.uncover(name)
    if for_scenes:
        stored[_NOTES] = {}
        return
    for selection in wholly:  # also where the user has painted over ours
        cmd.alter(selection, f"s.{_KEPT_COLOR} = None")
    del stored[_NOTES]


def _adopt_names() -> None:
    """Where it had coloured anything, 1.0.0 had taken these names for itself."""
    for name in cmd.get_names("objects"):
        role = name.removeprefix("phisical_")
        if role != name and _OBJECTS.get(role.partition("_")[0]) == cmd.get_type(name):
            objects.adopt(name, role)
    for name in _SELECTIONS.intersection(cmd.get_names("selections")):
        selections.adopt(name)
    if selections.exists("_phisical_sticks"):
        cmd.set_name("_phisical_sticks", closeup.SHOWN["sticks"])


def _convert_colors(for_scenes: bool) -> set[str]:
    """Returns the objects that had any."""
    known, found = keepers(), set()
    by_element: dict[tuple[str, str], int | None] = {}
    noted = set(filter(memory.recall, census.now().molecules))
    plain = {_RGB + rgb for rgb in colors.RGB}

    def convert(name: str, color: int, element: str, settings: Any) -> int:
        if index_dict[_KEPT_COLOR] in list(settings):
            by_element[name, element] = settings[_KEPT_COLOR] if for_scenes else colors.take(settings, _KEPT_COLOR)
        elif name not in found and name not in noted:
            return color  # the user's own, which only looks like ours
        found.add(name)
        # An atom with nothing kept is new, and took on a neighbour's colour, as in a mutation.
        own = by_element.get((name, element))
        return known.color(Keeper(color - _RGB, (cmd.get_object_color_index(name) if own is None else own,)))

    expression = "color = convert(model, color, elem, s) if color in plain else color"
    cmd.alter("all", expression, space={"convert": convert, "plain": plain})
    return found


def _put_back_settings(name: str) -> None:
    def put_back(settings: Any) -> None:
        if settings.cartoon_color == BY_ATOM and (own := colors.take(settings, _KEPT_CARTOON_COLOR)) is not None:
            settings.cartoon_color = None if own == BY_ATOM else own

    cmd.alter(f"%{name} and guide", "put_back(s)", space={"put_back": put_back})
    own = colors.own_settings(name)
    for setting, kept in _KEPT_ON_OBJECT.items():
        if own.get(index_dict[setting]) == BY_ATOM and index_dict[kept] in own:
            cmd.unset(kept, name)
            cmd.unset(setting, name)
            if cmd.get_setting_int(setting, name) != own[index_dict[kept]]:
                cmd.set(setting, own[index_dict[kept]], name)
