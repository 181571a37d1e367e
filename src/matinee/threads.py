"""The one pool of threads. Kernels and NumPy release the GIL, so threads are enough."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache, lru_cache
from typing import Any, TypeVar

import polars as pl

from matinee.errors import MatineeError

Item = TypeVar("Item")
Result = TypeVar("Result")

NAME = "matinee-worker"


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`work` on each item, in order, with few results waiting at a time."""
    if threading.current_thread().name.startswith(NAME):  # The pool must not wait for itself.
        yield from map(work, items)
        return
    pool = _pool(os.getpid())
    waiting: deque[Future[Result]] = deque()
    for item in items:
        waiting.append(pool.submit(work, item))
        if len(waiting) > 4 * count():
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def count() -> int:
    """How many threads to use. Polars knows about affinity and container limits."""
    asked = os.environ.get("MATINEE_THREADS", "").strip() or str(pl.thread_pool_size())
    if not (asked.isdecimal() and int(asked)):
        raise MatineeError(f"MATINEE_THREADS is {asked!r}. Expected a whole number from 1 up.")
    return int(asked)


def serial_blas() -> AbstractContextManager[Any]:
    """Keep BLAS to the calling thread: its own threads would fight ours, and round differently."""
    limit: AbstractContextManager[Any] = _libraries(len(sys.modules)).limit(limits=1)
    return limit


@lru_cache(1)
def _libraries(modules: int) -> Any:
    """Finding them takes milliseconds, and only an import can bring another."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One per process: a forked child does not inherit its parent's threads."""
    return ThreadPoolExecutor(count(), NAME)
