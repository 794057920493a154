from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import zoo
from helpers import write_sound
from zoo.stimuli.clips import spread_over_words


def listing(data, **options):
    items = zoo.create("corpus", str(data), **options).items()
    return [(item.id, item.label, item.speaker, item.split) for item in items]


@given(st.sets(st.text("abc123", min_size=1), min_size=3))
def test_three_names_or_more_fill_every_split(names):
    splits = zoo.assign_splits(names, 0.15, 0.23)
    assert set(splits.values()) == set(zoo.SPLITS)
    assert splits == zoo.assign_splits(sorted(names, reverse=True), 0.15, 0.23)


def test_the_demo_is_small_and_varied(demo_items):
    tests = [item for item in demo_items if item.split == "test"]
    assert len(tests) >= 200
    assert len({item.label for item in tests}) == 10
    assert len({item.speaker for item in tests}) >= 12
    assert sum(path.stat().st_size for path in zoo.find_sounds(zoo.data_folder("demo"))) < 4e6


def test_a_limit_is_spread_over_the_words(demo_items):
    few, more = spread_over_words(demo_items, 25), spread_over_words(demo_items, 40)
    assert sorted(Counter(item.label for item in few).values()) == [2] * 5 + [3] * 5
    assert set(few) < set(more)


def test_heard_speakers_and_unknown_words_are_left_out_and_counted():
    heard = zoo.read_registry().models["kell"].speakers["fit"][0]
    for name in (f"yes/{heard}/1", f"yes/{heard}/2", "yes/bo/1", "maybe/bo/1"):
        write_sound(f"words/{name}.wav")
    result = zoo.run(data="words", noise="pink", snr=0)
    assert set(result.trials["item"]) == {"yes/bo/1"}
    assert "1 clips of 1 words" in str(result)
    assert "2 clips of 1 speakers" in str(result)
    assert "with the speakers held fixed" in str(result)


@pytest.mark.parametrize(
    ("name", "counts"), [("speech-commands-mini", (2579, 673, 822)), ("fsdd", (1500, 500, 1000))]
)
def test_real_splits(material, name, counts):
    found = Counter(row[3] for row in listing(name))
    assert tuple(found[split] for split in zoo.SPLITS) == counts
