"""Options that several subcommands share."""

import argparse
import re

from ..errors import PhisicalError
from ..maps import Map, read_map
from ..mixtures import DEFAULT_STEP
from ..result import Result

RESIDUE_HELP = "[CHAIN:]NUMBER with any insertion code, such as A:368 or H:100B"


def add_models(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--models", metavar="FOLDER", help="models from `phisical train`, in place of the shipped ones")


def add_criteria(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--query", "-q", help="judge by one query, such as 'chi|phi,psi', not by the default checks")
    parser.add_argument(
        "--step", default=DEFAULT_STEP, metavar="DEG", help="perturbation for the borderline flag (default %(default)s)"
    )
    add_models(parser)


def add_map(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--map", metavar="FILE", help="a CCP4/MRC map, or map coefficients in an MTZ or mmCIF file")
    parser.add_argument("--map-labels", metavar="F,PHI[,W]", help="its columns, if they have none of the usual names")


def open_map(path: str | None, labels: str | None) -> Map | None:
    if labels and not path:
        raise PhisicalError("--map-labels needs --map")
    return read_map(path, labels) if path else None


def add_residue_details(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--altloc", help="the residue's conformer (default: the worst)")
    parser.add_argument("--segment", help="the residue's segment, where its chain is not enough")
    parser.add_argument("--model", type=int, default=1, help="the model of an ensemble, counted from 1 (default 1)")


def find_residue(result: Result, args: argparse.Namespace) -> int:
    return result.find(*parse_residue(args.residue), args.altloc, args.segment, args.model)


def parse_residue(text: str) -> tuple[str | None, int, str]:
    """The chain, number and insertion code."""
    if not (match := re.fullmatch(r"(?:(.*):)?(-?\d+)(\D?)", text.strip())):
        raise PhisicalError(f"cannot read the residue {text!r}: write {RESIDUE_HELP}")
    return match[1], int(match[2]), match[3]
