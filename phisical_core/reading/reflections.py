"""Map coefficients in MTZ and mmCIF files: which columns make the map, and their transform. gemmi parses both."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import gemmi
import numpy as np
from numpy.typing import NDArray

from ..structure import Crystal
from .ccp4 import GridData, check_size

_SAMPLE_RATE = 3.0  # grid steps in the finest resolution

# Amplitude and phase, as REFMAC, Phenix and BUSTER, and the wwPDB name them. Both may go on with one suffix.
_MAIN_LABELS = (("FWT", "PHWT"), ("2FOFCWT", "PH2FOFCWT"), ("2FOFCWT", "PHI2FOFCWT"), ("pdbx_FWT", "pdbx_PHWT"))
_DIFFERENCE_LABELS = (
    ("DELFWT", "PHDELWT"),
    ("DELFWT", "DELPHWT"),
    ("FOFCWT", "PHFOFCWT"),
    ("FOFCWT", "PHIFOFCWT"),
    ("pdbx_DELFWT", "pdbx_DELPHWT"),
)
# Amplitudes that were calculated from a model. Their map shows that model, whether it is right or not.
_CALCULATED = re.compile(r"FC(_.*)?|.*(calc|model).*", re.IGNORECASE)
# mmCIF has no types of column, so MTZ's are told from the names.
_AMPLITUDE, _PHASE, _WEIGHT = "F", "P", "W"
_MMCIF_TYPES = {_AMPLITUDE: r"F_(meas|calc)(_au)?|pdbx_(DEL)?FWT", _PHASE: r".*(phase|PHWT).*", _WEIGHT: r"fom"}


class Column(NamedTuple):
    type: str  # MTZ's letter
    cell: gemmi.UnitCell  # of its data set
    values: Callable[[], NDArray]


class Reflections(NamedTuple):
    """An MTZ file, or one block of an mmCIF file."""

    indices: NDArray  # (n, 3): h, k and l
    columns: dict[str, Column]  # by label
    symmetry: gemmi.GroupOps | None

    def labels(self, type: str) -> list[str]:
        return [label for label, column in self.columns.items() if column.type == type]


def read_mtz(name: str, content: bytes) -> Reflections:
    mtz = gemmi.read_mtz_file(name)

    def column(source: Any) -> Column:
        # A file may stand for missing values by a number of its own choice, and gemmi knows only NaN.
        values = np.where(source.array == mtz.valm, np.nan, source.array)
        return Column(source.type, gemmi.UnitCell(*mtz.get_cell(source.dataset_id).parameters), lambda: values)

    # Of two columns with one label, the first counts.
    columns = {label: column(mtz.column_with_label(label)) for label in mtz.column_labels()[3:]}
    if mtz.spacegroup:
        return Reflections(mtz.make_miller_array(), columns, mtz.spacegroup.operations())
    # gemmi reads the operators of a setting that has no name, and does not give them out.
    listed = re.findall(rb"SYMM (.{75})", content[content.rfind(b"VERS MTZ") :])
    return Reflections(mtz.make_miller_array(), columns, _group([each.decode() for each in listed]))


def read_mmcif(name: str) -> list[Reflections]:
    """A block that states no cell or no symmetry has that of the block before it."""
    tables, cell, symmetry = [], gemmi.UnitCell(), None
    blocks: Any = gemmi.as_refln_blocks(gemmi.cif.read(name))
    for block in blocks:
        cell = block.cell if block.cell.is_crystal() else cell
        symmetry = _mmcif_symmetry(block.block, cell) or symmetry
        if block:
            labels = [label for label in block.column_labels() if not label.startswith("index_")]
            columns = {label: _mmcif_column(block, label, cell) for label in labels}
            tables.append(Reflections(block.make_miller_array(), columns, symmetry))
    return tables


def main_grid(tables: list[Reflections], labels: str | None) -> GridData:
    """The map of the named columns, of the usual ones, or of the only ones. Raises `ValueError` if there is none."""
    wanted = tuple(label.strip() for label in labels.split(",")) if labels else ()
    if wanted and len(wanted) not in (2, 3):
        raise ValueError(f"labels must be AMPLITUDE,PHASE or AMPLITUDE,PHASE,WEIGHT, not {labels!r}")
    choices: list[tuple[Reflections, Sequence[str]]]
    if wanted:
        choices = [(table, wanted) for table in tables if set(wanted) <= set(table.columns)]
    else:
        choices = [*_usual(tables, _MAIN_LABELS), *_only(tables)]
    if choices:
        return _transform(*choices[0])
    if not (offered := [label for table in tables if table.labels(_PHASE) for label in table.columns]):
        raise ValueError("it has no phases, so no map can be made from it: use the file that refinement wrote")
    fault = f"no columns {','.join(wanted)}" if wanted else "no map coefficients under the usual labels"
    raise ValueError(f"{fault}: name an amplitude and a phase among {' '.join(dict.fromkeys(offered))}")


def difference_grid(tables: list[Reflections]) -> GridData | None:
    found = next(_usual(tables, _DIFFERENCE_LABELS), None)
    return _transform(*found) if found else None


def _mmcif_column(block: Any, label: str, cell: gemmi.UnitCell) -> Column:
    type = next((letter for letter, names in _MMCIF_TYPES.items() if re.fullmatch(names, label)), "")
    return Column(type, cell, lambda: block.make_float_array(label))


def _mmcif_symmetry(block: Any, cell: gemmi.UnitCell) -> gemmi.GroupOps | None:
    """A number comes last, as it does not tell the setting."""

    def stated(*tags: str) -> list[str]:
        return next(
            filter(None, (list(filter(None, map(gemmi.cif.as_string, block.find_values(t)))) for t in tags)), []
        )

    for name in stated("_symmetry.space_group_name_H-M", "_space_group.name_H-M_alt"):
        if group := gemmi.find_spacegroup_by_name(name, cell.alpha, cell.gamma):
            return group.operations()
    if listed := stated("_space_group_symop.operation_xyz", "_symmetry_equiv.pos_as_xyz"):
        return _group(listed)
    if hall := stated("_space_group.name_Hall", "_symmetry.space_group_name_Hall"):
        return gemmi.symops_from_hall(hall[0])
    number = stated("_space_group.IT_number", "_symmetry.Int_Tables_number")
    numbered = gemmi.find_spacegroup_by_name(number[0], cell.alpha, cell.gamma) if number else None
    return numbered.operations() if numbered else None


def _group(triplets: list[str]) -> gemmi.GroupOps | None:
    return gemmi.GroupOps([gemmi.Op(each.strip()) for each in triplets]) if triplets else None


def _usual(tables: list[Reflections], pairs: Sequence[tuple[str, str]]) -> Iterator[tuple[Reflections, Sequence[str]]]:
    """Plain labels come before those with a suffix, such as Phenix's `_1` and `_no_fill`."""
    for suffix in ("", "[_-].+|[0-9]+"):
        for table in tables:
            for amplitude, phase in pairs:
                for label in table.columns:
                    found = re.fullmatch(f"{amplitude}({suffix})", label)
                    if found and phase + found[1] in table.columns:
                        yield table, (label, phase + found[1])


def _only(tables: list[Reflections]) -> Iterator[tuple[Reflections, Sequence[str]]]:
    """One measured amplitude and one phase leave no choice. A lone figure of merit goes with them."""
    for table in tables:
        amplitudes, phases, weights = map(table.labels, (_AMPLITUDE, _PHASE, _WEIGHT))
        if len(amplitudes) == len(phases) == 1 and len(weights) < 2 and not _CALCULATED.fullmatch(amplitudes[0]):
            yield table, amplitudes + phases + weights


def _transform(table: Reflections, labels: Sequence[str]) -> GridData:
    first = table.columns[labels[0]]
    if first.type == _PHASE:
        raise ValueError(f"{labels[0]} is a phase: name the amplitude first")
    if table.symmetry is None or not first.cell.is_crystal():
        raise ValueError(f"it states no {'cell' if table.symmetry else 'space group'}, so no map can be made from it")
    amplitude, phase, *weight = (table.columns[label].values() for label in labels)
    rows = np.column_stack([table.indices, np.prod([amplitude, *weight], axis=0), phase])
    if not len(rows := rows[np.isfinite(rows).all(axis=1)]):
        raise ValueError(f"the columns {','.join(labels)} are empty")
    group = gemmi.find_spacegroup_by_ops(table.symmetry)
    mtz = gemmi.Mtz(with_base=True)
    mtz.spacegroup = group or gemmi.SpaceGroup(1)
    mtz.set_cell_for_all(first.cell)
    mtz.add_column("F", _AMPLITUDE)
    mtz.add_column("PHI", _PHASE)
    mtz.set_data((rows if group else _in_p1(rows, table.symmetry)).astype(np.float32))
    size = mtz.get_size_for_hkl(sample_rate=_SAMPLE_RATE)
    check_size(size)
    grid = mtz.transform_f_phi_to_map("F", "PHI", exact_size=size)
    placement = np.column_stack([np.array(first.cell.orth.mat) / size, np.zeros(3)])
    # The grid is a whole cell, so repeating it is all the symmetry that is needed.
    return GridData(grid.array, placement, Crystal(first.cell.parameters, np.eye(3, 4)[None]))


def _in_p1(rows: NDArray, symmetry: gemmi.GroupOps) -> NDArray:
    """Rows of h, k, l, amplitude and phase, with all their equivalents: F(hR) = F(h) exp(-2πi h·t)."""
    indices, amplitude, phase = rows[:, :3], rows[:, 3], rows[:, 4]
    matrices = (np.array(each.float_seitz())[:3] for each in symmetry.sym_ops)
    return np.vstack(
        [np.column_stack([indices @ m[:, :3], amplitude, phase - 360 * indices @ m[:, 3]]) for m in matrices]
    )
