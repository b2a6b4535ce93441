from dataclasses import replace

import numpy as np
import pytest

from phisical_core.fitting.em import evaluate, run_em
from phisical_core.fitting.mixture import join, observe
from phisical_core.fitting.moves import apply_moves, try_moves
from phisical_core.fitting.search import search
from phisical_core.fitting.training import to_model
from phisical_core.geometry import wrap


def fits(observations, seed=0, **options):
    return list(search(observations, np.random.default_rng(seed), **options))


@pytest.mark.parametrize(("seed", "hidden"), [(0, 0), (1, 0), (2, 0), (3, 0.2)])
def test_a_known_mixture_is_recovered_with_its_number_of_components(truth, draw, seed, hidden):
    found = to_model(fits(draw(truth, 8000, seed, hidden), seed)[-1].mixture, "ASP")
    assert found.weights == pytest.approx(truth.weights, abs=0.02)
    assert found.prepro == pytest.approx(truth.prepro, abs=0.05)
    assert np.abs(wrap(found.means - truth.means, np.array(truth.periods))).max() < 6
    assert found.kappas == pytest.approx(truth.kappas, rel=0.35)
    assert truth.divergence(found) < 0.015


def test_data_without_structure_gets_one_component():
    angles = np.random.default_rng(0).uniform(-180, 180, (3, 3000))
    assert len(fits(observe(angles, np.zeros(3000), [360] * 3))[-1].mixture) == 1


@pytest.mark.parametrize("rows", [5, 300])
def test_identical_rows_get_one_component(rows):
    last = fits(observe(np.full((3, rows), 60.0), np.zeros(rows), [360] * 3))[-1]
    assert np.degrees(last.mixture.means) == pytest.approx(np.full((1, 3), 60))


@pytest.mark.parametrize("limit", [3, 100])
def test_the_search_starts_from_one_component_and_never_lengthens_the_message(truth, draw, limit):
    observations = draw(truth, 2000)
    path = fits(observations, limit=limit)
    lengths = [evaluate(fit.mixture, observations).message_length.total for fit in path]
    assert lengths == sorted(lengths, reverse=True)
    assert len(path[0].mixture) == 1
    assert len(path[-1].mixture) == min(limit, 5)


def test_the_same_seed_gives_the_same_mixture(truth, draw):
    first, second = (fits(draw(truth, 9000), seed=4)[-1].mixture for _ in range(2))
    assert all(map(np.array_equal, first, second))


def test_em_returns_from_a_displaced_start(truth, true_mixture, draw):
    observations = draw(truth, 5000)
    start = replace(true_mixture, means=true_mixture.means + 0.15, kappas=true_mixture.kappas / 3)
    assert (
        run_em(start, observations, 100).message_length.total
        < evaluate(true_mixture, observations).message_length.total
    )


@pytest.mark.parametrize("flaw", ["doubled", "stray", "missing"])
def test_the_best_move_mends_a_flaw_and_saves_what_it_promises(truth, true_mixture, draw, flaw):
    observations = draw(truth, 2500)
    spare = true_mixture.take([2]).with_total_weight(0.01)
    parts = {
        "doubled": [true_mixture, spare],
        "stray": [true_mixture, replace(spare, kappas=spare.kappas / 4)],
        "missing": [true_mixture.take([0, 2, 3, 4])],
    }
    fit = run_em(join(parts[flaw]).with_total_weight(1), observations, 3)
    best = try_moves(fit, observations, np.random.default_rng(0))[0]
    mended = evaluate(apply_moves(fit.mixture, [best]), observations)
    assert len(mended.mixture) == 5 != len(fit.mixture)
    assert best.saving == pytest.approx(fit.message_length.total - mended.message_length.total, rel=0.1)
