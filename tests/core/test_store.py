import json
import shutil
from dataclasses import replace

import pytest

import phisical_core as pc
from phisical_core.files import replacing
from phisical_core.mixtures.store import SHIPPED, save_model

from support import peptides


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "models")


def test_a_folder_of_models_takes_the_place_of_the_shipped_ones(folder):
    leucine = pc.load_model("LEU")
    save_model(replace(leucine, kappas=leucine.kappas * 0), folder)
    usual, flat = peptides.rows(peptides.peptide()), peptides.rows(peptides.peptide(), models=folder)
    assert usual[1]["bits"] > 1
    assert flat[1]["bits"] == pytest.approx(0, abs=1e-3)
    assert flat[2]["bits"] == pytest.approx(usual[2]["bits"], abs=1e-3)


def test_format_version_1_is_read_as_written(tmp_path):
    (tmp_path / "GLY.json").write_text(
        '{"format": "phisical-model", "version": 1, "residue": "GLY", "terms": ["omega", "phi", "psi"],'
        '"periods": [360, 360, 360], "expected": {}, "provenance": {}, "components": [[1, 0.1, 180, 80, 5, 0, 1, 0]]}'
    )
    # log2(e / I0(1))
    assert pc.load_model("GLY", tmp_path).compression({"phi": 80}) == pytest.approx(1.10234, abs=1e-4)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[:2000], "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: json.dumps({**json.loads(text), "version": 3}), "newer"),
        (lambda text: text.replace('"residue": "SER"', '"residue": "THR"'), "not those of SER"),
        (lambda text: json.dumps({**json.loads(text), "components": json.loads(text)["components"][:3]}), "sum to 1"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(folder, damage, words):
    path = folder / "SER.json"
    path.write_text(damage(path.read_text()))
    with pytest.raises(pc.PhisicalError, match=f"SER.json.*{words}"):
        pc.load_models(folder)


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "report.csv"
    path.write_text("old")

    def interrupted():
        with replacing(path) as scratch:
            scratch.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("report.csv", "old")]
