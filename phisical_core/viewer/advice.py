"""Whether a residue's first suggestion is worth applying, and how to say so in one line."""

from typing import TYPE_CHECKING, NamedTuple

from ..maps import IN_DENSITY_FROM, NO_DENSITY_BELOW
from ..mistakes import NAMED_FROM
from ..result import FullResult
from ..verdicts import FAVORED, FAVORED_FROM, OUTLIER_BELOW, categorise, shown_bits
from ..wording import fit_text

if TYPE_CHECKING:
    from ..repair import Repairs, Suggestion

_CLEAR_CHANGE_OF_FIT = 0.15
_CLEAR_GAIN_IN_BITS = 1.0  # less would only nudge it over a line


class Advice(NamedTuple):
    apply: bool  # whether to offer the first suggestion unasked
    text: str


def advise(result: FullResult, row: int, repairs: "Repairs") -> Advice:
    present, first = repairs.present, repairs.suggestions[0]
    named = getattr(result.chances, present.part)[row] >= NAMED_FROM
    if objection := _objection(present, first, named):
        return Advice(False, objection)
    if is_problem(result, row):
        return Advice(True, comparison(present, first))
    return Advice(False, f"Nothing to mend, though {first.name} may be better")


def is_problem(result: FullResult, row: int) -> bool:
    """Whether the row is named as a mistake or is not favored, and has not been reviewed."""
    doubted = result.chances.highest[row] >= NAMED_FROM or result.category[row] < FAVORED
    return bool(doubted and not result.reviewed[row])


def comparison(present: "Suggestion", other: "Suggestion") -> str:
    """What applying it would change, such as "mt, -6.1 → 4.0 bits, fit 0.31 → 0.85"."""
    changes = [f"{shown_bits(present.bits)} → {shown_bits(other.bits)} bits"]
    if present.fit is not None and other.fit is not None:
        changes.append(f"fit {fit_text(present.fit)} → {fit_text(other.fit)}")
    if other.clashes != present.clashes:
        changes.append(f"clashes {present.clashes} → {other.clashes}")
    return ", ".join([other.name, *changes])


def _objection(present: "Suggestion", first: "Suggestion", named: bool) -> str:
    """Why to keep what is built, or an empty string."""
    gain = 0.0
    if present.fit is not None and first.fit is not None:
        gain = first.fit - present.fit
        # A map may be biased towards a named mistake, so only a cure that leaves the density is held back.
        worse = gain < -_CLEAR_CHANGE_OF_FIT and (first.fit < IN_DENSITY_FROM or first.current or not named)
        if worse and (present.fit >= IN_DENSITY_FROM or first.fit < NO_DENSITY_BELOW <= present.fit):
            return "What is built fits the map better"
    if first.current:
        rise = int(categorise(first.bits)) - int(categorise(present.bits))
        eased = rise > 0 and first.bits - present.bits >= _CLEAR_GAIN_IN_BITS
        better = eased or (rise >= 0 and (gain > _CLEAR_CHANGE_OF_FIT or first.clashes < present.clashes))
        return "" if better else "What is built is the best that was found"
    worse = first.bits < min(present.bits, FAVORED_FROM) and first.clashes > present.clashes
    if (worse or (first.bits < OUTLIER_BELOW and not named)) and gain <= _CLEAR_CHANGE_OF_FIT:
        return f"No better: {comparison(present, first)}"
    return "" if named or first.chance > present.chance else "What is built is the likeliest"
