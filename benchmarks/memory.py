"""The memory of a command with all its worker processes, on Linux. What they share counts once."""

import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

_EVERY = 0.1  # s; and at least 50 times as long as a look takes


def with_peak_memory(*command: object) -> tuple[float, float]:
    """Seconds, and MB."""
    start, peak = time.perf_counter(), 0.0
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while process.returncode is None:
            looked = time.perf_counter()
            peak = max(peak, _megabytes(process.pid))
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(_EVERY, 50 * (time.perf_counter() - looked)))
    if process.returncode:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, peak


def _megabytes(process: int) -> float:
    folder = Path("/proc", str(process))
    try:
        own = re.findall(r"^Pss: *(\d+)", (folder / "smaps_rollup").read_text(), re.MULTILINE)
        children = [int(each) for path in folder.glob("task/*/children") for each in path.read_text().split()]
    except OSError:  # it has just ended
        return 0
    return sum(map(int, own)) / 1024 + sum(map(_megabytes, children))
