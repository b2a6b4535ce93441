"""Timing, and the rows of the table that `speed.py` prints."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT / "tests"), str(ROOT)]  # for starting the viewers as the tests do

# A part prints its rows behind this mark, as the viewers print much else.
MARK = "@row "


def median(action: Callable[[], object], prepare: Callable[[], object] = lambda: None, budget: float = 1.0) -> float:
    """Seconds per call, once warm: of at least three calls, and of as many as fit the budget."""
    times: list[float] = []
    deadline = time.perf_counter() + budget
    while len(times) < 4 or (time.perf_counter() < deadline and len(times) < 2000):
        prepare()
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def duration(seconds: float) -> str:
    scale, unit = next((each for each in ((1, "s"), (1e-3, "ms")) if seconds >= each[0]), (1e-6, "µs"))
    return f"{seconds / scale:.3g} {unit}"


def row(work: str, ours: str, other: str = "", ratio: str = "") -> None:
    print(MARK + json.dumps([work, ours, other, ratio]), file=sys.__stdout__, flush=True)


def against_peer(work: str, ours: float, peer: str, theirs: float) -> None:
    row(work, duration(ours), f"{peer}: {duration(theirs)}", f"{theirs / ours:.1f}× as fast")


def against_floor(work: str, ours: float, floor: str, least: float) -> None:
    row(work, duration(ours), f"{floor}: {duration(least)}", f"{ours / least:.1f}× the floor")
