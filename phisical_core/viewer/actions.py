"""The commands for filters and maps, as both viewers offer them."""

from dataclasses import replace

from ..errors import PhisicalError
from .filters import EVERY_RESIDUE, FILTERS
from .inspector import Inspector


def set_filter(inspector: Inspector, name: str) -> None:
    """Choose what the table lists and Next visits: one of `FILTERS`, or the start of just one."""
    wanted = name.strip().strip("'\"").lower().replace("_", " ")
    matches = [each for each in FILTERS if each.startswith(wanted)]
    matches = [EVERY_RESIDUE] if wanted == "all" else matches
    if len(matches) != 1:
        raise PhisicalError(f"unknown filter {name!r}: use one of {', '.join(FILTERS)}")
    if matches[0] != inspector.filter.name:
        inspector.filter = replace(inspector.filter, name=matches[0])
        back = '; the filter "all" goes back to every problem' * (matches[0] != EVERY_RESIDUE)
        inspector.viewer.say(f"Next visits {inspector.filter.for_stepping()}{back}")
        inspector.changed()


def use_map(inspector: Inspector) -> None:
    """After the choice of map has changed: apply it to the structures in view, and say what they are in."""
    workspace = inspector.workspace
    workspace.refresh(check_labels=True)
    followed = workspace.follow(inspector.in_view())
    if not any(tracked.result.map for tracked, _ in followed):
        inspector.viewer.say("no map is in use")


def switch_mesh(inspector: Inspector, on: bool) -> None:
    inspector.workspace.context.maps.mesh = on
    inspector.close_up.draw_meshes()
    inspector.viewer.say(f"the local mesh is {'on' if on else 'off'}")
    inspector.changed()
