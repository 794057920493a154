"""Chooses items from a corpus, and checks every one of them before long work starts."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from copy import copy
from functools import partial
from itertools import chain, zip_longest
from typing import NamedTuple, Self

import numpy as np
import torch

from ..base.audio import Waveform, read_each
from ..base.decoding import SilenceError
from ..base.errors import InputError, refuse_all, some_of
from ..base.files import digest
from ..base.fingerprints import compute_fingerprint, find_originals, is_identical
from ..base.progress import track
from ..components.interfaces import Backbone
from ..components.sources import Corpus, Item
from ..compute.threads import side_by_side, where_it_pays
from ..settings.flags import data_flags
from .events import find_competing_event
from .extents import find_signal_extent, remove_offset
from .hearing import heard_part

MAX_BYTES_HELD = 256_000_000  # beyond this, clips are decoded again when needed


def read_speech(corpus: Corpus, item: Item, *, trim: bool = True) -> tuple[Waveform, slice]:
    """An item's waveform as it enters a trial, and which of its samples those are.

    The DC offset is removed and, with ``trim``, the padding. A published corpus is not trimmed: its
    clips are the stimuli, with the same margins whether those are room tone or zeros.
    """
    waveform = corpus.read(item)
    trim = trim and not corpus.published
    extent = find_signal_extent(waveform, corpus.rate_hz, dithered=trim)
    kept = extent if trim else slice(0, len(waveform))
    return remove_offset(waveform, extent)[kept].copy(), kept


class Clip(NamedTuple):
    extent: slice
    """The samples of the item that are used."""
    is_windowed: bool
    fingerprint: bytes
    sha256: str
    waveform: Waveform | None


class Clips:
    """Items whose sound is known to be usable by a model with an input of ``duration_s``.

    ``trim`` is passed to `read_speech`. ``find_word`` is that of a backbone without a duration.
    """

    def __init__(
        self,
        corpus: Corpus,
        items: Sequence[Item],
        duration_s: float | None,
        find_word: Callable[[Waveform, int], slice] | None = None,
        *,
        trim: bool = True,
    ) -> None:
        self.corpus, self.trim = corpus, trim
        self.duration_s, self.find_word = duration_s, find_word
        self.by_item: dict[Item, Clip] = {}
        decoded_bytes = 0
        with side_by_side([corpus], torch.device("cpu")) as each:
            progress, pool = track(items, "Checking clips"), partial(where_it_pays, each)
            for item, clip in filter(None, read_each(self._check_item, progress, pool)):
                decoded_bytes += clip.waveform.nbytes  # type: ignore[union-attr]
                is_held = decoded_bytes <= MAX_BYTES_HELD
                self.by_item[item] = clip if is_held else clip._replace(waveform=None)
        self.items = list(self.by_item)
        silent_count = len(items) - len(self.items)
        self._exclusions = [f"Left out {silent_count} silent clips."] * bool(silent_count)

    def _check_item(self, item: Item) -> tuple[Item, Clip] | None:
        try:
            speech, extent = read_speech(self.corpus, item, trim=self.trim)
        except SilenceError:
            if self.corpus.published:
                return None
            raise
        rate_hz = self.corpus.rate_hz
        source = item.path if item.start_s is None else f"{item.path} from {item.start_s} s"
        window = heard_part(speech, rate_hz, self.duration_s, source)
        is_windowed = len(speech[window]) < len(speech)
        if not self.corpus.published:
            if self.find_word and not self.duration_s and len(speech) > rate_hz:
                window = self.find_word(speech, rate_hz)
            if (event := find_competing_event(speech, rate_hz, window)) is not None:
                first, second = (extent.start + np.sort([window.start, event])) / rate_hz
                raise InputError(
                    f"{source}: has separate sounds from {first:.2f} s and from {second:.2f} s, "
                    "and either could be the word. Cut it down to the word, or give its start and "
                    "end in a manifest."
                )
        fingerprint, sha256 = compute_fingerprint([speech], rate_hz), hashlib.sha256(speech.data)
        return item, Clip(extent, is_windowed, fingerprint, sha256.hexdigest(), speech)

    def __len__(self) -> int:
        return len(self.items)

    @property
    def lengths(self) -> list[int]:
        """In samples."""
        return [clip.extent.stop - clip.extent.start for clip in self.by_item.values()]

    @property
    def longest(self) -> int:
        return max(self.lengths, default=0)

    @property
    def fingerprints(self) -> list[bytes]:
        return [clip.fingerprint for clip in self.by_item.values()]

    @property
    def sha256(self) -> str:
        return digest([(i.id, i.label, i.speaker, c.sha256) for i, c in self.by_item.items()])

    @property
    def notes(self) -> list[str]:
        windowed_count = sum(clip.is_windowed for clip in self.by_item.values())
        if not windowed_count:
            return self._exclusions
        return [
            *self._exclusions,
            f"{windowed_count} clips are longer than the model's {self.duration_s:g} s. "
            "Its input is the window of each that holds the word.",
        ]

    def speech(self, index: int) -> Waveform:
        item = self.items[index]
        waveform = self.by_item[item].waveform
        return read_speech(self.corpus, item, trim=self.trim)[0] if waveform is None else waveform

    def select_items(self, items: Collection[Item], note: str | None = None) -> Self:
        """The clips of those ``items``. ``note`` says why the others were left out."""
        selection, kept = copy(self), set(items)
        selection.by_item = {item: clip for item, clip in self.by_item.items() if item in kept}
        selection.items = list(selection.by_item)
        selection._exclusions = self._exclusions + ([note] if note else [])
        return selection

    def drop_duplicates(self) -> Self:
        """Keep the first clip of each recording. Identical audio must have one label."""
        first_items: dict[tuple[int, str], Item] = {}
        duplicates, conflicts = [], []
        for index, original in enumerate(find_originals(self.fingerprints)):
            item, other = self.items[index], self.items[original]
            if item.label != other.label and is_identical(*map(self.speech, (index, original))):
                conflicts.append(f"{item.id} is {item.label!r}, and {other.id} is {other.label!r}.")
                duplicates.append(item.id)
            elif first_items.setdefault((original, item.label), item) is not item:
                duplicates.append(item.id)
        if not self.corpus.published:
            refuse_all(
                conflicts, "These clips have identical audio. Correct or remove one of each:"
            )
        note = f"Left out {len(duplicates)} clips that duplicate others: {some_of(duplicates, 3)}."
        return self.select_items(first_items.values(), note if duplicates else None)


def load_clips(corpus: Corpus, items: Sequence[Item], backbone: Backbone) -> Clips:
    """The distinct recordings among ``items``, checked for that backbone."""
    return Clips(corpus, items, backbone.duration_s, backbone.find_word).drop_duplicates()


def spread_over_words(items: Sequence[Item], limit: int | None) -> list[Item]:
    """At most ``limit`` items, evenly over the words. A larger limit keeps those of a smaller."""
    if limit is not None:
        by_word = defaultdict(list)
        for item in sorted(items, key=lambda item: (item.label, digest(item.id))):
            by_word[item.label].append(item)
        in_turn = chain.from_iterable(zip_longest(*by_word.values()))
        items = [item for item in in_turn if item][:limit]
    return sorted(items, key=lambda item: item.id)


def items_to_test(corpus: Corpus, backbone: Backbone) -> tuple[list[Item], list[str]]:
    """The corpus's test items of words that the model knows, and a note on the rest."""
    offered = [i for i in corpus.items() if i.split == "test" or not corpus.declares_splits]
    if not offered:
        raise InputError(f"{corpus.name} has no items in its test split. Mark some as 'test'.")
    labels = set(backbone.labels)
    items = [item for item in offered if item.label in labels]
    if not items:
        own = backbone.entry.data if backbone.entry else None
        trained_on = f", from {data_flags(own)}" if own else ""
        raise InputError(
            f"The model knows none of the words in {corpus.name}: "
            f"{some_of({item.label for item in offered})}. It knows {some_of(labels)}"
            f"{trained_on}. To train one that knows these:\n"
            f"  zoo train {data_flags(corpus.choice())} --name NAME"
        )
    words = {item.label for item in offered} - labels
    note = (
        f"Left out {len(offered) - len(items)} clips of {len(words)} words "
        f"that the model does not know: {some_of(words)}."
    )
    return items, [note] if words else []
