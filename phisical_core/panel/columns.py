"""The columns of the residue table: what each shows, and which order it stands for."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kinds import KINDS
from ..result import FullResult
from ..verdicts import CATEGORIES, shown_bits
from ..viewer import Tracked, lowest_fit
from ..wording import ANY_MISTAKE, chance_text, fit_text, printable, share_of_frames, verdict


class Column(NamedTuple):
    title: str
    tip: str
    sample: str  # as wide as its cells
    order: str  # in `ORDERS`
    text: Callable[[FullResult, int], str]
    numeric: bool = True


def _number(value: float, text: Callable[[float], str]) -> str:
    return "" if np.isnan(value) else text(value)


def _verdict(result: FullResult, row: int) -> str:
    (mistake,) = result.columns(["mistake"], [row])["mistake"]
    if result.parts_answered(row):
        record = result.answered(row)
        mistake = record["mistake"] or "cleared" * bool(record["cleared"])
    first, *others = mistake.split("; ")
    said = first + f" +{len(others)}" * bool(others) or verdict(
        CATEGORIES[result.category[row]], result.borderline[row]
    )
    review = result.review
    marks = {"real": review.reviewed[row], "later": review.later[row], "mark lapsed": row in review.lapsed}
    return "".join(f"{name}: " for name, holds in marks.items() if holds) + said


def _chance(result: FullResult, row: int) -> str:
    highest = np.fmax.reduce([result.chance_of(kind.name, row) for kind in KINDS])
    return "" if np.isnan(highest) else chance_text(highest)


def _check(result: FullResult, row: int) -> str:
    return "" if result.unscored[row] else [*result.criteria.checks][result.deciding[row]]


def _bits(result: FullResult, row: int) -> str:
    """An inverted centre has none to speak of."""
    check = _check(result, row)
    return check and (shown_bits(result.bits[row]) if result.criteria.checks[check].graded else "–")


RESIDUE = Column(
    "Residue", "Along the chain", "", "residue", lambda result, row: printable(str(result.label(row))), numeric=False
)
VERDICT = Column(
    "Verdict", "Named mistakes first, and then by bits", "backwards side chain", "verdict", _verdict, False
)
_CHANCE = Column("Wrong", f"The chance of {ANY_MISTAKE}", "99%", "chance", _chance)
_BITS = Column("Bits", "Those of the worst check", "-00.0", "bits", _bits)
_B_FACTOR = Column(
    "B",
    "The mean B-factor, or a prediction's pLDDT",
    "000",
    "b",
    lambda result, row: _number(result.b_factor[row], "{:.0f}".format),
)
_FIT = Column(
    "Fit",
    "In the map: the lower of the main chain's and the side chain's",
    "-0.00",
    "fit",
    lambda result, row: _number(lowest_fit(result, np.array([row]))[0], fit_text),
)
_CHECK = Column("Check", "The one that decides the category", "guanidinium", "check", _check, False)


def _frames(shares: NDArray) -> Column:
    tip = "The share of the frames in which it is an outlier or a named mistake"
    return Column("Frames", tip, "100%", "worst", lambda _, row: _number(shares[row], share_of_frames))


def has_b_factors(result: FullResult) -> bool:
    return bool(np.nan_to_num(result.b_factor).any())


def columns_of(tracked: Tracked | None) -> list[Column]:
    """Those that have something to show, the most telling first."""
    worst = [VERDICT._replace(order="worst")]
    if tracked is None:
        return [RESIDUE, *worst, _CHANCE, _BITS, _CHECK]
    worst = worst if tracked.shares is None else [VERDICT, _frames(tracked.shares)]
    extra = [_FIT] * bool(tracked.result.map) + [_B_FACTOR] * has_b_factors(tracked.result)
    return [RESIDUE, *worst, _CHANCE, _BITS, *extra, _CHECK]
