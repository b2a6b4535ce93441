import pytest

from support import headless_chimerax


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

    def painted(self, spec):
        """The categories that these atoms' colours stand for; None for any other colour."""
        from phisical_core.palette import CATEGORY_COLORS, rgb

        names = {rgb(color): name for name, color in CATEGORY_COLORS.items()}
        return {names.get(tuple(color[:3])) for color in self.atoms(spec).colors.tolist()}

    def handlers(self):
        """How many trigger handlers are the bundle's."""
        from chimerax.atomic import get_triggers

        return sum(
            "phisical" in getattr(handler._func, "__module__", "")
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
    return Program(*headless_chimerax.start(tmp_path_factory.mktemp("chimerax")))


@pytest.fixture
def cx(started):
    """An empty ChimeraX. It reports errors in handlers to its log, and those fail the test."""
    started.log.clear()
    yield started
    started("close")
    started.session.undo.clear()
    started.viewer.inspector.history.applied.clear()
    assert [message for level, message in started.log if level in ("error", "bug") or "Traceback" in message] == []
    assert started.handlers() == 0


@pytest.fixture
def structure(cx, model_file):
    return cx(f'open "{model_file}"')[0]
