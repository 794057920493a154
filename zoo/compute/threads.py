"""Runs independent work side by side, which uses a CPU better than splitting each small array."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

import torch

from ..components.component import Component

MAX_WORKERS = 8  # each holds a batch's activity
AHEAD = 8  # tasks for each worker, so that results cannot pile up without end
TASKS_TIMED = 8
LEAST_TASK_S = 5e-4  # quicker work is mostly Python, and threads would only queue for it


def where_it_pays(each: Any, work: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Any]:
    """Times the first few tasks, and gives the rest to ``each`` if they are slow enough."""
    tasks, quickest_s = iter(tasks), math.inf
    for task in islice(tasks, TASKS_TIMED):
        started_s, outcome = time.perf_counter(), work(task)
        quickest_s = min(quickest_s, time.perf_counter() - started_s)
        yield outcome
    yield from (each if quickest_s > LEAST_TASK_S else map)(work, tasks)


def in_order(
    pool: ThreadPoolExecutor, ahead: int, work: Callable[[Any], Any], tasks: Iterable[Any]
) -> Iterator[Any]:
    """The pool's own ``map`` would take in every task at once."""
    pending: deque[Future[Any]] = deque()
    for task in tasks:
        pending.append(pool.submit(work, task))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


@contextmanager
def side_by_side(
    components: Iterable[Component | None], device: torch.device, tasks: int = MAX_WORKERS
) -> Iterator[Callable[..., Iterator[Any]]]:
    """Yields a ``map``, which uses threads if on a CPU and every component is ``thread_safe``.

    Enter it once for many calls, as each new thread has to warm its own caches and heap. Given the
    number of ``tasks``, a few of them share all the cores. That changes how sums are rounded, so
    leave it out where an outcome must not depend on its company.
    """
    threads = torch.get_num_threads()
    workers = min(MAX_WORKERS, threads, tasks)
    safe = all(component is None or component.thread_safe for component in components)
    if device.type != "cpu" or workers < 2 or not safe:
        yield map
        return

    def take_a_share() -> None:
        torch.get_num_threads()  # torch sets a thread up on first use, which would undo the next
        torch.set_num_threads(threads // workers)

    pool = ThreadPoolExecutor(workers, initializer=take_a_share)
    try:
        yield partial(in_order, pool, AHEAD * workers)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        torch.set_num_threads(threads)
