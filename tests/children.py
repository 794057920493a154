"""The zoo command in a process of its own, which can be capped or killed.

Each is forked from one that has already imported torch, so it starts at once.
"""

import multiprocessing
import os
import signal
import sys
import threading
from functools import partial
from itertools import count
from pathlib import Path

import pytest
import requests

from helpers import loopback_only

FILE_EVENTS = ("os.mkdir", "os.rename", "os.remove", "os.rmdir", "shutil.rmtree")
PRELOADED = [
    *("zoo.running.harness", "zoo.models.trainer", "zoo.sweeping.job", "pytest", "pooch"),
    *("torch._dynamo", "matplotlib.figure", "jinja2", "zoo_metrics.accuracy", "scipy.signal"),
    *("matplotlib.backends.backend_svg", "matplotlib.backends.backend_agg", "zoo_predify.predify"),
]

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="forks, signals and caps")


def start(*words, prepare=None, folder="."):
    """The command runs in that folder, with its ZOO_HOME and its stderr.txt there."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    child = context.Process(target=work, args=([*map(str, words)], prepare, Path(folder).resolve()))
    child.start()
    return child


def finish(child):
    child.join(300)
    child.kill()
    assert child.exitcode is not None
    return child.exitcode


def work(words, prepare, folder):
    import torch

    from zoo.cli import main

    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    os.environ.pop("ZOO_DATA", None)
    os.environ.update(ZOO_HOME=str(folder / "home"), no_proxy="127.0.0.1")
    sys.stdout = sys.stderr = (folder / "stderr.txt").open("w", buffering=1)
    requests.get = loopback_only
    torch.set_num_threads(1)
    if prepare:
        prepare()
    main(words)


def cap(extra_bytes, processor_s):
    import resource

    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + extra_bytes,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (processor_s,) * 2)


def on_file_event(act):
    """Calls ``act`` with a running number, just before each change to the file system."""
    numbers = count()

    def audit(event, arguments):
        if event in FILE_EVENTS or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            act(next(numbers))

    sys.addaudithook(audit)


def doom(signal_number, at_event=None, after_s=None):
    """Counts its file events in events.txt, and says in stderr.txt when it is struck."""
    from zoo.learning import training

    training.CHECKPOINT_INTERVAL_S = 0
    signal.signal(signal.SIGINT, signal.default_int_handler)
    write = partial(os.write, os.open("events.txt", os.O_WRONLY | os.O_CREAT | os.O_TRUNC))

    def strike():
        print("Struck")
        os.kill(os.getpid(), signal_number)

    on_file_event(lambda number: strike() if number == at_event else write(b"."))
    if after_s is not None:
        timer = threading.Timer(after_s, strike)
        timer.daemon = True
        timer.start()
