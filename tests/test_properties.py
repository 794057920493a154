"""What must hold for any input. See also test_noise.py and test_predify.py."""

import csv
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import zoo
from zoo.base.config import parse_yaml
from zoo.base.weights import Part, load_parts, save_parts
from zoo.cli import main
from zoo.cli.options import gather
from zoo.recordings.listening import listening
from zoo.settings.experiment import Experiment
from zoo.settings.flags import as_flags, changed_settings
from zoo.store.registry import to_yaml
from zoo_corpora.own import Recording, to_items

TRICKY = st.sampled_from(
    ["no", "on", "NA", "007", "1e3", "695e0514", "null", "~", "<<", "a: b", "#"]
)
TEXT = TRICKY | st.text(st.characters(exclude_categories=("Cs", "Cc")), min_size=1, max_size=8)
EXPERIMENTS = st.fixed_dictionaries(
    {},
    optional={
        "snr": st.lists(st.floats(-100, 100), min_size=1, max_size=4),
        "seed": st.integers(0, 2**63 - 1),
        "limit": st.integers(1, 10**6),
        "steps": st.integers(0, 1000),
        "noise": st.lists(st.sampled_from(["pink", "scene", "no", "1e3"]), min_size=1, unique=True),
        "precision": st.sampled_from(["float32", "bfloat16"]),
        "dynamics": st.fixed_dictionaries(
            {"name": st.just("predify")},
            optional={"error": st.none() | st.floats(0, 9), "pooled": st.booleans()},
        ),
    },
)


@given(st.lists(st.sampled_from(["al", "AL ", "zo\u00eb", "Zoe\u0308", "007", "7", "na"]) | TEXT))
def test_no_speaker_is_in_two_splits_however_spelt(speakers):
    items = to_items([Recording(f"{n}.wav", Path(), "yes", s) for n, s in enumerate(speakers)], "")
    split_of = {speakers[int(item.id)]: item.split for item in items}
    assert len({(item.speaker, item.split) for item in items}) == len({i.speaker for i in items})
    for spellings in (("al", "AL "), ("zo\u00eb", "Zoe\u0308")):
        assert len({split_of[one] for one in spellings if one in split_of}) <= 1


@pytest.mark.parametrize("backbone", ["kell", "kell.quiet", "birdsong"])
def test_a_result_is_independent_of_its_batch(backbone, demo_items):
    words = [zoo.read_audio(item.path)[0] for item in demo_items[::100]]
    clips = st.tuples(st.sampled_from(range(len(words))), st.sampled_from([160, 9973, 16000]))
    experiment = Experiment.gather("predict", {"backbone": backbone, "device": "cpu"})
    with listening([], experiment, one_word=True) as (model, _):

        @cache
        def scores(*batch):
            sounds = [
                words[index][-samples:] + 1e-3 * np.hanning(samples) for index, samples in batch
            ]
            heard = model.hear([zoo.Mixture(*[np.float32(sound)] * 2, 16000) for sound in sounds])
            return [*model.unroll(heard)][-1].scores

        @settings(max_examples=10)
        @given(st.lists(clips, min_size=2, max_size=5))
        def check(batch):
            alone = torch.cat([scores(clip) for clip in batch])
            # The cochleagram's compression magnifies rounding in the silence round a short clip.
            torch.testing.assert_close(scores(*batch), alone, rtol=1e-3, atol=3e-3)

        check()


def meaning(experiment):
    options = experiment.dynamics.over(zoo.Choice(name="predify")).build("dynamics").options
    return experiment.model_dump(exclude={"dynamics"}), options


@given(EXPERIMENTS)
def test_settings_round_trip_through_yaml_and_flags(given_settings):
    experiment = Experiment.gather("run", given_settings)
    Path("job.yaml").write_text(yaml.safe_dump(experiment.model_dump(mode="json")))
    assert meaning(Experiment.gather("run", {}, "job.yaml")) == meaning(experiment)
    flags = [*as_flags(experiment, changed_settings("run", experiment))]
    parsed = main.commands["run"].make_context("run", flags).params
    assert meaning(gather("run", parsed)) == meaning(experiment)


@given(st.lists(TEXT))
def test_labels_round_trip_through_a_registry(labels):
    assert parse_yaml(to_yaml({"labels": labels}), "") == {"labels": labels}


@given(st.lists(st.tuples(TEXT, TEXT).filter(lambda row: all(map(str.strip, row)))), st.data())
def test_a_table_round_trips_with_any_separator(rows, data):
    with Path("table.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=data.draw(st.sampled_from(",;\t")))
        writer.writerows([("Path", "LABEL"), *rows])
    read = zoo.read_table(Path("table.csv"), ("path", "label")).values()
    assert [[*row.values()] for row in read] == [[*map(str.strip, row)] for row in rows]


TENSORS = arrays.arrays(
    st.sampled_from(["float16", "float32", "float64", "int64", "uint8", "bool"]),
    arrays.array_shapes(min_dims=0, min_side=0),
).map(lambda array: torch.from_numpy(array.T))


@given(st.lists(st.tuples(st.dictionaries(TEXT, TEXT), st.dictionaries(TEXT, TENSORS))))
def test_weights_round_trip(parts):
    save_parts(Path("weights.safetensors"), [Part(*part) for part in parts])
    loaded = load_parts(Path("weights.safetensors"))
    for part, (about, tensors) in zip(loaded, parts, strict=True):
        assert part.about == about
        torch.testing.assert_close(part.tensors, tensors, rtol=0, atol=0, equal_nan=True)
