"""Learn the weights that judge side chains.

Three networks are trained on simulated mistakes, and each is tuned on the real ones once for each fold of families.
What they say of the families that they did not see calibrates the chances. Together they find more than any one does,
so the network that is kept is taught to say what all of them say.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....chemistry import AMINO_ACIDS
from ....errors import PhisicalError
from ....learning import (
    Corpus,
    Example,
    Witnesses,
    family_folds,
    initial_layers,
    learn_prior,
    minibatches,
    offset_loss,
    train,
)
from ....mistakes import Layers, Weights, forward
from .. import chance as sidechain
from ..cells import RIGHT, UNCLEAR, WRONG
from .decoys import SideChains, pools_of, whole_residues
from .examples import Cases, Structure, joined, real_cases, simulated_cases
from .networks import Networks, consensus, distilled, pretrained, tuned

_POOL_STRUCTURES = 500
_FOLDS, _FALSE_ALARMS = 4, 0.01
_DECOY_SPACING = 16  # one in so many joins the real side chains, for the network that is kept
_CALIBRATION_STEPS = 2500
# In the correction, a side chain of a sound structure counts as this share of one that is labelled right.
_SOUND_WEIGHT = 0.35
# In the prior they get the first of these shares with which few enough of their side chains are named.
_SOUND_SHARES, _NAMED_IN_SOUND = (0.25, 0.35, 0.5, 0.7, 1.0, 1.5), 0.0045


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
    sound = [each for each in corpus.sound_for_calibration(real_cases) if each]
    if not sound:
        raise PhisicalError(f"{corpus.sound_folder}: no side chain to learn from")
    rough, refined = simulated(corpus, seed)
    rng, folds = np.random.default_rng([seed, 1]), family_folds([each.family for each in labelled], _FOLDS)
    teachers: dict[int, list[Networks]] = {fold: [] for fold in np.unique(folds).tolist()}
    for decoys in ([rough], [refined], [rough, refined]):
        corpus.report(f"side chains: learning from {sum(len(each.cell) for each in decoys):,} simulated ones")
        start = pretrained(decoys, rng, effort)
        for fold, own in teachers.items():
            kept = [each for each, other in zip(labelled, folds, strict=True) if other != fold]
            real = [each.cases.labelled() for each in kept for _ in range(round(each.weight))]
            enough = any(len(cases.cell) for cases in real)
            own.append(tuned(start, joined(real), decoys[-1], rng, effort) if enough else start)

    corpus.report("side chains: teaching one network what they all say")
    seen = [cases for each in labelled for cases in (each.cases, each.cases.labelled()) * round(each.weight)]
    seen += [each.take(slice(None, None, _DECOY_SPACING)) for each in (rough, refined)]
    networks = distilled([each for own in teachers.values() for each in own], joined(seen), rng, effort)
    weights = calibrated(networks, [teachers[fold] for fold in folds.tolist()], labelled, sound, rng)
    for name, found in weights.provenance["found"].items():
        corpus.report(f"side chains: {found:.1%} of those of {name} found at {_FALSE_ALARMS:.0%} false alarms")
    corpus.report(f"side chains: {weights.provenance['named_in_sound']:.2%} of those of sound structures named")
    return weights


def simulated(corpus: Corpus, seed: int) -> list[Cases]:
    """Side chains from degraded copies of the sound structures: rough ones, and regularised ones."""
    seen = SideChains(*map(np.concatenate, zip(*corpus.sound(_side_chains, _POOL_STRUCTURES), strict=True)))
    work = partial(simulated_cases, pools_of(seen, np.random.default_rng([seed, 0])), seed)
    found = (corpus.sound_for_training(partial(work, rough)) for rough in (True, False))
    return [joined([cases for structure in each for cases in structure]) for each in found]


def calibrated(
    networks: Networks,
    strangers: Sequence[Sequence[Networks]],
    labelled: Sequence[Structure],
    sound: Sequence[Structure],
    rng: np.random.Generator,
) -> Weights:
    """Add the correction for strained bonds, and the prior. Each labelled structure has `strangers` to its family."""
    bonds = _bond_statistics([each.cases for each in labelled])
    parts = [_judged(own, each, bonds) for own, each in zip(strangers, labelled, strict=True)]
    real = sum(len(part.raw) for part in parts)
    parts += [_judged([networks], each._replace(weight=_SOUND_WEIGHT), bonds) for each in sound]
    raw, evidence, _, _, wrong, weight = map(np.concatenate, zip(*parts, strict=True))
    known = weight > 0

    def correction_given(rate: NDArray) -> tuple[Layers, list[Witnesses]]:
        batch = minibatches([column[known] for column in (evidence, raw + rate, wrong, weight)], 512, rng)
        layers = initial_layers([evidence.shape[1], 16, 1], rng)
        layers = train(layers, offset_loss, batch, _CALIBRATION_STEPS, rate=1e-2, decay=0.3)
        return layers, [_witnesses(part, layers) for part in parts]

    _, told = correction_given(np.zeros_like(raw))
    for share in _SOUND_SHARES:
        prior, limits = learn_prior(told[: len(labelled)], told[len(labelled) :], share, rng)
        weights = Weights(sidechain.NAME, sidechain.VERSION, networks | prior, bonds | limits)
        correction, told = correction_given(np.concatenate([each.log_rate(weights) for each in told]))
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


def _judged(networks: Sequence[Networks], structure: Structure, bonds: dict[str, NDArray]) -> Judged:
    cases = structure.cases
    fit, truth = consensus(networks, cases)
    raw, features = sidechain.log_odds_of_mistake(truth), cases.features()
    evidence = sidechain.evidence(features, fit, raw, **bonds)
    weight = np.float32(structure.weight) * (cases.verdict != UNCLEAR)
    return Judged(raw, evidence, sidechain.signs(features, evidence), structure.chain, cases.verdict == WRONG, weight)


def _witnesses(judged: Judged, correction: Layers) -> Witnesses:
    log_odds = judged.raw + forward(correction, judged.evidence)[:, 0]
    return Witnesses(judged.chain, judged.signs, log_odds, judged.wrong, judged.weight)
