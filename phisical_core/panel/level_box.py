"""The control for the mesh's contour level."""

from collections.abc import Callable

from ..viewer import AUTO, Contour
from .qt import Qt, QtCore, QtWidgets, box, button

_AT_REST = 400  # ms after the last click of the wheel
_ANY = 1e9  # the command knows where the map has density


class _Spinner(QtWidgets.QDoubleSpinBox):
    def stepBy(self, steps: int) -> None:
        """To round values, as an automatic level lies between them."""
        self.interpretText()
        self.setValue((round(self.value() / self.singleStep()) + steps) * self.singleStep())


class LevelBox(QtWidgets.QWidget):
    """The mesh follows at once. The command runs when the wheel is at rest, so that the log gets one line."""

    def __init__(self, draw: Callable[[float], None], run: Callable[[float | str], None]) -> None:
        super().__init__()
        self.value = _Spinner(minimum=-_ANY, maximum=_ANY, keyboardTracking=False)
        self.value.setLocale(QtCore.QLocale.c())  # as the command takes it
        self.value.setFocusPolicy(Qt.FocusPolicy.StrongFocus)  # the wheel leaves the focus where it is
        self.auto = button("↺", "Let the level follow each residue again", lambda: self._reset(run))
        self.setLayout(box("row", self.value, self.auto))
        self.layout().setSpacing(0)
        self._contour: Contour | None = None
        self._resting = QtCore.QTimer(self, singleShot=True, interval=_AT_REST)
        self._resting.timeout.connect(lambda: self._contour and not self._contour.is_auto and run(self._contour.value))
        self.value.valueChanged.connect(draw)
        self.value.valueChanged.connect(lambda _: self._resting.start())

    def show_contour(self, contour: Contour | None) -> None:
        self._contour = contour
        self.setVisible(contour is not None)
        if contour is None:
            return
        spinner = self.value
        spinner.blockSignals(True)
        spinner.setDecimals(contour.decimals)
        spinner.setSingleStep(contour.step)
        spinner.setSuffix(f" {contour.unit}".rstrip())
        spinner.setValue(contour.value)
        spinner.blockSignals(False)
        spinner.setFixedWidth(self.fontMetrics().horizontalAdvance(spinner.text()) + 26)
        unit = "σ of the whole cell" if contour.unit else "the map's own values: a box or a masked map has no σ"
        how = "It follows each residue until you set it" if contour.is_auto else "It holds for every residue"
        spinner.setToolTip(f"<p>The contour level, in {unit}. {how}.</p><p>The wheel over this box turns it.</p>")
        self.auto.setEnabled(not contour.is_auto)

    def stop(self) -> None:
        self._resting.stop()

    def _reset(self, run: Callable[[float | str], None]) -> None:
        self.stop()
        run(AUTO)
