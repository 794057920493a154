"""Which settings each job takes. The command line reads this before anything slow is imported."""

MODEL_SETTINGS = ("backbone", "frontend", "feedback", "dynamics", "device")
LISTENING_SETTINGS = (*MODEL_SETTINGS, "steps", "batch_size", "fit_data", "precision")
MIXING_SETTINGS = ("data", "noise", "snr", "seed")
JOB_SETTINGS = {
    "run": (
        *(*LISTENING_SETTINGS, *MIXING_SETTINGS),
        *("analysis", "limit", "draws", "starts", "known_speakers", "known_backgrounds", "compile"),
    ),
    "train": (
        *(*MODEL_SETTINGS, *MIXING_SETTINGS),
        *("limit", "steps", "also", "keep_weights", "end_to_end", "end_to_end_rate", "compile"),
    ),
    "train_in_place": ("data", "noise", "seed", "limit", "device"),
    "leaderboard": (*MIXING_SETTINGS, "steps", "limit", "batch_size", "device"),
    "predict": LISTENING_SETTINGS,
    "features": LISTENING_SETTINGS,
    "mix": MIXING_SETTINGS,
}
