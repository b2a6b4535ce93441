"""The problems to look at, in order, as a table and as sentences."""

from numpy.typing import NDArray

from ..result import Result
from ..verdicts import shown_bits
from ..wording import bit_range, remark, share_of_frames, verdict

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
]


def listed_rows(result: Result) -> NDArray:
    """Named mistakes first, and nothing that was reviewed. Of an ensemble, each residue once."""
    return result.by_share(result.shares) if result.shares else result.worklist


def problems_table(result: Result, rows: NDArray) -> tuple[list[tuple[str, ...]], str]:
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
        "why": ("<", remark),
    }
    columns |= {name: (side, [cell(record) for record in records]) for name, (side, cell) in cells.items()}
    kept = {name: column for name, column in columns.items() if any(column[1])}
    lines = zip(*(column for _, column in kept.values()), strict=True)
    return [tuple(kept), *lines], "".join(side for side, _ in kept.values())


def problem_lines(result: Result) -> tuple[NDArray, list[str]]:
    """The listed rows, and one line of words for each."""
    rows, lines = listed_rows(result), []
    for label, record in zip(result.labels(rows), result.records(rows), strict=True):
        bits = "" if record["bits"] is None else f", {shown_bits(record['bits'])} bits"
        share = record["flagged_share"]
        frames = "" if share is None else f", in {share_of_frames(share)} of the models"
        lines.append(f"{label} ({record['mistake'] or record['category']}{bits}{frames}): {remark(record)}")
    return rows, lines
