import gc
import html
import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.image import imread

import phisical_core as pc
from phisical_core.palette import MARKER_COLOR, MARKER_OFFSET

from support.compare import assert_same_rows
from support.peptides import change, flawed, peptide, rows, table, with_conformers, write
from support.places import PHI_PSI_COUNTS, ROOT, entry, examples, unpacked


def looks(structure):
    return structure.atoms.colors.tolist(), structure.residues.ribbon_colors.tolist(), len(structure.child_models())


def reported(cx, folder):
    cx(f'phisical report saveFile "{folder / "rows.json"}"')
    return [row for one in json.loads((folder / "rows.json").read_text())["structures"] for row in one["residues"]]


def test_the_toolshed_finds_the_bundle_and_its_help(cx):
    info = cx.session.toolshed.find_bundle("ChimeraX-PhiSiCal", cx.session.logger)
    assert (info.version, [(tool.name, tool.categories) for tool in info.tools]) == (
        pc.__version__,
        [("PhiSiCal", ["Structure Analysis"])],
    )
    with open(info.get_path("docs/user/commands/phisical.html"), encoding="utf-8") as page:
        assert set(re.findall(r'id="(\w+)"', page.read())) == {command.name.split()[1] for command in info.commands}


@pytest.mark.parametrize("tab", ["PhiSiCal", "Molecule Display"])
def test_the_toolbar_buttons_run_commands_on_the_selected_structures(cx, structure, model_file, tab):
    cx(f'open "{model_file}"')
    sections = cx.session.toolbar._toolbar[tab]
    buttons = {label: button for section in sections.values() for label, button in section.items()}

    def press(label):
        name, info, icon, *_ = buttons[label]
        assert os.path.isfile(icon)
        cx.log.clear()
        info.run_provider(cx.session, name, cx.session.toolbar, display_name=label)
        return cx.log[0][1].removeprefix("Executing:").strip()

    assert press("Check") == "phisical color"
    assert cx.painted("#1:11") == cx.painted("#2:11") == {"outlier"}
    cx("select #2:3")
    assert press("Clear") == "phisical clear #2"
    assert (cx.painted("#1:11"), cx.painted("#2")) == ({"outlier"}, {None})
    assert press("Bits") == "phisical color #2 mode compression"
    assert press("Inspect") == "phisical inspect"
    assert "#2 ASN A 3" in "".join(message for _, message in cx.log)
    if tab == "PhiSiCal":
        labels = ["Mistakes", "Ensemble", "Next", "Previous", "Mark", "Report", "Live", "Live", "Mesh", "Mesh"]
        assert [press(label).removeprefix("phisical ") for label in labels] == [
            *("color #2 mode mistakes", "color #2 mode ensemble", "next", "previous", "mark", "report"),
            *("live true", "live false", "mesh false", "mesh true"),
        ]
        assert press("Mend") == "phisical mend #2"
        assert {repair.name.split()[-1] for repair in cx.viewer.inspector.history.repairs} == {"#2"}
        assert sections["__layout__"] == {"Review": {"Color"}, "Rebuild": {"Review"}}


def test_colours_attributes_selectors_markers_and_key(cx, structure):
    cx("phisical color")
    expected = rows(flawed())
    assert [cx.painted(f":{row['number']}") for row in expected] == [{row["category"]} for row in expected]
    assert structure.residues.ribbon_colors.tolist() == cx.atoms("@CA").colors.tolist()
    assert [residue.phisical_sidechain_bits for residue in structure.residues] == pytest.approx(
        [row["sidechain_bits"] for row in expected], abs=0.01
    )
    assert (
        cx.numbers("phisical_outlier")
        == cx.numbers("::phisical_bits<-4")
        == cx.numbers('::phisical_category="outlier"')
        == [11, 13]
    )
    assert cx.numbers("phisical_allowed") == [row["number"] for row in expected if row["category"] == "allowed"]
    beads = cx.balls(MARKER_COLOR)[:, :3] - cx.atoms("phisical_borderline & @CA").coords
    assert np.linalg.norm(beads, axis=1) == pytest.approx(MARKER_OFFSET, abs=1e-3)
    assert [label for _, label in cx("key").rgbas_and_labels] == ["outlier", "allowed", "favored", "unscored"]
    cx("color byattribute phisical_sidechain_bits")
    assert cx.painted(":11") == {None}


def test_markers_are_not_saved_with_the_model(cx, structure, tmp_path):
    cx("phisical color")
    for name in ("out.pdb", "out.cif"):
        cx(f'save "{tmp_path / name}" #1')
        # ChimeraX 1.7.1's mmCIF writer leaves a sequence as garbage. Collected after its structure has been closed, it
        # can end whichever test is then running in a segmentation fault, with or without our bundle.
        gc.collect()
        assert cx(f'open "{tmp_path / name}"')[0].num_atoms == structure.num_atoms


def test_clear_undo_and_redo_give_back_exactly_what_was_there(cx, structure):
    cx("rainbow; color byhetero; transparency :3 50 target ac")
    plain = looks(structure)
    cx("phisical color; color :4 cyan")
    touched = looks(structure)
    cx("phisical color mode compression")
    scaled = looks(structure)
    for command, expected in (("undo", touched), ("redo", scaled), ("undo; undo; undo", plain)):
        cx(command)
        assert looks(structure) == expected
    assert not hasattr(structure.residues[0], "phisical_bits")
    cx("phisical color :1-12; phisical color mode compression; phisical color; phisical clear")
    assert (looks(structure), len(cx.session.models)) == (plain, 1)
    cx("undo")
    assert cx.painted(":11") == {"outlier"}


def test_the_users_own_key_stays(cx, structure):
    key = cx("key red:low blue:high")
    cx("phisical color; phisical clear")
    assert [label for _, label in key.rgbas_and_labels] == ["low", "high"]
    assert not key.deleted


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("color query chi9", "unknown term"),
        ("color :999", "no atoms"),
        ("color step 99", "step"),
        ("report saveFile a.doc", "format"),
        ("suggest :11,12", "one residue"),
        ("suggest :11 apply 99", "not 99"),
        ("suggest :8", "no side-chain torsion"),
    ],
)
def test_a_mistake_is_a_user_error_and_changes_nothing(cx, structure, command, words):
    from chimerax.core.errors import UserError

    before = looks(structure)
    with pytest.raises(UserError, match=words):
        cx(f"phisical {command}")
    assert (looks(structure), cx.session.undo.top_undo_name()) == (before, None)


@pytest.mark.parametrize("chain", ["A", "<i>;close"])
def test_the_links_in_the_log_go_to_the_residues(cx, tmp_path, chain):
    cx(f'open "{write(tmp_path / "a.cif", change(flawed(), chain=chain))}"')
    cx("hide")
    cx.log.clear()
    cx("phisical color")
    (summary,) = [message for _, message in cx.log if "PhiSiCal" in message]
    assert "<i>" not in summary
    links = re.findall(r'href="cxcmd:(.*?)">.*? (\d+)</a>', summary)
    assert {"11", "13"} <= {number for _, number in links}
    for link, number in links:
        cx(html.unescape(link))
        assert int(number) in cx.in_focus()
        assert len(cx.in_focus()) <= 3


def test_stepping_shows_each_problem_in_turn(cx, structure):
    cx("hide")
    result = pc.check(table(flawed()))
    visited = []
    for step in ("next", "next", "previous"):
        cx(f"phisical {step}")
        visited.append(np.median(cx.in_focus()))
    assert visited == [result.label(result.worklist[index]).number for index in (0, 1, 0)]


def test_a_session_keeps_it_all_and_opens_without_the_bundle(cx, structure, tmp_path):
    cx("rainbow")
    plain = looks(structure)
    cx("phisical color; phisical live; phisical mark :13; phisical suggest :11 preview 1")
    coloured, path = looks(structure), tmp_path / "saved.cxs"
    cx(f'save "{path}"')

    script = f"""
import sys; sys.path.append("..")
sys.modules["chimerax.phisical"] = None
from support import headless_chimerax
session, log = headless_chimerax.start({str(tmp_path)!r}, without="ChimeraX-PhiSiCal")
from chimerax.core.commands import run
run(session, 'open "{path}"', log=False)
complaints = [level for level, _ in log if level != "note"]
print(complaints, session.models.list(model_id=(1,))[0].atoms.colors.tolist(), file=sys.__stdout__)
"""
    without = subprocess.run([sys.executable, "-c", script], cwd=ROOT / "tests", capture_output=True, text=True)
    assert without.stdout.strip() == f"[] {coloured[0]}", without.stderr

    cx(f'open "{path}"')
    (restored,) = cx.atoms("#1").unique_structures
    assert looks(restored) == coloured
    assert cx.numbers("phisical_outlier") == [11, 13]
    cx("phisical color mode compression; undo; phisical clear")
    assert (looks(restored), len(cx.session.models)) == (plain, 1)


def test_the_picture_shows_the_problems(cx, structure, tmp_path):
    cx("lighting simple; windowsize 400 300; show; view :10-14; phisical color; key delete")
    cx(f'save "{tmp_path / "a.png"}"')
    red, green, blue = imread(tmp_path / "a.png")[..., :3].T
    assert np.count_nonzero((red > 0.5) & (green < 0.4 * red) & (blue < 0.2)) > 20  # outliers
    assert np.count_nonzero((blue > 0.5) & (green < 0.6 * red)) > 5  # a marker


def test_rows_are_those_of_the_other_interfaces(cx, tmp_path):
    atoms = with_conformers(
        flawed(), change(flawed(), lambda atom: atom.name == "NZ", xyz=lambda atom: tuple(np.add(atom.xyz, 0.2)))
    )
    atoms += change(peptide(), model=2)
    cx(f'open "{write(tmp_path / "a.pdb", atoms)}"')
    assert_same_rows(reported(cx, tmp_path), rows(atoms))


@pytest.mark.parametrize("name", PHI_PSI_COUNTS)
def test_and_so_they_are_for_awkward_entries(cx, tmp_path, command_line, name):
    cx(f'open "{unpacked(name, tmp_path)}" autoStyle false logInfo false')
    expected = command_line(entry(name))
    found = reported(cx, tmp_path)
    if name == "3jqh.cif":  # ChimeraX keeps one residue type at each position
        found, expected = (
            [row for row in each if row["number"] not in (1, 2, 14, 15, 16)] for each in (found, expected)
        )
    assert_same_rows(found, expected, but=["segment"])  # and it keeps no segments


@pytest.mark.parametrize("example", examples("chimerax"))
def test_documented_commands_run(cx, structure, model_file, monkeypatch, example):
    monkeypatch.chdir(model_file.parent)
    for line in example.splitlines():
        cx(line)
    assert any("PhiSiCal" in message or "bits" in message for _, message in cx.log)


def test_a_reopened_session_carries_on_as_it_was_coloured(cx, structure, tmp_path):
    cx("phisical color :5-15 query sidechain")
    for verb in ("save", "open"):
        cx(f'{verb} "{tmp_path / "a.cxs"}"')
    cx("phisical clear; undo")
    assert (11 in cx.numbers("phisical_outlier"), "balls" in cx.drawn("markers")) == (True, True)
    cx("phisical suggest :11 apply 1")
    assert [cx.painted(f":{number}") for number in (11, 13, 2)] == [{"favored"}, {"favored"}, {None}]
    assert cx.numbers("phisical_outlier") == []


def test_undo_is_refused_where_it_would_tear_the_residue(cx, structure):
    from chimerax.core.errors import UserError

    cx("phisical suggest :11 apply 1")
    cx.atoms("@CA").coords += 3
    shifted = structure.atoms.coords
    with pytest.raises(UserError, match="cannot be undone"):
        cx("undo")
    assert np.array_equal(structure.atoms.coords, shifted)


def test_stepping_keeps_to_what_is_shown(cx, structure, model_file):
    cx(f'open "{model_file}"')
    cx("hide; phisical color; hide #1 models; phisical next")
    assert [each.id for each in cx.atoms("@@display").unique_structures] == [(2,)]
