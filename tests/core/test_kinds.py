"""A new kind of mistake is one package and one entry: a toy one is added to a copy of the core, and looked for."""

import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest

from phisical_core import palette
from phisical_core.mixtures import SHIPPED
from phisical_core.result import FIELDS, full_check

from support.peptides import flawed, table, xyz_of
from support.places import ROOT

# In `flawed()`, this is Leu 11, which is a named mistake and an outlier as well, and Lys 12.
PACKAGE = '''"""A leucine and the lysine after it are exchanged."""

import numpy as np

from ...chemistry import RESTYPES
from ...mistakes import Kind, Marker, in_ten
from ...structure import Layout


def examine(conformation, weights, rows):
    restype, topology = conformation.topology.restype, conformation.topology
    leucine, lysine = restype == RESTYPES["LEU"], restype == RESTYPES["LYS"]
    pair = leucine & lysine[topology.following] | lysine & leucine[topology.previous]
    return np.where(pair, 0.55 + 0.05 * lysine, 0.01)[rows, None]


KIND = Kind(
    name="swap",
    noun="exchanged pair",
    subject="order",
    examine=examine,
    disturbed=lambda conformation, earlier_xyz, moved: moved[:0],
    weigh=lambda conformation, weights, findings: findings[:, 0],
    find=lambda chances: list(np.flatnonzero(chances["swap"] >= 0.5).reshape(-1, 2)),
    names=lambda chances, rows: ["exchanged residues"] * len(rows),
    sentences=lambda chances, mistakes: [f"Rows {m.rows} are exchanged ({in_ten(m.chance)})" for m in mistakes],
    marker=lambda chances, rows: Marker(chances.conformation.xyz[Layout(chances.conformation).anchors(rows)]),
    fields={"swap_shift": (int, lambda chances, rows: [int(each) or None for each in chances.named_as("swap")[rows]])},
    precedence=1,
    main_chain=True,
)
'''
SENTENCE = "Rows (10, 11) are exchanged (6 in 10)"
LOOK = """
import pickle, sys
from types import SimpleNamespace
import numpy as np
import phisical_core as pc
from phisical_core.result import full_check
from phisical_core.reports import FORMATS, render, write_report
from phisical_core.viewer import Markup, RowFilter
from phisical_core.viewer.focus import focus_on
from support.peptides import flawed, table

def refusal(*arguments):
    try:
        result.suggest(*arguments)
    except pc.PhisicalError as error:
        return str(error)

result = full_check(table(flawed()))
tracked = SimpleNamespace(result=result, shares=None, urgency=result.urgency, without_repeats=lambda rows: rows)
atoms = np.array([atom.number for atom in flawed()])
seen = {
    "rows": result.records(),
    "summary": result.summary(),
    "mistakes": result.mistakes.tolist(),
    "next": tracked.result.most_urgent_first(RowFilter("problems").for_stepping().rows(tracked)).tolist(),
    "marked": result.mark(10).worklist.tolist(),
    "restricted": result.restricted(atoms > 11).worklist.tolist(),
    "markers": tuple(Markup(result, "category").markers),
    "focus": sorted(set(atoms[focus_on(result, 10).atoms].tolist())),
    "refusals": [refusal(10, "swap"), refusal(11), refusal(12, "peptide")],
    **{form: render(result, form) for form in ("text", "json", "csv", "coot")},
}
with open("report.html", "w", encoding="utf-8") as page:
    write_report([render(result, "html")], "html", page)
pickle.dump(seen, sys.stdout.buffer)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    core = shutil.copytree(ROOT / "phisical_core", folder / "phisical_core")
    (folder / "models").symlink_to(SHIPPED)
    (folder / "support").symlink_to(ROOT / "tests" / "support")
    (core / "kinds" / "swap").mkdir()
    (core / "kinds" / "swap" / "__init__.py").write_text(PACKAGE)
    listed = (core / "kinds" / "__init__.py").read_text("utf-8")
    entry = listed.index(")\n", listed.index("\nKINDS"))
    listed = listed[:entry] + ", swap.KIND" + listed[entry:]
    (core / "kinds" / "__init__.py").write_text(listed.replace("from . import ", "from . import swap, "), "utf-8")
    return folder


@pytest.fixture(scope="module")
def seen(folder):
    return pickle.loads(
        subprocess.run([sys.executable, "-c", LOOK], cwd=folder, stdout=subprocess.PIPE, check=True).stdout
    )


@pytest.fixture(scope="module")
def plain():
    return full_check(table(flawed()))


def test_its_fields_come_after_all_the_others(seen, plain):
    assert list(seen["rows"][0]) == [*FIELDS, "swap_chance", "swap_shift"]
    assert [row["swap_chance"] for row in seen["rows"][9:13]] == pytest.approx([0.01, 0.55, 0.6, 0.01], abs=2e-4)
    assert [row["swap_shift"] for row in seen["rows"][9:13]] == [None, 1, 1, None]
    assert seen["rows"][10]["mistake"] == f"exchanged residues; {plain.records()[10]['mistake']}"
    assert seen["rows"][11]["mistake"].split("; ")[0] == "exchanged residues"
    assert all(seen["rows"][row]["why"].startswith(f"{SENTENCE}.") for row in (10, 11))
    assert json.loads(seen["json"])["residues"] == seen["rows"]
    assert seen["csv"].splitlines()[11].endswith(",0.6,1")


def test_a_stretch_counts_once(seen, plain):
    others = [row for row in plain.mistakes if row not in (10, 11)]
    assert (seen["summary"]["swap_mistakes"], seen["summary"]["mistakes"]) == (1, len(others) + 2)
    assert ", 1 exchanged pair)" in seen["text"]
    assert (seen["text"].count(SENTENCE), seen["coot"].count(SENTENCE)) == (1, 1)
    assert seen["mistakes"][0] == 10
    assert [row for row in seen["mistakes"][1:] if row != 11] == others


def test_it_is_one_stop_and_comes_before_likelier_mistakes(seen, plain):
    others = [row for row in plain.worklist if row not in (10, 11)]
    assert plain.chances.highest[others[0]] > 0.6
    assert seen["next"] == [10, *others]
    assert seen["marked"] == others
    assert seen["restricted"][0] == 11
    assert seen["focus"] == [10, 11, 12, 13]


def test_each_of_its_rows_has_its_marker(seen):
    balls, colors, *_ = seen["markers"]
    halos = balls[(colors == palette.rgba(palette.HALO_COLOR)).all(axis=1), :3]
    np.testing.assert_allclose(
        halos[-2:], np.vstack([xyz_of(flawed(), number, "CA") for number in (11, 12)]), atol=1e-3
    )


def test_it_has_no_repairs_and_none_is_offered_within_it(seen):
    assert seen["refusals"] == [
        "no suggestions for LEU A 11: the exchanged pair here has to be rebuilt",
        "no suggestions for LYS A 12: the exchanged pair here has to be rebuilt first",
        None,
    ]


@pytest.mark.reads_files
@pytest.mark.usefixtures("seen")
def test_it_is_in_the_html_report(folder):
    from support.browser import Reader, chromium

    with chromium() as browser:
        reader = Reader(browser)
        page = reader.open(folder / "report.html")
        assert [SENTENCE in line for line in reader.texts("ul.named li")].count(True) == 1
        assert reader.texts(".opener")[:2] == ["LEU A 11", "LYS A 12"]
        assert reader.column("chance of mistake")[1] == "60%"
        page.locator(".opener").nth(1).click()
        details = page.locator(".residues").inner_text()
        assert all(words in details for words in ("exchanged residues", "chance of a wrong order", "swap shift"))
        assert reader.faults == []
