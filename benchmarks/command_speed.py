"""The command line, as whole processes. Usage: command_speed.py FILE"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gemmi
from timing import PEERS, against_peer, duration, is_small, median, row

PHISICAL = Path(sys.executable).with_name("phisical")
FEW, MANY = 8, 80  # files


def run(*command: object) -> tuple[float, str]:
    """Seconds, and the peak memory of the largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, f"{usage.ru_maxrss / 1024:.0f} MB"


def folder_of_copies(path: str, scratch: Path) -> None:
    for count in (FEW, MANY):
        (folder := scratch / str(count)).mkdir()
        for number in range(count):
            shutil.copy(path, folder / f"{number}{Path(path).suffix}")
    batch = PHISICAL, "check", "--format", "csv", "--jobs"
    (one, _), (two, memory) = (run(*batch, jobs, folder) for jobs in (1, 2))
    against_peer(f"{MANY} files to CSV, two cores", two, "one core", one)
    row(f"Peak memory, {MANY} files", memory, f"{FEW} files: {run(*batch, 2, scratch / str(FEW))[1]}")


def against_a_moved_copy(path: str, scratch: Path, once: float) -> None:
    structure = gemmi.read_structure(str(path))
    structure[0].transform_pos_and_adp(gemmi.Transform(gemmi.Mat33(), gemmi.Vec3(50, 0, 0)))
    for chain in structure[0]:
        chain.name += "x"
    structure.make_mmcif_document().write_file(str(scratch / "moved.cif"))
    seconds = median(lambda: run(PHISICAL, "compare", path, scratch / "moved.cif"), budget=0)
    row("`phisical compare`, moved and renamed", duration(seconds), "", f"{seconds / once:.1f}× one check")


def main(path: str) -> None:
    ours = median(lambda: run(PHISICAL, "check", path), budget=2)
    theirs = median(lambda: run(PEERS / "molprobity.ramalyze", path), budget=0)
    against_peer("`phisical check`, whole process", ours, "ramalyze", theirs)
    against_peer("The same to CSV", median(lambda: run(PHISICAL, "check", path, "-f", "csv")), "ramalyze", theirs)
    row("Its peak memory", run(PHISICAL, "check", path, "-f", "csv")[1])
    with tempfile.TemporaryDirectory() as scratch:
        against_a_moved_copy(path, Path(scratch), ours)
        if is_small(path):
            folder_of_copies(path, Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1])
