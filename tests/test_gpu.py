import numpy as np
import pandas as pd
import pytest
import torch

import zoo
from helpers import relative_error
from zoo.compute.devices import diagnose_gpu, tensor_float

pytestmark = pytest.mark.skipif(bool(diagnose_gpu()), reason="torch has no usable GPU")


def test_the_cochleagram_agrees_with_the_cpu():
    cochlea, waveforms = zoo.create("frontend", "cochleagram"), torch.randn(3, 16001)
    assert relative_error(cochlea(waveforms.cuda()).cpu(), cochlea(waveforms)) < 1e-5


def test_a_run_uses_the_gpu_and_agrees_with_the_cpu():
    gpu, cpu = zoo.run(limit=100), zoo.run(limit=100, device="cpu")
    assert (gpu.record["device"], cpu.record["device"]) == ("cuda", "cpu")
    pd.testing.assert_frame_equal(gpu.trials, cpu.trials)
    pd.testing.assert_frame_equal(gpu.trials, zoo.run(limit=100, batch_size=3).trials)


def test_fits_that_share_a_pass_agree_with_fits_made_alone(monkeypatch):
    class Fitted(zoo.Analysis):
        def conclude(self, evidence):
            parameters = evidence.model.parameters([*evidence.blocks][-1].condition)
            return zoo.Finding(pd.DataFrame({k: v.cpu() for k, v in parameters.items()}))

    def fitted(snr, home):
        monkeypatch.setenv("ZOO_HOME", home)
        result = zoo.run(dynamics={"batches": 10}, snr=snr, limit=5, analysis=Fitted())
        return result.findings["Fitted"].table

    np.testing.assert_allclose(fitted([-9, -3, 3], "one"), fitted(3, "other"), atol=2e-3)


def test_a_model_trained_on_the_gpu_runs_on_the_cpu(tiny):
    zoo.train("mine", **tiny | {"device": "cuda", "snr": "-3,0"})
    result = zoo.run(backbone="mine", noise="pink", snr=0, limit=10, device="cpu")
    assert (result.trials["status"] == "ok").all()
    assert not any("was not stored" in note for note in result.notes)


@pytest.mark.parametrize("precision", ["tf32", "bfloat16"])
@pytest.mark.parametrize("compiling", ["never", "always"])
def test_reduced_precision_changes_few_decisions(precision, compiling):
    exact, reduced = zoo.run(), zoo.run(precision=precision, compile=compiling)
    assert reduced.record["compiled"] == (compiling == "always"), reduced.notes
    assert (exact.trials["predicted"] == reduced.trials["predicted"]).mean() > 0.98


def test_tf32_is_off_despite_the_callers_fp32_precision():
    if not hasattr(torch.backends, "fp32_precision"):
        pytest.skip("this torch has no fp32_precision")
    matrix, images = torch.randn(512, 512).cuda(), torch.randn(64, 64, 32, 32).cuda()
    kernels = torch.randn(64, 64, 3, 3).cuda()
    with torch.backends.flags(fp32_precision="tf32"), tensor_float(False):
        for operation, inputs in ((torch.mm, (matrix, matrix)), (torch.conv2d, (images, kernels))):
            expected = operation(*(tensor.double() for tensor in inputs))
            assert relative_error(operation(*inputs).cpu(), expected.cpu()) < 1e-5
