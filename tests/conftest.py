import os
import re
from importlib.util import find_spec

import pytest

pytest.register_assert_rewrite("support")

from support import peptides  # noqa: E402

# Each viewer has an environment of its own, and the one for ChimeraX has NumPy and matplotlib alone.
IN_CHIMERAX = find_spec("chimerax") is not None
_NEEDS_GEMMI = re.compile(r"^(import gemmi|from (support\.(density|flips)|phisical_core\.reading)\b)", re.MULTILINE)
collect_ignore = ["in_pymol", "interfaces", "fitting", "test_model_quality.py"] if IN_CHIMERAX else ["in_chimerax"]


def pytest_ignore_collect(collection_path):
    """A test file that starts by loading gemmi is for the other environment."""
    if IN_CHIMERAX and collection_path.suffix == ".py" and _NEEDS_GEMMI.search(collection_path.read_text("utf-8")):
        return True
    return None


@pytest.fixture
def model_file(tmp_path):
    return peptides.write(tmp_path / "model.pdb", peptides.flawed())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """In CI nothing may be skipped, but for want of data that is not the project's."""
    report = yield
    if os.environ.get("CI") and report.skipped and "shared" not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr[2]}"
    return report
