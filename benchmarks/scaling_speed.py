"""What must not grow faster than its input. Usage: scaling_speed.py FILE"""

import shutil
import sys
import tempfile
from pathlib import Path

import gemmi
import numpy as np
from memory import with_peak_memory
from python_speed import own_map
from timing import duration, median, row

import phisical_core as pc

FEW, MANY = 60, 190  # copies
WORKERS, NODES = 4, 400  # along each edge of the map
SPAWNING = "import multiprocessing as m, sys, phisical_core.cli as c; m.set_start_method('spawn'); sys.exit(c.main())"


def superposed(structure: gemmi.Structure, count: int) -> gemmi.Structure:
    """Copies of its first chain in one model, each within about 0.3 Å of the others."""
    model, random, whole = gemmi.Model(1), np.random.default_rng(0), gemmi.Structure()
    for number in range(count):
        chain, shift = model.add_chain(structure[0][0]), gemmi.Position(*random.normal(0, 0.2, 3))
        chain.name = f"C{number}"
        for atom in (atom for residue in chain for atom in residue):
            atom.pos += shift
    whole.add_model(model)
    return whole


def copies_on_each_other(structure: gemmi.Structure) -> None:
    few, many = (
        median(lambda each=each: pc.check(each).mistakes) for each in (superposed(structure, n) for n in (FEW, MANY))
    )
    ratio = f"{many / MANY / (few / FEW):.2f}× as long for each"
    row(f"Chances on {MANY} superposed copies", duration(many), f"{FEW} copies: {duration(few)}", ratio)


def one_map_for_all(path: str, structure: gemmi.Structure, scratch: Path) -> None:
    """A map of a cryo-EM size, beside the same at a size that counts for nothing."""
    (folder := scratch / "models").mkdir()
    for number in range(4 * WORKERS):
        shutil.copy(path, folder / f"{number}{Path(path).suffix}")
    peaks = []
    for options in ({"sample_rate": 3}, {"min_size": [NODES] * 3}):
        own_map(structure, density := scratch / "map.ccp4", **options)
        command = "check", folder, "--map", density, "--jobs", WORKERS, "--format", "csv"
        peaks.append((with_peak_memory(sys.executable, "-c", SPAWNING, *command)[1], density.stat().st_size / 2**20))
    (least, small), (most, large) = peaks
    work = f"{WORKERS} spawned workers with a map of {large:.0f} MB"
    ratio = f"{(most - least) / (large - small):.1f} copies of the map"
    row(work, f"{most:.0f} MB", f"with one of {small:.0f} MB: {least:.0f} MB", ratio)


if __name__ == "__main__":
    given = gemmi.read_structure(sys.argv[1])
    copies_on_each_other(given)
    if given.cell.is_crystal():
        with tempfile.TemporaryDirectory() as temporary:
            one_map_for_all(sys.argv[1], given, Path(temporary))
