"""A session keeps to the models that it was coloured with, and a report to the colours."""

import shutil

import pytest

from phisical_core.mixtures import SHIPPED

from support.own_models import flatten


@pytest.mark.parametrize("gone", [False, True])
def test_a_session_keeps_to_the_users_own_models(cx, structure, tmp_path, monkeypatch, gone):
    folder = shutil.copytree(SHIPPED, tmp_path / "mine")
    flatten(folder, "LEU")
    monkeypatch.setattr(cx.viewer.workspace, "models", None)
    cx(f'phisical models "{folder}" ; phisical color; save "{tmp_path / "a.cxs"}" ; close')
    cx.viewer.workspace.models = None  # as in a new ChimeraX
    if gone:
        shutil.rmtree(folder)
    cx.log.clear()
    cx(f'open "{tmp_path / "a.cxs"}" ; phisical report')
    assert cx.numbers("phisical_outlier") == ([11, 13] if gone else [13])
    (said,) = [message for _, message in cx.log if str(folder) in message]
    assert ("cannot be used" in said) == gone


def test_a_report_brings_the_colours_up_to_date(cx, structure):
    cx("phisical color; torsion :19@N,CA,CB,CG 0")
    assert cx.painted(":19") == {"favored"}
    cx("phisical report")
    assert cx.painted(":19") == {"outlier"}
