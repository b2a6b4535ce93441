"""How a close-up is turned, which residue is taken to be dragged, and the rose of a peptide."""

import numpy as np
import pytest

import phisical_core as pc
from phisical_core.plots.figures import residue_figure
from phisical_core.plots.views import choose_views
from phisical_core.result import full_check
from phisical_core.viewer.dragging import edited_rows
from phisical_core.viewer.focus import focus_on

from support.peptides import ALL_TWENTY, at, peptide, shifted, table


@pytest.mark.parametrize("chi1", range(-170, 180, 40))
def test_the_view_is_turned_only_if_that_is_needed_to_see_a_ghost(chi1):
    result = full_check(table(peptide("ALA SER ALA", {2: {"chi1": chi1}})))
    plain = focus_on(result, 1, "sidechain")
    beta = result.layout.side_chain_roots(np.array([1]))
    assert np.allclose(focus_on(result, 1, "sidechain", beta + 1.4 * plain.axes[2]).axes, plain.axes, atol=1e-5)
    axes = focus_on(result, 1, "sidechain", behind := beta - 1.4 * plain.axes[2]).axes
    assert (np.linalg.det(axes), axes[0] @ axes[2]) == pytest.approx((1, 0), abs=1e-5)
    assert np.linalg.norm((behind - beta) @ axes[:2].T) >= 0.5 or ((behind - beta) @ axes[2] > 0).all()


@pytest.mark.parametrize(
    ("edited", "expected"),
    [
        (peptide(ALL_TWENTY, {14: {"chi1": 20}}), [13]),
        (peptide(ALL_TWENTY, {3: {"phi": -80}}), [2]),
        (shifted(peptide(ALL_TWENTY), (0.2, 0, 0), at(6, "O")), [5]),
        (shifted(peptide(ALL_TWENTY), (3, 1, 0)), []),
        (peptide(ALL_TWENTY, {number: {"psi": 125} for number in range(1, 21)}), []),
    ],
)
def test_the_edited_row_is_found(edited, expected):
    before = full_check(table(peptide(ALL_TWENTY)))
    assert edited_rows(before, before.moved(table(edited).xyz)).tolist() == expected


@pytest.mark.reads_files
def test_the_rose_points_at_the_true_oxygen_of_a_flipped_peptide():
    from support import flips

    sound = full_check(flips.toxin())
    row = sound.find("D", 66)
    wrong = sound.moved(flips.flipped(sound, [row]))
    assert choose_views(wrong, row)[0].title == "carbonyl" != choose_views(sound, row)[0].title
    for result, sign in ((sound, 1), (wrong, -1)):
        (axes,) = residue_figure(result, row, choose_views(result, row, "carbonyl")).axes
        tips = np.array([path.vertices[2] for path in axes.collections[1].get_paths()])
        longest, oxygen = tips[np.hypot(*tips.T).argmax()], axes.lines[1].get_xydata()[0]
        assert sign * longest @ oxygen / np.hypot(*oxygen) > 0.9
    with pytest.raises(pc.PhisicalError, match="no peptide before it"):
        choose_views(sound, 0, "carbonyl")


@pytest.mark.reads_files
def test_a_flipped_peptide_is_not_said_to_sit_in_density():
    from support import density, flips

    atoms = peptide(" ".join(["ALA"] * 9))
    sound = full_check(table(atoms), map=density.map_of(atoms))
    wrong = sound.moved(flips.flipped(sound, [4]))
    before, own = wrong.records([3, 4])
    assert before["backbone_fit"] < pc.maps.IN_DENSITY_FROM <= own["backbone_fit"]
    assert wrong.part_at_fault(4) == "peptide"
    assert "density" in own["why"]
    assert "sits in density" not in own["why"]
