"""PDB and mmCIF files, as users really save them. gemmi does the parsing."""

import glob
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import gemmi

from ..aliases import IDENTITIES
from ..errors import PhisicalError
from ..files import PathLike
from ..structure.atoms import Atoms
from ..structure.sources import from_gemmi

MAX_BYTES = 1 << 30

STRUCTURE_NAME = re.compile(r"[^.].*\.(pdb\d*|ent|cif|mmcif)(\.gz)?", re.IGNORECASE)
_CIF_START = re.compile(r"(?:\s*#[^\n]*\n)*\s*data_", re.IGNORECASE)
_ATOM = r"\n(?:ATOM..|HETATM)"
# Columns that gemmi insists on and that predicted models may lack.
_CIF_DEFAULTS = {"id": "0", "type_symbol": "X", "label_alt_id": ".", "label_asym_id": "."}
# In a PDB file the fourth letter of these falls where gemmi reads a two-letter chain, so they go through as a code.
_CODES = {name: f"~{index:02x}" for index, name in enumerate(name for name in IDENTITIES if len(name) == 4)}


def find_structures(paths: Iterable[PathLike]) -> list[str]:
    """The paths, with each folder replaced by the structure files in and below it."""
    found = []
    for path in paths:
        if not os.path.isdir(path):
            # Windows leaves wildcards to the program.
            found += ([] if os.path.lexists(path) else sorted(glob.glob(os.fspath(path)))) or [os.fspath(path)]
            continue
        inside = sorted(file for file in Path(path).rglob("*") if STRUCTURE_NAME.fullmatch(file.name))
        # A folder with nothing in it stays on the list, to be reported like any other unreadable path.
        found += [str(file) for file in inside if not file.is_dir()] or [os.fspath(path)]
    return found


def read_atoms(path: PathLike) -> Atoms:
    return from_gemmi(read_structure(path))


def read_structure(path: PathLike) -> gemmi.Structure:
    """Read a file, gzipped or not. Its content decides the format, not its name."""
    try:
        text = _read_text(Path(path).expanduser())
        if not text or text.isspace():
            raise ValueError("the file is empty")
        structure = _parse_cif(text) if _CIF_START.match(text) else _parse_pdb(text)
        if not any(len(model) for model in structure):
            raise ValueError("no atoms found: not a PDB or mmCIF structure in plain text (ASCII or UTF-8)")
        return structure
    except (EOFError, zlib.error, gzip.BadGzipFile):
        cause = "the gzip data is truncated or damaged"
    except OSError as error:
        cause = "no PDB or mmCIF files in this folder" if os.path.isdir(path) else error.strerror or str(error)
    except (RuntimeError, ValueError) as error:
        cause = " ".join(str(error).split())
    raise PhisicalError(f"{path}: {cause}")


def _read_text(path: Path) -> str:
    too_large = ValueError("larger than the limit of 1 GiB, uncompressed")
    if path.stat().st_size > MAX_BYTES:
        raise too_large
    data = io.BytesIO()
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        if stream is not file and path.stat().st_size > MAX_BYTES // 20 and _stated_size(file) > MAX_BYTES:
            raise ValueError(f"{too_large}, by the size at the end of its gzip data (or else it is truncated)")
        while chunk := stream.read(1 << 22):
            if data.tell() + len(chunk) > MAX_BYTES:
                raise too_large
            data.write(chunk)
    data.seek(0)
    return io.TextIOWrapper(data, "utf-8-sig", "replace").read()


def _stated_size(file: BinaryIO) -> int:
    """What gzip data says that it unpacks to. That spares unpacking a large file only to refuse it."""
    file.seek(-4, os.SEEK_END)
    size = int.from_bytes(file.read(), "little")
    file.seek(0)
    return size


def _parse_cif(text: str) -> gemmi.Structure:
    try:
        document = gemmi.cif.read_string(text, check_level=0)
    except (RuntimeError, ValueError) as error:
        detail = re.sub(r"^\w+:(\d+)\S*", r"line \1", str(error))
        raise ValueError(f"truncated or damaged mmCIF: {detail}") from None
    structures = []
    for block in document:
        if loop := block.find_loop("_atom_site.Cartn_x").get_loop():
            tags = {tag.lower() for tag in loop.tags}
            for column, value in _CIF_DEFAULTS.items():
                if f"_atom_site.{column}" not in tags:
                    loop.add_columns([f"_atom_site.{column}"], value)
            structures.append(gemmi.make_structure_from_block(block))
    # PyMOL writes each object as a block of its own.
    whole, *others = structures or [gemmi.Structure()]
    for model in (model for other in others for model in other):
        whole.add_model(model)
    return whole


def _parse_pdb(text: str) -> gemmi.Structure:
    # gemmi counts columns in bytes. No-break spaces come from pasting.
    text = "\n" + text.replace("\xa0", " ").encode("ascii", "replace").decode()
    *_, whole_line, last_line = ["", *text[-200:].split("\n")]
    if last_line.startswith(("ATOM", "HETATM")) and len(last_line) < min(len(whole_line), 66):
        raise ValueError("truncated: it ends in the middle of an atom")
    # gemmi stops at END and is strict about MODEL, but trajectories part their frames with either.
    text = re.sub(r"\n(?:MODEL|END)\b.*", "\nENDMDL", text)
    # It also takes any line that starts with "atom" for one, such as Rosetta's atom_pair_constraint.
    text = re.sub(r"\natom_.*", "\n", text)
    text, coded = re.subn(
        rf"({_ATOM}.{{11}})(\w{{4}})", lambda m: f"{m[1]}{_CODES.get(m[2], m[2]):4}", text, flags=re.ASCII
    )
    # Old entries have their name and a line number in columns 73 to 80, where the segment now is.
    first_atom = re.search(rf"{_ATOM}.*", text)
    numbered = first_atom and re.fullmatch(r"[ \w]{2}[ \d]\d", first_atom[0][77:81])
    try:
        structure = gemmi.read_pdb_string(
            f"{text[1:]}\n", max_line_length=72 if numbered else 76, split_chain_on_ter=True
        )
    except RuntimeError as error:
        raise ValueError(f"truncated or damaged PDB file: {error}") from None
    if coded:
        names = {code: name for name, code in _CODES.items()}
        for residue in (residue for model in structure for chain in model for residue in chain):
            residue.name = names.get(residue.name, residue.name)
    for index in reversed(range(len(structure))):
        if not len(structure[index]):
            del structure[index]
    return structure
