import torch

import zoo


def test_it_keeps_the_contract():
    assert not zoo.check_plugin("zoo-normalisation").failures


def test_a_step_divides_by_the_pool():
    backbone = zoo.create("backbone", "kell")
    sounds = zoo.Sounds(torch.rand_like(backbone.silence()), torch.tensor([100]))
    ones = dict.fromkeys(backbone.levels, torch.zeros(2, 1, 1, 1))  # the logarithms of 1
    rule = zoo.create("dynamics", "normalisation")
    before, after = (
        s.activity["conv1"] for s in rule.unroll(zoo.Network(backbone), sounds, ones, 1)
    )
    pool = before.relu().mean(dim=(1, 3), keepdim=True)
    torch.testing.assert_close(after * (1 + pool), before)
