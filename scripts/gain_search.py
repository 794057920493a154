"""Asks what makes the predictive dynamics gain, without touching the test split.

    python scripts/gain_search.py BACKBONE [--decoders KIND] [--batches N] [--snr DB]

For each of the paper's noises, coefficients are fitted on half of the fit split's speakers and
scored on the other half. docs/predictive.md has the results, and the backbones' training commands.
"""

import argparse
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

import zoo
from zoo.learning.lessons import Syllabus
from zoo.settings.experiment import PAPER_NOISES
from zoo.stimuli.clips import Clips
from zoo.stimuli.exposure import Exposure
from zoo_predify.decoder import Decoder
from zoo_predify.deconv import Deconv

TRIALS_PER_NOISE = 2048
BATCH_SIZE = 32
DEEP_BATCHES = 1000


class Deep(zoo.Feedback):
    """The linear decoders plus a rectified hidden layer each, trained by Adam on squared error."""

    def __init__(self, backbone: zoo.StagedBackbone, linear: Deconv) -> None:
        super().__init__(backbone)
        self.linear, self.reach = linear, linear.reach
        self.extra = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(above[0], above[0], 3, padding=1), nn.ReLU(), Decoder(above, below)
            )
            for below, above in pairwise(backbone.level_shapes()[1:])
        ).to(memory_format=torch.channels_last)

    def predict(self, level: int, activity: Tensor) -> Tensor:
        linear = self.linear.predict(level, activity)
        return linear if level == 1 else linear + self.extra[level - 2](activity)

    def fit(
        self, backbone: zoo.StagedBackbone, lessons: zoo.Lessons, training: zoo.Training
    ) -> None:
        optimiser = torch.optim.Adam(self.extra.requires_grad_().parameters())
        for batch, rng in training.batches(DEEP_BATCHES):
            words = [lessons.clean(index) for index in lessons.pick(16, rng)]
            clean = backbone.sweep(lessons.hear(words).features)
            unexplained = torch.stack(
                [
                    (self.predict(level, clean[level]) - below).square().mean()
                    / below.var(dim=(0, 2, 3)).mean()
                    for level, below in enumerate(clean[1:-1], 2)
                ]
            )
            optimiser.zero_grad()
            unexplained.sum().backward()
            optimiser.param_groups[0]["lr"] = 3e-3 * (1 - batch / DEEP_BATCHES)
            optimiser.step()
        self.requires_grad_(False)
        print("R2 of decoders 2 and up, last batch:", (1 - unexplained.detach()).numpy().round(2))


def decoders(kind: str, backbone: zoo.StagedBackbone, lessons: zoo.Lessons) -> zoo.Feedback:
    feedback = zoo.create(
        "feedback", "shuffled" if kind == "shuffled" else "deconv", backbone=backbone
    )
    if not feedback.trained:
        feedback.fit(backbone, lessons, zoo.Training("Decoders"))
    if kind == "deep":
        feedback = Deep(backbone, feedback)
        feedback.fit(backbone, lessons, zoo.Training("Hidden layers"))
    return feedback


def score(
    network: zoo.Network, dynamics: zoo.Dynamics, fitted: zoo.Parameters, lessons: zoo.Lessons
) -> list[dict]:
    rng, rows, (condition,) = np.random.default_rng(0), [], lessons.conditions
    for batch in np.resize(rng.permutation(len(lessons)), TRIALS_PER_NOISE).reshape(-1, BATCH_SIZE):
        mixtures = [lessons.noisy(index, rng) for index in batch]
        first, *_, last = dynamics.unroll(network, lessons.hear(mixtures), fitted, 4)
        before, after = (s.scores.argmax(1) == lessons.targets(batch) for s in (first, last))
        for row, item in enumerate(lessons.clips.items[index] for index in batch):
            rows.append(
                {"item": item.id, "speaker": item.speaker, "background": mixtures[row].background}
                | {"noise": condition.noise.name, "snr_db": condition.snr_db}
                | {"before": int(before[row]), "after": int(after[row])}
            )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backbone")
    parser.add_argument("--decoders", choices=("linear", "shuffled", "deep"), default="linear")
    parser.add_argument("--batches", type=int, default=60)
    parser.add_argument("--snr", type=float, default=-9)
    parser.add_argument("--precision", choices=("float32", "bfloat16"), default="float32")
    given = parser.parse_args()

    torch.manual_seed(0)
    backbone = zoo.create("backbone", given.backbone).requires_grad_(False)
    cpu = torch.device("cpu")
    syllabus = Syllabus(backbone, backbone.entry.data, PAPER_NOISES, [given.snr], cpu, Exposure())
    feedback = decoders(given.decoders, backbone, syllabus.lessons("train", None))
    network = zoo.Network(backbone, feedback)
    # The closed-form error gradient is for linear decoders only.
    dynamics = zoo.create(
        "dynamics",
        "predify",
        batches=given.batches,
        fit_precision=given.precision,
        error=0 if isinstance(feedback, Deep) else None,
    )

    items = syllabus.clips("fit").items
    fitting = sorted({item.speaker for item in items})[::2]
    halves = [
        Clips(syllabus.corpus, [i for i in items if (i.speaker in fitting) == side], None)
        for side in (True, False)
    ]
    lessons = [syllabus.lessons("fit", condition) for condition in syllabus.conditions]
    fits = dynamics.fit(
        network, [replace(one, clips=halves[0]) for one in lessons], zoo.Training("Fitting")
    )
    trials = pd.DataFrame(
        row
        for fitted, one in zip(fits, lessons, strict=True)
        for row in score(network, dynamics, fitted, replace(one, clips=halves[1]))
    )
    for noise, some in [*trials.groupby("noise", sort=False), ("mean", trials)]:
        gain = zoo.Design(some).difference((some["after"] - some["before"]).to_numpy())
        print(
            f"{noise}: {100 * some['before'].mean():.1f}% at step 0, "
            f"{100 * gain.mean:+.1f} [{100 * gain.low:+.1f}, {100 * gain.high:+.1f}] at step 4"
        )
    for fitted in fits:
        print({name: values.numpy().round(2) for name, values in fitted.items()})


if __name__ == "__main__":
    main()
