"""Runs independent filters on separate cores."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401  # loads its BLAS before the pools are listed
from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

thread_pools = cache(ThreadpoolController)


def one_blas_thread() -> Any:
    """A context. More threads only slow matrices of this size down."""
    return thread_pools().limit(limits=1, user_api="blas")


def workers(threads: int | None, tasks: int) -> int:
    """By default, one for each CPU in the process's affinity mask."""
    cpu_count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(1, min(threads or cpu_count, tasks))


def in_parallel(
    work: Callable[[Task], Outcome], tasks: Sequence[Task], threads: int | None = None
) -> list[Outcome]:
    """``map`` on that many threads, or on one for each core. Use it to `invert` many sounds."""
    if workers(threads, len(tasks)) == 1:
        return [*map(work, tasks)]
    with one_blas_thread(), ThreadPoolExecutor(workers(threads, len(tasks))) as pool:
        return [*pool.map(work, tasks)]
