"""Learn the weights that judge side chains.

The network is trained on simulated mistakes, then tuned on the real ones once for each fold of families. What each
tuned network says of the families that it did not see calibrates the chances. Their mean is the one that is kept.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from ....chemistry import AMINO_ACIDS
from ....errors import PhisicalError
from ....learning import Corpus, Example, family_folds, initial_layers, minibatches, train
from ....mistakes import Layers, Weights, forward
from .. import chance as sidechain
from ..cells import CELLS, RIGHT, UNCLEAR, WRONG
from ..network import SIDE_CHAIN_SIZES, cell_scores
from .decoys import SideChains, pool_of, whole_residues
from .examples import Cases, joined, real_cases, simulated_cases

_POOL_STRUCTURES, _SOUND_STRUCTURES = 500, 200
_FOLDS, _FALSE_ALARMS = 4, 0.01
_BLOCK = 256
_CALIBRATION_STEPS = 2500
# In the calibration, a side chain of a sound structure counts as this share of one that is labelled right.
_SOUND_WEIGHT = 0.1

Networks = dict[str, Layers]

_PRETRAINING_STEPS, _TUNING_STEPS = 14_000, 700
# These pieces give scores, and start near 0. The others feed further layers.
_SCORING = ("fit", "fit_in_context", "truth")


class Judged(NamedTuple):
    """What the calibration is given. Arrays run over side chains."""

    raw: NDArray
    evidence: NDArray
    log_rate: NDArray
    verdict: NDArray
    weight: NDArray


def learn(corpus: Corpus, seed: int, effort: float) -> Weights:
    """The side chains' weights. `effort` scales the number of training steps."""
    labelled = [(family, joined(cases)) for family, cases in corpus.labelled(real_cases) if cases]
    if not {RIGHT, WRONG} <= {verdict for _, cases in labelled for verdict in cases.verdict.tolist()}:
        raise PhisicalError(f"{corpus.table}: it needs side chains that are right, and wrong ones with true_chi1")
    sound = [joined(cases) for _, cases in corpus.sound(real_cases, _SOUND_STRUCTURES) if cases]
    if not sound:
        raise PhisicalError(f"{corpus.sound_folder}: no side chain to learn from")
    decoys = simulated(corpus, seed)
    corpus.report(f"side chains: learning from {len(decoys.restype):,} simulated ones")
    start = pretrained(decoys, np.random.default_rng([seed, 1]), effort)

    corpus.report("side chains: learning from the labels")
    rng, folds = np.random.default_rng([seed, 2]), family_folds([family for family, _ in labelled], _FOLDS)
    structures, by_fold = [cases for _, cases in labelled], {}
    for fold in np.unique(folds).tolist():
        others = [cases.labelled() for cases, own in zip(structures, folds, strict=True) if own != fold]
        enough = any(len(cases.restype) for cases in others)
        by_fold[fold] = tuned(start, joined(others), decoys, rng, effort) if enough else start
    weights = calibrated(by_fold, structures, folds, sound, np.random.default_rng([seed, 3]))
    corpus.report(f"side chains: {weights.provenance['found']:.1%} found at {_FALSE_ALARMS:.0%} false alarms")
    return weights


def simulated(corpus: Corpus, seed: int) -> Cases:
    """Side chains from degraded copies of all the sound structures."""
    seen = SideChains(*map(np.concatenate, zip(*corpus.sound(_side_chains, _POOL_STRUCTURES), strict=True)))
    work = partial(simulated_cases, pool_of(seen, np.random.default_rng([seed, 0])), seed)
    return joined([cases for structure in corpus.sound(work) for cases in structure])


def calibrated(
    by_fold: dict[int, Networks],
    labelled: Sequence[Cases],
    folds: NDArray,
    sound: Sequence[Cases],
    rng: np.random.Generator,
) -> Weights:
    """Add the correction for strained bonds, and the prior from a model's own rate of mistakes."""
    networks, arrays = averaged(list(by_fold.values())), _bond_statistics(labelled)
    parts = [_judged(by_fold[fold], cases, arrays, 1.0) for cases, fold in zip(labelled, folds.tolist(), strict=True)]
    real = sum(len(part.raw) for part in parts)
    parts += [_judged(networks, cases, arrays, _SOUND_WEIGHT) for cases in sound]
    judged = Judged(*map(np.concatenate, zip(*parts, strict=True)))
    heads = {
        "correction": initial_layers([judged.evidence.shape[1], 16, 1], rng),
        "prior": initial_layers([1, 1], rng),
    }
    heads = train(heads, _loss, minibatches(judged, 512, rng), _CALIBRATION_STEPS, rate=1e-2, decay=0.3)

    log_odds, wrong = _log_odds(heads, judged)[:real], judged.verdict[:real] == WRONG
    found = log_odds[wrong] > np.quantile(log_odds[~wrong], 1 - _FALSE_ALARMS)
    # Of the wrong ones, by networks that never saw their family.
    provenance = {"labelled": real, "wrong": int(wrong.sum()), "found": round(float(found.mean()), 4)}
    return Weights(sidechain.NAME, sidechain.VERSION, networks | heads, arrays, provenance)


def _side_chains(example: Example) -> SideChains:
    return whole_residues(example.conformation)[1]


def _bond_statistics(structures: Sequence[Cases]) -> dict[str, NDArray]:
    restype, bonds = (
        np.concatenate([each.restype for each in structures]),
        np.vstack([each.bonds for each in structures]),
    )
    means = np.array(
        [np.median(bonds[(restype == own) | (own not in restype)], axis=0) for own in range(len(AMINO_ACIDS))]
    )
    return {"bond_means": means, "bond_spreads": (bonds - means[restype]).std(axis=0) + np.float32(1e-3)}


def _judged(networks: Networks, cases: Cases, arrays: dict[str, NDArray], weight: float) -> Judged:
    """The labelled side chains of one structure."""
    blocks = (cases.take(slice(start, start + _BLOCK)).features() for start in range(0, len(cases.restype), _BLOCK))
    fit, truth = map(np.concatenate, zip(*(cell_scores(networks, block) for block in blocks), strict=True))
    raw = sidechain.log_odds_of_mistake(truth)
    evidence = sidechain.evidence(cases.features(), fit, raw, **arrays)
    rate = sidechain.log_rate(raw, np.zeros(len(raw), np.intp))
    columns = raw, evidence, rate, cases.verdict, np.full(len(raw), weight, np.float32)
    return Judged(*(column[cases.verdict != UNCLEAR] for column in columns))


def _log_odds(heads: dict[str, Layers], judged: Judged) -> NDArray:
    shifts = forward(heads["correction"], judged.evidence) + forward(heads["prior"], judged.log_rate[:, None])
    return judged.raw + shifts[:, 0]


def _loss(heads: dict[str, Layers], *columns: Any) -> Any:
    judged = Judged(*columns)
    log_odds = _log_odds(heads, judged)
    return (judged.weight * (jax.nn.softplus(log_odds) - log_odds * (judged.verdict == WRONG))).mean()


def pretrained(simulated: Cases, rng: np.random.Generator, effort: float) -> Networks:
    networks: Networks = {}
    for name, sizes in SIDE_CHAIN_SIZES.items():
        gain = 1 if name in _SCORING else 3
        networks[name] = [(gain * weights, bias) for weights, bias in initial_layers(sizes, rng)]
    steps = max(1, round(effort * _PRETRAINING_STEPS))
    return train(networks, _network_loss, minibatches(simulated, 256, rng), steps, rate=3e-3, decay=0.04)


def tuned(networks: Networks, real: Cases, simulated: Cases, rng: np.random.Generator, effort: float) -> Networks:
    """Simulated cases stay in the mix. Only they have exposed side chains, and mistakes that nothing has refined."""
    draws = minibatches(real, 128, rng), minibatches(simulated, 64, rng)
    steps = max(1, round(effort * _TUNING_STEPS))
    return train(
        networks, _network_loss, lambda: joined([Cases(*draw()) for draw in draws]), steps, rate=1e-3, decay=0.02
    )


def averaged(many: list[Networks]) -> Networks:
    """Networks that were tuned from one start lie close together, and their mean is better than any of them."""
    return jax.tree.map(lambda *arrays: np.mean(arrays, axis=0), *many)


def _network_loss(networks: Networks, *columns: Any) -> Any:
    cases = Cases(*columns)
    fit, truth = cell_scores(networks, cases.features())
    true_cell = jax.nn.one_hot(cases.truth, CELLS)
    told = jnp.where(cases.verdict == WRONG, (truth[:, 1:] * true_cell).sum(axis=1), truth[:, 0])
    return -jnp.mean(0.5 * (fit * true_cell).sum(axis=1) + told * (cases.verdict != UNCLEAR))
