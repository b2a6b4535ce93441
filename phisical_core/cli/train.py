"""`phisical train`: fit the 20 models, and print the lengths of their messages."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from ..errors import PhisicalError
from ..mixtures import Model
from ..wording import printable
from ..workers import cores

# Scoring time grows with the number of components, and the last ones that MML would add change few verdicts.
COMPONENTS_PER_TERM = 24
_COLUMNS = ("residues", "components", "parameters", "first part", "second part", "bits/residue", "null/residue")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help="a table like that of `phisical check --format csv`, or a folder of structures")
    parser.add_argument(
        "--output", "-o", required=True, metavar="FOLDER", help="for the models; an interrupted run resumes there"
    )
    parser.add_argument("--force", action="store_true", help="fit all 20 anew, and replace any models in that folder")
    parser.add_argument("--seed", type=int, default=0, help="the same seed gives the same models (default %(default)s)")
    parser.add_argument(
        "--components-per-term",
        type=int,
        default=COMPONENTS_PER_TERM,
        metavar="N",
        help="limit an amino acid's search to N components for each of its torsions; 0 for no limit (%(default)s)",
    )
    parser.add_argument("--jobs", "-j", type=int, default=cores(), metavar="N", help="processes (default: all cores)")


def run(args: argparse.Namespace) -> int:
    if args.seed < 0 or args.components_per_term < 0 or args.jobs < 1:
        raise PhisicalError("--seed and --components-per-term cannot be negative, and --jobs must be at least 1")
    from ..fitting import Settings, read_structures, read_table, train
    from ..reading import STRUCTURE_NAME

    source = Path(args.source).expanduser()
    has_structures = source.is_dir() or STRUCTURE_NAME.fullmatch(source.name)
    data = read_structures(source, args.jobs, _report) if has_structures else read_table(source)
    _report(f"{data.source}: {len(data.restypes):,} residues to fit")
    for reason, count in data.left_out.most_common():
        _report(f"left out {count:,}: {reason}")
    settings = Settings(args.seed, args.components_per_term)
    print(message_table(train(data, Path(args.output).expanduser(), settings, args.jobs, args.force, _report)))
    return 0


def message_table(models: Sequence[Model]) -> str:
    """The columns of Table 2 of the 2023 paper, in bits."""
    lines: list[tuple[str, ...]] = [("", *_COLUMNS)]
    for model in models:
        rows, bits = model.provenance["rows"], model.provenance["message_bits"]
        counts = rows, len(model.weights), model.provenance["parameters"], bits["first_part"], bits["second_part"]
        each = (bits["first_part"] + bits["second_part"]) / rows, bits["null"] / rows
        lines.append((model.residue, *(f"{count:,}" for count in counts), *(f"{length:.2f}" for length in each)))
    return "\n".join(name.ljust(3) + "".join(cell.rjust(14) for cell in cells) for name, *cells in lines)


def _report(text: str) -> None:
    # One write, so that the lines of several processes do not mingle.
    print(f"{printable(text)}\n", end="", file=sys.stderr, flush=True)
