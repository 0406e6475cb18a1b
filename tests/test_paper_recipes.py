"""Each paper recipe has the published layers and shapes, takes a step and exports."""

import numpy as np
import pytest
import torch
from torch import nn

import sixpose
from sixpose.methods.aae.network import Autoencoder
from sixpose.methods.registry import Method
from sixpose.render.shapes import toy
from sixpose.render.views import view_grid
from sixpose.runtime.model_file import read_model
from sixpose.runtime.network import onnx_network


def paper_network(name):
    method = Method.named(name)
    *_, network = method.module("training").build(method.recipe("paper"), [toy()], pretrained=False).values()
    return network


def layers(module, kind=nn.Conv2d):
    return [each for each in module.modules() if isinstance(each, kind)]


def widths(module):
    return [(conv.in_channels, conv.out_channels, conv.kernel_size[0]) for conv in layers(module)]


def test_pvnets_layers():
    network = paper_network("pvnet")
    expected = [(512, 256, 3), (384, 128, 3), (192, 64, 3), (128, 32, 3), (35, 32, 3), (32, 20, 1)]
    assert widths(nn.Sequential(network.top, network.decoder, network.head)) == expected
    assert [layer.negative_slope for layer in layers(network, nn.LeakyReLU)] == [0.1] * 4
    for stage, dilation in ((network.backbone.body.layer3, 2), (network.backbone.body.layer4, 4)):
        assert {(c.stride[0], c.dilation[0]) for c in layers(stage) if c.kernel_size[0] == 3} == {(1, dilation)}


@pytest.mark.parametrize(
    ("name", "features", "channels", "bifpn", "depth", "rounds", "groups"),
    [("efficientpose", [40, 112, 320], 64, 3, 3, 1, 4), ("efficientpose:3", [48, 136, 384], 160, 6, 4, 2, 10)],
)
def test_efficientposes_layers(name, features, channels, bifpn, depth, rounds, groups):
    network = paper_network(name).train()
    assert network.backbone.channels == features
    assert not any(norm.training or norm.weight.requires_grad for norm in layers(network.backbone, nn.BatchNorm2d))
    assert [len(layer.down) + len(layer.up) for layer in network.pyramid.layers] == [8] * bifpn
    assert (len(network.pyramid.project), len(network.pyramid.project_skips)) == (3, 2)
    block = [(channels, channels, 3), (channels, channels, 1)]
    for head, numbers in ((network.classes, 1), (network.boxes, 4)):
        assert widths(head) == [*block * depth, block[0], (channels, 9 * numbers, 1)]
        assert len(layers(head, nn.BatchNorm2d)) == 5 * depth
    for head in (network.rotations, network.translations):
        assert [len(tower.convs) for tower in (head.first, head.refine)] == [depth, depth - 1]
        assert widths(head.refine)[1] == (channels + 27, channels, 1)
        assert [n.num_groups for n in layers(head, nn.GroupNorm)] == [groups] * 5 * (depth + rounds * (depth - 1))


@pytest.mark.parametrize("phi", range(1, 7))
def test_efficientpose_runs_at_every_scale(phi):
    method = Method.named(f"efficientpose:{phi}")
    assert method.recipe("paper").input_size == [512, 640, 768, 896, 1024, 1280, 1408][phi]
    [network] = method.module("training").build(method.recipe("budget"), [toy(), toy()], pretrained=False).values()
    with torch.no_grad():
        outputs = network.eval()(torch.zeros(1, 96, 96, 3, dtype=torch.uint8))
    assert [tuple(each.shape) for each in outputs] == [(1, 45, n) for n in (2, 4, 6, 3)]


def test_aaes_layers():
    paper = Method.named("aae").recipe("paper")
    network = Autoencoder(paper_network("aae"), paper)
    assert widths(network.encoder) == [(3, 128, 5), (128, 256, 5), (256, 512, 5), (512, 512, 5)]
    assert widths(network.convs) == [(512, 512, 5), (512, 256, 5), (256, 128, 5), (128, 3, 5)]
    assert [(each.in_features, each.out_features) for each in layers(network, nn.Linear)] == [
        (32768, 128),
        (128, 32768),
    ]
    assert not layers(network, nn.BatchNorm2d)
    assert network(torch.zeros(1, 128, 128, 3))[0].shape == (1, 128, 128, 3)
    assert len(view_grid(paper.subdivisions, paper.rolls, "any")) == 92_232


@pytest.mark.parametrize(
    ("name", "changes", "size", "shapes"),
    [
        ("pvnet", {"fit.batch": 2}, (480, 640), [(1, 2, 480, 640), (1, 18, 480, 640)]),
        ("efficientpose", {}, (512, 512), [(1, 49104, n) for n in (1, 4, 3, 3)]),
        ("efficientpose:3", {}, (896, 896), [(1, 150381, n) for n in (1, 4, 3, 3)]),
        ("aae", {"fit.batch": 2, "subdivisions": 0, "rolls": 2}, (128, 128), [(1, 128)]),
    ],
)
def test_it_takes_a_step_and_exports(toy_folders, tmp_path, name, changes, size, shapes):
    path = tmp_path / "paper.sixpose"
    manifest = sixpose.train(dataset=toy_folders[0], method=name, recipe="paper", settings=changes, steps=1, out=path)
    assert manifest.training.steps == len(read_model(path).graphs)
    *_, graph = read_model(path).graphs.values()
    outputs = onnx_network(graph, 2)(np.full((1, *size, 3), 100, np.uint8))
    assert [output.shape for output in outputs] == shapes
    assert all(np.isfinite(output).all() for output in outputs)
