"""`phisical compare`: what one round of building has fixed, and what it has spoilt."""

import argparse

from ..errors import PhisicalError
from ..reports import COMPARISON_FORMATS, format_of, render_comparison
from ..result import check, compare
from . import OUTLIERS_FOUND
from .options import add_criteria, add_output, add_reviewing, check_limits, open_output, reported


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", metavar="BEFORE", help="a PDB or mmCIF file")
    parser.add_argument("after", metavar="AFTER", help="a later round; its frame, chain names and numbers may differ")
    add_criteria(parser)
    add_reviewing(parser)
    add_output(parser, COMPARISON_FORMATS)
    parser.add_argument("--fail-on-new", action="store_true", help="exit with 1 if a problem is new and not reviewed")


def run(args: argparse.Namespace) -> int:
    check_limits(args)
    form = args.format or (args.output and format_of(args.output)) or "text"
    if form not in COMPARISON_FORMATS:
        raise PhisicalError(f"a comparison cannot be saved as {args.output}: use {', '.join(COMPARISON_FORMATS)}")
    before, after = (
        reported(check(path, args.query, args.step, args.models), args) for path in (args.before, args.after)
    )
    comparison = compare(before, after, marks=args.marks)
    report = render_comparison(comparison, form, args.worst)
    with open_output(args.output, form) as stream:
        stream.write(report)
    return OUTLIERS_FOUND if args.fail_on_new and len(comparison.new_rows) else 0
