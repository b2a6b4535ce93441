"""What goes to the Log, with links that go to each residue. It fits the Log's 575 pixels."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from itertools import groupby
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from phisical_core.reports import (
    NO_PROOF,
    WORST,
    changes_heading,
    changes_table,
    comparison_lists,
    describe,
    figures_table,
    gains,
    html_table,
    hydrogen_bond_lines,
    matching,
    offer_text,
    outcome,
    paper_table,
    problems_table,
    progress,
    shares_table,
    structures_table,
    suggestion_notes,
    suggestion_table,
)
from phisical_core.result import REMOVED, Comparison, FullResult, Mended
from phisical_core.verdicts import shown_bits
from phisical_core.viewer import Tracked
from phisical_core.wording import (
    CAUTION,
    NOT_MOLPROBITY,
    cautions,
    chance_text,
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

if TYPE_CHECKING:
    from phisical_core.repair import Repairs

_SHORT_LINK = 12  # letters
_PLAIN_SPEC = re.compile(r"#[\d.]+/[A-Za-z0-9]+:\d+[A-Za-z]?")


def write(session: Any, html: str, status: str = "") -> None:
    """The panel may cover the Log, so the gist goes to the status line too."""
    session.logger.info(f'<div style="overflow-wrap: break-word">{html}</div>', is_html=True)
    if status and session.ui.is_gui:
        session.logger.status(status)


def bring_forward(session: Any) -> None:
    for tool in session.tools.list():
        if tool.tool_name == "Log":
            tool.tool_window.shown = True  # this raises its tab


def text_html(text: str) -> str:
    """Indented lines are laid out in columns."""
    runs = groupby(text.split("\n"), key=lambda line: line.startswith(" "))
    layouts = "<div>{}</div>", '<pre style="white-space: pre-wrap; margin: 0">{}</pre>'
    return "".join(layouts[fixed].format(("\n" if fixed else "<br>").join(map(escape, lines))) for fixed, lines in runs)


def summary_html(molecule: ChimeraxMolecule, result: FullResult, summary: dict, worst: int, explained: bool) -> str:
    """Named mistakes come first. `explained` adds the reasons, and the block for a paper."""
    rows = result.worklist[:worst]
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
        listed = (
            _with_remarks(heading[:-1], cells) if heading[-1:] == ("why",) else html_table([heading, *cells], False)
        )
        paper = [("For a paper", ""), *(tuple(map(escape, line)) for line in paper_table(summary))]
        tables = listed * bool(cells), shares, html_table(paper, numeric=False)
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
        (*line[1:-1], "".join(_links(molecule, result, result.worklist[:1])), f"<b>{escape(line[0])}</b>")
        for line, (molecule, result) in zip(lines, scored, strict=True)
    ]
    title = many_structures(len(scored), scored[0][1].criteria.query)
    return f"<b>PhiSiCal</b> {escape(title)}." + _with_remarks(heading[1:], cells, above=True)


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


def repairs_html(molecule: ChimeraxMolecule, result: FullResult, row: int, repairs: "Repairs") -> str:
    """Each number previews its repair."""
    (heading, *lines), notes = suggestion_table(repairs), suggestion_notes(repairs)
    command = f"phisical suggest {_spec(molecule, result, row)} part {repairs.present.part} preview"
    cells = [
        (
            _anchor(f"{command} {line[0]}", line[0]) if place or repairs.tidied else line[0],
            *map(escape, (*line[1:], note)),
        )
        for place, (line, note) in enumerate(zip(lines, notes, strict=True))
    ]
    closing = [*hydrogen_bond_lines(repairs), offer_text(repairs, bool(result.reviewed[row])), CAUTION]
    return text_html(describe(result, row)) + _with_remarks(heading, cells) + text_html("\n".join(closing))


def changes_html(molecule: ChimeraxMolecule, mended: Mended, most: int, first: int) -> str:
    result, html = FullResult.of(mended.result), text_html("\n".join(changes_heading(mended)))
    for title, wanted in (("Made", True), ("Declined", False)):
        steps, items = [step for step in mended.steps if step.made == wanted], []
        for step in steps[:most]:
            link = _anchor(f"phisical inspect {_spec(molecule, result, step.row)}", str(result.label(step.row)))
            also = result.label_with_copies(step.row, step.copies).removeprefix(str(result.label(step.row)))
            what = step.why
            if wanted and step.before and step.after:
                chances = " -> ".join(chance_text(each.chance) for each in (step.before, step.after))
                what = f"{step.before.name} -> {gains(step.before, step.after, past=True)}; chance {chances}"
            items.append(
                f"<li>{link}{escape(also)}, {step.kind.name}: {escape(with_symbols(what).replace('->', '→'))}.</li>"
            )
        shown = f", the first {len(items):,} of {len(steps):,}" * (len(items) < len(steps))
        listed = f"<ol start={first}>{''.join(items)}</ol>{NO_PROOF}" if wanted else f"<ul>{''.join(items)}</ul>"
        html += f"<p><b>{title}{shown}</b></p>{listed}" * bool(items)
    return html


def comparison_html(later: ChimeraxMolecule, comparison: Comparison) -> tuple[str, str]:
    """And its gist. The lists come first, as the Log shows its end."""
    summary, html = comparison.summary(), ""
    for change, title, lines in reversed([*comparison_lists(comparison, summary, WORST)]):
        names = [escape(line[0]) for line in lines]
        if change != REMOVED:
            specs = (_spec(later, comparison.after, row) for row in comparison.rows(change))
            names = [_anchor(f"phisical inspect {spec}", line[0]) for line, spec in zip(lines, specs, strict=False)]
        cells = [
            (name, escape(before), escape(after), escape(with_symbols(why)))
            for name, (_, before, after, why) in zip(names, lines, strict=True)
        ]
        html += f"<p><b>{title}</b></p>" + _with_remarks(("residue", "before", "after"), cells)
    heading = f"<b>PhiSiCal</b> {escape(summary['before'])} &rarr; {escape(summary['after'])}"
    tables = (html_table([[*map(escape, line)] for line in each(summary)]) for each in (figures_table, changes_table))
    gist = f"{progress(summary)} ({outcome(summary)})."
    closing = f"<p><b>{escape(gist)}</b></p>"
    return heading + text_html("\n".join(matching(summary, 8))) + html + "<br>".join(["", *tables]) + closing, gist


def solid_html(volume: Any) -> str:
    """The volume is the user's, so we only offer to hide it."""
    spec = f"#{volume.id_string}"
    link = f'<a href="cxcmd:volume {spec} hide">hide it</a>'
    return f"The solid surface of {escape(volume.name)} {spec} hides the residue: {link}, and the local mesh stays."


def _with_remarks(heading: Sequence[str], lines: Iterable[Sequence[str]], above: bool = False) -> str:
    """A table of HTML cells. The last of each line goes across the whole width, below the others or `above` them."""
    html = "<tr>" + "".join(f"<th align=left>{escape(title)}</th>" for title in heading) + "</tr>"
    for *cells, remark in lines:
        style = f"padding-left: {'3px' if above else '1em'}; overflow-wrap: anywhere"
        rows = ["".join(f"<td>{cell}</td>" for cell in cells)]
        rows += [f'<td colspan={len(cells)} style="{style}">{remark}</td>'] * bool(remark)
        body = "".join(f"<tr valign=top>{row}</tr>" for row in rows[:: -1 if above else 1])
        html += f'<tbody style="border-top: 1px solid #8886">{body}</tbody>'
    return f'<table cellpadding=3 width="100%" style="font-size: 90%; border-collapse: collapse">{html}</table>'


def _links(molecule: ChimeraxMolecule, result: FullResult, rows: NDArray) -> list[str]:
    return [_anchor(f"phisical inspect {_spec(molecule, result, row)}", str(result.label(row))) for row in rows]


def _anchor(command: str, text: str) -> str:
    kept_whole = ' style="white-space: nowrap"' * (len(text) <= _SHORT_LINK)
    return f'<a{kept_whole} href="cxcmd:{command}">{escape(text)}</a>'


def _spec(molecule: ChimeraxMolecule, result: FullResult, row: int) -> str:
    """A chain's name is the user's text, and never becomes part of a command unless it is plainly a name."""
    label, model = result.label(row), f"#{molecule.structure.id_string}"
    spec = f"{model}/{label.chain}:{label.number}{label.icode}"
    if _PLAIN_SPEC.fullmatch(spec):
        return spec
    return f"{model}@@serial_number={molecule.atom(result.layout.anchors(np.array([row]))[0]).serial_number}"
