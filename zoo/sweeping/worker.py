"""A process that does the tasks that arrive on its standard input, and answers each with a line."""

import json
import os
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..base.errors import ZooError, explain
from ..resuming.fill_once import fill_once
from .folder import SweepFolder, Task


@dataclass(frozen=True)
class Orders:
    """What all of a sweep's tasks have in common."""

    folder: str
    threads: int
    reports: bool
    plugin_files: list[str]
    code: dict[str, str]
    """By owner, a hash of each plugin that the cells use, as it was when they were keyed."""
    ignored_signals: tuple[str, ...] = ("SIGINT",)
    """Those that are the parent's to handle. A worker ends when its parent does."""


def serve() -> None:
    # The pipes move aside, so that no plugin reads or prints into them. On Windows, a read that
    # waits on standard input would also block the import of NumPy.
    inbox, answers = os.fdopen(os.dup(sys.stdin.fileno())), os.dup(sys.stdout.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    orders = Orders(**json.loads(inbox.readline()))
    for name in orders.ignored_signals:
        signal.signal(getattr(signal, name), signal.SIG_IGN)
    tasks: queue.Queue[str] = queue.Queue()
    threading.Thread(target=listen, args=[inbox, tasks], daemon=True).start()
    folder = SweepFolder(Path(orders.folder))
    while True:
        task = Task(**json.loads(tasks.get()))
        with folder.log(task.key).open("ab") as log:
            for stream in (sys.stdout, sys.stderr):
                os.dup2(log.fileno(), stream.fileno())
        try:
            do(task, folder, orders)
        except (ZooError, OSError) as error:
            print(explain(error))
            folder.record_failure(task.key, explain(error))
        except Exception as error:
            traceback.print_exc()
            folder.record_failure(task.key, f"{type(error).__name__}: {error}")
            os._exit(1)  # after a CUDA error, every later task of this process would fail too
        os.write(answers, b"\n")


def listen(inbox: Iterable[str], tasks: queue.Queue[str]) -> None:
    for line in inbox:
        tasks.put(line)
    os._exit(0)  # the parent has gone. Nothing half-written is ever taken for finished


def do(task: Task, folder: SweepFolder, orders: Orders) -> None:
    from ..components.code_hashes import code_sha256
    from ..components.discovery import catalogue
    from ..components.plugin_files import load_plugin
    from ..models.trainer import train_experiment
    from ..running.harness import run_experiment
    from ..settings.experiment import Experiment

    for file in orders.plugin_files:
        if Path(file) not in catalogue().files:
            load_plugin(file)
    for source in catalogue().sources:
        if source.owner in orders.code and code_sha256(source) != orders.code[source.owner]:
            raise ZooError(f"{source.owner} has changed since the sweep began. Run it again.")
    experiment = Experiment.gather(task.job, task.settings).make_optional()
    if task.model:
        model = folder.place("train", task.model)
        if not model.exists():
            raise ZooError("Its model was not trained.")
        experiment = experiment.updated("backbone", model)

    def work(staging: Path) -> None:
        if task.job == "train":
            train_experiment(f"model-{task.key}", experiment, staging)
        else:
            run_experiment(experiment, None).save(staging, report=orders.reports)

    fill_once(folder.place(task.job, task.key), work)


if __name__ == "__main__":
    serve()
