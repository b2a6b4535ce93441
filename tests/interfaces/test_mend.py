"""`phisical mend`, judged by reading what it wrote with gemmi."""

import csv
import json
import os
import subprocess
import sys

import gemmi
import pytest

from phisical_core.cli import main, suggest

from support import density, flips, tutorial
from support.places import shipped_with_pymol


@pytest.fixture
def spoilt(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return flips.write_flipped_stretch(tmp_path / "model.pdb")


def astray(path, sound):
    """The flipped peptides whose O is still far from where it belongs."""
    chain, truth = gemmi.read_structure(str(path))[0][0], sound[0][0]
    oxygens = {number: [each[str(number - 1)][0]["O"][0].pos for each in (chain, truth)] for number in flips.FLIPPED}
    return [number for number, (one, other) in oxygens.items() if one.dist(other) > 1]


def test_it_mends_a_copy_and_lists_the_changes(spoilt, tmp_path, capsys):
    before = (tmp_path / "model.pdb").read_bytes()
    assert astray("model.pdb", spoilt) == list(flips.FLIPPED)
    assert main(["mend", "model.pdb", "-o", "mended.cif.gz", "--changes", "list.csv"]) == 0
    assert (astray("mended.cif.gz", spoilt), (tmp_path / "model.pdb").read_bytes()) == ([], before)
    with open("list.csv") as file:
        flipped = [int(line["number"]) for line in csv.DictReader(file) if line["name"] == "flip"]
    said = capsys.readouterr()
    assert (sorted(flipped), said.out.count("trans -> flip"), said.err) == (list(flips.FLIPPED), 2, "")


def test_it_takes_a_map_leaves_marked_residues_and_replaces_its_input_if_asked(spoilt, tmp_path, capsys):
    crystal = spoilt.clone()
    crystal.cell, crystal.spacegroup_hm = gemmi.UnitCell(70, 70, 70, 90, 90, 90), "P 1"
    density.coefficients(crystal, 2.5).write_to_file("truth.mtz")
    first, second = flips.FLIPPED
    assert main(["mark", "model.pdb", f"D:{first}", "--marks", "marks.json"]) == 0
    options = ["--overwrite", "--marks", "marks.json", "--map", "truth.mtz", "--changes", "list.json"]
    assert main(["mend", "model.pdb", "-o", "model.pdb", *options]) == 0
    assert astray("model.pdb", spoilt) == [first]
    changes = json.loads((tmp_path / "list.json").read_text())["changes"]
    (flip,) = (each for each in changes if each["name"] == "flip" and each["change"] == "made")
    assert (flip["number"], flip["fit"] > flip["before_fit"] + 0.2) == (second, True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["-o", "./model.pdb"], "is the model itself"),
        (["-o", "mended.txt"], "end it in .pdb or .cif"),
        (["-o", "nowhere/mended.pdb"], "No such file"),
        (["-o", "folder.pdb"], "it is a folder"),
        (["-o", "a.pdb", "--changes", "list.html"], "end its name in .txt"),
        (["-o", "a.pdb", "--changes", "nowhere/list.csv"], "No such file"),
    ],
)
def test_a_bad_output_is_refused_before_the_work(spoilt, tmp_path, monkeypatch, capsys, options, words):
    (tmp_path / "folder.pdb").mkdir()
    monkeypatch.delattr(suggest, "full_check")
    assert main(["mend", "model.pdb", *options]) == 2
    assert words in capsys.readouterr().err
    assert sorted(os.listdir()) == ["folder.pdb", "model.pdb"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_progress_and_an_interrupt_writes_nothing(tmp_path):
    import signal

    from support.places import shipped_with_pymol

    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "phisical_core", "mend", shipped_with_pymol("1tii.pdb"), "-o", tmp_path / "a.pdb"]
    with subprocess.Popen(
        command, stderr=theirs, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as run:
        os.close(theirs)
        assert " suspects" in os.read(ours, 4096).decode()
        run.send_signal(signal.SIGINT)
    os.close(ours)
    assert (run.returncode, os.listdir(tmp_path)) == (130, [])


def test_the_tutorial_mends_its_planted_mistakes(tmp_path, monkeypatch):
    deposited = shipped_with_pymol("1hpv.pdb")
    tutorial.make_files(tmp_path)
    monkeypatch.chdir(tmp_path)
    for line in tutorial.steps("console"):
        program, *arguments = line.split()
        assert (program, main(arguments)) == ("phisical", 0), line
    tutorial.assert_mended(tmp_path, deposited)
