"""Each shortcut gives what the plain way gives."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import resample_poly
from torch.nn import functional as F

import zoo
from helpers import Recorder, relative_error, snr_db, tone
from zoo.base.audio import resample
from zoo.checking import bench
from zoo.checking.one_device import OneDevice
from zoo.compute import compiling, winograd
from zoo.compute.devices import tensor_float
from zoo.learning import augment
from zoo_cochlea import cochleagram
from zoo_predify.spreading import Spreader

FEW = {"limit": 12, "noise": "pink", "snr": 0}
sizes = st.integers(1, 13)


@pytest.fixture
def always_winograd(monkeypatch):
    monkeypatch.setattr(winograd, "LEAST_WEIGHTS", 0)
    monkeypatch.setattr(winograd, "LEAST_CELLS", 0)


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("shape", [(1, 1), (4, 8), (7, 17)])
def test_winograd_is_the_convolution(always_winograd, transposed, shape):
    torch.manual_seed(0)
    weight, bias = torch.randn((5, 3, 3, 3) if transposed else (3, 5, 3, 3)), torch.randn(3)
    activity = torch.randn(2, 5, *shape, requires_grad=True)
    for _ in range(2):
        ours = zoo.convolve_3x3(activity, weight, bias, transposed=transposed)
        plain = (F.conv_transpose2d if transposed else F.conv2d)(activity, weight, bias, padding=1)
        assert weight in winograd.evaluated_kernels
        assert relative_error(ours.detach(), plain.detach()) < 1e-5
        slopes = (torch.autograd.grad(one.square().sum(), activity)[0] for one in (ours, plain))
        assert relative_error(*slopes) < 1e-5
        weight.data.normal_()  # which torch does not count as a change


def test_weights_that_learn_get_their_gradient(always_winograd):
    weight = torch.ones(1, 1, 3, 3, requires_grad=True)
    zoo.convolve_3x3(torch.ones(1, 1, 4, 4), weight).sum().backward()
    assert weight.grad[0, 0].tolist() == [[9, 12, 9], [12, 16, 12], [9, 12, 9]]


@given(sizes, sizes, st.booleans())
def test_a_sparse_spreading_is_its_matrix(size, more, reverse):
    spreader = Spreader(size, size + more)
    matrix = spreader.matrix.T if reverse else spreader.matrix
    stack = torch.randn(2, matrix.shape[1], 3, dtype=torch.float64, requires_grad=True)
    torch.testing.assert_close(spreader(stack, reverse=reverse), matrix @ stack)
    assert torch.autograd.gradcheck(lambda x: spreader(x, reverse=reverse), stack, fast_mode=True)


@pytest.mark.parametrize("rate_hz", [8000, 44100, 48000])
def test_resampling_is_scipys(rate_hz):
    sound = tone(rate_hz=rate_hz)
    expected = resample_poly(sound, 16000, rate_hz)
    for _ in range(2):
        np.testing.assert_allclose(resample(sound, rate_hz, 16000), expected, atol=1e-6)


def test_a_streamed_plan_is_the_kept_one(monkeypatch):
    cochlea, waveforms = zoo.create("frontend", "cochleagram", n=8), torch.randn(2, 4001)
    kept = cochlea(waveforms)
    monkeypatch.setattr(cochleagram, "MAX_SAMPLES_KEPT", 0)
    assert cochlea(waveforms).equal(kept)


@pytest.fixture(scope="module")
def lessons():
    return bench.lessons(zoo.create("backbone", "kell"), "train")


def test_mixing_a_batch_is_mixing_each_sound(lessons):
    rng = np.random.default_rng(0)
    parts = [lessons.noisy(index, rng) for index in range(4)]
    parts[1] = replace(parts[1], speech=parts[1].speech[:7001], noise=parts[1].noise[:7001])
    parts[2] = replace(parts[2], noise=0 * parts[2].noise, snr_db=np.inf)
    mixed = [zoo.Mixture(one.speech, one.sound, one.rate_hz) for one in parts]
    together, apart = (lessons.hear(some, clean=True) for some in (parts, mixed))
    assert relative_error(together.features, apart.features) < 1e-4
    assert together.clean.features.equal(apart.clean.features)


def test_training_sounds_are_mixed_on_the_device(lessons):
    elsewhere, rng = replace(lessons, device=torch.device("meta")), np.random.default_rng(0)
    with OneDevice():
        varied = zoo.varied_sounds(elsewhere, [0, 1], zoo.Augmentation(), rng, clean=True)
        plain = elsewhere.hear([elsewhere.noisy(0, rng)])
    assert {one.features.device.type for one in (varied, varied.clean, plain)} == {"meta"}


def test_varied_words_are_whole_and_at_their_snr(lessons):
    options = zoo.Augmentation(train_snr_db=(-5, -5), clean_share=0)
    indices = [*range(len(lessons))] * 3
    batch = augment.varied_batch(lessons, indices, options, np.random.default_rng(0))
    assert min(batch.lengths) < max(batch.lengths)
    for index, mixture in zip(indices, batch.mixtures(), strict=True):
        assert snr_db(mixture.speech, mixture.sound) == pytest.approx(-5, abs=0.01)
        energy = np.square(mixture.speech).sum() / np.square(lessons.clips.speech(index)).sum()
        assert 0.55 < energy < 1.2  # speed and interpolation change it


@given(st.integers(50, 400), st.floats(0.7, 1.3), st.sampled_from([-1, 1]), st.floats(-30, 30))
def test_playing_is_interpolation(samples, speed, direction, offset):
    sound = tone(300)[:samples]
    playbacks = [
        augment.Playback(sound, 300, speed * direction, offset),
        augment.Playback(tone(), 9, 1),
    ]
    played = augment.play(playbacks, 300, torch.device("cpu"))[0]
    times = (np.arange(300) - 150) * speed * direction + offset + samples / 2
    expected = np.interp(times, np.arange(-1, samples + 1), np.pad(sound, 1))
    np.testing.assert_allclose(played, expected, atol=1e-4)


@pytest.mark.usefixtures("two_threads")
def test_a_block_that_is_shared_out_gives_the_same_run():
    settings = {"limit": 14, "snr": [-3, 3], "draws": 2, "batch_size": 4, "dynamics": "feedforward"}
    shared, whole = zoo.run(**settings), zoo.run(analysis=Recorder(), **settings)
    pd.testing.assert_frame_equal(shared.trials, whole.trials)
    pd.testing.assert_frame_equal(shared.mixtures, whole.mixtures)
    assert [one.words for one in shared.examples] == [one.words for one in whole.examples]


def test_bfloat16_is_recorded_and_analyses_get_float32(cli):
    exact, reduced = Recorder(), Recorder()
    zoo.run(analysis=exact, out="exact", **FEW)
    result = zoo.run(analysis=[reduced, "reconstruction"], precision="bfloat16", out="low", **FEW)
    assert result.record["experiment"]["precision"] == "bfloat16"
    assert any("bfloat16" in note for note in result.notes)
    assert reduced.seen[-1].step.activity["conv5"].dtype == torch.float32
    assert 1e-4 < relative_error(reduced.rows("conv5", 4), exact.rows("conv5", 4)) < 3e-2
    assert "precision=bfloat16" in " ".join(cli("compare", "exact", "low").output.split())


def test_tf32_needs_a_gpu(cli):
    shown = cli("run", "--precision", "tf32", "--device", "cpu", status=2).output
    assert "On a CPU, use float32 or bfloat16" in shown


def test_the_callers_tf32_setting_is_put_back():
    torch.set_float32_matmul_precision("medium")
    try:
        with tensor_float(False):
            assert not torch.backends.cuda.matmul.allow_tf32
        assert torch.get_float32_matmul_precision() == "medium"
    finally:
        torch.set_float32_matmul_precision("highest")


def test_only_a_long_job_on_a_gpu_compiles_unasked():
    network, compiler = zoo.Network(zoo.create("backbone", "kell")), compiling.Compiler("auto")
    for device, sound_steps, compiles in (
        ("cuda", 1e8, True),
        ("cuda", 1e5, False),
        ("cpu", 1e8, False),
    ):
        chosen = compiler.for_job(network, torch.device(device), sound_steps)
        assert (chosen is not network) == compiles


@pytest.mark.parametrize("dynamics", ["predify", "precision"])
def test_a_step_compiles_whole(monkeypatch, dynamics):
    """Its graph is traced and run as it is, which needs no C++ compiler."""
    compile_ = torch.compile
    monkeypatch.setattr(torch, "compile", lambda f, **how: compile_(f, backend="eager", **how))
    plain, compiled = Recorder(), Recorder()
    assert not zoo.run(dynamics=dynamics, analysis=plain, **FEW).record["compiled"]
    result = zoo.run(dynamics=dynamics, analysis=compiled, compile="always", **FEW)
    assert result.record["compiled"], result.notes
    assert relative_error(compiled.rows("conv5", 4), plain.rows("conv5", 4)) < 1e-5


@pytest.mark.slow
def test_without_a_compiler_the_run_goes_on(tmp_path):
    lacking = {"CXX": str(tmp_path / "none"), "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "cache")}
    command = [sys.executable, "-m", "zoo", "run", "--compile", "always", "--device", "cpu"]
    command += [f"--{name}={value}" for name, value in (FEW | {"out": "ran"}).items()]
    shown = subprocess.run(command, env=os.environ | lacking, capture_output=True, text=True)
    assert shown.returncode == 0, shown.stderr
    assert "could not compile" in shown.stdout
    assert "Traceback" not in shown.stderr
    assert pd.read_csv("ran/trials.csv")["predicted"].equals(zoo.run(**FEW).trials["predicted"])
