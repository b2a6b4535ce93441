"""Maps and map coefficients, as real programs write them. gemmi parses the coefficients and transforms them."""

import gzip
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import gemmi
import numpy as np

from ..errors import PhisicalError
from ..files import PathLike
from ..structure import Crystal
from .ccp4 import HEADER_BYTES, GridData, check_size, is_ccp4, read_ccp4

_SAMPLE_RATE = 3.0  # grid steps in the finest resolution

# Amplitude and phase, as REFMAC, Phenix and BUSTER, and the wwPDB name them.
_MAIN_LABELS = (
    ("FWT", "PHWT"),
    ("2FOFCWT", "PH2FOFCWT"),
    ("2FOFCWT", "PHI2FOFCWT"),
    ("2FOFCWT_fill", "PH2FOFCWT_fill"),
    ("2FOFCWT_no_fill", "PH2FOFCWT_no_fill"),
    ("2FOFCWT_iso-fill", "PH2FOFCWT_iso-fill"),
    ("pdbx_FWT", "pdbx_PHWT"),
)
_DIFFERENCE_LABELS = (
    ("DELFWT", "PHDELWT"),
    ("DELFWT", "DELPHWT"),
    ("FOFCWT", "PHFOFCWT"),
    ("FOFCWT", "PHIFOFCWT"),
    ("pdbx_DELFWT", "pdbx_DELPHWT"),
)

_Stream = IO[bytes] | gzip.GzipFile


def read_grid(path: PathLike, labels: str | None = None) -> GridData:
    """The map in a file. The content decides the format, not the name."""
    with _reading(path) as (file, stream, start):
        if is_ccp4(start):
            if labels:
                raise ValueError("a CCP4/MRC map has no columns for labels to name")
            return read_ccp4(start, stream)
        tables = _reflection_tables(file, stream, start)
        wanted = tuple(label.strip() for label in labels.split(",")) if labels else ()
        if wanted and len(wanted) not in (2, 3):
            raise ValueError(f"labels must be AMPLITUDE,PHASE or AMPLITUDE,PHASE,WEIGHT, not {labels!r}")
        if found := _transform(tables, (wanted,) if wanted else _MAIN_LABELS):
            return found
        raise ValueError(_why_no_map(tables[0], wanted))


def read_difference_grid(path: PathLike) -> GridData | None:
    """The difference map among a file's coefficients, if there is one."""
    with _reading(path) as (file, stream, start):
        return None if is_ccp4(start) else _transform(_reflection_tables(file, stream, start), _DIFFERENCE_LABELS)


@contextmanager
def _reading(path: PathLike) -> Iterator[tuple[Path, _Stream, bytes]]:
    """Yield a file, its content and the first bytes of that, and turn any failure into one line."""
    try:
        file = Path(path).expanduser()
        with file.open("rb") as raw:
            gzipped = raw.read(2) == b"\x1f\x8b"
        with gzip.open(file) if gzipped else file.open("rb") as stream:
            yield file, stream, stream.read(HEADER_BYTES)
        return
    except (EOFError, zlib.error, gzip.BadGzipFile):
        cause = "the gzip data is truncated or damaged"
    except OSError as error:
        cause = error.strerror or str(error)
    except MemoryError:
        cause = "not enough memory for this map"
    except (RuntimeError, ValueError, IndexError) as error:
        cause = " ".join(str(error).split())
    raise PhisicalError(f"{path}: {cause}")


@contextmanager
def _rightly_named(file: Path, stream: _Stream) -> Iterator[str]:
    """The file, or a passing copy: gemmi tells gzip by the name."""
    if isinstance(stream, gzip.GzipFile) == (file.suffix.lower() == ".gz"):
        yield str(file)
        return
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "map").open("wb") as copy:
            stream.seek(0)
            shutil.copyfileobj(stream, copy)
        yield copy.name


def _reflection_tables(file: Path, stream: _Stream, start: bytes) -> list[Any]:
    if start.startswith(b"MTZ "):
        with _rightly_named(file, stream) as name:
            mtz = gemmi.read_mtz_file(name)
        # A file may stand for missing values by a number of its own choice, and gemmi knows only NaN.
        values = mtz.array[:, 3:]
        values[values == mtz.valm] = np.nan
        return [mtz]
    if b"data_" in start.lower():
        with _rightly_named(file, stream) as name:
            blocks: Any = gemmi.as_refln_blocks(gemmi.cif.read(name))
        if tables := [block for block in blocks if block]:
            return tables
    raise ValueError("not a map: expected a CCP4/MRC map, or map coefficients in an MTZ or mmCIF file")


def _transform(tables: list[Any], choices: tuple[tuple[str, ...], ...]) -> GridData | None:
    """The map of the first choice of labels that a table has."""
    found = ((table, labels) for table in tables for labels in choices if set(labels) <= set(table.column_labels()))
    table, labels = next(found, (None, ()))
    if table is None:
        return None
    if isinstance(table, gemmi.Mtz) and table.column_with_label(labels[0]).type == "P":
        raise ValueError(f"{labels[0]} is a phase: name the amplitude first")
    if len(labels) == 3:
        table, labels = _weighted(table, *labels), ("F", "PHI")
    size = table.get_size_for_hkl(sample_rate=_SAMPLE_RATE)
    check_size(size)
    grid = table.transform_f_phi_to_map(labels[0], labels[1], exact_size=size)
    placement = np.column_stack([np.array(grid.unit_cell.orth.mat) / size, np.zeros(3)])
    # The grid is a whole cell, so repeating it is all the symmetry that is needed.
    return GridData(grid.array, placement, Crystal(grid.unit_cell.parameters, np.eye(3, 4)[None]))


def _weighted(table: Any, *labels: str) -> gemmi.Mtz:
    is_mtz = isinstance(table, gemmi.Mtz)
    amplitude, phase, weight = (
        table.column_with_label(label).array if is_mtz else table.make_float_array(label) for label in labels
    )
    mtz = gemmi.Mtz(with_base=True)
    mtz.spacegroup = table.spacegroup
    mtz.set_cell_for_all(table.cell)
    mtz.add_column("F", "F")
    mtz.add_column("PHI", "P")
    mtz.set_data(np.column_stack([table.make_miller_array(), amplitude * weight, phase]).astype(np.float32))
    return mtz


def _why_no_map(table: Any, wanted: tuple[str, ...]) -> str:
    labels = table.column_labels()
    if isinstance(table, gemmi.Mtz):
        phases = [column.label for column in table.columns if column.type == "P"]
    else:
        phases = [label for label in labels if "phase" in label or "PHWT" in label]
    if not phases:
        return "it has no phases, so no map can be made from it: use the file that refinement wrote"
    fault = f"no columns {','.join(wanted)}" if wanted else "no map coefficients under the usual labels"
    return f"{fault}: name an amplitude and a phase among {' '.join(labels[3:])}"
