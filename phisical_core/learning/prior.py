"""Learn the prior: which signs tell a chain with many mistakes from one with few. See `mistakes/prior.py`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..mistakes import Layers, Weights, log_rate, mean_of_others, saturating, sigmoid, testimony, trust_in
from .training import with_standardising

_RIDGE = 3.0  # on the slope of each sign, per standard deviation among rows


class Witnesses(NamedTuple):
    """The judged rows of one structure."""

    chain: NDArray
    signs: NDArray  # (rows, signs)
    log_odds: NDArray  # of a mistake, with no prior
    wrong: NDArray
    weight: NDArray  # 0 for a row with no label

    def log_rate(self, weights: Weights) -> NDArray:
        return log_rate(weights, testimony(weights, self.signs, self.log_odds), self.chain)


def learn_prior(
    labelled: Sequence[Witnesses], sound: Sequence[Witnesses], sound_share: float
) -> tuple[dict[str, Layers], dict[str, NDArray]]:
    """The network and the array that `log_rate` needs, by Fisher scoring.

    All of `sound` is taken to be right, and counts as `sound_share` of the labelled. The higher that is, the fewer
    residues are named in sound structures, and the fewer real mistakes in those that look sound.
    """
    real, every = _joined(labelled), _joined([*labelled, *sound])
    trust = trust_in(every.log_odds)
    usual, spread = np.average(real.signs, 0, trust[: len(real.chain)] + 1e-6), real.signs.std(axis=0) + 1e-3
    means = np.column_stack([mean_of_others(trust * sign, trust, every.chain) for sign in (every.signs - usual).T])
    weight, of_sound = every.weight.astype(float), slice(len(real.chain), None)
    weight[of_sound] *= sound_share * real.weight.sum() / max(weight[of_sound].sum(), 1)

    design = means / spread
    ridge, values = np.diag([_RIDGE] * len(usual) + [1, 0.01]), np.zeros(len(usual) + 2)
    for _ in range(40):
        score, (saturation, bias) = design @ values[:-2], values[-2:]
        chance = sigmoid(every.log_odds + saturating(score, saturation) + bias)
        room = sigmoid(-score - saturation)
        slopes = np.column_stack([design * room[:, None], room - sigmoid(-saturation), np.ones(len(room))])
        curvature = (slopes.T * (weight * chance * (1 - chance))) @ slopes + ridge
        step = np.linalg.solve(curvature, (weight * (every.wrong - chance)) @ slopes - ridge @ values)
        values += 0.7 * step / max(1, np.abs(step).max() / 2)
    network = with_standardising([(values[:-2, None], np.zeros(1))], usual, spread)
    return {"prior": network}, {"saturation": np.array(values[-2], np.float32)}


def _joined(structures: Sequence[Witnesses]) -> Witnesses:
    """As one, in which no two share a chain."""
    firsts = np.cumsum([0, *(each.chain.max(initial=0) + 1 for each in structures)])
    apart = [each._replace(chain=each.chain + first) for each, first in zip(structures, firsts, strict=False)]
    return Witnesses(*map(np.concatenate, zip(*apart, strict=True)))
