import numpy as np
import pytest

from phisical_core.chemistry import periods_of, terms_of
from phisical_core.mixtures.model import Model

pytest.importorskip("scipy")
pytest.importorskip("gemmi")

from threadpoolctl import threadpool_limits

from phisical_core.fitting.mixture import Mixture, observe


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def truth():
    """Five components of Asp: two overlap, one lies across ±180°, one is rare, and chi2 has period 180°."""
    means = [
        [180, -63, -42, -70, -15],
        [178, -80, -25, -65, -35],
        [-178, -120, 175, 180, 85],
        [180, -70, 130, -170, 10],
        [0, 55, 40, 60, 0],
    ]
    kappas = [
        [300, 80, 70, 60, 8],
        [150, 40, 30, 40, 5],
        [80, 10, 12, 30, 4],
        [100, 30, 20, 50, 6],
        [60, 50, 40, 20, 2],
    ]
    weights, prepro = np.array([[0.4, 0.25, 0.2, 0.13, 0.02], [0.01, 0.02, 0.05, 0.4, 0.05]])
    return Model(
        "ASP", terms_of("ASP"), periods_of("ASP"), weights, np.array(means, float), np.array(kappas, float), prepro
    )


@pytest.fixture
def true_mixture(truth):
    return Mixture(truth.weights, truth.prepro, truth.means * 2 * np.pi / truth.periods, truth.kappas)


@pytest.fixture
def draw():
    """Observations sampled from a model, with a share of their angles hidden."""

    def sample(model, count, seed=0, hidden=0.0):
        table = model.sample(count, seed)
        angles = np.array([table[term] for term in model.terms])
        angles[np.random.default_rng(seed + 1).random(angles.shape) < hidden] = np.nan
        return observe(angles, table["prepro"], model.periods)

    return sample
