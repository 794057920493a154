"""Infers which components of the clips' paths are the word and the speaker."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median_high
from string import digits

import zoo

from .own import canonical
from .path_terms import (
    COMMON_WORDS,
    CONDITIONS,
    COUNTER,
    COUNTER_TERMS,
    GIVEN_NAMES,
    SHORT_SPEAKER_ID,
    SHORT_SPEAKER_TERMS,
    SPEAKER_ID,
    SPEAKER_TERMS,
)

LETTERS = re.compile(r"[^\W\d_]+")
COUNTER_TERM = re.compile(COUNTER_TERMS)
SPEAKER_TERM = re.compile(f"{SPEAKER_TERMS}|{SHORT_SPEAKER_TERMS}")


@dataclass(frozen=True)
class ClipPath:
    path: Path
    """Relative to the corpus directory."""
    word: str
    speaker: str
    """Empty unless a pattern or the file name's format states it."""
    depths: tuple[int, ...]
    """Indices in ``path.parts`` of the directories that are neither the word nor a split."""

    @cached_property
    def name_tokens(self) -> list[str]:
        """The file name's runs of letters, except the word and counters, and ids such as s07."""
        word_tokens, tokens = split_letters(self.word), []
        for letters, number in re.findall(
            r"([^\W\d_]+)[ _-]?(\d*)", split_camel_case(self.path.stem)
        ):
            if letters in word_tokens or COUNTER_TERM.fullmatch(letters):
                continue
            if not SPEAKER_TERM.fullmatch(letters):
                tokens.append(letters)
            elif number:
                tokens.append(letters + number)
        return tokens


@dataclass(frozen=True, eq=False)
class Component:
    """One level of directories, or one token of the file names."""

    value_by_path: dict[Path, str]
    pattern: str
    """A regular expression whose first group captures it."""

    @cached_property
    def values(self) -> set[str]:
        return set(self.value_by_path.values())

    def is_equivalent(self, other: "Component") -> bool:
        """Whether both divide the clips into the same two or more groups."""
        pairs = {
            (value, other.value_by_path.get(path)) for path, value in self.value_by_path.items()
        }
        return 1 < len(pairs) == len(self.values) == len({value for _, value in pairs})


def split_camel_case(name: str) -> str:
    return canonical(re.sub("(?<=[a-z])(?=[A-Z])", "_", name))


def split_letters(name: str) -> list[str]:
    return LETTERS.findall(canonical(name))


def is_speaker(name: str) -> bool:
    return bool(SPEAKER_ID.fullmatch(name) or GIVEN_NAMES.intersection(split_letters(name)[:1]))


def is_possible_speaker(name: str) -> bool:
    return is_speaker(name) or bool(SHORT_SPEAKER_ID.fullmatch(name))


def is_condition(name: str) -> bool:
    """Whether ``name`` consists of counters and recording conditions, as session2_quiet does."""
    return not name.isdigit() and not strip_conditions(name)


def strip_conditions(name: str, word: str = "") -> str:
    ignored = {*CONDITIONS, *split_letters(word)}
    tokens = re.findall(r"[^\W_]+", COUNTER.sub("_", name))
    return "_".join(t for t in tokens if t not in ignored and not COUNTER_TERM.fullmatch(t))


def get_proportion(values: Collection[str], predicate: Callable[[str], object]) -> float:
    return sum(bool(predicate(value)) for value in values) / max(len(values), 1)


def get_directory_component(clips: Sequence[ClipPath], depth: int) -> Component:
    values = {c.path: canonical(c.path.parts[depth]) for c in clips if depth in c.depths}
    return Component(values, format_directory_pattern(depth))


def format_directory_pattern(depth: int) -> str:
    return "^" + "[^/]+/" * depth + "([^/]+)/"


def get_name_components(clips: Sequence[ClipPath]) -> list[Component]:
    """A component for each index in ``name_tokens`` that at least half of the clips have."""
    components = []
    for index in range(median_high(len(clip.name_tokens) for clip in clips)):
        tokens = {c.path: c.name_tokens[index] for c in clips if index < len(c.name_tokens)}
        path, token = next(iter(tokens.items()))
        fields = re.split("[_ -]+", canonical(path.stem))
        field_index = next((n for n, field in enumerate(fields) if token in field), 0)
        capture = "([^/_ .0-9-]+" + "[_ -]?[0-9]+" * token[-1].isdigit() + ")"
        components.append(Component(tokens, "[^/_ -]+[_ -]+" * field_index + capture + "[^/]*$"))
    return components


def format_choices(option: str, components: Sequence[Component]) -> str:
    return "".join(
        f"\n  For {zoo.some_of(component.values, 4)}: --set 'data.{option}={component.pattern}'"
        for component in components
    )


def check_word_directories(clips: Sequence[ClipPath], root: Path) -> None:
    """Raise ``InputError`` if the first directories could be something other than words."""
    pattern = format_directory_pattern(clips[0].path.parts.index(clips[0].word))
    first = Component({clip.path: canonical(clip.word) for clip in clips}, pattern)
    depths = sorted({depth for clip in clips for depth in clip.depths})
    others = [*(get_directory_component(clips, d) for d in depths), *get_name_components(clips)]
    others = [component for component in others if not component.is_equivalent(first)]

    def score_words(component: Component) -> float:
        is_varying = len(component.values) >= min(2, len(first.values))
        return is_varying * get_proportion(component.values, COMMON_WORDS.__contains__)

    def matches_only_first(predicate: Callable[[str], bool]) -> bool:
        matches = [get_proportion(c.values, predicate) >= 0.5 for c in (first, *others)]
        return matches[0] and not any(matches[1:])

    others.sort(key=score_words, reverse=True)
    word_score = max(map(score_words, others), default=0)
    are_speakers = (
        get_proportion(first.values, SPEAKER_ID.fullmatch) >= 0.5
        or matches_only_first(is_speaker)
        or matches_only_first(is_possible_speaker)
        or all(clip.speaker == clip.word for clip in clips)
    )
    # Conditions such as north and slow are words too, unless there is a spare level for the word.
    are_conditions = get_proportion(first.values, COUNTER.match) >= 0.5 or (
        len(others) > 1 and bool(depths) and all(map(is_condition, first.values))
    )
    # WORD/SPEAKER/ and SPEAKER/WORD/ have one shape, so either level must be recognizable.
    levels = [get_directory_component(clips, depth).values for depth in depths]
    is_undecided = (
        COMMON_WORDS.isdisjoint(first.values)
        and not any(clip.speaker for clip in clips)
        and all(get_proportion(other.values, is_possible_speaker) <= 0.5 for other in others)
        and any(not all(map(is_condition, values)) for values in levels)
    )
    if word_score >= max(1 / 3, 2 * score_words(first)) or (
        score_words(first) < 0.5 and (are_speakers or are_conditions or is_undecided)
    ):
        raise zoo.InputError(
            f"{root}: the directories {zoo.some_of(first.values, 4)} may not be words. "
            "Use a manifest, or set the pattern that captures the word:"
            + format_choices("word_pattern", [*others[:3], first])
        )


def infer_speakers(clips: Sequence[ClipPath], root: Path) -> dict[Path, str]:
    """Each clip's speaker, or an empty string if its path does not identify one."""
    groups = defaultdict(list)
    for clip in clips:
        groups[clip.depths].append(clip)
    speakers: dict[Path, str] = {}
    for depths in sorted(groups, key=len):
        depth = find_speaker_depth(groups[depths], {*map(canonical, speakers.values())}, root)
        if depth is not None:
            speakers |= {clip.path: clip.path.parts[depth] for clip in groups[depths]}
    return speakers | infer_from_file_names([c for c in clips if c.path not in speakers])


def find_speaker_depth(
    clips: Sequence[ClipPath], known_speakers: Collection[str], root: Path
) -> int | None:
    """The depth of the speakers' directories, or ``None`` if every directory is a condition."""
    levels = {
        depth: level
        for depth in clips[0].depths
        for level in [get_directory_component(clips, depth)]
        if get_proportion(level.values, is_condition) <= 0.5 or any(map(is_speaker, level.values))
    }
    if not levels:
        return None
    # A directory that every path has is not the speaker's, unless it is named like one.
    eligible = (d for d, c in levels.items() if len(c.values) > 1 or is_speaker(min(c.values)))
    depth = next(eligible, min(levels))
    speakers = levels[depth]
    alternatives = [
        component
        for component in (
            *levels.values(),
            *find_speaker_like_names(clips),
            *find_ids(clips, depth),
        )
        if component is not speakers and not component.is_equivalent(speakers)
    ]

    def has_speakers(component: Component) -> bool:
        return (
            get_proportion(component.values, lambda v: is_speaker(v) or v in known_speakers) >= 0.5
        )

    if alternatives and (not has_speakers(speakers) or any(map(has_speakers, alternatives))):
        raise zoo.InputError(
            f"{root}: the speaker is ambiguous in paths such as {clips[0].path.as_posix()}. "
            f"If its word is not {clips[0].word!r}, set data.word_pattern. "
            "Use a manifest, or set the pattern that captures the speaker:"
            + format_choices("speaker_pattern", [speakers, *alternatives])
        )
    check_speaker_directories(clips, depth, root)
    return depth


def find_ids(clips: Sequence[ClipPath], depth: int) -> list[Component]:
    """The file names, if they are ids such as vp01 or A and the directories could be sessions."""
    directories = get_directory_component(clips, depth).values
    stems = Component({c.path: canonical(c.path.stem) for c in clips}, r"([^/]+)\.[^./]+$")
    is_series = all(re.fullmatch(r"[a-z]{0,2}[1-9]", name) for name in directories)
    id_pattern = r"(?!take|rep|rec)[a-z]{1,3}\d+" + r"|[a-z]|0\d+" * is_series
    are_ids = all(
        re.fullmatch(id_pattern, stem) and stem.rstrip(digits) not in COMMON_WORDS
        for stem in stems.values
    )
    could_be_sessions = is_series or not any(map(is_possible_speaker, directories))
    return [stems] if are_ids and could_be_sessions and len(stems.values) > 1 else []


def find_speaker_like_names(clips: Sequence[ClipPath]) -> list[Component]:
    """Tokens of the file names that could be speakers: they recur with different words."""
    words_by_token = defaultdict(set)
    for clip in clips:
        directories = split_camel_case("/".join(clip.path.parent.parts))
        repeated = {*split_letters(directories), *re.sub("[ _-]", "", directories).split("/")}
        repeated.update(re.findall(r"[^\W_]+", directories))
        # Hexadecimal ids contain runs of letters by chance.
        hashes = " ".join(re.findall(r"(?=[a-f]*\d)[\da-f]{8,}", canonical(clip.path.stem)))
        for token in clip.name_tokens:
            if len(token) > 1 and token not in repeated and token not in hashes:
                words_by_token[token].add(clip.word)
    min_word_count = min(2, len({clip.word for clip in clips}))

    def is_candidate(token: str) -> bool:
        word_count = len(words_by_token[token])
        is_recurring = word_count >= min_word_count or (word_count > 0 and is_speaker(token))
        return is_recurring and token not in CONDITIONS

    return [
        component
        for component in get_name_components(clips)
        if get_proportion(component.values, is_candidate) >= 0.5
        if sum(map(is_candidate, component.values)) > 1
        or any(is_candidate(v) and is_speaker(v) for v in component.values)
    ]


def check_speaker_directories(clips: Sequence[ClipPath], depth: int, root: Path) -> None:
    """Refuse directories such as anna_day1 and anna_day2, which would split one speaker."""
    pairs = {(canonical(clip.path.parts[depth]), clip.word) for clip in clips}
    speakers = {name: strip_conditions(name, word) for name, word in sorted(pairs)}
    # A number is a take in anna1, anna2, ben1 and ben2, but an id in child1 and child2.
    prefixes = {name: speaker.rstrip(digits + "_") for name, speaker in speakers.items()}
    counts = Counter(
        prefix
        for prefix in prefixes.values()
        if len(prefix) > 2 and not SPEAKER_TERM.fullmatch(prefix.rpartition("_")[2])
    )
    repeated = {prefix for prefix, count in counts.items() if count > 1}
    directories: dict[str, str] = {}
    for name, speaker in speakers.items():
        is_take = prefixes[name] in repeated and (
            len(repeated) > 1 or prefixes[name] in GIVEN_NAMES
        )
        other = directories.setdefault(prefixes[name] if is_take else speaker or name, name)
        if other != name or (not speaker and COUNTER.match(name)):
            skipped = "" if name.startswith(speaker.partition("_")[0]) else "[^/]+[_ -]"
            capture = "([^/_ 0-9-]+)" if is_take else "([^/_ -]+)"
            raise zoo.InputError(
                f"{root}: the directories {zoo.some_of({other, name})} may not be distinct "
                f"speakers. If they are, the pattern is {format_directory_pattern(depth)}. "
                "Otherwise use a manifest, or a pattern such as "
                f"--set 'data.speaker_pattern=^{'[^/]+/' * depth}{skipped}{capture}'"
            )


def infer_from_file_names(clips: Sequence[ClipPath]) -> dict[Path, str]:
    """Each file name's first token, or no speaker at all if that is ambiguous.

    A speaker who is taken for two could be in two splits, so this merges or gives up instead.
    """
    tokens = {clip.path: clip.name_tokens or [""] for clip in clips}
    firsts = {first for first, *_ in tokens.values()}
    # In quiet_anna and quiet_ben, as in anna_quiet and anna_loud, either token may be the speaker.
    names = {(first, *(t.rstrip(digits) for t in rest)) for first, *rest in tokens.values()}
    pairs = {(tokens[clip.path][0], clip.word) for clip in clips}
    has_one_word_each = len({clip.word for clip in clips}) > 1 and len(pairs) == len(firsts)
    # As in london_s01 and paris_s01.
    leading_pairs = {(name[0], name[1]) for name in tokens.values() if len(name) > 1}
    seconds = {second for _, second in leading_pairs}
    is_speaker_second = (
        1 < len(seconds) < len(leading_pairs)
        and get_proportion(seconds, is_possible_speaker) >= 0.5
        and get_proportion(firsts, is_speaker) < 0.5
    )
    are_conditions = get_proportion(firsts - {""}, CONDITIONS.__contains__) > 0.5
    if len(names) > len(firsts) or has_one_word_each or is_speaker_second or are_conditions:
        return dict.fromkeys(tokens, "")
    return {path: first for path, (first, *_) in tokens.items()}
