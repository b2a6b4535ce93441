import numpy as np
import pytest

import phisical_core as pc
from phisical_core.cli import main
from phisical_core.kinds.nqh.groups import groups_of
from phisical_core.kinds.nqh.repairs import exchanged
from phisical_core.mistakes import FOLDER_VARIABLE

from support.flips import afresh, toxin, write_toxin


def test_a_short_run_learns_the_one_kind_that_has_labels(tmp_path, monkeypatch, capsys):
    pytest.importorskip("optax")
    sound = pc.check(atoms := toxin())
    conformation, judged = sound.chances.conformation, np.flatnonzero(np.isfinite(sound.chances.nqh))
    write_toxin(tmp_path / "sound", sound.xyz)
    write_toxin(tmp_path / "labelled", exchanged(conformation, groups_of(conformation, judged[::5])))
    lines = [f"toxin,{sound.label(row).chain},{sound.label(row).number},{int(row in judged[::5])}" for row in judged]
    (tmp_path / "labelled" / "labels.csv").write_text("\n".join(["structure,chain,number,turned", *lines]))
    folders = [str(tmp_path / name) for name in ("sound", "labelled")]
    assert main(["learn", *folders, "-o", str(tmp_path / "own"), "--effort", "0.02", "-j", "1"]) == 0
    assert "no labels for peptide or sidechain" in capsys.readouterr().err
    assert [path.name for path in (tmp_path / "own").iterdir()] == ["mistakes-nqh.npz"]

    others = exchanged(conformation, groups_of(conformation, judged[2::5]))
    shipped = afresh(atoms, others).chances.nqh
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "own"))
    own = afresh(atoms, others).chances.nqh
    assert own[judged[2::5]].mean() > 0.4 > 0.2 > own[np.setdiff1d(judged, judged[2::5])].mean()
    assert np.nanmax(np.abs(own - shipped)) > 0.1
