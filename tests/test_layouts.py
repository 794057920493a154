import re
import sys
from itertools import product
from pathlib import Path

import pytest

import zoo
from helpers import write_sound


def listing(data, **options):
    items = zoo.create("corpus", str(data), **options).items()
    return [(item.id, item.label, item.speaker, item.split) for item in items]


def test_clutter_in_a_folder_changes_nothing():
    for name in ("yes/zoë b_1.wav", "no/al_1.wav"):
        write_sound(Path("clean", name))
    for name in ("Yes/Zoë B_1.WAV", "no/al_1.flac", "_background_noise_/hum.wav"):
        write_sound(Path("messy", name))
    for name in (".DS_Store", "no/._al_1.wav", "README.txt", "no/notes.md"):
        Path("messy", name).write_text("clutter")
    assert listing("messy") == listing("clean")


@pytest.mark.parametrize(
    ("name", "speaker"),
    [
        ("anna/take 1.wav", "anna"),
        ("anna_2.wav", "anna"),
        ("yes_anna_2.wav", "anna"),
        ("001_anna.wav", "anna"),
        ("anna-yes-take2.wav", "anna"),
        ("anna (2).wav", "anna"),
        ("anna2.wav", "anna"),
        ("Copy of anna_1.wav", "anna"),
        ("anna_s1.wav", "anna"),
        ("session1_anna.wav", "anna"),
        ("F_01_1.wav", "f01"),
        ("speaker_12_3.wav", "speaker12"),
        ("44260689_nohash_0.wav", "44260689"),
        ("yes_001.wav", ""),
        ("recording 7.wav", ""),
    ],
)
def test_the_speaker_is_read_from_the_path(name, speaker):
    write_sound(Path("words/yes", name))
    assert listing("words")[0][2] == speaker


@pytest.mark.parametrize(
    ("layout", "speakers"),
    [
        ("{Name}{Word}1", {"anna", "ben"}),
        ("speaker_{name}_1", {"anna", "ben"}),
        ("{name}_{name}son_1", {"anna", "ben"}),
        ("{name}{word}1", {""}),
        ("quiet_{name}", {""}),
    ],
)
def test_names_that_could_mean_otherwise_give_no_speaker(layout, speakers):
    for word in ("yes", "no"):
        for name in ("anna", "ben"):
            stem = layout.format(name=name, word=word, Name=name.title(), Word=word.title())
            write_sound(f"words/{word}/{stem}.wav")
    assert {row[2] for row in listing("words")} == speakers


@pytest.mark.parametrize("layout", ["{name}/{word}_1.wav", "{word}_{name}_1.wav"])
def test_a_pattern_can_name_the_word(layout, cli):
    pairs = {(word, name) for word in ("ja", "nein") for name in ("anna", "ben")}
    for word, name in pairs:
        write_sound(Path("words", layout.format(word=word, name=name)))
    assert {row[1:3] for row in listing("words", word_pattern="([^/_]+)_[^/]*$")} == pairs
    setting = "data.word_pattern=([^/_]+)_"
    refusal = cli("run", "--data", "words", "--set", setting, status=2).stderr
    assert f"words --set '{setting}' --name NAME" in refusal


@pytest.mark.parametrize("layout", ["{0}/{1}/{2}", "{1}/{0}/{2}"])
def test_folders_may_be_splits(layout):
    for parts in ("Train yes al_1", "valid yes bo/1", "test no cy_1", "test yes cy_1"):
        write_sound(f"words/{layout.format(*parts.split())}.wav")
    assert sorted(row[1:] for row in listing("words")) == [
        *(("no", "cy", "test"), ("yes", "al", "train")),
        *(("yes", "bo", "fit"), ("yes", "cy", "test")),
    ]
    write_sound(f"words/{layout.format('eval', 'no', 'di_1')}.wav")
    with pytest.raises(zoo.InputError, match=r"eval.*di_1.wav is in none"):
        listing("words")


@pytest.mark.skipif(sys.platform == "win32", reason="links need privileges")
def test_a_link_to_a_missing_folder_is_not_passed_over(tones):
    Path(tones, "maybe").symlink_to("unmounted")
    with pytest.raises(zoo.InputError, match="maybe links to unmounted"):
        listing(tones)


def test_a_pattern_can_name_the_speaker():
    write_sound("words/yes/07_2.wav")
    assert listing("words", speaker_pattern=r"/(\d+)_")[0][2] == "07"


COMMON_WORDS, RARE_WORDS = ("yes", "no", "up"), ("apfel", "birne", "kirsche")
COMMON_NAMES, RARE_NAMES = ("anna", "ben", "cara"), ("xaver", "ottmar", "walburga")


def create_layout(layout, words, speakers):
    """Create empty files, and return the expected word and speaker by item id."""
    expected = {}
    for word, speaker, take in product(words, speakers, (1, 2)):
        fields = {"city": ("london", "paris")[take - 1], "condition": ("quiet", "noisy")[take - 1]}
        item_id = layout.format(word=word, speaker=speaker, take=take, **fields)
        path = Path("words", f"{item_id}.wav")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        expected[item_id] = (word, speaker)
    return expected


def list_words_and_speakers(**options):
    return {row[0]: row[1:3] for row in listing("words", **options)}


@pytest.mark.parametrize(
    ("words", "speakers"),
    [(COMMON_WORDS, RARE_NAMES), (RARE_WORDS, COMMON_NAMES), ("012", ("s01", "s02"))],
)
@pytest.mark.parametrize(
    "layout",
    [
        "{word}/{speaker}/{take}",
        "{word}/{speaker}_{take}",
        "{word}/{speaker}/{word}_{speaker}_{take}",
        "{word}/{speaker}/{condition}",
        "{word}/{speaker}/session{take}/1",
        "{word}/session{take}/{speaker}",
        "{word}/2024-03-0{take}/{speaker}",
        "{word}/{condition}/{speaker}_1",
        "{word}/day_{take}/mic_a/{speaker}/1",
    ],
)
def test_an_unambiguous_layout_is_inferred(layout, words, speakers):
    expected = create_layout(layout, words, speakers)
    assert list_words_and_speakers() == expected


@pytest.mark.parametrize(
    ("layout", "words", "speakers"),
    [
        ("{speaker}/{word}/{take}", COMMON_WORDS, RARE_NAMES),
        ("{speaker}/{word}/{take}", RARE_WORDS, COMMON_NAMES),
        ("{speaker}/{word}/{take}", RARE_WORDS, ("p225", "p226")),
        ("{speaker}/{word}/{take}", RARE_WORDS, ("01", "02")),
        ("{speaker}/{word}_{take}", COMMON_WORDS, RARE_NAMES),
        ("{speaker}/{word}", RARE_WORDS, ("sub-01", "sub-02")),
        ("{speaker}/session{take}/{speaker}_{word}", COMMON_WORDS, RARE_NAMES),
        ("session{take}/{word}/{speaker}", RARE_WORDS, RARE_NAMES),
        ("{condition}/{word}/{speaker}/1", RARE_WORDS, RARE_NAMES),
        ("{word}/{city}/{speaker}", COMMON_WORDS, RARE_NAMES),
        ("{word}/{city}/{speaker}/1", COMMON_WORDS, COMMON_NAMES),
        ("{word}/{take}/{speaker}", COMMON_WORDS, RARE_NAMES),
        ("{word}/{speaker}/{take}", RARE_WORDS, RARE_NAMES),
        ("{speaker}/{word}/{take}", RARE_WORDS, RARE_NAMES),
        ("{word}/t{take}/{speaker}", COMMON_WORDS, ("vp01", "vp02")),
        ("{word}/{take}/{speaker}", COMMON_WORDS, ("01", "02")),
        ("{speaker}/{word}/{take}", ("bob", "pat", "mat"), RARE_NAMES),
        ("{speaker}/{word}/{take}", ("ba", "da"), ("1", "2")),
        ("{word}/s{take}/{speaker}", COMMON_WORDS, COMMON_NAMES),
        ("{word}/{speaker}_day{take}/1", COMMON_WORDS, RARE_NAMES),
        ("{word}/{speaker}{take}/1", COMMON_WORDS, RARE_NAMES),
        ("{word}/session{take}_{speaker}/1", COMMON_WORDS, RARE_NAMES),
    ],
)
def test_an_ambiguous_layout_is_refused_with_a_pattern_that_resolves_it(layout, words, speakers):
    expected = create_layout(layout, words, speakers)
    with pytest.raises(zoo.InputError) as error:
        listing("words")
    lines = str(error.value).splitlines()
    option = "word_pattern" if "may not be words" in lines[0] else "speaker_pattern"
    example = words[0] if option == "word_pattern" else speakers[0]
    suggestion = next(line for line in reversed(lines) if example in line or len(lines) == 1)
    pattern = re.search(f"--set 'data.{option}=(.*)'", suggestion)[1]
    assert list_words_and_speakers(**{option: pattern}) == expected


@pytest.mark.parametrize(
    "layout", ["{word}/session{take}/1", "{word}/{condition}_1", "{word}/{city}_{speaker}"]
)
def test_sessions_and_conditions_are_not_speakers(layout):
    create_layout(layout, COMMON_WORDS, ["s01", "s02"])
    assert {row[2] for row in listing("words")} == {""}


def test_file_names_may_repeat_a_directory_in_another_form():
    for (digit, word), number in product(enumerate(("zero", "one")), (1, 2)):
        write_sound(f"words/{digit}/s{number}/{word}_speaker{number}.wav")
    assert {row[1:3] for row in listing("words")} == {*product("01", ("s1", "s2"))}
