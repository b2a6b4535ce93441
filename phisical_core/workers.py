"""Work spread over processes."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from .errors import PhisicalError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Items handed out per process, ahead of the one awaited: enough to ride out a slow one, few enough for flat memory.
_AHEAD = 8
KILLED = "a worker process ran out of memory or was killed"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(
    work: Callable[[Item], Outcome], items: Sequence[Item], jobs: int, lost: Callable[[Item], Outcome] | None = None
) -> Iterator[Outcome]:
    """`map(work, items)`, in order, on up to `jobs` processes. `work` must be picklable.

    If a process is killed or runs out of memory, its item is tried again with no other running. Should that fail too,
    `lost(item)` stands in for the outcome, and the rest goes on. Without `lost`, it is a `PhisicalError` at once.
    """
    jobs = min(jobs, len(items), 61)  # the most that Windows can wait on
    # To outlive a kill, even one job needs a process of its own.
    if len(items) <= 1 or (jobs <= 1 and not lost):
        yield from map(work, items)
        return
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    start = partial(ProcessPoolExecutor, initializer=_end_with_parent)
    pool = start(jobs)
    futures: dict[int, Future[Outcome]] = {}
    try:
        for index, item in enumerate(items):
            try:
                for ahead in range(index, min(index + _AHEAD * jobs, len(items))):
                    if ahead not in futures:
                        futures[ahead] = pool.submit(work, items[ahead])
                outcome = futures.pop(index).result()
            except (BrokenExecutor, MemoryError):
                if not lost:
                    raise PhisicalError(f"{KILLED}: try fewer --jobs") from None
                pool.shutdown(cancel_futures=True)
                futures = {
                    ahead: future
                    for ahead, future in futures.items()
                    if ahead > index and future.done() and not future.cancelled() and not future.exception()
                }
                try:
                    with start(1) as alone:
                        outcome = alone.submit(work, item).result()
                except (BrokenExecutor, MemoryError):
                    outcome = lost(item)
                pool = start(jobs)
            yield outcome
    finally:
        pool.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    """A worker must not carry on with a long task after Ctrl-C, or after its parent was killed."""
    from multiprocessing import parent_process

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with suppress(RuntimeError):  # no memory for a thread
        threading.Thread(target=watch, daemon=True).start()
