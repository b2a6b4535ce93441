"""Looking at the residue in focus through a slab, and giving the user's own clipping back.

What the user had is kept in the session's metadata, which ChimeraX saves as it is.
"""

from typing import Any

import numpy as np
from chimerax.geometry import Bounds, Place
from numpy.typing import NDArray

_OWN_CLIPPING = "phisical_own_clipping"
_PLANES = ("near", "far")
# Å: the room in front of and behind the atoms in focus, and on each side of a ghost.
_IN_FRONT, _BEHIND, _AROUND_GHOST = 1.2, 2.5, 1.0
_DEEPEST = 2.5  # Å: a long side chain beside a peptide is cut, or all around it would be in the way


def look_at(session: Any, centre: NDArray, radius: float, axes: NDArray, xyz: NDArray) -> None:
    """In scene coordinates. The rows of `axes` point right, up and at the eye; `xyz` are the atoms in focus."""
    view = session.main_view
    if not is_clipped_by_us(session) or not _still_ours(session):
        session.metadata[_OWN_CLIPPING] = {"depths": _depths(view), "pivot": view.center_of_rotation_method}
    heights = np.clip(np.append((xyz - centre) @ axes[2], 0), -_DEEPEST, _DEEPEST)
    view.camera.position = Place()
    view.view_all(Bounds((-radius, -radius, 0), (radius, radius, 0)))
    view.camera.position = Place(axes=axes, origin=centre) * view.camera.position
    view.center_of_rotation = centre
    _clip(view, {"near": -heights.max() - _IN_FRONT, "far": -heights.min() + _BEHIND})
    for plane in map(view.clip_planes.find_plane, _PLANES):
        plane.phisical = True
    session.metadata[_OWN_CLIPPING]["slab"] = _thickness(view)
    view.center_of_rotation_method = "center of view"


def make_room(session: Any, xyz: NDArray) -> None:
    """Widen our slab to take in these points of the scene."""
    view = session.main_view
    if is_clipped_by_us(session) and _still_ours(session):
        for plane in filter(None, map(view.clip_planes.find_plane, _PLANES)):
            inside = ((xyz - plane.plane_point) @ plane.normal).min(initial=np.inf) - _AROUND_GHOST
            plane.plane_point = plane.plane_point + min(inside, 0) * plane.normal
        session.metadata[_OWN_CLIPPING]["slab"] = _thickness(view)


def is_clipped_by_us(session: Any) -> bool:
    return _OWN_CLIPPING in session.metadata


def put_back(session: Any) -> None:
    """The view has moved, so the user's planes come back as far from the centre of rotation as they were."""
    view, own = session.main_view, session.metadata[_OWN_CLIPPING]
    if _still_ours(session):
        _clip(view, own["depths"])
    if view.center_of_rotation_method == "center of view":
        view.center_of_rotation_method = own["pivot"]
    del session.metadata[_OWN_CLIPPING]


def _still_ours(session: Any) -> bool:
    """Whether the planes are those that we made, however moved; or, after a session, a slab of our thickness."""
    view = session.main_view
    if any(hasattr(view.clip_planes.find_plane(name), "phisical") for name in _PLANES):
        return True
    return abs(_thickness(view) - session.metadata[_OWN_CLIPPING]["slab"]) < 1e-3


def _thickness(view: Any) -> float:
    depths = _depths(view)
    return depths.get("far", np.inf) - depths.get("near", -np.inf)


def _depths(view: Any) -> dict[str, float]:
    """How far behind the centre of rotation each plane is."""
    planes = filter(None, map(view.clip_planes.find_plane, _PLANES))
    forward = view.camera.view_direction()
    return {plane.name: float((plane.plane_point - view.center_of_rotation) @ forward) for plane in planes}


def _clip(view: Any, depths: dict[str, float]) -> None:
    centre = view.center_of_rotation
    for name in _PLANES:
        view.clip_planes.remove_plane(name)
    for name, depth in depths.items():
        view.clip_planes.set_clip_position(name, centre + depth * view.camera.view_direction(), view)
