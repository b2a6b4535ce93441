import html
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import headless_chimerax
from support.places import ROOT


class Program:
    """The running ChimeraX."""

    def __init__(self, session, log):
        self.session, self.log = session, log

    def __call__(self, command):
        """Run a command, and then a frame."""
        from chimerax.core.commands import run

        outcome = run(self.session, command, log=False)
        self.frame()
        return outcome

    @property
    def viewer(self):
        from chimerax.phisical.viewer import viewer_of

        return viewer_of(self.session)

    def frame(self):
        headless_chimerax.next_frame(self.session)

    def atoms(self, spec):
        from chimerax.core.commands import ObjectsArg

        return ObjectsArg.parse(spec, self.session)[0].atoms

    def numbers(self, spec):
        return self.atoms(spec).unique_residues.numbers.tolist()

    def in_focus(self):
        """The numbers of the residues that are shown in thick sticks."""
        bonds = self.atoms("@@display").intra_bonds
        return sorted(set(bonds[bonds.radii > 0.15].atoms[0].residues.numbers.tolist()))

    def drawn(self, name):
        """The parts of our one model of this name, by their own names."""
        groups = [model for model in self.session.models if model.name == f"PhiSiCal {name}"]
        assert len(groups) < 2
        return {part.name: part for group in groups for part in group.child_models()}

    def balls(self, color):
        """The centre and radius of each marker of this colour, shape (n, 4)."""
        from phisical_core.palette import rgba

        if not (balls := self.drawn("markers").get("balls")):
            return np.empty((0, 4))
        places = balls.positions.array()[(balls.colors == rgba(color)).all(axis=1)]
        return np.column_stack([places[:, :, 3], places[:, 0, 0]])

    def said(self):
        """What has been logged since the last call, as plain text."""
        text = html.unescape(re.sub("<[^>]*>", " ", " ".join(message for _, message in self.log)))
        self.log[:] = [entry for entry in self.log if entry[0] in ("error", "bug") or "Traceback" in entry[1]]
        return " ".join(text.split())

    def painted(self, spec):
        """The categories that these atoms' colours stand for; None for any other colour."""
        from phisical_core.palette import CATEGORY_COLORS, rgb

        names = {rgb(color): name for name, color in CATEGORY_COLORS.items()}
        return {names.get(tuple(color[:3])) for color in self.atoms(spec).colors.tolist()}

    def handlers(self):
        """How many trigger handlers are the bundle's, but for the watch that lasts as long as the session."""
        from chimerax.atomic import get_triggers

        return sum(
            re.search(r"phisical(?!\.succession)", getattr(handler._func, "__module__", "")) is not None
            for triggers in (self.session.triggers, get_triggers())
            for trigger in triggers._triggers.values()
            for handler in {*trigger._handlers, *trigger._pending_add} - trigger._pending_del
        )


@pytest.fixture(scope="session")
def started(tmp_path_factory):
    try:
        from ctypes.util import find_library

        import Qt.QtWidgets  # noqa: F401

        assert find_library("OSMesa")
    except (ImportError, AssertionError):
        pytest.skip("needs the system libraries that .ci/run installs")
    program = Program(*headless_chimerax.start(tmp_path_factory.mktemp("chimerax")))
    yield program
    program.session.logger.clear()  # ends the thread that blanks the status line
    # PyQt deletes leftover widgets at exit in the order of their addresses, which is not safe.
    assert program.session.ui.application.allWidgets() == []


@pytest.fixture
def cx(started):
    """An empty ChimeraX. It reports errors in handlers to its log, and those fail the test."""
    from chimerax.phisical.phisical_core.viewer import RowFilter

    started.log.clear()
    yield started
    started("close")
    started.session.undo.clear()
    started.viewer.inspector.history.applied.clear()
    started.viewer.inspector.filter = RowFilter()
    started.viewer.workspace.forget()
    started.session.metadata.clear()
    assert [message for level, message in started.log if level in ("error", "bug") or "Traceback" in message] == []
    assert started.handlers() == 0


@pytest.fixture
def structure(cx, model_file):
    return cx(f'open "{model_file}"')[0]


@pytest.fixture(scope="session")
def program():
    """The command line has its own environment, with gemmi and PyMOL."""
    return Path(os.environ.get("PHISICAL", ROOT / ".venv" / "bin" / "phisical"))


@pytest.fixture
def command_line(program):
    """The rows that `phisical check` gives."""

    def check(*arguments):
        done = subprocess.run([program, "check", *arguments, "--format", "json"], capture_output=True, check=True)
        return json.loads(done.stdout)["structures"][0]["residues"]

    return check


@pytest.fixture
def toxin(cx, program):
    """1TII, which PyMOL ships: seven chains, 712 residues, at 2.25 Å."""
    if not (found := list(program.parents[1].glob("lib/*/site-packages/pymol*/**/1tii.pdb"))):
        pytest.skip("needs the structures that PyMOL ships")
    return cx(f'open "{found[0]}" logInfo false')[0]


@pytest.fixture
def open_panel(cx):
    """Panels end as ChimeraX ends a tool's widgets: Qt deletes them, and not the garbage collector."""
    from Qt.QtCore import QEvent  # isort: skip  (before matplotlib, which then takes this Qt)
    from chimerax.phisical.phisical_core.panel import Panel

    panels = []

    def open_one():
        panels.append(panel := Panel(cx.viewer.inspector, "Ctrl-click a residue, or press Next."))
        panel.resize(400, 800)
        panel.show()
        return panel

    yield open_one
    for panel in panels:
        panel.detach()
        panel.close()
        panel.deleteLater()
    cx.session.ui.application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
