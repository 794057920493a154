"""Kills, Ctrl-C and full disks: nothing finished is lost, and nothing partial looks finished."""

import errno
import os
import random
import shutil
import signal
import time
from functools import partial
from itertools import count
from pathlib import Path

import pytest
import yaml

import zoo
from children import doom, finish, needs_linux, start
from conftest import TINY
from helpers import serving, tone, write_sound

RUN = ("run", "--noise", "white", "--snr", "0", "--config", "../fit.yaml")
JOBS = {  # each with its command, and the file that says it is finished
    "train": (("train", "--name", "m", "--config", "../tiny.yaml"), "home/models/m/registry.yaml"),
    "run": ((*RUN, "--out", "out"), "out/run.json"),
    "download": (("data", "hums", "--plugin", "../hums.py"), "home/data/hums"),
}
ANNOUNCES_DATA = """
import pathlib, zoo
@zoo.hookimpl
def zoo_registries():
    return [pathlib.Path(__file__).with_suffix(".yaml")]
"""


@pytest.fixture
def downloads(tones):
    """Writes the jobs' settings, and serves a data set. Yields the requests that were made."""
    Path("tiny.yaml").write_text(yaml.safe_dump(TINY | {"data": "../tones"}))
    fit = {"batches": 4, "batch_size": 2, "fit_steps": 1}
    Path("fit.yaml").write_text(yaml.safe_dump({"dynamics": fit, "data": "../words.csv"}))
    rows = [f"tones/yes/s{n}_1.wav,yes,s{n},{'fit' if n < 3 else 'test'}" for n in range(6)]
    Path("words.csv").write_text("\n".join(["path,label,speaker,split", *rows]))
    for number in range(8):
        write_sound(f"tree/hums/{number}.wav", tone(100 + number, 5))
    files = {"all.zip": {"unpack": "hums"}, "extra.wav": {}}
    shutil.make_archive("served/all", "zip", "tree")
    write_sound("served/extra.wav")
    with serving("served") as (url, requests):
        for name, file in files.items():
            checksum = zoo.file_sha256(Path("served", name))
            file |= {"url": f"{url}/{name}", "checksum": f"sha256:{checksum}"}
        entry = {"summary": "Hums", "licence": "CC0", "citation": "None", "files": files}
        Path("hums.yaml").write_text(yaml.safe_dump({"format": 1, "data": {"hums": entry}}))
        Path("hums.py").write_text(ANNOUNCES_DATA)
        yield requests


def outcomes(folder):
    """Every file that a later command would trust. Those that hold a time are only listed."""
    names = [path.relative_to(folder) for path in Path(folder).glob("*/**/*") if path.is_file()]
    return {
        name: name.name in ("run.json", "report.html") or Path(folder, name).read_bytes()
        for name in names
        if name.suffix not in (".lock", ".checkpoint")
        if not any(part.startswith(".") for part in name.parts)
    }


@needs_linux
@pytest.mark.parametrize("wanted", [3, pytest.param(20, marks=pytest.mark.slow)])
@pytest.mark.parametrize("job", JOBS)
def test_kills_at_random_moments(job, wanted, downloads):
    """Half come at a random time, and half just before a random change to a file."""
    (words, mark), rng = JOBS[job], random.Random(0)
    finish(start("--version"))  # the first child waits for its parent's imports
    started_s = time.monotonic()
    assert finish(start(*words, prepare=partial(doom, signal.SIGKILL), folder="whole")) == 0
    duration_s, events = time.monotonic() - started_s, Path("whole/events.txt").stat().st_size
    whole, kills = outcomes("whole"), 0
    for folder in (f"try{number}" for number in count()):
        kept = {}
        while not Path(folder, mark).exists():
            moments = {"at_event": rng.randrange(events)}, {"after_s": rng.uniform(0, duration_s)}
            moment = rng.choice(moments) if kills < wanted else {}
            how = rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT])
            status = finish(start(*words, prepare=partial(doom, how, **moment), folder=folder))
            shown, now = Path(folder, "stderr.txt").read_text(), outcomes(folder)
            assert status == 0 or "Struck" in shown, shown
            assert kept.items() <= now.items() <= whole.items()
            kept, kills = now, kills + (status != 0)
        assert kept == whole
        if kills >= wanted:
            break


@needs_linux
def test_two_processes_fetch_one_copy(downloads):
    children = [start(*JOBS["download"][0], folder="same") for _ in range(2)]
    assert [*map(finish, children)] == [0, 0]
    assert sorted(downloads) == ["/all.zip", "/extra.wav"]
    assert len(zoo.find_sounds(Path("same/home/data/hums"))) == 9


@pytest.mark.parametrize(("job", "files_that_fit"), [("train", 1), ("train", 5), ("run", 3)])
def test_a_full_disk_is_explained_and_the_same_command_then_works(
    job, files_that_fit, downloads, cli, monkeypatch
):
    (words, mark), written = JOBS[job], count()
    Path("work").mkdir()
    monkeypatch.chdir("work")
    monkeypatch.setenv("ZOO_HOME", "home")

    def fsync(_):
        if next(written) >= files_that_fit:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        assert "Free some space" in cli(*words, status=1).stderr
    kept = outcomes(".")
    assert not Path(mark).exists()
    assert not Path("out").exists()
    assert not [*Path().rglob("*.partial")]
    cli(*words)
    assert Path(mark).exists()
    assert kept
    assert kept.items() < outcomes(".").items()


def test_hidden_files_in_the_output_folder_stay_and_are_no_obstacle(cli):
    Path("out").mkdir()
    Path("out/.DS_Store").write_text("mine")
    cli("run", "--snr", 0, "--limit", 1, "--out", "out")
    assert Path("out/run.json").exists()
    assert [path.read_text() for path in Path("out").glob(".*")] == ["mine"]


def test_a_checkpoint_is_never_run_as_code():
    Path("fit.checkpoint").write_bytes(b"cos\nmkdir\n(S'ran'\ntR.")
    with pytest.raises(zoo.InputError, match=r"fit\.checkpoint is damaged"):
        next(zoo.Training("Fitting", checkpoint=Path("fit.checkpoint")).batches(1))
    assert not Path("ran").exists()
