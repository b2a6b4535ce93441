import csv
import io
import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

import phisical_core as pc
from phisical_core.cli import main
from phisical_core.reports.formats import save_results
from phisical_core.result import full_check

from support.peptides import change, flawed, peptide, table, write
from support.rounds import ECLIPSED, disguised, trimer


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "one.pdb", trimer(ECLIPSED, ECLIPSED, None))
    write(tmp_path / "two.cif", disguised(trimer(None, ECLIPSED, ECLIPSED)))

    def run(command, code=0):
        assert main(command.split()) == code
        printed = capsys.readouterr()
        return printed.out + printed.err

    return run


def lines(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_marks_are_made_carried_and_removed(run):
    run("check one.pdb --fail-on-outliers", 1)
    run("mark one.pdb A:11 B:11 --marks marks.json --comment =strained")
    assert "2 residues reviewed, with 2 outliers" in run("check one.pdb --fail-on-outliers --marks marks.json")
    assert "1 mark lapsed" in run("check two.cif --fail-on-outliers --marks marks.json", 1)
    rows = lines(run("check two.cif --marks marks.json -f csv"))
    assert [(r["chain"], r["number"], r["comment"]) for r in rows if r["reviewed"] == "1"] == [
        ("C", "111", "'=strained")
    ]
    run("mark two.cif --marks marks.json --prune")
    assert list(map(str, pc.Marks.load("marks.json"))) == ["LEU B 11"]
    assert run("mark one.pdb B:11 --marks marks.json --remove") == "no marks\n"


def test_a_mark_for_later_is_in_every_report_and_is_not_mended(run):
    assert "holds (fix later)" in run("mark one.pdb A:11 --marks m.json --later --comment rethread")
    text = run("check one.pdb --marks m.json --fail-on-outliers", 1)
    assert "2 residues marked to fix later: LEU A 11; LEU B 11" in text
    assert all("To fix later (rethread)." in each for each in (text, run("check one.pdb --marks m.json -f coot")))
    rows = lines(run("check one.pdb --marks m.json -f csv"))
    assert [(row["chain"], row["reviewed"]) for row in rows if row["later"] == "1"] == [("A", "0"), ("B", "0")]
    assert json.loads(run("check one.pdb --marks m.json -f json"))["structures"][0]["summary"]["later"] == 2
    assert lines(run("check one.pdb --marks m.json -f summary"))[0]["later"] == "2"
    marked, plain = (run(f"compare one.pdb two.cif {options}") for options in ("--marks m.json", ""))
    assert marked.splitlines()[:2] == plain.splitlines()[:2]
    assert "(to fix later: rethread)" in marked
    mended = [[each["number"] for each in pc.mend("one.pdb", marks=marks).changes] for marks in (None, "m.json")]
    assert [11 in each for each in mended] == [True, False]
    assert "leave out --later" in run("mark one.pdb A:11 --marks m.json --later --remove", 2)


@pytest.mark.parametrize("command", ["check one.pdb -o", "compare one.pdb two.cif -o", "check one.pdb -f csv -o"])
@pytest.mark.parametrize("name", ["marks.json", "marks.json.gz"])
def test_no_report_replaces_marks(run, command, name):
    run(f"mark one.pdb A:11 --marks {name} --no-copies")
    assert "is a file of marks" in run(f"{command} {name}", 2)
    assert len(pc.Marks.load(name)) == 1


def test_runs_at_the_same_time_keep_every_mark_and_removal(run):
    run("mark one.pdb A:11 --marks m.json --no-copies")
    command = [sys.executable, "-m", "phisical_core", "mark", "--no-copies", "--marks", "m.json", "one.pdb"]
    runs = [subprocess.Popen(command + each.split()) for each in ("B:11", "C:11", "A:11 --remove")]
    assert [each.wait() for each in runs] == [0, 0, 0]
    assert sorted(map(str, pc.Marks.load("m.json"))) == ["LEU B 11", "LEU C 11"]


def test_the_marks_of_another_protein_are_only_counted(run, tmp_path):
    write(tmp_path / "other.pdb", peptide("TRP TYR " * 10))
    run("mark two.cif B:111 --marks m.json")
    assert run("mark other.pdb --marks m.json --prune") == "1 mark of other proteins\n"
    assert "not found" not in run("check other.pdb --marks m.json")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("check one.pdb --marks absent.json", "cannot read the marks"),
        ("mark one.pdb A:11 --marks two.cif", "not a file of PhiSiCal's marks"),
        ("mark one.pdb A:99 --marks marks.json", "no amino-acid residue A 99"),
        ("check one.pdb --min-b 9 --max-b 1", "cannot be above"),
        ("compare one.pdb two.cif -o two.cif", "is an input"),
        ("compare one.pdb two.cif -o list.py", "cannot be saved"),
    ],
)
def test_bad_input_gets_one_line(run, command, message):
    (line,) = run(command, 2).splitlines()
    assert message in line


def test_every_format_of_a_comparison_says_the_same(run):
    expected = {("B", "fixed"), ("C", "remains"), ("A", "new")}
    for rows in (
        json.loads(run("compare one.pdb two.cif -f json"))["residues"],
        lines(run("compare one.pdb two.cif -f csv")),
    ):
        assert {(row["chain"], row["change"]) for row in rows if int(row["number"]) == 111} == expected
    fixed, new = (sum(row["change"] == change for row in rows) for change in ("fixed", "new"))
    assert run("compare one.pdb two.cif --fail-on-new", 1).startswith(f"one.pdb -> two.cif: {fixed} fixed, {new} new")
    for form in ("text", "html"):
        assert (
            "LEU A 111 (was LEU C 11)"
            in run(f"compare one.pdb two.cif -f {form}").split("New problems")[1].split("that remain")[0]
        )


def test_a_comment_stays_text_in_a_comparison(run):
    run("mark one.pdb B:11 --marks marks.json --comment <b>psi,degraded")
    assert "(reviewed: &lt;b&gt;psi,degraded)" in run("compare one.pdb two.cif --marks marks.json -f html")


def test_a_folder_opens_with_a_line_for_each_file(run):
    rows = lines(run("check . -f summary -j 1"))
    assert [float(row["sidechain_z"]) for row in rows] == [
        full_check(row["source"]).summary()["sidechain_z"] for row in rows
    ]
    heading, *overview = (line.split() for line in run("check . -j 1").split("\n\n")[0].splitlines())
    assert len(overview) == len(rows) == 2
    for cells, row in zip(overview, rows, strict=True):
        assert cells[0] == row["source"]
        assert list(map(float, cells[1:])) == [float(row[name]) for name in heading[1:]]


@pytest.mark.parametrize("form", ["text", "json", "csv", "html", "summary", "coot"])
def test_every_format_can_be_filtered(run, form):
    assert run(f"check two.cif -f {form} --min-b 20") == run(f"check two.cif -f {form}")
    assert "eclipsed" not in run(f"check two.cif -f {form} --min-plddt 70")


@pytest.mark.parametrize("version", ["0.9", "1.x"])
def test_the_coot_script_lists_the_problems_and_names_stay_text(tmp_path, monkeypatch, version):
    atoms = change(flawed(), chain="'])\n\"\\é")
    save_results([full_check(table(atoms)), full_check(table(peptide()))], tmp_path / "list.py")
    script, lists, centres = (tmp_path / "list.py").read_text("ascii"), [], []

    def dialog_box_of_buttons(window_name, geometry, buttons, close_button_label):
        lists.append([[label, *(go("button") or centres[-1])] for label, go in buttons])

    monkeypatch.setitem(sys.modules, "coot", SimpleNamespace(set_rotation_centre=lambda *xyz: centres.append(xyz)))
    if version == "0.9":
        exec(script, {"dialog_box_of_buttons": dialog_box_of_buttons})
    else:
        monkeypatch.setitem(sys.modules, "coot_gui", SimpleNamespace(dialog_box_of_buttons=dialog_box_of_buttons))
        exec(script, {})
    assert len(lists) == 2
    ((label, *xyz),) = (place for place in lists[0] if place[0].startswith("LEU"))
    assert label.startswith("LEU '])\\n\"\\\\xe9 11 (")
    assert "eclipsed" in label
    assert xyz == pytest.approx(next(atom.xyz for atom in atoms if (atom.number, atom.name) == (11, "CA")))
