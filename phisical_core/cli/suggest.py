"""`phisical suggest`: the viewers' list of repairs, for a residue of a file. `phisical mend`: all the clear ones."""

import argparse
import warnings

from ..errors import PhisicalError
from ..files import check_destination, is_same_file
from ..kinds import REPAIRABLE
from ..reports import (
    changes_format,
    changes_text,
    describe,
    save_changes,
    suggestions_text,
    terminal_progress,
)
from ..result import full_check, mend
from ..wording import CAUTION, printable
from . import Subcommand
from .options import (
    RESIDUE_HELP,
    add_copies,
    add_jobs,
    add_map,
    add_models,
    add_prediction,
    add_residue_details,
    find_residue,
    open_map,
    tell_of_map,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", help="a PDB or mmCIF file; it is not changed")
    parser.add_argument("residue", help=RESIDUE_HELP)
    parser.add_argument("--part", choices=REPAIRABLE, help="the kind of mistake to repair (default: that at fault)")
    add_residue_details(parser)
    add_map(parser)
    add_models(parser)
    add_prediction(parser)
    add_copies(parser)


def run(args: argparse.Namespace) -> int:
    result = full_check(args.path, models=args.models, map=open_map(args.map, args.map_labels))
    result = result.with_prediction(args.predicted)
    tell_of_map(result)
    row = find_residue(result, args)
    if result.part_at_fault(row) not in REPAIRABLE:
        print(describe(result, row))  # as the refusal says little
    repairs = result.repairs(row, args.part or result.part_to_mend(row), args.copies)
    print(describe(result, row), suggestions_text(repairs), CAUTION, sep="\n")
    return 0


def _add_mend_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", help="a PDB or mmCIF file")
    parser.add_argument(
        "--output", "-o", dest="mended", required=True, metavar="FILE", help="the mended model, as .pdb or .cif"
    )
    add_map(parser)
    parser.add_argument("--marks", metavar="FILE", help="residues to leave alone: see `phisical mark`")
    parser.add_argument("--changes", metavar="FILE", help="save the list to review too, as .txt, .csv or .json")
    parser.add_argument("--overwrite", action="store_true", help="let the output replace the model itself")
    add_models(parser)
    add_prediction(parser)
    add_copies(parser)
    add_jobs(parser)


def _run_mend(args: argparse.Namespace) -> int:
    from ..writing import wants_mmcif  # a list of repairs need not wait for it

    wants_mmcif(args.mended)
    if is_same_file(args.mended, args.path) and not args.overwrite:
        raise PhisicalError(f"{args.mended} is the model itself: save under another name, or add --overwrite")
    others = [*filter(None, (args.map, args.marks))]
    check_destination(args.mended, others, is_model=True)
    if args.changes:
        changes_format(args.changes)
        check_destination(args.changes, [args.path, *others])

    result = full_check(args.path, models=args.models, map=open_map(args.map, args.map_labels), marks=args.marks)
    tell_of_map(result)
    with terminal_progress() as progress:
        mended = mend(result, progress=progress, predicted=args.predicted, copies=args.copies, jobs=args.jobs)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # they are the notes, which are printed
        saved = str(mended.save(args.mended, args.overwrite)).split("\n")
    if args.changes:
        save_changes(mended, args.changes)
        saved.append(f"saved {args.changes}")
    print(changes_text(mended), *map(printable, saved), sep="\n")
    return 0


MEND = Subcommand(_add_mend_arguments, _run_mend)
