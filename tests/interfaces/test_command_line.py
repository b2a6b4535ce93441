import csv
import io
import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

import phisical_core as pc
from phisical_core.cli import main

from support.compare import assert_same_rows
from support.density import coefficients, crystal_of
from support.peptides import flawed, peptide, write
from support.places import examples, phisical


@pytest.fixture
def folder(tmp_path, model_file):
    folder = tmp_path / "round 2"
    (folder / "deeper").mkdir(parents=True)
    shutil.copy(model_file, folder / "a.PDB")
    (folder / "b.pdb").write_text("")
    write(folder / "deeper" / "c.cif", peptide())
    (folder / "notes.txt").write_text("not a structure")
    return folder


def test_json_has_the_rows_of_the_python_api(model_file):
    (structure,) = json.loads(
        phisical("check", model_file, "--format", "json", "--query", "χ|φ+ψ", "--step", 5).stdout
    )["structures"]
    assert structure["source"] == str(model_file)
    assert_same_rows(structure["residues"], pc.check(model_file, "chi|phi,psi", 5).records())


@pytest.mark.parametrize("start_method", ["default", "spawn"])
def test_a_batch_goes_on_past_a_bad_file(folder, start_method):
    arguments = ["check", str(folder), "--format", "csv", "--jobs", "2"]
    script = (
        "import multiprocessing, sys; multiprocessing.set_start_method('spawn');"
        f"from phisical_core.cli import main; sys.exit(main({arguments!r}))"
    )
    done = (
        phisical(*arguments)
        if start_method == "default"
        else subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    )
    sources = [os.path.basename(line["source"]) for line in csv.DictReader(io.StringIO(done.stdout))]
    assert sources == ["a.PDB"] * 21 + ["c.cif"] * 5
    assert (done.returncode, done.stderr) == (2, f"phisical: {folder / 'b.pdb'}: the file is empty\n")


def test_outliers_fail_a_pipeline_only_on_request(folder):
    flawed, sound = str(folder / "a.PDB"), str(folder / "deeper")
    assert [
        main(["check", *each]) for each in ([flawed], [flawed, "--fail-on-outliers"], [sound, "--fail-on-outliers"])
    ] == [0, 1, 0]


def test_nothing_is_lost_to_an_output_file(folder, capsys):
    report, model = folder / "report.json", folder / "a.PDB"
    before = model.read_bytes()
    assert main(["check", str(model), "-o", str(report)]) == 0
    assert main(["check", str(folder / "b.pdb"), "-o", str(report)]) == 2
    assert json.loads(report.read_text())["structures"][0]["summary"]["outlier"] == 2
    assert main(["check", str(folder / "deeper"), "-o", str(model)]) == 2
    assert model.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("check model.pdb --query chi9", "unknown term 'chi9'"),
        ("check model.pdb --step x", "step must be"),
        ("check model.pdb --models nowhere", "ALA.json"),
        ("check model.pdb -o no/such/folder.csv", "cannot write"),
        ("plot model.pdb B:2 -o a.png", "no amino-acid residue B 2"),
        ("plot model.pdb -o a.doc", ".png, .svg or .pdf"),
        ("suggest model.pdb A:8", "no side-chain torsion"),
        ("sample ALA --given chi1=60", "no term 'chi1'"),
        ("sample ALA --given phi", "cannot read"),
    ],
)
def test_a_mistake_gets_one_line(model_file, monkeypatch, capsys, arguments, words):
    monkeypatch.chdir(model_file.parent)
    assert main(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line


def test_a_console_without_greek_gets_the_report(model_file):
    path = model_file.rename(model_file.with_name("αβ.pdb"))
    done = phisical("check", path, env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr) == (0, "")
    assert "LEU A 11" in done.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_progress_shows_on_a_terminal(folder):
    ours, theirs = os.openpty()
    subprocess.run([sys.executable, "-m", "phisical_core", "check", folder], stdout=subprocess.DEVNULL, stderr=theirs)
    assert "2 of 3 files" in os.read(ours, 4096).decode()


def test_samples_are_seeded_and_keep_what_is_given(capsys):
    outputs = []
    for seed in ("1", "1", "2"):
        main(["sample", "ser", "-n", "4", "--seed", seed, "--given", "φ=-60,prepro=1"])
        outputs.append(capsys.readouterr().out)
    assert outputs[0] == outputs[1] != outputs[2]
    assert [(line["phi"], line["prepro"]) for line in csv.DictReader(io.StringIO(outputs[0]))] == [("-60.00", "1")] * 4


@pytest.mark.parametrize("example", examples("console"))
def test_documented_commands_run(model_file, folder, monkeypatch, example):
    monkeypatch.chdir(model_file.parent)
    (folder / "b.pdb").unlink()
    folder.rename("structures")
    if "--map" in example:
        coefficients(crystal_of(flawed())).write_to_file("refined.mtz")
    shutil.copy(model_file, "next.pdb")
    for line in example.splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert (program, main(arguments)) == ("phisical", 0), line


@pytest.mark.parametrize("example", examples("python"))
def test_documented_python_runs(model_file, monkeypatch, capsys, example):
    monkeypatch.chdir(model_file.parent)
    shutil.copy(model_file, "next.pdb")
    exec(example, {})
    assert capsys.readouterr().out


def test_suggest_is_for_the_part_at_fault_unless_told(tmp_path):
    path = write(tmp_path / "cis.pdb", peptide("ALA LEU ALA", {2: {"omega": 5}}))
    by_default, told = (phisical("suggest", path, "A:2", *more).stdout for more in ((), ("--part", "sidechain")))
    assert ("make trans" in by_default, "make trans" in told, " mt " in told) == (True, False, True)


def test_a_map_given_as_a_model_is_called_a_map(tmp_path):
    (tmp_path / "a.mtz").write_bytes(b"MTZ " + bytes(400))
    assert "this is a map" in phisical("check", tmp_path / "a.mtz").stderr
