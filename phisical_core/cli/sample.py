"""`phisical sample`: conformations drawn from a model, as CSV."""

import argparse
import math
import sys
from typing import TextIO

import numpy as np

from ..errors import PhisicalError
from ..files import writing_text
from ..mixtures import PREPRO, load_model, parse_query
from .options import add_models

MOST = 10_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("residue", help="an amino acid's three-letter name")
    parser.add_argument("--count", "-n", type=int, default=10, help="how many (default %(default)s)")
    parser.add_argument("--given", default="", metavar="TERM=DEG,...", help="fix terms, as in phi=-60,psi=-45,prepro=0")
    parser.add_argument("--seed", type=int, default=0, help="the same seed gives the same draws (default %(default)s)")
    parser.add_argument("--output", "-o", metavar="FILE")
    add_models(parser)


def run(args: argparse.Namespace) -> int:
    if args.seed < 0 or args.count > MOST:
        raise PhisicalError(f"--seed cannot be negative, and --count is at most {MOST:,}")
    model = load_model(args.residue, args.models)
    table = model.sample(args.count, args.seed, dict(_given(part) for part in args.given.split(",") if part.strip()))

    def write(stream: TextIO) -> None:
        layout = ",".join([model.residue, *["%.2f"] * len(model.terms), "%d"])
        np.savetxt(
            stream, np.column_stack(list(table.values())), layout, header=",".join(["residue", *table]), comments=""
        )

    if args.output:
        with writing_text(args.output) as file:
            write(file)
    else:
        write(sys.stdout)
    return 0


def _given(text: str) -> tuple[str, float]:
    name, _, number = text.partition("=")
    terms = (PREPRO,) if name.strip().lower() == PREPRO else parse_query(name).scored
    try:
        (term,), value = terms, float(number)
        if math.isfinite(value) and (term != PREPRO or value in (0, 1)):
            return term, value
    except ValueError:
        pass
    raise PhisicalError(f"cannot read --given {text!r}: write one term and its value, as in phi=-60 or prepro=1")
