"""Does tasks in worker processes. One that dies loses only its task, and is replaced."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from queue import LifoQueue
from typing import Any, Self

from .folder import SweepFolder, Task
from .worker import Orders

THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class Worker:
    """The process starts on first use, and stays for later tasks, which saves importing torch."""

    def __init__(self, orders: Orders, variables: Mapping[str, str]) -> None:
        self.orders, self.folder = orders, SweepFolder(Path(orders.folder))
        threads = dict.fromkeys(THREAD_VARIABLES, str(orders.threads))
        self.environment = {**os.environ, **threads, **variables, "PYTHONIOENCODING": "utf-8"}
        self.process: Any = None
        self.dismissed = False

    def do(self, task: Task) -> None:
        if self.folder.place(task.job, task.key).exists():
            return
        self.folder.failure(task.key).unlink(missing_ok=True)
        messages: list[Any] = [task]
        if self.process is None or self.process.poll() is not None:
            self.end_process()
            command = [sys.executable, "-P", "-u", "-m", f"{__package__}.worker"]
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(command, 0, None, pipe, pipe, env=self.environment)
            messages.insert(0, self.orders)
        with suppress(OSError):  # if it has died, the read below tells
            self.process.stdin.writelines(f"{json.dumps(asdict(m))}\n".encode() for m in messages)
        if self.dismissed or self.process.stdout.read(1):
            return
        status = self.process.wait()
        if not self.dismissed and not self.folder.failure(task.key).exists():
            how = f"was killed by signal {-status}" if status < 0 else f"exited with {status}"
            cure = "If memory ran out, lower batch_size or --jobs, or raise slurm.memory_gb."
            self.folder.record_failure(task.key, f"Its process {how}. {cure}")

    def dismiss(self) -> None:
        self.dismissed = True
        if self.process:
            self.process.kill()

    def end_process(self) -> None:
        if self.process:
            with self.process:  # closes its pipes, and waits
                self.process.kill()


class Pool:
    def __init__(self, orders: Orders, places: Sequence[Mapping[str, str]]) -> None:
        """Each place holds the environment variables of one worker."""
        self.workers = [Worker(orders, variables) for variables in places]
        self.idle: LifoQueue[Worker] = LifoQueue()
        for worker in reversed(self.workers):
            self.idle.put(worker)
        self.threads = ThreadPoolExecutor(len(places))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.threads.shutdown(wait=False, cancel_futures=True)
        for worker in self.workers:
            worker.dismiss()
        self.threads.shutdown()
        for worker in self.workers:
            worker.end_process()

    def work_through(self, tasks: Sequence[Task]) -> Iterator[Task]:
        """Yields each task as it ends, however that was."""
        futures = [self.threads.submit(self._do, task) for task in tasks]
        return (future.result() for future in as_completed(futures))

    def _do(self, task: Task) -> Task:
        worker = self.idle.get()
        try:
            worker.do(task)
        finally:
            self.idle.put(worker)
        return task
