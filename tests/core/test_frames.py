import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import phisical_core as pc
from phisical_core.reports.formats import render
from phisical_core.reports.text import report_text
from phisical_core.result import full_check

from support.peptides import change, shifted, table
from support.rounds import ECLIPSED, chain

GOOD, BAD = chain(), chain(leucine=ECLIPSED)
ENSEMBLE = [atom for model, atoms in enumerate([GOOD, BAD, BAD, BAD], 1) for atom in change(atoms, model=model)]


def test_an_ensemble_lists_each_residue_once_with_its_share():
    result = full_check(table(ENSEMBLE))
    (line,) = (line for line in report_text(result).splitlines() if "LEU A 11" in line)
    assert line.split()[3] == "75%"
    report = json.loads(render(result, "json"))
    assert [row["flagged_share"] for row in report["residues"] if row["number"] == 11] == [0.75] * 4
    assert [row["outlier_share"] for row in report["ensemble"] if row["number"] == 11] == [0.75]
    assert (len(report["residues"]), len(report["ensemble"])) == (84, 21)
    assert "LEU A 11" not in report_text(result.mark(10))


def test_frames_give_what_checking_each_would():
    atoms, random = table(GOOD), np.random.default_rng(0)
    frames = [atoms.xyz + random.normal(0, 0.15, atoms.xyz.shape) for _ in range(12)]
    frames += [-atoms.xyz, table(shifted(GOOD, (9, 0, 0), lambda atom: atom.number > 10)).xyz]
    each = [full_check(replace(atoms, xyz=xyz)) for xyz in frames]
    outlier = np.array([[row["category"] == "outlier" for row in result.records()] for result in each])
    named = np.array([[bool(row["mistake"]) for row in result.records()] for result in each])
    scored = np.sum([~result.unscored for result in each], axis=0)
    shares = full_check(atoms).over_frames(iter(frames))
    assert shares.frames == 14
    assert shares.outlier == pytest.approx(outlier.sum(axis=0) / scored)
    assert shares.flagged == pytest.approx((outlier | named).sum(axis=0) / scored)
    assert len(set(shares.outlier)) > 3


def test_memory_does_not_grow_with_the_frames(monkeypatch):
    monkeypatch.setattr("phisical_core.rounds.frames._BATCH", 200)
    result, xyz = full_check(table(GOOD)), table(BAD).xyz

    def peak(count):
        tracemalloc.start()
        shares = result.over_frames((xyz for _ in range(count)), mistakes=False)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert (shares.frames, shares.outlier[10], result.by_share(shares)[0]) == (count, 1, 10)
        return most

    assert peak(30) * 1.5 > peak(200)


def test_a_frame_of_other_atoms_is_refused():
    with pytest.raises(pc.PhisicalError, match="expected coordinates of shape"):
        full_check(table(GOOD)).over_frames([np.zeros((3, 3))])
