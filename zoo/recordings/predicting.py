"""Names the word in each of a user's sound files."""

from pathlib import Path
from typing import Any

from ..base.progress import track
from ..compute.threads import side_by_side
from ..settings.experiment import Experiment
from ..stimuli.clips import Clips
from ..stimuli.hearing import attended
from .listening import Files, as_heard, as_paths, listening


def predict(
    files: Files, *, config: str | Path | None = None, **settings: Any
) -> list[dict[str, Any]]:
    """Each file's ``{file, predicted, confidence, steps, start_s, end_s, status}``.

    The settings are the flags of ``zoo predict``. The model is not told the noise or the SNR.
    """
    return predict_files(files, Experiment.gather("predict", settings, config))


def predict_files(files: Files, experiment: Experiment) -> list[dict[str, Any]]:
    paths = as_paths(files)
    with listening(paths, experiment, one_word=True) as (model, clips):

        def listen(start: int) -> list[dict[str, Any]]:
            indices = range(len(clips))[start : start + model.batch_size]
            batch = [as_heard(clips, index) for index in indices]
            scores = [step.scores for step in model.unroll(model.hear(batch))]
            by_trial = zip(*map(model.decide, scores), strict=True)
            confidences = model.compute_confidence(scores[-1])
            return [
                build_answer(clips, index, list(words), confidence, attended(model.backbone, one))
                for index, one, words, confidence in zip(
                    indices, batch, by_trial, confidences, strict=True
                )
            ]

        starts = range(0, len(clips), model.batch_size)
        model.prepare(None)
        with side_by_side(model.components, model.device, len(starts)) as each:
            by_batch = zip(track(starts, "Listening"), each(listen, starts), strict=True)
            by_file = {one["file"]: one for _, answers in by_batch for one in answers}
        return [by_file[str(path)] for path in paths]


def build_answer(
    clips: Clips, index: int, words: list[str | None], confidence: float, window: slice
) -> dict[str, Any]:
    item, rate_hz = clips.items[index], clips.corpus.rate_hz
    padding = clips.by_item[item].extent.start
    return {
        "file": item.id,
        "predicted": words[-1],
        "confidence": confidence,
        "steps": words,
        "start_s": (padding + window.start) / rate_hz,
        "end_s": (padding + window.stop) / rate_hz,
        "status": "diverged" if words[-1] is None else "ok",
    }
