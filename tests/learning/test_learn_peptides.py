import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

from phisical_core.cli import main
from phisical_core.kinds import PEPTIDE
from phisical_core.kinds.peptide import chance as peptide
from phisical_core.learning import Corpus, family_folds, opened
from phisical_core.mistakes import FOLDER_VARIABLE, load_weights
from phisical_core.result import full_check

from support.flips import afresh, flipped, spread_rows, toxin, write_toxin


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """The arguments of `phisical learn`: 1TII as it is, and with every 17th peptide flipped."""
    folder, sound = tmp_path_factory.mktemp("learn"), full_check(toxin())
    wrong = spread_rows(sound, 17)
    write_toxin(folder / "sound", sound.xyz)
    write_toxin(folder / "labelled", flipped(sound, wrong))
    with (folder / "labels.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["structure", "chain", "number", "peptide"])
        for row, label in enumerate(sound.labels(sound.rows)):
            writer.writerow(["toxin", label.chain, label.number, "flipped" if row in wrong else "right"])
    return [str(folder / name) for name in ("sound", "labelled", "labels.csv")]


def test_a_short_run_learns_to_find_flips_and_can_be_used(data, tmp_path, monkeypatch):
    pytest.importorskip("optax")
    assert main(["learn", *data, "-o", str(tmp_path), "--part", "peptide", "--effort", "0.005", "-j", "1"]) == 0
    atoms = toxin()
    others = spread_rows(sound := full_check(atoms), 23)
    shipped = afresh(atoms, xyz := flipped(sound, others)).chances.peptide
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    own = afresh(atoms, xyz).chances.peptide
    assert np.isin(others, np.flatnonzero(own >= 0.5)).mean() > 0.7
    assert np.nanmean(np.delete(own, others) >= 0.5) < 0.03
    assert np.nanmax(np.abs(own - shipped)) > 0.01
    provenance = load_weights("peptide", peptide.VERSION).provenance
    assert (provenance["seed"], provenance["data"]["sound"]["files"]) == (0, 1)
    assert provenance["flipped"] == len(spread_rows(sound, 17))


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ("structure,chain\n", "no column number"),
        ("structure,chain,number,peptide\ntoxin,D,3,odd\n", "'odd'"),
        ("structure,chain,number,peptide\nother,D,3,right\n", "names none of the structures"),
        ("structure,chain,number,peptide\ntoxin,D,3,right\n", "both right and flipped"),
    ],
)
def test_a_bad_table_gets_one_line(data, tmp_path, capsys, table, complaint):
    pytest.importorskip("optax")
    (tmp_path / "table.csv").write_text(table)
    assert main(["learn", *data[:2], str(tmp_path / "table.csv"), "-o", str(tmp_path), "--part", "peptide"]) == 2
    assert complaint in capsys.readouterr().err


def test_each_labelled_set_is_read_with_its_own_table(data, tmp_path):
    other = Path(shutil.copytree(data[1], tmp_path / "other"))
    (other / "labels.csv").write_text("structure,chain,number,peptide\ntoxin,D,3,isomer\n")
    archive = shutil.make_archive(tmp_path / "packed", "gztar", tmp_path, "other")
    with opened([Path(path) for path in (*data, archive, other)]) as (sound, *sets):
        corpus = Corpus(sound, sets, [PEPTIDE])
        words = corpus.labelled(lambda example: set(example.labels["peptide"].tolist()))
        assert corpus.provenance["table"]["files"] == 3
    assert words == [{"right", "flipped"}, {"", "isomer"}, {"", "isomer"}]
    assert not sets[1].folder.exists()


@pytest.mark.parametrize(
    ("name", "complaint"),
    [("cut.tar.xz", "cannot unpack"), ("second.csv", "nor a table that follows"), ("absent", "no such"), ("", "has 0")],
)
def test_a_bad_labelled_set_gets_one_line(data, tmp_path, capsys, name, complaint):
    pytest.importorskip("optax")
    for each in ("cut.tar.xz", "second.csv"):
        (tmp_path / each).write_bytes(b"\xfd7zXZ")
    assert main(["learn", *data, str(tmp_path / name), "-o", str(tmp_path), "--part", "peptide"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert complaint in line


def test_earlier_weights_are_not_replaced_unasked(data, tmp_path, capsys):
    (tmp_path / "mistakes-peptide.npz").write_text("mine")
    assert main(["learn", *data, "-o", str(tmp_path)]) == 2
    assert "--force" in capsys.readouterr().err
    assert (tmp_path / "mistakes-peptide.npz").read_text() == "mine"


def test_a_family_stays_in_one_fold():
    families = [f"family {index % 40}" for index in range(200)]
    folds = family_folds(families)
    assert (folds.reshape(5, 40) == family_folds(families[:40])).all()
    assert set(folds) == set(range(5))
