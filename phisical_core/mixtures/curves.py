"""The compression of a single term, tabulated once from the mixtures. Reading it off is far cheaper than a sum."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..chemistry import NO_RESTYPE, TERMS
from .model import Model
from .query import Query
from .store import ModelSet

# Knots per degree. Between them, a straight line is within 0.005 bits of the narrowest factor that can be fitted.
_PER_DEGREE = 5
_NARROWEST = 1.44  # degrees: its standard deviation
_KNOTS = 360 * _PER_DEGREE


def is_curve(query: Query) -> bool:
    return len(query.scored) == 1 and not query.given


def read_curves(models: ModelSet, terms: NDArray, restypes: NDArray, angles: NDArray, step: float | None) -> NDArray:
    """The marginal compression at n angles, in degrees, each of one term (its index in `TERMS`) and one residue type.

    The shape is (1, n); with a `step`, (3, n) as bits, low, high. NaN where the angle is unknown or the type lacks it.
    """
    offsets = np.array([0.0] if step is None else [0.0, -step, step])[:, None]
    known = np.isfinite(angles)
    place = (np.where(known, angles, 0) + offsets) * _PER_DEGREE
    knot = np.floor(place)
    knots, starts = _curves(models).lookup(terms, np.where(known, restypes, NO_RESTYPE))
    index = starts + knot.astype(np.intp) % _KNOTS
    before = knots.take(index)
    bits = before + (knots.take(index + 1) - before) * (place - knot)
    return bits if step is None else np.stack([bits[0], bits.min(axis=0), bits.max(axis=0)])


def curves_path(models: ModelSet) -> Path:
    """The shipped models come with curves, as tabulating them would take longer than a first check does."""
    return models.folder / f"curves-{models.digest}.npy"


def save_curves(models: ModelSet, wanted: Sequence[tuple[int, str]]) -> None:
    """Of these residue types and terms."""
    rows = [(restype, TERMS.index(term), _tabulate(models.models[restype], term)) for restype, term in wanted]
    np.save(curves_path(models), np.array(rows, [("kind", "u1"), ("term", "u1"), ("knots", "<f4", _KNOTS + 1)]))


class _Curves:
    """Each curve's knots from 0° to 360°, tabulated when first asked for. A last row of NaN serves `NO_RESTYPE`."""

    def __init__(self, models: ModelSet) -> None:
        self._models = models.models
        self._knots = np.empty((len(self._models) + 1, len(TERMS), _KNOTS + 1), np.float32)
        self._ready = np.zeros(self._knots.shape[:2], bool)
        if models.shipped and (path := curves_path(models)).exists():
            table = np.load(path)
            places = table["kind"], table["term"]
            self._knots[places], self._ready[places] = table["knots"], True

    def lookup(self, terms: NDArray, restypes: NDArray) -> tuple[NDArray, NDArray]:
        """All knots end to end, and where the curve of each of these terms and residue types starts."""
        curve = restypes.astype(np.intp) % len(self._knots) * len(TERMS) + terms
        for missing in set(curve[~self._ready.take(curve)].tolist()):
            restype, term = divmod(missing, len(TERMS))
            exists = restype < len(self._models) and TERMS[term] in self._models[restype].terms
            self._knots[restype, term] = _tabulate(self._models[restype], TERMS[term]) if exists else np.nan
            self._ready[restype, term] = True
        return self._knots.ravel(), curve * (_KNOTS + 1)


def _tabulate(model: Model, term: str) -> NDArray:
    """A term whose factors are all broad is summed at fewer knots, which keeps the same precision."""
    index = model.terms.index(term)
    narrowest = model.periods[index] / (2 * np.pi) / np.sqrt(max(model.kappas[:, index].max(), 1.0))
    stride = next(each for each in (5, 4, 3, 2, 1) if each == 1 or each * _NARROWEST <= narrowest)
    angles = np.arange(_KNOTS + 1) / _PER_DEGREE
    return np.interp(angles, angles[::stride], model.compression({term: angles[::stride]}, term))


_curves = lru_cache(maxsize=4)(_Curves)
