"""`phisical plot`: a whole structure, or the plots that the panel shows for one residue."""

import argparse

from ..errors import PhisicalError
from ..plots import overview_figure, save_figure, save_residue
from ..result import check
from ..wording import coverage
from .options import RESIDUE_HELP, add_criteria, add_map, add_residue_details, find_residue, open_map


def add_arguments(parser: argparse.ArgumentParser) -> None:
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


def run(args: argparse.Namespace) -> int:
    result = check(args.path, args.query, args.step, args.models, open_map(args.map, args.map_labels))
    if args.residue:
        save_residue(result, find_residue(result, args), args.output, args.plot, args.given)
    elif result.unscored.all():
        raise PhisicalError(f"{args.path}: {coverage(result.summary())}")
    else:
        save_figure(overview_figure(result), args.output)
    return 0
