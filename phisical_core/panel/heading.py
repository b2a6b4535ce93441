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
from ..viewer import Place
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
from .qt import Paragraph, Qt, QtWidgets, Theme, box, colored, holder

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
    """The residue, with each named mistake and its chance; or else its verdict. The record is `FullResult.answered`."""
    said, answered = f"<nobr>{_dot(record['category'])} {_verdict(record)}</nobr>", record["answers"]
    if record["mistakes"]:
        # Without a list of repairs, the sentence has the chance.
        faults = (
            escape(name + f" {chance_text(record[f'{part}_chance'])}" * (part in answered))
            for part, name in record["mistakes"].items()
        )
        named = f"<b><nobr>◆ {',</nobr> <nobr>'.join(faults)}</nobr></b>"
        said = colored(named, theme.faint if record["reviewed"] else theme.mistake)
    elif record["cleared"]:
        said = f"{colored('<b>◇ cleared</b>', theme.good)} &nbsp;{said}"
    return f"<big><b>{escape(printable(str(result.label(row))))}</b></big>&nbsp; {said}"


class Explanation(QtWidgets.QScrollArea):
    """The angles, the scores and the sentence. It scrolls rather than grows, so that the plots keep still."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True, horizontalScrollBarPolicy=Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFrameShape(QtWidgets.QFrame.Shape.NoFrame)
        self.sentence, self.copies = Paragraph(), Paragraph()
        self.angles, self.scores = Paragraph(rich=True), Paragraph(rich=True)
        self.comparison = Paragraph(rich=True)  # of a mistake that has to be rebuilt
        self._parts = self.sentence, self.comparison, self.copies, self.scores, self.angles
        self.setWidget(holder(box("column", *self._parts, None, margin=1)))
        self._shown: tuple[str, list[dict[str, str]], Theme] | None = None

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if self._shown:
            self._tabulate(*self._shown)

    def clear(self) -> None:
        self._shown = None
        for part in self._parts:
            part.show_text("")

    def show_row(self, place: Place, record: Record, before: str, theme: Theme) -> None:
        """`before` is why a mend changed it, if it did."""
        tracked, result, row = place
        share = math.nan if tracked.shares is None else tracked.shares[row]
        often = "" if math.isnan(share) else f"An outlier or a mistake in {share_of_frames(share)} of the frames. "
        said = often + printable(with_symbols(_remark(record)))
        self.sentence.show_text(f"Before: {printable(with_symbols(before))}.\nNow: {said}" if before else said)
        compared = escape("\n".join(map(printable, result.comparison(row))))
        self.comparison.show_text(
            compared and f"<pre style='margin: 0'>{compared}</pre>{escape(result.second_opinion(row))}"
        )
        self.copies.show_text(printable(result.copy_sentences([row])[0]))
        angles = [f"{SYMBOLS[term]}&nbsp;{_degrees(record[term])}" for term in ("omega", "phi", "psi")]
        if chi := [_degrees(record[term]).strip("°") for term in CHI_TERMS[:4] if record[term] is not None]:
            angles.append("&nbsp;".join(["χ", *chi, colored(record["rotamer"], theme.faint)]))
        self.angles.show_text("&nbsp; ".join(angles))
        chances = "<br>".join(f"{escape(name)}: {odds(score.bits)}" for name, score in result.scores(row).items())
        self.scores.setToolTip(f"{_TIP}<p>Against angles picked at random:<br>{chances}</p>")
        # At a named mistake the heading has no verdict, so it heads the table.
        title = f"<i>{_verdict(record)}</i>" * bool(record["mistakes"])
        self._shown = title, _score_lines(result, row, record, theme), theme
        self._tabulate(*self._shown)

    def _tabulate(self, title: str, lines: list[dict[str, str]], theme: Theme) -> None:
        wide = self.width() >= _ODDS_FROM * self.fontMetrics().horizontalAdvance("0")
        names = [
            name for name in ("bits", "range", *["odds"] * wide, "wrong", "fit") if any(name in each for each in lines)
        ]
        header = {"check": title} | {name: colored(name, theme.faint) for name in names}
        rows = "".join(
            f"<tr><td><nobr>{line['check']}</nobr></td>"
            + "".join(f"<td align=right><nobr>{line.get(name, '')}</nobr></td>" for name in names)
            + "</tr>"
            for line in (header, *lines)
        )
        self.scores.show_text(f"<table width=100% cellspacing=0>{rows}</table>" * bool(lines))


def _verdict(record: Record) -> str:
    return verdict(record["category"], record["borderline"])


def _remark(record: Record) -> str:
    """Without what the heading and the line under it say: the fault, its chance and its cure, by a list of repairs."""
    why = record["why"]
    for part in record["mistakes"].keys() & record["answers"].keys():
        why = why.replace(f"{record['answers'][part]}.", "")
    return remark(record | {"why": " ".join(why.split())})


def _score_lines(result: FullResult, row: int, record: Record, theme: Theme) -> list[dict[str, str]]:
    """One for each check. A part's chance and fit stand beside its bits, or under a query on a line of their own.

    A named mistake has its one chance in the heading. The eclipse only repeats the side chain, unless it decides.
    """
    lines: dict[str, dict[str, str]] = {}
    fit = result.fits
    for name, (bits, low, high) in result.scores(row).items():
        if name == "eclipse" != record["check"]:
            continue
        title = with_symbols(name) if len(with_symbols(name)) <= _LONGEST_NAME else "query"
        cells = {"check": f"{_dot(CATEGORIES[categorise(bits)])} {escape(title)}"}
        if result.criteria.checks[name].graded:
            cells |= {"bits": shown_bits(bits), "range": bit_range(low, high), "odds": odds(bits)}
        lines[name] = {key: f"<b>{cell}</b>" if name == record["check"] else cell for key, cell in cells.items()}
    titles = {check.name: check.name for check in CHECKS}
    for part, title in (titles | {kind.name: kind.subject for kind in KINDS if kind.name not in titles}).items():
        cells = {}
        if (chance := record.get(f"{part}_chance")) is not None and not record["mistakes"]:
            cells["wrong"] = escape(chance_text(chance))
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
