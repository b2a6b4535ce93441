"""The columns of the residue table: what each shows, and what it sorts by."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kinds import KINDS
from ..result import FullResult
from ..verdicts import CATEGORIES, shown_bits
from ..viewer import Tracked
from ..wording import ANY_MISTAKE, chance_text, fit_text, printable, share_of_frames, verdict

FRAMES = "Frames"


class Column(NamedTuple):
    title: str
    tip: str
    sample: str  # as wide as its cells
    key: Callable[[FullResult], NDArray]  # over all rows, rising from the worst
    text: Callable[[FullResult, int], str]
    numeric: bool = True


def _number(
    title: str, tip: str, sample: str, values: Callable[[FullResult], NDArray], text: Callable, sign: int
) -> Column:
    """A column of these values, blank where they are NaN. `sign` is -1 if the highest are the worst."""
    return Column(
        title,
        tip,
        sample,
        lambda result: sign * values(result),
        lambda result, row: "" if np.isnan(value := values(result)[row]) else text(value),
    )


def _verdict(result: FullResult, row: int) -> str:
    (mistake,) = result.columns(["mistake"], [row])["mistake"]
    if result.parts_answered(row):
        record = result.answered(row)
        mistake = record["mistake"] or "cleared" * bool(record["cleared"])
    said = mistake or verdict(CATEGORIES[result.category[row]], result.borderline[row])
    return f"real: {said}" if result.reviewed[row] else f"mark lapsed: {said}" if row in result.review.lapsed else said


def _chance(result: FullResult, row: int) -> str:
    highest = np.fmax.reduce([result.chance_of(kind.name, row) for kind in KINDS])
    return "" if np.isnan(highest) else chance_text(highest)


def _check(result: FullResult, row: int) -> str:
    return "" if result.unscored[row] else [*result.criteria.checks][result.deciding[row]]


def _bits(result: FullResult, row: int) -> str:
    """An inverted centre has none to speak of."""
    check = _check(result, row)
    return check and (shown_bits(result.bits[row]) if result.criteria.checks[check].graded else "–")


def _fit(result: FullResult, rows: NDArray) -> NDArray:
    return np.fmin.reduce(np.array([*result.columns(["backbone_fit", "sidechain_fit"], rows).values()], float))


RESIDUE = Column(
    "Residue",
    "In the order of the file",
    "",
    lambda result: np.arange(len(result.bits)),
    lambda result, row: printable(str(result.label(row))),
    numeric=False,
)
VERDICT = Column(
    "Verdict",
    "Named mistakes first, and then by bits",
    "twisted peptide..",
    lambda result: result.urgency,
    _verdict,
    False,
)
_CHANCE = Column("Wrong", f"The chance of {ANY_MISTAKE}", "99%", lambda result: -result.chances.highest, _chance)
_BITS = Column("Bits", "Those of the worst check", "-00.0", lambda result: result.bits, _bits)
_B_FACTOR = _number("B", "The mean B-factor, or a prediction's pLDDT", "000", lambda r: r.b_factor, "{:.0f}".format, 1)
_FIT = Column(
    "Fit",
    "In the map: the lower of the main chain's and the side chain's",
    "-0.00",
    lambda result: _fit(result, np.arange(len(result.bits))),
    lambda result, row: "" if np.isnan(fit := _fit(result, np.array([row]))[0]) else fit_text(fit),
)
_CHECK = Column("Check", "The one that decides the category", "guanidinium", lambda r: r.deciding, _check, False)


def _frames(shares: NDArray) -> Column:
    tip = "The share of the frames in which it is an outlier or a named mistake"
    return _number(FRAMES, tip, "100%", lambda _: shares, share_of_frames, -1)


def has_b_factors(result: FullResult) -> bool:
    return bool(np.nan_to_num(result.b_factor).any())


def columns_of(tracked: Tracked | None) -> list[Column]:
    """Those that have something to show, the most telling first."""
    if tracked is None:
        return [RESIDUE, VERDICT, _CHANCE, _BITS, _CHECK]
    frames = [] if tracked.shares is None else [_frames(tracked.shares)]
    extra = [_FIT] * bool(tracked.result.map) + [_B_FACTOR] * has_b_factors(tracked.result)
    return [RESIDUE, VERDICT, *frames, _CHANCE, _BITS, *extra, _CHECK]
