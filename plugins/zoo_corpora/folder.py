"""A folder with one subfolder for each word."""

import re
from pathlib import Path

import zoo

from .layout import ClipPath, check_word_directories, infer_speakers
from .own import SPLIT_NAMES, OwnCorpus, OwnOptions, Recording, canonical


class FolderOptions(OwnOptions):
    speaker_pattern: re.Pattern[str] | None = None
    """A regular expression whose first group finds the speaker in a clip's relative path."""
    word_pattern: re.Pattern[str] | None = None
    """The same for the word, where the first folder does not name it."""


class Folder(OwnCorpus):
    """Clips laid out as WORD/SPEAKER/*.wav or WORD/SPEAKER_*.wav, perhaps in a folder per split."""

    Options = FolderOptions

    def list_recordings(self) -> list[Recording]:
        root = self.options.path
        if not root.is_dir():
            raise zoo.InputError(f"{root} is not a folder. For a table, give --data {root}.")
        found = (path.relative_to(root) for path in zoo.find_sounds(root))
        paths = [path for path in found if not path.parts[0].startswith("_")]
        if not paths:
            raise zoo.InputError(
                f"{root} holds no sound files. Lay them out as WORD/SPEAKER_1.wav."
            )
        depth = depth_of_splits(paths, root)
        splits = {
            p: None if depth is None else SPLIT_NAMES[canonical(p.parts[depth])] for p in paths
        }
        clips = [self.parse_path(path, depth) for path in paths]
        zoo.refuse_all(
            [str(root / clip.path) for clip in clips if not clip.word],
            "These clips have no word. Move each into a folder named for it, find it in the name "
            "with --set data.word_pattern=REGEX, or use a manifest:",
        )
        if self.options.word_pattern is None:
            check_word_directories(clips, root)
        inferred = infer_speakers([clip for clip in clips if not clip.speaker], root)
        return [
            Recording(path.as_posix(), root / path, clip.word, speaker, splits[path])
            for path, clip in zip(paths, clips, strict=True)
            for speaker in [clip.speaker or inferred[path]]
        ]

    def parse_path(self, path: Path, split_depth: int | None) -> ClipPath:
        depths = [depth for depth in range(len(path.parts) - 1) if depth != split_depth]
        if word := self.found_by("word", path):
            depths = [depth for depth in depths if path.parts[depth] != word]
        elif depths:
            word = path.parts[depths.pop(0)]
        speaker = self.found_by("speaker", path)
        if not speaker and "_nohash_" in path.stem:  # Speech Commands
            speaker = path.stem.partition("_nohash_")[0]
        return ClipPath(path, word or "", speaker or "", tuple(depths))

    def found_by(self, what: str, path: Path) -> str | None:
        if (pattern := getattr(self.options, f"{what}_pattern")) is None:
            return None
        match = pattern.search(path.as_posix())
        if not match or not match.groups() or not match[1] or (what == "word" and "/" in match[1]):
            raise zoo.InputError(
                f"data.{what}_pattern finds no {what} in {path.as_posix()}. "
                f"Its first group, in brackets, must match the {what} alone."
            )
        return match[1]

    def notes(self) -> list[str]:
        speakers = {item.speaker for item in self.items()} - {""}
        note = (
            f"The paths name {len(speakers)} speaker(s): {zoo.some_of(speakers)}. "
            "If that is wrong, use a manifest or --set data.speaker_pattern=REGEX."
        )
        return [note] * bool(speakers) + super().notes()


def depth_of_splits(paths: list[Path], root: Path) -> int | None:
    """That of the folders, above the words or just below, that are all named for splits."""
    for depth in (0, 1):
        names = {path: canonical("".join(path.parent.parts[depth : depth + 1])) for path in paths}
        odd = [path for path in paths if names[path] not in SPLIT_NAMES]
        if not odd:
            return depth
        if len(named := SPLIT_NAMES.keys() & names.values()) > 1:
            raise zoo.InputError(
                f"{root} has folders for the splits {zoo.some_of(named)}, but {odd[0]} is in none. "
                "Put every clip under train, fit or test, or use a manifest."
            )
    return None
