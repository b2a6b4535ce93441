"""From a path to `Atoms`, or to one line that says why not."""

import gzip
import io
import os
import re
import zlib

from ..errors import PhisicalError
from ..files import PathLike, unpacking
from ..structure import Atoms
from .faults import NOT_A_STRUCTURE, LineError
from .mmcif import parse_mmcif
from .pdb import parse_pdb

MAX_BYTES = 1 << 30

_CIF_START = re.compile(r"(?:\s*#[^\n]*\n)*\s*data_", re.IGNORECASE)


def read_atoms(path: PathLike) -> Atoms:
    """Read a PDB or mmCIF file, gzipped or not. Its content decides the format, not its name."""
    location = os.path.expanduser(path)
    try:
        if os.path.isdir(location):
            os.listdir(location)  # one that cannot be opened says so
            raise ValueError("no PDB or mmCIF files in this folder")
        text = _without_padding(_read_text(location))
        if not text or text.isspace():
            raise ValueError("the file is empty")
        return parse_mmcif(text) if _CIF_START.match(text) or "\n_atom_site." in text else parse_pdb(text)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        cause = "the gzip data is truncated or damaged"
    except OSError as error:
        cause = error.strerror or str(error)
    except (RuntimeError, ValueError) as error:
        cause = " ".join(str(error).split())
    raise PhisicalError(f"{path}: {cause}")


def _read_text(path: str) -> str:
    too_large = ValueError("larger than the limit of 1 GiB, uncompressed")
    if os.path.getsize(path) > MAX_BYTES:
        raise too_large
    data = io.BytesIO()
    with unpacking(path) as stream:
        while chunk := stream.read(1 << 22):
            if data.tell() + len(chunk) > MAX_BYTES:
                raise too_large
            data.write(chunk)
    data.seek(0)
    # No-break spaces come from pasting, and byte-order marks in mid-file from joining files.
    return io.TextIOWrapper(data, "utf-8-sig", "replace").read().replace("\xa0", " ").replace("\ufeff", "")


def _without_padding(text: str) -> str:
    """NUL bytes after the closing END are padding. Anywhere else they stand where something was lost."""
    if (first := text.find("\0")) < 0:
        return text
    if text[:first].rstrip().endswith("\nEND") and not text[first:].strip("\0\n "):
        return text[:first]
    if text.startswith("MTZ ") or "MAP " in text[:216]:
        raise ValueError("this is a map, not a model: give it as the map")
    is_structure = re.search(r"^(?:ATOM|HETATM|data_)", text, re.MULTILINE)
    cause = "damaged: it has NUL bytes in place of text" if is_structure else f"NUL bytes: {NOT_A_STRUCTURE}"
    raise LineError(text.count("\n", 0, first), cause)
