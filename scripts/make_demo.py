"""Synthesise the packaged demo data: words, babble talkers and scenes.

zoo/assets/demo/SOURCE.md lists what this needs installed.
"""

import argparse
import csv
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

import numpy as np
from demo_audio import (
    SAMPLE_RATE_HZ,
    Signal,
    envelope_db,
    fade_edges,
    seeded_rng,
    to_pcm16,
    to_samples,
    write_opus,
)
from demo_scenes import SCENES_BY_SPLIT
from demo_voices import EspeakSpeaker, PiperSpeaker
from espeak_voices import ESPEAK_SPEAKERS_BY_SPLIT, ESPEAK_TALKERS_BY_SPLIT
from pocketsphinx import Decoder
from scipy.ndimage import binary_opening

DEMO_DIR = Path(__file__).resolve().parents[1] / "zoo" / "assets" / "demo"
SIZE_LIMIT_BYTES = 3_600_000
WORD_BITRATE_KBPS = 37
TALKER_BITRATE_KBPS = 28
SCENE_BITRATE_KBPS = 40

WORDS = ("down", "go", "left", "no", "off", "on", "right", "stop", "up", "yes")
CLIP_DURATION_S = 1.0
CLIP_MARGIN_S = 0.04
WORD_DURATION_RANGE_S = (0.3, 0.72)
MAX_ATTEMPTS_PER_TAKE = 100
TALKER_DURATION_RANGE_S = (8.0, 10.0)

# Model name, split and takes of each word. John is fine-tuned from Kristin, so they share a split.
PIPER_SPEAKERS = (
    ("en_GB-cori-high", "test", 4),
    ("en_US-kristin-medium", "test", 4),
    ("en_US-john-medium", "test", 4),
    ("en_US-bryce-medium", "test", 4),
    ("en_US-norman-medium", "fit", 4),
    ("en_US-ljspeech-medium", "train", 6),
)

# Babble must not contain a target word, or a homophone of one.
SUBJECTS = [
    "The baker",
    "My younger sister",
    "A tired sailor",
    "Our neighbour",
    "The village doctor",
    "Her uncle",
    "A cheerful student",
    "The museum guide",
    "His cousin",
    "That tall farmer",
    "The librarian",
    "A shy visitor",
]
ACTIONS = [
    "carried a basket of pears",
    "painted the garden fence",
    "found several silver buttons",
    "mended a broken chair",
    "bought some fresh bread",
    "measured the kitchen table",
    "sketched a wooden bridge",
    "washed the heavy blankets",
    "borrowed a yellow bicycle",
    "wrapped three small parcels",
    "read the evening paper",
    "planted a cherry tree",
]
CIRCUMSTANCES = [
    "before breakfast",
    "with great care",
    "during the summer fair",
    "after the meeting",
    "last Thursday",
    "while the children slept",
    "near the harbour",
    "early in the spring",
    "as the bells rang",
    "behind the market",
    "despite the weather",
    "just for fun",
]


class WordChecker:
    """Reject takes that have a stray syllable or are recognised as another word."""

    def __init__(self) -> None:
        self.decoder = Decoder(lm=None, samprate=SAMPLE_RATE_HZ, loglevel="FATAL")
        grammar = f"#JSGF V1.0; grammar words; public <word> = {' | '.join(WORDS)};"
        self.decoder.add_jsgf_string("words", grammar)
        self.decoder.activate_search("words")

    def accepts(self, signal: Signal, word: str) -> bool:
        return not has_stray_syllable(signal) and self.recognise(signal) == word

    def recognise(self, signal: Signal) -> str:
        padded = np.pad(0.5 * signal / np.abs(signal).max(), to_samples(0.25))
        # The recogniser's log spectra misbehave in digital silence.
        padded += 2e-4 * seeded_rng("dither").standard_normal(len(padded))
        self.decoder.start_utt()
        self.decoder.process_raw(to_pcm16(padded), full_utt=True)
        self.decoder.end_utt()
        hypothesis = self.decoder.hyp()
        return str(hypothesis.hypstr) if hypothesis else ""


def has_stray_syllable(signal: Signal) -> bool:
    """Every word has one vowel, so loud voicing either side of a deep dip is an artefact."""
    spectrum = np.fft.rfft(signal)
    spectrum[np.fft.rfftfreq(len(signal), 1 / SAMPLE_RATE_HZ) > 1500] = 0  # ignore fricatives
    voicing_db = envelope_db(np.fft.irfft(spectrum), window_s=0.03)
    loud = voicing_db > -15
    # The release of a final /p/ is also loud and follows a dip, but it is brief.
    sustained = np.flatnonzero(binary_opening(loud, np.ones(to_samples(0.07))))
    return len(sustained) == 0 or bool(voicing_db[loud.argmax() : sustained[-1]].min() < -25)


def make_word_clip(
    speaker: EspeakSpeaker | PiperSpeaker, word: str, checker: WordChecker
) -> Signal:
    shortest_s, longest_s = WORD_DURATION_RANGE_S
    for _ in range(MAX_ATTEMPTS_PER_TAKE):
        signal = speaker.say_word(word)
        if signal is None or not shortest_s <= len(signal) / SAMPLE_RATE_HZ <= longest_s:
            continue
        # eSpeak NG works by rule and cannot garble a word; only Piper needs the check.
        if isinstance(speaker, EspeakSpeaker) or checker.accepts(signal, word):
            spare = to_samples(CLIP_DURATION_S) - len(signal)
            margin = to_samples(CLIP_MARGIN_S)
            lead = speaker.rng.integers(margin, spare - margin)
            return np.pad(signal, (lead, spare - lead))
    raise RuntimeError(f"no usable take of {word!r} in {MAX_ATTEMPTS_PER_TAKE} attempts")


def make_words(folder: Path) -> None:
    checker = WordChecker()
    rows = []

    def record(speaker: EspeakSpeaker | PiperSpeaker, name: str, split: str, takes: int) -> None:
        print(f"words: {name}", flush=True)
        for word, take in product(WORDS, range(takes)):
            path = f"{word}/{name}_{take}.opus"
            clip = make_word_clip(speaker, word, checker)
            write_opus(folder / path, clip, WORD_BITRATE_KBPS, speaker.rng.uniform(-12, -4))
            rows.append((path, word, name, split))

    for split, variants in ESPEAK_SPEAKERS_BY_SPLIT.items():
        for variant in variants.split():
            name = f"espeak-{variant.lower()}"
            record(EspeakSpeaker(variant, seeded_rng(name)), name, split, takes=1)
    for model_name, split, takes in PIPER_SPEAKERS:
        name = f"piper-{model_name.split('-')[1]}"
        record(PiperSpeaker(model_name, seeded_rng(name)), name, split, takes)
    write_csv(folder, ("path", "label", "speaker", "split"), sorted(rows))


def make_monologue(speaker: EspeakSpeaker) -> Signal:
    shortest_s, longest_s = TALKER_DURATION_RANGE_S
    parts = (speaker.rng.permutation(options) for options in (SUBJECTS, ACTIONS, CIRCUMSTANCES))
    speech = np.zeros(0)
    for phrases in zip(*parts, strict=True):
        pause = np.zeros(to_samples(speaker.rng.uniform(0.06, 0.14)))
        speech = np.concatenate([speech, speaker.say(" ".join(phrases) + "."), pause])
        if len(speech) >= to_samples(shortest_s):
            break
    return fade_edges(speech[: to_samples(longest_s)], 0.02)


def make_talkers(folder: Path) -> None:
    rows = []
    for split, variants in ESPEAK_TALKERS_BY_SPLIT.items():
        for variant in variants.split():
            name = f"espeak-{variant.lower()}"
            speech = make_monologue(EspeakSpeaker(variant, seeded_rng(name)))
            write_opus(folder / f"{name}.opus", speech, TALKER_BITRATE_KBPS)
            rows.append((f"{name}.opus", split))
    write_csv(folder, ("file", "split"), rows)


def make_scenes(folder: Path) -> None:
    rows = []
    for split, scenes in SCENES_BY_SPLIT.items():
        for scene in scenes:
            name = scene.__name__
            signal = fade_edges(scene(seeded_rng(name)))
            write_opus(folder / f"{name}.opus", signal, SCENE_BITRATE_KBPS)
            rows.append((f"{name}.opus", split))
    write_csv(folder, ("file", "split"), rows)


def write_csv(folder: Path, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    with (folder / "clips.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([columns, *rows])


def main() -> None:
    makers = {"words": make_words, "talkers": make_talkers, "scenes": make_scenes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=DEMO_DIR, help="folder to write into")
    parser.add_argument("--only", choices=makers, help="remake one part and keep the others")
    args = parser.parse_args()

    for part in [args.only] if args.only else makers:
        makers[part](args.out / part)
    size_bytes = sum(path.stat().st_size for path in args.out.rglob("*") if path.is_file())
    print(f"{size_bytes:,} bytes in {args.out}")
    if size_bytes >= SIZE_LIMIT_BYTES:
        raise SystemExit(f"over the limit of {SIZE_LIMIT_BYTES:,} bytes: lower a bitrate")


if __name__ == "__main__":
    main()
