"""A folder of models that changes while PyMOL has it open."""

import shutil

import numpy as np

from phisical_core.mixtures.store import SHIPPED

from support.places import ROOT
from support.pymol_window import run_until


def test_the_open_panel_draws_the_new_histograms_once_the_folder_is_loaded_again(window, cmd, model, tmp_path):
    from phisical_pymol.commands import viewer

    folder = shutil.copytree(SHIPPED, tmp_path / "models")
    cmd.phisical_models(str(folder))
    cmd.phisical_color()
    cmd.phisical_inspect("resi 2")
    pane = viewer().dock.panel.plots
    pane.chooser.setCurrentIndex(pane.chooser.findData("phi,psi"))
    pane.chooser.activated.emit(0)

    def shaded_bins():
        images = [image.get_array() for plot in pane.area.plots for image in plot.axes.images]
        return sum(np.count_nonzero(image[..., 0] < 255) for image in images)

    assert run_until(lambda: shaded_bins() > 1000)
    # These were fitted to 100 residues of each amino acid.
    shutil.copytree(ROOT / "tests" / "fitting" / "models-1.0.0", folder, dirs_exist_ok=True)
    cmd.phisical_models(str(folder))
    assert run_until(lambda: 0 < shaded_bins() <= 100)
