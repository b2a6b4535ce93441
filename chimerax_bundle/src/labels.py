"""The labels of a close-up. They are at points, and not on atoms, so the user's own labels are never touched."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from chimerax.label.label3d import ObjectLabel, ObjectLabels
from numpy.typing import NDArray

from phisical_core.viewer import Label

_SIZE = 12  # points, at any zoom


class _PointLabel(ObjectLabel):
    @property
    def text(self) -> str:
        """ChimeraX would take braces in a chain's name for a format."""
        return self.object.text

    def location(self, scene_position: Any = None) -> NDArray:
        return np.array(self.object.xyz)

    def _label_rectangle(self, *places: Any) -> NDArray:
        """About its point, where ChimeraX starts from it."""
        corners = super()._label_rectangle(*places)
        return corners - (corners[2] - corners[0]) / 2


def show_labels(group: Any, labels: Sequence[Label]) -> None:
    """In place of the group's earlier ones."""
    group.session.models.close([each for each in group.child_models() if isinstance(each, ObjectLabels)])
    if labels:
        model = ObjectLabels(group.session)
        model.SESSION_SAVE = False
        group.add([model])
        model.add_labels(labels, _PointLabel, group.session.main_view, {"size": _SIZE, "height": None})
