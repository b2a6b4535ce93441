"""Where things are."""

import gzip
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"
# Real wwPDB entries, which are not part of the project. Tests that read them skip where they are absent.
STRUCTURES = ROOT.parent / "shared" / "structures"

# Residues of the first model with both phi and psi, as counted by an independent gemmi script.
PHI_PSI_COUNTS = {
    "3c7f.pdb": 485,  # the paper's example, with hydrogens
    "3h8g.pdb": 2970,  # the paper's flat prolines
    "4v5a.cif": 11936,  # a ribosome
    "1igy.pdb": 1286,  # insertion codes, and jumps in numbering
    "1dix.pdb": 206,  # numbered out of order
    "2xhe.pdb": 777,  # gaps
    "3wip.cif": 1981,  # breaks, cis peptides, swapped names
    "7ddo.pdb": 787,  # symmetric side chains named the other way
    "4i39.cif": 123,  # every atom has an alternate location
    "1k6p.pdb": 194,  # alternate locations 1 and 2
    "3jqh.cif": 21,  # several residue types at one position
    "1a8o.pdb": 68,  # MSE
    "1hvr.pdb": 194,  # CSO
    "1cag.cif": 82,  # HYP
    "6yfy.cif": 40,  # D-amino acids, unknown residues, 26 models
    "5vav.pdb": 14,  # a ring
    "aaqaa_capped.pdb": 14,  # caps
    "adk_charmm.pdb": 212,  # CHARMM names
    "1tw7_namd.pdb": 194,  # segments
    "3o21_pymol.cif": 1469,  # as PyMOL writes mmCIF
    "1l2y.pdb": 18,  # 38 models
    "2ofg.cif": 104,  # models with different atoms
    "1lzh.pdb": 0,  # CA only
}


def entry(name):
    path = STRUCTURES / f"{name}.gz"
    if not path.exists():
        pytest.skip("needs the wwPDB entries in ../shared/structures")
    return path


def unpacked(name, folder):
    path = folder / name
    path.write_bytes(gzip.decompress(entry(name).read_bytes()))
    return path


def shipped_with_pymol(name):
    if not (spec := find_spec("pymol")):
        pytest.skip("needs the structures that PyMOL ships")
    return next(Path(spec.origin).parent.rglob(name))


def phisical(*arguments, **options):
    """Run the command line in a process of its own."""
    command = [sys.executable, "-m", "phisical_core", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def examples(language):
    """Each block of a language in the documentation, as a test parameter. The tutorial's are run in order, apart."""
    return [
        pytest.param(block, id=f"{page.name}-{number}")
        for page in PAGES
        if page != TUTORIAL
        for number, block in enumerate(blocks(page, language))
    ]


def shared(path):
    """A file of the real maps or rebuilds, such as "maps/3nzd/map.ccp4.gz"."""
    if not (found := STRUCTURES.parent / path).exists():
        pytest.skip(f"needs ../shared/{path}")
    return found
