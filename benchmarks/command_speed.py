"""The command line, as whole processes. Usage: command_speed.py FILE"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gemmi
from timing import ROOT, against_peer, duration, median, row

PHISICAL = Path(sys.executable).with_name("phisical")
LARGE = 100_000  # atoms


def run(*command: object) -> tuple[float, str]:
    """Seconds, and the peak memory of the largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, f"{usage.ru_maxrss / 1024:.0f} MB"


def folder_of_copies(path: str, scratch: Path) -> None:
    for count in (20, 200):
        (folder := scratch / str(count)).mkdir()
        for number in range(count):
            shutil.copy(path, folder / f"{number}{Path(path).suffix}")
    batch = PHISICAL, "check", "--format", "csv", "--jobs"
    one, two = (median(lambda jobs=jobs: run(*batch, jobs, folder), budget=0) for jobs in (1, 2))
    against_peer("200 files to CSV, two cores", two, "one core", one)
    row("Peak memory, 200 files", run(*batch, 2, folder)[1], f"20 files: {run(*batch, 2, scratch / '20')[1]}")


def ten_times(path: str, scratch: Path, once: float) -> None:
    structure = gemmi.read_structure(str(path))
    chains = list(structure[0].clone())
    for copy in range(1, 10):
        for chain in chains:
            structure[0].add_chain(chain).name = f"{chain.name}{copy}"
        structure[0].transform_pos_and_adp(gemmi.Transform(gemmi.Mat33(), gemmi.Vec3(600, 0, 0)))
    structure.make_mmcif_document().write_file(str(scratch / "ten.cif"))
    seconds, memory = run(PHISICAL, "check", scratch / "ten.cif")
    row("`phisical check`, ten times the atoms", f"{duration(seconds)}, {memory}", "", f"{seconds / once:.1f}× as long")


def against_a_moved_copy(path: str, scratch: Path, once: float) -> None:
    structure = gemmi.read_structure(str(path))
    structure[0].transform_pos_and_adp(gemmi.Transform(gemmi.Mat33(), gemmi.Vec3(50, 0, 0)))
    for chain in structure[0]:
        chain.name += "x"
    structure.make_mmcif_document().write_file(str(scratch / "moved.cif"))
    seconds = median(lambda: run(PHISICAL, "compare", path, scratch / "moved.cif"), budget=0)
    row("`phisical compare`, moved and renamed", duration(seconds), "", f"{seconds / once:.1f}× one check")


def main(path: str) -> None:
    ours = median(lambda: run(PHISICAL, "check", path), budget=3)
    theirs = median(lambda: run(ROOT / ".venv-peers" / "bin" / "molprobity.ramalyze", path), budget=0)
    against_peer("`phisical check`, whole process", ours, "ramalyze", theirs)
    against_peer("The same to CSV", median(lambda: run(PHISICAL, "check", path, "-f", "csv")), "ramalyze", theirs)
    row("Its peak memory", run(PHISICAL, "check", path, "-f", "csv")[1])
    with tempfile.TemporaryDirectory() as scratch:
        against_a_moved_copy(path, Path(scratch), ours)
        if os.path.getsize(path) > 80 * LARGE:
            ten_times(path, Path(scratch), ours)
        else:
            folder_of_copies(path, Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1])
