import ast
import subprocess
import sys

import pytest

from support.places import ROOT


def imported(folder):
    nodes = [node for path in (ROOT / folder).rglob("*.py") for node in ast.walk(ast.parse(path.read_text("utf-8")))]
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    return {name.split(".")[0] for name in names}


def test_the_core_imports_neither_viewer_nor_itself_by_name():
    names = imported("phisical_core")
    assert "numpy" in names
    assert not names & {"pymol", "chimerax", "phisical_pymol", "Qt", "PyQt5", "PyQt6", "phisical_core"}


@pytest.mark.parametrize("adapter", ["pymol_plugin", "chimerax_bundle"])
def test_an_adapter_needs_only_its_viewer_numpy_and_for_pictures_matplotlib(adapter):
    viewers = {"pymol", "chempy", "chimerax", "Qt"}
    assert imported(adapter) - sys.stdlib_module_names <= {"phisical_core", "numpy", "matplotlib", "PIL", *viewers}


def test_scoring_imports_neither_fitting_nor_plotting():
    script = (
        "import sys, phisical_core.viewer.inspector, phisical_core.reports.formats\n"
        "from support.peptides import flawed, rows\n"
        "assert rows(flawed()); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", f"import sys; sys.path += ['.', 'tests']\n{script}"],
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=True,
    ).stdout.split()
    assert "phisical_core.mixtures.scoring" in loaded
    assert not {"phisical_core.fitting", "phisical_core.plots", "matplotlib", "scipy", "gemmi", "Bio"} & set(loaded)
