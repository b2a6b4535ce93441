import numpy as np
import pytest

from phisical_core import PhisicalError
from phisical_core.mistakes import FOLDER_VARIABLE, Weights, forward, in_ten, load_weights, read_weights, save_weights


@pytest.fixture
def weights():
    rng = np.random.default_rng(0)
    layers = [(rng.normal(size=shape), rng.normal(size=shape[1])) for shape in ((3, 5), (5, 2))]
    return Weights("peptide", 7, {"net": layers}, {"prior": np.array([0.25])}, {"seed": 3})


def test_the_forward_pass_is_a_rectified_network(weights):
    (w0, b0), (w1, b1) = layers = weights.networks["net"]
    x = np.random.default_rng(1).normal(size=(6, 3))
    assert forward(layers, x) == pytest.approx(np.maximum(x @ w0 + b0, 0) @ w1 + b1)


def test_the_environment_variable_chooses_retrained_weights(weights, tmp_path, monkeypatch):
    save_weights(weights, tmp_path)
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    read = load_weights("peptide", 7)
    x = np.ones((1, 3))
    assert forward(read.networks["net"], x) == pytest.approx(forward(weights.networks["net"], x), abs=0.01)
    assert (read.arrays["prior"], read.provenance) == (0.25, {"seed": 3})
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "mistyped"))
    with pytest.raises(PhisicalError, match="mistyped"):
        load_weights("peptide", 7)


def test_unusable_weights_are_refused_in_one_line(weights, tmp_path):
    path = save_weights(weights, tmp_path)
    with pytest.raises(PhisicalError, match=r"version 7.*reads 8"):
        read_weights(path, "peptide", 8)
    with pytest.raises(PhisicalError, match="for peptide"):
        read_weights(path, "sidechain", 7)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(PhisicalError, match="damaged"):
        read_weights(path, "peptide", 7)


def test_a_chance_in_words_never_claims_certainty():
    assert [in_ten(chance) for chance in (0.01, 0.5, 0.66, 1.0)] == ["under 1 in 10", "5 in 10", "7 in 10", "9 in 10"]
