"""The plain-text report: a summary, then the worst residues. Our own words are ASCII, for any console."""

from ..result import Result
from ..verdicts import shown_bits
from ..wording import (
    NOT_MOLPROBITY,
    bit_range,
    cautions,
    coverage,
    judged_by,
    odds,
    printable,
    remark,
    verdict,
)
from .tables import models_table, shares_table, text_table

WORST = 20


def report_text(result: Result, worst: int = WORST) -> str:
    summary = result.summary()
    lines = [f"{printable(result.source)}: {coverage(summary)}", *map(printable, cautions(summary))]
    if summary["scored"]:
        lines += [f"Verdict: {judged_by(summary)}", "", *text_table(shares_table(summary), "<>>>"), "", NOT_MOLPROBITY]
    if len(summary["models"]) > 1:
        lines += ["", *text_table(models_table(summary), ">" * 7)]
    if len(result.problems) and worst:
        lines += ["", f"Worst {min(worst, len(result.problems))} of {len(result.problems):,} not favored:"]
        lines += _worst(result, worst, len(summary["models"]) > 1)
    return "\n".join(lines) + "\n"


def brief(result: Result) -> str:
    """The summary in a few lines."""
    summary = result.summary()
    basis = f", by query {summary['query']}" if summary["query"] else ""
    lines = [f"{printable(result.source)}: {coverage(summary)}{basis}"]
    if summary["scored"]:
        parts = (f"{count} {name} ({share}, expect {usual})" for name, count, share, usual in shares_table(summary)[1:])
        lines.append("  " + ", ".join(parts))
    lines += [f"  {printable(line)}" for line in cautions(summary, most=2)]
    return "\n".join(lines)


def describe(result: Result, row: int) -> str:
    """One residue: its verdict, and why."""
    (record,) = result.records([row])
    line = f"{result.source} {result.label(row)}: {verdict(record['category'], record['borderline'])}"
    if record["bits"] is not None:
        spread = bit_range(record["bits_low"], record["bits_high"])
        line += f", {shown_bits(record['bits'])} bits ({spread}; {odds(record['bits'])}) by {record['check']}"
    return printable(f"{line}. {remark(record)}".strip())


def _worst(result: Result, count: int, with_model: bool) -> list[str]:
    listed = result.problems[:count]
    rows = [
        (
            printable(str(result.label(row))) + f" model {record['model']}" * with_model,
            shown_bits(record["bits"]),
            bit_range(record["bits_low"], record["bits_high"]),
            verdict(record["category"], record["borderline"]),
            record["check"],
            printable(remark(record)),
        )
        for row, record in zip(listed, result.records(listed), strict=True)
    ]
    return text_table([("residue", "bits", "range", "verdict", "check", "why"), *rows], "<>><<<")
