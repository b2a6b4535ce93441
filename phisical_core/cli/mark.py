"""`phisical mark`: add, remove and list the marks of a file."""

import argparse

from ..errors import PhisicalError
from ..reports import marks_text
from ..result import check
from ..rounds import Marks, stored_marks
from .options import RESIDUE_HELP, parse_residue


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", help="a PDB or mmCIF file; it is not changed")
    parser.add_argument("residues", nargs="*", metavar="RESIDUE", help=f"{RESIDUE_HELP}; with none, only list")
    parser.add_argument("--marks", required=True, metavar="FILE", help="the marks; made if it does not exist")
    parser.add_argument("--segment", help="the residues' segment, where the chain is not enough")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--comment", "-c", metavar="TEXT", help="why they are real")
    action.add_argument("--remove", action="store_true", help="take the residues' marks away")
    parser.add_argument("--prune", action="store_true", help="forget this protein's lapsed and not found marks")


def run(args: argparse.Namespace) -> int:
    if not args.residues and (args.remove or args.comment is not None):
        raise PhisicalError(f"name the residues: {RESIDUE_HELP}")
    adding = args.residues and not args.remove
    result = check(args.path, marks=stored_marks(args.marks) if adding else Marks.load(args.marks))
    rows = [result.find(*parse_residue(text), segment=args.segment) for text in args.residues]
    if args.remove and (unmarked := [row for row in rows if row not in result.review.marks]):
        raise PhisicalError(f"{args.path}: {result.label(unmarked[0])} has no mark")
    if rows:
        result = result.unmark(rows) if args.remove else result.mark(rows, args.comment)
    if args.prune:
        result = result.unmark()
    if rows or args.prune:
        result = result.with_marks(result.marks.save(args.marks))
    print(marks_text(result))
    return 0
