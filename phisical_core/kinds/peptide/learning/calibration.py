"""Learn the peptides: its networks from the sound structures, then their worth from the labelled ones."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....errors import PhisicalError
from ....learning import Corpus, Example, Witnesses, family_folds, learn_prior, with_standardising
from ....mistakes import Layers, Weights, backbone_of, forward, sigmoid
from .. import chance as peptide
from .. import features as peptide_features
from ..surroundings import surroundings
from .networks import chains_of, joined, learn_as_built, learn_direction

_SCREENED_OUT = 0.88  # of the right peptides of the labelled structures
_FALSE_ALARMS = 0.005
_RIDGE = 0.5
_SOUND_SHARE = 0.4  # for the prior


def learn(corpus: Corpus, seed: int, effort: float) -> Weights:
    examples = corpus.labelled(_whole)
    if not {"right", "flipped"} <= {label for each in examples for label in _labels(each).tolist()}:
        raise PhisicalError(f"{corpus.table}: needs both right and flipped peptides to learn from")
    chains = joined(corpus.sound_for_training(chains_of))
    if not chains.usable.any():
        raise PhisicalError(f"{corpus.sound_folder}: no peptide to learn from")
    rng = np.random.default_rng(seed)
    corpus.report(f"peptides: learning directions from {np.count_nonzero(chains.usable):,} sound ones")
    networks = {"direction": learn_direction(chains, rng, effort)}
    corpus.report("peptides: learning from simulated flips")
    networks |= learn_as_built(chains, rng, effort)
    weights = calibrated(networks, examples, corpus.sound_for_calibration(_whole), rng)
    corpus.report(f"peptides: {weights.provenance['found']:.1%} of the flips found at {_FALSE_ALARMS:.1%} false alarms")
    return weights


def calibrated(
    learnt: Mapping[str, Layers], examples: Sequence[Example], sound: Sequence[Example], rng: np.random.Generator
) -> Weights:
    """Add the regressions and the prior that turn the networks' outputs into chances."""
    # As they will be read from disk.
    networks: dict[str, Layers] = {
        name: [(matrix.astype(np.float16).astype(np.float32), bias) for matrix, bias in layers]
        for name, layers in learnt.items()
    }
    arrays: dict[str, NDArray] = {}
    provenance: dict[str, Any] = {}
    weights = Weights(peptide.NAME, peptide.VERSION, networks, arrays, provenance)
    label, family, score, special, flip, isomer = map(
        np.concatenate, zip(*(_evidence(each, weights) for each in examples), strict=True)
    )
    flipped, exchanged = label == "flipped", label == "isomer"
    arrays["threshold"] = np.quantile(score[label == "right"], _SCREENED_OUT).astype(np.float32)
    close = (score > arrays["threshold"]) | special
    networks["screened"] = _regression(score[:, None], flipped)
    networks["flip"] = _regression(flip[close & ~exchanged], flipped[close & ~exchanged])
    networks["isomer"] = _regression(isomer[close & ~flipped], exchanged[close & ~flipped])

    real = [_witnesses(each, weights) for each in examples]
    prior, limits = learn_prior(real, [_witnesses(each, weights) for each in sound], _SOUND_SHARE, rng)
    networks |= prior
    arrays |= limits
    log_odds = np.concatenate([each.log_odds + each.log_rate(weights) for each in real])
    wrong, weight = np.concatenate([(each.wrong, each.weight) for each in real], axis=1)
    known = (weight > 0) & (log_odds > -6)
    networks["calibration"] = _regression(log_odds[known, None], wrong[known])

    held_out, folds = np.full(len(label), -np.inf), family_folds(family)
    for fold in np.unique(folds):
        fitted = close & ~exchanged & ((folds != fold) | (folds == fold).all())
        asked = close & (folds == fold)
        held_out[asked] = forward(_regression(flip[fitted], flipped[fitted]), flip[asked])[:, 0]
    found = held_out[flipped] > np.quantile(held_out[label == "right"], 1 - _FALSE_ALARMS, method="higher")
    provenance |= {"labelled": len(label), "flipped": int(flipped.sum()), "isomers": int(exchanged.sum())}
    provenance["found"] = round(float(found.mean()), 4)  # of the flips, by regressions that never saw their family
    return weights


def _whole(example: Example) -> Example:
    return example


def _labels(example: Example) -> NDArray:
    return example.labels[peptide.NAME] if example.labels else np.full(len(example.conformation.topology), "right")


def _evidence(example: Example, weights: Weights) -> tuple[NDArray, ...]:
    conformation, rows = example.conformation, np.flatnonzero(_labels(example) != "")
    backbone = backbone_of(conformation)
    rows = rows[peptide.can_be_judged(conformation, backbone, rows)]
    windows = peptide_features.windows_of(backbone, rows, surroundings(conformation, backbone, rows))
    return (
        _labels(example)[rows],
        np.full(len(rows), example.family),
        peptide.screen(backbone, weights, rows),
        peptide.may_be_isomer(conformation, rows),
        *peptide.evidence(conformation, windows, weights, rows),
    )


def _witnesses(example: Example, weights: Weights) -> Witnesses:
    conformation, rows = example.conformation, np.arange(len(example.conformation.topology))
    rows = rows[peptide.can_be_judged(conformation, backbone_of(conformation), rows)]
    (found, signs), label = peptide.log_odds_and_signs(conformation, weights, rows), _labels(example)[rows]
    chain, weight = conformation.topology.molecule[rows], example.weight * (label != "")
    return Witnesses(chain, signs, peptide.either(found), label != "right", weight)


def _regression(table: NDArray, outcome: NDArray) -> Layers:
    """Logistic regression with a ridge, by Newton's method, as a network of one layer."""
    if not len(table):
        raise PhisicalError("too few labelled peptides to learn from")
    # A yes or no is left unscaled: the rare ones, such as cis, would be shrunk too little.
    mean, deviation = table.mean(axis=0), table.std(axis=0).clip(min=1)
    design = np.column_stack([(table - mean) / deviation, np.ones(len(table))])
    ridge = np.diag([_RIDGE] * table.shape[1] + [0.01])
    slopes = np.zeros(design.shape[1])
    for _ in range(25):
        chance = sigmoid(design @ slopes)
        curvature = (design.T * (chance * (1 - chance))) @ design + ridge
        step = np.linalg.solve(curvature, (outcome - chance) @ design - ridge @ slopes)
        slopes += step / max(1, np.abs(step).max())
    return with_standardising([(slopes[:-1, None], slopes[-1:])], mean, deviation)
