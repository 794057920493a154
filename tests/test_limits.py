"""Past each stated limit, input is refused at once, and without using the memory that it asks."""

import struct
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch

import zoo
from children import cap, finish, needs_linux, start
from helpers import tone, write_sound

ALIASES = "\n".join(["a0: &a0 [1]", *(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]" for n in range(60))])


def sparse_wav(name, seconds, rate_hz, channels):
    """A whole WAV file of 8-bit samples, which takes no room on the disk."""
    size = seconds * rate_hz * channels
    form = struct.pack("<IHHIIHH", 16, 1, channels, rate_hz, rate_hz * channels, channels, 8)
    with Path(name).open("wb") as file:
        file.write(b"RIFF%bWAVEfmt %b" % (struct.pack("<I", size + 36), form))
        file.write(b"data" + struct.pack("<I", size))
        file.truncate(44 + size)


def add_room_tone(word, margin):
    return np.pad(word, margin) + np.random.default_rng(0).normal(0, 1e-3, len(word) + 2 * margin)


def capped(command, status):
    child = start(*command.split(), prepare=partial(cap, 1_000_000_000, 20))
    assert finish(child) == status, Path("stderr.txt").read_text()
    return Path("stderr.txt").read_text()


@needs_linux
@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict day.wav", "limit of an hour"),
        ("predict wide.wav", "400,000,000 samples"),
        ("features long.wav --out out", "900 s limit"),
        ("features minute.wav --steps 1000 --out out", "lower --steps"),
        ("run --batch-size 100000", "less than or equal to 4096"),
        ("run --data words --noise pink --batch-size 4096", "Lower --batch-size to"),
        ("run --steps 1000000000", "less than or equal to 1000"),
        ("run --steps 101 --analysis denoising", "100 steps"),
        ("run --draws 1000 --starts 100", "the limit is 50,000,000"),
        ("run --set dynamics.batch_size=4096 --set dynamics.fit_steps=100", "dynamics.fit_steps"),
        ("train --name x --set backbone.duration_s=61", "less than or equal to 60"),
        ("train --name x --set backbone.duration_s=9 --set backbone.batch_size=4096", "4 GB"),
        ("train --name x --end-to-end 1 --steps 1000", "Lower --steps"),
        ("run --config /dev/zero", "limit of 1,000,000 bytes"),
        ("run --config aliases.yaml", "aliases expand"),
        ("run --config nested.yaml", " YAML"),
        ("run --data huge.csv", "limit of 200,000,000 bytes"),
        ("sweep grid.yaml", "the limit is 100,000"),
    ],
)
def test_refusals(command, message):
    sparse_wav("day.wav", 86_400, 16000, 1)
    sparse_wav("wide.wav", 600, 48000, 64)
    sparse_wav("huge.csv", 30_000, 16000, 1)
    write_sound("long.wav", tone(100, 901, 1000), 1000)
    write_sound("minute.wav", tone(100, 60, 1000), 1000)
    write_sound("words/yes/al_1.wav", add_room_tone(tone(), 100_000))
    Path("aliases.yaml").write_text(ALIASES)
    Path("nested.yaml").write_text("seed: " + "[" * 100_000)
    grid = {name: [*range(1, 1000)] for name in ("seed", "steps", "limit", "draws")}
    Path("grid.yaml").write_text(f"grid: {grid}")
    assert message in capped(command, status=2)


@needs_linux
def test_running_out_of_memory_below_the_limits_is_explained():
    command = "train --name x --set backbone.channels=8,8,16384,16384,8"
    assert "Memory ran out. Lower --batch-size" in capped(command, status=1)


@needs_linux
def test_links_that_loop_are_not_followed_for_ever():
    write_sound("words/yes/al_1.wav")
    for name, target in (("a", ".."), ("b", "."), ("c", "../..")):
        Path("words/yes", name).symlink_to(target)
    assert "words: 1 clip" in capped(
        "run --data words --noise clean --dynamics feedforward", status=0
    )


def test_long_clips_lower_the_default_batch():
    write_sound("words/yes/al_1.wav", add_room_tone(tone(100, 0.5, 1000), 60_000), 1000)
    result = zoo.run(data="words", noise="clean", dynamics="feedforward", device="cpu")
    assert result.record["batch_size"] == 10


class Greedy(zoo.Dynamics):
    def unroll(self, network, sounds, parameters, steps):
        raise torch.OutOfMemoryError("CUDA out of memory.")


def test_running_out_of_gpu_memory_says_how_to_lower_the_batch():
    with pytest.raises(zoo.ZooError, match=r"GPU ran out of memory\. Lower --batch-size"):
        zoo.run(dynamics=Greedy(), limit=1)
