from pathlib import Path

import pytest

import zoo
from helpers import write_sound
from zoo.settings.experiment import Experiment


def from_yaml(text):
    Path("job.yaml").write_bytes(text.encode())
    return Experiment.gather("run", {}, "job.yaml")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("-9", (-9,)),
        ("0, -9,-6", (-9, -6, 0)),
        ("-1e1", (-10,)),
        ("\u22129 dB, +3dB", (-9, 3)),
        (range(2), (0, 1)),
        (3, (3,)),
    ],
)
def test_snrs_as_people_write_them(given, expected):
    assert Experiment.gather("run", {"snr": given}).snr == expected


def test_each_source_overrides_the_last_and_keeps_its_other_options():
    Path("job.yaml").write_text("seed: 1\nsteps: 2\ndynamics: predify\ndynamics.start: 3\n")
    assignments = ["dynamics.error=0", "seed=5", "noise.babble.talkers=2"]
    flags = {"seed": "4", "dynamics": "predify", "noise": "pink,babble"}
    experiment = Experiment.gather("run", flags, "job.yaml", assignments)
    assert (experiment.seed, experiment.steps) == (5, 2)
    assert experiment.dynamics.options == {"start": "3", "error": "0"}
    assert [noise.options for noise in experiment.noise] == [{}, {"talkers": "2"}]


def test_yaml_scalars_take_the_type_of_their_field():
    experiment = from_yaml("dynamics: {name: predify, learning_rate: 1e-3, pooled: yes}\ndata: no")
    options = experiment.dynamics.build("dynamics").options
    assert (options.learning_rate, options.pooled, experiment.data.name) == (0.001, True, "no")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nseed: 2", "job.yaml, line 2: 'seed' is repeated"),
        ("backbon: kell", "backbon is not a setting. Did you mean backbone"),
        ("steps: many", "job.yaml: steps: .*integer"),
        ("snr: inf", "use --noise clean"),
        ("snr: -9:3:3", "with commas between"),
        ("snr: []", "snr: .*at least 1"),
        ("dynamics:\n\terror: 0", "Indent with spaces"),
        ("seed: !!int x", "not readable as YAML"),
        ("dynamics: {~: 1}", "line 1: a name must be plain text"),
        ("snr: 0\nSNR: 3", "two spellings"),
        ("- kell", "name: value"),
        ("seed: !!python/object/apply:os.getpid []", "job.yaml, line 1"),
    ],
)
def test_faulty_yaml_names_the_field(text, message):
    with pytest.raises(zoo.InputError, match=message):
        from_yaml(text)


def test_a_broken_registry_file_leaves_the_others_usable(cli):
    Path("home/models/old").mkdir(parents=True)
    Path("home/models/old/registry.yaml").write_text("format: 1\nmodels: {old: {summary: x}}")
    listed = cli("list", "model")
    assert "kell" in listed.stdout
    assert "models.old.labels: Field required" in listed.stderr
    assert "registry.yaml" in cli("run", "--backbone", "old", status=2).stderr


def test_a_list_may_be_longer_than_any_file_name():
    snrs_db = tuple(tenths / 10 for tenths in range(100))
    assert Experiment.gather("run", {"snr": ",".join(map(str, snrs_db))}).snr == snrs_db


def test_yaml_never_turns_a_word_or_a_hash_into_something_else():
    class Lab(zoo.Options):
        lr: float
        revision: str
        labels: zoo.Listed[str]

    text = "dynamics: {lr: 1e-3, revision: 695e0514, labels: [yes, no, on, off]}"
    options = Lab(**from_yaml(text).dynamics.options)
    assert [*dict(options).values()] == [0.001, "695e0514", ("yes", "no", "on", "off")]


def test_yaml_as_people_type_it():
    typed = from_yaml("\ufeff---\r\n# Mine\r\nSNR: -9, 0\r\n\r\nbatch-size: 8  # small\r\n")
    assert typed == from_yaml("snr: [-9, 0]\nbatch_size: 8")


def test_names_in_any_case_yield_to_a_folder_of_that_name():
    typed = from_yaml("noise: PINK, Scene\ndevice: CPU")
    assert typed == from_yaml("noise: pink, scene\ndevice: cpu")
    assert zoo.create("backbone", "Kell.Quiet").trained
    write_sound("Scene/hum.wav")
    assert from_yaml("noise: Scene").noise[0].build("noise").class_name() == "file"


def test_a_tilde_is_the_home_folder(monkeypatch, tmp_path):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    write_sound("words/yes/al_1.wav")
    Path("job.yaml").write_text("data: {name: folder, path: ~/words}\nnoise: pink\nsnr: 0")
    zoo.run(config="~/job.yaml", out="~/out")
    assert Path("out/run.json").exists()
