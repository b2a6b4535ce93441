"""Refitting a mixture with its tails in view, since that is where verdicts are made.

The message hardly depends on the density where one residue in a thousand lies. So each check adds a penalty on its own
conditional density f, which is least where f equals the true density t:

    ∫ t·log(1 + τ/f) + τ·log(1 + f/τ)

This is the loss of noise-contrastive estimation (Gutmann and Hyvärinen, 2010) with uniform noise. It acts like a
likelihood where f is under the level τ, and fades as τ/f above it. For the peptide and the backbone, t is the prior
from the pooled amino acids. For the side chain, the amino acid's own residues are a sample of it.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..mixtures.query import PREPRO, parse_query
from ..verdicts.categories import OUTLIER_BELOW
from .descent import descend
from .em import evaluate, expect
from .message import estimate
from .mixture import Mixture, Observations, component_densities, density, join, observe
from .moves import Move, apply_moves, try_moves
from .pools import BACKBONE_TERMS


class Penalty(NamedTuple):
    """Its pull on log f at a point is strength · attention(f) · (t − f)."""

    check: str
    strength: float  # in multiples of the amino acid's own residues
    attention: Callable[[NDArray], NDArray]


def under(level: float) -> Callable[[NDArray], NDArray]:
    """The attention of the integral above. The level τ is a density over the uniform one."""
    return lambda f: level / (f + level)


_BACKBONE_LEVEL = 2**-8
PEPTIDE = Penalty("peptide", 100, under(2**-10))
BACKBONE = Penalty("backbone", 300, under(_BACKBONE_LEVEL))
SIDECHAIN = Penalty("sidechain", 7, under(2**-3))
# No backbone should make a side chain favored that is an outlier on the whole: there, log(1 + f²)/2 is charged.
RARE_SIDECHAIN = Penalty("sidechain", 8, lambda f: f / (1 + f * f))

_TAIL_COMPONENTS = 8
# The penalties draw components away from the peaks. This share is split to make up for it, for each chi after chi1.
_SPARE_PER_CHI = 0.15
_STEPS = 2000
_BATCH = 1024
_PROBES = 300_000
# Shares of the probes. Left to chance, too few would precede a proline, or have a rare peptide or backbone.
_PREPRO_SHARE, _ODD_PEPTIDE_SHARE, _ODD_BACKBONE_SHARE = 0.2, 0.05, 0.15
_ODD_PEPTIDE_SPREAD = 15.0  # degrees
_CHI1 = 3 + 3 * BACKBONE_TERMS  # the first feature of the side chain


class Probes(NamedTuple):
    """Points at which a penalty is evaluated: their mean estimates its integral. A point's count is its volume."""

    penalty: Penalty
    points: Observations
    mass: NDArray  # t · volume

    def take(self, rows: NDArray) -> "Probes":
        return Probes(self.penalty, self.points.take(rows), self.mass[rows])

    def thinned(self, chance: NDArray, random: np.random.Generator) -> "Probes":
        """Keep each point by its chance, to stand for those that go."""
        rows = np.flatnonzero(random.random(len(chance)) < chance)
        kept = self.take(rows)
        for column in (kept.points.counts, kept.mass):
            column *= chance.mean() / chance[rows]
        return kept


def refit_tails(mixture: Mixture, prior: Mixture, observations: Observations, random: np.random.Generator) -> Mixture:
    """Add a few components, then minimise the message plus the penalties. `prior` is the backbone's."""
    peptide = _probes(PEPTIDE, prior, np.arange(0.0, 360.0, 2.0)[None], np.nan, observations.periods)
    backbone = _backbone_probes(prior, observations, random)
    chi_count = len(observations.periods) - BACKBONE_TERMS
    sampled = [backbone, *([_rare_side_chains(mixture, backbone, observations, random)] if chi_count else [])]

    def statistics(mixture: Mixture) -> NDArray:
        batch = observations.take(random.integers(len(observations), size=_BATCH))
        probes = [each.take(random.integers(len(each.mass), size=_BATCH)) for each in sampled if len(each.mass)]
        probes += [peptide, *(real_and_random_side_chains(batch, random) if chi_count else ())]
        pulls = sum(penalty_statistics(mixture, each) for each in probes)
        return len(observations) * (expect(mixture.kernel.coefficients, batch)[0] / _BATCH + pulls)

    if spare := int(len(mixture) * _SPARE_PER_CHI * max(chi_count - 1, 0)):
        mixture = _split(mixture, spare, observations, random)
    start = join([mixture, _tail_components(prior, backbone, observations)]).weighing(1)
    return descend(start, statistics, observations.periods, _STEPS)


def penalty_statistics(mixture: Mixture, probes: Probes) -> NDArray:
    """An E-step whose counts are the penalty's pull on the numerator of f, and the opposite on its denominator."""
    check, strength, attention = probes.penalty
    above, below = probes.points.features * _masks(check, probes.points)[:, None]
    upper, lower = (component_densities(mixture.kernel.coefficients, points) for points in (above, below))
    numerator, denominator = upper.sum(axis=0), lower.sum(axis=0)
    f = numerator / denominator
    counts = (probes.mass - probes.points.counts * f) * attention(f) * (strength / len(f))
    return upper @ (above * (counts / numerator)[:, None]) - lower @ (below * (counts / denominator)[:, None])


def _masks(check: str, points: Observations) -> NDArray:
    """The features that count in the numerator of a check's conditional density, and in its denominator."""
    query = parse_query(check)
    masks = np.ones((2, points.features.shape[1]), np.float32)
    masks[:, 1:3] = PREPRO in query.given
    masks[:, 3:] = query.roles[:, : len(points.periods), 0].repeat(3, axis=1)
    return masks


def _probes(penalty: Penalty, prior: Mixture, leading: NDArray, prepro: NDArray | float, periods: NDArray) -> Probes:
    """Probes at angles of shape (leading terms, points)."""
    angles = np.full((len(periods), leading.shape[1]), np.nan)
    angles[: len(leading)] = leading
    points = observe(angles, np.broadcast_to(prepro, leading.shape[1]), periods)
    numerator, denominator = (density(prior, points.features * mask) for mask in _masks(penalty.check, points))
    return Probes(penalty, points, numerator / denominator)


def _backbone_probes(prior: Mixture, observations: Observations, random: np.random.Generator) -> Probes:
    """Uniform in phi and psi, at the omegas of real residues and at some rare ones."""
    cosine, sine, known = observations.features[random.integers(len(observations), size=_PROBES), 3:6].T
    odd = random.choice([0.0, 180.0], _PROBES) + random.normal(0, _ODD_PEPTIDE_SPREAD, _PROBES)
    real = np.where(known, np.degrees(np.arctan2(sine, cosine)), np.nan)
    omega = np.where(random.random(_PROBES) < _ODD_PEPTIDE_SHARE, odd, real)
    angles = np.vstack([omega, random.uniform(-180, 180, (2, _PROBES))])
    probes = _probes(BACKBONE, prior, angles, random.random(_PROBES) < _PREPRO_SHARE, observations.periods)
    # Most of the plot is empty, and teaches little.
    return probes.thinned(np.clip(np.sqrt(probes.mass / _BACKBONE_LEVEL), 0.15, 1), random)


def real_and_random_side_chains(batch: Observations, random: np.random.Generator) -> tuple[Probes, Probes]:
    """Real residues, which have mass and no volume, and random side chains on their backbones: the reverse."""
    noise = batch.features.copy()
    known = noise[:, _CHI1 + 2 :: 3]
    turns = random.random(known.shape, np.float32) * np.float32(2 * np.pi)
    noise[:, _CHI1::3], noise[:, _CHI1 + 1 :: 3] = np.cos(turns) * known, np.sin(turns) * known
    nothing = np.zeros_like(batch.counts)
    return (
        Probes(SIDECHAIN, replace(batch, counts=nothing), batch.counts),
        Probes(SIDECHAIN, replace(batch, features=noise), nothing),
    )


def _rare_side_chains(
    mixture: Mixture, backbone: Probes, observations: Observations, random: np.random.Generator
) -> Probes:
    """Side chains that are outliers by the mixture's marginal, set on real backbones and on some rare ones."""
    angles = random.uniform(-180, 180, (len(observations.periods), _PROBES))
    angles[:BACKBONE_TERMS] = np.nan
    probes = _probes(RARE_SIDECHAIN, mixture, angles, np.nan, observations.periods)
    depth = probes.mass / 2**OUTLIER_BELOW
    probes = probes.thinned(np.clip(np.sqrt(depth), 0.1, 1) * (depth < 1), random)
    count = len(probes.mass)
    real, odd = (
        each.features[random.integers(len(each), size=count), :_CHI1] for each in (observations, backbone.points)
    )
    probes.points.features[:, :_CHI1] = np.where(random.random((count, 1)) < _ODD_BACKBONE_SHARE, odd, real)
    return probes._replace(mass=np.zeros_like(probes.mass))


def _split(mixture: Mixture, count: int, observations: Observations, random: np.random.Generator) -> Mixture:
    """Make the best splits, whether or not they shorten the message."""
    best: dict[tuple[int, ...], Move] = {}
    for move in try_moves(evaluate(mixture, observations), observations, random):
        if move.growth > 0:
            best.setdefault(move.removed, move)
    return apply_moves(mixture, list(best.values())[:count])


def _tail_components(prior: Mixture, probes: Probes, observations: Observations) -> Mixture:
    """The components of the prior that own most of the area near the level, with the side chains of their members."""
    near = probes.points.take(np.flatnonzero(np.abs(np.log2(probes.mass / probes.points.counts / _BACKBONE_LEVEL)) < 3))
    area = expect(prior.kernel.coefficients, near)[0][:, 0]
    chosen = np.argsort(-area, kind="stable")[:_TAIL_COMPONENTS]
    backbones = prior.take(chosen)
    # A few average residues keep the side chains broad where a component has hardly any members.
    members = expect(prior.kernel.coefficients, observations)[0][chosen] + 3 * observations.totals / len(observations)
    tails = estimate(members, observations.periods)
    tails.means[:, :BACKBONE_TERMS], tails.kappas[:, :BACKBONE_TERMS] = backbones.means, backbones.kappas
    return replace(tails, weights=np.minimum(backbones.weights / 2, 1e-3), prepro=backbones.prepro)
