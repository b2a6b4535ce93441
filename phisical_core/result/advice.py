"""The one answer for a suspect: whether to apply its likeliest cure, and the sentence that says so.

A cure is offered when, and only when, it is likelier than what is built and does no harm.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..kinds import KINDS
from ..mistakes import NAMED_FROM, Kind, in_ten
from ..repair import CloserLook, Repairs, Setting, Suggestion, look_in_copies, refuse
from ..verdicts import OUTLIER, OUTLIER_BELOW, categorise
from .copies import pool_for, with_copies
from .findings import Findings

_CLEAR_GAIN = 1.0  # bits: less would only nudge it over a line
# The screen's chance from which a cure gets a closer look of its own. Below it, none prefers another conformation.
_STILL_SUSPECT_FROM = 0.35


def setting_of(findings: Findings) -> Setting:
    """Marked residues are held, and unconfident ones, and those in a mistake that only rebuilding mends."""
    chances = findings.chances
    unrepairable = chances.first_rows[[not kind.repairs for kind in KINDS]]
    held = findings.review.marked | findings.unconfident | (unrepairable >= 0).any(axis=0)
    return Setting(findings.assessment, chances, findings.fit, held)


def look_closer(findings: Findings, kind: Kind, rows: NDArray) -> CloserLook:
    """At the first of some copies. Raises `PhisicalError`, with the reason, if this part of it cannot be repaired."""
    row = int(rows[0])
    for mistake in findings.chances.mistakes(np.array([row]), lambda other: not other.repairs):
        if mistake.kind.precedence > kind.precedence:
            refuse(findings.assessment.topology, row, f"the {mistake.kind.noun} here has to be rebuilt first")
    if not kind.repairs:
        refuse(findings.assessment.topology, row, f"the {kind.noun} here has to be rebuilt")
    setting, pool = setting_of(findings), pool_for(findings, rows)
    return look_in_copies(kind.repairs, setting, pool) if pool else kind.repairs(setting, row)


def likelier_cure(look: CloserLook, margin: float = 1.0) -> Suggestion | None:
    """The likeliest alternative, if its chance is over `margin` times that of what is built."""
    return look.repair(1) if len(look.chances) > 1 and look.chances[1] > margin * look.chances[0] else None


def relapse(before: Findings, after: Findings, kind: Kind, rows: NDArray) -> str:
    """Why a cure that has been made would not hold, if so. None is offered that would be offered a cure in its turn."""
    if after.assessment.topology is not before.assessment.topology:
        return "would make or break a bond of the main chain"
    if after.chances[kind.name][rows[0]] >= _STILL_SUSPECT_FROM:
        with suppress(PhisicalError):
            chances = look_closer(after, kind, rows).chances
            if chances[1:].max(initial=0) > chances[0]:
                return "would be as doubtful in its turn"
    return ""


def repairs_of(findings: Findings, kind: Kind, row: int, copies: bool = True, brief: bool = False) -> Repairs:
    """It is worked out once for each part of a row, and with its `copies` or without, as was last asked.

    A `brief` one has the same verdict in half the time, and lists only what that rests on.
    """
    rows = with_copies(findings, np.array([row])) if copies else np.array([row])
    known = findings.answers.get((kind.name, row))
    if not known or len(known.copies) != len(rows) - 1 or (known.brief and not brief):
        findings.answers[kind.name, row] = _answer(findings, kind, rows, brief)
    return findings.answers[kind.name, row]


def tidied_if_better(look: CloserLook) -> Suggestion | None:
    present, tidied = look.present, look.repair(0)
    rise = int(categorise(tidied.bits)) - int(categorise(present.bits))
    better = (rise > 0 and tidied.bits - present.bits >= _CLEAR_GAIN) or (
        rise >= 0 and tidied.clashes < present.clashes
    )
    return tidied.whole if better and not tidied.harm and not tidied.whole.harm else None


def verdict(kind: Kind, present: Suggestion, cure: Suggestion | None, named: bool) -> str:
    """`cure` is the one that is likelier than what is built, if any; `named` is the screen's verdict."""
    chance = in_ten(wrong := 1 - present.chance)
    if cure:
        said = f"{cure.finding} ({chance})" + f": {cure.remedy}" * bool(cure.remedy)
        return said + f"{', but' if cure.remedy else ', but the cure'} {cure.harm}" * bool(cure.harm)
    if wrong >= NAMED_FROM:
        return f"Probably a wrong {kind.subject} ({chance}), but no one alternative is likelier than what is built"
    opening = f"A closer look clears the {kind.subject}" if named else f"The {kind.subject} is likeliest as built"
    return f"{opening} ({'under ' * (chance == in_ten(NAMED_FROM))}{chance} that it is wrong)"


def stretch_around(findings: Findings, row: int) -> tuple[int, ...]:
    """The run of rows in which the main chain is an outlier or beside a named mistake, bridging gaps of one."""
    topology, causes = findings.assessment.topology, findings.causes
    named = (findings.chances.first_rows[[kind.main_chain for kind in KINDS]] >= 0).any(axis=0)
    poor = named | np.append(named, False)[topology.following]
    poor = np.append(poor | causes.main_chain & (findings.assessment.verdicts.category == OUTLIER), False)
    rows = {row}
    for step in (np.append(topology.previous, -1), np.append(topology.following, -1)):
        here = step[row]
        while here >= 0 and here not in rows and (poor[here] or poor[step[here]]):
            rows.add(int(here))
            here = step[here]
    return tuple(sorted(rows))


def needs_rebuilding(findings: Findings, stretch: tuple[int, ...]) -> str:
    first, last = findings.assessment.topology.labels(np.array([stretch[0], stretch[-1]]))
    return (
        f"Residues {first.number}{first.icode} to {last.number}{last.icode} need rebuilding: nothing local mends them"
    )


def _answer(findings: Findings, kind: Kind, rows: NDArray, brief: bool) -> Repairs:
    row, look = int(rows[0]), look_closer(findings, kind, rows)
    cure = _checked_cure(findings, kind, rows, look)
    suggestions = [cure] if cure else []
    suggestions += [] if brief else map(look.repair, range(1 + len(suggestions), len(look.chances)))
    is_wrong, is_outlier = look.present.chance <= 1 - NAMED_FROM, look.present.bits < OUTLIER_BELOW
    tidied = tidied_if_better(look) if not brief or (is_outlier and not is_wrong) else None
    stretch: tuple[int, ...] = ()
    offered, advice, waits = cure if cure and not cure.harm else None, "", False
    if tidied and not is_wrong and is_outlier:
        offered, advice = tidied, ", but is strained: tidying mends that"
    elif kind.main_chain and not offered and (is_wrong or is_outlier):
        around = stretch_around(findings, row)
        if (first := _first_to_mend(findings, kind, row, around)) is not None:
            advice = f". Mend {findings.assessment.topology.label(first)} first"
        elif len(around) > 2 - is_wrong:
            stretch, advice = around, f". {needs_rebuilding(findings, around)}"
        waits = bool(advice)
    if waits and not is_wrong:  # beside other mistakes, no cure of it alone can do well
        sentence = f"No repair of the {kind.subject} helps on its own"
    else:
        sentence = verdict(kind, look.present, cure, bool(findings.chances.named_as(kind.name)[row]))
    copies = tuple(rows[1:].tolist())
    return Repairs(look.present, suggestions, tidied, offered, sentence + advice, stretch, copies, brief, waits)


def _checked_cure(findings: Findings, kind: Kind, rows: NDArray, look: CloserLook) -> Suggestion | None:
    if not (cure := likelier_cure(look)) or (cure := cure.whole).harm:
        return cure
    after = findings.moved(cure.applied_to(findings.assessment.conformation))
    return replace(cure, harm=relapse(findings, after, kind, rows))


def _first_to_mend(findings: Findings, kind: Kind, row: int, stretch: tuple[int, ...]) -> int | None:
    """Another named row of the stretch, whose cure is offered."""
    for other in stretch:
        if other != row and findings.chances.named_as(kind.name)[other]:
            with suppress(PhisicalError):
                rows = with_copies(findings, np.array([other]))
                cure = _checked_cure(findings, kind, rows, look_closer(findings, kind, rows))
                if cure and not cure.harm:
                    return other
    return None
