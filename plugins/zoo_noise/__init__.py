"""Backgrounds: none, generated, recorded, or the user's own."""

from pathlib import Path

from zoo import Plugin, hookimpl


@hookimpl
def zoo_components() -> list[Plugin]:
    generated, recorded = "zoo_noise.generated", "zoo_noise.recorded"
    return [
        Plugin("noise", "clean", f"{generated}:Clean", "No noise"),
        Plugin("noise", "white", f"{generated}:White", "Gaussian noise with a flat spectrum"),
        Plugin("noise", "pink", f"{generated}:Pink", "Equal power in each octave above 20 Hz"),
        Plugin("noise", "speech-shaped", f"{generated}:SpeechShaped", "The corpus's own spectrum"),
        Plugin("noise", "babble", f"{recorded}:Babble", "Eight talkers at equal level"),
        Plugin("noise", "scene", f"{recorded}:Scene", "Streets, restaurants, weather and the like"),
        Plugin("noise", "file", f"{recorded}:File", "Your own file or folder", opens=Path.exists),
    ]
