import os
import sys
from functools import cache
from pathlib import Path

import pytest
import requests
from click.testing import CliRunner
from hypothesis import settings

import zoo
from helpers import loopback_only, tone, write_sound
from zoo.base import audio
from zoo.cli import main
from zoo.components.discovery import catalogue

os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # as the command line does, for shared cores
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")

MATERIAL = os.environ.get("ZOO_TEST_MATERIAL") and Path(os.environ["ZOO_TEST_MATERIAL"]).resolve()
TINY = {
    "backbone": {"channels": [4, 6, 8, 8, 8], "hidden": 16, "batches": 4, "batch_size": 8},
    "feedback": {"clips": 64},
    "dynamics": {"batches": 3, "batch_size": 8},
    "frontend": {"n": 12, "sample_factor": 1, "envelope_rate_hz": 50},
    "noise": "pink",
    "snr": 0,
    "device": "cpu",
}


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the user's models, writes to the checkout, or reaches beyond this machine."""
    monkeypatch.setenv("ZOO_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("ZOO_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(requests, "get", loopback_only)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield
    if any(not source.is_built_in for source in catalogue().sources) or catalogue().failures:
        catalogue.cache_clear()


@pytest.fixture(autouse=True, scope="session")
def decoded_once():
    """Hundreds of runs hear the same packaged and real sounds, which no test changes."""
    decode, remembered = audio.decode, cache(audio.decode)
    folders = [Path(zoo.__file__).parent, *filter(None, [MATERIAL])]

    def decode_with_cache(path, *arguments):
        if not any(map(path.is_relative_to, folders)):
            return decode(path, *arguments)
        waveform, rate_hz = remembered(path, *arguments)
        return waveform.copy(), rate_hz

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(audio, "decode", decode_with_cache)
        yield


@pytest.fixture
def material(monkeypatch):
    """The real data sets, and the oracle that is made from a recording."""
    if not MATERIAL:
        pytest.skip("ZOO_TEST_MATERIAL does not name a folder of real data")
    monkeypatch.setenv("ZOO_DATA", str(MATERIAL / "data"))
    return MATERIAL


@pytest.fixture
def two_threads():
    """For what differs when work is shared out, even if the other tests have one thread."""
    import torch  # only now, after OMP_WAIT_POLICY

    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    assert torch.get_num_threads() == 2
    torch.set_num_threads(before)


@pytest.fixture
def cli():
    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, [str(word) for word in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def install(monkeypatch):
    """Makes a module on the path look installed, with an entry point, as pip would."""

    def write(package, source=None):
        if source is not None:
            Path(f"{package}.py").write_text(source)
        info = Path(f"{package}-1.dist-info")
        info.mkdir(exist_ok=True)
        (info / "METADATA").write_text(f"Name: {package}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[auditory_zoo]\nmine = {package}\n")
        monkeypatch.syspath_prepend(Path.cwd())
        sys.modules.pop(package, None)
        catalogue.cache_clear()

    yield write
    catalogue.cache_clear()


@pytest.fixture(scope="session")
def demo_items():
    return zoo.create("corpus", "demo").items()


@pytest.fixture
def tiny():
    """Settings that train in a second or two."""
    return {name: dict(value) if isinstance(value, dict) else value for name, value in TINY.items()}


@pytest.fixture
def tones():
    for speaker in range(8):
        for word, hz in (("no", 400), ("yes", 2000)):
            sound = tone(hz + 20 * speaker, 0.4 + speaker / 20)
            write_sound(f"tones/{word}/s{speaker}_1.wav", sound)
    return "tones"
