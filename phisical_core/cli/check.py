"""`phisical check`: many files, on all cores, streamed into one report. `phisical plot`: one, or a residue, drawn."""

import argparse
import io
import os
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

from ..errors import PhisicalError
from ..maps import Map
from ..reading import find_structures, read_atoms
from ..reports import (
    FORMATS,
    format_of,
    overview_cells,
    render,
    render_failure,
    report_text,
    with_overview,
    write_report,
)
from ..result import FullResult, check_atoms, full_check
from ..rounds import Marks, to_marks
from ..verdicts import OUTLIER, make_criteria
from ..wording import coverage
from ..workers import KILLED, in_parallel
from . import BAD_INPUT, OUTLIERS_FOUND, Subcommand, complain, explain
from .options import (
    RESIDUE_HELP,
    add_criteria,
    add_jobs,
    add_map,
    add_output,
    add_prediction,
    add_residue_details,
    add_reviewing,
    check_limits,
    find_residue,
    open_map,
    open_output,
    reported,
    tell_of_map,
)

_criteria = lru_cache(maxsize=1)(make_criteria)


class Outcome(NamedTuple):
    source: str = ""
    cells: tuple[str, ...] = ()  # its line of the overview, in text
    part: str = ""
    failed: bool = False  # by --fail-on-outliers
    error: str = ""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="PDB or mmCIF files, gzipped or not, and folders")
    add_criteria(parser)
    add_map(parser)
    add_reviewing(parser)
    add_output(parser, FORMATS)
    add_jobs(parser)
    parser.add_argument(
        "--fail-on-outliers",
        action="store_true",
        help="exit with 1 if a structure has an outlier that is not reviewed, or nothing scored",
    )


def run(args: argparse.Namespace) -> int:
    _criteria.cache_clear()  # the folder of models may have been trained again
    _criteria(args.query, args.step, args.models)  # a mistake here is reported once, not for each file
    density = open_map(args.map, args.map_labels)
    marks = to_marks(args.marks)
    check_limits(args)
    if args.jobs < 1:
        raise PhisicalError("--jobs must be at least 1")
    paths = find_structures(args.paths, complain)
    form = args.format or (args.output and format_of(args.output)) or "text"

    statuses = [0]
    # Without the list of paths, which would be sent to a worker along with each one of them.
    options = argparse.Namespace(**vars(args) | {"paths": None, "format": form})
    checked = in_parallel(partial(_check_one, options, marks, density), paths, args.jobs, _lost)
    del density  # where the workers are spawned, theirs is then the only copy
    outcomes = _to_report(checked, paths, form, args.fail_on_outliers, statuses)
    # With nothing to report, an earlier report stays as it is.
    if (first := next(outcomes, None)) is not None:
        outcomes = chain([first], outcomes)
        with open_output(args.output, form) as stream:
            if form == "text" and (len(paths) > 1 or os.path.isdir(os.path.expanduser(args.paths[0]))):
                for text in with_overview((outcome[:3] for outcome in outcomes), paths):
                    print(text, end="", file=stream, flush=True)
            else:
                write_report((outcome.part for outcome in outcomes), form, stream)
    return max(statuses)


def _check_one(args: argparse.Namespace, marks: Marks, density: Map | None, path: str) -> Outcome:
    try:
        result = check_atoms(read_atoms(path), _criteria(args.query, args.step, args.models), path)
        try:
            result = result.with_map(density)
        except PhisicalError as error:
            raise PhisicalError(f"{path}: {error}") from None
        result = reported(result.with_marks(marks), args)
        if args.format != "text":
            tell_of_map(result)
            return Outcome(path, (), render(result, args.format), _fails(result))
        summary = result.summary()
        return Outcome(path, overview_cells(summary), report_text(result, args.worst, summary), _fails(result))
    except PhisicalError as error:
        return Outcome(error=str(error))
    except Exception as error:
        # With other files out of the way, the memory may be enough.
        if isinstance(error, MemoryError) and _is_worker():
            raise
        return Outcome(error=f"{path}: {explain(error)}")


def _fails(result: FullResult) -> bool:
    rows = result.rows
    return bool(OUTLIER in result.category[rows[~result.reviewed[rows]]] or result.unscored[rows].all())


def _is_worker() -> bool:
    from multiprocessing import parent_process

    return parent_process() is not None


def _lost(path: str) -> Outcome:
    return Outcome(error=f"{path}: {KILLED}")


def _to_report(
    outcomes: Iterable[Outcome], paths: list[str], form: str, strict: bool, statuses: list[int]
) -> Iterator[Outcome]:
    """Those to report. Progress and errors go to the terminal, and what went wrong onto `statuses`."""
    total, anything_checked = len(paths), False
    pending: list[Outcome] = []  # failures alone make no report
    progress = sys.stderr if total > 1 and sys.stderr and sys.stderr.isatty() else io.StringIO()
    for done, outcome in enumerate(outcomes, 1):
        print(" " * 40, end="\r", file=progress, flush=True)
        if outcome.error:
            complain(outcome.error)
            statuses.append(BAD_INPUT)
            pending += [Outcome(part=part) for part in render_failure(paths[done - 1], outcome.error, form)]
        else:
            anything_checked = True
            pending.append(outcome)
        if anything_checked:
            yield from pending
            pending.clear()
        if strict and outcome.failed:
            statuses.append(OUTLIERS_FOUND)
        if done < total:
            print(f"{done:,} of {total:,} files checked", end="\r", file=progress, flush=True)


def _add_plot_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", help="a PDB or mmCIF file")
    parser.add_argument("residue", nargs="?", help=f"{RESIDUE_HELP} (default: draw the whole structure)")
    parser.add_argument("--output", "-o", required=True, metavar="FILE", help="ending in .png, .svg or .pdf")
    parser.add_argument(
        "--plot", default="why", help="why (default), all, carbonyl, a check, or a pair such as chi1,chi2"
    )
    parser.add_argument("--given", action="store_true", help="show pairs given the other angles, not marginally")
    add_residue_details(parser)
    add_criteria(parser)
    add_map(parser)
    add_prediction(parser)


def _run_plot(args: argparse.Namespace) -> int:
    from ..plots import overview_figure, save_figure, save_residue  # a check need not wait for matplotlib

    result = full_check(args.path, args.query, args.step, args.models, open_map(args.map, args.map_labels))
    result = result.with_prediction(args.predicted)
    tell_of_map(result)
    if args.residue:
        save_residue(result, find_residue(result, args), args.output, args.plot, args.given)
    elif result.unscored.all():
        raise PhisicalError(f"{args.path}: {coverage(result.summary())}")
    else:
        save_figure(overview_figure(result), args.output)
    return 0


PLOT = Subcommand(_add_plot_arguments, _run_plot)
