"""The weights that Kell et al. published, in github.com/mcdermottLab/kelletal2018."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

import zoo

from .pickles import read_layers

SHARED_LAYERS = ("conv1", "conv2", "conv3")
BRANCH_LAYERS = ("conv4", "conv5", "fc6", "fctop")
BRANCH_SUFFIXES = {"word": "_W", "genre": "_G"}
PAD_SAMPLES = 2  # the demo's pad_factor, which pycochleagram reads as a number of samples


class Kell2018(zoo.Importer):
    """The word and genre branches of Kell et al. (2018), from a copy of the authors' repository.

    It reads the three files in network/weights/, and the two logits_to_*_key.npy in demo_stim/.
    """

    licence = "The authors state none."
    citation = (
        "A. Kell, D. Yamins, E. Shook, S. Norman-Haignere and J. McDermott, Neuron 98(3), 2018."
    )
    dynamics = "feedforward"

    def read(self, folder: Path) -> dict[str, zoo.Backbone]:
        arrays_by_layer = read_weights(folder)
        networks = {}
        for branch, suffix in BRANCH_SUFFIXES.items():
            names = *SHARED_LAYERS, *(layer + suffix for layer in BRANCH_LAYERS)
            networks[branch] = network = zoo.create(
                "backbone",
                "kell",
                geometry="kell2018",
                as_image=True,
                frontend={"pad_samples": PAD_SAMPLES},
                labels=read_labels(find(folder, f"logits_to_{branch}_key.npy")),
            )
            layers = *network.convs, network.hidden, network.words
            for layer, name in zip(layers, names, strict=True):
                fill(layer, arrays_by_layer[name], f"{folder}: {name}")
        return networks


def read_weights(directory: Path) -> dict[str, dict[str, np.ndarray]]:
    """Merge the three files in the authors' order. Their names do not tell which holds a layer."""
    names = [layer + suffix for layer in BRANCH_LAYERS for suffix in BRANCH_SUFFIXES.values()]
    layers = read_layers(find(directory, "network_weights_early_layers.npy"), SHARED_LAYERS, names)
    for branch in ("genre", "word"):
        layers |= read_layers(find(directory, f"network_weights_{branch}_branch.npy"), (), names)
    if missing := [name for name in names if name not in layers]:
        raise zoo.InputError(
            f"No network_weights_*.npy file in {directory} has {', '.join(missing)}. "
            "Download the files again."
        )
    return layers


def find(folder: Path, name: str) -> Path:
    """Where the repository has it, or directly in the folder."""
    for place in ("network/weights", "demo_stim", "."):
        if (folder / place / name).is_file():
            return folder / place / name
    raise zoo.InputError(
        f"{folder} has no {name}. Give the top folder of a copy of "
        "github.com/mcdermottLab/kelletal2018, which holds network/ and demo_stim/."
    )


def read_labels(path: Path) -> list[str]:
    try:
        labels = np.load(path, allow_pickle=False).astype(str)
        if labels.ndim != 1 or len(set(labels)) < max(2, len(labels)):
            raise ValueError("it is not a list of different labels")
    except Exception as error:  # numpy has many ways to say that a file is damaged
        raise zoo.InputError(
            f"Cannot read the labels in {path} ({error}). Download it again."
        ) from None
    return labels.tolist()


@torch.no_grad()
def fill(layer: Any, arrays: dict[str, np.ndarray], source: str) -> None:
    """TensorFlow's layout is (height, width, in, out) or (in, out)."""
    weight = layer.weight.permute(2, 3, 1, 0) if layer.weight.ndim == 4 else layer.weight.T
    for part, ours in (("W", weight), ("b", layer.bias)):
        theirs = torch.from_numpy(arrays[part])
        if theirs.shape != ours.shape or not theirs.isfinite().all():
            raise zoo.InputError(
                f"{source} {part} must be {list(ours.shape)} finite numbers to suit the network "
                f"and its labels, and is {list(theirs.shape)}. Download the files again."
            )
        ours.copy_(theirs)
