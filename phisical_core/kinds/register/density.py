"""A second opinion on a stretch from a map: do the side chains' densities look like the built sequence, or the likely?

The density is read where any side chain could be, whichever is built. What each amino acid looks like there is learnt
from the residues around the stretch in the same map, so neither its resolution nor its kind need be known.
"""

import numpy as np
from numpy.typing import NDArray

from ...chemistry import AMINO_ACIDS, LETTERS
from ...geometry import cross, distances, rotate, unit
from ...maps import MapFit
from ...mistakes import Chances, Mistake
from .advice import Stretch, stretch_at
from .chance import NAME
from .trace import line_of, trace_of

# Amino acids whose densities are alike. One that is rare near a stretch takes after the rest of its group.
_ALIKE = ("G", "A", "P", "SC", "VTI", "DN", "LM", "EQKR", "FYHW")
_OWN_FROM = 8  # residues of one amino acid, from which they count for as much as its group does
_FEWEST, _MOST = 40, 400  # residues to learn from
_TAILS = 5  # the degrees of freedom of Student's t: a side chain may well be disordered
DECISIVE = 2.0  # natural log-odds. `benchmarks/register.py` counts how often that is right.
_BETA = np.array([0.95, 0.0, -1.2])  # Å from CA: out of the bend of N, CA and C; from N towards C; and square to both
_BOND, _ANGLE = 1.52, np.radians(113.0)  # Å, between carbons
_RING = 2.9, 4.3  # Å from CB, on through CG: the middle of a ring and its far side


def density_opinion(chances: Chances, mistake: Mistake, fit: MapFit) -> str:
    """A sentence in ASCII, with no full stop."""
    log_odds = density_log_odds(chances, stretch_at(chances, mistake.rows[0]), fit)
    if np.isnan(log_odds):
        return "The map shows too little of this model to judge the register"
    if abs(log_odds) < DECISIVE:
        return "The side-chain density does not decide between the two sequences"
    if log_odds > 0:
        return "The side-chain density agrees: it suits the likely sequence better"
    return "The side-chain density disagrees: it suits the sequence as built better"


def density_log_odds(chances: Chances, stretch: Stretch, fit: MapFit) -> float:
    """For the shifted sequence against the built one. NaN if the map lacks the stretch, or the residues around it."""
    line, alpha = line_of(chances.conformation.topology), trace_of(chances.conformation).alpha.T
    places, shift = stretch
    sound = (line.restype >= 0) & (line.group == line.group[places[0]]) & ~chances.named_as(NAME)[line.row]
    sound[places] = False
    others = np.flatnonzero(sound)
    others = others[np.argsort(distances(alpha[others], alpha[places[len(places) // 2]]))[:_MOST]]
    known, asked = (_profiles(fit, line.row[each]) for each in (others, places))
    usable, shown = np.isfinite(known).all(axis=1), np.isfinite(asked).all(axis=1)
    if usable.sum() < _FEWEST or 2 * shown.sum() < len(places):
        return np.nan
    fits = _log_likelihoods(known[usable], line.restype[others[usable]], asked[shown])
    each, places = np.arange(len(fits)), places[shown]
    return float((fits[each, line.restype[places + shift]] - fits[each, line.restype[places]]).sum())


def _probes() -> NDArray:
    """In a residue's frame, shape (3 rotamers, points, 3): CB, CG, the two points of a ring, and six places for CD."""

    def onward(first: NDArray, second: NDArray, third: NDArray, torsions: NDArray) -> NDArray:
        along = unit(third - second)
        cis = third + _BOND * (
            np.sin(_ANGLE) * unit(cross(along, cross(first - second, along))) - np.cos(_ANGLE) * along
        )
        start, end, points = (np.tile(each, (len(torsions), 1)) for each in (second, third, cis))
        return rotate(points[:, None], start, end, torsions)[:, 0]

    nitrogen, alpha, paths = np.array([-0.83, -1.2, 0.0]), np.zeros(3), []
    for gamma in onward(nitrogen, alpha, _BETA, np.array([62.0, 183.0, -65.0])):
        ring = _BETA + np.outer(_RING, unit(gamma - _BETA))
        paths.append([_BETA, gamma, *ring, *onward(alpha, _BETA, gamma, np.array([60.0, 90, 150, 180, -90, -60]))])
    return np.array(paths)


_PROBES = _probes()


def _profiles(fit: MapFit, rows: NDArray) -> NDArray:
    """Shape (rows, 6): the density at CB, at two CGs, at CD and along a ring, each no more than on the way there."""
    heavy = fit.topology.heavy[rows, :3]
    nitrogen, alpha, carbon = np.where(heavy[..., None] >= 0, fit.xyz[heavy], np.nan).swapaxes(0, 1)
    to_nitrogen, to_carbon = unit(nitrogen - alpha), unit(carbon - alpha)
    out, along = -unit(to_nitrogen + to_carbon), unit(to_carbon - to_nitrogen)
    points = alpha[:, None, None] + _PROBES @ np.stack([out, along, cross(out, along)], axis=1)[:, None]
    empty, height = (each[rows, None, None] for each in fit.scale)
    density = (fit.map.at(points) - empty) / height
    path = np.minimum.accumulate(density[..., :4], axis=2)
    delta = np.minimum(path[..., 1], density[..., 4:].max(axis=2))
    return np.column_stack([path.max(axis=1), delta.max(axis=1), np.median(path[..., 1], axis=1)])


def _log_likelihoods(known: NDArray, restype: NDArray, asked: NDArray) -> NDArray:
    """Shape (asked, 21): of each amino acid given the profiles of `known` ones, and last of any."""
    members = np.arange(len(AMINO_ACIDS))[:, None] == restype
    groups = np.array([[letter in group for letter in LETTERS] for group in _ALIKE], float)
    sums, counts = members @ known, members.sum(axis=1, keepdims=True)
    of_group = groups.T @ ((groups @ sums + known.mean(axis=0)) / (groups @ counts + 1))
    means = (sums + _OWN_FROM * of_group) / (counts + _OWN_FROM)
    spread = np.cov((known - means[restype]).T) + 1e-3 * np.eye(known.shape[1])
    offsets = asked[:, None] - means
    squares = (offsets @ np.linalg.inv(spread) * offsets).sum(axis=2)
    each = (1 + squares / _TAILS) ** (-(_TAILS + known.shape[1]) / 2)
    return np.log(np.column_stack([each, each @ counts / counts.sum()]))
