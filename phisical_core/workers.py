"""Work spread over processes."""

import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

from .errors import PhisicalError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_MOST_JOBS = 61  # that Windows can wait on
_SHARED_FROM = 1 << 20  # bytes in one array
KILLED = "a worker process ran out of memory or was killed"

_work: Callable[[Any], Any]  # in a worker


class _Parcel(NamedTuple):
    """Work for spawned processes. Its large arrays, such as a map, lie in memory that they all share."""

    pickled: bytes
    arrays: list

    @classmethod
    def of(cls, work: Callable) -> "_Parcel":
        from multiprocessing.sharedctypes import RawArray

        arrays = []

        def stays_in_pickle(buffer: pickle.PickleBuffer) -> bool:
            if (data := buffer.raw()).nbytes >= _SHARED_FROM:
                arrays.append(RawArray("B", data.nbytes))
                memoryview(arrays[-1]).cast("B")[:] = data
            return data.nbytes < _SHARED_FROM

        return cls(pickle.dumps(work, 5, buffer_callback=stays_in_pickle), arrays)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def are_forked() -> bool:
    """Whether workers start at once, with all that their parent holds. Else they take about a second."""
    from multiprocessing import get_start_method

    return get_start_method() == "fork"


def in_parallel(
    work: Callable[[Item], Outcome],
    items: Iterable[Item],
    jobs: int,
    lost: Callable[[Item], Outcome] | None = None,
    ahead: int = 8,
) -> Generator[Outcome, None, None]:
    """`map(work, items)`, in order, on up to `jobs` processes. `work` must be picklable, and is sent to each once.

    Each process is handed items so far `ahead`: enough to ride out a slow one, few enough for flat memory.
    If a process is killed or runs out of memory, its item is tried again with no other running. Should that fail too,
    `lost(item)` stands in for the outcome, and the rest goes on. Without `lost`, it is a `PhisicalError` at once.
    """
    items = iter(items)
    # To outlive a kill, even one job needs a process of its own.
    first = list(islice(items, max(jobs, 2))) if jobs > 1 or lost else []
    items, jobs = chain(first, items), min(jobs, len(first), _MOST_JOBS)
    if len(first) <= 1:
        yield from map(work, items)
        return
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    start = partial(ProcessPoolExecutor, initializer=_begin, initargs=(work if are_forked() else _Parcel.of(work),))
    del work  # or its arrays would be held twice
    pool, queue = start(jobs), deque[tuple[int, Item]]()
    numbered, futures = enumerate(items), dict[int, Future[Outcome]]()
    try:
        while True:
            queue.extend(islice(numbered, ahead * jobs - len(queue)))
            if not queue:
                return
            index, item = queue[0]
            try:
                for number, each in queue:
                    if number not in futures:
                        futures[number] = pool.submit(_do, each)
                outcome = futures.pop(index).result()
            except (BrokenExecutor, MemoryError):
                if not lost:
                    raise PhisicalError(f"{KILLED}: try fewer --jobs") from None
                pool.shutdown(cancel_futures=True)
                futures = {
                    number: future
                    for number, future in futures.items()
                    if number > index and future.done() and not future.cancelled() and not future.exception()
                }
                try:
                    with start(1) as alone:
                        outcome = alone.submit(_do, item).result()
                except (BrokenExecutor, MemoryError):
                    outcome = lost(item)
                pool = start(jobs)
            queue.popleft()
            yield outcome
    finally:
        pool.shutdown(cancel_futures=True)


def _begin(work: Callable | _Parcel) -> None:
    global _work
    _end_with_parent()
    _work = pickle.loads(work.pickled, buffers=work.arrays) if isinstance(work, _Parcel) else work
    if "OPENBLAS_NUM_THREADS" not in os.environ:  # the command line has set it
        from threadpoolctl import threadpool_limits

        threadpool_limits(1)  # or the workers' threads would spin on each other's cores


def _do(item: Any) -> Any:
    return _work(item)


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
