"""A stretch that is out of register: marked, visited first, shown in the panel, and followed."""

import numpy as np
import pytest

from support.peptides import write
from support.pymol_looks import balls, inspected, numbers
from support.pymol_window import run_until
from support.register import out_of_register


@pytest.fixture
def enzyme(cmd, tmp_path):
    cmd.load(str(write(tmp_path / "enzyme.pdb", out_of_register())))
    cmd.phisical_color()


def test_it_is_marked_along_the_chain_and_is_one_stop(cmd, enzyme, capsys):
    assert set(range(110, 124)) <= set(numbers("phisical_mistake"))
    alphas, markers = cmd.get_coords("resi 110-123 and name CA"), balls("phisical_markers_enzyme")
    assert np.linalg.norm(alphas[:, None] - markers[:, :3], axis=2).min(axis=1).max() < 0.01
    capsys.readouterr()
    cmd.phisical_next()
    said = capsys.readouterr().out
    assert "out of register by 2" in said
    assert "YAALGGIPLSQ" in said.split("likely 1")[1]
    cmd.phisical_next()
    assert inspected() not in range(108, 124)


def test_the_panel_shows_both_sequences_and_offers_no_rotamer(window, cmd, enzyme):
    from phisical_pymol.commands import viewer

    cmd.phisical_inspect("resi 114")
    panel = viewer().dock.panel
    assert run_until(lambda: "has to be rebuilt" in panel.suggestions.advice)
    assert panel.explanation.comparison.isVisible()
    assert panel.explanation.comparison.text().count("YAALGGIPLSQ") == 2
    assert panel.suggestions.table.rowCount() == 0
    cmd.phisical_inspect("resi 30")
    assert run_until(lambda: not panel.explanation.comparison.isVisible())
