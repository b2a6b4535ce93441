"""`models-1.0.0` is what release 1.0.0's `phisical train --components-per-term 1` made of 100 residues of each kind."""

import json
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from scipy import stats

from phisical_core.cli import main
from phisical_core.plots.field import histogram
from phisical_core.result import full_check

from support import peptides

FOLDER = Path(__file__).with_name("models-1.0.0")
ATOMS = peptides.peptide("ALA LEU VAL ALA")


def test_they_score_as_their_files_say():
    result = full_check(peptides.table(ATOMS), "phi,psi", models=FOLDER)
    row, content = result.records()[1], json.loads((FOLDER / "LEU.json").read_bytes())
    column = dict(zip(content["columns"], np.array(content["components"]).T, strict=True))
    phi, psi = (
        2 * np.pi * stats.vonmises.pdf(np.radians(row[term] - column[f"mean_{term}"]), column[f"kappa_{term}"])
        for term in ("phi", "psi")
    )
    assert row["bits"] == pytest.approx(np.log2(column["weight"] @ (phi * psi)), abs=0.01)


def test_they_give_a_summary():
    summary = full_check(peptides.table(ATOMS), models=FOLDER).summary()
    assert 70 < summary["expected_percent"]["favored"] < 100


def test_they_plot_with_their_own_histograms(tmp_path):
    model = str(peptides.write(tmp_path / "model.pdb", ATOMS))
    for name, options in {"old": ["--models", str(FOLDER)], "shipped": []}.items():
        assert main(["plot", model, "A:2", "-o", str(tmp_path / f"{name}.png"), *options]) == 0
    assert not np.array_equal(imread(tmp_path / "old.png"), imread(tmp_path / "shipped.png"))
    assert histogram(FOLDER, "LEU", ("phi", "psi")).sum() == 100
