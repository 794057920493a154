import numpy as np
import pytest
import torch

import zoo
from helpers import write_sound
from zoo_metrics.encoding import PENALTIES, ridge_ceiling, ridge_predictions
from zoo_metrics.natural_sounds import synthetic_excerpts


@pytest.fixture(scope="module")
def played(tmp_path_factory, demo_items):
    """A folder of words and other sounds, and each level's time-averaged response to them."""
    folder = tmp_path_factory.mktemp("played")
    words = [zoo.read_audio(item.path, 16000)[0] for item in demo_items[::4]]
    others = [one.sound / np.abs(one.sound).max() for one in synthetic_excerpts(16000, 1)]
    paths = [write_sound(folder / f"{n:03}.wav", sound) for n, sound in enumerate(words + others)]
    backbone = zoo.create("backbone", "kell")
    waveforms = np.array([zoo.read_audio(path)[0] for path in paths])
    waveforms *= 0.1 / np.sqrt(np.square(waveforms).mean(axis=1, keepdims=True))
    _, *levels = backbone.sweep(backbone.frontend(torch.from_numpy(waveforms)))
    means = [level.relu().mean(dim=-1).flatten(1).detach().numpy() for level in levels]
    return folder, dict(zip(backbone.levels, means, strict=True))


def scan(units, rng, noise=0.3, repeats=2):
    voxels = units @ rng.normal(size=(units.shape[1], 150))
    return voxels + noise * voxels.std(axis=0) * rng.normal(size=(repeats, *voxels.shape))


def brain(folder, responses):
    np.save("voxels.npy", responses)
    analysis = {"name": "brain", "sounds": folder, "responses": "voxels.npy"}
    result = zoo.run(dynamics="feedforward", analysis=analysis, noise="clean", limit=1)
    return result.findings["brain"].table.set_index("level")


@pytest.mark.parametrize("level", ["conv1", "conv2", "conv3", "conv4", "conv5"])
def test_the_level_that_made_the_responses_is_recovered(played, level):
    folder, means = played
    table = brain(folder, scan(means[level], np.random.default_rng(0)))
    assert table["ridge_r"].idxmax() == table["rsa"].idxmax() == level
    assert 0.8 < table["ridge_r"].max() < table["ridge_ceiling"].iloc[0]
    assert (table[["ridge_shuffled", "rsa_shuffled"]].abs() < 0.1).all(axis=None)


def test_shuffled_responses_give_chance(played):
    folder, means = played
    rng = np.random.default_rng(1)
    table = brain(folder, rng.permutation(scan(means["conv3"], rng)[0]))
    assert (table[["ridge_r", "rsa"]].abs() < 0.1).all(axis=None)
    assert table["ridge_ceiling"].isna().all()


def test_the_ceiling_is_what_the_true_responses_reach():
    rng = np.random.default_rng(0)
    repeats = rng.normal(size=(500, 200)) + rng.normal(size=(3, 500, 200))
    assert ridge_ceiling(repeats) == pytest.approx(np.sqrt(3 / 4), abs=0.01)


def test_kernel_ridge_equals_plain_ridge_with_a_penalty_chosen_by_refitting():
    rng = np.random.default_rng(0)
    units = rng.normal(3, 1, (25, 8))
    voxel = units @ rng.normal(size=8) + rng.normal(5, 2, 25)
    train, x, y = np.arange(25) < 20, units[:20], voxel[:20]

    def predict(x, y, penalty, new):
        centred = x - x.mean(axis=0)
        weights = np.linalg.solve(centred.T @ centred + penalty * np.eye(8), centred.T @ y)
        return (new - x.mean(axis=0)) @ weights + y.mean()

    def error(penalty):
        rest = [(np.delete(x, n, 0), np.delete(y, n)) for n in range(20)]
        return sum((predict(*some, penalty, x[n]) - y[n]) ** 2 for n, some in enumerate(rest))

    best = min(PENALTIES * x.var(axis=0).sum(), key=error)
    ours = ridge_predictions(units @ units.T, voxel[:, None], ~train)[:, 0]
    np.testing.assert_allclose(ours + y.mean(), predict(x, y, best, units[20:]))
