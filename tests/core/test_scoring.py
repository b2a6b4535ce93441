import numpy as np
import pytest

import phisical_core as pc
from phisical_core.chemistry import AMINO_ACIDS, TERMS
from phisical_core.mixtures.query import Query, parse_query
from phisical_core.verdicts.checks import make_criteria
from phisical_core.verdicts.judging import Verdicts, judge
from phisical_core.verdicts.subjects import CATEGORIES, categorise

from support import reference


@pytest.mark.parametrize(
    ("text", "scored", "given"),
    [
        ("PSI+Phi", ("phi", "psi"), ()),
        (" χ₁ | ϕ, Ψ ", ("chi1",), ("phi", "psi")),
        ("chi|ω+prepro", TERMS[3:], ("omega", "prepro")),
        ("joint", TERMS, ()),
        ("Backbone", ("phi", "psi"), ("omega", "prepro")),
    ],
)
def test_queries_are_read_as_users_write_them(text, scored, given):
    assert parse_query(text) == Query(scored, given)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("chi6", "unknown term 'chi6'"),
        ("prepro", "only be given"),
        ("phi|phi", "both"),
        ("|phi", "no term"),
        ("a|b|c", "one '|'"),
    ],
)
def test_a_bad_query_says_what_is_wrong(text, words):
    with pytest.raises(pc.PhisicalError, match=words):
        parse_query(text)


@pytest.mark.parametrize("query", ["joint", "backbone", "sidechain", "chi2|chi1", "omega"])
def test_a_table_with_holes_matches_a_loop_over_its_rows(query):
    random = np.random.default_rng(7)
    count = 5000  # more than one batch
    table = {term: np.where(random.random(count) < 0.2, np.nan, random.uniform(-180, 180, count)) for term in TERMS}
    table |= {"residue": random.choice([*AMINO_ACIDS, "HOH"], count), "prepro": random.choice([0, 1, np.nan], count)}
    bits, query = pc.score(table, query), parse_query(query)
    for row in random.choice(count, 40):
        angles = {name: values[row] for name, values in table.items()}
        model = None if angles["residue"] == "HOH" else pc.load_model(angles["residue"])
        if model and any(term in model.terms and np.isfinite(angles[term]) for term in query.scored):
            assert bits[row] == pytest.approx(reference.bits(model, angles, query.scored, query.given), abs=0.01)
        else:
            assert np.isnan(bits[row])


def test_a_table_takes_lists_none_and_stand_ins():
    table = {"residue": ["MET", "mse", "MED", "FME"], "phi": [-60, -60, 60, -60], "chi1": [-65, -65, 65, -65]}
    full, selenium, mirrored, modified = pc.score({**table, "psi": [None] * 4})
    assert [selenium, mirrored] == pytest.approx([full, full], abs=1e-3)
    assert modified == pytest.approx(pc.load_model("MET").compression({"phi": -60}), abs=1e-3)
    assert pc.score({name.upper(): values for name, values in table.items()})[0] == pytest.approx(full, abs=1e-3)
    assert len(pc.score({"residue": [], "phi": []})) == 0
    with pytest.raises(pc.PhisicalError, match="4 residues but 2"):
        pc.score({"residue": table["residue"], "phi": [1, 2]})


def test_the_lines_between_categories():
    found = categorise(np.array([-4.001, -4, -0.001, 0, np.nan]))
    assert [CATEGORIES[index] for index in found] == ["outlier", "allowed", "allowed", "favored", "unscored"]


def test_a_verdict_is_the_minimum_over_its_checks():
    # Two checks of three residues, as bits, low and high.
    scores = np.array(
        [[[1, -3.9, 0.1], [0.5, 2, np.nan]], [[0.2, -4.2, -0.3], [0.4, 1, np.nan]], [[2, -3, 0.4], [0.6, 3, np.nan]]]
    )
    verdicts = Verdicts(scores)
    assert verdicts.worst.tolist() == [[0.5, -3.9, 0.1], [0.2, -4.2, -0.3], [0.6, -3, 0.4]]
    assert verdicts.deciding.tolist() == [1, 0, 0]
    assert verdicts.borderline.tolist() == [0, 2, 1]


def test_a_large_input_is_judged_as_its_parts_are():
    random, criteria = np.random.default_rng(1), make_criteria()
    restypes, prepro = random.integers(-1, 20, 3000).astype(np.int8), random.integers(2, size=3000).astype(np.float32)
    angles = random.uniform(-180, 180, (len(TERMS), 3000))
    parts = [
        judge(criteria, restypes[part], angles[:, part], prepro[part]).scores for part in np.split(np.arange(3000), 6)
    ]
    whole = judge(criteria, restypes, angles, prepro).scores
    np.testing.assert_allclose(whole, np.concatenate(parts, axis=2), atol=0.01)
    assert np.isfinite(whole[:, 1, restypes >= 0]).all()
