"""Options that several subcommands share."""

import argparse
import io
import math
import re
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import TextIO

from ..errors import PhisicalError
from ..files import writing_text
from ..maps import Map, read_map
from ..mixtures import DEFAULT_STEP
from ..reports import WORST
from ..result import FullResult
from ..workers import cores
from . import complain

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


def tell_of_map(result: FullResult) -> None:
    """For output that has no summary to say it in: that the map is out of register, or covers only a part."""
    if result.map and (message := result.match_map(result.map).message):
        complain(f"{result.source}: {message}")


def add_reviewing(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--marks", metavar="FILE", help="residues that are real, or are to be fixed later: see `phisical mark`"
    )
    only = "report only residues whose mean B-factor or pLDDT is at"
    parser.add_argument("--min-b", "--min-plddt", type=_limit, metavar="X", help=f"{only} least this")
    parser.add_argument("--max-b", type=_limit, metavar="X", help=f"{only} most this")
    add_prediction(parser)


def add_prediction(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--predicted",
        action=argparse.BooleanOptionalAction,
        help="whether the B column is pLDDT, so that residues under 70 are set aside (default: told from its values)",
    )


def add_copies(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-copies", dest="copies", action="store_false", help="do not take in the copies that are built alike"
    )


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", "-j", type=int, default=cores(), metavar="N", help="processes (default: all cores)")


def reported(result: FullResult, args: argparse.Namespace) -> FullResult:
    return result.with_prediction(args.predicted).with_b_factor(args.min_b, args.max_b)


def add_output(parser: argparse.ArgumentParser, formats: Sequence[str]) -> None:
    parser.add_argument("--format", "-f", choices=formats, help="default: by the output file's name, else text")
    parser.add_argument("--output", "-o", metavar="FILE", help="replaced only once complete; gzipped if *.gz")
    parser.add_argument("--worst", type=int, default=WORST, metavar="N", help="residues to list in text (%(default)s)")


def check_limits(args: argparse.Namespace) -> None:
    """Those of `add_reviewing` and `add_output`."""
    if args.worst < 0:
        raise PhisicalError("--worst cannot be negative")
    if None not in (args.min_b, args.max_b) and args.min_b > args.max_b:
        raise PhisicalError("--min-b cannot be above --max-b")


def open_output(path: str | None, form: str) -> AbstractContextManager[TextIO]:
    """The file, or else standard output: in UTF-8, unless it is text for the console."""
    if path:
        return writing_text(path)
    if form != "text" and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    return nullcontext(sys.stdout)


def _limit(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(limit := float(text)):
            return limit
    raise argparse.ArgumentTypeError(f"{text!r} is not a number")


def add_residue_details(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--altloc", help="the residue's conformer (default: the worst)")
    parser.add_argument("--segment", help="the residue's segment, where its chain is not enough")
    parser.add_argument("--model", type=int, default=1, help="the model of an ensemble, counted from 1 (default 1)")


def find_residue(result: FullResult, args: argparse.Namespace) -> int:
    return result.find(*parse_residue(args.residue), args.altloc, args.segment, args.model)


def parse_residue(text: str) -> tuple[str | None, int, str]:
    """The chain, number and insertion code."""
    if not (match := re.fullmatch(r"(?:(.*):)?(-?\d+)(\D?)", text.strip())):
        raise PhisicalError(f"cannot read the residue {text!r}: write {RESIDUE_HELP}")
    return match[1], int(match[2]), match[3]
