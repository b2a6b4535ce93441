"""Phrases that every report, plot and viewer shares."""

import re
from typing import Any

from .chemistry import SYMBOLS
from .kinds import KINDS
from .verdicts import shown_bits

CAUTION = "An outlier can be real, and only the map can tell. Look at the density before you apply a suggestion."
NOT_MOLPROBITY = "These shares are PhiSiCal's, not MolProbity's: do not put them in a paper's Table 1 under that name."
ANY_MISTAKE = " or ".join(f"a wrong {kind.subject}" for kind in KINDS)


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


def share_of_frames(share: float) -> str:
    """Never rounded to none or to all."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def z_score(summary: dict[str, Any], part: str) -> str:
    z = summary[f"{part}_z"]
    return "-" if z is None else f"{round(z, 1) + 0.0:.1f} +/- {summary[f'{part}_z_error']:.1f}"


def versions(summary: dict[str, Any]) -> str:
    version = summary["version"]
    return f"version {version['program']}, {'' if version['shipped_models'] else 'own '}models {version['models']}"


def mistake_counts(summary: dict[str, Any]) -> str:
    """How many are named, and how many there should be in all, the unnamed ones included."""
    by_kind = ", ".join(counted(summary[f"{kind.name}_mistakes"], kind.noun) for kind in KINDS)
    named = f"{counted(summary['mistakes'], 'residue')} with a named mistake ({by_kind})"
    return (
        f"{named if summary['mistakes'] else 'No named mistake'}; {summary['expected_mistakes']:,.1f} expected in all"
    )


def geometry_counts(summary: dict[str, Any]) -> str:
    cis = f"Cis peptides: {summary['cis_proline']:,} before Pro, {summary['cis_other']:,} other"
    return f"{cis}; twisted: {summary['twisted']:,}; inverted centres: {summary['inverted']:,}"


def listing(names: list[str], most: int | None) -> str:
    return "; ".join(names[:most] + ["..."] * (len(names[:most]) < len(names)))


def chance_text(chance: float) -> str:
    """A percentage that never claims certainty, rounded down so that 50% is always a named mistake."""
    return "<1%" if chance < 0.01 else f"{min(int(100 * chance), 99)}%"


def fit_text(fit: float) -> str:
    """Two decimals, and never "-0.00"."""
    return f"{round(fit, 2) + 0.0:.2f}"


def judged_by(summary: dict[str, Any]) -> str:
    basis = f"query {summary['query']}" if summary["query"] else "worst of the default checks"
    return f"{basis}, step {summary['step']:g} deg"


def many_structures(count: int, query: str | None) -> str:
    basis = f", by query {query}" if query else ""
    return f"{counted(count, 'structure')}{basis}; a report of one adds its chain breaks, map and marks"


def coverage(summary: dict[str, Any]) -> str:
    """How many residues were scored, and why the others were not."""
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in summary["unscored_reasons"].items())
    models = f" in {len(summary['models'])} models" if len(summary["models"]) > 1 else ""
    residues = counted(summary["residues"], "residue") + models
    if not summary["residues"]:
        return f"all {counted(summary['left_out'], 'residue')} were left out"
    if not summary["scored"]:
        return f"nothing could be scored of {residues} ({reasons})"
    return f"{summary['scored']:,} of {residues} scored" + (
        f", {summary['unscored']:,} unscored ({reasons})" * bool(reasons)
        + f", {summary['left_out']:,} left out" * bool(summary["left_out"])
    )


def cautions(summary: dict[str, Any], most: int = 5) -> list[str]:
    """What the shares do not show: a prediction's doubts, what is broken or left out, the map and the marks."""
    breaks = sorted(summary["breaks"], key=lambda each: each["length"])
    lines = [prediction_line(summary, most)] if summary["prediction"] else []
    if breaks:
        listed = [f"{each['before']} to {each['after']}, {each['length']:.2f} A" for each in breaks]
        lines.append(f"{counted(len(breaks), 'chain break')} (C-N): {listing(listed, most)}")
    if summary["cut_side_chains"]:
        lines.append(f"{counted(summary['cut_side_chains'], 'side chain')} cut short")
    if pairs := summary["cysteine_pairs"]:
        listed = [
            f"{each['first']} and {each['second']}{' of a symmetry mate' * each['symmetry']}, {each['distance']:.2f} A"
            for each in pairs
        ]
        lines.append(
            f"{counted(len(pairs), 'pair')} of cysteines close enough to bond, but not bonded (S-S): "
            + listing(listed, most)
        )
    if summary["zero_occupancy"]:
        lines.append(f"{counted(summary['zero_occupancy'], 'residue')} with atoms of zero occupancy")
    if summary["map"]:
        lines.append(f"Map: {summary['map']['message'] or summary['map']['name']}")
    return lines + _marks(summary, most)


def prediction_line(summary: dict[str, Any], most: int = 5) -> str:
    if not (prediction := summary["prediction"]):
        return "Not a prediction"
    if not prediction["predicted"]:
        return "The B column looks like pLDDT, but is not taken for it, as you asked"
    basis = "the B column looks like pLDDT" if prediction["recognised"] else "as you said"
    under = f"under pLDDT {prediction['confident_from']}"
    if not summary["unconfident"]:
        return f"A prediction ({basis}), with no residue {under}"
    return (
        f"A prediction ({basis}). Unconfident, and so not named, listed or mended: "
        f"{counted(summary['unconfident'], 'residue')} {under} ({listing(prediction['stretches'], most)})"
    )


def _marks(summary: dict[str, Any], most: int) -> list[str]:
    lapsed, lost, lines = summary["marks"]["lapsed"], summary["marks"]["not_found"], []
    if summary["reviewed"]:
        counts = {"outlier": summary["reviewed_outliers"], "named mistake": summary["reviewed_mistakes"]}
        among = " and ".join(counted(count, name) for name, count in counts.items() if count)
        lines.append(f"{counted(summary['reviewed'], 'residue')} reviewed" + f", with {among}" * bool(among))
    if later := summary["marks"]["later"]:
        lines.append(f"{counted(len(later), 'residue')} marked to fix later: {listing(later, most)}")
    if lapsed:
        lines.append(f"{counted(len(lapsed), 'mark')} lapsed, as the residue has changed: {listing(lapsed, most)}")
    if lost:
        lines.append(f"{counted(len(lost), 'mark')} not found in this model: {listing(lost, most)}")
    return lines


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def with_symbols(text: str) -> str:
    """Our own ASCII sentences, for places that can show Greek letters."""
    return re.sub(rf"\b({'|'.join(SYMBOLS)})\b", lambda match: SYMBOLS[match[1]], text).replace(" deg", "°")


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot start a line or drive a terminal."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
