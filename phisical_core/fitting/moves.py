"""Split, merge and delete: every way to change the number of components by one, each tried on the rows near it."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..mixtures import component_densities, mixture_densities, split_features
from .em import MIN_MEMBERSHIP, Fit, Patch, run_local_em
from .message import component_costs, count_parameters, m_step, size_cost
from .mixture import Mixture, Observations, join

_CONCERNED_FROM = 0.01  # the responsibility from which a row concerns a component
_NEIGHBOURS = 3  # the neighbours that are refitted to take over from a deleted component
_PATCH_ROWS = 3000  # larger patches are thinned to about this
_PATCHES_AT_ONCE = 64
_ITERATIONS = 12


class Move(NamedTuple):
    """Components to take out, and those to put in their place."""

    removed: tuple[int, ...]
    added: Mixture
    saving: float = 0.0  # nats, as estimated on the rows nearby

    @property
    def growth(self) -> int:
        return len(self.added) - len(self.removed)


class _Responsibilities(NamedTuple):
    """Each component's responsibilities (equation 7), for the rows where they are not negligible."""

    density: NDArray  # (rows,) of the whole mixture
    rows: list[NDArray]  # those that concern each component
    values: list[NDArray]  # for those rows
    overlap: NDArray  # (components, components): the members that two components share


def try_moves(fit: Fit, observations: Observations, random: np.random.Generator) -> list[Move]:
    """Every split, merge and deletion, with the components that a local refit gives it; the best first."""
    responsibilities = _responsibilities(fit.mixture, observations)
    proposals = chain(
        _splits(fit, observations, responsibilities, random), _reductions(fit, observations, responsibilities)
    )
    size, count = observations.size, len(fit.mixture)
    costs = component_costs(fit.mixture, size)
    # The part of the message that depends on the number of components alone.
    overhead = {
        growth: size_cost(count + growth, size) + count_parameters(count + growth, len(observations.periods)) / 2
        for growth in (-1, 0, 1)
        if count + growth
    }
    moves = []
    while batch := list(islice(proposals, _PATCHES_AT_ONCE)):
        patches, baselines = zip(
            *(_patch(move, fit, observations, responsibilities, random) for move in batch), strict=True
        )
        refits = run_local_em(patches, _ITERATIONS)
        for move, baseline, (added, log_likelihood) in zip(batch, baselines, refits, strict=True):
            before = overhead[0] + costs[list(move.removed)].sum() - baseline
            after = overhead[move.growth] + component_costs(added, size).sum() - log_likelihood
            moves.append(Move(move.removed, added, before - after))
    return sorted(moves, key=lambda move: -move.saving)


def apply_moves(mixture: Mixture, moves: list[Move]) -> Mixture:
    """The mixture after moves of which no two remove the same component."""
    kept = np.delete(np.arange(len(mixture)), [index for move in moves for index in move.removed])
    return join([mixture.take(kept), *(move.added for move in moves)])


def _responsibilities(mixture: Mixture, observations: Observations) -> _Responsibilities:
    density = np.empty(len(observations), np.float32)
    overlap = np.zeros((len(mixture), len(mixture)))
    found = []
    for block, values, _ in mixture_densities(mixture.kernel, observations.features.T):
        density[block] = values.sum(axis=0)
        values /= density[block]
        concerned = values > _CONCERNED_FROM
        values *= concerned
        overlap += (values * observations.counts[block]) @ values.T
        component, row = np.nonzero(concerned)
        found.append((component.astype(np.int16), (row + block.start).astype(np.int32), values[concerned]))
    component, row, responsibility = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(component, kind="stable")
    bounds = np.bincount(component, minlength=len(mixture)).cumsum()[:-1]
    np.fill_diagonal(overlap, -1)
    return _Responsibilities(density, np.split(row[order], bounds), np.split(responsibility[order], bounds), overlap)


def _splits(
    fit: Fit, observations: Observations, responsibilities: _Responsibilities, random: np.random.Generator
) -> Iterator[Move]:
    """Cut each component's members in two: along their principal axis, and by one more rule drawn at random."""
    for index in np.flatnonzero(fit.memberships >= 2 * MIN_MEMBERSHIP).tolist():
        members = observations.take(responsibilities.rows[index])
        weights = members.counts * responsibilities.values[index]
        if weights.sum() < MIN_MEMBERSHIP:
            continue
        cosines, sines, mean = members.parts.cosines, members.parts.sines, fit.mixture.means[index]
        offsets = np.arctan2(
            sines * np.cos(mean) - cosines * np.sin(mean), cosines * np.cos(mean) + sines * np.sin(mean)
        )
        offsets *= members.parts.known
        offsets /= np.sqrt(weights @ offsets**2 / weights.sum()) + 1e-9
        axis = np.linalg.eigh((offsets.T * weights) @ offsets)[1][:, -1]
        # A product of von Mises fails by correlation, by a second mode or heavy tails in one term, or by `prepro`.
        rules = [
            *(offsets.T > 0),
            *(np.abs(offsets.T) > 1.5),
            (offsets**2).mean(axis=1) > 1.5,
            members.parts.prepro[:, 0] > 0,
        ]
        for side in (offsets @ axis > 0, rules[random.integers(len(rules))]):
            statistics = (np.stack([side, ~side]) * weights).astype(float) @ members.features
            if split_features(statistics).membership.min() >= 1:
                halves = m_step(statistics, observations.periods)
                yield Move((index,), halves.with_total_weight(fit.mixture.weights[index]))


def _reductions(fit: Fit, observations: Observations, responsibilities: _Responsibilities) -> Iterator[Move]:
    """Merge each component with the one that it overlaps most; and delete it, leaving its members to its neighbours."""
    mixture = fit.mixture
    merged = set()
    for index in range(len(mixture) if len(mixture) > 1 else 0):
        by_overlap = np.argsort(-responsibilities.overlap[index], kind="stable").tolist()
        neighbours = by_overlap[: min(_NEIGHBOURS, len(mixture) - 1)]
        weight = mixture.weights[[index, *neighbours]].sum()
        yield Move((index, *neighbours), mixture.take(neighbours).with_total_weight(weight))
        pair = tuple(sorted((index, neighbours[0])))
        if pair not in merged:
            merged.add(pair)
            union = m_step(fit.statistics[list(pair)].sum(axis=0, keepdims=True), observations.periods)
            yield Move(pair, union.with_total_weight(mixture.weights[list(pair)].sum()))


def _patch(
    move: Move, fit: Fit, observations: Observations, responsibilities: _Responsibilities, random: np.random.Generator
) -> tuple[Patch, float]:
    """The rows that a move concerns, and their log-likelihood before it."""
    responsibility = np.zeros(len(observations), np.float32)
    for index in move.removed:
        responsibility[responsibilities.rows[index]] += responsibilities.values[index]
    rows = np.flatnonzero(responsibility > 0)
    # A row is kept in proportion to its membership of the removed components, and then stands for those left out.
    membership = responsibility[rows] * observations.counts[rows]
    chance = np.minimum(membership * (_PATCH_ROWS / max(membership.sum(), 1)), 1)
    kept = random.random(len(rows)) < chance
    nearby = observations.take(rows[kept])
    nearby.counts[:] /= chance[kept]
    density = responsibilities.density[rows[kept]]
    removed = component_densities(fit.mixture.kernel.take(list(move.removed)), nearby.features.T).sum(axis=0)
    return Patch(move.added, nearby, np.maximum(density - removed, 0)), nearby.log_likelihood(density)
