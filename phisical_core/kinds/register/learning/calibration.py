"""Learn the register: its network from the sound structures, then a few numbers from real stretches."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from ....errors import PhisicalError
from ....learning import Corpus, Example
from ....mistakes import Weights
from ... import peptide
from ..chance import NAME, TYPES, VERSION, evidence_of, examine
from ..shifts import SHIFTS, Settings, end_weights, offers, shift_chances
from ..trace import BLOCK, line_of
from .types import chains_of, joined, learn_types

LABEL = "shift"
_MISLABELLED = 1e-4  # the least chance that a label is given, so that no one residue rules the fit
# How far a setting may stray from its default at a cost of 1. The residues of a stretch, about nine, count as one.
_LEEWAY, _STRETCH = Settings(0.5, 0.5, 0.3, 2.0, 0.5, 1.0, 1.0, 1.0), 9
_ROUNDS = 20


class Labelled(NamedTuple):
    """Runs of residues with labels, over their places."""

    suits: NDArray
    wrong: NDArray
    restype: NDArray
    filled: NDArray
    shift: NDArray  # NaN where there is no label
    row: NDArray


def learn(corpus: Corpus, seed: int, effort: float) -> Weights:
    examples = [each for each in corpus.labelled(_if_labelled) if each]
    shifts = np.concatenate([[], *map(_shifts, examples)])
    if not ((shifts == 0).any() and np.isin(shifts, SHIFTS).any()):
        raise PhisicalError(f"{corpus.table}: needs a column {LABEL}, with residues both in and out of register")
    chains = joined(corpus.sound(chains_of))
    if not len(chains.places):
        raise PhisicalError(f"{corpus.sound_folder}: no chain is long enough to learn the register from")
    rng = np.random.default_rng(seed)
    corpus.report(f"register: learning what suits a place from {len(chains.places):,} sound ones")
    # As they will be read from disk.
    networks = {
        name: [(matrix.astype(np.float16).astype(np.float32), bias) for matrix, bias in layers]
        for name, layers in learn_types(chains, rng, effort).items()
    }
    counts = np.bincount(chains.restype[chains.places], minlength=TYPES) + 1
    arrays = {"background": (counts / counts.sum()).astype(np.float32)}
    labelled = [labelled_of(each, Weights(NAME, VERSION, networks, arrays)) for each in examples]
    settings = fitted(labelled, rng)
    corpus.report("register: " + ", ".join(f"{name} {value:.2f}" for name, value in settings._asdict().items()))
    provenance = {"places": len(chains.places), "in_register": int((shifts == 0).sum())}
    provenance["shifted"] = int(np.isin(shifts, SHIFTS).sum())
    return Weights(NAME, VERSION, networks, {**arrays, "settings": np.array(settings, np.float32)}, provenance)


def labelled_of(example: Example, weights: Weights) -> Labelled:
    conformation = example.conformation
    line, rows = line_of(conformation.topology), np.arange(len(conformation.topology))
    own, peptides = examine(conformation, weights, rows), peptide.KIND.examine(conformation, peptide.KIND.weights, rows)
    filled, shift = line.row >= 0, np.append(_shifts(example), np.nan)[line.row]
    run = np.cumsum(filled & ~np.roll(filled, 1))
    places = np.flatnonzero(np.isin(run, run[np.isfinite(shift)])[::BLOCK].repeat(BLOCK))
    suits, wrong = evidence_of(line, np.hstack([own, peptides]), places)
    return Labelled(suits, wrong[places], line.restype[places], filled[places], shift[places], line.row[places])


def end_to_end(parts: Sequence[Labelled]) -> Labelled:
    """Between two empty blocks."""
    empty = np.zeros((BLOCK, TYPES + 1), np.float32), *(np.full(BLOCK, each) for each in (0.0, -1, False, np.nan, -1))
    return Labelled(*map(np.concatenate, zip(empty, *parts, empty, strict=True)))


def fitted(parts: Sequence[Labelled], rng: np.random.Generator) -> Settings:
    """The settings that make the labels likeliest.

    Residues that are known to be in register are the well-built ones, so alone they would teach that any disorder is a
    shift. Those with no label therefore count too, with a shuffled sequence, of which no shift is right.
    """
    suits, wrong, restype, filled, shift, _ = end_to_end(parts)
    places, decoy = np.arange(len(shift)), restype.copy()
    decoy[filled] = rng.permutation(restype[filled])
    (real, false), built = (offers(suits, restype, each, places) for each in (restype, decoy)), suits[places, restype]
    shifted, unlabelled = np.flatnonzero(np.isin(shift, SHIFTS)), filled & np.isnan(shift)

    def cost(steps: NDArray) -> float:
        settings = _settings(steps)
        ends = end_weights(filled, wrong, settings)
        chances = partial(shift_chances, built=built, filled=filled, ends=ends, settings=settings)
        found = chances(real)
        right = found[shifted, SHIFTS.searchsorted(shift[shifted])]
        cleared = 1 - np.append(found.sum(axis=1)[shift == 0], chances(false).sum(axis=1)[unlabelled])
        return float(steps @ steps - np.log(np.append(right, cleared) + _MISLABELLED).sum() / _STRETCH)

    options = {"maxiter": _ROUNDS, "eps": 1e-3, "ftol": 1e-4}
    return _settings(minimize(cost, np.zeros(len(_LEEWAY)), method="L-BFGS-B", options=options).x)


def _settings(steps: NDArray) -> Settings:
    return Settings(*(np.array(Settings()) + steps * _LEEWAY).tolist())


def _if_labelled(example: Example) -> Example | None:
    return example if np.isfinite(_shifts(example)).any() else None


def _shifts(example: Example) -> NDArray:
    assert example.labels is not None
    return example.labels[LABEL]
