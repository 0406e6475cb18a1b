import copy

import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from sixpose.training.checkpoint import State, restore_checkpoint, save_checkpoint
from sixpose.training.muon import Muon, whitening


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.sampled_from([1e-6, 1, 1e4]))
def test_whitening_evens_out_singular_values_at_any_scale(seed, scale):
    torch.manual_seed(seed)
    matrix = scale * torch.logspace(0, -1.5, 32)[:, None] * torch.randn(32, 200)
    values = torch.linalg.svdvals(whitening(matrix) @ matrix)
    assert values.max() / values.min() < 2


def test_it_learns_and_resumes_exactly(tmp_path):
    torch.manual_seed(0)
    layers = nn.Conv2d(4, 64, 3), nn.ReLU(), nn.Conv2d(64, 32, 1), nn.ReLU(), nn.Conv2d(32, 1, 1)
    network, images = nn.Sequential(*layers).to(memory_format=torch.channels_last), torch.randn(32, 4, 3, 3)
    resumed = copy.deepcopy(network)
    optimiser, other = (Muon(each, 0.01, 0.01) for each in (network, resumed))

    def train(network, optimiser, steps):
        for _ in range(steps):
            optimiser.zero_grad()
            loss = (network(images).flatten() - images[:, 0, 0, 0]).square().mean()
            loss.backward()
            optimiser.step()
        return loss.item()

    first = train(network, optimiser, 3)
    save_checkpoint(tmp_path / "saved", State(), network, optimiser, {})
    restore_checkpoint(tmp_path / "saved", resumed, other)
    assert train(network, optimiser, 60) == train(resumed, other, 60) < first / 20


def test_a_zero_gradient_changes_nothing():
    layer = nn.Linear(32, 32)
    weight = nn.init.ones_(layer.weight)
    weight.grad = torch.zeros(32, 32)
    Muon(layer, 0.1, 0).step()
    assert (weight == 1).all()


def test_a_layer_whose_gradient_fades_away_stays_finite_and_comes_to_rest():
    torch.manual_seed(0)
    layer, gradient = torch.nn.Linear(40, 40, bias=False), torch.randn(40, 40)
    optimiser = Muon(layer, 0.01, 0)
    for step in range(600):
        before = layer.weight.detach().clone()
        layer.weight.grad = gradient * (step == 0)
        optimiser.step()
    assert layer.weight.isfinite().all()
    assert torch.equal(layer.weight, before)
