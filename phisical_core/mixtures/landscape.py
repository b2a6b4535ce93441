"""A query's compression over a grid of one or two terms, with all others held where they are."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from .compression import BITS_PER_NAT
from .model import Angles, Model
from .query import Query
from .vonmises import log_density_on_grid


def landscape(model: Model, query: Query, angles: Angles, axes: Mapping[str, NDArray]) -> NDArray:
    """Bits for each residue in `angles` at each combination of the `axes` values: shape (*residues, *grid)."""
    shape = np.shape(next(iter(angles.values()), 0.0))
    nats = _log_density(model, query.scored + query.given, angles, axes)
    if query.given:
        nats = nats - _log_density(model, query.given, angles, axes)
    grid = tuple(len(values) for values in axes.values())
    return np.broadcast_to(nats * BITS_PER_NAT, (int(np.prod(shape)), *grid)).reshape(shape + grid)


def _log_density(model: Model, terms: tuple[str, ...], angles: Angles, axes: Mapping[str, NDArray]) -> NDArray:
    """Over `terms`; its shape is (residues, *grid), with 1 along whatever it does not depend on."""
    held = model.log_components({term: angles[term] for term in terms if term in angles and term not in axes})
    tables = [held.reshape(len(held), -1)]
    for term, values in axes.items():
        swept = model.log_components({term: values}) - np.log(model.weights)[:, None] if term in terms else None
        tables.append(np.zeros((len(held), 1)) if swept is None else swept)
    return log_density_on_grid(tables)
