"""From a path to `Atoms`, or to one line that says why not."""

import io
import os
import re
from dataclasses import dataclass, field

from ..files import PathLike, unpacking
from ..structure import Atoms
from .faults import NOT_A_STRUCTURE, LineError, naming_faults
from .pdb import parse_pdb

MAX_BYTES = 1 << 30

_CIF_START = re.compile(r"(?:\s*#[^\n]*\n)*\s*data_", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class StructureFile:
    """A PDB or mmCIF file as it was when it was read. Its content decides the format, not its name."""

    name: str  # as the user gave it
    location: str  # absolute
    data: bytes = field(repr=False)  # unpacked

    @classmethod
    def read(cls, path: PathLike) -> "StructureFile":
        location = os.path.expanduser(path)
        with naming_faults(path):
            if os.path.isdir(location):
                os.listdir(location)  # one that cannot be opened says so
                raise ValueError("no PDB or mmCIF files in this folder")
            return cls(os.fspath(path), os.path.realpath(location), _read_bytes(location))

    def text(self) -> str:
        """Its lines are those of `data.splitlines()`, and have the same columns."""
        decoded = io.TextIOWrapper(io.BytesIO(self.data), "utf-8-sig", "replace").read()
        # No-break spaces come from pasting, and byte-order marks in mid-file from joining files.
        text = _without_padding(decoded.replace("\xa0", " ").replace("\ufeff", ""))
        if not text or text.isspace():
            raise ValueError("the file is empty")
        return text

    def atoms(self) -> Atoms:
        from .mmcif import parse_mmcif  # it needs gemmi, which saving from a viewer does without

        with naming_faults(self.name):
            text = self.text()
            return parse_mmcif(text) if is_mmcif(text) else parse_pdb(text)


def read_atoms(path: PathLike) -> Atoms:
    """Read a PDB or mmCIF file, gzipped or not."""
    return StructureFile.read(path).atoms()


def is_mmcif(text: str) -> bool:
    return bool(_CIF_START.match(text)) or "\n_atom_site." in text


def _read_bytes(path: str) -> bytes:
    too_large = ValueError("larger than the limit of 1 GiB, uncompressed")
    if os.path.getsize(path) > MAX_BYTES:
        raise too_large
    data = io.BytesIO()
    with unpacking(path) as stream:
        while chunk := stream.read(1 << 22):
            if data.tell() + len(chunk) > MAX_BYTES:
                raise too_large
            data.write(chunk)
    return data.getvalue()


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
