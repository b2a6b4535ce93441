"""What we add to the scene: markers, the ghost and the legend. None of it is atoms, so none is saved with a model."""

import numpy as np
from numpy.typing import NDArray
from pymol import cgo, cmd

from phisical_core.palette import CATEGORY_COLORS, GHOST_COLOR, GHOST_RADIUS, MARKER_COLOR, SCALE, rgb
from phisical_core.verdicts import FAVORED_FROM, OUTLIER_BELOW

from .selections import users_selection_kept

MARKERS = "phisical_markers_"
GHOST = "phisical_ghost"
LEGEND = "phisical_legend"


@users_selection_kept()
def show_markers(name: str, markers: NDArray, state: int) -> None:
    """Balls, (n, 4) as x, y, z and radius, that are seen only in the state that they were scored in."""
    hidden = MARKERS + name in set(cmd.get_names("objects")) - set(cmd.get_names("objects", enabled_only=1))
    remove(MARKERS + name)
    if len(markers):
        balls = np.column_stack([np.full(len(markers), cgo.SPHERE), markers])
        cmd.load_cgo([cgo.COLOR, *_fractions(MARKER_COLOR), *balls.ravel().tolist()], MARKERS + name, state, zoom=0)
        if cmd.count_states(f"%{name}") > 1:
            cmd.set("static_singletons", 0, MARKERS + name)
        for innermost in groups_around(name)[:1]:
            cmd.group(innermost, MARKERS + name, "add")
        enable_markers(name, not hidden and name in cmd.get_names("objects", enabled_only=1))


def groups_around(name: str) -> list[str]:
    """From the smallest outwards."""
    groups = {group: cmd.get_object_list(f"%{group}") or [] for group in cmd.get_names_of_type("object:group")}
    return sorted((group for group in groups if name in groups[group]), key=lambda group: len(groups[group]))


def enable_markers(name: str, on: bool) -> None:
    if MARKERS + name in cmd.get_names("objects"):
        (cmd.enable if on else cmd.disable)(MARKERS + name)


@users_selection_kept()
def show_ghost(sticks: NDArray | None) -> None:
    remove(GHOST)
    if sticks is not None:
        color = _fractions(GHOST_COLOR)
        shapes = [[cgo.SAUSAGE, *ends.ravel().tolist(), GHOST_RADIUS, *color, *color] for ends in sticks]
        cmd.load_cgo([number for shape in shapes for number in shape], GHOST, 1, zoom=0)


@users_selection_kept()
def show_legend(mode: str | None) -> None:
    """A colour bar in bits."""
    remove(LEGEND)
    if mode == "compression":
        levels, colors = list(SCALE), list(SCALE.values())
    elif mode:
        levels = [min(SCALE), OUTLIER_BELOW, OUTLIER_BELOW, FAVORED_FROM, FAVORED_FROM, max(SCALE)]
        colors = [CATEGORY_COLORS[name] for name in ("outlier", "allowed", "favored") for _ in range(2)]
    else:
        return
    cmd.ramp_new(LEGEND, "none", levels, [_fractions(color) for color in colors], zero=0)


def remove(name: str) -> None:
    # `delete` would take a name that is not there for the start of another.
    if name in cmd.get_names("all"):
        cmd.delete(name)


def _fractions(color: str) -> list[float]:
    return [part / 255 for part in rgb(color)]
