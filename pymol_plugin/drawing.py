"""What we add to the scene. None of it is atoms, so none is saved with a model."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from chempy.brick import Brick
from numpy.typing import NDArray
from pymol import cgo, cmd

from phisical_core.structure import run_starts
from phisical_core.viewer import Mesh, Shapes

from . import closeup, objects

# Roles, as in `objects`.
GHOST = "ghost"
LEGEND = "legend"
# Those of the meshes, in the order in which the core gives them, each with that of its small map.
_MESHES = {"mesh": "density", "positive": "difference", "negative": "difference"}


def show_shapes(role: str, shapes: Shapes, state: int) -> str:
    """Returns their object's name."""
    stick_colors = shapes.stick_colors[:, :3] / 255
    numbers = [cgo.PICK_COLOR, 0.0, cgo.cPickableThrough]  # or they would hide the atoms inside them from a click
    numbers += _rows(cgo.SAUSAGE, shapes.sticks.reshape(-1, 6), shapes.stick_radii, stick_colors, stick_colors)
    bounds = [*np.flatnonzero(run_starts(*shapes.ball_colors.T)).tolist(), len(shapes.balls)]
    for start, end in pairwise(bounds):
        *color, alpha = (shapes.ball_colors[start] / 255).tolist()
        numbers += cgo.ALPHA, alpha, cgo.COLOR, *color
        numbers += _rows(cgo.SPHERE, shapes.balls[start:end])
    numbers += cgo.ALPHA, 0.99  # of nothing: PyMOL lets a click through only an object that has some transparency
    return objects.make(role, lambda name: cmd.load_cgo(numbers, name, state, zoom=0))


def show_ghost(ghost: Shapes) -> None:
    if ghost.empty:
        objects.remove(GHOST)
    else:
        show_shapes(GHOST, ghost, 1)
        closeup.make_room(ghost.balls[:, :3])


def show_meshes(meshes: Sequence[Mesh]) -> None:
    """Each is contoured from a small map of our own. One that the user has hidden stays hidden."""
    hidden = {role for role in _MESHES if (name := objects.find(role)) and not is_enabled(name)}
    for role in (*_MESHES, *_MESHES.values()):
        objects.remove(role)
    for (role, map_role), mesh in zip(_MESHES.items(), meshes, strict=False):
        name = _contour(role, objects.find(map_role) or _load_box(map_role, mesh), mesh)
        if role in hidden:
            cmd.disable(name)


def show_legend_switch(on: bool) -> None:
    """An object with nothing in it, by which the legend is turned on and off."""
    if not on:
        objects.remove(LEGEND)
    elif not (name := objects.find(LEGEND)) or cmd.get_type(name) != "object:cgo":  # 1.0.0 had a colour bar
        objects.make(LEGEND, lambda name: cmd.load_cgo([cgo.COLOR, 1.0, 1.0, 1.0], name, 1, zoom=0))


def is_enabled(name: str) -> bool:
    return name in cmd.get_names("objects", enabled_only=1)


def _load_box(role: str, mesh: Mesh) -> str:
    brick = Brick.from_numpy(mesh.box.values, [mesh.box.spacing] * 3, mesh.box.origin.tolist())
    name = objects.make(role, lambda name: cmd.load_brick(brick, name, zoom=0))
    cmd.disable(name)
    return name


def _contour(role: str, source: str, mesh: Mesh) -> str:
    name = objects.make(role, lambda name: cmd.isomesh(name, source, mesh.level))
    for setting, value in (("mesh_color", "0x" + mesh.color[1:]), ("mesh_width", 0.3), ("mesh_negative_visible", 0)):
        cmd.set(setting, value, name)
    if role == "mesh":  # PyMOL's thinnest lines are still bold enough to hide a ghost
        cmd.set("transparency", 0.35, name)
    return name


def _rows(*columns: float | NDArray) -> list[float]:
    """One CGO record for each row of the arrays, flattened. A lone number is in every record."""
    count = next(len(each) for each in columns if isinstance(each, np.ndarray))
    return np.column_stack([each if np.ndim(each) else np.full(count, each) for each in columns]).ravel().tolist()
