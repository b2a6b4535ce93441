"""The symmetry that a structure's file stated. ChimeraX keeps the header, and has a table of space groups."""

import re
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phisical_core.structure import MATRIX_COLUMNS, MATRIX_ITEMS, Crystal, ncs_of_records, ncs_of_table

_CELL_COLUMNS = ((6, 15), (15, 24), (24, 33), (33, 40), (40, 47), (47, 54))
_CELL_ITEMS = ("length_a", "length_b", "length_c", "angle_alpha", "angle_beta", "angle_gamma")


def read_crystal(structure: Any) -> Crystal | None:
    # ChimeraX's own `unit_cell_parameters` raises on an mmCIF file without `Z_PDB`.
    header = structure.metadata
    if "CRYST1" in header:
        line, rows = header["CRYST1"][0], (header.get(f"SCALE{row}", [""])[0] for row in "123")
        cell, group = tuple(line[start:stop] for start, stop in _CELL_COLUMNS), line[55:66]
        scale = tuple(row[start:stop] for row in rows for start, stop in MATRIX_COLUMNS)
    else:
        lengths, symmetry, sites = (_first_row(header, table) for table in ("cell", "symmetry", "atom_sites"))
        cell, group = tuple(lengths.get(item, "") for item in _CELL_ITEMS), symmetry.get("space_group_name_h-m", "")
        scale = tuple(sites.get(f"fract_transf_{item.format(row)}", "") for row in "123" for item in MATRIX_ITEMS)
    return _crystal(cell, group, scale)


def read_ncs(structure: Any) -> NDArray:
    header = structure.metadata
    if "struct_ncs_oper" in header:
        return ncs_of_table(header["struct_ncs_oper"][1:], header["struct_ncs_oper data"])
    return ncs_of_records([line for row in "123" for line in header.get(f"MTRIX{row}", ())])


def _first_row(header: dict, table: str) -> dict[str, str]:
    """An mmCIF table is kept as its name followed by its items, and apart from those its values."""
    return dict(zip(map(str.lower, header.get(table, [])[1:]), header.get(f"{table} data", []), strict=False))


@lru_cache(maxsize=64)
def _crystal(cell_text: tuple[str, ...], space_group: str, scale_text: tuple[str, ...]) -> Crystal | None:
    if (cell := _numbers(cell_text)) is None:
        return None
    name = space_group.partition(":")[0].strip().upper()
    if name.startswith("R") and cell[5] == 120:  # on hexagonal axes
        name = "H" + name[1:]
    crystal = Crystal.of(cell, _operators(name))
    if crystal is None or (scale := _numbers(scale_text)) is None:
        return crystal
    # With SCALE records of its own, a model is not in the frame that the cell implies. The identity is a placeholder.
    usual = np.linalg.inv(crystal.axes) @ np.eye(3, 4), np.eye(3, 4)
    return crystal if any(np.allclose(scale, each.ravel(), rtol=0, atol=1e-5) for each in usual) else None


def _operators(space_group: str) -> list:
    """From the text of ChimeraX's table: its own look-up parses all 4,000 operators, which takes 0.15 s."""
    from chimerax.crystal import space_groups as table

    name = re.escape(dict(table.alternate_names).get(space_group, space_group))
    blocks = re.findall(rf"^{name}[ \t]+\d+[ \t]*\n((?:\(.*\n?)+)", table.space_group_symmetry_operations, re.MULTILINE)
    return [table.parse_symop(line).matrix for block in blocks[-1:] for line in block.splitlines()]


def _numbers(texts: tuple[str, ...]) -> list[float] | None:
    try:
        return [float(text) for text in texts]
    except ValueError:
        return None
