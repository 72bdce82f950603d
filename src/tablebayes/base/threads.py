"""Running work on several threads, with results in order."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import chain, islice
from numbers import Integral
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from tablebayes.base.errors import TableBayesError

T = TypeVar("T")
R = TypeVar("R")

_thread_pools = cache(ThreadpoolController)  # finding them takes milliseconds
_limiting = threading.Lock()


def thread_count(n_jobs: int | None) -> int:
    """None and -1 are every core that this process may use, -2 is all but one, and so on."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if n_jobs is None:
        return cores
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise TableBayesError(f"n_jobs is {n_jobs!r}; give a number of threads, or -1 for every core")
    return n_jobs if n_jobs > 0 else max(1, cores + 1 + n_jobs)


def in_threads(work: Callable[[T], R], items: Iterable[T], n_jobs: int | None) -> Iterator[R]:
    """`map` on threads. It reads only a few items ahead, so a stream stays a stream."""
    threads = thread_count(n_jobs)
    rest = iter(items)
    first = deque(islice(rest, 2))
    alone = threads == 1 or len(first) < 2
    items = chain((first.popleft() for _ in range(len(first))), rest)
    if alone:
        yield from map(work, items)
        return
    # A pool per call: one that outlived the call would have no threads after a fork.
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[R]] = deque()
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep NumPy's linear algebra off threads of its own, which spin while they wait and take the cores from ours.

    The limit is the whole process's. Where calls overlap only the first sets it, so what it restores is the user's.
    """
    with ExitStack() as undo:
        if _limiting.acquire(blocking=False):
            undo.callback(_limiting.release)
            undo.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        yield
