"""Sound files and corpora of any size, made from the demo words, and commands to time."""

import subprocess
import sys
from functools import cache
from itertools import cycle, islice

import numpy as np

import zoo
from helpers import write_sound
from zoo.stimuli.clips import spread_over_words


def command(*words):
    words = [sys.executable, "-m", "zoo", *map(str, words)]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def as_flags(settings):
    return [
        word
        for name, value in settings.items()
        for word in (("--set", f"{name}={value}") if "." in name else (f"--{name}", value))
    ]


@cache
def words(rate_hz):
    items = spread_over_words(zoo.create("corpus", "demo").items(), 200)
    items.sort(key=lambda item: zoo.digest(item.id))
    return [(item.label, zoo.read_audio(item.path, rate_hz)[0]) for item in items]


def recording(folder, samples, rate_hz):
    """Words one after another, the first cut to its loudest part."""
    spoken = np.concatenate([sound for _, sound in words(rate_hz)])
    start = int(np.abs(spoken[:rate_hz]).argmax())
    return write_sound(folder / f"{samples}.wav", np.resize(spoken[start:], samples), rate_hz)


def corpus(folder, clips, rate_hz=16000):
    """A folder of word folders, with 50 speakers. Repeats differ in speed, so none is a copy."""
    folder = folder / f"{clips}-{rate_hz}"
    for number, (label, sound) in enumerate(islice(cycle(words(rate_hz)), clips)):
        path = folder / label / f"s{number % 50:02}" / f"{number:05}.wav"
        if not path.exists():
            speed = 1.02 ** (number // len(words(rate_hz)))
            times = np.arange(0, len(sound) - 1, speed)
            write_sound(path, np.interp(times, np.arange(len(sound)), sound) / 2, rate_hz)
    return folder
