"""The empirical distributions of the training set, which lie beside the models."""

import zipfile
import zlib
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..chemistry import periods_of, terms_of
from ..errors import PhisicalError


def histogram(folder: Path, amino_acid: str, terms: tuple[str, ...]) -> NDArray:
    """Counts in equal bins from -180°, an axis to a term. A 180° term's counts are shared between its two names."""
    path = folder / f"{amino_acid}.npz"
    try:
        status = path.stat()
        return _read(path, (status.st_ino, status.st_mtime_ns, status.st_size), amino_acid, terms)
    except (OSError, KeyError, ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        raise PhisicalError(f"{path}: the histograms are missing or damaged") from None


@lru_cache(maxsize=128)
def _read(path: Path, stamp: tuple[int, ...], amino_acid: str, terms: tuple[str, ...]) -> NDArray:
    """`stamp` is only for the cache, which must miss once training has replaced the file."""
    with np.load(path) as archive:
        counts = archive[",".join(terms)].astype(np.float32)
    for axis, term in enumerate(terms):
        if periods_of(amino_acid)[terms_of(amino_acid).index(term)] == 180:
            counts += np.roll(counts, counts.shape[axis] // 2, axis)
    return counts


def cut(counts: NDArray, window: "list[tuple[float, float]]") -> tuple[NDArray, list[NDArray]]:
    """The bins that cover a window, wrapping round, and their edges along each axis."""
    width = 360 / len(counts)
    edges = [np.arange(np.floor(low / width), np.ceil(high / width) + 1) for low, high in window]
    bins = [(each[:-1].astype(int) + len(counts) // 2) % len(counts) for each in edges]
    return counts[np.ix_(*bins)], [each * width for each in edges]


def shading(counts: NDArray, most: float) -> NDArray:
    """A 2-D histogram as an RGB image, with y upwards from row 0: white where empty, then blue by the log count."""
    depth = np.where(counts > 0, 0.12 + 0.88 * np.log1p(counts) / np.log1p(max(most, 1)), 0).T[..., None]
    return (255 - depth * np.array([215, 135, 55], np.float32)).astype(np.uint8)
