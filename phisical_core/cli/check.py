"""`phisical check`: many files, on all cores, streamed into one report."""

import argparse
import io
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

from ..errors import PhisicalError
from ..reading import find_structures, read_atoms
from ..reports.formats import FORMATS, format_of, render, render_failure, save_report, write_report
from ..reports.text import WORST
from ..result import check_atoms
from ..verdicts import OUTLIER, make_criteria
from ..workers import KILLED, cores, in_parallel
from . import BAD_INPUT, complain, explain
from .options import add_criteria, add_map, open_map

OUTLIERS_FOUND = 1
_criteria = lru_cache(maxsize=1)(make_criteria)
_map = lru_cache(maxsize=1)(open_map)


class Outcome(NamedTuple):
    part: str = ""
    failed: bool = False  # by --fail-on-outliers
    error: str = ""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="PDB or mmCIF files, gzipped or not, and folders")
    add_criteria(parser)
    add_map(parser)
    parser.add_argument("--format", "-f", choices=FORMATS, help="default: by the output file's name, else text")
    parser.add_argument("--output", "-o", metavar="FILE", help="replaced only once complete; gzipped if *.gz")
    parser.add_argument("--worst", type=int, default=WORST, metavar="N", help="residues to list in text (%(default)s)")
    parser.add_argument("--jobs", "-j", type=int, default=cores(), metavar="N", help="processes (default: all cores)")
    parser.add_argument(
        "--fail-on-outliers", action="store_true", help="exit with 1 if a structure has an outlier, or nothing scored"
    )


def run(args: argparse.Namespace) -> int:
    _criteria.cache_clear()  # the folder of models may have been trained again
    _criteria(args.query, args.step, args.models)  # a mistake here is reported once, not for each file
    _map.cache_clear()
    _map(args.map, args.map_labels)
    if args.worst < 0 or args.jobs < 1:
        raise PhisicalError("--worst cannot be negative, and --jobs must be at least 1")
    paths = find_structures(args.paths, complain)
    form = args.format or (args.output and format_of(args.output)) or "text"

    statuses = [0]
    work = partial(_check_one, args.query, args.step, args.models, (args.map, args.map_labels), form, args.worst)
    parts = _parts(in_parallel(work, paths, args.jobs, _lost), paths, form, args.fail_on_outliers, statuses)
    # With nothing to report, an earlier report stays as it is.
    if (first := next(parts, None)) is not None:
        parts = chain([first], parts)
        if args.output:
            save_report(parts, form, args.output)
        else:
            if form != "text" and isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
            write_report(parts, form, sys.stdout)
    return max(statuses)


def _check_one(
    query: str | None, step: str, models: str | None, map: tuple, form: str, worst: int, path: str
) -> Outcome:
    try:
        result = check_atoms(read_atoms(path), _criteria(query, step, models), path)
        try:
            result = result.with_map(_map(*map))
        except PhisicalError as error:
            raise PhisicalError(f"{path}: {error}") from None
        return Outcome(render(result, form, worst), bool(OUTLIER in result.category or result.unscored.all()))
    except PhisicalError as error:
        return Outcome(error=str(error))
    except Exception as error:
        # With other files out of the way, the memory may be enough.
        if isinstance(error, MemoryError) and _is_worker():
            raise
        return Outcome(error=f"{path}: {explain(error)}")


def _is_worker() -> bool:
    from multiprocessing import parent_process

    return parent_process() is not None


def _lost(path: str) -> Outcome:
    return Outcome(error=f"{path}: {KILLED}")


def _parts(
    outcomes: Iterable[Outcome], paths: list[str], form: str, strict: bool, statuses: list[int]
) -> Iterator[str]:
    """The parts of the report. Progress and errors go to the terminal, and what went wrong onto `statuses`."""
    total, anything_checked = len(paths), False
    pending: list[str] = []  # failures alone make no report
    progress = sys.stderr if total > 1 and sys.stderr and sys.stderr.isatty() else io.StringIO()
    for done, outcome in enumerate(outcomes, 1):
        print(" " * 40, end="\r", file=progress, flush=True)
        if outcome.error:
            complain(outcome.error)
            statuses.append(BAD_INPUT)
            pending += render_failure(paths[done - 1], outcome.error, form)
        else:
            anything_checked = True
            pending.append(outcome.part)
        if anything_checked:
            yield from pending
            pending.clear()
        if strict and outcome.failed:
            statuses.append(OUTLIERS_FOUND)
        if done < total:
            print(f"{done:,} of {total:,} files checked", end="\r", file=progress, flush=True)
