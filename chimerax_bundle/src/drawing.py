"""What we add to the scene: markers, the sticks and mesh of a close-up, and the ghost.

They are plain child models of their structure. They move, hide and close with it, are no atoms to be saved
with it, and need nothing of ours to come back from a session.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from chimerax.core.models import Model
from chimerax.geometry import Places, cylinder_rotations
from chimerax.surface import cylinder_geometry, sphere_geometry2
from numpy.typing import NDArray

from phisical_core.palette import rgba
from phisical_core.viewer import Mesh, Shapes

from .picking import BALLS, MARKERS, STICKS, pick_residues

CLOSE_UP, MESH, GHOST = "PhiSiCal close-up", "PhiSiCal mesh", "PhiSiCal suggestion"
_MARKER_NAMES = (MARKERS, "PhiSiCal borderline")  # the second is in the sessions of 1.0
_GEOMETRY = {BALLS: cache(lambda: sphere_geometry2(600)), STICKS: cache(lambda: cylinder_geometry(nc=16))}


def show_markers(structure: Any, markers: Shapes, coord_indices: NDArray) -> None:
    group = _child(structure, MARKERS)
    if group is None:
        remove_markers(structure)
        group = add_group(structure, MARKERS, saved=True)
    show_shapes(group, markers, coord_indices)


def remove_markers(structure: Any) -> None:
    structure.session.models.close([model for model in structure.child_models() if model.name in _MARKER_NAMES])


def add_group(structure: Any, name: str, saved: bool = False) -> Any:
    group = Model(name, structure.session)
    group.SESSION_SAVE = saved
    structure.add([group])
    return group


def close(group: Any) -> None:
    if group is not None and not group.deleted:
        if group.id is None:  # it has been removed with its structure, which may come back
            group.parent.remove_drawing(group, delete=False)
        group.session.models.close([group])


def show_shapes(group: Any, shapes: Shapes, coord_indices: NDArray | None = None) -> None:
    """As instances of one sphere and one cylinder. `coord_indices` are those of the atoms that the balls pick."""
    starts, ends = (shapes.sticks[:, end].copy() for end in range(2))
    frames = np.empty((len(starts), 4, 4), np.float32)
    if len(frames):
        cylinder_rotations(starts, ends, shapes.stick_radii, frames)
    frames[:, 3, :3] = (starts + ends) / 2
    _show_instances(group, STICKS, Places(opengl_array=frames), shapes.stick_colors)
    _show_instances(group, BALLS, Places(shift_and_scale=shapes.balls), shapes.ball_colors)
    if coord_indices is not None:
        pick_residues(group, coord_indices)


def show_meshes(group: Any, meshes: Sequence[Mesh]) -> None:
    from chimerax.map._map import contour_surface, principle_plane_edges

    for box, level, color in meshes:
        # ChimeraX indexes a grid by z, y and x.
        vertices, triangles = contour_surface(box.values.T, level, cap_faces=False)
        middle = (len(box.values) - 1) / 2
        # A ball of mesh looks the same from all sides, where a cube's corners would be in the way.
        triangles = triangles[(np.linalg.norm(vertices - middle, axis=1) <= middle)[triangles].all(axis=1)]
        if not len(triangles):
            continue
        in_grid_planes = np.empty(len(triangles), np.uint8)
        principle_plane_edges(vertices, triangles, in_grid_planes)
        model = _add_part(group, f"level {level:.3g}")
        xyz = (box.origin + box.spacing * vertices).astype(np.float32)
        model.set_geometry(xyz, None, triangles, edge_mask=in_grid_planes)
        model.display_style, model.use_lighting, model.color = model.Mesh, False, rgba(color)
        model.casts_shadows = False


def _show_instances(group: Any, name: str, places: Any, colors: NDArray) -> Any:
    model = _child(group, name)
    if not len(colors):
        close(model)
        return None
    if model is None:
        model = _add_part(group, name)
        model.SESSION_SAVE_DRAWING = True
        model.set_geometry(*_GEOMETRY[name]())
        model.casts_shadows = False  # a halo would put its own residue in the dark
    model.set_positions(places)  # the property would first compare them, one by one
    model.colors = colors
    return model


def _add_part(group: Any, name: str) -> Any:
    model = Model(name, group.session)
    model.SESSION_SAVE, model.pickable = group.SESSION_SAVE, False
    group.add([model])
    return model


def _child(model: Any, name: str) -> Any:
    return next((each for each in model.child_models() if each.name == name), None)
