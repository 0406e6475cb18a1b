"""The bidirectional feature pyramid."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn import functional

from sixpose.methods.efficientpose.settings import Settings


def separable(inputs: int, outputs: int) -> nn.Sequential:
    """A depthwise 3×3 convolution, then a pointwise one."""
    depthwise = nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False)
    return nn.Sequential(depthwise, nn.Conv2d(inputs, outputs, 1))


def batch_norm(settings: Settings) -> nn.BatchNorm2d:
    """With the paper's slow statistics for single images, and PyTorch's for batches."""
    single = settings.fit.batch * settings.samples.tiles == 1
    return nn.BatchNorm2d(settings.channels, eps=1e-4, momentum=0.003 if single else 0.1)


class Node(nn.Module):
    """A weighted mean of maps, swish, a separable convolution and BatchNorm."""

    def __init__(self, inputs: int, settings: Settings) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.full((inputs,), 1 / inputs), settings.learned_fusion)
        self.conv = separable(settings.channels, settings.channels)
        self.norm = batch_norm(settings)

    def forward(self, *maps: torch.Tensor) -> torch.Tensor:
        """One map (N, C, H, W) from several."""
        weights = self.weights.relu()
        weights = weights / (weights.sum() + 1e-4)
        mixed = weights[0] * maps[0]
        for i in range(1, len(maps)):
            mixed = mixed + weights[i] * maps[i]
        return self.norm(self.conv(functional.silu(mixed)))


class Layer(nn.Module):
    """One pass down the pyramid and one up."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        steps = len(settings.strides) - 1
        self.down = nn.ModuleList(Node(2, settings) for _ in range(steps))
        self.up = nn.ModuleList(Node(3 if i < steps - 1 else 2, settings) for i in range(steps))

    def forward(self, maps: Sequence[torch.Tensor], skips: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        """New maps, finest first, from those for the way down and those for the way up."""
        down = [maps[-1]]
        for node, x in zip(self.down, reversed(maps[:-1]), strict=True):
            down.insert(0, node(x, functional.interpolate(down[0], scale_factor=2)))
        x = down[0]
        for level, node in enumerate(self.up, 1):
            middle = [down[level]] if level < len(self.up) else []
            x = node(skips[level], *middle, _halve(x))
        # Unlike EfficientDet, EfficientPose passes on the top-down maps of the middle levels.
        return [*down[:-1], x]


class BiFPN(nn.Module):
    """From the backbone's maps to the pyramid's, finest first."""

    def __init__(self, inputs: Sequence[int], settings: Settings) -> None:
        super().__init__()

        def projection(channels: int) -> nn.Module:
            return nn.Sequential(nn.Conv2d(channels, settings.channels, 1), batch_norm(settings))

        self.extra_levels = len(settings.strides) - len(inputs)
        self.project = nn.ModuleList(projection(channels) for channels in inputs)
        self.project_skips = nn.ModuleList(projection(c) for c in inputs[1 : len(settings.strides) - 1])
        self.project_extra = projection(inputs[-1]) if self.extra_levels else nn.Identity()
        self.layers = nn.ModuleList(Layer(settings) for _ in range(settings.bifpn_layers))

    def forward(self, features: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        """Maps (N, C, H / stride, W / stride)."""
        maps = [project(x) for project, x in zip(self.project, features, strict=True)]
        x = self.project_extra(features[-1])
        for _ in range(self.extra_levels):
            x = _halve(x)
            maps.append(x)
        skips = list(maps)
        for level, project in enumerate(self.project_skips, 1):
            skips[level] = project(features[level])
        for layer in self.layers:
            skips = maps = layer(maps, skips)
        return maps


def _halve(x: torch.Tensor) -> torch.Tensor:
    return functional.max_pool2d(x, 3, 2, 1)
