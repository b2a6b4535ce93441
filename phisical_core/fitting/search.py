"""The search for the mixture with the shortest message, from one component."""

import math
from collections.abc import Iterator

import numpy as np

from .em import Fit, evaluate, run_em
from .message import m_step
from .mixture import Observations
from .moves import Move, apply_moves, try_moves

_MAX_ROUNDS = 40
_ITERATIONS = 20
_ATTEMPTS = 3
# The search ends when three rounds in a row each save less than this many nats, or this many per observation.
_NEGLIGIBLE, _NEGLIGIBLE_EACH = 1.0, 5e-4
_PATIENCE = 3


def search(observations: Observations, random: np.random.Generator, limit: float = math.inf) -> Iterator[Fit]:
    """Yield the best fit of at most `limit` components after each round. No message is longer than the one before."""
    fit = evaluate(m_step(observations.totals[None], observations.periods).with_total_weight(1), observations)
    yield fit
    negligible = max(_NEGLIGIBLE, _NEGLIGIBLE_EACH * observations.size)
    idle = 0
    for _ in range(_MAX_ROUNDS):
        before = fit.message_length.total
        fit = _improve(fit, observations, _choose(try_moves(fit, observations, random), limit - len(fit.mixture)))
        yield fit
        idle = idle + 1 if before - fit.message_length.total < negligible else 0
        if idle == _PATIENCE:
            return


def _choose(ranked: list[Move], room: float) -> list[list[Move]]:
    """Steps that promise a saving and touch no component twice, the best first. Any leading run of them fits the room.

    A step is one move, or, where there is no room to grow, a split with the merge or deletion that pays for it.
    """
    steps: list[list[Move]] = []
    taken: set[int] = set()
    for move in ranked:
        # A local refit underrates a move, since the other components cannot give way: the best is tried regardless.
        if move.saving <= 0 and steps:
            break
        if not taken.isdisjoint(move.removed):
            continue
        step = [move]
        if move.growth > room:
            busy = taken.union(move.removed)
            partner = next((other for other in ranked if other.growth < 0 and busy.isdisjoint(other.removed)), None)
            if partner is None or (steps and move.saving + partner.saving <= 0):
                continue
            step.append(partner)
        steps.append(step)
        room -= sum(each.growth for each in step)
        taken.update(*(each.removed for each in step))
    return steps


def _improve(fit: Fit, observations: Observations, steps: list[list[Move]]) -> Fit:
    """Take all the steps at once. If the whole message is no shorter for it, try the better half."""
    for _ in range(_ATTEMPTS):
        trial = run_em(apply_moves(fit.mixture, [move for step in steps for move in step]), observations, _ITERATIONS)
        if trial.message_length.total < fit.message_length.total:
            return trial
        if not steps:
            break
        steps = steps[: len(steps) // 2]
    return fit
