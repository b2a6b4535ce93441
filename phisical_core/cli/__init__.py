"""The `phisical` command. Each subcommand has `add_arguments(parser)` and `run(args)`."""

import argparse
import errno
import gc
import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pkgutil import resolve_name
from typing import NamedTuple, TextIO

from .. import __version__
from ..errors import PhisicalError

__all__ = ["main"]

# Where each is, as "module:" or "module:SUBCOMMAND", and its purpose. A builder's come first in the help.
COMMANDS = {
    "check": ("check:", "score the residues of structure files"),
    "suggest": ("suggest:", "list the repairs of one residue"),
    "mend": ("suggest:MEND", "make every repair that is clearly likelier and does no harm, and list them to review"),
    "mark": ("rounds:MARK", "note that residues were looked at and are real, or list such marks"),
    "compare": ("rounds:COMPARE", "say which problems a round of building has fixed, and which are new"),
    "plot": ("check:PLOT", "draw a structure, or one residue's pair plots"),
    "pymol": ("pymol:", "start PyMOL with the plugin loaded; further arguments go to PyMOL"),
    "install": ("pymol:", "make PyMOL load the plugin at every start, or undo that"),
    "sample": ("sample:", "draw conformations from a model"),
    "train": ("train:", "fit the 20 models to a table or a folder of structures"),
    "learn": ("learn:", "train the networks that find mistakes, on sound and labelled structures"),
}
OUTLIERS_FOUND, BAD_INPUT = 1, 2


class Subcommand(NamedTuple):
    add_arguments: Callable[[argparse.ArgumentParser], None]
    run: Callable[[argparse.Namespace], int]


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code. Whatever goes wrong is one line, and never the code of outliers."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        try:
            return _run(list(sys.argv[1:] if argv is None else argv), own_process=argv is None)
        finally:
            _flush(sys.stdout)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader has seen enough
        return 141
    except Exception as error:
        complain(explain(error))
        return BAD_INPUT


def explain(error: Exception) -> str:
    """Any error, as one line."""
    if isinstance(error, PhisicalError):
        return str(error)
    if os.environ.get("PHISICAL_TRACEBACK"):
        import traceback

        traceback.print_exception(error)
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF):
        return f"cannot write the output: {error.strerror}"
    return f"unexpected {type(error).__name__}: {error} (set PHISICAL_TRACEBACK=1 to see where)"


def complain(error: Exception | str) -> None:
    """One line on standard error. If that cannot be written, the exit code still tells."""
    from ..wording import printable

    with suppress(OSError):
        try:
            print(f"phisical: {printable(str(error))}", file=sys.stderr or io.StringIO())
        finally:
            _flush(sys.stderr)


def _run(arguments: list[str], own_process: bool) -> int:
    if arguments[:1] == ["pymol"]:
        from .pymol import launch

        return launch(arguments[1:])
    # Our matrix products are too small to gain from threads, which would only fight the worker processes.
    for library in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(library, "1")
    parser = _parser(arguments[:1])
    if own_process:
        gc.freeze()  # the modules are then not searched for garbage at exit, which is 8% of checking a small file
    args = parser.parse_args(arguments)
    if output := getattr(args, "output", None):
        from ..files import check_output

        check_output(output, _inputs(args))
    return _subcommand(args.command).run(args)


def _subcommand(name: str) -> Subcommand:
    return resolve_name(f"{__name__}.{COMMANDS[name][0]}")


def _inputs(args: argparse.Namespace) -> Iterator[str]:
    """The files that a command may read: all that its other arguments name, and the models."""
    from ..chemistry import AMINO_ACIDS

    for option, value in vars(args).items():
        if option not in ("command", "output", "format"):
            yield from (each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str))
    if models := getattr(args, "models", None):
        yield from (os.path.join(models, f"{name}.json") for name in AMINO_ACIDS)


def _flush(stream: TextIO | None) -> None:
    """What cannot be written is dropped, or Python would fail on it again at exit, with a code of its own."""
    if stream:
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            raise


def _parser(chosen: list[str]) -> argparse.ArgumentParser:
    """Only the chosen subcommand is imported."""
    parser = argparse.ArgumentParser(prog="phisical", description="Find and mend mistakes in protein models.")
    parser.add_argument("--version", action="version", version=f"phisical {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (_, purpose) in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        if [name] == chosen:
            _subcommand(name).add_arguments(command)
    return parser
