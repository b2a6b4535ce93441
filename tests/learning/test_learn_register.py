import numpy as np
import pytest

import phisical_core as pc
from phisical_core.cli import main
from phisical_core.mistakes import FOLDER_VARIABLE

from support.peptides import table, write
from support.register import FIRST, LAST, SHIFT, enzyme, out_of_register


def learn(folder, shift):
    """From the enzyme as it is, and with a stretch shifted and labelled so."""
    pytest.importorskip("optax")
    wrong = out_of_register()
    for name, atoms in (("sound", enzyme()), ("labelled", wrong)):
        (folder / name).mkdir()
        write(folder / name / "enzyme.pdb", atoms)
    numbers = sorted({atom.number for atom in wrong})
    lines = [f"enzyme,A,{number},{shift * (FIRST <= number + SHIFT <= LAST)}\n" for number in numbers]
    (folder / "labelled" / "labels.csv").write_text("".join(["structure,chain,number,shift\n", *lines]))
    options = ["-o", str(folder), "--part", "register", "--effort", "0.001", "-j", "1"]
    return main(["learn", str(folder / "sound"), str(folder / "labelled"), *options])


def test_a_short_run_learns_to_find_another_shift_and_can_be_used(tmp_path, monkeypatch):
    assert learn(tmp_path, SHIFT) == 0
    other = table(out_of_register(None, 10, 34, -1))
    shipped = pc.check(other).chances.register
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    result = pc.check(other)
    own = result.chances.register
    assert result.records([np.nanargmax(own)])[0]["register_shift"] == -1
    assert np.nanmax(own[50:]) < 0.5 < np.nanmax(own[10:35])
    assert np.nanmax(np.abs(own - shipped)) > 0.01


def test_labels_with_no_shift_get_one_line(tmp_path, capsys):
    assert learn(tmp_path, 0) == 2
    assert "both in and out of register" in capsys.readouterr().err
