"""Timing, and the rows of the table that `speed.py` prints."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT / "tests"), str(ROOT)]  # for starting the viewers as the tests do
PEERS = ROOT / ".venv-peers" / "bin"

# A part prints its rows behind this mark, as the viewers print much else.
MARK = "@row "
_LONG = 3.0  # s: in a call as long as this, neither warming up nor noise counts for much


def once(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def median(action: Callable[[], object], prepare: Callable[[], object] = lambda: None, budget: float = 0.4) -> float:
    """Seconds per call, once warm: of three calls, or as many as fit the budget. Of long ones, the best of fewer."""
    times: list[float] = []
    deadline = time.perf_counter() + budget
    while len(times) < 4 or (time.perf_counter() < deadline and len(times) < 2000):
        prepare()
        times.append(once(action))
        if min(times) > _LONG / len(times):
            return min(times)
    return statistics.median(times[1:])


def is_small(path: str) -> bool:
    """Of about 10,000 atoms or fewer. The rows that take long, and that size says nothing new of, are for these."""
    return Path(path).stat().st_size < 800_000


def is_large(path: str) -> bool:
    """Of about 100,000 atoms or more."""
    return Path(path).stat().st_size > 8_000_000


def peer(name: str, *arguments: object) -> float:
    """The seconds of one of those in `peers.py`."""
    command = [PEERS / "python", Path(__file__).with_name("peers.py"), name, *map(str, arguments)]
    return float(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split(MARK)[-1].split()[0])


def duration(seconds: float) -> str:
    scale, unit = next((each for each in ((1, "s"), (1e-3, "ms")) if seconds >= each[0]), (1e-6, "µs"))
    return f"{seconds / scale:.3g} {unit}"


def row(work: str, ours: str, other: str = "", ratio: str = "") -> None:
    print(MARK + json.dumps([work, ours, other, ratio]), file=sys.__stdout__, flush=True)


def against_peer(work: str, ours: float, peer: str, theirs: float) -> None:
    row(work, duration(ours), f"{peer}: {duration(theirs)}", f"{theirs / ours:.1f}× as fast")


def against_floor(work: str, ours: float, floor: str, least: float) -> None:
    row(work, duration(ours), f"{floor}: {duration(least)}", f"{ours / least:.{1 + (ours < least / 10)}f}× the floor")
