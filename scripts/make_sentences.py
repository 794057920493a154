"""Synthesises a task like the predictive-dynamics paper's: 531 words, each inside running speech.

    python scripts/make_sentences.py sentences
    zoo train --data sentences/clips.csv --name kell-sentences

Each clip is the second around one word, which eSpeak NG speaks in the middle of a stretch of a
LibriSpeech transcript. It needs eSpeak NG's shared library, and writes 0.9 GB.
"""

import csv
import ctypes
import ctypes.util
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import soundfile
from demo_audio import SAMPLE_RATE_HZ, Signal, fade_edges, resample, seeded_rng, to_samples
from espeak_voices import ESPEAK_ACCENTS, ESPEAK_SPEAKERS_BY_SPLIT, ESPEAK_TALKERS_BY_SPLIT

import zoo

VOCABULARY_SIZE = 531
MIN_LETTERS = 4
UTTERANCES_PER_READER = 3
CONTEXT_WORDS = 3
CLIP_DURATION_S = 1.0
TAKES = {"train": 2, "fit": 1, "test": 0.25}  # of each word by each voice, on average

# From eSpeak NG's speak_lib.h.
SYNCHRONOUS, WORD_EVENT, RATE, VOLUME, PITCH = 2, 1, 1, 2, 3


class Event(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int) for name in ("kind", "id", "letter", "length", "ms", "sample")),
        ("user_data", ctypes.c_void_p),
        ("detail", ctypes.c_void_p),
    )


Callback = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.POINTER(ctypes.c_short), ctypes.c_int, ctypes.POINTER(Event)
)


class Espeak:
    """The library, since the command does not tell when each word is spoken."""

    def __init__(self) -> None:
        self.library = ctypes.CDLL(ctypes.util.find_library("espeak-ng"))
        self.rate_hz = self.library.espeak_Initialize(SYNCHRONOUS, 5000, None, 0)
        self.callback = Callback(self.receive)
        self.library.espeak_SetSynthCallback(self.callback)
        self.chunks: list[np.ndarray] = []
        self.onsets_s: dict[int, float] = {}

    def receive(self, samples, count, events) -> int:
        if count:
            self.chunks.append(np.ctypeslib.as_array(samples, (count,)) / 32768)
        for event in events:
            if not event.kind:
                break
            if event.kind == WORD_EVENT:
                self.onsets_s[event.letter - 1] = event.ms / 1000
        return 0

    def choose_voice(self, variant: str, rng: np.random.Generator) -> None:
        self.library.espeak_SetVoiceByName(f"{rng.choice(ESPEAK_ACCENTS)}+{variant}".encode())
        for setting, value in ((RATE, rng.integers(145, 200)), (PITCH, rng.integers(35, 66))):
            self.library.espeak_SetParameter(setting, int(value), 0)
        self.library.espeak_SetParameter(VOLUME, 50, 0)  # some variants clip at the default

    def clip_around(self, before: str, word: str, after: str) -> Signal | None:
        """``None`` where eSpeak takes the word and a neighbour as one."""
        self.chunks, self.onsets_s = [], {}
        text = f"{before} {word} {after}".encode()
        self.library.espeak_Synth(text, ctypes.c_size_t(len(text) + 1), 0, 1, 0, 1, None, None)
        edges = len(before) + 1, len(before) + len(word) + 2
        if not all(edge in self.onsets_s for edge in edges):
            return None
        half = to_samples(CLIP_DURATION_S / 2)
        start = to_samples(np.mean([self.onsets_s[edge] for edge in edges]))
        padded = np.pad(resample(np.concatenate(self.chunks), self.rate_hz), half)
        return fade_edges(padded[start : start + 2 * half])


def transcribed_words() -> list[str]:
    """From each reader's first utterances, so that the download and an excerpt of it agree."""
    by_reader: dict[str, list[str]] = {}
    for path in sorted(zoo.data_folder("librispeech-mini").rglob("*.trans.txt")):
        lines = path.read_text(encoding="utf-8").lower().splitlines()
        by_reader.setdefault(path.name.split("-")[0], []).extend(lines)
    lines = [line for some in by_reader.values() for line in some[:UTTERANCES_PER_READER]]
    return [word for line in lines for word in line.split()[1:] if word.isalpha()]


def main(folder: Path) -> None:
    text = transcribed_words()
    counts = Counter(word for word in text if len(word) >= MIN_LETTERS)
    vocabulary = [word for word, _ in counts.most_common(VOCABULARY_SIZE)]
    espeak, rows = Espeak(), [("path", "label", "speaker", "split")]
    for split, takes in TAKES.items():
        for (
            variant
        ) in f"{ESPEAK_SPEAKERS_BY_SPLIT[split]} {ESPEAK_TALKERS_BY_SPLIT[split]}".split():
            rng = seeded_rng(variant)
            (folder / variant).mkdir(parents=True)
            words = np.resize(rng.permutation(vocabulary), round(takes * len(vocabulary)))
            for number, word in enumerate(words):
                espeak.choose_voice(variant, rng)
                start = rng.integers(len(text) - 2 * CONTEXT_WORDS)
                before, after = np.split(np.array(text[start : start + 2 * CONTEXT_WORDS]), 2)
                clip = espeak.clip_around(" ".join(before), word, " ".join(after))
                if clip is not None:
                    rows.append((f"{variant}/{number}.wav", word, variant, split))
                    soundfile.write(folder / rows[-1][0], clip, SAMPLE_RATE_HZ)
    with (folder / "clips.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
