import sys

import pytest

from support import pymol_window


@pytest.fixture(scope="session")
def started():
    pytest.importorskip("pymol", exc_type=ImportError)
    window = pymol_window.start()
    import phisical_pymol

    phisical_pymol.__init_plugin__()
    return window


@pytest.fixture
def cmd(started, monkeypatch):
    """An empty PyMOL with the plugin. An error in a timer or a Qt slot fails the test."""
    from pymol import cmd

    from phisical_core.viewer import RowFilter
    from phisical_pymol.commands import viewer

    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, traceback: errors.append(error))
    yield cmd
    if viewer().dock:
        viewer().dock.close()
    cmd.phisical_live("off")
    cmd.phisical_clear()
    cmd.reinitialize()
    cmd.phisical_marks(clear=1)
    viewer().workspace.forget()
    viewer().inspector.history.applied.clear()
    viewer().workspace.models, viewer().inspector.filter = None, RowFilter()
    if errors:
        raise errors[0]


@pytest.fixture
def window(started, cmd):
    return started or pytest.skip("needs Xvfb and xdotool")


@pytest.fixture
def model(cmd, model_file):
    cmd.load(str(model_file), "model_1")
    return "model_1"


@pytest.fixture
def panel(window, cmd, model):
    from phisical_pymol.commands import viewer

    cmd.phisical_color()
    cmd.phisical_inspect("resi 2")
    pymol_window.run_for(0.3)
    yield viewer().dock.panel
    viewer().remember_marks(None)
    viewer().workspace.context.maps.choose("auto")
    viewer().workspace.context.maps.mesh = True
