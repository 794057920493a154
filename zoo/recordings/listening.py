"""A model, ready for sound files that a user names."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..base.audio import find_sounds
from ..base.errors import InputError
from ..base.files import as_path
from ..components.sources import Corpus, Item
from ..compute.devices import computing_on
from ..running.assembly import connect, resolve_unused_settings, trained_backbone
from ..running.model import Model
from ..settings.experiment import Experiment
from ..stimuli.clips import Clips
from ..stimuli.exposure import Exposure
from ..stimuli.trials import Mixture

Files = str | Path | Iterable[str | Path]


class Unlabelled(Corpus):
    thread_safe = True

    def __init__(self, paths: Iterable[Path], rate_hz: int) -> None:
        super().__init__()
        self.paths, self.rate_hz = paths, rate_hz

    def items(self) -> list[Item]:
        return [Item(str(path), path, "", "", "test") for path in dict.fromkeys(self.paths)]


def as_paths(files: Files) -> list[Path]:
    """A folder stands for the sound files in it."""
    paths = []
    for path in map(as_path, [files] if isinstance(files, str | Path) else files):
        if not (found := find_sounds(path) if path.is_dir() else [path]):
            raise InputError(f"{path} holds no sound files. Give WAV, FLAC, Ogg or MP3 files.")
        paths += found
    return paths


def as_heard(clips: Clips, index: int) -> Mixture:
    sound = clips.speech(index)
    return Mixture(sound, sound, clips.corpus.rate_hz)


@contextmanager
def listening(
    paths: Iterable[Path], experiment: Experiment, *, one_word: bool
) -> Iterator[tuple[Model, Clips]]:
    """Bad files are named before anything is fitted. With ``one_word``, so are long ones."""
    with computing_on(experiment.device) as device:
        backbone = trained_backbone(experiment.backbone, experiment.frontend)
        network, dynamics = connect(backbone, experiment)
        experiment, network = resolve_unused_settings(experiment, network, dynamics)
        corpus = Unlabelled(paths, backbone.frontend.rate_hz)
        if one_word:
            clips = Clips(corpus, corpus.items(), backbone.duration_s, backbone.find_word)
        else:
            clips = Clips(corpus, corpus.items(), None, trim=False)
        samples, exposure = clips.longest * one_word, Exposure.of(backbone)
        yield Model.ready(network, dynamics, experiment, device, exposure, samples=samples), clips
