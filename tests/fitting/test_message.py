import math

import numpy as np
import pytest
from scipy import optimize, stats

from phisical_core.fitting import message
from phisical_core.fitting.em import e_step, evaluate
from phisical_core.fitting.mixture import observe

HEXAGONAL = 5 / (36 * math.sqrt(3))


def von_mises_cost(kappa, count):
    """Equation 6, with the Fisher information integrated numerically."""
    x = np.arange(4096) * 2 * np.pi / 4096
    weights = stats.vonmises.pdf(x, kappa) * 2 * np.pi / 4096
    of_mean, of_kappa = weights @ (kappa * np.sin(x)) ** 2, weights @ (np.cos(x) - weights @ np.cos(x)) ** 2
    prior = kappa / (1 + kappa**2) ** 1.5 / (2 * math.pi)
    return math.log(HEXAGONAL / prior * math.sqrt(count * of_mean * count * of_kappa))


def test_the_wallace_tree_code_has_catalan_many_words_of_each_length():
    bits = [round(message.wallace_tree_code(number) / math.log(2)) for number in range(1, 25)]
    assert bits == [1, 3] + [5] * 2 + [7] * 5 + [9] * 14 + [11]


def test_lattice_constants_fall_smoothly_towards_their_limit():
    constants = [math.exp(2 * message.lattice_term(d) / d) for d in (8, 9, 24, 100_000)]
    assert constants == pytest.approx([0.0717, 0.0717, 0.0658, 1 / (2 * math.pi * math.e)], rel=0.05)


def test_both_parts_match_the_papers_formulas(truth, true_mixture):
    count, size = 1000, len(truth.weights)
    table = truth.sample(count, seed=1)
    angles = np.array([table[term] for term in truth.terms])

    first = 7 * math.log(2) + (size - 1) / 2 * math.log(0.076603 * count)
    first -= math.log(math.factorial(size - 1) / math.sqrt(size)) + np.log(truth.weights).sum() / 2
    probability = np.zeros(count)
    for weight, p, means, kappas in zip(truth.weights, truth.prepro, truth.means, truth.kappas, strict=True):
        first += sum(von_mises_cost(kappa, weight * count) for kappa in kappas)
        first += math.log(math.sqrt(weight * count / (p * (1 - p)) / 12) / stats.beta.pdf(p, *message.PREPRO_PRIOR))
        part = weight * np.where(table["prepro"], p, 1 - p)
        for values, mean, kappa, period in zip(angles, means, kappas, truth.periods, strict=True):
            turn = 2 * math.pi / period
            part *= stats.vonmises.pdf((values - mean) * turn, kappa) * 5 * turn
        probability += part
    second = -np.log(probability).sum() + (size * 12 - 1) / 2

    found = evaluate(true_mixture, observe(angles, table["prepro"], truth.periods)).message_length
    assert found == pytest.approx((first, second), rel=1e-5)


def test_fitting_and_scoring_find_the_same_likelihood(truth, true_mixture):
    table = truth.sample(30_000, seed=2)  # several blocks
    angles = np.array([table[term] for term in truth.terms])
    _, nats = e_step(true_mixture.kernel, observe(angles, np.full(30_000, np.nan), truth.periods))
    assert nats / math.log(2) == pytest.approx(truth.compression(table, "joint").sum(dtype=float), rel=1e-5)


def test_the_null_message_counts_only_what_is_known():
    observations = observe(np.array([[10.0, np.nan], [20.0, 30.0]]), np.array([1, np.nan]), (360, 180))
    assert message.null_length(observations) == pytest.approx(math.log(72 * 36 * 36 * 2))


@pytest.mark.parametrize(("kappa", "count"), [(0.8, 200), (3, 8), (20, 5), (50, 40), (700, 3000)])
def test_the_estimate_of_kappa_minimises_the_message(kappa, count):
    x = np.random.default_rng(0).vonmises(1, kappa, count)
    total = np.exp(1j * x).sum()

    def length(log_kappa):
        trial = math.exp(log_kappa)
        return von_mises_cost(trial, count) - stats.vonmises.logpdf(x, trial, np.angle(total)).sum()

    best = math.exp(optimize.minimize_scalar(length, bounds=(-4, 7.3)).x)
    assert message.estimate_kappas(np.array([abs(total)]), np.array([count])) == pytest.approx(best, rel=0.005)


def test_a_spike_gets_the_width_of_the_precision_in_real_degrees():
    observations = observe(np.full((2, 500), 33.0), np.zeros(500), (360, 180))
    mixture = message.m_step(observations.totals[None], observations.periods)
    x = np.linspace(-np.pi, np.pi, 10_001)
    turns = [math.sqrt(np.average(x**2, weights=stats.vonmises.pdf(x, kappa))) for kappa in mixture.kappas[0]]
    widths = observations.periods * turns / (2 * np.pi)
    assert widths == pytest.approx(5 / math.sqrt(12), rel=0.002)
    assert 0 < mixture.prepro[0] < 0.001
