"""Timing, and the table of figures that ends a run. ``--device cuda`` moves it to a GPU."""

import statistics
import time

import pytest
import torch
from threadpoolctl import threadpool_limits

from zoo.compute.devices import computing_on, hardware

LEAST_TURN_S = 0.5
LINES = pytest.StashKey[list]()


def pytest_addoption(parser):
    parser.addoption("--device", choices=("cpu", "cuda"), default="cpu")


def pytest_configure(config):
    config.stash[LINES] = []
    config.addinivalue_line("markers", "only_on(device): skipped on any other")


def pytest_runtest_setup(item):
    for mark in item.iter_markers("only_on"):
        if mark.args[0] != item.config.getoption("--device"):
            pytest.skip(f"needs --device {mark.args[0]}")


def pytest_terminal_summary(terminalreporter, config):
    with computing_on(config.getoption("--device")) as device:
        terminalreporter.section(f"torch {torch.__version__}, {hardware(device)}")
    for line in config.stash[LINES]:
        terminalreporter.line(line)


@pytest.fixture
def device(pytestconfig):
    with computing_on(pytestconfig.getoption("--device")) as device:
        yield device


@pytest.fixture
def one_core(device):
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with threadpool_limits(1):
        yield
    torch.set_num_threads(threads)


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    """An empty folder to work in, and no fits in the cache."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ZOO_HOME", str(tmp_path / "home"))


@pytest.fixture
def note(pytestconfig):
    return pytestconfig.stash[LINES].append


@pytest.fixture
def race(device, note):
    """Times contestants in turns, so that a busy machine slows all alike. Returns their outputs.

    Each figure is a median over the rounds, with its ratio to the first contestant's.
    """

    def turn(work):
        started_s, calls = time.perf_counter(), 0
        while not calls or time.perf_counter() - started_s < LEAST_TURN_S:
            outcome, calls = work(), calls + 1
            if device.type == "cuda":
                torch.cuda.synchronize()
        return (time.perf_counter() - started_s) / calls, outcome

    def run(title, contestants, *, rounds=5, clips=1, warm=True):
        for work in contestants.values() if warm else ():
            work()
        times_s, outcomes = {name: [] for name in contestants}, {}
        for _ in range(rounds):
            for name, work in contestants.items():
                spent_s, outcomes[name] = turn(work)
                times_s[name].append(spent_s / clips)
        medians_s = {name: statistics.median(some) for name, some in times_s.items()}
        note(title)
        for name, median_s in medians_s.items():
            ratio = median_s / next(iter(medians_s.values()))
            note(f"    {name:<52}{1000 * median_s:>12,.3f} ms{ratio:>10.2f}x")
        return list(outcomes.values())

    return run
