"""The shipped models: what they are made of, and how they do on held-out residues."""

import runpy
from itertools import combinations

import numpy as np
import pytest

import phisical_core as pc
from phisical_core.chemistry import AMINO_ACIDS
from phisical_core.cli.train import message_table
from phisical_core.kinds import KINDS
from phisical_core.mixtures.store import SHIPPED

from support.places import ROOT

HELD_OUT = ROOT.parent / "shared" / "data" / "test.csv.gz"
MODELS = pc.load_models().models


@pytest.fixture(scope="module")
def benchmark():
    pytest.importorskip("pandas")
    return runpy.run_path(str(ROOT / "benchmarks" / "quality.py"))


def test_the_folder_holds_one_run_of_training_and_nothing_else():
    names = {f"{residue}.{kind}" for residue in AMINO_ACIDS for kind in ("json", "npz")}
    weights = {f"mistakes-{kind.name}.npz" for kind in KINDS}
    curves = f"curves-{pc.load_models().digest}.npy"  # if not, run tools/curves.py
    assert {path.name for path in SHIPPED.iterdir() if path.is_file()} == {*names, "chains.txt", *weights, curves}
    assert len({model.provenance["run"] for model in MODELS}) == 1


@pytest.mark.parametrize("model", MODELS, ids=AMINO_ACIDS)
def test_no_factor_is_narrower_than_the_precision_of_the_data(model):
    for kappa, period in zip(model.kappas.max(axis=0), model.periods, strict=True):
        offsets = np.linspace(-period / 2, period / 2, 20_001)
        weights = np.exp(kappa * (np.cos(2 * np.pi * offsets / period) - 1))
        assert np.average(offsets**2, weights=weights) >= 5**2 / 12


@pytest.mark.parametrize("model", MODELS, ids=AMINO_ACIDS)
def test_each_term_follows_the_histogram_of_the_training_set(model):
    with np.load(SHIPPED / f"{model.residue}.npz") as histograms:
        assert set(histograms) == {*model.terms, *map(",".join, combinations(model.terms, 2))}
        for term, period in zip(model.terms, model.periods, strict=True):
            counts = histograms[term]
            assert counts.sum() == model.provenance["rows"]
            expected = 2 ** model.compression({term: np.arange(-179.5, 180)}, term) / 360
            excess = np.roll(counts / counts.sum() - expected, 5).reshape(-1, int(period) // 10, 10).sum(axis=(0, 2))
            # Restraints leave spikes in the last chi of long side chains, which the mixtures smooth over.
            assert np.abs(excess).sum() / 2 < (0.1 if term in ("chi3", "chi4") else 0.05), term


def test_the_models_are_small_enough_to_score_quickly():
    sizes, rows = zip(*((len(model.weights), model.provenance["rows"]) for model in MODELS), strict=True)
    assert np.average(sizes, weights=rows) <= 105


def test_the_documented_message_lengths_are_current():
    assert message_table(MODELS) in (ROOT / "docs/reference/models.md").read_text("utf-8")


def test_held_out_residues_are_described_as_in_the_checkup_paper(benchmark):
    if not HELD_OUT.exists():
        pytest.skip("needs the held-out table in ../shared/data")
    figures = benchmark["figures"](benchmark["read_sound"](HELD_OUT))
    assert figures["mean joint compression, bits"] > 12.6
    assert figures["gain before proline, bits"] > 0.9
    assert figures["backbone outliers, %"] < 1
    for name, percent in benchmark["PAPER_PERCENT"].items():
        assert figures[f"{name} phi,psi not favored, %"] == pytest.approx(percent, abs=1.5)
