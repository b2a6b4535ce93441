import numpy as np
import pytest
from matplotlib.image import imread

import phisical_core as pc
from phisical_core.palette import CATEGORY_COLORS, rgb
from phisical_core.plots.field import Field, cut
from phisical_core.plots.figures import residue_figure, save_figure, save_residue
from phisical_core.plots.overview import overview_figure
from phisical_core.plots.views import choose_views, explaining_views
from phisical_core.result import full_check

from support.peptides import change, flawed, peptide, table

RESULT = full_check(table(flawed()))
ARG, LEU, MET = 1, 10, 12


def field(row, choice, conditional=False):
    return Field(RESULT, row, choose_views(RESULT, row, choice, conditional)[0])


@pytest.mark.parametrize("row", range(21))
def test_the_deciding_plot_agrees_with_the_verdict(row):
    (record,), first = RESULT.records([row]), Field(RESULT, row, explaining_views(RESULT, row)[0])
    axes, bits = first.grid(first.home(), 61)
    own = tuple(np.flatnonzero(axis == value)[0] for axis, value in zip(axes, first.point(first.home()), strict=True))
    assert first.view.title == record["check"]
    assert bits[own] == pytest.approx(record["bits"], abs=0.01)


def test_there_is_a_curve_for_one_term_and_every_pair_on_request():
    assert [view.terms for view in explaining_views(RESULT, MET)] == [("omega",)]
    assert len(choose_views(RESULT, ARG, "all")) == 28
    assert str(field(LEU, "chi1+phi").view.query) == "phi,chi1"
    assert str(field(LEU, "chi1+phi", conditional=True).view.query) == "phi,chi1|omega,psi,chi2,prepro"
    with pytest.raises(pc.PhisicalError, match="one or two of omega, phi, psi, chi1, chi2"):
        choose_views(RESULT, LEU, "chi3,chi4")


def test_contours_lie_at_their_level_also_across_the_wrap():
    pair, window = field(LEU, "phi,psi"), [(-200, -20), (90, 270)]
    contours = pair.contours(window, 181)
    assert list(contours) == list(range(-5, 6))
    for level in (-4, 0, 3):
        phi, psi = np.concatenate(contours[level]).T
        assert pair.model.compression({"phi": phi, "psi": psi}, "phi,psi") == pytest.approx(level, abs=0.05)
    assert np.concatenate(contours[-4])[:, 1].max() > 185


def test_the_trans_peak_is_whole_and_the_histogram_lies_under_it():
    curve = field(MET, "peptide")
    counts, (edges,) = cut(curve.counts, curve.home())
    assert edges[0] + 60 < edges[counts.argmax()] == pytest.approx(180, abs=3)
    assert edges[-1] > 240


def test_arrows_point_uphill_and_the_segment_spans_the_step():
    pair = field(LEU, "chi1,chi2")
    places, slopes = pair.arrows([(270, 330), (150, 210)], 5)
    assert places.shape[1] > 100
    assert not (places % 5).any()
    here, there = (
        pair.model.compression(dict(zip(("chi1", "chi2"), at, strict=True)), "chi1,chi2")
        for at in (places, places + 0.3 * slopes / np.hypot(*slopes))
    )
    assert np.mean(there > here) > 0.98
    assert np.linalg.norm(np.diff(pair.segment(pair.home()), axis=0)) == pytest.approx(5)


def test_the_picture_has_the_residue_in_its_place(tmp_path):
    figure = residue_figure(RESULT, LEU, choose_views(RESULT, LEU, "chi1,chi2"))
    save_figure(figure, tmp_path / "plot.png")
    image = imread(tmp_path / "plot.png")
    x, y = (figure.axes[0].transData + figure.transFigure.inverted()).transform(
        field(LEU, "chi1,chi2").point([(0, 360)] * 2)
    )
    line, column = round((1 - y) * len(image)), round(x * image.shape[1])
    patch = (255 * image[line - 5 : line + 6, column - 5 : column + 6, :3]).round()
    assert (patch == rgb(CATEGORY_COLORS["outlier"])).all(axis=2).sum() > 20


@pytest.mark.parametrize(("name", "start"), [("a.svg", b"<?xml"), ("a.PDF", b"%PDF")])
def test_figures_take_odd_names_and_other_formats(tmp_path, name, start):
    result = full_check(table(change(flawed(), chain=r"$\oops$") + change(peptide(), model=2)))
    save_residue(result, MET, tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)
    save_figure(overview_figure(result), tmp_path / name)
    with pytest.raises(pc.PhisicalError, match="png"):
        save_residue(result, MET, tmp_path / "a.doc")
