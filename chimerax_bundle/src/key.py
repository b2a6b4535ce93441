"""The colour key."""

from itertools import count
from typing import Any

import numpy as np

from phisical_core.palette import MODES, legend, rgb

# Out of the way: scripts, and users, count on the second structure that they open being #2.
_KEY_NUMBER = 999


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
