import hashlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import phisical_core as pc
from phisical_core import fitting
from phisical_core.chemistry import AMINO_ACIDS, TERMS
from phisical_core.cli import main
from phisical_core.mixtures.store import save_model
from phisical_core.plots.field import histogram

from support import peptides

ROWS = 40
SPAWNED = (
    "import multiprocessing, sys; from phisical_core.cli import main; "
    "multiprocessing.set_start_method('spawn'); sys.exit(main())"
)


def write_table(path, counts=None):
    lines = [",".join(["entry", "chain", "residue", "prepro", *TERMS])]
    for residue in AMINO_ACIDS:
        random, usual = np.random.default_rng(0), peptides.usual_angles(residue)
        terms = pc.load_model(residue).terms
        for row in range((counts or {}).get(residue, ROWS)):
            angles = [f"{random.normal(usual.get(term, 0), 8):.1f}" if term in terms else "" for term in TERMS]
            lines.append(",".join([f"{row % 2}xyz", "A", residue, str(int(row % 20 == 0)), *angles]))
    path.write_text("\n".join(lines))
    return path


def train(table, folder, *options):
    return main(["train", str(table), "-o", str(folder), "-j", "1", *options])


def interrupt(table, folder, seed, force):
    """Train until the first model is fitted."""

    def report(line):
        if "ended" in line:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fitting.train(fitting.read_table(table), folder, fitting.Settings(seed, 24), 1, force, report)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_table(tmp_path_factory.mktemp("table") / "angles.csv")


@pytest.fixture(scope="module")
def trained(table):
    assert train(table, table.parent / "models") == 0
    return table.parent / "models"


def test_the_models_score_structures_and_say_where_they_came_from(table, trained):
    model = pc.load_model("LEU", trained)
    assert model.means == pytest.approx(np.array([[179, -105, 133, -62, 175]]), abs=4)
    assert (model.provenance["source"], model.provenance["rows"]) == ("angles.csv", ROWS)
    assert model.provenance["sha256"] == hashlib.sha256(table.read_bytes()).hexdigest()
    assert (trained / "chains.txt").read_text() == "0xyz A\n1xyz A\n"
    assert len(contents(trained)) == 41
    atoms = peptides.peptide("ALA LEU LEU ALA", {3: {"chi1": 180}})
    assert [row["category"] for row in peptides.rows(atoms, models=trained)[1:3]] == ["favored", "outlier"]


def test_a_second_run_only_prints_the_table(table, trained, capsys):
    assert train(table, trained) == 0
    printed, progress = capsys.readouterr()
    assert "search" not in progress
    name, rows, components, parameters, first, second, each, null = printed.splitlines()[1].split()
    assert (name, rows, components, parameters) == ("ALA", "40", "1", "7")
    assert (float(each), float(null)) == pytest.approx(
        ((int(first) + int(second)) / ROWS, np.log2(2 * 72**3)), abs=0.02
    )


def test_a_killed_run_of_spawned_workers_resumes_to_the_same_bytes(table, trained, tmp_path):
    command = [sys.executable, "-c", SPAWNED, "train", str(table), "-o", str(tmp_path), "-j", "2"]
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        next(line for line in process.stderr if "ended" in line)
        process.kill()
        process.communicate(timeout=30)  # the pipe closes only once the workers have gone too
    assert not list(tmp_path.glob("*.json"))
    (tmp_path / ".123.ALA.json").write_text("{")
    resumed = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=60, check=True)
    assert "resuming" in resumed.stderr
    assert resumed.stderr.count("ended") < len(AMINO_ACIDS)
    assert contents(tmp_path) == contents(trained)
    assert not list(tmp_path.glob(".*"))


def test_another_runs_models_are_replaced_only_on_request(table, trained, tmp_path, capsys):
    (tmp_path / "VAL.json").write_bytes(original := (trained / "VAL.json").read_bytes())
    assert train(table, tmp_path, "--seed", "1") == 2
    assert "--force" in capsys.readouterr().err
    assert contents(tmp_path) == {"VAL.json": original}
    assert train(table, tmp_path, "--seed", "1", "--force") == 0
    assert pc.load_model("VAL", tmp_path).provenance["seed"] == 1


def test_force_fits_everything_again_though_the_run_is_the_same(table, trained, tmp_path, capsys):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    model = pc.load_model("ALA", tmp_path)
    save_model(replace(model, means=model.means + 50), tmp_path)
    assert train(table, tmp_path, "--force") == 0
    assert capsys.readouterr().err.count("ended") == len(AMINO_ACIDS)
    assert contents(tmp_path) == contents(trained)


def test_an_interrupted_replacement_leaves_the_old_models_and_resumes(table, trained, tmp_path, capsys):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    interrupt(table, tmp_path, seed=1, force=True)
    assert contents(tmp_path) == contents(trained)
    assert train(table, tmp_path, "--seed", "1") == 0
    assert capsys.readouterr().err.count("ended") == len(AMINO_ACIDS) - 1
    assert {model.provenance["seed"] for model in pc.load_models(tmp_path).models} == {1}


def test_unfinished_work_of_other_settings_is_not_resumed(table, tmp_path, capsys):
    interrupt(table, tmp_path, seed=1, force=False)
    assert train(table, tmp_path) == 2
    assert "other data, settings or fitting code" in capsys.readouterr().err


@pytest.mark.parametrize(("changed", "status"), [("fitting/em.py", 2), ("mixtures/vonmises.py", 2), ("wording.py", 0)])
def test_work_is_resumed_only_by_the_same_fitting_code(table, trained, tmp_path, changed, status):
    shutil.copytree(Path(pc.__file__).parent, tmp_path / "phisical_core")
    with (tmp_path / "phisical_core" / changed).open("a") as source:
        source.write("CHANGED = True\n")
    command = [sys.executable, "-m", "phisical_core", "train", str(table), "-o", str(trained)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.returncode, "fitting code" in done.stderr) == (status, bool(status))


def test_lost_histograms_are_made_again(table, trained, tmp_path):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    (tmp_path / "SER.npz").unlink()
    assert train(table, tmp_path) == 0
    assert contents(tmp_path) == contents(trained)


def test_scores_and_plots_follow_training_into_the_same_folder(trained, tmp_path, capsys):
    folder = shutil.copytree(trained, tmp_path / "models")
    atoms = peptides.peptide("ALA VAL ALA")
    command = ["check", str(peptides.write(tmp_path / "model.pdb", atoms)), "--models", str(folder), "-f", "json"]

    def valine():
        main(command)
        row = json.loads(capsys.readouterr().out)["structures"][0]["residues"][1]
        return row["backbone_bits"], histogram(folder, "VAL", ("phi", "psi")).sum()

    old_bits, count = valine()
    assert count == ROWS
    assert train(write_table(tmp_path / "more.csv", {"VAL": 55}), folder, "--force") == 0
    assert "too few for reliable verdicts: ALA" in capsys.readouterr().err
    new_bits = peptides.rows(atoms, models=folder)[1]["backbone_bits"]
    assert valine() == pytest.approx((new_bits, 55), abs=0.01)
    assert abs(new_bits - old_bits) > 0.02


def test_amino_acids_with_too_few_residues_are_named_before_anything_is_written(tmp_path, capsys):
    assert train(write_table(tmp_path / "angles.csv", {"CYS": 0, "TRP": 3}), tmp_path / "models") == 2
    assert "CYS has 0, TRP has 3" in capsys.readouterr().err
    assert not (tmp_path / "models").exists()


def test_an_output_that_is_a_file_is_refused(table, tmp_path, capsys):
    assert train(table, table) == 2
    assert "is an input" in capsys.readouterr().err
    (tmp_path / "notes.txt").touch()
    assert train(table, tmp_path / "notes.txt") == 2
    assert "cannot write" in capsys.readouterr().err


def test_training_from_a_folder_of_structures(tmp_path):
    for residue in AMINO_ACIDS:
        copies = [peptides.peptide(f"GLY {residue} GLY", {2: {"psi": 140 + copy}}) for copy in range(5)]
        chains = [peptides.change(peptides.shifted(c, 30 * i), chain="ABCDE"[i]) for i, c in enumerate(copies)]
        peptides.write(tmp_path / f"{residue}.cif", [atom for chain in chains for atom in chain])
    assert train(tmp_path, tmp_path / "models") == 0
    assert pc.load_model("TRP", tmp_path / "models").means[0, 2] == pytest.approx(142, abs=0.2)
