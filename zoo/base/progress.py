"""Progress and time left, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from .errors import printable

T = TypeVar("T")

FIRST_LOG_LINE_S = 3
LOG_LINE_INTERVAL_S = 20


QUIET = ContextVar("quiet", default=False)


@contextmanager
def quietly() -> Iterator[None]:
    """Silences the progress of work that is only a step in something longer."""
    token = QUIET.set(True)
    try:
        yield
    finally:
        QUIET.reset(token)


def say(message: str) -> None:
    if not QUIET.get():
        print(printable(message), file=sys.stderr, flush=True)


@contextmanager
def meter(title: str) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with the share done. A terminal gets a bar; a log gets lines."""
    if QUIET.get():
        yield lambda share: None
        return
    console = Console(stderr=True)
    if console.is_terminal:
        label = TextColumn("{task.description}", markup=False)
        columns = (label, BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
        with Progress(*columns, console=console, transient=True) as bar:
            task = bar.add_task(title, total=1)
            yield lambda share: bar.update(task, completed=share)
        return

    started_s = time.monotonic()
    next_line_s = FIRST_LOG_LINE_S

    def log(share: float) -> None:
        nonlocal next_line_s
        elapsed_s = time.monotonic() - started_s
        if elapsed_s >= next_line_s and 0 < share < 1:
            left = timedelta(seconds=round(elapsed_s * (1 - share) / share))
            next_line_s = round(elapsed_s) + LOG_LINE_INTERVAL_S  # before another thread looks
            say(f"{title}: {share:.0%}, {left} left")

    yield log


def track(things: Sequence[T], title: str) -> Iterator[T]:
    with meter(title) as report:
        for done, thing in enumerate(things, 1):
            yield thing
            report(done / len(things))
