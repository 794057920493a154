"""The published weights are not to be had here, so these files are written in their format."""

import os
import pickle
import struct
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import zoo
from helpers import ORACLES, relative_error, write_sound
from zoo_kell.pickles import read_layers

EARLY = "network/weights/network_weights_early_layers.npy"


class Python2(pickle._Pickler):
    """Writes bytes as Python 2's str, under numpy's module names of that time."""

    def save_bytes(self, raw):
        self.write(pickle.BINSTRING + struct.pack("<i", len(raw)) + raw)

    def save_global(self, thing, name=None):
        module = thing.__module__.replace("._core", ".core")
        self.write(pickle.GLOBAL + f"{module}\n{thing.__name__}\n".encode())

    dispatch = pickle._Pickler.dispatch | {bytes: save_bytes}


def save_as_python_2(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "|O", "fortran_order": False, "shape": ()}
        )
        Python2(file, protocol=2).dump(np.array(content, dtype=object))


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """The oracle's weights in the authors' files, and its input images."""
    folder, random = tmp_path_factory.mktemp("kelletal2018"), np.random.RandomState(2018)

    def draw(*shape):
        weight = random.standard_normal(shape) * np.sqrt(2 / np.prod(shape[:-1]))
        return {"W": np.float32(weight), "b": np.float32(0.1 * random.standard_normal(shape[-1]))}

    shapes = {"conv1": (9, 9, 1, 96), "conv2": (5, 5, 96, 256), "conv3": (3, 3, 256, 512)}
    early = {name: draw(*shape) for name, shape in shapes.items()}
    (folder / "demo_stim").mkdir()
    for branch, count in (("word", 589), ("genre", 43)):
        shapes = {"conv4": (3, 3, 512, 1024), "conv5": (3, 3, 1024, 512)}
        shapes |= {"fc6": (18432, 1024), "fctop": (1024, count)}
        layers = {f"{name}_{branch[0].upper()}": draw(*shape) for name, shape in shapes.items()}
        early |= {name: layers.pop(name) for name in list(layers) if name.startswith("conv")}
        save_as_python_2(folder / f"network/weights/network_weights_{branch}_branch.npy", layers)
        labels = np.array([f"{branch}'s, {number}" for number in range(count)], "S")
        np.save(folder / f"demo_stim/logits_to_{branch}_key.npy", labels)
    save_as_python_2(folder / EARLY, early)
    return folder, torch.from_numpy(random.uniform(0, 255, (2, 1, 256, 256))).float()


def test_imported_models_match_the_tensorflow_graph_of_2018(published, cli):
    folder, images = published
    assert "kell2018.genre, with 43 labels" in cli("import", "kell2018", folder).stdout
    with np.load(ORACLES / "kell2018.npz") as oracle, torch.no_grad():
        for branch in ("word", "genre"):
            network, activity = zoo.create("backbone", f"kell2018.{branch}"), images
            for level in range(1, 6):
                activity = network.stage(level, activity)
            assert relative_error(network.readout(activity), oracle[f"{branch}_logits"]) < 1e-4
            assert network.labels[1] == f"{branch}'s, 1"
    assert network.options.as_image
    assert (network.frontend.options.pad_factor, network.frontend.options.pad_samples) == (1, 2)
    (heard,) = zoo.predict(write_sound("word.wav"), backbone="kell2018.word")
    assert heard["predicted"].startswith("word's")
    assert "is taken" in cli("import", "kell2018", folder, status=2).stderr


def test_the_input_is_scaled_and_resized_as_the_authors_did():
    network = zoo.create(
        "backbone", "kell", input_size=[256, 256], as_image=True, labels=["a", "b"]
    )
    features = torch.rand(2, 211, 400, generator=torch.Generator().manual_seed(0))
    features[1] = 3 + features[1] / 10
    for ours, one in zip(network.input_level(features)[:, 0], features.numpy(), strict=True):
        image = Image.fromarray(255 * (one - one.min()) / np.ptp(one))
        assert relative_error(ours, image.resize((256, 256), Image.Resampling.LANCZOS)) < 1e-5


def test_padding_stops_the_end_of_a_sound_wrapping_round():
    click = torch.zeros(1, 8000).index_fill(1, torch.tensor(7990), 1)
    plain, padded = (zoo.create("frontend", "cochleagram", pad_factor=n)(click) for n in (1, 2))
    assert padded.shape == plain.shape
    assert padded[..., :3].mean() < 0.2 * plain[..., :3].mean()


def test_pad_samples_appends_zeros_and_keeps_the_frame_count():
    waveforms = torch.randn(1, 8000, generator=torch.Generator().manual_seed(0))
    plain, padded = (zoo.create("frontend", "cochleagram", pad_samples=n) for n in (0, 2))
    expected = plain(torch.nn.functional.pad(waveforms, (0, 2)))[..., :100]
    torch.testing.assert_close(padded(waveforms), expected)


def test_a_front_end_stored_without_pad_samples_still_matches():
    frontend = zoo.create("frontend", "cochleagram", pad_factor=2)
    stored = frontend.describe()
    del stored["options"]["pad_samples"]
    assert frontend.matches(stored)


def test_a_layer_that_no_file_has_is_named(published):
    for path in published[0].rglob("*.npy"):
        if "genre_branch" not in path.name:
            Path(path.name).hardlink_to(path)
    np.save("network_weights_genre_branch.npy", {})
    with pytest.raises(zoo.InputError, match="has fc6_G, fctop_G"):
        zoo.import_models("kell2018", ".")


def test_arrays_saved_by_todays_numpy_are_read_too():
    weight = np.asfortranarray(np.arange(6.0).reshape(2, 3)).astype(">f8")
    np.save("layers.npy", {"conv1": {"W": weight, "b": np.ones(3, np.float16)}})
    np.testing.assert_array_equal(read_layers(Path("layers.npy"), ("conv1",))["conv1"]["W"], weight)


class Trap:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"conv1": Trap()}, "asks to run"),
        ({"conv1": {"W": np.array([None]), "b": np.ones(1)}}, "not of floats"),
        ({"conv2": {}}, "no 'conv1'"),
        (b"version https://git-lfs.github.com/spec/v1", "Download it again"),
        (None, "has no network_weights_early_layers.npy"),
    ],
)
def test_bad_files_are_named_and_never_run(content, cause, cli):
    path = Path("copy", EARLY)
    path.parent.mkdir(parents=True)
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif content:
        save_as_python_2(path, content)
    assert cause in cli("import", "kell2018", "copy", status=2).stderr
    assert not Path("ran").exists()
    assert not Path("home/models").exists()


def test_labels_that_do_not_suit_the_weights_are_refused(published):
    for path in published[0].rglob("*.npy"):
        if "word_key" not in path.name:
            Path(path.name).hardlink_to(path)
    np.save("logits_to_word_key.npy", np.array([b"no", b"yes"]))
    with pytest.raises(zoo.InputError, match=r"fctop_W W must be \[1024, 2\]"):
        zoo.import_models("kell2018", ".")
