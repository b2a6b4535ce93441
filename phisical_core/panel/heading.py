"""What the panel says of its residue: the heading, the sentence, and the table of scores."""

import math
from html import escape
from typing import Any

import numpy as np

from ..chemistry import CHI_TERMS, SYMBOLS
from ..kinds import KINDS
from ..maps import FITTED_GROUPS, IN_DENSITY_FROM, NO_DENSITY_BELOW, Support
from ..palette import CATEGORY_COLORS
from ..result import FullResult
from ..verdicts import CATEGORIES, CHECKS, categorise, shown_bits
from ..wording import (
    ANY_MISTAKE,
    bit_range,
    chance_text,
    fit_text,
    odds,
    printable,
    remark,
    share_of_frames,
    verdict,
    with_symbols,
)
from .qt import Qt, QtWidgets, Theme, box, colored, paragraph

Record = dict[str, Any]

_ODDS_FROM = 80  # the width, in digits, from which there is room for them
_LONGEST_NAME = len("guanidinium")  # a longer query is spelled out in the tooltip, and over its plot
_TIP = (
    "<p><b>bits</b>: how much likelier the angles are than random ones. The deciding check is bold.<br>"
    "<b>range</b>: the bits when the angles are moved by ± the step.<br>"
    f"<b>wrong</b>: the chance of {ANY_MISTAKE}; by the list of repairs, where that is shown.<br>"
    f"<b>fit</b>: 1 is as dense as the main chain nearby. The mesh is drawn at {IN_DENSITY_FROM}, "
    f"and below {NO_DENSITY_BELOW} atoms lack density. A peptide's is that of its C=O.</p>"
)


def heading_html(result: FullResult, row: int, record: Record, theme: Theme) -> str:
    """Two lines: the residue with its verdict, and its angles. The record is that of `FullResult.answered`."""
    said = f"{_dot(record['category'])} {verdict(record['category'], record['borderline'])}"
    if record["mistakes"]:
        first, *others = record["mistakes"].values()
        named = colored(
            f"<b>◆ {f'{1 + len(others)} mistakes' if others else escape(first)}</b>",
            theme.faint if record["reviewed"] else theme.mistake,
        )
        said = f"{named} &nbsp;{said}"
    elif record["cleared"]:
        said = f"{colored('<b>◇ cleared</b>', theme.good)} &nbsp;{said}"
    angles = [f"{SYMBOLS[term]}&nbsp;{_degrees(record[term])}" for term in ("omega", "phi", "psi")]
    if chi := [_degrees(record[term]) for term in CHI_TERMS[:4] if record[term] is not None]:
        angles.append(f"χ {' '.join(chi).replace('°', '')} {colored(record['rotamer'], theme.faint)}")
    name = escape(printable(str(result.label(row))))
    return f"<big><b>{name}</b></big> &nbsp;{said}<br>{' &nbsp;'.join(angles)}"


class Explanation(QtWidgets.QScrollArea):
    """The scores and the sentence. It scrolls rather than grows, so that the plots keep still."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True, horizontalScrollBarPolicy=Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFrameShape(QtWidgets.QFrame.Shape.NoFrame)
        self.sentence, self.scores = paragraph(), paragraph(rich=True)
        self.comparison = paragraph(rich=True)  # of a mistake that has to be rebuilt
        content = QtWidgets.QWidget()
        self._column = box("column", self.comparison, self.scores, self.sentence, None, margin=1)
        content.setLayout(self._column)
        self.setWidget(content)
        self._shown: tuple[list[dict[str, str]], bool, Theme] | None = None

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if self._shown:
            self._tabulate(*self._shown)

    def clear(self) -> None:
        self._shown = None
        self.sentence.clear()
        self.comparison.hide()
        self.scores.clear()

    def show_row(self, result: FullResult, row: int, record: Record, share: float, theme: Theme) -> None:
        """`share` is that of the frames in which it is a problem, or NaN if they have not been counted."""
        often = "" if math.isnan(share) else f"An outlier or a mistake in {share_of_frames(share)} of the frames. "
        self.sentence.setText(often + printable(with_symbols(remark(record))))
        compared = escape("\n".join(map(printable, result.comparison(row))))
        self.comparison.setText(f"<pre style='margin: 0'>{compared}</pre>{escape(result.second_opinion(row))}")
        self.comparison.setVisible(bool(compared))
        if self._column.indexOf(self.sentence) != (place := 0 if compared else 2):
            self._column.removeWidget(self.sentence)
            self._column.insertWidget(place, self.sentence)
        chances = "<br>".join(f"{escape(name)}: {odds(score.bits)}" for name, score in result.scores(row).items())
        self.scores.setToolTip(f"{_TIP}<p>Against angles picked at random:<br>{chances}</p>")
        self._shown = _score_lines(result, row, record, theme), bool(result.map), theme
        self._tabulate(*self._shown)

    def _tabulate(self, lines: list[dict[str, str]], has_map: bool, theme: Theme) -> None:
        wide = self.width() >= _ODDS_FROM * self.fontMetrics().horizontalAdvance("0")
        names = ["bits", "range", *["odds"] * wide, "wrong", *["fit"] * has_map]
        header = {name: colored(name, theme.faint) for name in names}
        rows = "".join(
            f"<tr><td><nobr>{line.get('check', '')}</nobr></td>"
            + "".join(f"<td align=right><nobr>{line.get(name, '')}</nobr></td>" for name in names)
            + "</tr>"
            for line in (header, *lines)
        )
        self.scores.setText(f"<table width=100% cellspacing=0>{rows}</table>" * bool(lines))


def _score_lines(result: FullResult, row: int, record: Record, theme: Theme) -> list[dict[str, str]]:
    """One for each check. A part's chance and fit stand beside its bits, or under a query on a line of their own."""
    lines: dict[str, dict[str, str]] = {}
    fit = result.fits
    for name, (bits, low, high) in result.scores(row).items():
        title = with_symbols(name) if len(with_symbols(name)) <= _LONGEST_NAME else "query"
        cells = {"check": f"{_dot(CATEGORIES[categorise(bits)])} {escape(title)}"}
        if result.criteria.checks[name].graded:
            cells |= {"bits": shown_bits(bits), "range": bit_range(low, high), "odds": odds(bits)}
        lines[name] = {key: f"<b>{cell}</b>" if name == record["check"] else cell for key, cell in cells.items()}
    titles = {check.name: check.name for check in CHECKS}
    for part, title in (titles | {kind.name: kind.subject for kind in KINDS if kind.name not in titles}).items():
        cells = {}
        if (chance := record.get(f"{part}_chance")) is not None:
            text = escape(chance_text(chance))
            cells["wrong"] = colored(f"<b>{text}</b>", theme.mistake) if part in record["mistakes"] else text
        if fit and part in FITTED_GROUPS and (support := fit.support(part, np.array([row]))[0]):
            text = "none " * int(support == Support.NONE) + fit_text(float(getattr(fit, part)[row]))
            color = theme.good if support > Support.WEAK else CATEGORY_COLORS["outlier"]
            cells["fit"] = text if support == Support.WEAK else colored(text, color)
        if cells:
            lines.setdefault(part, {"check": f"{_dot('unscored')} {title}"}).update(cells)
    return list(lines.values())


def _degrees(angle: float | None) -> str:
    return "–" if angle is None else f"{round(angle)}°".replace("-", "−")


def _dot(category: str) -> str:
    return colored("●", CATEGORY_COLORS[category])
