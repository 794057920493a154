import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

import zoo
from zoo_kell.layers import average_pool, max_pool, same_padding


def untrained(words, **options):
    return zoo.create("backbone", "kell", labels=[str(n) for n in range(words)], **options).eval()


def test_the_predictive_papers_geometry():
    network = untrained(531, geometry="predictive")
    assert [tuple(shape) for shape in network.level_shapes()] == [
        *((1, 164, 400), (96, 55, 134), (256, 14, 34)),
        *((512, 7, 17), (1024, 7, 17), (512, 7, 17)),
    ]
    assert network.convs[0].kernel_size == (6, 14)
    assert network.hidden.weight.shape == (4096, 512 * 4 * 9)


@given(st.integers(1, 12), st.integers(1, 12))
def test_pools_pad_as_tensorflow_does(height, width):
    activity = torch.randn(1, 2, height, width, generator=torch.Generator().manual_seed(0))
    padded = F.pad(
        activity, (*same_padding(width, 3, 2), *same_padding(height, 3, 2)), value=np.nan
    )
    windows = padded.unfold(2, 3, 2).unfold(3, 3, 2).flatten(4)
    torch.testing.assert_close(average_pool(activity), windows.nanmean(4))
    torch.testing.assert_close(max_pool(activity), windows.nan_to_num(-np.inf).amax(4))


def test_random_weights_are_never_run():
    with pytest.raises(zoo.InputError, match="untrained"):
        zoo.run(backbone=untrained(10))
