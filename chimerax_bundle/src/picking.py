"""A click on a marker picks its residue.

Markers are plain models, so that a session opens without the bundle. So their picking is put on each instance, and
again on those that a session brings. Atoms are named by their coordinate index, which outlasts edits and sessions.
"""

from functools import partial
from typing import Any

import numpy as np
from chimerax.atomic import PickedResidue, Structure
from chimerax.geometry import closest_cylinder_intercept, closest_sphere_intercept
from numpy.typing import NDArray

from .attributes import MARKED_ATOMS

MARKERS, BALLS, STICKS = "PhiSiCal markers", "balls", "sticks"


def pick_residues(group: Any, coord_indices: NDArray) -> None:
    """`group` is a child of a structure, and its balls have one of these indices each."""
    group.first_intercept = partial(_first_intercept, group, coord_indices)
    Structure.register_attr(group.session, MARKED_ATOMS, "PhiSiCal")
    setattr(group.parent, MARKED_ATOMS, coord_indices.astype("<i4").tobytes())


def resume_picking(model: Any) -> None:
    """For any model that has come from a session."""
    if model.name == MARKERS and (kept := getattr(model.parent, MARKED_ATOMS, None)):
        pick_residues(model, np.frombuffer(kept, "<i4"))


def _first_intercept(group: Any, coord_indices: NDArray, start: NDArray, end: NDArray, exclude: Any = None) -> Any:
    distance, ball = _first_ball({part.name: part for part in group.child_models() if part.display}, start, end)
    if distance is None:
        return None
    structure, atoms = group.parent, group.parent.atoms
    owners = atoms[atoms.coord_indices == coord_indices[ball]].residues
    if not len(owners):
        return None
    # The residue's own atoms and bonds stay within reach inside a halo, to be dragged and turned.
    behind = structure.first_intercept(
        *(structure.position * np.array([start, end])),
        exclude=lambda drawing: drawing.name == MARKERS or bool(exclude and exclude(drawing)),
    )
    if getattr(behind, "residue", None) is owners[0]:
        behind.distance = min(behind.distance, distance)
        return behind
    return PickedResidue(owners[0], distance)


def _first_ball(parts: dict[str, Any], start: NDArray, end: NDArray) -> tuple[float | None, int]:
    """How far along the line the first shape is, and which ball it is. A stick stands for the ball at its end."""
    if BALLS not in parts:
        return None, 0
    places = parts[BALLS].positions.array()
    centres = places[:, :, 3].copy()
    distance, ball = closest_sphere_intercept(centres, places[:, 0, 0].copy(), start, end)
    if STICKS in parts:
        frames = parts[STICKS].positions.array()
        bases, tips = (frames[:, :, 3] + side * frames[:, :, 2] for side in (-0.5, 0.5))
        nearer, stick = closest_cylinder_intercept(bases, tips, np.linalg.norm(frames[:, :, 0], axis=1), start, end)
        if nearer is not None and (distance is None or nearer < distance):
            return nearer, int(np.linalg.norm(centres - tips[stick], axis=1).argmin())
    return distance, ball
