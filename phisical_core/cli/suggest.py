"""`phisical suggest`: the list that the viewers show, for a residue of a file."""

import argparse

from ..kinds import REPAIRABLE
from ..reports import describe, suggestions_text
from ..result import full_check
from ..wording import CAUTION
from .options import RESIDUE_HELP, add_map, add_models, add_residue_details, find_residue, open_map, tell_of_map


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", help="a PDB or mmCIF file; it is not changed")
    parser.add_argument("residue", help=RESIDUE_HELP)
    parser.add_argument("--part", choices=REPAIRABLE, help="the kind of mistake to repair (default: that at fault)")
    add_residue_details(parser)
    add_map(parser)
    add_models(parser)


def run(args: argparse.Namespace) -> int:
    result = full_check(args.path, models=args.models, map=open_map(args.map, args.map_labels))
    tell_of_map(result)
    row = find_residue(result, args)
    repairs = result.repairs(row, args.part or result.part_at_fault(row))
    print(describe(result, row), suggestions_text(repairs), CAUTION, sep="\n")
    return 0
