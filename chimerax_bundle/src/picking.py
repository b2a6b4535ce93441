"""A click on a marker picks its residue.

Markers are plain models, so that a session opens without the bundle. So their picking is put on each instance, and
again on those that a session brings. Atoms are named by their coordinate index, which outlasts edits and sessions.
"""

from functools import partial
from typing import Any

import numpy as np
from chimerax.atomic import PickedResidue, Structure
from chimerax.geometry import closest_sphere_intercept
from numpy.typing import NDArray

from .attributes import MARKED_ATOMS

MARKERS, BALLS = "PhiSiCal markers", "balls"


def pick_residues(balls: Any, coord_indices: NDArray) -> None:
    """`balls` is a grandchild of a structure, with one instance of a sphere for each index."""
    balls.pickable, balls.first_intercept = True, partial(_first_intercept, balls, coord_indices)
    if balls.parent.name == MARKERS:
        Structure.register_attr(balls.session, MARKED_ATOMS, "PhiSiCal")
        setattr(balls.parent.parent, MARKED_ATOMS, coord_indices.astype("<i4").tobytes())


def resume_picking(model: Any) -> None:
    """For any model that has come from a session."""
    if model.parent is None or model.parent.name != MARKERS:
        return
    model.pickable = False
    if model.name == BALLS and (kept := getattr(model.parent.parent, MARKED_ATOMS, None)):
        pick_residues(model, np.frombuffer(kept, "<i4"))


def _first_intercept(balls: Any, coord_indices: NDArray, start: NDArray, end: NDArray, exclude: Any = None) -> Any:
    places = balls.positions.array()
    distance, ball = closest_sphere_intercept(places[:, :, 3].copy(), places[:, 0, 0].copy(), start, end)
    if distance is None or balls.empty_drawing():
        return None
    structure = balls.parent.parent
    atoms = structure.atoms
    owners = atoms[atoms.coord_indices == coord_indices[ball]].residues
    if not len(owners):
        return None
    # The residue's own atoms and bonds stay within reach inside a halo, to be dragged and turned.
    behind = structure.first_intercept(
        *(structure.position * np.array([start, end])),
        exclude=lambda drawing: drawing is balls.parent or bool(exclude and exclude(drawing)),
    )
    if getattr(behind, "residue", None) is owners[0]:
        behind.distance = min(behind.distance, distance)
        return behind
    return PickedResidue(owners[0], distance)
