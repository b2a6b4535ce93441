"""`phisical learn`: train the networks that find mistakes."""

import argparse
import math
import sys
from pathlib import Path

from ..errors import PhisicalError
from ..kinds import KINDS
from ..learning import Corpus, learn, opened
from ..mistakes import FOLDER_VARIABLE, weights_path
from ..wording import printable
from ..workers import cores

_TRAINED = {kind.name: kind for kind in KINDS if kind.trainer}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sound", help="a folder or tar archive of structures that are taken to be right")
    parser.add_argument(
        "labelled",
        nargs="+",
        help="folders or tar archives of structures with known mistakes; each holds a labels.csv, or is followed by "
        "its table of labels",
    )
    parser.add_argument(
        "--output", "-o", required=True, metavar="FOLDER", help=f"for the weights; set {FOLDER_VARIABLE} to use them"
    )
    parser.add_argument(
        "--part",
        choices=list(_TRAINED),
        action="append",
        help="a kind of mistake to train; repeatable (default: all that have labels)",
    )
    parser.add_argument("--force", action="store_true", help="replace the weights in that folder")
    parser.add_argument("--seed", type=int, default=0, help="of all random choices (default %(default)s)")
    parser.add_argument("--effort", type=float, default=1.0, help="scales the number of training steps (%(default)s)")
    parser.add_argument("--jobs", "-j", type=int, default=cores(), metavar="N", help="processes that read the files")


def run(args: argparse.Namespace) -> int:
    if args.seed < 0 or not 0 < args.effort < math.inf or args.jobs < 1:
        raise PhisicalError("--seed cannot be negative, and --effort and --jobs must be above 0")
    sound, *labelled, folder = (Path(path).expanduser() for path in (args.sound, *args.labelled, args.output))
    kinds = [kind for name, kind in _TRAINED.items() if name in (args.part or _TRAINED)]
    for kind in kinds:
        if weights_path(folder, kind.name).exists() and not args.force:
            raise PhisicalError(f"{weights_path(folder, kind.name)} exists: choose another folder, or add --force")
    with opened([sound]) as (right,), opened(labelled) as sets:
        corpus = Corpus(right, sets, kinds, args.jobs, _report)
        if not args.part and (taught := [kind for kind in kinds if corpus.has_labels_of(kind)]):
            if absent := [kind.name for kind in kinds if kind not in taught]:
                _report(f"no labels for {' or '.join(absent)}, so the shipped weights will serve there")
            kinds = taught
        for path in learn(corpus, folder, kinds, args.seed, args.effort):
            print(f"wrote {path}")
    print(f"To use them, set the environment variable {FOLDER_VARIABLE} to {folder.resolve()}")
    return 0


def _report(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
