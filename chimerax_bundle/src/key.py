"""The colour key and its title. Both are ChimeraX's own sorts of model, so a session opens without the bundle."""

from itertools import count
from typing import Any

import numpy as np
from chimerax.color_key.model import get_model
from chimerax.label.label2d import Label, Labels, find_label, session_labels

from phisical_core.palette import MODES, key, legend, rgb

# Out of the way: scripts, and users, count on the second structure that they open being #2.
_FIRST_NUMBER = 999
_TITLE = "PhiSiCal key"
_CORNER, _SIZE, _FONT_SIZE = (0.42, 0.06), (0.54, 0.03), 14


def show_key(session: Any, mode: str | None) -> None:
    """ChimeraX has one colour key. If the user has made their own, it stays."""
    model = get_model(session, create=False)
    is_theirs = model is not None and not _is_ours(model)
    if is_theirs or mode is None:
        session.models.close([] if is_theirs or model is None else [model])
        _remove_title(session)
        return
    if model is None:
        model = _add(session, get_model(session, add_created=False))
        model.pos, model.size, model.font_size = _CORNER, _SIZE, _FONT_SIZE
    model.color_treatment = model.CT_DISTINCT if mode == "category" else model.CT_BLENDED
    model.rgbas_and_labels = [((*np.divide(rgb(color), 255).tolist(), 1.0), text) for color, text in legend(mode)]
    if not (title := find_label(session, _TITLE)):
        if not session_labels(session):
            _add(session, Labels(session))
        title = Label(session, _TITLE, size=_FONT_SIZE)
    title.text = key(mode).caption
    _follow(session, model)
    if not hasattr(model, "phisical"):
        model.phisical = True
        model.triggers.add_handler("key changed", lambda *_: _follow(session, model))
        model.triggers.add_handler("key closed", lambda *_: _remove_title(session))


def _follow(session: Any, model: Any) -> None:
    """The title keeps above the key, for as long as that is ours."""
    if not _is_ours(model):
        _remove_title(session)
    elif title := find_label(session, _TITLE):
        title.xpos, title.ypos = model.pos[0], model.pos[1] + model.size[1] + 0.01
        title.update_drawing()


def _remove_title(session: Any) -> None:
    if (title := find_label(session, _TITLE)) and (labels := session_labels(session)):
        session.models.close([labels if labels.all_labels == [title] else title.drawing])


def _is_ours(model: Any) -> bool:
    return [text for _, text in model.rgbas_and_labels] in ([text for _, text in legend(each)] for each in MODES)


def _add(session: Any, model: Any) -> Any:
    model.id = next((number,) for number in count(_FIRST_NUMBER) if not session.models.have_id((number,)))
    session.models.add([model], root_model=True)
    return model
