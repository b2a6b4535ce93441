"""The summary for the log, with links that go to each residue."""

import re
from html import escape

from phisical_core.reports.tables import html_table, shares_table
from phisical_core.result import Result
from phisical_core.verdicts import shown_bits
from phisical_core.wording import NOT_MOLPROBITY, cautions, coverage, judged_by, remark, verdict, with_symbols

from .molecule import ChimeraxMolecule

_PLAIN_SPEC = re.compile(r"#[\d.]+/[A-Za-z0-9]+:\d+[A-Za-z]?")


def summary_html(molecule: ChimeraxMolecule, result: Result, worst: int, explained: bool) -> str:
    summary = result.summary(mistakes=False)
    html = f"<b>PhiSiCal</b> {escape(result.source)}: {escape(coverage(summary))}."
    html += "".join(f" {escape(line)}." for line in cautions(summary, most=2))
    if not summary["scored"]:
        return html
    html += f" Verdict: {escape(with_symbols(judged_by(summary)))}.{html_table(shares_table(summary))}"
    rows = result.problems[:worst]
    links = [_link(molecule, result, *each) for each in zip(rows, result.layout.anchors(rows), strict=True)]
    if explained:
        lines = [
            (
                link,
                shown_bits(record["bits"]),
                verdict(record["category"], record["borderline"]),
                escape(with_symbols(remark(record))),
            )
            for link, record in zip(links, result.records(rows), strict=True)
        ]
        return (
            html
            + html_table([("residue", "bits", "verdict", "why"), *lines], numeric=False) * bool(lines)
            + escape(NOT_MOLPROBITY)
        )
    listed = ", ".join(f"{link} ({shown_bits(bits)})" for link, bits in zip(links, result.bits[rows], strict=True))
    return html + f"Worst, in bits: {listed}" * bool(listed)


def _link(molecule: ChimeraxMolecule, result: Result, row: int, anchor: int) -> str:
    """A chain's name is the user's text, and never becomes part of a command unless it is plainly a name."""
    label, model = result.label(row), f"#{molecule.structure.id_string}"
    spec = f"{model}/{label.chain}:{label.number}{label.icode}"
    if not _PLAIN_SPEC.fullmatch(spec):
        spec = f"{model}@@serial_number={molecule.atom(anchor).serial_number}"
    return f'<a href="cxcmd:phisical inspect {spec} view true">{escape(str(label))}</a>'
