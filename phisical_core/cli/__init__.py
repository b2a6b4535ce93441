"""The `phisical` command. Each subcommand is a module with `add_arguments(parser)` and `run(args)`."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from .. import __version__
from ..errors import PhisicalError

COMMANDS = {
    "check": "score the residues of structure files",
    "plot": "draw a structure, or one residue's pair plots",
    "suggest": "list better conformations for one side chain",
    "sample": "draw conformations from a model",
    "train": "fit the 20 models to a table or a folder of structures",
    "learn": "train the networks that find mistakes, on sound and labelled structures",
    "install": "make PyMOL load the plugin at every start, or undo that",
    "pymol": "start PyMOL with the plugin loaded; further arguments go to PyMOL",
}
BAD_INPUT = 2


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        if arguments[:1] == ["pymol"]:
            from .pymol import launch

            return launch(arguments[1:])
        # Our matrix products are too small to gain from threads, which would only fight the worker processes.
        for library in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
            os.environ.setdefault(library, "1")
        args = _parser(arguments[:1]).parse_args(arguments)
        return import_module(f".{args.command}", __name__).run(args)
    except PhisicalError as error:
        complain(error)
        return BAD_INPUT
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has seen enough. Python would complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def complain(error: Exception | str) -> None:
    from ..wording import printable

    print(f"phisical: {printable(str(error))}", file=sys.stderr)


def _parser(chosen: list[str]) -> argparse.ArgumentParser:
    """Only the chosen subcommand is imported."""
    parser = argparse.ArgumentParser(prog="phisical", description="Find unlikely conformations in protein models.")
    parser.add_argument("--version", action="version", version=f"phisical {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        if [name] == chosen:
            import_module(f".{name}", __name__).add_arguments(command)
    return parser
