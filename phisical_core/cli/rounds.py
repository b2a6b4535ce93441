"""`phisical compare` says what a round of building has fixed and spoilt; `phisical mark` keeps a file of marks."""

import argparse

from ..errors import PhisicalError
from ..reports import COMPARISON_FORMATS, format_of, marks_text, render_comparison
from ..result import compare, full_check
from ..rounds import Marks, stored_marks
from . import OUTLIERS_FOUND, Subcommand
from .options import (
    RESIDUE_HELP,
    add_copies,
    add_criteria,
    add_output,
    add_reviewing,
    check_limits,
    open_output,
    parse_residue,
    reported,
)


def _add_compare_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", metavar="BEFORE", help="a PDB or mmCIF file")
    parser.add_argument("after", metavar="AFTER", help="a later round; its frame, chain names and numbers may differ")
    add_criteria(parser)
    add_reviewing(parser)
    add_output(parser, COMPARISON_FORMATS)
    parser.add_argument("--fail-on-new", action="store_true", help="exit with 1 if a problem is new and not reviewed")


def _run_compare(args: argparse.Namespace) -> int:
    check_limits(args)
    form = args.format or (args.output and format_of(args.output)) or "text"
    if form not in COMPARISON_FORMATS:
        raise PhisicalError(f"a comparison cannot be saved as {args.output}: use {', '.join(COMPARISON_FORMATS)}")
    before, after = (
        reported(full_check(path, args.query, args.step, args.models), args) for path in (args.before, args.after)
    )
    comparison = compare(before, after, marks=args.marks)
    report = render_comparison(comparison, form, args.worst)
    with open_output(args.output, form) as stream:
        stream.write(report)
    return OUTLIERS_FOUND if args.fail_on_new and len(comparison.new_rows) else 0


COMPARE = Subcommand(_add_compare_arguments, _run_compare)


def _add_mark_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", help="a PDB or mmCIF file; it is not changed")
    parser.add_argument("residues", nargs="*", metavar="RESIDUE", help=f"{RESIDUE_HELP}; with none, only list")
    parser.add_argument("--marks", required=True, metavar="FILE", help="the marks; made if it does not exist")
    parser.add_argument("--segment", help="the residues' segment, where the chain is not enough")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--comment", "-c", metavar="TEXT", help="why they are real, or what to fix")
    action.add_argument("--remove", action="store_true", help="take the residues' marks away")
    parser.add_argument("--later", action="store_true", help="mark them as wrong, to fix later, and not as real")
    parser.add_argument("--prune", action="store_true", help="forget this protein's lapsed and not found marks")
    add_copies(parser)


def _run_mark(args: argparse.Namespace) -> int:
    if not args.residues and (args.remove or args.later or args.comment is not None):
        raise PhisicalError(f"name the residues: {RESIDUE_HELP}")
    if args.remove and args.later:
        raise PhisicalError("--remove takes off a mark of either sort: leave out --later")
    adding = args.residues and not args.remove
    result = full_check(args.path, marks=stored_marks(args.marks) if adding else Marks.load(args.marks))
    rows = [result.find(*parse_residue(text), segment=args.segment) for text in args.residues]
    if args.remove and (unmarked := [row for row in rows if row not in result.review.marks]):
        raise PhisicalError(f"{args.path}: {result.label(unmarked[0])} has no mark")
    if adding:
        result = result.mark(rows, args.comment, args.copies, args.later)
    elif rows:
        result = result.unmark(rows, args.copies)
    if args.prune:
        result = result.unmark()
    if rows or args.prune:
        result = result.with_marks(result.marks.save(args.marks))
    print(marks_text(result))
    return 0


MARK = Subcommand(_add_mark_arguments, _run_mark)
