"""The Log is 575 pixels wide, and the panel may cover it."""

import html
import json
import re
import shutil
import subprocess
from importlib.metadata import metadata
from types import SimpleNamespace

import numpy as np
import pytest

from support.peptides import flawed, write
from support.rounds import ECLIPSED, chain, disguised

ROOM = 575 - 15 - 2 * 8  # without the scroll bar and the page's margins
LONG = "a_long_name_that_a_refinement_program_gave_to_the_second_round_of_this_model_001"


@pytest.fixture
def rounds(cx, tmp_path):
    """Leu 11 is fixed and Phe 14 spoilt, in a model that lies elsewhere."""
    cx(f'open "{write(tmp_path / "old.pdb", chain(leucine=ECLIPSED))}"')
    cx(f'open "{write(tmp_path / f"{LONG}.pdb", disguised(chain(n14={"chi1": 0})))}"')


def logged(cx, command):
    cx.log.clear()
    cx(command)
    return "".join(message for _, message in cx.log)


def links(text):
    return {html.unescape(label): html.unescape(to) for to, label in re.findall(r'cxcmd:(.*?)">(.*?)</a>', text)}


def test_every_answer_fits_with_its_links(cx, rounds, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    commands = ["color", "report", "compare #1 #2", "suggest #2:114", "suggest #1:11 part peptide", "mend #1:11"]
    answers = {each: logged(cx, f"phisical {each}") for each in commands}
    many = " ".join([f'"{write(tmp_path / f"{LONG}_2.pdb", flawed())}"'] * 9)
    cx(f"open {many} logInfo false")
    answers["many"] = logged(cx, "phisical color")
    assert [name for name, text in answers.items() if not links(text)] == []
    boxes = "".join(f'<section style="width: {ROOM}px">{text}</section>' for text in answers.values())
    measure = "document.title = JSON.stringify([...document.querySelectorAll('section')].map(each => each.scrollWidth))"
    (page := tmp_path / "log.html").write_text(f"<meta charset=utf-8>{boxes}<script>{measure}</script>", "utf-8")
    options = "--headless", "--no-sandbox", "--disable-background-networking", f"--user-data-dir={tmp_path / 'browser'}"
    shown = subprocess.run([browser, *options, "--dump-dom", page.as_uri()], capture_output=True, check=True).stdout
    widths = json.loads(re.search(rb"<title>(.*?)</title>", shown)[1])
    assert dict(zip(answers, widths, strict=True)) == dict.fromkeys(answers, ROOM)


def test_the_links_of_a_comparison_and_of_repairs_lead_where_they_say(cx, rounds):
    found = links(logged(cx, "phisical compare #1 #2"))
    for label, number in (("LEU B 111 (was LEU A 11)", 111), ("PHE B 114 (was PHE A 14)", 114)):
        cx(found[label])
        tracked, result, row = cx.viewer.inspector.current
        assert (tracked.molecule.structure.id, result.label(row).number) == ((2,), number)
    cx(links(logged(cx, "phisical suggest #1:11"))["2"])
    assert (cx.viewer.inspector.previewed.number, cx.viewer.inspector.current.tracked.molecule.key.id) == (2, (1,))


@pytest.mark.parametrize("has_new", [True, False])
def test_after_a_comparison_the_view_is_on_the_residue_in_hand_in_the_later_round(cx, rounds, tmp_path, has_new):
    if not has_new:
        cx(f'close #2; open "{write(tmp_path / "sound.pdb", disguised(chain(), offset=0, names="ABC"))}"')
    cx("phisical inspect #1:11; phisical compare #1 #2")
    tracked, result, row = cx.viewer.inspector.current
    own = cx.atoms(f"#2:{result.label(row).number}")
    assert tracked.molecule.structure.id == (2,)
    assert np.linalg.norm(own.scene_coords - cx.session.main_view.center_of_rotation, axis=1).min() < 2


def test_long_answers_raise_the_log_and_all_reach_the_status_line(cx, rounds, monkeypatch):
    window, lines = SimpleNamespace(shown=False), []  # this ChimeraX has no windows
    with monkeypatch.context() as patch:
        patch.setattr(cx.session.tools, "list", lambda: [SimpleNamespace(tool_name="Log", tool_window=window)])
        patch.setattr(cx.session.logger, "status", lambda text, **_: lines.append(text))
        patch.setattr(cx.session.ui, "is_gui", True)
        for command, raises, words in (
            ("next", False, " of "),
            ("report #1", True, "named mistake"),
            ("mark #1:11", False, "marked as real"),
            ("compare #1 #2", True, " fixed"),
        ):
            window.shown, lines[:] = False, []
            cx(f"phisical {command}")
            assert (window.shown, words in " ".join(lines)) == (raises, True), command


def test_the_bundle_asks_for_the_python_of_chimerax():
    assert metadata("ChimeraX-PhiSiCal")["Requires-Python"] == ">=3.11"
