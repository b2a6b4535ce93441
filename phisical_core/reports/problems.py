"""The problems to look at, in order, as a table, as sentences, and as a script that opens a go-to list in Coot."""

from textwrap import fill
from typing import Any

from numpy.typing import NDArray

from ..result import FullResult
from ..verdicts import shown_bits
from ..wording import bit_range, printable, remark, share_of_frames, verdict

_SHOWN = [
    "model",
    "mistake",
    "bits",
    "bits_low",
    "bits_high",
    "category",
    "borderline",
    "check",
    "b_factor",
    "why",
    "note",
    "later",
    "comment",
]

# Coot 0.9 runs Python 2, and has its dialogs as globals. In Coot 1 they are in a module. `interesting_things_gui` will
# not do: in 0.9 it is 250 pixels wide and holds the script up until it is closed, and in GTK 4 it fails. The lists go
# by position, so they need no molecule number, and Coot cannot lose an insertion code.
COOT_OPENING = '''# PhiSiCal's problems, as a go-to list for Coot 0.9 or 1.x.
# Open the model, then run this file: Calculate > Run Script, or `coot model.pdb --script THIS_FILE`.


def phisical_list(title, places):
    """Each place is [label, x, y, z]."""
    import coot

    show = globals().get("dialog_box_of_buttons")
    if show is None:
        from coot_gui import dialog_box_of_buttons as show

    def go_to(x, y, z):
        return lambda *button: coot.set_rotation_centre(x, y, z)

    show(title, [720, 480], [[label, go_to(x, y, z)] for label, x, y, z in places], " Close ")

'''
_WIDTH = 100  # of a button's lines


def listed_rows(result: FullResult) -> NDArray:
    """Named mistakes first, and nothing that was reviewed. Copies come once, and so do an ensemble's residues."""
    return result.by_share(result.shares) if result.shares else result.worklist


def problems_table(result: FullResult, rows: NDArray) -> tuple[list[tuple[str, ...]], str]:
    """A heading and a line for each row; and how to align the columns. A column that would be empty is left out."""
    records, shares = result.records(rows, _SHOWN), result.shares
    columns = {"residue": ("<", [str(label) for label in result.labels(rows)])}
    if shares:
        columns["outlier"] = ">", list(map(share_of_frames, shares.outlier[rows]))
        columns["named"] = ">", list(map(share_of_frames, shares.named[rows]))
        columns["worst model"] = ">", [str(record["model"]) for record in records]
    cells = {
        "mistake": ("<", lambda record: record["mistake"]),
        "bits": (">", lambda record: "" if record["bits"] is None else shown_bits(record["bits"])),
        "range": (
            ">",
            lambda record: "" if record["bits"] is None else bit_range(record["bits_low"], record["bits_high"]),
        ),
        "verdict": ("<", lambda record: verdict(record["category"], record["borderline"])),
        "check": ("<", lambda record: record["check"]),
        "B": (">", lambda record: f"{record['b_factor']:.0f}" if record["b_factor"] else ""),
    }
    columns |= {name: (side, [cell(record) for record in records]) for name, (side, cell) in cells.items()}
    columns["why"] = "<", remarks(result, rows, records)
    kept = {name: column for name, column in columns.items() if any(column[1])}
    lines = zip(*(column for _, column in kept.values()), strict=True)
    return [tuple(kept), *lines], "".join(side for side, _ in kept.values())


def remarks(result: FullResult, rows: NDArray, records: list[dict[str, Any]]) -> list[str]:
    """Each row's mark for later, its explanation and note, and what its copies have to do with it."""
    return [
        " ".join(filter(None, (_for_later(each), remark(each), copies)))
        for each, copies in zip(records, result.copy_sentences(rows), strict=True)
    ]


def _for_later(record: dict[str, Any]) -> str:
    return ("To fix later" + f" ({record['comment']})" * bool(record["comment"]) + ".") * record["later"]


def problem_lines(result: FullResult) -> tuple[NDArray, list[str]]:
    """The listed rows, and one line of words for each."""
    rows, lines = listed_rows(result), []
    records = result.records(rows)
    for label, record, why in zip(result.labels(rows), records, remarks(result, rows, records), strict=True):
        bits = "" if record["bits"] is None else f", {shown_bits(record['bits'])} bits"
        share = record["flagged_share"]
        frames = "" if share is None else f", in {share_of_frames(share)} of the models"
        lines.append(f"{label} ({record['mistake'] or record['category']}{bits}{frames}): {why}")
    return rows, lines


def copy_records(result: FullResult) -> list[dict[str, Any]]:
    """For each problem of which its copies tell something: the labels of all that are built alike, and the sentence."""
    rows = result.worklist
    return [
        {"residues": [label._asdict() for label in result.labels(alike)], "sentence": sentence}
        for alike, sentence in zip(result.alike(rows), result.copy_sentences(rows), strict=True)
        if sentence
    ]


def coot_list(result: FullResult) -> str:
    """One structure's part of the script. Users' text is only ever inside a literal."""
    rows, lines = problem_lines(result)
    layout = result.layout
    title = f"PhiSiCal: {len(rows)} to look at in {result.source}"
    places = [
        f"    [{_literal(fill(printable(line), _WIDTH))}, {x:.3f}, {y:.3f}, {z:.3f}],\n"
        for line, (x, y, z) in zip(lines, layout.xyz[layout.anchors(rows)].tolist(), strict=True)
    ]
    return f"\nphisical_list({_literal(printable(title))}, [\n{''.join(places)}])\n"


def _literal(text: str) -> str:
    """In ASCII, so that Python 2 and 3 read the same."""
    return repr(text.encode("ascii", "backslashreplace").decode())
