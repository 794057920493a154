"""What --precision costs in accuracy and saves in time, on the real test speech."""

from functools import partial

import pytest

import zoo

MOST_POINTS = 0.2
TRIALS = {"data": "speech-commands-mini", "noise": "pink,scene,babble"}
MODELS = {
    "kell": {},
    "kell.quiet": {"backbone": "kell.quiet", "feedback": "denoise", "dynamics": "precision"},
}


@pytest.mark.parametrize("model", MODELS)
def test_accuracy_holds(race, note, device, model):
    names = ["float32", "bfloat16", *["tf32"] * (device.type == "cuda")]
    run = partial(zoo.run, device=device.type, **TRIALS, **MODELS[model])
    runs = {name: partial(run, precision=name) for name in names}
    exact, *others = race(f"{model} in 15 conditions", runs, rounds=1, warm=False)
    last = exact.trials["step"] == 4
    for name, other in zip(names[1:], others, strict=True):
        change = 100 * (other.trials["correct"] - exact.trials["correct"])
        by_step = change.groupby(exact.trials["step"]).mean()
        by_condition = 100 * (other.accuracy["accuracy"] - exact.accuracy["accuracy"])
        flipped = (other.trials["predicted"] != exact.trials["predicted"])[last].mean()
        note(
            f"    {name}: {by_step.iloc[-1]:+.3f} points at step 4, at most "
            f"{by_step.abs().max():.3f} at any step and {by_condition.abs().max():.2f} in any "
            f"condition; {flipped:.2%} of decisions differ"
        )
        assert by_step.abs().max() < MOST_POINTS
