"""The summary for the log, with links that go to each residue."""

import re
from html import escape
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from phisical_core.reports import html_table, paper_table, problems_table, shares_table, structures_table
from phisical_core.result import FullResult
from phisical_core.verdicts import shown_bits
from phisical_core.viewer import Tracked
from phisical_core.wording import (
    NOT_MOLPROBITY,
    cautions,
    counted,
    coverage,
    geometry_counts,
    judged_by,
    many_structures,
    mistake_counts,
    share_of_frames,
    with_symbols,
)

from .molecule import ChimeraxMolecule

_PLAIN_SPEC = re.compile(r"#[\d.]+/[A-Za-z0-9]+:\d+[A-Za-z]?")


def summary_html(molecule: ChimeraxMolecule, result: FullResult, worst: int, explained: bool) -> str:
    """Named mistakes come first. `explained` adds the reasons, and the block for a paper."""
    summary, rows = result.summary(), result.worklist[:worst]
    html = f"<b>PhiSiCal</b> {escape(result.source)}: {escape(coverage(summary))}."
    notes = "".join(f" {escape(line)}." for line in cautions(summary, most=2))
    if not summary["scored"]:
        return html + notes
    html += f"<br><b>{escape(mistake_counts(summary))}.</b>"
    shares = (
        f"<br>{escape(geometry_counts(summary))}.{notes} Verdict: {escape(with_symbols(judged_by(summary)))}."
        + html_table(shares_table(summary))
    )
    links = _links(molecule, result, rows)
    if explained:
        (heading, *lines), _ = problems_table(result, rows) if len(rows) else ([()], "")
        cells = [(link, *(escape(with_symbols(c)) for c in line[1:])) for link, line in zip(links, lines, strict=True)]
        paper = [("For a paper", ""), *(tuple(map(escape, line)) for line in paper_table(summary))]
        tables = html_table([heading, *cells], numeric=False) * bool(cells), shares, html_table(paper, numeric=False)
        return html + "".join(tables) + escape(NOT_MOLPROBITY)
    links = [
        link + f" &times;{len(each):,}" * (len(each) > 1) for link, each in zip(links, result.alike(rows), strict=True)
    ]
    names = result.columns(["mistake"], rows)["mistake"]
    named = [f"{link} ({escape(name)})" for link, name in zip(links, names, strict=True) if name]
    others = [
        f"{link} ({shown_bits(bits)})"
        for link, name, bits in zip(links, names, result.bits[rows], strict=True)
        if not name
    ]
    return html + f" {', '.join(named)}" * bool(named) + shares + f"Worst, in bits: {', '.join(others)}" * bool(others)


def structures_html(scored: list) -> str:
    """A line for each molecule with its result."""
    heading, *lines = structures_table([result for _, result in scored])
    cells = [
        (*map(escape, line[:-1]), "".join(_links(molecule, result, result.worklist[:1])))
        for line, (molecule, result) in zip(lines, scored, strict=True)
    ]
    title = many_structures(len(scored), scored[0][1].criteria.query)
    return f"<b>PhiSiCal</b> {escape(title)}." + html_table([heading, *cells])


def ensemble_html(tracked: Tracked, worst: int) -> str:
    """Each residue once, by the share of the frames in which it is an outlier or a named mistake."""
    result, shares = tracked.result, cast(NDArray, tracked.shares)
    rows = result.residue_rows[(shares[result.residue_rows] > 0) & ~result.reviewed[result.residue_rows]]
    listed = rows[np.argsort(-shares[rows], kind="stable")[:worst]]
    molecule = cast(ChimeraxMolecule, tracked.molecule)
    lines = zip(_links(molecule, result, listed), map(share_of_frames, shares[listed]), strict=True)
    title = f"{molecule.ensemble.name} #{molecule.ensemble.id_string}"
    html = f"<b>PhiSiCal</b> {escape(title)}: {counted(len(rows), 'residue')} with a problem in any frame."
    return html + html_table([("residue", "share of frames"), *lines]) * bool(len(rows))


def solid_html(volume: Any) -> str:
    """The volume is the user's, so we only offer to hide it."""
    spec = f"#{volume.id_string}"
    link = f'<a href="cxcmd:volume {spec} hide">hide it</a>'
    return f"The solid surface of {escape(volume.name)} {spec} hides the residue: {link}, and the local mesh stays."


def _links(molecule: ChimeraxMolecule, result: FullResult, rows: NDArray) -> list[str]:
    return [_link(molecule, result, *each) for each in zip(rows, result.layout.anchors(rows), strict=True)]


def _link(molecule: ChimeraxMolecule, result: FullResult, row: int, anchor: int) -> str:
    """A chain's name is the user's text, and never becomes part of a command unless it is plainly a name."""
    label, model = result.label(row), f"#{molecule.structure.id_string}"
    spec = f"{model}/{label.chain}:{label.number}{label.icode}"
    if not _PLAIN_SPEC.fullmatch(spec):
        spec = f"{model}@@serial_number={molecule.atom(anchor).serial_number}"
    return f'<a href="cxcmd:phisical inspect {spec}">{escape(str(label))}</a>'
