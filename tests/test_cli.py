import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import zoo
from helpers import snr_db, tone, write_sound
from zoo.base.audio import resample
from zoo.components.hooks import KINDS


@pytest.mark.usefixtures("two_threads")
def test_the_main_job_runs_offline(cli):
    shown = cli("run", "--backbone", "kell", "--dynamics", "predify", "--noise", "scene")
    assert "synthetic" in shown.stdout
    assert "--data speech-commands-mini" in shown.stdout
    assert "Fitting" not in shown.stderr
    (folder,) = Path("runs").iterdir()
    assert list(pd.read_csv(folder / "trials.csv")) == [
        *("item", "speaker", "label", "noise", "snr_db", "background", "seed"),
        *("step", "predicted", "correct", "status", "confidence"),
    ]
    accuracy = pd.read_csv(folder / "accuracy.csv").set_index(["snr_db", "step"])["accuracy"]
    assert len(accuracy) == 25
    assert accuracy[3, 4] > max(0.6, accuracy[-9, 4])
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert page.count("<audio") == 2 * page.count("data:image/png") == 10
    assert "://" not in page


@pytest.mark.slow
def test_the_packaged_model_on_real_speech(material):
    result = zoo.run(data="speech-commands-mini", noise="pink,scene,babble", snr="-9,3", limit=250)
    means = result.accuracy.query("step == 4").groupby("snr_db")["accuracy"].mean()
    assert means[3] > 0.82
    assert means[-9] > 0.47
    assert result.notes == []


def test_run_json_repeats_a_run(cli):
    flags = (
        "--snr",
        "-9,0",
        "--snr",
        3,
        "--limit",
        10,
        "--seed",
        7,
        "--set",
        "dynamics.pooled=true",
    )
    cli("run", *flags, "--noise", "babble,clean", "--out", "first")
    cli("run", "--config", "first/run.json", "--out", "second")
    assert "are not those" not in Path("second/run.json").read_text()
    assert set(pd.read_csv("second/accuracy.csv")["snr_db"]) == {-9, 0, 3, np.inf}
    for name in ("trials.csv", "accuracy.csv"):
        assert Path("first", name).read_bytes() == Path("second", name).read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--backbone Kel", "Did you mean kell"),
        ("--noise pnk", "Did you mean pink"),
        ("--noise pink,pink", "two noises named 'pink'"),
        ("--snr nan", "snr: Input should be a finite number"),
        ("--snr -9 -6", "by commas"),
        ("--noise pink scene", "by commas"),
        ("--steps -1", "steps: Input should be greater"),
        ("--data nowhere", "nor a file or folder"),
        ("--set dynamics.eror=0", "Did you mean error"),
        ("--noise pink,babble --set noise.talkers=4", "noise.babble.talkers"),
        ("--set feedback.backbone=kell", "feedback.backbone is not a setting"),
        ("--set dynamics.error", "NAME=VALUE"),
        ("--set backbone.hidden=8", "zoo train --backbone kell --set backbone.hidden=8"),
        ("--set frontend.n=20", "zoo train --backbone kell --set frontend.n=20"),
        ("--config nowhere.yaml", "Cannot read nowhere.yaml"),
        ("--out .", "will not be overwritten"),
    ],
)
def test_a_wrong_call_is_explained_and_changes_nothing(cli, arguments, message):
    Path("mine.txt").write_text("precious")
    assert message in cli("run", *arguments.split(), status=2).stderr
    assert [path.name for path in Path().iterdir()] == ["mine.txt"]


@pytest.mark.parametrize(
    ("flags", "snrs_db"),
    [("--snr -9", [-9]), ("--snr -9,-6,0", [-9, -6, 0]), ("--snr=-1e1", [-10])],
)
def test_negative_snrs_are_not_taken_for_flags(cli, flags, snrs_db):
    cli("run", *flags.split(), "--limit", 1, "--dynamics", "feedforward", "--out", "out")
    assert pd.read_csv("out/accuracy.csv")["snr_db"].tolist() == snrs_db


def test_users_text_stays_text_in_the_terminal(cli):
    names = ["[bold]x", "<script>", "$x^2$", "=1+1"]
    shown = cli("predict", *(write_sound(f"{name}.wav") for name in names)).stdout
    assert all(f"{name}.wav" in shown for name in names)
    Path("words.csv").write_text("path,label\n=1+1.wav,yes\n$x^2$.wav,\x1b]0;hi\x07")
    assert r"\x1b]0;hi\x07" in cli("run", "--data", "words.csv", "--noise", "pink").stdout
    Path("words.csv").write_text("path,label\n$x^2$.wav,\x1b]0;hi\x07")
    assert r"\x1b]0;hi\x07" in cli("run", "--data", "words.csv", status=2).stderr


def test_other_words_need_training(cli):
    write_sound("my words/ja/a.wav")
    assert "zoo train --data '" in cli("run", "--data", "my words", status=2).stderr


@pytest.mark.usefixtures("two_threads")
def test_predict_hears_the_word_at_any_rate_and_position(cli, demo_items):
    item = next(i for i in demo_items if i.id.startswith("stop/piper-cori"))
    word = zoo.read_audio(item.path)[0]
    files = [
        item.path,
        write_sound("stereo.flac", np.tile(resample(word, 16000, 44100)[:, None], 2) / 9, 44100),
        write_sound("late.wav", np.pad(word, (32000, 11000))),
        "noisy.wav",
    ]
    zoo.mix("late.wav", noise="pink", snr=6, out="noisy.wav")
    answers = json.loads(cli("predict", *files, "--json").stdout)
    assert [(a["file"], a["predicted"]) for a in answers] == [(str(f), "stop") for f in files]
    assert 1.5 < answers[-1]["start_s"] < 2.5


def test_speech_is_never_cut_silently(cli):
    message = cli("predict", write_sound("long.wav", tone(seconds=3.7)), status=2).stderr
    assert "long.wav: lasts 3.70 s" in message
    assert "the 1 s input of the model" in message


@pytest.mark.parametrize("wanted_db", [-9, 0, 30])
@pytest.mark.parametrize("noise", ["scene", "short.wav"])
def test_mix_keeps_the_speech_and_does_not_clip(cli, noise, wanted_db):
    speech = 3 * tone(440, 1, 22050)
    write_sound("word.wav", speech, 22050, subtype="FLOAT")
    write_sound("short.wav", tone(90, 0.2))
    cli("mix", "word.wav", "--noise", noise, "--snr", wanted_db, "--out", "mixed.wav")
    mixture, rate_hz = soundfile.read("mixed.wav")
    assert rate_hz == 22050
    assert snr_db(speech, mixture) == pytest.approx(wanted_db, abs=0.01)


def test_mix_does_not_overwrite(cli):
    before = write_sound("word.wav").read_bytes()
    cli("mix", "word.wav", "--snr", 0, "--out", "word.wav", status=2)
    assert Path("word.wav").read_bytes() == before


@pytest.mark.usefixtures("two_threads")
def test_features_cover_the_whole_sound(cli):
    files = write_sound("a/x.wav", tone(1000, 2.5)), write_sound("b/x.wav")
    written = cli("features", *files, "--out", "out").stdout.split()
    assert len(set(written)) == len(list(Path("out").glob("*.png"))) == 2
    with np.load(written[0]) as saved:
        assert saved["features"].shape[1] / saved["frame_rate_hz"] == 2.5
        assert saved["centres_hz"][saved["features"].mean(1).argmax()] == pytest.approx(1000, 0.05)
        assert saved["window_starts_s"].tolist() == [0, 1, 1.5]
        assert saved["conv5"].shape[:2] == (3, 5)


def test_everything_listed_can_be_described(cli):
    rows = json.loads(cli("list", "--json").stdout)
    assert {row["kind"] for row in rows} == {"model", "data", *KINDS}
    for row in rows:
        assert f"{row['name']} ({row['kind']})" in cli("info", row["name"]).stdout
    assert "not downloaded" in cli("data").stdout


@pytest.mark.parametrize(("word", "slow"), [("list", b"numpy"), ("--help", b"pydantic")])
def test_listing_and_help_import_nothing_slow(word, slow):
    code = f"import sys, zoo.cli; zoo.cli.main([{word!r}], standalone_mode=False)"
    code += "; print(*sys.modules)"
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert b"predify" in shown.split()
    assert not {b"torch", slow} & {*shown.split()}
