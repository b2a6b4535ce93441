"""The compression of a single term, tabulated once from the mixtures. Reading it off is far cheaper than a sum."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..chemistry import NO_KIND
from .query import Query
from .store import ModelSet

# Knots per degree. Between them, a straight line is within 0.005 bits of the narrowest factor that can be fitted.
_PER_DEGREE = 5
_KNOTS = 360 * _PER_DEGREE


def is_curve(query: Query) -> bool:
    return len(query.scored) == 1 and not query.given


def read_curve(models: ModelSet, term: str, kinds: NDArray, angles: NDArray, step: float | None) -> NDArray:
    """Bits at n angles, shape (1, n); with a `step`, (3, n) as bits, low, high. NaN where there is no such term."""
    offsets = np.array([0.0] if step is None else [0.0, -step, step])[:, None]
    known = np.isfinite(angles)
    place = (np.where(known, angles, 0) + offsets) * _PER_DEGREE
    knot = np.floor(place)
    curve = np.where(known, kinds, NO_KIND).astype(np.intp)
    table, index = _curves(models, term), curve * (_KNOTS + 1) + knot.astype(np.intp) % _KNOTS
    before = table.take(index)
    bits = before + (table.take(index + 1) - before) * (place - knot)
    return bits if step is None else np.stack([bits[0], bits.min(axis=0), bits.max(axis=0)])


@lru_cache(maxsize=32)
def _curves(models: ModelSet, term: str) -> NDArray:
    """Each kind's knots from 0° to 360°, end to end, and last a curve of NaN for `NO_KIND`."""
    table = np.full((len(models.models) + 1, _KNOTS + 1), np.nan)
    for curve, model in zip(table, models.models, strict=False):
        if term in model.terms:
            curve[:] = model.compression({term: np.arange(_KNOTS + 1) / _PER_DEGREE}, term)
    return table.ravel()
