"""The mouse mode that sets the contour level. It is on Alt and the wheel, unless that is taken."""

from typing import Any

from chimerax.mouse_modes import MouseMode

_PIXELS_TO_A_CLICK = 20


class ContourMode(MouseMode):
    name = "phisical contour"
    icon_file = "icons/mesh.png"
    _turned = 0.0  # clicks; a touchpad sends fractions

    def wheel(self, event: Any) -> None:
        plain = self.session.ui.mouse_modes.mode("wheel", exact=True)
        if not self._turn(event.wheel_value()) and plain not in (None, self):
            plain.wheel(event)  # as it would have without us

    def mouse_drag(self, event: Any) -> None:
        self._turn(-self.mouse_motion(event)[1] / _PIXELS_TO_A_CLICK)

    def _turn(self, clicks: float) -> bool:
        from .viewer import viewer_of

        whole = int(self._turned + clicks)
        self._turned += clicks - whole
        if contour := viewer_of(self.session).inspector.turn_contour(whole):
            self.session.logger.status(f"PhiSiCal mesh at {contour}")
        return contour is not None


def add_mode(session: Any) -> None:
    modes = session.ui.mouse_modes
    modes.add_mode(mode := ContourMode(session))
    if modes.mode("wheel", ["alt"], exact=True) is None:
        modes.bind_mouse_mode("wheel", ["alt"], mode)


def remove_mode(session: Any) -> None:
    modes = session.ui.mouse_modes
    modes.remove_mode(mode := modes.named_mode(ContourMode.name))
    modes.modes[:] = [each for each in modes.modes if each is not mode]  # which that call leaves in the list
