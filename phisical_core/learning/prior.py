"""Learn the prior: which signs tell a chain with many mistakes from one with few. See `mistakes/prior.py`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..mistakes import Layers, Weights, chain_means, forward, log_rate
from .training import initial_layers, minibatches, train, with_standardising

_HIDDEN, _STEPS, _BATCH = 16, 2500, 512
_BEYOND = 0.005  # the share of rows whose chain lies outside the limits of a sign, on either side


class Witnesses(NamedTuple):
    """The judged rows of one structure."""

    chain: NDArray
    signs: NDArray  # (rows, signs)
    log_odds: NDArray  # of a mistake, with no prior
    wrong: NDArray
    weight: NDArray  # 0 for a row with no label

    def log_rate(self, weights: Weights) -> NDArray:
        return log_rate(weights, self.signs, self.chain)


def learn_prior(
    labelled: Sequence[Witnesses], sound: Sequence[Witnesses], sound_share: float, rng: np.random.Generator
) -> tuple[dict[str, Layers], dict[str, NDArray]]:
    """The network and the arrays that `log_rate` needs.

    All of `sound` is taken to be right, and counts as `sound_share` of the labelled. The higher that is, the fewer
    residues are named in sound structures, and the fewer real mistakes in those that look sound.
    """
    real, every = _joined(labelled), _joined([*labelled, *sound])
    of_sound, usual = np.arange(len(every.chain)) >= len(real.chain), real.signs.mean(axis=0)
    weight = every.weight.astype(np.float32)
    weight[of_sound] *= sound_share * real.weight.sum() / max(weight[of_sound].sum(), 1)

    # Half of the rows see their chain without its suspects, as mending would leave it.
    mended = np.where(((every.log_odds > 0) & ~of_sound)[:, None], np.nan, every.signs)
    as_built, once_mended = (chain_means(each - usual, every.chain)[every.chain] for each in (every.signs, mended))
    means = np.where(rng.random((len(weight), 1)) < 0.5, as_built, once_mended)
    limits = np.quantile(np.vstack([means, 0 * usual]), [_BEYOND, 1 - _BEYOND], axis=0).astype(np.float32)
    spread = means[~of_sound].std(axis=0) + 0.01 * real.signs.std(axis=0) + 1e-4

    columns = means.clip(*limits) / spread, every.log_odds, every.wrong, weight
    batch = minibatches([column[weight > 0] for column in columns], _BATCH, rng)
    layers = train(initial_layers([len(usual), _HIDDEN, 1], rng), offset_loss, batch, _STEPS, rate=1e-2, decay=0.3)
    *hidden, (matrix, bias) = layers = with_standardising(layers, 0 * usual, spread)
    at_usual = forward(layers, 0 * usual[None])[0]
    return {"prior": [*hidden, (matrix, bias - at_usual)]}, {"usual_signs": usual, "sign_limits": limits}


def offset_loss(layers: Layers, table: Any, before: Any, wrong: Any, weight: Any) -> Any:
    """The cross-entropy of log-odds to which a network adds its output. For `train`."""
    import jax

    log_odds = before + forward(layers, table)[:, 0]
    return (weight * (jax.nn.softplus(log_odds) - log_odds * wrong)).mean()


def _joined(structures: Sequence[Witnesses]) -> Witnesses:
    """As one, in which no two share a chain."""
    firsts = np.cumsum([0, *(each.chain.max(initial=0) + 1 for each in structures)])
    apart = [each._replace(chain=each.chain + first) for each, first in zip(structures, firsts, strict=False)]
    return Witnesses(*map(np.concatenate, zip(*apart, strict=True)))
