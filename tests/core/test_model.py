import numpy as np
import pytest

import phisical_core as pc
from phisical_core.chemistry import AMINO_ACIDS, PLANAR_TWINS
from phisical_core.mixtures.query import Query, parse_query
from phisical_core.mixtures.scoring import landscape

from support import reference

CIRCLE = np.arange(-180, 180, 0.5)


def random_case(residue, seed):
    """A point that is likely for even seeds and anywhere for odd ones, and a random query."""
    random, model = np.random.default_rng(seed), pc.load_model(residue)
    angles = {name: float(values[0]) for name, values in model.sample(1, seed).items()}
    if seed % 2:
        angles |= {term: random.uniform(-180, 180) for term in model.terms}
    roles = random.integers(3, size=len(model.terms))
    roles[random.integers(len(roles))] = 0
    scored, given = (tuple(t for t, role in zip(model.terms, roles, strict=True) if role == r) for r in (0, 1))
    return model, angles, Query(scored, given + ("prepro",) * (seed % 3 == 0))


@pytest.mark.parametrize("residue", AMINO_ACIDS)
def test_compression_gradient_and_sensitivity_match_the_plain_formulas(residue):
    for seed in range(6):
        model, angles, query = random_case(residue, seed)
        expected = reference.sensitivity(model, angles, query.scored, query.given)
        assert model.compression(angles, query) == pytest.approx(expected[0], abs=0.01)
        assert model.sensitivity(angles, query) == pytest.approx(expected, abs=0.01)
        slopes = reference.gradient(model, angles, query.scored, query.given)
        assert model.gradient(angles, query) == pytest.approx(slopes, abs=3e-3, rel=1e-3)


@pytest.mark.parametrize("residue", AMINO_ACIDS)
def test_densities_integrate_to_one(residue):
    model = pc.load_model(residue)
    for term in model.terms:
        assert np.mean(2 ** model.compression({term: CIRCLE}, term)) == pytest.approx(1, abs=1e-3)
    angles = {"omega": 172, "prepro": 1, "phi": CIRCLE[::4, None], "psi": CIRCLE[::4]}
    assert np.mean(2 ** model.compression(angles, "backbone")) == pytest.approx(1, abs=1e-3)


def test_a_marginal_is_the_integral_over_the_other_term():
    model = pc.load_model("SER")
    integral = np.mean(2 ** model.compression({"phi": -70, "chi1": CIRCLE}, "phi,chi1"))
    assert np.log2(integral) == pytest.approx(model.compression({"phi": -70}, "phi"), abs=1e-3)
    assert model.marginal("phi").compression({"phi": -70, "chi1": 0}) == pytest.approx(np.log2(integral), abs=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_conditionals_obey_bayes_rule(seed):
    model, angles, _ = random_case("LYS", seed)
    forward = model.compression(angles, "chi|phi,psi") + model.compression(angles, "phi,psi")
    backward = model.compression(angles, "phi,psi|chi") + model.compression(angles, "chi")
    assert forward == pytest.approx(backward, abs=2e-3)
    conditional = model.conditional(phi=angles["phi"], psi=angles["psi"])
    assert conditional.compression(angles, "chi") == pytest.approx(model.compression(angles, "chi|phi,psi"), abs=2e-3)


def test_a_point_far_from_every_component_is_still_exact():
    kappas = np.full((2, 2), 1500.0)
    means = np.array([[0.0, 0.0], [20.0, 10.0]])
    model = pc.Model("GLY", ("phi", "psi"), (360, 360), np.array([0.3, 0.7]), means, kappas, np.array([0.1, 0.1]))
    angles = {"phi": np.array([0.0, 170.0]), "psi": np.array([1.0, -100.0])}
    expected = [reference.bits(model, {"phi": a, "psi": b}, ("phi", "psi")) for a, b in ((0, 1), (170, -100))]
    assert expected[1] < -5000
    assert model.compression(angles) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("residue", [*PLANAR_TWINS, "ASN", "GLN", "HIS"])
def test_only_equivalent_atoms_give_a_period_of_half_a_turn(residue):
    model = pc.load_model(residue)
    term = model.terms[-1]
    difference = np.abs(model.compression({term: CIRCLE}, term) - model.compression({term: CIRCLE + 180}, term)).max()
    assert difference < 0.01 if residue in PLANAR_TWINS else difference > 0.3


@pytest.mark.parametrize("given", [{}, {"phi": -60, "psi": -45}])
def test_samples_follow_the_density(given):
    model = pc.load_model("ASP")
    drawn = model.sample(60_000, seed=3, given=given)
    for term in ("chi1", "chi2"):
        density = 2 ** model.compression({**given, term: CIRCLE + 0.25}, Query((term,), tuple(given)))
        observed = np.histogram(drawn[term], 36, (-180, 180))[0] / 60_000
        assert observed == pytest.approx(density.reshape(36, -1).mean(axis=1) / 36, abs=0.006)
    assert np.array_equal(drawn["chi1"], model.sample(60_000, seed=3, given=given)["chi1"])


def test_divergence_matches_numerical_integration():
    serine, cysteine = pc.load_model("SER"), pc.load_model("CYS")
    mine, theirs = (model.compression({"chi1": CIRCLE}, "chi1") for model in (serine, cysteine))
    assert serine.divergence(cysteine, "chi1") == pytest.approx(np.mean(2**mine * (mine - theirs)), abs=0.02)
    assert serine.divergence(serine, samples=100) == 0
    with pytest.raises(pc.PhisicalError, match="chi2"):
        serine.divergence(pc.load_model("LEU"))


@pytest.mark.parametrize("query", ["sidechain", "chi1,chi2", "chi1|chi2,prepro", "joint"])
def test_a_landscape_is_the_compression_at_each_grid_point(query):
    model, angles, _ = random_case("ARG", 0)
    x, y = CIRCLE[::40], CIRCLE[::90]
    expected = model.compression({**angles, "chi1": x[:, None], "chi2": y}, query)
    assert landscape(model, parse_query(query), angles, {"chi1": x, "chi2": y}) == pytest.approx(expected, abs=0.01)


def test_mistakes_are_named():
    model = pc.load_model("ala")
    for mistake, words in [
        (lambda: pc.load_model("XYZ"), "XYZ"),
        (lambda: model.marginal("chi1"), "omega, phi, psi"),
        (lambda: model.conditional(chi1=3), "chi1"),
        (lambda: model.compression({"phi": "left"}), "numbers"),
        (lambda: model.sample(-1), "-1"),
    ]:
        with pytest.raises(pc.PhisicalError, match=words):
            mistake()
