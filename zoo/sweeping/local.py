"""Runs a sweep's tasks on this machine."""

import os
import sys
from collections.abc import Sequence
from itertools import chain, cycle, islice
from pathlib import Path

from ..base.progress import meter, say
from ..compute.devices import WORKERS_PER_GPU_VARIABLE, list_usable_gpus
from .folder import SweepFolder, Task
from .pool import Pool
from .worker import Orders

MAX_DEFAULT_WORKERS = 16  # each takes about 1 GB


def places(
    jobs: int | None, threads: int, *, on_cpu: bool, max_workers: int = sys.maxsize
) -> list[dict[str, str]]:
    """Each worker's environment variables. By default there is one for each GPU, or core."""
    indices = [] if on_cpu else list_usable_gpus()
    if not indices:
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        return [{}] * min(jobs or min(max(1, cores // threads), MAX_DEFAULT_WORKERS), max_workers)
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    gpus = [visible.split(",")[index] if visible else str(index) for index in indices]
    assigned = list(islice(cycle(gpus), min(jobs or len(gpus), max_workers)))
    return [
        {"CUDA_VISIBLE_DEVICES": gpu, WORKERS_PER_GPU_VARIABLE: str(assigned.count(gpu))}
        for gpu in assigned
    ]


def run_locally(waves: Sequence[Sequence[Task]], orders: Orders, jobs: int | None) -> None:
    tasks, folder = [*chain(*waves)], SweepFolder(Path(orders.folder))
    on_cpu = all(task.settings.get("device") == "cpu" for task in tasks)
    workers = places(jobs, orders.threads, on_cpu=on_cpu, max_workers=max(map(len, waves)))
    say(f"Working in {len(workers)} process{'es' * (len(workers) > 1)}. Each task has a log.")
    with Pool(orders, workers) as pool, meter("Sweeping") as report:
        ended = chain.from_iterable(map(pool.work_through, waves))
        for count, task in enumerate(ended, 1):
            report(count / len(tasks))
            if not folder.place(task.job, task.key).exists():
                say(f"A task failed, and the others go on. See {folder.log(task.key)}")
