"""Scores for residues of mixed types, each under one or several queries; and over a grid of angles, for plots."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..aliases import identify
from ..chemistry import AMINO_ACIDS, NO_RESTYPE, RESTYPES
from ..errors import PhisicalError
from ..files import PathLike
from .compression import BITS_PER_NAT, compression, make_points, sensitivity
from .curves import is_curve, read_curves
from .model import Angles, Model, stack_angles
from .query import PREPRO, Query, parse_query
from .store import ModelSet, load_models
from .vonmises import features, log_density_and_slope, log_density_on_grid

# Points at a time: their features stay in the cache, and memory does not grow with the input.
_BATCH = 4096


def score(table: Angles, query: str | Query = "joint", models: PathLike | ModelSet | None = None) -> NDArray:
    """Bits of compression for each row of a table that maps "residue", "omega", ..., "prepro" to arrays.

    Angles are in degrees. Absent columns and NaN cells are marginalised. A row gets NaN if none of its scored terms
    is known, or if no model stands in for its residue name.

    >>> score({"residue": ["SER"], "phi": [-60], "psi": [-45], "chi1": [-65]}, "chi|phi,psi")
    """
    query = parse_query(query)
    fields = getattr(getattr(table, "dtype", None), "names", None) or table.keys()
    table = {str(name).strip().lower(): table[name] for name in fields}
    if "residue" not in table:
        raise PhisicalError('the table needs a "residue" column of three-letter names')
    names = np.ravel(np.asarray(table["residue"], object)).tolist()
    numbers = {name: number for number, name in enumerate(set(names))}
    values, _ = stack_angles(table, query)
    if 1 not in (len(names), values.shape[1]) and len(names) != values.shape[1]:
        raise PhisicalError(f"the table has {len(names)} residues but {values.shape[1]} rows of angles")
    named, values = np.broadcast_arrays(np.fromiter(map(numbers.__getitem__, names), np.intp, len(names)), values)

    identities = [identify(name.decode() if isinstance(name, bytes) else str(name)) for name in numbers]
    restypes = np.array([RESTYPES.get(identity.parent, NO_RESTYPE) for identity in identities], np.int8)[named[0]]
    angles = values[:-1]
    if any(identity.mirrored or not identity.side_chain for identity in identities):
        factors = np.array([[-1.0 if identity.mirrored else 1.0 for identity in identities]] * len(angles))
        factors[3:, [not identity.side_chain for identity in identities]] = np.nan
        angles = angles * factors[:, named[0]]
    return score_residues(load_models(models), restypes, angles, values[-1], [query])[0, 0]


def score_residues(
    models: ModelSet,
    restypes: NDArray,
    angles: NDArray,
    prepro: NDArray,
    queries: Sequence[Query],
    step: float | None = None,
) -> NDArray:
    """Bits of each residue under each query, shape (1, queries, n); with a `step`, (3, queries, n) as bits, low, high.

    `restypes` is (n,), `angles` (terms, n) and `prepro` (n,).
    """
    scores = np.empty((1 if step is None else 3, len(queries), len(restypes)))
    if curves := [index for index, query in enumerate(queries) if is_curve(query)]:
        terms = np.array([queries[index].span - 1 for index in curves])
        scores[:, curves] = np.nan
        which, place = np.nonzero(np.isfinite(angles[terms]))
        read = read_curves(models, terms[which], restypes[place], angles[terms[which], place], step)
        scores[:, np.take(curves, which), place] = read
    summed = [index for index, query in enumerate(queries) if not is_curve(query)]
    # On a small input the cost is in the number of NumPy calls, so the queries go through together. On a large one it
    # is in the products, which are smaller for each query alone.
    for chosen in filter(None, [summed] if len(restypes) < _BATCH // 2 else [[index] for index in summed]):
        scores[:, chosen] = _from_mixtures(models, restypes, angles, prepro, [queries[index] for index in chosen], step)
    return scores


@lru_cache(maxsize=len(AMINO_ACIDS))
def blurred(model: Model, degrees: float) -> Model:
    """As if each angle were measured with this standard error, so that the slope of a peak reaches into its tails."""
    turns = degrees * model.scales[model.columns, 0]
    return replace(model, kappas=model.kappas / (1 + model.kappas * turns**2))


def torsion_restraint(models: Sequence[Model], angles: NDArray, prepro: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The negative log of the joint density, for n conformations under each of r models: `angles` is (terms, r, n).

    Returns it in nats, shape (r, n); and its slope and its stiffness along each term, per radian, in the shape of
    `angles`. The stiffness is the responsibilities' mean κ, with which a Newton step never overshoots.
    """
    count = angles.shape[2]
    groups = [(model.kernel, at * count, (at + 1) * count) for at, model in enumerate(models)]
    scales = np.concatenate([model.scales for model in models], axis=1).repeat(count, axis=1)
    points = make_points(
        groups, angles.reshape(len(angles), -1), scales, np.ones((1, 1, 1), bool), prepro.repeat(count)
    )
    (logs,), (slope,), (moments,) = log_density_and_slope(groups, features(points.turns, points.roles, points.prepro))
    turns = np.degrees(scales)  # per radian
    stiffness = np.hypot(moments[::2], moments[1::2]) * turns**2
    return -logs.reshape(-1, count), (-slope * turns).reshape(angles.shape), stiffness.reshape(angles.shape)


def _from_mixtures(
    models: ModelSet, restypes: NDArray, angles: NDArray, prepro: NDArray, queries: Sequence[Query], step: float | None
) -> NDArray:
    span = max(query.span for query in queries)
    angles = np.asarray(angles[:span], np.float32)
    roles = np.concatenate([query.roles[:, :span] for query in queries], axis=2)
    prepro_if_given = np.array([1 if PREPRO in query.given else np.nan for query in queries], np.float32)
    conditional = any(query.given for query in queries)

    order = np.argsort(restypes, kind="stable")[np.count_nonzero(restypes == NO_RESTYPE) :]
    # A residue is asked a query if it has any of its scored terms: a product of two tables of ones counts those.
    scored_terms = (roles[0] != roles[1]).astype(np.float32)
    place, asked = np.nonzero(np.isfinite(angles).take(order, axis=1).T.astype(np.float32) @ scored_terms)
    residues = order[place]

    scores = np.full((1 if step is None else 3, len(queries) * len(restypes)), np.nan)
    for start in range(0, len(residues), _BATCH):
        rows, which = residues[start : start + _BATCH], asked[start : start + _BATCH]
        restype = restypes[rows]
        bounds = np.searchsorted(restype, np.arange(len(AMINO_ACIDS) + 1)).tolist()
        groups = [(model, a, b) for model, (a, b) in zip(models.models, pairwise(bounds), strict=True) if a < b]
        terms = slice(min(span, max(len(model.terms) for model, _, _ in groups)))
        points = make_points(
            [(model.kernel, a, b) for model, a, b in groups],
            angles[terms].take(rows, axis=1),
            models.scales[terms].take(restype, axis=1),
            roles[:, terms].take(which, axis=2),
            prepro[rows] * prepro_if_given[which],
        )
        bits = compression(points, conditional) if step is None else sensitivity(points, step)
        scores[:, which * len(restypes) + rows] = bits
    return scores.reshape(len(scores), len(queries), len(restypes))


def landscape(model: Model, query: Query, angles: Angles, axes: Mapping[str, NDArray]) -> NDArray:
    """Bits for each residue in `angles` at each combination of the `axes` values: shape (*residues, *grid)."""
    shape = np.shape(next(iter(angles.values()), 0.0))
    nats = _swept_log_density(model, query.scored + query.given, angles, axes)
    if query.given:
        nats = nats - _swept_log_density(model, query.given, angles, axes)
    grid = tuple(len(values) for values in axes.values())
    return np.broadcast_to(nats * BITS_PER_NAT, (int(np.prod(shape)), *grid)).reshape(shape + grid)


def _swept_log_density(model: Model, terms: tuple[str, ...], angles: Angles, axes: Mapping[str, NDArray]) -> NDArray:
    """Over `terms`; its shape is (residues, *grid), with 1 along whatever it does not depend on."""
    held = model.log_components({term: angles[term] for term in terms if term in angles and term not in axes})
    tables = [held.reshape(len(held), -1)]
    for term, values in axes.items():
        swept = model.log_components({term: values}) - np.log(model.weights)[:, None] if term in terms else None
        tables.append(np.zeros((len(held), 1)) if swept is None else swept)
    return log_density_on_grid(tables)
