"""Learn the weights that judge side chains.

The network is trained on simulated mistakes, then tuned on the real ones once for each fold of families. What each
tuned network says of the families that it did not see calibrates the chances. Their mean is the one that is kept.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from ....chemistry import AMINO_ACIDS
from ....errors import PhisicalError
from ....learning import Corpus, Example, Witnesses, family_folds, initial_layers, learn_prior, minibatches, train
from ....mistakes import Layers, Weights, forward
from .. import chance as sidechain
from ..cells import CELLS, RIGHT, UNCLEAR, WRONG
from ..network import SIDE_CHAIN_SIZES, cell_scores
from .decoys import SideChains, pools_of, whole_residues
from .examples import Cases, Structure, blurring, joined, real_cases, simulated_cases

_POOL_STRUCTURES, _SOUND_STRUCTURES = 500, 300
_FOLDS, _FALSE_ALARMS = 4, 0.01
_BLOCK = 256
_CALIBRATION_STEPS = 2500
# In the correction, a side chain of a sound structure counts as this share of one that is labelled right.
_SOUND_WEIGHT = 0.35
# In the prior they get the first of these shares with which few enough of their side chains are named.
_SOUND_SHARES, _NAMED_IN_SOUND = (0.5, 0.9, 1.5, 2.2), 0.006

Networks = dict[str, Layers]

_PRETRAINING_STEPS, _TUNING_STEPS = 12_000, 600
# These pieces give scores, and start near 0. The others feed further layers.
_SCORING = ("fit", "fit_in_context", "truth")


class Judged(NamedTuple):
    """What the calibration is given. Arrays run over side chains."""

    raw: NDArray
    evidence: NDArray
    signs: NDArray
    chain: NDArray
    wrong: NDArray
    weight: NDArray  # 0 with no label


def learn(corpus: Corpus, seed: int, effort: float) -> Weights:
    """The side chains' weights. `effort` scales the number of training steps."""
    labelled = [each for each in corpus.labelled(real_cases) if each]
    if not {RIGHT, WRONG} <= {verdict for each in labelled for verdict in each.cases.verdict.tolist()}:
        raise PhisicalError(f"{corpus.table}: it needs side chains that are right, and wrong ones with true_chi1")
    sound = [each for each in corpus.sound(real_cases, _SOUND_STRUCTURES) if each]
    if not sound:
        raise PhisicalError(f"{corpus.sound_folder}: no side chain to learn from")
    # Where there are plenty, the network never sees those that calibrate it: it would be too sure of them.
    decoys = simulated(corpus, seed, {each.name for each in sound if corpus.sound_count > 4 * len(sound)})
    corpus.report(f"side chains: learning from {len(decoys.restype):,} simulated ones")
    start = pretrained(decoys, np.random.default_rng([seed, 1]), effort)

    corpus.report("side chains: learning from the labels")
    rng, folds = np.random.default_rng([seed, 2]), family_folds([each.family for each in labelled], _FOLDS)
    by_fold = {}
    for fold in np.unique(folds).tolist():
        kept = [each for each, own in zip(labelled, folds, strict=True) if own != fold]
        others = [each.cases.labelled() for each in kept for _ in range(round(each.weight))]
        enough = any(len(cases.restype) for cases in others)
        by_fold[fold] = tuned(start, joined(others), decoys, rng, effort) if enough else start
    weights = calibrated(by_fold, labelled, folds, sound, np.random.default_rng([seed, 3]))
    for name, found in weights.provenance["found"].items():
        corpus.report(f"side chains: {found:.1%} of those of {name} found at {_FALSE_ALARMS:.0%} false alarms")
    corpus.report(f"side chains: {weights.provenance['named_in_sound']:.2%} of those of sound structures named")
    return weights


def simulated(corpus: Corpus, seed: int, left_out: set[str]) -> Cases:
    """Side chains from degraded copies of the sound structures, but for those with these names."""
    seen = SideChains(*map(np.concatenate, zip(*corpus.sound(_side_chains, _POOL_STRUCTURES), strict=True)))
    work = partial(simulated_cases, pools_of(seen, np.random.default_rng([seed, 0])), seed, left_out)
    return joined([cases for structure in corpus.sound(work) for cases in structure])


def calibrated(
    by_fold: dict[int, Networks],
    labelled: Sequence[Structure],
    folds: NDArray,
    sound: Sequence[Structure],
    rng: np.random.Generator,
) -> Weights:
    """Add the correction for strained bonds, and the prior. The first is fitted again, given the second."""
    networks, bonds = averaged(list(by_fold.values())), _bond_statistics([each.cases for each in labelled])
    parts = [_judged(by_fold[fold], each, bonds) for each, fold in zip(labelled, folds.tolist(), strict=True)]
    real = sum(len(part.raw) for part in parts)
    parts += [_judged(networks, each._replace(weight=_SOUND_WEIGHT), bonds) for each in sound]
    raw, evidence, _, _, wrong, weight = map(np.concatenate, zip(*parts, strict=True))
    known = weight > 0

    def correction_given(rate: NDArray) -> tuple[Layers, list[Witnesses]]:
        batch = minibatches([column[known] for column in (evidence, raw + rate, wrong, weight)], 512, rng)
        layers = initial_layers([evidence.shape[1], 16, 1], rng)
        layers = train(layers, _loss, batch, _CALIBRATION_STEPS, rate=1e-2, decay=0.3)
        return layers, [_witnesses(part, layers) for part in parts]

    _, first = correction_given(np.zeros_like(raw))
    for share in _SOUND_SHARES:
        prior, saturation = learn_prior(first[: len(labelled)], first[len(labelled) :], share)
        weights = Weights(sidechain.NAME, sidechain.VERSION, networks | prior, bonds | saturation)
        correction, told = correction_given(np.concatenate([each.log_rate(weights) for each in first]))
        log_odds = np.concatenate([each.log_odds + each.log_rate(weights) for each in told])
        if (named := float(np.mean((known & (log_odds > 0))[real:]))) <= _NAMED_IN_SOUND:
            break

    source = np.repeat([each.source for each in (*labelled, *sound)], [len(part.raw) for part in parts])
    found = {}  # in each set, by networks that never saw the family
    for name in dict.fromkeys(each.source for each in labelled):
        of_wrong, of_right = (log_odds[known & (source == name) & chosen] for chosen in (wrong, ~wrong))
        if len(of_wrong) and len(of_right):
            found[name] = round(float(np.mean(of_wrong > np.quantile(of_right, 1 - _FALSE_ALARMS))), 4)
    provenance = {"labelled": int(known[:real].sum()), "wrong": int(wrong.sum()), "found": found}
    provenance |= {"named_in_sound": round(named, 4), "sound_share": share}
    return replace(weights, networks={**weights.networks, "correction": correction}, provenance=provenance)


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


def _judged(networks: Networks, structure: Structure, bonds: dict[str, NDArray]) -> Judged:
    cases = structure.cases
    blocks = (cases.take(slice(start, start + _BLOCK)).features() for start in range(0, len(cases.restype), _BLOCK))
    fit, truth = map(np.concatenate, zip(*(cell_scores(networks, block) for block in blocks), strict=True))
    raw, features = sidechain.log_odds_of_mistake(truth), cases.features()
    evidence = sidechain.evidence(features, fit, raw, **bonds)
    weight = np.float32(structure.weight) * (cases.verdict != UNCLEAR)
    return Judged(raw, evidence, sidechain.signs(features, evidence), structure.chain, cases.verdict == WRONG, weight)


def _witnesses(judged: Judged, correction: Layers) -> Witnesses:
    log_odds = judged.raw + forward(correction, judged.evidence)[:, 0]
    return Witnesses(judged.chain, judged.signs, log_odds, judged.wrong, judged.weight)


def _loss(correction: Layers, evidence: Any, before: Any, wrong: Any, weight: Any) -> Any:
    log_odds = before + forward(correction, evidence)[:, 0]
    return (weight * (jax.nn.softplus(log_odds) - log_odds * wrong)).mean()


def pretrained(simulated: Cases, rng: np.random.Generator, effort: float) -> Networks:
    networks: Networks = {}
    for name, sizes in SIDE_CHAIN_SIZES.items():
        gain = 1 if name in _SCORING else 3
        networks[name] = [(gain * weights, bias) for weights, bias in initial_layers(sizes, rng)]
    steps = max(1, round(effort * _PRETRAINING_STEPS))
    draw = minibatches(simulated, 256, rng)
    return train(networks, _network_loss, blurring(lambda: Cases(*draw()), 0.4, rng), steps, rate=3e-3, decay=0.04)


def tuned(networks: Networks, real: Cases, simulated: Cases, rng: np.random.Generator, effort: float) -> Networks:
    """Simulated cases stay in the mix. Only they have exposed side chains, and mistakes that nothing has refined."""
    draws = minibatches(real, 160, rng), minibatches(simulated, 48, rng)
    steps = max(1, round(effort * _TUNING_STEPS))
    batch = blurring(lambda: joined([Cases(*draw()) for draw in draws]), 1.0, rng)
    return train(networks, _network_loss, batch, steps, rate=1.3e-3, decay=0.02)


def averaged(many: list[Networks]) -> Networks:
    """Networks that were tuned from one start lie close together, and their mean is better than any of them."""
    return jax.tree.map(lambda *arrays: np.mean(arrays, axis=0), *many)


def _network_loss(networks: Networks, *columns: Any) -> Any:
    cases = Cases(*columns)
    fit, truth = cell_scores(networks, cases.features())
    true_cell = jax.nn.one_hot(cases.truth, CELLS)
    told = jnp.where(cases.verdict == WRONG, (truth[:, 1:] * true_cell).sum(axis=1), truth[:, 0])
    return -jnp.mean(0.5 * (fit * true_cell).sum(axis=1) + told * (cases.verdict != UNCLEAR))
