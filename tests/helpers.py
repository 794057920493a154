import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import requests
import soundfile

import zoo

ORACLES = Path(__file__).parent / "oracles"


def relative_error(actual, expected):
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def assert_within(actual, expected, tolerance):
    assert np.shape(actual) == np.shape(expected)
    assert np.abs(actual - expected).max(initial=0) <= tolerance


def tone(hz=1000, seconds=0.5, rate_hz=16000):
    times = np.arange(round(seconds * rate_hz)) / rate_hz
    return (0.3 * np.sin(2 * np.pi * hz * times)).astype(np.float32)


def write_sound(path, waveform=None, rate_hz=16000, **options):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(
        path, tone(rate_hz=rate_hz) if waveform is None else waveform, rate_hz, **options
    )
    return path


def snr_db(speech, mixture):
    speech = np.float64(speech)
    return 10 * np.log10(np.sum(speech**2) / np.sum((mixture - speech) ** 2))


def loopback_only(url, get=requests.get, **options):
    if not url.startswith("http://127.0.0.1:"):
        raise requests.ConnectionError(url)
    return get(url, **options)


@contextmanager
def serving(folder):
    """Yields the address of a loopback server, and the list of paths that it is asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    handler = partial(Handler, directory=Path(folder).resolve())
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()


class Staged(zoo.Dynamics):
    """A model whose activity is known: each step is a function of the features, giving levels."""

    offers = frozenset({"activity"})

    def __init__(self, *steps):
        super().__init__()
        self.steps = steps

    def unroll(self, network, sounds, parameters, steps):
        for levels in self.steps:
            yield zoo.Step(sounds.features[:, :10, 50], levels(sounds.features))


class Recorder(zoo.Analysis):
    """Keeps the whole of every observation, to check a streaming analysis against."""

    needs = frozenset({"clean"})

    def observe(self, state, seen):
        return [*(state or []), seen]

    def conclude(self, evidence):
        self.seen = [one for state in evidence.blocks.values() for one in state]
        return zoo.Finding(evidence.trials[:1])

    def rows(self, level, step, which="step"):
        batches = [getattr(one, which).activity[level] for one in self.seen if one.index == step]
        return np.concatenate([batch.flatten(1).cpu() for batch in batches]).astype(float)
