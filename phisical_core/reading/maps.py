"""Maps and map coefficients, as real programs write them. The content decides the format, not the name."""

import gzip
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ..errors import PhisicalError
from ..files import PathLike
from .ccp4 import HEADER_BYTES, GridData, is_ccp4, read_ccp4
from .reflections import Reflections, difference_grid, main_grid, read_mmcif, read_mtz

_Stream = IO[bytes] | gzip.GzipFile


def read_grid(path: PathLike, labels: str | None = None) -> GridData:
    """The map in a file, or that of the coefficients which `labels` names."""
    with _reading(path) as (file, stream, start):
        if is_ccp4(start):
            if labels:
                raise ValueError("a CCP4/MRC map has no columns for labels to name")
            return read_ccp4(start, stream)
        return main_grid(_reflections(file, stream, start), labels)


def read_difference_grid(path: PathLike) -> GridData | None:
    """The difference map among a file's coefficients, if there is one."""
    with _reading(path) as (file, stream, start):
        return None if is_ccp4(start) else difference_grid(_reflections(file, stream, start))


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


def _reflections(file: Path, stream: _Stream, start: bytes) -> list[Reflections]:
    is_mtz = start.startswith(b"MTZ ")
    if is_mtz or _is_cif(stream):
        with _rightly_named(file, stream) as name:
            stream.seek(0)
            if tables := [read_mtz(name, stream.read())] if is_mtz else read_mmcif(name):
                return tables
    raise ValueError("not a map: expected a CCP4/MRC map, or map coefficients in an MTZ or mmCIF file")


def _is_cif(stream: _Stream) -> bool:
    stream.seek(0)
    lines = (line.strip() for line in iter(lambda: stream.readline(2**16), b""))
    return next((line for line in lines if line[:1] not in b"#"), b"").lower().startswith(b"data_")
