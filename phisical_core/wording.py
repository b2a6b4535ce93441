"""Phrases that every report, plot and viewer shares."""

import re
from typing import Any

from .chemistry import SYMBOLS
from .verdicts import shown_bits

NOT_MOLPROBITY = "These shares are PhiSiCal's, not MolProbity's: do not put them in a paper's Table 1 under that name."


def odds(bits: float) -> str:
    """How likely the conformation is, relative to angles picked at random."""
    if abs(bits) > 40:
        return "under 1 in a trillion" if bits < 0 else "over a trillion to 1"
    ratio = float(f"{2 ** abs(bits):.2g}")
    number = f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:g}"
    return f"1 in {number}" if bits < 0 else f"{number} to 1"


def bit_range(low: float, high: float) -> str:
    return f"{shown_bits(low)} to {shown_bits(high)}"


def verdict(category: str, borderline: bool) -> str:
    return f"{category}, borderline" if borderline else category


def remark(record: dict[str, Any]) -> str:
    """A row's explanation and its note."""
    note = record["note"] and (f"({record['note']})" if record["why"] else record["note"])
    return f"{record['why']} {note}".strip()


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1f}%"


def judged_by(summary: dict[str, Any]) -> str:
    basis = f"query {summary['query']}" if summary["query"] else "worst of the default checks"
    return f"{basis}, step {summary['step']:g} deg"


def coverage(summary: dict[str, Any]) -> str:
    """How many residues were scored, and why the others were not."""
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in summary["unscored_reasons"].items())
    models = f" in {len(summary['models'])} models" if len(summary["models"]) > 1 else ""
    residues = counted(summary["residues"], "residue") + models
    if not summary["scored"]:
        return f"nothing could be scored of {residues} ({reasons})"
    return f"{summary['scored']:,} of {residues} scored" + (
        f", {summary['unscored']:,} unscored ({reasons})" * bool(reasons)
    )


def cautions(summary: dict[str, Any], most: int = 5) -> list[str]:
    """What the shares do not show: chain breaks, the shortest first, and atoms that the model does not vouch for."""
    breaks, lines = sorted(summary["breaks"], key=lambda each: each["length"]), []
    if breaks:
        listed = [f"{each['before']} to {each['after']}, {each['length']:.2f} A" for each in breaks[:most]]
        lines.append(
            f"{counted(len(breaks), 'chain break')} (C-N): {'; '.join(listed + ['...'] * (len(breaks) > most))}"
        )
    if summary["zero_occupancy"]:
        lines.append(f"{counted(summary['zero_occupancy'], 'residue')} with atoms of zero occupancy")
    if summary["map"]:
        lines.append(f"Map: {summary['map']['message'] or summary['map']['name']}")
    return lines


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def with_symbols(text: str) -> str:
    """Our own ASCII sentences, for places that can show Greek letters."""
    return re.sub(rf"\b({'|'.join(SYMBOLS)})\b", lambda match: SYMBOLS[match[1]], text).replace(" deg", "°")


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot start a line or drive a terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
