"""What we add to the scene. None of it is atoms, so none is saved with a model."""

import numpy as np
from numpy.typing import NDArray
from pymol import cgo, cmd

from phisical_core.palette import CATEGORY_COLORS, GHOST_COLOR, GHOST_RADIUS, SCALE, rgb
from phisical_core.verdicts import FAVORED_FROM, OUTLIER_BELOW

from . import objects

# Roles, as in `objects`.
GHOST = "ghost"
LEGEND = "legend"


def show_balls(role: str, balls: NDArray, color: str, state: int) -> str:
    """Draw balls, (n, 4) as x, y, z and radius, and return their object's name."""
    spheres = np.column_stack([np.full(len(balls), cgo.SPHERE), balls])
    return _show_shapes(role, [cgo.COLOR, *_fractions(color), *spheres.ravel().tolist()], state)


def show_ghost(sticks: NDArray | None) -> None:
    if sticks is None:
        objects.remove(GHOST)
        return
    color = _fractions(GHOST_COLOR)
    shapes = [[cgo.SAUSAGE, *ends.ravel().tolist(), GHOST_RADIUS, *color, *color] for ends in sticks]
    _show_shapes(GHOST, [number for shape in shapes for number in shape], 1)


def show_legend(mode: str | None) -> None:
    """A colour bar in bits."""
    if mode == "compression":
        levels, colors = list(SCALE), list(SCALE.values())
    elif mode:
        levels = [min(SCALE), OUTLIER_BELOW, OUTLIER_BELOW, FAVORED_FROM, FAVORED_FROM, max(SCALE)]
        colors = [CATEGORY_COLORS[name] for name in ("outlier", "allowed", "favored") for _ in range(2)]
    else:
        objects.remove(LEGEND)
        return
    objects.make(LEGEND, lambda name: cmd.ramp_new(name, "none", levels, list(map(_fractions, colors)), zero=0))


def is_enabled(name: str) -> bool:
    return name in cmd.get_names("objects", enabled_only=1)


def _show_shapes(role: str, shapes: list[float], state: int) -> str:
    return objects.make(role, lambda name: cmd.load_cgo(shapes, name, state, zoom=0))


def _fractions(color: str) -> list[float]:
    return [part / 255 for part in rgb(color)]
