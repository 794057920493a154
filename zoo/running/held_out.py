"""Selects the clips and backgrounds that were in none of a model's training data."""

from collections.abc import Mapping
from contextlib import suppress

from ..base.errors import InputError
from ..components.interfaces import Backbone
from ..components.sources import Backgrounds, Corpus, Item, Noise
from ..settings.experiment import Experiment
from ..stimuli.clips import Clips, spread_over_words
from ..stimuli.exposure import LEARNING_SPLITS, Exposure
from ..store.datasets import is_present, location
from ..store.registry import read_registry

KNOWN_SPEAKERS = "known_speakers is set: words that the model was trained on are not left out."
NO_FINGERPRINTS = (
    "The model stores no fingerprints and its training files are missing, so converted copies of "
    "them are not recognized. Restore the files to check for those."
)
KNOWN_BACKGROUNDS = "known_backgrounds is set: noise that the model was trained on is not left out."


def select_test_data(
    experiment: Experiment,
    exposure: Exposure,
    backbone: Backbone,
    corpus: Corpus,
    items: list[Item],
    recorded: Mapping[Noise, Backgrounds],
) -> tuple[Clips, dict[Noise, Backgrounds], list[str]]:
    """The distinct held-out clips, the held-out backgrounds, and notes on the rest."""
    candidates, notes = items, [KNOWN_SPEAKERS]
    if not experiment.known_speakers:
        candidates, notes = exposure.unheard_items(corpus, items)
    # The clips beyond the limit are decoded only if some within it must be replaced.
    for limit in dict.fromkeys((experiment.limit, None)):
        chosen = spread_over_words(candidates, limit)
        clips = loaded = Clips(corpus, chosen, backbone.duration_s, backbone.find_word)
        known = exposure.find_known_items(clips, LEARNING_SPLITS)
        if known and not experiment.known_speakers:
            held_out, notes = exposure.unheard_items(corpus, items, known)
            clips = clips.select_items(held_out)
        if len(clips := clips.drop_duplicates()) == len(loaded):
            break

    if exposure.sounds and not exposure.fingerprints["train"] and not experiment.known_speakers:
        notes.append(NO_FINGERPRINTS)
    backgrounds = dict(recorded)
    if experiment.known_backgrounds:
        notes.append(KNOWN_BACKGROUNDS)
    else:
        for noise, offered in recorded.items():
            backgrounds[noise], more = exposure.unheard_backgrounds(noise, offered)
            notes += more
    return clips.select_items(spread_over_words(clips.items, experiment.limit)), backgrounds, notes


def restore_fingerprints(exposure: Exposure, backbone: Backbone) -> None:
    """Migrate a weights file that holds only file hashes, from the training files that remain."""
    if not (entry := backbone.entry) or not entry.data or exposure.fingerprints["train"]:
        return
    named = read_registry().data.get(entry.data.name or "")
    if named and not is_present(location(str(entry.data.name), named)):
        return
    with suppress(InputError):
        corpus = entry.data.build("corpus")
        for split in LEARNING_SPLITS:
            items = [item for item in corpus.items() if item.speaker in exposure.speakers[split]]
            used = [item for item in items if exposure.includes([corpus.sha256(item)])]
            exposure.fingerprints[split].update(Clips(corpus, used, None).fingerprints)
        # The built-in noises are left out, as they may have to be downloaded.
        noises = [choice.build("noise") for choice in entry.noise if "path" in choice.options]
        for drawn in (noise.backgrounds(corpus, None, corpus.rate_hz) for noise in noises):
            for name, hashes in drawn.sources.items():
                if all(exposure.includes([one]) for one in hashes):
                    exposure.fingerprints["backgrounds"].update(drawn.fingerprints[name])
