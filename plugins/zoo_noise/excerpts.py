"""Draws excerpts from recordings."""

from collections.abc import Collection, Mapping
from functools import reduce
from itertools import chain

import numpy as np

import zoo

from .storage import Recording

MIN_RELATIVE_RMS = 0.1  # a pause, raised to a trial's level, would be only hiss
MAX_TRIES = 1000


class Excerpts(zoo.Backgrounds):
    """Sums excerpts of ``at_once`` different recordings at equal RMS. Short recordings loop."""

    def __init__(
        self,
        recordings: Mapping[str, Recording],
        at_once: int = 1,
        *,
        synthetic: bool = False,
        groups: Mapping[str, str] | None = None,
    ) -> None:
        self.names = sorted(recordings)
        self.recordings, self.at_once, self.synthetic = recordings, at_once, synthetic
        self.groups = {name: group for name, group in (groups or {}).items() if group != name}
        self.sources = {name: [*chain(*one.hashes.values())] for name, one in recordings.items()}
        self.fingerprints = {
            name: [*chain(*one.fingerprints.values())] for name, one in recordings.items()
        }
        self.sha256 = zoo.digest(self.sources, self.groups)

    def without(self, names: Collection[str]) -> "Excerpts | None":
        rest = {name: one for name, one in self.recordings.items() if name not in names}
        if len(rest) < self.at_once:
            return None
        return Excerpts(rest, self.at_once, synthetic=self.synthetic, groups=self.groups)

    def draw(self, samples: int, rng: np.random.Generator) -> tuple[zoo.Waveform, str]:
        positions = np.sort(rng.choice(len(self.names), self.at_once, replace=False))
        names = [self.names[position] for position in positions]
        return reduce(np.add, (self.excerpt(name, samples, rng) for name in names)), "|".join(names)

    def excerpt(self, name: str, samples: int, rng: np.random.Generator) -> zoo.Waveform:
        recording = self.recordings[name]
        waveform, spare = recording.waveform, len(recording.waveform) - samples
        for _ in range(MAX_TRIES):
            start = int(rng.integers(spare + 1 if spare > 0 else len(waveform)))
            if spare > 0:
                excerpt = waveform.read(start, start + samples)
            else:
                excerpt = np.resize(np.roll(waveform.read(0, len(waveform)), -start), samples)
            excerpt = zoo.remove_offset(excerpt)
            if (level := zoo.rms(excerpt)) > MIN_RELATIVE_RMS * recording.std:
                return excerpt / np.float32(level)
        raise zoo.InputError(f"The background {name} is almost all silence. Trim the silence away.")
