"""Why a file is refused."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import PhisicalError
from ..files import PathLike

NOT_A_STRUCTURE = "not a PDB or mmCIF structure in plain text (ASCII or UTF-8)"
CUT = "truncated: the file ends in the middle of this line"


class LineError(ValueError):
    """A line that cannot be read without guessing. `index` counts from 0, and the message from 1."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(f"line {index + 1}: {cause}")
        self.index = index


@contextmanager
def naming_faults(path: PathLike) -> Iterator[None]:
    """Whatever is wrong with a file comes out of this block as one line that begins with its name."""
    try:
        yield
        return
    except (EOFError, zlib.error, gzip.BadGzipFile):
        cause = "the gzip data is truncated or damaged"
    except OSError as error:
        cause = error.strerror or str(error)
    except (RuntimeError, ValueError) as error:
        cause = " ".join(str(error).split())
    raise PhisicalError(f"{path}: {cause}") from None
