"""The panel, offscreen, under ChimeraX's Qt 6."""

import re
import time

import numpy as np
import pytest

from support.peptides import ALL_TWENTY, change, flawed, peptide, write


@pytest.fixture
def panel(structure, open_panel):
    return open_panel()


@pytest.fixture
def at_cis_peptide(cx, open_panel, tmp_path):
    atoms = peptide("ALA ALA ALA SER ALA ALA", {4: {"omega": 5, "chi1": 62}})
    cx(f'open "{write(tmp_path / "cis.pdb", atoms)}" ; select :4')
    return open_panel()


def wait(cx, condition=None):
    """Turn Qt's event loop until the condition holds; without one, until the panel's timers have all fired."""
    from Qt.QtCore import QTimer

    application, deadline = cx.session.ui.application, time.monotonic() + 20

    def at_rest():
        timers = (timer for each in application.topLevelWidgets() for timer in each.findChildren(QTimer))
        return not any(timer.isActive() and timer.isSingleShot() for timer in timers)

    while time.monotonic() < deadline:
        for _ in range(3):
            application.processEvents()
        if (condition or at_rest)():
            return True
        time.sleep(0.02)
    return False


def cells(panel, title):
    panel.parts.reveal("Residues")
    model = panel.residues.model
    column = [each.title for each in model.columns].index(title)
    return [model.index(line, column).data() for line in range(model.rowCount())]


def test_spoil_a_side_chain_see_it_repair_it_and_undo(cx, structure, panel):
    cx("phisical live on; select :7")
    cx("torsion :7@N,CA,CB,CG 0")
    assert "An eclipsed χ1" in panel.why.text()
    spoilt = structure.atoms.coords
    assert wait(cx, panel.apply.isEnabled)
    assert "PhiSiCal suggestion" in [model.name for model in structure.all_models()]
    assert np.array_equal(structure.atoms.coords, spoilt)
    panel.apply.click()
    assert cx.painted(":7") == {"favored"}
    assert wait(cx, lambda: panel.suggestions.advice.endswith("what is built is the likeliest"))
    assert re.fullmatch(r'Applied "[^"]+"\. ', panel.advice.text())
    assert not panel.apply.isEnabled()
    panel.undo.click()
    assert np.array_equal(structure.atoms.coords, spoilt)
    assert any("suggest" in message and "apply" in message for _, message in cx.log)


def test_apply_takes_the_ghost_that_a_command_has_shown(cx, structure, panel):
    second = cx("phisical suggest :11 preview 2")[1]
    wait(cx)
    assert panel.suggestions.table.currentRow() == 2
    panel.apply.click()
    assert structure.residues[10].get_chi(1, False) == pytest.approx(second.chi[0], abs=0.2)


def test_the_part_at_fault_is_offered_and_the_other_on_request(cx, at_cis_peptide):
    panel = at_cis_peptide
    wait(cx)
    table = panel.suggestions.table
    assert {"cis", "make trans"} <= {table.item(line, 1).text() for line in range(table.rowCount())}
    assert panel.plots.area.plots[0].field.view.title == "carbonyl"
    panel.suggestions.parts["sidechain"].click()
    assert panel.suggestions.table.horizontalHeaderItem(1).text() == "rotamer"
    assert not panel.apply.isEnabled() or panel.suggestions.picked.suggestion.part == "sidechain"


def test_the_panel_follows_the_selection(cx, panel):
    cx("select :11@CB")
    assert "LEU A 11" in panel.heading.text()
    assert all(part in panel.explanation.angles.text() for part in ("ω&nbsp;179°", "φ&nbsp;−105°", "ψ&nbsp;133°"))
    assert panel.plots.area.plots[0].field.view.title in ("sidechain", "eclipse")
    cx("select :1-5")
    assert "LEU A 11" in panel.heading.text()
    panel.next.click()
    panel.next.click()
    assert "2 of" in cx.log[-2][1] + cx.log[-1][1]
    panel.live.click()
    assert cx.painted(":11") == {"outlier"}
    cx("close")
    assert "Ctrl-click" in panel.heading.text()
    assert not panel.live.isChecked()


def test_it_follows_a_drag_but_no_simulation_and_no_repair(cx, structure, panel):
    cx("phisical live on; select :5")
    cx("torsion :19@N,CA,CB,CG 20")
    assert "TYR A 19" in panel.heading.text()
    cx("torsion :7@N,CA,C :8@N 100")
    assert "GLU A 7" in panel.heading.text()
    structure.atoms.coords += np.random.default_rng(0).normal(0, 0.02, (structure.num_atoms, 3))
    cx.frame()
    assert "GLU A 7" in panel.heading.text()
    cx("phisical suggest :11 apply 1; select :3")
    cx("phisical undo")
    assert "ASN A 3" in panel.heading.text()


@pytest.mark.parametrize("size", [(575, 277), (330, 350), (330, 560), (400, 720), (400, 1000), (900, 350), (1300, 800)])
def test_every_part_is_usable_at(cx, at_cis_peptide, size):
    panel = at_cis_peptide
    panel.resize(*size)
    wait(cx)
    assert (panel.width(), panel.height()) == size
    parts = {
        "Why": panel.explanation,
        "Plots": panel.plots,
        "Suggestions": panel.suggestions,
        "Residues": panel.residues,
    }
    for name, part in parts.items():
        panel.parts.reveal(name)
        wait(cx)
        for each in (
            part,
            panel.next,
            panel.apply,
            panel.undo,
            panel.mark,
            panel.later,
            panel.mend,
            panel.save,
            panel.live,
        ):
            assert each.isVisible()
            assert panel.rect().contains(each.mapTo(panel, each.rect().bottomRight()))
        assert part.height() > 110
        for text in (panel.heading, panel.advice):
            assert text.height() >= text.heightForWidth(text.width())
    assert min(min(plot.axes.bbox.size) for plot in panel.plots.area.plots) > (125 if size == (575, 277) else 90)
    seen = set()
    for _ in panel.plots.area.fields:
        seen |= {plot.field.view.title for plot in panel.plots.area.plots}
        panel.plots.area.turn_page()
    assert {"carbonyl", "peptide"} <= seen


def test_return_and_the_arrows_never_reach_the_command_line(cx, structure, panel):
    from Qt.QtCore import QEvent, Qt
    from Qt.QtGui import QKeyEvent
    from Qt.QtWidgets import QApplication, QVBoxLayout, QWidget

    class ToolWindow(QWidget):
        """Like ChimeraX's, it forwards the key strokes that its children leave."""

        def keyPressEvent(self, event):
            forwarded.append(event.key())

    def press(key, text=""):
        event = QKeyEvent(QEvent.Type.KeyPress, key, Qt.KeyboardModifier.NoModifier, text)
        QApplication.sendEvent(QApplication.focusWidget(), event)

    forwarded, window = [], ToolWindow()
    QVBoxLayout(window).addWidget(panel)
    try:
        window.show()
        window.activateWindow()
        cx("phisical color; select :13")
        for button, field in ((panel.mark, "reviewed"), (panel.later, "later")):
            button.click()
            assert wait(cx, panel.comment.hasFocus)
            press(Qt.Key.Key_X, field)
            press(Qt.Key.Key_Return)
            record = cx.viewer.inspector.current.result.records([12])[0]
            assert (record[field], record["comment"], panel.comment.hasFocus()) == (True, field, False)
        panel.parts.reveal("Residues")
        panel.residues.view.setFocus()
        assert wait(cx, panel.residues.view.hasFocus)
        panel.residues.view.selectRow(0)
        for key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Up, Qt.Key.Key_F1):
            press(key)
        assert forwarded == [Qt.Key.Key_F1]
    finally:
        panel.setParent(None)
        window.deleteLater()


def test_it_tells_of_moved_atoms_and_of_a_command_that_failed(cx, structure, panel):
    from chimerax.core.errors import UserError

    cx("phisical inspect :11")
    assert wait(cx, panel.apply.isEnabled)
    assert ("eclipse" in panel.explanation.scores.text()) == (
        cx.viewer.inspector.current.result.records([10])[0]["check"] == "eclipse"
    )
    cx("torsion :19@N,CA,CB,CG 20")
    assert "Atoms have moved" in panel.hints.text()
    assert not panel.apply.isEnabled()
    with pytest.raises(UserError):
        cx("phisical next only new")
    assert panel.advice.text() == "Compare this model with an earlier round first"
    assert not panel.hints.isVisible()
    cx("phisical next only all")
    assert "Compare" not in panel.advice.text()


def test_the_table_shows_mistakes_marks_and_b_factors(cx, structure, open_panel):
    structure.atoms.bfactors = (4 * structure.atoms.residues.numbers).astype(np.float32)
    cx("phisical color")
    panel = open_panel()
    result = cx.viewer.workspace.tracked[0].result
    named = [record["mistake"] for record in result.records(result.mistakes)]
    assert named
    assert cells(panel, "Verdict")[: len(named)] == named
    cx("select :13")
    panel.mark.click()
    wait(cx)
    assert cells(panel, "Verdict")[cells(panel, "Residue").index("MET A 13")].startswith("real: ")
    for comment in ('a "Zn" site; 2', ""):
        panel.comment.selectAll()
        panel.comment.insert(comment)
        panel.comment.editingFinished.emit()
        assert cx.viewer.inspector.current.result.records([12])[0]["comment"] == comment
    for limit, text in ((panel.residues.filters.least, "40"), (panel.residues.filters.most, "48.")):
        limit.insert(text)
    assert sorted(cells(panel, "B")) == ["40", "44", "48"]
    panel.next.click()
    assert "LEU A 11" in panel.heading.text()


def test_the_filter_shows_what_a_comparison_has_set(cx, structure, panel, tmp_path):
    later = peptide(ALL_TWENTY, {16: {"chi1": 0}, 6: {"chi1": 0}})
    cx(f'open "{write(tmp_path / "later.pdb", later)}" ; hide #1 models; select #2:2')
    cx("phisical compare #1 #2")
    wait(cx)
    assert "PRO A 16" in cells(panel, "Residue")
    assert "ALA A 1" not in cells(panel, "Residue")
    assert panel.residues.filters.name.currentText() == "new problems"


def test_an_ensemble_lists_the_share_of_frames(cx, open_panel, tmp_path):
    sound = peptide(ALL_TWENTY)
    frames = sound + change(flawed(), model=2) + change(sound, model=3) + change(sound, model=4)
    cx(f'open "{write(tmp_path / "frames.pdb", frames)}" coordsets true; coordset #1 1')
    cx("phisical color mode ensemble; select :11")
    panel = open_panel()
    shares = dict(zip(cells(panel, "Residue"), cells(panel, "Frames"), strict=True))
    assert (shares["LEU A 11"], shares["ALA A 1"]) == ("25%", "0%")
    assert list(shares.values()) == sorted(shares.values(), key=lambda share: -int(share[:-1]))
    assert "25% of the frames" in panel.why.text()


def test_the_plots_follow_a_dark_theme(cx, at_cis_peptide):
    from Qt.QtGui import QColor, QPalette

    area = at_cis_peptide.plots.area
    wait(cx)
    at_cis_peptide.setPalette(QPalette(QColor("#3a3a3a"), QColor("#323232")))
    wait(cx)
    assert area.canvas.grab().toImage().pixelColor(1, 1).name() == "#323232"
    assert {plot.title.get_color() for plot in area.plots} == {"#ffffff"}


def test_a_neighbours_edit_changes_the_chance(cx, structure, panel):
    cx("phisical live on; select :14")  # it clashes with Leu 11
    wait(cx)
    before = panel.explanation.scores.text()
    cx("phisical suggest :11 apply 1; select :14")
    wait(cx)
    assert panel.explanation.scores.text() != before
    cx("phisical undo")
    wait(cx)
    assert (panel.explanation.scores.text(), "PHE A 14" in panel.heading.text()) == (before, True)
