"""The controls for the table's filter, which Next and Previous keep to as well."""

import math
from collections.abc import Callable

from ..result import FullResult
from ..viewer import FILTERS, RowFilter, chain_names
from .columns import has_b_factors
from .qt import QtCore, QtGui, QtWidgets, box, chooser

_ALL_CHAINS = "all chains"


class FilterBar(QtWidgets.QWidget):
    def __init__(self, on_filter: Callable[[str, str | None, tuple[float, float]], None]) -> None:
        """`on_filter` is given the filter's name, its chain and its limits."""
        super().__init__()
        self.name = chooser(
            'Which residues to list and step through. Of "all residues", Next visits the mistakes and outliers', 8
        )
        self.name.addItems(list(FILTERS))
        self.chain = chooser("Which chain", 6)
        self.least, self.most = self._limits = [
            QtWidgets.QLineEdit(placeholderText=text, toolTip=f"The {word} mean B-factor or pLDDT to list")
            for text, word in (("B ≥", "least"), ("B ≤", "greatest"))
        ]
        number = QtCore.QRegularExpression(r"(\d{1,4}(\.\d{0,2})?)?")
        for limit in self._limits:
            limit.setValidator(QtGui.QRegularExpressionValidator(number, limit))
            limit.setFixedWidth(self.fontMetrics().horizontalAdvance("000000"))
        for signal in (self.name.activated, self.chain.activated, self.least.textEdited, self.most.textEdited):
            signal.connect(lambda *_: on_filter(*self._chosen()))
        layout = box("row", self.name, self.chain, self.least, self.most)
        layout.setStretch(0, 3)
        layout.setStretch(1, 2)
        self.setLayout(layout)

    def list_chains(self, result: FullResult | None) -> None:
        self.chain.clear()
        self.chain.addItems([_ALL_CHAINS, *dict.fromkeys(chain_names(result, result.rows).tolist() if result else ())])

    def show_filter(self, chosen: RowFilter, result: FullResult | None) -> None:
        """A limit that is in force is always shown, even if this structure has no such chain or no B-factors."""
        self.name.setCurrentText(chosen.name)
        if self.chain.findText(chosen.chain or _ALL_CHAINS) < 0:
            self.chain.addItem(chosen.chain or _ALL_CHAINS)
        self.chain.setCurrentText(chosen.chain or _ALL_CHAINS)
        for limit, typed, value in zip(self._limits, self._chosen()[2], chosen.b_factor, strict=True):
            if typed != value:
                limit.setText(f"{value:g}" * math.isfinite(value))
            limit.setVisible(any(map(math.isfinite, chosen.b_factor)) or bool(result and has_b_factors(result)))

    def _chosen(self) -> tuple[str, str | None, tuple[float, float]]:
        chain = self.chain.currentText() if self.chain.currentIndex() > 0 else None
        limits = float(self.least.text() or "-inf"), float(self.most.text() or "inf")
        return self.name.currentText(), chain, limits
