import ast
import graphlib
import re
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


# Lowest first. A module imports only from earlier entries, or from its own.
LAYERS = (
    *("errors", "files", "tables", "workers", "geometry", "chemistry", "aliases"),
    *("structure", "mixtures", "verdicts", "palette"),
    *("reading", "maps", "mistakes", "learning", "refinement", "repair", "kinds", "wording", "writing"),
    *("rounds", "result", "plots", "reports", "viewer", "panel"),
    *("fitting", "cli", "__main__"),
)
CORE = ROOT / "phisical_core"
ADAPTERS = [*(ROOT / "pymol_plugin").glob("*.py"), *(ROOT / "chimerax_bundle" / "src").glob("*.py")]


def module_of(path):
    return tuple(part for part in path.relative_to(CORE).with_suffix("").parts if part != "__init__")


def core_imports(path):
    """Each (module of the core, name) that a file imports: at the top, in a function, or only for its types."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            parts = tuple(node.module.split(".")) if node.module else ()
            if node.level and CORE in path.parents:
                module = path.parents[node.level - 1].relative_to(CORE).parts + parts
            elif parts[:1] == ("phisical_core",) and not node.level:
                module = parts[1:]
            else:
                continue
            for alias in node.names:
                package = CORE.joinpath(*module)
                exists = (package / f"{alias.name}.py").exists() or (module and (package / alias.name).is_dir())
                is_module = exists and (package in path.parents or not module)
                yield ((*module, alias.name), None) if is_module else (module, alias.name)


GRAPH = {module_of(path): [*core_imports(path)] for path in CORE.rglob("*.py") if module_of(path)}


def test_imports_go_down_the_layers():
    upwards = [
        (module, target)
        for module, targets in GRAPH.items()
        for target, _ in targets
        if target and LAYERS.index(target[0]) > LAYERS.index(module[0])
    ]
    assert {module[0] for module in GRAPH} <= set(LAYERS)
    assert upwards == []


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: {target for target, _ in targets} for module, targets in GRAPH.items()}
    assert len([*graphlib.TopologicalSorter(graph).static_order()]) > 50  # it raises on a circle


@pytest.mark.parametrize("adapter", ["pymol_plugin", "chimerax_bundle/src"])
def test_no_modules_of_an_adapter_import_each_other_in_a_circle(adapter):
    graph = {
        path.stem: {
            node.module or alias.name
            for node in ast.walk(ast.parse(path.read_text("utf-8")))
            if isinstance(node, ast.ImportFrom) and node.level
            for alias in node.names
        }
        for path in (ROOT / adapter).glob("*.py")
    }
    assert "molecule" in graph["viewer"]
    assert set(graphlib.TopologicalSorter(graph).static_order()) == set(graph)  # it raises on a circle


def test_a_package_is_used_through_its_named_exports():
    users = [(module[0], GRAPH[module]) for module in GRAPH] + [(path.name, core_imports(path)) for path in ADAPTERS]
    intrusions = [
        (user, target, name)
        for user, targets in users
        for target, name in targets
        if target and target[0] != user and (CORE / target[0]).is_dir()
        if len(target) > 1 or name not in exports(target[0])
    ]
    assert intrusions == []


def exports(package):
    tree = ast.parse((CORE / package / "__init__.py").read_text("utf-8"))
    listed = [
        node.value for node in tree.body if isinstance(node, ast.Assign) and ast.unparse(node.targets) == "__all__"
    ]
    return ast.literal_eval(listed[0]) if listed else []


def test_nothing_above_the_result_reaches_into_its_arrays():
    above = [path for name in ("plots", "reports", "viewer", "panel", "cli") for path in (CORE / name).rglob("*.py")]
    found = [
        (path.name, node.lineno)
        for path in above + ADAPTERS
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Attribute)
        and node.attr in ("findings", "assessment", "topology", "torsions", "verdicts")
    ]
    assert len(above) > 30
    assert found == []


def test_every_package_is_installed():
    listed = re.findall(r'^ +"(phisical_core[\w.]*)",$', (ROOT / "pyproject.toml").read_text("utf-8"), re.MULTILINE)
    assert {".".join(path.parent.relative_to(ROOT).parts) for path in CORE.rglob("__init__.py")} <= set(listed)


def test_the_tools_import_nothing_from_the_tests():
    assert not imported("tools") & {"support", "tests", "conftest"}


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
    assert not {"matplotlib", "scipy", "gemmi", "Bio"} & set(loaded)
    assert not {"phisical_core.fitting", "phisical_core.plots", "phisical_core.learning", "jax"} & set(loaded)


@pytest.mark.reads_files
def test_a_plain_check_loads_no_training_plots_or_viewer(model_file):
    script = "import sys\nfrom phisical_core.cli import main\nassert main() == 0; print(*sys.modules)"
    command = [sys.executable, "-c", script, "check", model_file]
    loaded = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout.split()
    assert "phisical_core.mistakes" in loaded
    assert not {"phisical_core.learning", "phisical_core.plots", "phisical_core.viewer"} & set(loaded)
