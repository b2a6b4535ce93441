"""A structure's marks, as a list."""

from ..result import Result
from ..wording import printable
from .tables import text_table


def marks_table(result: Result) -> list[tuple[str, ...]]:
    """A heading, then each mark: its residue as this model names it, whether it holds, and its comment."""
    review = result.review
    lines: dict[tuple, tuple[str, ...]] = {}
    # In an ensemble, a mark that holds in any model is listed once, as holding.
    for row in sorted(review.marks, key=lambda row: (row in review.lapsed, row)):
        state = f"lapsed: {review.lapsed[row]}" if row in review.lapsed else "holds"
        name = str(result.label(row))
        lines.setdefault((name, review.marks[row]), (name, state, review.marks[row].comment))
    lost = [(str(mark), "not in this model", mark.comment) for mark in review.lost]
    return [("residue", "mark", "comment"), *lines.values(), *lost]


def marks_text(result: Result) -> str:
    if not result.marks:
        return "no marks"
    return "\n".join(text_table([tuple(map(printable, line)) for line in marks_table(result)], "<<<"))
