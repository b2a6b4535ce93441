"""The modes of a side chain's density, one for each rotamer, with that rotamer's probability."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...geometry import wrap
from ...mixtures import Angles, Model, Query
from ...verdicts import BIN_CENTRES, name_rotamers, name_table, rotatable_terms

_CLIMBS = 12
_SETTLED = 0.1  # degrees
# Components with less weight than this have no peak worth finding.
_LIGHTEST = 1e-5


class Mode(NamedTuple):
    name: str
    chi: NDArray  # the rotatable chi, in degrees
    probability: float


def side_chain_modes(model: Model, given: Angles) -> list[Mode]:
    """The modes of the rotatable chi, most probable first. `given` holds phi and psi, and any chi that must stay."""
    terms = rotatable_terms(model.residue)
    free = model.conditional(given).marginal(Query(terms))
    peaks = _climb(free)
    peaks = peaks[:, np.argsort(-free.compression(dict(zip(free.terms, peaks, strict=True))))]
    found = dict(zip(free.terms, peaks, strict=True))
    chi = np.array([found[term] if term in found else np.full(peaks.shape[1], given[term]) for term in terms])
    names, highest = np.unique(name_rotamers(model.residue, chi), return_index=True)
    mass, table = _mass(free, terms, given), name_table(model.residue)
    modes = [Mode(name, chi[:, i], float(mass[table == name].sum())) for name, i in zip(names, highest, strict=True)]
    return sorted(modes, key=lambda mode: -mode.probability)


def _climb(model: Model) -> NDArray:
    """From each component's mean up to the nearest peak, by mean shift. Shape (terms, starts)."""
    periods = np.array(model.periods)[:, None]
    pulls = model.kappas.T * np.exp(2j * np.pi * model.means.T / periods)
    points = model.means[model.weights >= _LIGHTEST].T.copy()
    moving = np.arange(points.shape[1])
    for _ in range(_CLIMBS):
        here = points[:, moving]
        points[:, moving] = np.angle(pulls @ model.responsibilities(dict(zip(model.terms, here, strict=True))))
        points[:, moving] *= periods / (2 * np.pi)
        moving = moving[np.abs(wrap(points[:, moving] - here, periods)).max(axis=0) > _SETTLED]
        if not len(moving):
            break
    return points


def _mass(model: Model, terms: tuple[str, ...], given: Angles) -> NDArray:
    """The probability of each cell of the name table."""
    mass = model.weights
    for term in terms:
        if term in model.terms:
            logs = model.log_components({term: BIN_CENTRES})
            shares = np.exp(logs - logs.max(axis=1, keepdims=True))
        else:
            nearest = np.abs(wrap(BIN_CENTRES - given[term])).argmin()
            shares = np.tile(np.arange(len(BIN_CENTRES)) == nearest, (len(model.weights), 1)).astype(float)
        shares /= shares.sum(axis=1, keepdims=True)
        if term == terms[-1]:
            return np.tensordot(mass, shares, (0, 0))
        mass = np.einsum("k...,kw->k...w", mass, shares.reshape(len(shares), 3, -1).sum(axis=2))
    return mass
