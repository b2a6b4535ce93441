"""What we add to the scene: markers, the ghost and the colour key.

Markers and the ghost are plain child models of their structure. They move, hide and close with it, are no atoms to be
saved with it, and need nothing of ours to come back from a session.
"""

from functools import cache
from itertools import count
from typing import Any

import numpy as np
from chimerax.core.models import Model
from chimerax.geometry import Places, cylinder_rotations
from chimerax.surface import cylinder_geometry, sphere_geometry2
from numpy.typing import NDArray

from phisical_core.palette import GHOST_COLOR, GHOST_RADIUS, MARKER_COLOR, MODES, legend, rgb

MARKERS = "PhiSiCal borderline"
GHOST = "PhiSiCal suggestion"
# Out of the way: scripts, and users, count on the second structure that they open being #2.
_KEY_NUMBER = 999
_sphere = cache(lambda: sphere_geometry2(200))


def child(structure: Any, name: str) -> Any:
    return next((model for model in structure.child_models() if model.name == name), None)


def remove(structure: Any, name: str) -> None:
    if (model := child(structure, name)) is not None:
        structure.session.models.close([model])


def show_markers(structure: Any, markers: NDArray) -> None:
    """Balls, (n, 4) as x, y, z and radius, as instances of one sphere."""
    model = child(structure, MARKERS)
    if model is None:
        model = _add(structure, MARKERS)
        model.SESSION_SAVE_DRAWING = True
    model.set_geometry(*(_sphere() if len(markers) else (None, None, None)))
    model.positions = Places(shift_and_scale=markers.astype(np.float32)) if len(markers) else Places()
    model.color = (*rgb(MARKER_COLOR), 255)


def show_ghost(structure: Any, sticks: NDArray) -> Any:
    """Bonds, (n, 2, 3), as instances of one cylinder."""
    starts, ends = (np.ascontiguousarray(sticks[:, end], np.float32) for end in range(2))
    frames = np.empty((len(sticks), 4, 4), np.float32)
    cylinder_rotations(starts, ends, np.full(len(sticks), GHOST_RADIUS, np.float32), frames)
    frames[:, 3, :3] = (starts + ends) / 2
    model = _add(structure, GHOST)
    model.SESSION_SAVE = False
    model.set_geometry(*cylinder_geometry(nc=16))
    model.positions = Places(opengl_array=frames)
    model.color = (*rgb(GHOST_COLOR), 255)
    return model


def show_key(session: Any, mode: str | None) -> None:
    """ChimeraX has one colour key. If the user has made their own, it stays."""
    from chimerax.color_key.model import get_model

    key = get_model(session, create=False)
    shown = None if key is None else [label for _, label in key.rgbas_and_labels]
    if shown is not None and shown not in ([label for _, label in legend(each)] for each in MODES):
        return
    if mode is None:
        if key is not None:
            session.models.close([key])
        return
    if key is None:
        key = get_model(session, add_created=False)
        key.id = next((number,) for number in count(_KEY_NUMBER) if not session.models.have_id((number,)))
        session.models.add([key], root_model=True)
        key.pos, key.size, key.font_size = (0.42, 0.06), (0.54, 0.03), 14
    key.color_treatment = key.CT_DISTINCT if mode == "category" else key.CT_BLENDED
    key.rgbas_and_labels = [((*np.divide(rgb(color), 255).tolist(), 1.0), label) for color, label in legend(mode)]


def _add(structure: Any, name: str) -> Any:
    model = Model(name, structure.session)
    model.pickable = False  # a click goes through to the atom
    structure.add([model])
    return model
