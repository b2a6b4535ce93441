import json
import re
import statistics

import pytest

import phisical_core as pc
from phisical_core.cli import main
from phisical_core.maps import read_difference_map

from support.density import coefficients, crystal_of
from support.peptides import ALL_TWENTY, peptide, shifted, write
from support.places import STRUCTURES


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Phe 14 is built as m, and its density is at t."""
    folder = tmp_path_factory.mktemp("maps")
    write(folder / "model.pdb", peptide(ALL_TWENTY))
    write(folder / "moved.pdb", shifted(peptide(ALL_TWENTY), (3, -4, 2)))
    write(folder / "nudged.pdb", shifted(peptide(ALL_TWENTY), (0, 0.8, 0)))
    truth = crystal_of(peptide(ALL_TWENTY, {14: {"chi1": -175, "chi2": 80}}))
    coefficients(truth, labels=("F", "PHI")).write_to_file(str(folder / "a.mtz"))
    return folder


MAP = ["--map", "a.mtz", "--map-labels", "F,PHI"]


def test_check_reports_the_fits_and_names_a_model_that_is_not_in_the_map(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    assert main(["check", "model.pdb", "moved.pdb", "-f", "json", "-j", "2", *MAP]) == 2
    printed = capsys.readouterr()
    (found,) = json.loads(printed.out)["structures"]
    assert found["residues"] == pc.check("model.pdb", map=pc.read_map("a.mtz", "F,PHI")).records()
    assert [row["number"] for row in found["residues"] if "no density" in row["why"]] == [14]
    assert found["summary"]["map"] == {"name": "a.mtz", "coverage": 1, "message": ""}
    assert "moved.pdb: a.mtz does not belong to this model" in printed.err


@pytest.mark.parametrize("command", ["check {}", "check {} -f csv", "suggest {} A:14", "plot {} A:14 -o a.svg"])
def test_every_command_says_once_that_a_map_is_out_of_register(folder, monkeypatch, capsys, command):
    monkeypatch.chdir(folder)
    assert main([*command.format("nudged.pdb").split(), *MAP]) == 0
    (length,) = re.findall(r"a.mtz is (\S+) A out of register", "".join(capsys.readouterr()))
    assert float(length) == pytest.approx(0.8, abs=0.15)


def test_suggest_lists_the_present_conformation_and_the_fits(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    assert main(["suggest", "model.pdb", "A:14", *MAP]) == 0
    sentence, header, present, first, *_ = capsys.readouterr().out.splitlines()
    assert "no density for this side chain" in sentence
    assert header.split() == ["#", "rotamer", "chi", "chance", "probability", "bits", "clashes", "fit"]
    assert (present.split()[:2], first.split()[:2]) == (["now", "m-80"], ["1", "t80"])
    assert float(present.split()[8]) < 0.15 < 0.6 < float(first.split()[8])


@pytest.mark.parametrize("entry", ["1cbs", "5c11", "3pqr", "6i5a", "3j6b", "3jb0"])
def test_real_maps_show_their_models(entry):
    """REFMAC's and Phenix's labels; an oblique box; axes z, y, x; ORIGIN; ORIGIN with a start and a zero stamp."""
    if not (folder := STRUCTURES.parent / "maps" / entry).exists():
        pytest.skip("needs the entries in ../shared/maps")
    result = pc.check(next(folder.glob("model.*")), map=(path := next(folder.glob("map.*"))))
    fits = result.columns(["backbone_fit"])["backbone_fit"]
    assert None not in fits
    assert 0.6 < statistics.median(fits) < 1
    if path.suffix == ".mtz":
        with pytest.raises(pc.PhisicalError, match="is a difference map"):
            result.with_map(read_difference_map(path))
