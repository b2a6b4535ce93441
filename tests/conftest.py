import multiprocessing
import os
from importlib.util import find_spec

import pytest

pytest.register_assert_rewrite("support")

from support import peptides  # noqa: E402

# Each viewer has an environment of its own, and the one for ChimeraX has NumPy and matplotlib alone.
IN_CHIMERAX = find_spec("chimerax") is not None
_IMPORT_GEMMI = (
    "copies",
    "flips",
    "maps",
    "map_files",
    "mend",
    "peptide_chances",
    "peptide_repair",
    "predictions",
    "prior",
    "register",
    "side_chain_chances",
    "side_chain_repairs",
    "surroundings",
)
collect_ignore = ["in_chimerax"]
if IN_CHIMERAX:
    # The core is tested there too, under NumPy 1, as far as it goes without reading a file.
    collect_ignore = ["in_pymol", "interfaces", "fitting", "learning", "test_model_quality.py"]
    collect_ignore += [f"core/test_{name}.py" for name in _IMPORT_GEMMI]


def pytest_collection_modifyitems(items):
    if IN_CHIMERAX:
        items[:] = [item for item in items if not item.get_closest_marker("reads_files")]


@pytest.fixture
def model_file(tmp_path):
    return peptides.write(tmp_path / "model.pdb", peptides.flawed())


@pytest.fixture
def spawning():
    """Worker processes start afresh, as on macOS and Windows."""
    usual = multiprocessing.get_start_method()
    multiprocessing.set_start_method("spawn", force=True)
    yield
    multiprocessing.set_start_method(usual, force=True)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """In CI nothing may be skipped, but for want of data that is not the project's."""
    report = yield
    if os.environ.get("CI") and report.skipped and "shared" not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr[2]}"
    return report
