"""Corpora of spoken words: published ones, and the user's own."""

from pathlib import Path

from zoo import Plugin, hookimpl


@hookimpl
def zoo_components() -> list[Plugin]:
    published = "zoo_corpora.published"
    return [
        Plugin("corpus", "demo", f"{published}:Demo", "Ten words in synthetic voices; offline"),
        Plugin(
            "corpus",
            "speech-commands-mini",
            f"{published}:SpeechCommandsMini",
            "Ten words, 4,074 real clips",
        ),
        Plugin("corpus", "speech-commands", f"{published}:SpeechCommands", "35 words, real"),
        Plugin("corpus", "fsdd", f"{published}:Fsdd", "Ten digits by six speakers, real, 8 kHz"),
        Plugin(
            "corpus",
            "folder",
            "zoo_corpora.folder:Folder",
            "Your own folder of word folders",
            opens=Path.is_dir,
        ),
        Plugin(
            "corpus",
            "manifest",
            "zoo_corpora.manifest:Manifest",
            "Your own CSV table of path, label and speaker",
            opens=Path.is_file,
        ),
    ]
