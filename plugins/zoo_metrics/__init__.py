"""Analyses."""

from zoo import Plugin, hookimpl

SUMMARIES = {
    "accuracy": "Words correct by noise, SNR and step, and the paired gain over step 0",
    "confusion": "Which word is heard for which",
    "coefficients": "The fitted weights of drive, feedback, memory and error at each level",
    "denoising": "How closely each level's response to a noisy word matches that to the clean one",
    "dimensionality": "How many dimensions each level's responses span",
    "stationarity": "Responses to changing natural sounds over those to steady ones",
    "reconstruction": "How well each decoder predicts the level below, with pictures",
    "human": "Accuracy and thresholds beside those of 44 listeners",
    "brain": "How well each level and step predicts your voxels, by ridge regression and RSA",
}


@hookimpl
def zoo_components() -> list[Plugin]:
    return [
        Plugin("analysis", name, f"zoo_metrics.{name}:{name.capitalize()}", summary)
        for name, summary in SUMMARIES.items()
    ]
