"""Saves the features and the activity that a user's sound files give."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..base.errors import InputError
from ..base.figures import draw_features, new_figure, render
from ..base.files import as_path, require_unused, write_atomically, writing_atomically
from ..base.progress import track
from ..compute.memory import CPU_BATCH_SIZE, bytes_per_sound, require_room
from ..compute.threads import side_by_side
from ..running.model import Model
from ..settings.experiment import Experiment
from ..stimuli.clips import Clips
from ..stimuli.extents import center_and_measure
from ..stimuli.hearing import LEVEL_RMS, attended, samples_heard, windows
from ..stimuli.trials import Mixture
from .listening import Files, as_heard, as_paths, listening

MAX_EXPORT_S = 900  # activity takes over 1 MB for each second of sound


def features(
    files: Files, out: str | Path, *, config: str | Path | None = None, **settings: Any
) -> list[Path]:
    """Save each file's features and every level's activity as ``.npz``, with a picture."""
    return export_features(files, as_path(out), Experiment.gather("features", settings, config))


def export_features(files: Files, out: Path, experiment: Experiment) -> list[Path]:
    paths = as_paths(files)
    stems = distinct_stems(paths)
    for stem in stems:
        for suffix in (".npz", ".png"):
            require_unused(out / f"{stem}{suffix}", folder=False)
    with listening(paths, experiment, one_word=False) as (model, clips):
        model.batch_size = experiment.batch_size or CPU_BATCH_SIZE  # every step's activity is held
        require_exportable(clips, model)
        for index in track(range(len(paths)), "Listening"):
            arrays = responses(as_heard(clips, index), model)
            drawn = picture(arrays, model, paths[index].name)
            with writing_atomically(out / f"{stems[index]}.npz") as file:
                np.savez(file, **arrays)  # type: ignore[arg-type]
            write_atomically(out / f"{stems[index]}.png", drawn)
    return [out / f"{stem}.npz" for stem in stems]


def require_exportable(clips: Clips, model: Model) -> None:
    if not len(clips):
        return
    path, samples = clips.items[clips.lengths.index(clips.longest)].path, clips.longest
    if samples > MAX_EXPORT_S * clips.corpus.rate_hz:
        raise InputError(f"{path}: is over the {MAX_EXPORT_S} s limit for features. Cut it up.")
    window = samples_heard(model.backbone) or samples
    each = bytes_per_sound(model.backbone, window, model.steps)
    require_room(-(-samples // window), each, f"{path}: its activity", "Cut it, or lower --steps.")


def distinct_stems(paths: Sequence[Path]) -> list[str]:
    """Files of one name, such as ``yes/anna.wav`` and ``no/anna.wav``, get their folder's too."""
    stems = [path.stem for path in paths]
    if len({stem.casefold() for stem in stems}) < len(stems):
        stems = [f"{path.absolute().parent.name}-{path.name}" for path in paths]
    if repeated := [stem for stem, n in Counter(map(str.casefold, stems)).items() if n > 1]:
        raise InputError(f"Two files would both be saved as {repeated[0]}.npz. Rename one.")
    return stems


def responses(whole: Mixture, model: Model) -> dict[str, np.ndarray]:
    """The whole sound's features, and each level's activity as ``[windows, steps, ...]``."""
    frontend, duration_s = model.backbone.frontend, model.backbone.duration_s
    starts, stretches = zip(*windows(whole.sound, whole.rate_hz, duration_s).items(), strict=True)
    parts = [attended(model.backbone, stretch) for stretch in stretches]
    centered, sound_rms = center_and_measure(whole.sound, whole.rate_hz)
    waveform = torch.from_numpy(centered * np.float32(LEVEL_RMS / sound_rms))
    whole_features = frontend(waveform[None].to(model.device))[0].cpu().numpy()

    def listen(first: int) -> dict[str, np.ndarray]:
        steps = list(model.unroll(model.hear(stretches[first : first + model.batch_size])))
        return {
            level: torch.stack([step.activity[level] for step in steps], 1).cpu().numpy()
            for level in steps[0].activity
        }

    levels: dict[str, np.ndarray] = {}
    firsts = range(0, len(starts), model.batch_size)
    model.prepare(None)
    with side_by_side(model.components, model.device, len(firsts)) as each:
        for first, batch in zip(firsts, each(listen, firsts), strict=True):
            for level, activity in batch.items():
                if level not in levels:
                    levels[level] = np.empty((len(starts), *activity.shape[1:]), activity.dtype)
                levels[level][first : first + model.batch_size] = activity
    return {
        "features": whole_features,
        "centres_hz": np.asarray(frontend.centres_hz),
        "frame_rate_hz": np.asarray(frontend.frame_rate_hz),
        "window_starts_s": np.add(starts, [part.start for part in parts]) / whole.rate_hz,
        "window_ends_s": np.add(starts, [part.stop for part in parts]) / whole.rate_hz,
        **levels,
    }


def picture(arrays: dict[str, np.ndarray], model: Model, title: str) -> bytes:
    levels = [level for level in model.backbone.levels if level in arrays]
    with new_figure(9, 5.5, fitted=False) as figure:
        margins = {"left": 0.08, "right": 0.98, "bottom": 0.07, "top": 0.94, "hspace": 0.4}
        rows = figure.add_gridspec(2, max(1, len(levels)), height_ratios=(2, 1), **margins)
        top = figure.add_subplot(rows[0, :])
        top.set_title(title, y=1)  # given a height, a title need not measure the axes
        draw_features(top, arrays["features"], model.backbone.frontend)
        for column, level in enumerate(levels):
            activity = np.atleast_2d(arrays[level][0, -1]).clip(min=0)
            axes = figure.add_subplot(rows[1, column], xticks=[], yticks=[])
            axes.set_title(level, y=1)
            sheet = activity.reshape(-1, *activity.shape[-2:]).mean(axis=0)
            axes.imshow(sheet, origin="lower", aspect="auto", cmap="viridis")
        figure.supxlabel("Mean rectified activity, first window, last step", fontsize="medium")
    return render(figure, "png")
