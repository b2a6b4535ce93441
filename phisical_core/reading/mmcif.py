"""mmCIF. gemmi parses it, and the atoms that come out are checked against the rows that went in."""

import re
from collections.abc import Iterator

import gemmi
import numpy as np

from ..structure import Atoms, from_gemmi
from .faults import CUT, NOT_A_STRUCTURE, LineError

_X = "_atom_site.cartn_x"
# Columns that gemmi insists on and that predicted models may lack.
_DEFAULTS = {"id": "0", "type_symbol": "X", "label_alt_id": ".", "label_asym_id": "."}
# One of each group is needed.
_NEEDED = (
    ("Cartn_y",),
    ("Cartn_z",),
    *((f"label_{name}_id", f"auth_{name}_id") for name in ("atom", "comp", "seq")),
)
_VALUE = re.compile(r"""'.*?'(?=\s|$)|".*?"(?=\s|$)|#.*|\S+""")
_COORDINATE = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?:\(\d+\))?|nan|inf)|[?.]", re.IGNORECASE)
_INTEGER = re.compile(r"[-+]?\d+[A-Za-z]?|[?.]")
_FORMS = {
    **{f"_atom_site.cartn_{axis}": _COORDINATE for axis in "xyz"},
    **{f"_atom_site.{name}": _INTEGER for name in ("label_seq_id", "auth_seq_id", "pdbx_pdb_model_num")},
}


def parse_mmcif(text: str) -> Atoms:
    """The atoms of all blocks, each block's models after those of the one before."""
    try:
        document = gemmi.cif.read_string(text, check_level=0)
        structures = [structure for block in document if (structure := _structure(block)) is not None]
    except LineError:
        raise
    except (RuntimeError, ValueError) as error:
        _check_rows(text)
        detail = re.sub(r"^\w+:(\d+)\S*", r"line \1:", str(error))
        raise ValueError(f"truncated or damaged mmCIF: {detail}") from None
    if not structures:
        raise ValueError(f"no atoms found: {NOT_A_STRUCTURE}")
    # PyMOL writes each object as a block of its own.
    whole, *others = structures
    for model in (model for other in others for model in other):
        whole.add_model(model)
    atoms = from_gemmi(whole)
    # gemmi makes NaN of any word, as where a short row has moved the values after it into other columns.
    if np.isnan(atoms.xyz).any():
        _check_rows(text)
    return atoms


def _structure(block: gemmi.cif.Block) -> gemmi.Structure | None:
    tables = [item for item in block if item.loop and _X in map(str.lower, item.loop.tags) and item.loop.length()]
    if not tables:
        return None
    if len(tables) > 1:
        raise LineError(tables[1].line_number - 1, "a second table of atoms in one block: put a data_ line before it")
    loop, line = tables[0].loop, tables[0].line_number - 1
    columns = {tag.lower().removeprefix("_atom_site.") for tag in loop.tags}
    for group in _NEEDED:
        if columns.isdisjoint(map(str.lower, group)):
            raise LineError(line, f"the table of atoms has no column {' or '.join(group)}")
    for column, value in _DEFAULTS.items():
        if column not in columns:
            loop.add_columns([f"_atom_site.{column}"], value)
    structure = gemmi.make_structure_from_block(block)
    if (count := sum(model.count_atom_sites() for model in structure)) != loop.length():
        raise LineError(line, f"only {count:,} of the {loop.length():,} rows in the table of atoms can be read")
    return structure


def _check_rows(text: str) -> None:
    """Raise for the first bad row of atoms. It is slow, and only called on a sign of trouble."""
    for index, tags, values, is_last in _rows(text):
        if len(values) != len(tags):
            cause = f"this atom has {len(values)} values, and its table has {len(tags)} columns"
            raise LineError(index, CUT if is_last and len(values) < len(tags) else cause)
        for tag, value in zip(tags, values, strict=True):
            if (form := _FORMS.get(tag.lower())) and not form.fullmatch(value.strip("'\"")):
                raise LineError(index, f"{tag} is {value!r}, which is not a number")


def _rows(text: str) -> Iterator[tuple[int, list[str], list[str], bool]]:
    """For each row of atoms: its first line, the table's tags, its values, and whether the file ends there."""
    lines = text.rstrip().split("\n")
    tags: list[str] = []
    row: list[str] = []
    start, in_atoms = 0, False
    for index, line in enumerate(map(str.strip, lines)):
        if line[:5].lower() in ("loop_", "data_") or line.startswith("_"):
            if row:
                yield start, tags, row, False
            tags, row = [*tags, line] if line.startswith("_atom_site.") and len(line.split()) == 1 else [], []
            in_atoms = _X in map(str.lower, tags)
        elif in_atoms and (values := [value for value in _VALUE.findall(line) if value[0] != "#"]):
            # A row may go on over several lines, but it ends where a line does.
            if row and (len(row) + len(values) > len(tags) or values[0] in ("ATOM", "HETATM")):
                yield start, tags, row, False
                row = []
            start, row = start if row else index, row + values
    if row:
        yield start, tags, row, True
