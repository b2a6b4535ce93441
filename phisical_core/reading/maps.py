"""Maps and map coefficients, as real programs write them. gemmi does the parsing and the Fourier transform."""

import gzip
import math
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import gemmi
import numpy as np
from numpy.typing import NDArray

from ..errors import PhisicalError
from ..files import PathLike
from ..structure import Crystal, gemmi_crystal

MAX_NODES = 1024**3  # 4 GiB in memory
_SAMPLE_RATE = 3.0  # grid steps in the finest resolution

# Amplitude and phase, as REFMAC, Phenix and BUSTER, and the wwPDB name them.
_MAIN_LABELS = (
    ("FWT", "PHWT"),
    ("2FOFCWT", "PH2FOFCWT"),
    ("2FOFCWT_fill", "PH2FOFCWT_fill"),
    ("2FOFCWT_no_fill", "PH2FOFCWT_no_fill"),
    ("2FOFCWT_iso-fill", "PH2FOFCWT_iso-fill"),
    ("pdbx_FWT", "pdbx_PHWT"),
)
_DIFFERENCE_LABELS = (
    ("DELFWT", "PHDELWT"),
    ("DELFWT", "DELPHWT"),
    ("FOFCWT", "PHFOFCWT"),
    ("pdbx_DELFWT", "pdbx_DELPHWT"),
)

# Words of a CCP4/MRC header, counted from 1 as its definition does.
_START, _SAMPLING, _CELL, _SPACE_GROUP, _SKEWED, _ORIGIN, _STAMP = 5, 8, 11, 23, 25, 50, 54
_HEADER_BYTES = 1024


class GridData(NamedTuple):
    """What a `Map` is made from."""

    values: NDArray
    placement: NDArray  # (3, 4): from an index of `values` to Å
    crystal: Crystal | None


def read_grid(path: PathLike, labels: str | None = None) -> GridData:
    """The map in a file. The content decides the format, not the name."""
    with _reading(path) as (file, start):
        if _is_ccp4(start):
            if labels:
                raise ValueError("a CCP4/MRC map has no columns for labels to name")
            return _read_ccp4(file)
        tables = _reflection_tables(file, start)
        wanted = tuple(label.strip() for label in labels.split(",")) if labels else ()
        if wanted and len(wanted) not in (2, 3):
            raise ValueError(f"labels must be AMPLITUDE,PHASE or AMPLITUDE,PHASE,WEIGHT, not {labels!r}")
        if found := _transform(tables, (wanted,) if wanted else _MAIN_LABELS):
            return found
        raise ValueError(_why_no_map(tables[0], wanted))


def read_difference_grid(path: PathLike) -> GridData | None:
    """The difference map among a file's coefficients, if there is one."""
    with _reading(path) as (file, start):
        return None if _is_ccp4(start) else _transform(_reflection_tables(file, start), _DIFFERENCE_LABELS)


@contextmanager
def _reading(path: PathLike) -> Iterator[tuple[Path, bytes]]:
    """Yield a file that gemmi will accept, with its first bytes, and turn any failure into one line."""
    try:
        file = Path(path).expanduser()
        with file.open("rb") as raw:
            gzipped = raw.read(2) == b"\x1f\x8b"
        with gzip.open(file) if gzipped else file.open("rb") as stream:
            start = stream.read(_HEADER_BYTES)
            mended = _with_machine_stamp(start) if _is_ccp4(start) else start
            # gemmi tells gzip by the name, and refuses the zero stamp that some cryo-EM programs write.
            if mended == start and gzipped == (file.suffix.lower() == ".gz"):
                yield file, start
            else:
                with _copied(mended, stream) as copy:
                    yield copy, mended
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
def _copied(start: bytes, rest: IO[bytes] | gzip.GzipFile) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "map")
        with copy.open("wb") as file:
            file.write(start)
            shutil.copyfileobj(rest, file)
        yield copy


def _is_ccp4(start: bytes) -> bool:
    return start[208:211] == b"MAP" and b"\0" in start[:16] and not start.startswith(b"MTZ ")


def _with_machine_stamp(header: bytes) -> bytes:
    """The header with its byte order stated. A map too large to read is refused here, before anything is copied."""
    # The axis of the columns is 1, 2 or 3, so its low byte tells the order.
    order, stamp = ("<", b"DA\0\0") if header[64] else (">", b"\x11\x11\0\0")
    _check_size(np.frombuffer(header, f"{order}i4", 3).tolist())
    at = 4 * (_STAMP - 1)
    return header if header[at] == stamp[0] else header[:at] + stamp + header[at + 4 :]


def _check_size(shape: list[int]) -> None:
    if min(shape) < 2 or math.prod(shape) > MAX_NODES:
        raise ValueError(f"a grid of {' x '.join(map(str, shape))} points is flat, or over the limit of 1024 cubed")


def _read_ccp4(file: Path) -> GridData:
    ccp4 = gemmi.read_ccp4_map(str(file))
    start, sampling = (np.array([ccp4.header_i32(word + axis) for axis in range(3)]) for word in (_START, _SAMPLING))
    origin = np.array([ccp4.header_float(_ORIGIN + axis) for axis in range(3)])
    cell = ccp4.grid.unit_cell
    if sampling.min() < 1 or not min(ccp4.header_float(_CELL + axis) for axis in range(3)) > 0:
        raise ValueError("its header gives no cell, so the map cannot be placed")
    steps = (np.array(cell.orth.mat) / sampling)[:, np.argsort(ccp4.axis_positions())]
    # ORIGIN, where it is set, takes the place of the start: some files give both, and mean the same by them.
    placement = np.column_stack([steps, origin if origin.any() else steps @ start])
    if ccp4.header_i32(_SKEWED) == 1:
        skew = ccp4.get_skew_transformation()
        placement = np.linalg.solve(np.array(skew.mat), placement)
        placement[:, 3] += skew.vec.tolist()
    group = ccp4.grid.spacegroup if ccp4.header_i32(_SPACE_GROUP) else None
    return GridData(ccp4.grid.array, placement, gemmi_crystal(cell, group))


def _reflection_tables(file: Path, start: bytes) -> list[Any]:
    if start.startswith(b"MTZ "):
        return [gemmi.read_mtz_file(str(file))]
    blocks: Any = gemmi.as_refln_blocks(gemmi.cif.read(str(file))) if b"data_" in start.lower() else []
    if tables := [block for block in blocks if block]:
        return tables
    raise ValueError("not a map: expected a CCP4/MRC map, or map coefficients in an MTZ or mmCIF file")


def _transform(tables: list[Any], choices: tuple[tuple[str, ...], ...]) -> GridData | None:
    """The map of the first choice of labels that a table has."""
    found = ((table, labels) for table in tables for labels in choices if set(labels) <= set(table.column_labels()))
    table, labels = next(found, (None, ()))
    if table is None:
        return None
    if len(labels) == 3:
        table, labels = _weighted(table, *labels), ("F", "PHI")
    size = table.get_size_for_hkl(sample_rate=_SAMPLE_RATE)
    _check_size(size)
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
