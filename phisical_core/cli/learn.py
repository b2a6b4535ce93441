"""`phisical learn`: train the networks that find mistakes."""

import argparse
import math
import sys
from pathlib import Path

from ..errors import PhisicalError
from ..kinds import KINDS
from ..learning import Corpus, learn
from ..mistakes import FOLDER_VARIABLE, weights_path
from ..wording import printable
from ..workers import cores

_TRAINED = {kind.name: kind for kind in KINDS if kind.trainer}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sound", help="a folder of structures that are taken to be right")
    parser.add_argument("labelled", help="a folder of structures with known mistakes")
    parser.add_argument("labels", help="the table (CSV) of what is right and wrong in those")
    parser.add_argument(
        "--output", "-o", required=True, metavar="FOLDER", help=f"for the weights; set {FOLDER_VARIABLE} to use them"
    )
    parser.add_argument("--part", choices=list(_TRAINED), help="train only this kind of mistake (default: all)")
    parser.add_argument("--force", action="store_true", help="replace the weights in that folder")
    parser.add_argument("--seed", type=int, default=0, help="of all random choices (default %(default)s)")
    parser.add_argument("--effort", type=float, default=1.0, help="scales the number of training steps (%(default)s)")
    parser.add_argument("--jobs", "-j", type=int, default=cores(), metavar="N", help="processes that read the files")


def run(args: argparse.Namespace) -> int:
    if args.seed < 0 or not 0 < args.effort < math.inf or args.jobs < 1:
        raise PhisicalError("--seed cannot be negative, and --effort and --jobs must be above 0")
    sound, labelled, table, folder = (
        Path(path).expanduser() for path in (args.sound, args.labelled, args.labels, args.output)
    )
    kinds = [kind for name, kind in _TRAINED.items() if args.part in (None, name)]
    for kind in kinds:
        if weights_path(folder, kind.name).exists() and not args.force:
            raise PhisicalError(f"{weights_path(folder, kind.name)} exists: choose another folder, or add --force")
    corpus = Corpus(sound, labelled, table, kinds, args.jobs, _report)
    for path in learn(corpus, folder, kinds, args.seed, args.effort):
        print(f"wrote {path}")
    print(f"To use them, set the environment variable {FOLDER_VARIABLE} to {folder.resolve()}")
    return 0


def _report(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
