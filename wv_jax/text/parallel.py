"""Work that releases the interpreter's lock, spread over the cores in bounded memory."""

import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

MOST_THREADS = 8  # one reader cannot feed more, and each holds a piece in memory


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_ahead[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, in order, with a few items in flight (`Executor.map` would read them all first)."""
    threads = min(usable_cores(), MOST_THREADS)
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def prefetch[Item](items: Iterator[Item]) -> Iterator[Item]:
    """Yields the same items, and produces each in another thread while the previous one is consumed."""
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(list, itertools.islice(items, 1))
        while next_items := future.result():
            future = pool.submit(list, itertools.islice(items, 1))
            yield from next_items
