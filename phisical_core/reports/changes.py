"""What `mend` has made and declined, as a list to review; and its progress on a terminal."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from ..errors import PhisicalError
from ..files import PathLike, writing_text
from ..result import CHANGE_FIELDS, Change, FullResult, Mended
from ..verdicts import shown_bits
from ..wording import chance_text, counted, fit_text, prediction_line, printable
from .formats import csv_rows, csv_text, format_of, valid_text
from .suggestions import others_moved
from .tables import text_table

CHANGE_FORMATS = ("text", "json", "csv")
_HEADING = ("#", "residue", "part", "change", "chance", "bits", "clashes", "fit", "others")
NO_PROOF = (
    "Look at each change in the map, and refine. Only a measure that did not choose them, such as R-free, shows that "
    "the model is better."
)
_BAR = 30  # letters


def changes_format(path: PathLike) -> str:
    if (form := format_of(path)) not in CHANGE_FORMATS:
        raise PhisicalError(f"cannot tell the format of {path}: end its name in .txt, .json or .csv")
    return str(form)


def render_changes(mended: Mended, form: str) -> str:
    source = valid_text(mended.result.source)
    if form == "json":
        return json.dumps({"source": source, "changes": mended.changes}) + "\n"
    return csv_text([CHANGE_FIELDS]) + csv_rows(mended.changes) if form == "csv" else changes_text(mended) + "\n"


def save_changes(mended: Mended, path: PathLike) -> None:
    """Save in the format that the file's name implies."""
    report = render_changes(mended, changes_format(path))
    with writing_text(path) as file:
        file.write(report)


def changes_heading(mended: Mended) -> list[str]:
    result, made = FullResult.of(mended.result), sum(step.made for step in mended.steps)
    where = f"in the map {result.map.name}" if result.map else "with no map"
    lines = [f"{result.source}: {counted(made, 'repair')} made and {len(mended.steps) - made:,} declined, {where}"]
    return [*map(printable, lines + ([prediction_line(result.summary())] if result.predicted else []))]


def changes_text(mended: Mended, most: int | None = None, first: int = 1) -> str:
    """The changes, numbered from `first`, and then what was declined: at `most` so many of each."""
    result = FullResult.of(mended.result)
    made, declined = ([step for step in mended.steps if step.made == wanted] for wanted in (True, False))
    lines = changes_heading(mended)

    def section(title: str, steps: Sequence[Change], table: list[tuple[str, ...]], alignment: str) -> list[str]:
        shown = f", the first {len(steps[:most]):,} of {len(steps):,}" * (len(steps[:most]) < len(steps))
        return ["", f"{title}{shown}:", *text_table([tuple(map(printable, line)) for line in table], alignment)]

    if made:
        table: list[tuple[str, ...]] = [_HEADING]
        table += [
            (str(n), result.label_with_copies(step.row, step.copies), *_cells(step))
            for n, step in enumerate(made[:most], first)
        ]
        table = table if result.map else [line[:-2] + line[-1:] for line in table]
        lines += section("Made (before -> after; others give way)", made, table, "><<<".ljust(len(table[0]), ">"))
    if declined:
        table = [(result.label_with_copies(step.row, step.copies), f"{step.why}.") for step in declined[:most]]
        lines += section("Declined", declined, table, "<<")
    return "\n".join(lines + ["", NO_PROOF] * bool(made))


def _cells(step: Change) -> tuple[str, ...]:
    both = [each for each in (step.before, step.after) if each]
    pairs = (
        [each.name for each in both],
        [chance_text(each.chance) for each in both],
        [shown_bits(each.bits) for each in both],
        [str(each.clashes) for each in both],
        ["-" if each.fit is None else fit_text(each.fit) for each in both],
    )
    return (step.kind.name, *map(" -> ".join, pairs), str(others_moved(both[1])))


@contextmanager
def terminal_progress() -> Iterator[Callable[[int, int], None]]:
    """A bar on standard error, if that is a terminal. It is wiped at the end."""
    stream = sys.stderr if sys.stderr and sys.stderr.isatty() else None

    def show(line: str) -> None:
        if stream:
            print(line.ljust(_BAR + 32), end="\r", file=stream, flush=True)

    try:
        yield lambda done, total: show(f"[{'#' * (_BAR * done // total):<{_BAR}}] {done:,} of {total:,} suspects")
    finally:
        show("")
